package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan"
)

func ExampleCalculate() {
	options := plan.DefaultOptions()
	result := plan.Calculate(&options, plan.Input{
		Desired: endpoint.Desired{Endpoints: []*endpoint.Endpoint{{
			Origin: &endpoint.Origin{Resource: "service/default/web"}, Name: "www.example.com", Type: endpoint.A, Targets: []string{"192.0.2.1"},
		}}},
		Zones: []plan.Zone{{Zone: endpoint.Zone{ID: "Z1", Name: "example.com"}, State: &endpoint.ZoneState{}}},
	})
	for _, change := range result.Zones[0].Changes {
		fmt.Println(change.Action(), change.Records[0].New)
	}
	// Output: create www.example.com A 300 192.0.2.1
}

func randomEndpoints(rng *rand.Rand) (endpoints []*endpoint.Endpoint) {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	for i := range 12 {
		source, namespace := pick("service", "ingress"), pick("a", "b")
		e := &endpoint.Endpoint{
			Origin: &endpoint.Origin{Resource: fmt.Sprintf("%s/%s/%d", source, namespace, i), Source: source, Namespace: namespace, Priority: rng.IntN(5) / 4},
			Name:   endpoint.Name(pick("example.com", "a.example.com", "b.example.com", "example.org")), TTL: int64(60 * rng.IntN(3)),
		}
		var target string
		e.Type, target, _ = endpoint.ParseTarget(pick("192.0.2.1", "192.0.2.2", "2001:db8::1", lb1, lb2, "lb.example.net", "a.example.com"))
		e.Targets, e.Alias.Mode = []string{target}, endpoint.AliasMode(rng.IntN(3))
		if id := pick("", "", "blue", "green"); id != "" {
			e.Routing = &endpoint.Routing{SetIdentifier: id, Policy: endpoint.Weighted}
		}
		endpoints = append(endpoints, e)
	}
	return endpoints
}

func planText(p plan.Plan) string {
	var b strings.Builder
	for _, change := range p.Zones[0].Changes {
		for _, rc := range change.Records {
			fmt.Fprintln(&b, rc.Old, rc.New, rc.Resource)
		}
	}
	for _, v := range slices.Concat(p.Verdicts, p.Zones[0].Verdicts) {
		fmt.Fprintln(&b, v.Name, v.SetIdentifier, v.Origin.Resource, v.Outcome, v.Detail)
	}
	return b.String()
}

func TestEveryClaimGetsOneVerdictWhateverTheOrder(t *testing.T) {
	options := plan.DefaultOptions()
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 0))
		in := plan.Input{
			Desired: endpoint.Desired{Endpoints: randomEndpoints(rng)},
			Zones:   []plan.Zone{{Zone: endpoint.Zone{ID: "Z1", Name: "example.com"}, State: &endpoint.ZoneState{}}},
		}
		first := plan.Calculate(&options, in)
		if got := len(first.Verdicts) + len(first.Zones[0].Verdicts); got != len(in.Desired.Endpoints) {
			t.Fatalf("seed %d: %d verdicts on %d claims:\n%s", seed, got, len(in.Desired.Endpoints), planText(first))
		}
		endpoints := in.Desired.Endpoints
		rng.Shuffle(len(endpoints), func(i, j int) { endpoints[i], endpoints[j] = endpoints[j], endpoints[i] })
		if diff := cmp.Diff(planText(first), planText(plan.Calculate(&options, in))); diff != "" {
			t.Fatalf("seed %d: the plan depends on the order:\n%s", seed, diff)
		}
	}
}

func TestBackEndWithNoAliasesAndNoStatedLimit(t *testing.T) {
	options := plan.DefaultOptions()
	claim := addressClaim("web", www)
	claim.Type = endpoint.CNAME
	claim.Targets = []string{lb1}
	state := &endpoint.ZoneState{Capabilities: &endpoint.Capabilities{Name: "BIND"}}
	got := planText(plan.Calculate(&options, plan.Input{
		Desired: endpoint.Desired{Endpoints: []*endpoint.Endpoint{claim}},
		Zones:   []plan.Zone{{Zone: endpoint.Zone{ID: "Z1", Name: "example.com"}, State: state}},
	}))
	if want := "<nil> www.example.com CNAME 300 " + lb1 + " web\n"; !strings.HasPrefix(got, want) {
		t.Errorf("the plan is\n%s\nand should start with\n%s", got, want)
	}
}
