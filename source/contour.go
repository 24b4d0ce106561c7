package source

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// contourProxy has the part of Contour's HTTPProxy that names and templates use, under Contour's field names.
type contourProxy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		VirtualHost *struct {
			Fqdn string `json:"fqdn"`
		} `json:"virtualhost"`
		IngressClassName string `json:"ingressClassName"`
	} `json:"spec"`
	Status struct {
		CurrentStatus string                    `json:"currentStatus"`
		LoadBalancer  corev1.LoadBalancerStatus `json:"loadBalancer"`
	} `json:"status"`
}

type httpProxy struct {
	meta
	hosts, addresses []string
}

func contourFeeds(c *catalog) []*feed {
	a := api{group: "projectcontour.io", versions: []string{"v1"}, kind: "HTTPProxy", resource: "httpproxies"}
	return []*feed{newSubjects(c, a, "HTTPProxy/", func(o *contourProxy, m meta) subject {
		p := &httpProxy{meta: m, addresses: balancerAddresses(o.Status.LoadBalancer)}
		if o.Spec.VirtualHost != nil {
			p.hosts = nonEmpty(o.Spec.VirtualHost.Fqdn)
		}
		return p
	})}
}

func (p *httpProxy) publish(c *claim) {
	c.readSettings()
	c.point(c.hostnames(p.hosts), c.targetsOr(at(p.addresses, noLoadBalancer)))
}
