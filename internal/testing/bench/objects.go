package main

import (
	"fmt"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	domain       = "example.com"
	owner        = "bench"
	podNamespace = "pods"
	// balancerZone is the hosted zone of load balancers in us-east-1.
	balancerZone = "Z35SXDOTRQ7X7K"
	// members is how many Pods make one application.
	members = 20
)

// service is a LoadBalancer Service with an AWS host name, so it has four record sets: an A alias,
// an AAAA alias and their markers.
type service struct {
	namespace, name string
	// balancer tells apart the load balancers that it has had.
	balancer int
}

func (s service) hostname() endpoint.Name { return endpoint.Name(s.name + "." + domain) }

func (s service) target() endpoint.Name {
	return endpoint.Name(fmt.Sprintf("%s-%d.us-east-1.elb.amazonaws.com", s.name, s.balancer))
}

// moved returns the Service with another load balancer.
func (s service) moved() service {
	s.balancer++
	return s
}

func (s service) manifest() string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Service",
		"metadata": {"namespace": %q, "name": %[2]q, "labels": {"app": %[2]q},
			"annotations": {"external-dns.kubernetes.io/hostname": %[3]q}},
		"spec": {"type": "LoadBalancer", "allocateLoadBalancerNodePorts": false, "selector": {"app": %[2]q},
			"ports": [{"name": "https", "port": 443}]}}`,
		s.namespace, s.name, s.hostname())
}

// recordSets returns what either controller would have written for the Services.
func recordSets(services ...service) string {
	var lines strings.Builder
	for _, s := range services {
		for _, t := range []string{"A", "AAAA"} {
			fmt.Fprintf(&lines, "%s %s alias %s %s evaluate-health\n", s.hostname(), t, s.target(), balancerZone)
			fmt.Fprintf(&lines, "%s-%s TXT 300 \"heritage=external-dns,external-dns/owner=%s,external-dns/resource=service/%s/%s\"\n",
				strings.ToLower(t), s.hostname(), owner, s.namespace, s.name)
		}
	}
	return lines.String()
}

// othersRecordSets returns so many record sets of other clusters, half of them markers. Their names
// lie before, between and after those of the Services.
func othersRecordSets(n int) string {
	var lines strings.Builder
	for i := range (n + 1) / 2 {
		team := fmt.Sprintf("%c-team", 'a'+i%26)
		name := fmt.Sprintf("site%d.%s.%s", i, team, domain)
		fmt.Fprintf(&lines, "%s A alias site%d.us-east-1.elb.amazonaws.com %s evaluate-health\n", name, i, balancerZone)
		fmt.Fprintf(&lines, "a-%s TXT 300 \"heritage=external-dns,external-dns/owner=%s,external-dns/resource=ingress/%[2]s/site%d\"\n",
			name, team, i)
	}
	return lines.String()
}

// podManifest has no status, which would double the time to create the Pods.
func podManifest(i int) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod",
		"metadata": {"namespace": %q, "name": "pod%d", "annotations": {"prometheus.io/scrape": "true"},
			"labels": {"app": "app%[3]d", "app.kubernetes.io/version": "1.0.%[3]d", "pod-template-hash": "hash%[3]d"}},
		"spec": {"nodeName": "node%d", "containers": [{
			"name": "app", "image": "example.com/app%[3]d:1.0", "args": ["--listen=:8080", "--log-format=json"],
			"env": [{"name": "REGION", "value": "us-east-1"},
				{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
			"ports": [{"name": "http", "containerPort": 8080}],
			"resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
			"readinessProbe": {"httpGet": {"path": "/readyz", "port": "http"}}}]}}`,
		podNamespace, i, i/members, i/50)
}

const headlessName = "members." + domain

// headlessManifests publishes the Pods of the first application.
func headlessManifests() string {
	var endpoints []string
	for i := range members {
		entry := fmt.Sprintf("{addresses: [10.1.0.%d], targetRef: {kind: Pod, namespace: %s, name: pod%d}}", i+1, podNamespace, i)
		endpoints = append(endpoints, entry)
	}
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {namespace: %[1]s, name: members, annotations: {external-dns.kubernetes.io/hostname: %[2]s}}
spec: {clusterIP: None, selector: {app: app0}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: %[1]s, name: members, labels: {kubernetes.io/service-name: members}}
addressType: IPv4
endpoints: [%[3]s]`, podNamespace, headlessName, strings.Join(endpoints, ", "))
}
