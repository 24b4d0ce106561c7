package source

import (
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	// traefikMatcher finds the matchers that name hosts, with any negation and their arguments.
	traefikMatcher  = regexp.MustCompile(`(!\s*)?\b(?:Host|HostHeader|HostSNI)\s*\(([^)]*)\)`)
	traefikArgument = regexp.MustCompile("`([^`]*)`")
)

// traefikRoute has the part of Traefik's three route kinds that names and templates use, under Traefik's field names.
type traefikRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		EntryPoints []string `json:"entryPoints"`
		Routes      []struct {
			Kind     string `json:"kind"`
			Match    string `json:"match"`
			Services []struct {
				Name      string `json:"name"`
				Namespace string `json:"namespace"`
			} `json:"services"`
		} `json:"routes"`
	} `json:"spec"`
}

type ingressRoute struct {
	meta
	hosts []string
}

func traefikFeeds(c *catalog) []*feed {
	var groups []string
	if !c.Traefik.DisableNew {
		groups = append(groups, "traefik.io")
	}
	if c.Traefik.EnableLegacy {
		groups = append(groups, "traefik.containo.us")
	}
	var feeds []*feed
	for _, group := range groups {
		for _, kind := range []string{"IngressRoute", "IngressRouteTCP", "IngressRouteUDP"} {
			a := api{group: group, versions: []string{"v1alpha1"}, kind: kind, resource: strings.ToLower(kind) + "s"}
			feeds = append(feeds, newSubjects(c, a, strings.ToLower(kind)+"/", trimTraefikRoute))
		}
	}
	return feeds
}

func trimTraefikRoute(o *traefikRoute, m meta) subject {
	r := &ingressRoute{meta: m}
	for _, route := range o.Spec.Routes {
		for _, matcher := range traefikMatcher.FindAllStringSubmatch(route.Match, -1) {
			for _, argument := range traefikArgument.FindAllStringSubmatch(matcher[2], -1) {
				if host := argument[1]; matcher[1] == "" && host != "*" && host != "" {
					r.hosts = append(r.hosts, host)
				}
			}
		}
	}
	return r
}

func (r *ingressRoute) publish(c *claim) {
	c.readSettings()
	names := append(c.names(r.hosts...), c.annotated(hostnameKey)...)
	targets := c.ownTargets()
	// Without a target annotation the route's own names can give no record, so the templates apply.
	if r.rendered != nil && (c.catalog.Templates.Combine || len(targets) == 0 || !c.asked) {
		if !r.rendered.targets.empty() {
			c.point(c.names(c.output(r.rendered.names)...), at(c.output(r.rendered.targets), "--target-template failed"))
		}
		c.addPairs()
	}
	c.point(names, at(targets, "a Traefik route needs a target annotation"))
}
