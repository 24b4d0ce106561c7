package scope

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
)

var example = endpoint.Zone{ID: "Z1", Name: "example.com"}

// markedZone lists the marker a-b, which may be about b or about a-b, under both names.
type markedZone struct{}

func (markedZone) Load(name endpoint.Name, _ []*endpoint.Endpoint) []*endpoint.Marker {
	if name != "b.example.com" && name != "a-b.example.com" {
		return nil
	}
	return []*endpoint.Marker{{
		Set:      &endpoint.RecordSet{Name: "a-b.example.com"},
		Readings: []endpoint.Reading{{Name: "b.example.com", Type: endpoint.A}, {Name: "a-b.example.com"}},
	}}
}

func namesOf(text string) []endpoint.Name {
	var names []endpoint.Name
	for label := range strings.FieldsSeq(text) {
		names = append(names, endpoint.Name(label+".example.com"))
	}
	return names
}

func TestWhatOpensAName(t *testing.T) {
	replace := func(label string) func(*Tracker, []*endpoint.Endpoint) {
		return func(tracker *Tracker, claims []*endpoint.Endpoint) {
			claims = slices.Clone(claims)
			i := slices.IndexFunc(claims, func(e *endpoint.Endpoint) bool { return e.Name == namesOf(label)[0] })
			claims[i] = new(*claims[i])
			tracker.TakeDesired(endpoint.Desired{Endpoints: claims})
		}
	}
	leftover := Result{Findings: Findings{Leftovers: map[endpoint.Name][]string{"x.example.com": {"c.example.com"}}}}
	nothing := func(*Tracker, []*endpoint.Endpoint) {}
	for name, c := range map[string]struct {
		result Result
		then   func(*Tracker, []*endpoint.Endpoint)
		want   string
	}{
		"nothing":                    {then: nothing},
		"a new endpoint, even equal": {then: replace("c"), want: "c"},
		"an endpoint that has gone": {then: func(tr *Tracker, claims []*endpoint.Endpoint) {
			tr.TakeDesired(endpoint.Desired{Endpoints: claims[:3]})
		}, want: "e"},
		"a shared marker":          {then: replace("b"), want: "a-b b"},
		"a plan that is unsettled": {Result{Findings: Findings{Unsettled: namesOf("d")}}, nothing, "d"},
		"a plan that was dropped":  {Result{Dropped: true}, nothing, "a-b b c d e"},
		"the holder of a leftover": {leftover, replace("c"), "c x"},
		"another object":           {leftover, replace("d"), "d"},
		"an outage": {leftover, func(tr *Tracker, claims []*endpoint.Endpoint) {
			tr.TakeDesired(endpoint.Desired{Endpoints: claims, Outages: []endpoint.Outage{{}}})
		}, "x"},
		"a chain of aliases": {
			Result{Findings: Findings{Targets: map[endpoint.Name][]endpoint.Name{"d.example.com": namesOf("c"), "e.example.com": namesOf("d")}}},
			replace("c"), "c d e",
		},
	} {
		var claims []*endpoint.Endpoint
		for _, name := range namesOf("b c d e") {
			claims = append(claims, &endpoint.Endpoint{Name: name, Origin: &endpoint.Origin{Resource: string(name)}})
		}
		zones := map[endpoint.Name][]Source{example.Name: {markedZone{}}}
		tracker := NewTracker()
		tracker.TakeDesired(endpoint.Desired{Endpoints: claims})
		c.result.Zone = example
		tracker.Settle(tracker.Next(nil, zones), []Result{c.result}, nil)
		c.then(tracker, claims)
		if got := tracker.Next(nil, zones).In(example); !slices.Equal(got, namesOf(c.want)) {
			t.Errorf("%s: the scope is %v, want %s", name, got, c.want)
		}
	}
}

// The index must follow a source that reorders its endpoints, or hands one out twice.
func TestClaimsInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	names := namesOf("a b c")
	var pool []*endpoint.Endpoint
	for i := range 8 {
		pool = append(pool, &endpoint.Endpoint{Name: names[i%len(names)], TTL: int64(i), Origin: &endpoint.Origin{}})
	}
	byTTL := func(a, b *endpoint.Endpoint) int { return int(a.TTL - b.TTL) }
	tracker := NewTracker()
	var before []*endpoint.Endpoint
	for range 1000 {
		next := make([]*endpoint.Endpoint, random.IntN(8))
		for i := range next {
			next[i] = pool[random.IntN(len(pool))]
		}
		tracker.TakeDesired(endpoint.Desired{Endpoints: next})
		covered := tracker.Next(nil, nil)
		tracker.Settle(covered, nil, nil)
		for _, name := range names {
			on := func(claims []*endpoint.Endpoint) []*endpoint.Endpoint {
				claims = slices.DeleteFunc(slices.Clone(claims), func(e *endpoint.Endpoint) bool { return e.Name != name })
				return slices.SortedFunc(slices.Values(claims), byTTL)
			}
			if !slices.Equal(on(tracker.ClaimsOn(name)), on(next)) {
				t.Fatalf("the claims on %s are %v, want %v", name, tracker.ClaimsOn(name), on(next))
			}
			if changed := !slices.Equal(on(before), on(next)); changed != slices.Contains(covered.Names, name) {
				t.Fatalf("the scope is %v, but that %s has changed is %t", covered.Names, name, changed)
			}
		}
		before = next
	}
}
