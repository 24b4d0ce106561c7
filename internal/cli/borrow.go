package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/internal/deployment"
	"github.com/zonekeel/zonekeel/provider/aws"
)

// borrowed is what there is to tell about a Deployment whose flags are in use. It holds no secret.
type borrowed struct {
	Deployment string `json:"deployment"`
	Image      string `json:"image"`
	// Release is the release of external-dns, or empty if the image's tag names none.
	Release string `json:"release,omitempty"`
	// Keep are the flags to add to the Deployment, along with the new image, to keep that release's
	// behaviour. They are in force, apart from those that the user's own flags override.
	Keep []string `json:"keep,omitempty"`
	// Notes are whole sentences.
	Notes []string `json:"notes,omitempty"`
}

// borrowDeployment replaces inv.config by the flags of the Deployment NAMESPACE/NAME and its
// release's defaults, with the user's own flags on top.
func (inv *invocation) borrowDeployment(ctx context.Context, reference string) (*borrowed, error) {
	cluster, err := inv.config.kube.restConfig()
	if err != nil {
		return nil, err
	}
	container, err := deployment.Fetch(ctx, cluster, reference)
	if err != nil {
		return nil, err
	}
	b := &borrowed{Deployment: reference, Image: container.Image}
	merged, err := b.merge(inv.config, container)
	if err != nil {
		return nil, fmt.Errorf("the Deployment %s: %s", reference, container.Hide(err.Error()))
	}
	b.borrowCredentials(merged, container, inv.env)
	inv.config = merged
	return b, nil
}

func (b *borrowed) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func (b *borrowed) merge(own *config, container *deployment.Container) (*config, error) {
	if slices.ContainsFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, "@") }) {
		return nil, errors.New("it reads arguments from a file in its Pod: give the flags yourself instead")
	}
	args := container.Args
	if len(args) > 0 && args[0] == runCommand().name {
		args = args[1:]
	}
	theirs, err := parseSettings(args, func(name string) string { return container.Env[name] })
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), deployment.Unknown, "?"))
	}
	for _, unread := range container.Unread {
		b.note("Its environment is incomplete: %s.", unread)
	}
	b.dropLocal(theirs)
	if err := dropUnknown(theirs, own); err != nil {
		return nil, errors.Join(err, errors.New(strings.Join(append(container.Unread, "give such flags yourself"), "\n")))
	}
	if release, ok := container.Release(); ok {
		b.Release = release.String()
		b.keepBehaviour(release, theirs)
	} else if !container.IsZonekeel() {
		b.note("The image's tag names no release of external-dns, so zonekeel's defaults apply. Up to v0.21 no --policy meant sync.")
	}
	return own.over(theirs)
}

// dropLocal leaves out the flags that are about the Pod rather than about DNS.
func (b *borrowed) dropLocal(theirs settings) {
	for _, name := range []string{"kubeconfig", "context", "server", "aws-profile"} {
		if theirs[name] != nil {
			b.note("Its --%s refers to the Pod's surroundings, so yours are used instead.", name)
		}
		delete(theirs, name)
	}
	for _, name := range strings.Fields(`once dry-run log-level log-format metrics-address control-socket
		leader-elect leader-elect-lease-name leader-elect-namespace`) {
		delete(theirs, name)
	}
}

// dropUnknown fails if a flag that matters could not be read, since a plan without it would mislead.
func dropUnknown(theirs settings, own *config) error {
	var errs []error
	flags := defaultConfig().flags()
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		if !strings.Contains(strings.Join(theirs[name], ""), deployment.Unknown) {
			continue
		}
		if delete(theirs, name); !own.given(name) && !flags.find(name).ignored {
			errs = append(errs, fmt.Errorf("the value of --%s cannot be read", name))
		}
	}
	return errors.Join(errs...)
}

// keepBehaviour adds the flags whose defaults were different in that release.
func (b *borrowed) keepBehaviour(r deployment.Release, theirs settings) {
	keep := func(applies bool, name string, values ...string) {
		if !applies || theirs[name] != nil {
			return
		}
		theirs[name] = values
		for _, value := range values {
			b.Keep = append(b.Keep, strings.TrimSuffix("--"+name+"="+value, "=true"))
		}
	}
	reads := func(source string) bool { return slices.Contains(theirs["source"], source) }
	keep(r.Before(22, 0), "policy", "sync")
	keep(r.Before(22, 0), "annotation-prefix", "external-dns.alpha.kubernetes.io/")
	keep(!r.Before(22, 0), "annotation-prefix", "external-dns.kubernetes.io/")
	keep(r.Before(19, 0) && reads("traefik-proxy") && theirs["traefik-disable-legacy"] == nil, "traefik-enable-legacy", "true")
	keep(r.Before(19, 0) && !r.Before(13, 5) && (reads("node") || reads("service")), "expose-internal-ipv6", "true")
	keep(r.Before(18, 0) && strings.Join(theirs["default-targets"], "") != "", "force-default-targets", "true")
	keep(r.Before(16, 0) && reads("pod"), "ignore-non-host-network-pods", "true")
	keep(r.Before(13, 5), "managed-record-types", "A", "CNAME")

	if !r.Before(21, 0) && (theirs["crd-source-kind"] != nil || theirs["crd-source-apiversion"] != nil) {
		b.note("%s ignores --crd-source-kind and --crd-source-apiversion. zonekeel follows them.", r)
	}
	if r.Before(16, 0) && !r.Before(13, 5) {
		b.note("A new alias gets an AAAA record beside its A record. Existing aliases stay as they are.")
	}
	if r.Before(13, 0) {
		b.note("%s is older than v0.13, the first release whose differences zonekeel knows.", r)
	}
}

// borrowCredentials uses the Deployment's access key if the user names no credentials. Its endpoint
// comes only with its key, so that it cannot draw requests that the user has signed.
func (b *borrowed) borrowCredentials(c *config, container *deployment.Container, env environment) {
	theirs := container.Env
	key := aws.Credentials{AccessKeyID: theirs["AWS_ACCESS_KEY_ID"], SecretAccessKey: theirs["AWS_SECRET_ACCESS_KEY"]}
	usable := key.AccessKeyID != "" && key.SecretAccessKey != "" && theirs["AWS_SESSION_TOKEN"] == "" &&
		!strings.Contains(key.AccessKeyID+key.SecretAccessKey+theirs["AWS_ENDPOINT_URL"], deployment.Unknown)
	if !usable || len(c.aws.Profiles) > 0 || env("AWS_ACCESS_KEY_ID")+env("AWS_PROFILE")+env("AWS_WEB_IDENTITY_TOKEN_FILE") != "" {
		b.note("Route 53 is read with your AWS credentials, which may reach other zones than the Pod's.")
		return
	}
	c.aws.Credentials = &key
	if env("AWS_ENDPOINT_URL")+env("AWS_ENDPOINT_URL_ROUTE_53") == "" {
		c.aws.Endpoint = theirs["AWS_ENDPOINT_URL"]
	}
	b.note("Route 53 is read with the Deployment's access key.")
}
