package source_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/manifest"
	"github.com/zonekeel/zonekeel/source"
)

// expand lets a test write "@hostname" for the annotation with its prefix.
func expand(text string) string { return strings.ReplaceAll(text, "@", "external-dns.kubernetes.io/") }

// doc returns a manifest. The name is [NAMESPACE/]NAME, and the other parts are YAML flow entries.
func doc(apiVersion, kind, name, annotations, rest string) string {
	if namespace, short, ok := strings.Cut(name, "/"); ok {
		name = short + ", namespace: " + namespace
	}
	return expand(fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s}}, %s}\n", apiVersion, kind, name, annotations, rest))
}

func labelled(manifest, labels string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {labels: {"+labels+"}, ", 1)
}

func service(name, annotations, spec string) string {
	return doc("v1", "Service", name, annotations, "spec: {"+spec+"}")
}

func balancerStatus(addresses ...string) string {
	var ingress []string
	for _, address := range addresses {
		field := "hostname"
		if _, err := netip.ParseAddr(address); err == nil {
			field = "ip"
		}
		ingress = append(ingress, fmt.Sprintf("{%s: %q}", field, address))
	}
	return "status: {loadBalancer: {ingress: [" + strings.Join(ingress, ", ") + "]}}"
}

func balancer(name, annotations string, addresses ...string) string {
	return doc("v1", "Service", name, annotations,
		"spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, selector: {app: web}, ports: [{name: https, port: 443}]}, "+balancerStatus(addresses...))
}

// node takes addresses such as "ExternalIP=192.0.2.1".
func node(name, spec string, addresses ...string) string {
	for i, address := range addresses {
		kind, ip, _ := strings.Cut(address, "=")
		addresses[i] = fmt.Sprintf("{type: %s, address: %q}", kind, ip)
	}
	return doc("v1", "Node", name, "", "spec: {"+spec+"}, status: {addresses: ["+strings.Join(addresses, ", ")+"]}")
}

func pod(name, annotations, spec, status string) string {
	return labelled(doc("v1", "Pod", name, annotations, "spec: {containers: [{name: c, image: i}], "+spec+"}, status: {"+status+"}"), "app: web")
}

// endpointSlice takes members such as "web-0 10.1.0.1 true".
func endpointSlice(owner string, members ...string) string {
	for i, member := range members {
		f := strings.Fields(member)
		members[i] = fmt.Sprintf("{targetRef: {kind: Pod, name: %s}, addresses: [%s], conditions: {ready: %s}}", f[0], f[1], f[2])
	}
	return labelled(doc("discovery.k8s.io/v1", "EndpointSlice", owner+"-x", "",
		"addressType: IPv4, ports: [{name: amqp, port: 5671}], endpoints: ["+strings.Join(members, ", ")+"]"),
		"kubernetes.io/service-name: "+owner[strings.IndexByte(owner, '/')+1:])
}

func ingress(name, annotations, spec string, addresses ...string) string {
	return doc("networking.k8s.io/v1", "Ingress", name, annotations, "spec: {"+spec+"}, "+balancerStatus(addresses...))
}

func dnsEndpoint(name, annotations string, records ...string) string {
	return doc("externaldns.k8s.io/v1alpha1", "DNSEndpoint", name, annotations, "spec: {endpoints: [{"+strings.Join(records, "}, {")+"}]}")
}

const (
	gatewayAPI = "gateway.networking.k8s.io/v1"
	isAccepted = `conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]`
)

func gateway(name, annotations, spec, address string) string {
	if address != "" {
		address = "{value: " + address + "}"
	}
	return doc(gatewayAPI, "Gateway", name, annotations, "spec: {gatewayClassName: c, "+spec+"}, status: {addresses: ["+address+"]}")
}

// route returns one that its parents have accepted.
func route(kind, name, annotations, spec string, parents ...string) string {
	var statuses []string
	for _, parent := range parents {
		statuses = append(statuses, "{controllerName: example.com/c, parentRef: {"+parent+"}, "+isAccepted+"}")
	}
	return doc(gatewayAPI, kind, name, annotations,
		"spec: {parentRefs: [{"+strings.Join(parents, "}, {")+"}], "+spec+"}, status: {parents: ["+strings.Join(statuses, ", ")+"]}")
}

func unaccepted(route string) string { return strings.Replace(route, `"True"`, `"False"`, 1) }

func parse(tb testing.TB, text string) []*unstructured.Unstructured {
	tb.Helper()
	objects, err := manifest.Read("test.yaml", strings.NewReader(text))
	if err != nil {
		tb.Fatalf("%v\n%s", err, text)
	}
	return objects
}

func fromManifests(tb testing.TB, options source.Options, text string) *source.Watcher {
	tb.Helper()
	w, err := source.FromManifests(tb.Context(), options, parse(tb, text)...)
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func desired(tb testing.TB, s source.Source) endpoint.Desired {
	tb.Helper()
	d, err := s.Endpoints(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

// describe prints a line for each endpoint, problem and outage.
func describe(d endpoint.Desired) []string {
	var lines []string
	for _, e := range d.Endpoints {
		lines = append(lines, describeEndpoint(e))
	}
	for _, p := range d.Problems {
		outcome := string(p.Outcome)
		if outcome == "" {
			outcome = "warning"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", p.Origin.Resource, p.Name, outcome, p.Detail))
	}
	for _, o := range d.Outages {
		lines = append(lines, fmt.Sprintf("outage %s %s: %v", o.Source, o.ResourcePrefix, o.Err))
	}
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	slices.Sort(lines)
	return lines
}

func describeEndpoint(e *endpoint.Endpoint) string {
	line := fmt.Sprint(e.Origin.Resource, " ", e.Name, " ", e.Type, " ", strings.Join(e.Targets, "|"))
	add := func(set bool, words ...any) {
		if set {
			line += " " + fmt.Sprint(words...)
		}
	}
	add(e.TTL != 0, "ttl=", e.TTL)
	add(e.Routing != nil, e.Routing)
	add(e.Alias.Mode != endpoint.AliasAuto, "alias=", []string{"", "never", "both", "A", "AAAA"}[e.Alias.Mode])
	add(e.Alias.ZoneID != "", "alias-zone=", e.Alias.ZoneID)
	if e.Alias.EvaluateTargetHealth != nil {
		add(true, "evaluate=", *e.Alias.EvaluateTargetHealth)
	}
	add(e.ZoneID != "", "zone=", e.ZoneID)
	add(e.ZoneType != "", e.ZoneType)
	add(e.Labels != nil, e.Labels)
	add(e.Origin.Priority != 0, "priority=", e.Origin.Priority)
	add(e.Origin.TakeFrom != "", "take-from=", e.Origin.TakeFrom)
	add(e.Origin.Retain, "retain")
	add(e.Anonymous, "anonymous")
	add(e.Implied, "implied")
	add(e.Yields, "yields")
	add(e.Pending != "", "waits: ", e.Pending)
	return line
}

// diff compares lines in any order. A wanted line may end in "...", which stands for any text.
func diff(want string, got []string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		line = strings.TrimSpace(line)
		if prefix, open := strings.CutSuffix(line, "..."); open {
			if i := slices.IndexFunc(got, func(g string) bool { return strings.HasPrefix(g, prefix) && !slices.Contains(lines, g) }); i >= 0 {
				line = got[i]
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return cmp.Diff(lines, got)
}

type testCase struct {
	name      string
	options   source.Options
	manifests []string
	want      string
}

func runCases(t *testing.T, sources []string, cases []testCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.options.Sources = sources
			d := desired(t, fromManifests(t, c.options, strings.Join(c.manifests, "")))
			checkContract(t, d)
			if difference := diff(c.want, describe(d)); difference != "" {
				t.Errorf("-want +got:\n%s", difference)
			}
		})
	}
}

// checkContract checks what the planner relies on.
func checkContract(t *testing.T, d endpoint.Desired) {
	t.Helper()
	seen := map[string]bool{}
	for _, e := range d.Endpoints {
		key := fmt.Sprintf("%p %s %s %q %s", e.Origin, e.Name, e.Type, e.Routing.ID(), e.ZoneID)
		name, err := endpoint.ParseName(string(e.Name))
		switch {
		case seen[key], err != nil, name != e.Name, e.Routing.Validate() != nil:
			t.Errorf("repeated or malformed: %s", describeEndpoint(e))
		case (e.Pending == "") != (e.Type != ""), (e.Pending == "") != (len(e.Targets) > 0):
			t.Errorf("neither pending nor complete: %s", describeEndpoint(e))
		case e.PoolsAnyTTL != (e.Origin.Source == "service"):
			t.Errorf("PoolsAnyTTL is %v: %s", e.PoolsAnyTTL, describeEndpoint(e))
		}
		seen[key] = true
		for i, target := range e.Targets {
			if value, _ := endpoint.ParseValue(e.Type, target); value != target || i > 0 && e.Targets[i-1] >= target {
				t.Errorf("targets are not canonical, sorted and unique: %s", describeEndpoint(e))
			}
		}
	}
}

func selector(text string) labels.Selector {
	s, err := labels.Parse(text)
	if err != nil {
		panic(err)
	}
	return s
}

func networks(cidrs ...string) (list []netip.Prefix) {
	for _, cidr := range cidrs {
		list = append(list, netip.MustParsePrefix(cidr))
	}
	return list
}

func fqdn(template string, combine bool) source.TemplateOptions {
	return source.TemplateOptions{FQDN: []string{template}, Combine: combine}
}

// outside answers lookups from tables that a test may change. A host that is in neither fails.
type outside struct {
	mu           sync.Mutex
	addresses    map[string]string
	accelerators map[string][]endpoint.Accelerator
	calls        int
	// gate, if set, holds every answer back until it is closed.
	gate chan struct{}
}

func (o *outside) LookupNetIP(ctx context.Context, _, host string) (found []netip.Addr, err error) {
	if o.gate != nil {
		select {
		case <-o.gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls++
	for address := range strings.FieldsSeq(o.addresses[host]) {
		found = append(found, netip.MustParseAddr(address))
	}
	if found == nil {
		err = errors.New("no such host")
	}
	return found, err
}

func (o *outside) Find(_ context.Context, host, resource string) ([]endpoint.Accelerator, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	found, ok := o.accelerators[host+" "+resource]
	if !ok {
		return nil, errors.New("access denied")
	}
	return found, nil
}
