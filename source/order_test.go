package source_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/source"
)

// objectsOf returns the name of the object behind each run of endpoints.
func objectsOf(d endpoint.Desired) []string {
	var names []string
	for _, e := range d.Endpoints {
		names = append(names, e.Origin.Name)
	}
	return slices.Compact(names)
}

func expectOrder(t *testing.T, d endpoint.Desired, want string) {
	t.Helper()
	if got := strings.Join(objectsOf(d), " "); got != want {
		t.Fatalf("the objects are in the order %q, want %q", got, want)
	}
}

func TestManifestsAreSortedByKindAndName(t *testing.T) {
	w := fromManifests(t, source.Options{Sources: []string{"service", "ingress"}},
		balancer("c", "@hostname: c.test", "192.0.2.1")+
			ingress("a", "@hostname: a.test", "", "192.0.2.1")+
			balancer("b", "@hostname: b.test", "192.0.2.1"))
	expectOrder(t, desired(t, w), "b c a")
}

func TestChangedObjectsGoToTheEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	w := fromManifests(t, source.Options{Sources: []string{"service"}}, "")
	manifests := map[string]string{}
	var before endpoint.Desired
	for round := range 100 {
		changed := map[string]bool{}
		for range random.IntN(4) {
			name := fmt.Sprint("s", random.IntN(12))
			changed[name] = true
			// Each Service has two endpoints, and a problem with its third name.
			manifests[name] = balancer(name, `@hostname: "a.test,b.test,c..test"`, fmt.Sprint("192.0.2.", round))
			if random.IntN(4) == 0 {
				delete(manifests, name)
			}
		}
		all := strings.Join(slices.Collect(maps.Values(manifests)), "")
		w.SetManifests(parse(t, all)...)
		after := desired(t, w)

		kept := slices.DeleteFunc(before.Endpoints, func(e *endpoint.Endpoint) bool { return changed[e.Origin.Name] })
		if len(after.Endpoints) != 2*len(manifests) || !slices.Equal(kept, after.Endpoints[:len(kept)]) {
			t.Fatalf("round %d: after changes to %v the order is %v", round, changed, objectsOf(after))
		}
		var troubled []string
		for _, p := range after.Problems {
			troubled = append(troubled, p.Origin.Name)
		}
		expectOrder(t, after, strings.Join(troubled, " "))
		before = after
	}
}
