package tracker

import (
	"strconv"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/source/internal/claims"
	"github.com/zonekeel/zonekeel/source/internal/kube"
)

// addressed is an item that gives one endpoint.
type addressed struct {
	kube.Key
	address string
}

// BenchmarkEndpoints changes one of 100,000 objects and asks for the full state.
func BenchmarkEndpoints(b *testing.B) {
	const objects = 100_000
	collection := &kube.Collection{Namespaces: []string{""}}
	tracker := Start(b.Context(), Config{
		Claimants: []*Claimants{{Collection: collection}},
		Evaluate: func(_ *View, _ *Claimants, item kube.Item) claims.Result {
			return claims.Result{Endpoints: []*endpoint.Endpoint{{Targets: []string{item.(addressed).address}}}}
		},
	})
	expect := func(want int) {
		d, err := tracker.Endpoints(b.Context())
		if err != nil || len(d.Endpoints) != want {
			b.Fatalf("got %d endpoints and %v, want %d", len(d.Endpoints), err, want)
		}
	}
	var revision uint64
	change := func() {
		revision++
		item := addressed{kube.Key{Name: strconv.FormatUint(revision*7919%objects, 10)}, strconv.FormatUint(revision, 10)}
		tracker.update(b.Context(), func() {
			tracker.stores[kube.Scope{Collection: collection}].itemChanged(item.Key, kube.Trimmed{}, kube.Trimmed{Item: item}, revision)
		})
	}
	expect(0)
	for range objects {
		change()
	}
	expect(objects)
	b.ReportAllocs()
	for b.Loop() {
		change()
		expect(objects)
	}
}
