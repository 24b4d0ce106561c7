package cli

import (
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/internal/deployment"
)

func TestFlagsThatKeepARelease(t *testing.T) {
	const old = "--policy=sync --annotation-prefix=external-dns.alpha.kubernetes.io/"
	const every = "--source=service --source=pod --source=traefik-proxy --default-targets=192.0.2.1"
	for _, test := range []struct{ image, args, want string }{
		{"external-dns:v0.22.0", every, "--annotation-prefix=external-dns.kubernetes.io/"},
		{"external-dns:v0.21.0", every, old},
		{"external-dns:v0.19.0", every, old},
		{"external-dns:v0.18.0", every, old + " --traefik-enable-legacy --expose-internal-ipv6"},
		{"external-dns:v0.16.1", every, old + " --traefik-enable-legacy --expose-internal-ipv6 --force-default-targets"},
		{"external-dns:v0.15.1", every, old + " --traefik-enable-legacy --expose-internal-ipv6 --force-default-targets --ignore-non-host-network-pods"},
		{"external-dns:v0.13.4", "--source=ingress", old + " --managed-record-types=A --managed-record-types=CNAME"},
		{"external-dns:v0.18.0", "--source=traefik-proxy --traefik-disable-legacy --policy=create-only --annotation-prefix=x/", ""},
		{"external-dns:latest", every, ""},
		{"zonekeel:v0.1.0", "run " + every, ""},
	} {
		var b borrowed
		c, err := b.merge(mustParse(t, nil), &deployment.Container{Image: test.image, Args: strings.Fields(test.args)})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(b.Keep, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.image, got, test.want)
		}
		if (c.controller.Plan.Policy == "sync") != strings.Contains(test.want, "--policy=sync") {
			t.Errorf("%s: the policy is %s", test.image, c.controller.Plan.Policy)
		}
	}
}

func TestBorrowedFlagsYieldToTheUsers(t *testing.T) {
	container := &deployment.Container{
		Image: "external-dns:v0.20.0",
		Args:  []string{"--source=ingress", "--txt-prefix=theirs-", "--kubeconfig=/in/the/pod", "--txt-owner-id=" + deployment.Unknown},
		Env:   map[string]string{"EXTERNAL_DNS_DOMAIN_FILTER": "example.com", "EXTERNAL_DNS_PDNS_API_KEY": deployment.Unknown},
	}
	if _, err := new(borrowed).merge(mustParse(t, nil), container); err == nil || !strings.Contains(err.Error(), "--txt-owner-id cannot be read") {
		t.Errorf("with an unreadable owner id: %v", err)
	}
	c, err := new(borrowed).merge(mustParse(t, variables{"EXTERNAL_DNS_TXT_PREFIX": "mine-"}, "--txt-owner-id=prod", "--policy=upsert-only"), container)
	if err != nil {
		t.Fatal(err)
	}
	got := show(c.source.Sources, c.registry.Prefix, c.registry.OwnerID, c.controller.Plan.Policy, c.aws.Zones.Domains.Include, c.kube.kubeconfig)
	if want := "[ingress] mine- prod upsert-only [{example.com false}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := new(borrowed).merge(c, &deployment.Container{Args: []string{"@args"}}); err == nil || !strings.Contains(err.Error(), "file in its Pod") {
		t.Errorf("with an argument file: %v", err)
	}
}

func TestBorrowedCredentials(t *testing.T) {
	const url = "http://127.0.0.1:1"
	withKey := map[string]string{"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_ENDPOINT_URL": url}
	for name, test := range map[string]struct {
		theirs, own variables
		want        string
	}{
		"only the Deployment has a key": {withKey, nil, "true " + url},
		"the user has a profile":        {withKey, variables{"AWS_PROFILE": "mine"}, "false"},
		"an endpoint alone":             {variables{"AWS_ENDPOINT_URL": url}, nil, "false"},
		"an unreadable key":             {variables{"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": deployment.Unknown}, nil, "false"},
	} {
		c := mustParse(t, nil)
		new(borrowed).borrowCredentials(c, &deployment.Container{Env: test.theirs}, test.own.get)
		if got := show(c.aws.Credentials != nil, c.aws.Endpoint); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
