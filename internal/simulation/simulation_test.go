package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	seeds       = flag.Uint64("seeds", 300, "how many seeds to run")
	firstSeed   = flag.Uint64("first-seed", 1, "the first seed to run")
	onlySeed    = flag.Uint64("seed", 0, "run this seed alone, and with -v print its trace")
	maxFailures = flag.Int64("max-failures", 3, "stop after this many seeds have failed")
)

func TestSimulation(t *testing.T) {
	first, count := *firstSeed, *seeds
	if *onlySeed != 0 {
		first, count = *onlySeed, 1
	}
	// The live heap is tiny, so the default setting would spend a third of the time collecting.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))

	var next atomic.Uint64
	var failures atomic.Int64
	var mu sync.Mutex
	total := tally{}
	t.Run("seeds", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint("worker", worker), func(t *testing.T) {
				t.Parallel()
				for i := next.Add(1); i <= count && failures.Load() < *maxFailures; i = next.Add(1) {
					w := runSeed(t, first+i-1)
					if w.violation != "" {
						failures.Add(1)
					}
					mu.Lock()
					total.add(w.tally)
					mu.Unlock()
				}
			})
		}
	})
	t.Log(total)
	if count < 300 || t.Failed() {
		return
	}
	// A run in which nothing happens would pass every check.
	for _, event := range []string{"records created", "records updated", "records deleted", "crashes", "hand edits", "records compared"} {
		if total[event] < int(count/10) {
			t.Errorf("%d seeds had only %d %s", count, total[event], event)
		}
	}
}

func runSeed(t *testing.T, seed uint64) (w *world) {
	synctest.Test(t, func(*testing.T) {
		w = newWorld(seed)
		w.run()
	})
	switch {
	case w.violation != "":
		t.Errorf("seed %d: %s\nrepeat with: go test ./internal/simulation -seed %[1]d\n%[3]s", seed, w.violation, w.story())
	case *onlySeed != 0:
		t.Log("\n" + w.story())
	}
	return w
}

// tally counts what happened.
type tally map[string]int

func (t tally) add(other tally) {
	for event, n := range other {
		t[event] += n
	}
}

func (t tally) String() string {
	var parts []string
	for _, event := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(t[event], " ", event))
	}
	return strings.Join(parts, ", ")
}
