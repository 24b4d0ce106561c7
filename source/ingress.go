package source

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/zonekeel/zonekeel/endpoint"
)

func ingressAPI() api {
	return api{group: networkingv1.GroupName, versions: []string{"v1"}, kind: "Ingress", resource: "ingresses", builtIn: true}
}

type ingress struct {
	meta
	hosts, addresses []string
}

func ingressFeeds(c *catalog) []*feed {
	return []*feed{newSubjects(c, ingressAPI(), "ingress/", func(o *networkingv1.Ingress, m meta) subject {
		if !c.admitsClass(o) {
			return nil
		}
		var hosts []string
		if !c.Ingress.IgnoreRules {
			for _, rule := range o.Spec.Rules {
				hosts = append(hosts, rule.Host)
			}
		}
		if !c.Ingress.IgnoreTLS {
			for _, tls := range o.Spec.TLS {
				hosts = append(hosts, tls.Hosts...)
			}
		}
		slices.Sort(hosts)
		return &ingress{m, nonEmpty(slices.Compact(hosts)...), ingressAddresses(o)}
	})}
}

func (c *catalog) admitsClass(o *networkingv1.Ingress) bool {
	class := cmp.Or(valueOr(o.Spec.IngressClassName, ""), o.Annotations[ingressClassKey])
	return len(c.Ingress.Classes) == 0 || slices.Contains(c.Ingress.Classes, class)
}

func ingressAddresses(o *networkingv1.Ingress) []string {
	var addresses []string
	for _, ingress := range o.Status.LoadBalancer.Ingress {
		addresses = append(addresses, nonEmpty(ingress.IP, ingress.Hostname)...)
	}
	return addresses
}

func (i *ingress) publish(c *claim) {
	c.readSettings()
	defined, annotated, err := hostSource(i.annotations, ingressHostsKey)
	if err != nil {
		c.refuse(err.Error())
	}
	var names []endpoint.Name
	if defined {
		names = c.names(i.hosts...)
	}
	if annotated {
		names = append(names, c.annotated(hostnameKey)...)
	}
	c.point(append(names, c.templated()...), c.targetsOr(at(i.addresses, noLoadBalancer)))
}
