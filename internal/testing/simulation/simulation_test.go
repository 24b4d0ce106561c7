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
	onlyKind    = flag.String("world", "", "run only this kind of world: markers, traffic, incidents, cutovers or bulk")
	maxFailures = flag.Int64("max-failures", 3, "stop after this many seeds have failed")
)

// kind is a kind of world.
type kind struct {
	name     string
	scenario func(*world) scenario
	// stride is 1 if every seed is played in this kind of world, 3 if every third is, and so on.
	stride uint64
	// least is how often each event must happen in 300 seeds, since a run in which nothing happens
	// would pass every check. Each figure is a third or less of what is usual.
	least tally
}

var kinds = []kind{
	{"markers", func(w *world) scenario { return markerWorld{w} }, 1, tally{
		"records created": 200, "records updated": 70, "records deleted": 100, "records compared": 120,
		"crashes": 40, "faults": 180, "hand edits": 240, "writes stopped by the Lease": 10,
		"objects put back unseen": 25, "address families put back unseen": 5, "objects put back while their delete is throttled": 10,
		"proofs that failed": 100, "proofs that caught up": 3, "removals held against the true cluster": 60,
		"faults of the store": 150, "crashes at the store": 10, "documents damaged": 4, "outages of the store": 10, "shutdowns": 12,
		"freezes acknowledged": 12, "deletes journalled ahead": 35, "entries of the journal compared": 150, "entries for a lost reply": 3,
		"early writes": 24, "early writes after a restart": 7, "records created early": 30, "records updated early": 4,
		"markers held against an early write": 6, "early aliases compared": 1,
	}},
	{"traffic", func(w *world) scenario { return newTrafficWorld(w) }, 1, tally{
		"records compared": 200, "crashes": 30, "faults": 160, "hand edits": 100, "proofs that failed": 50,
		"records adopted": 8, "records migrated": 2, "records taken from another owner": 18, "records taken back": 2,
		"records taken by priority": 6, "claims that wait for a rival": 60,
		"same-zone aliases written": 30, "aliases deleted from a loop": 3, "records kept for an alias": 3,
		"claims that wait for an alias to go": 5, "claims that wait for a loop to open": 8,
		"claims that wait for a twin zone": 15, "CloudFront names in a private zone": 2,
		"claims that wait for a weight above 0": 15, "records kept for a record set of weight 0": 1,
		"pools of other types written": 10, "pools written beside a member with no address": 3,
		"records adopted because they match": 3, "records written with namespaces kept apart": 40, "restores compared": 6,
		"early writes": 11, "early writes after a restart": 3, "records created early": 12,
	}},
	{"incidents", func(w *world) scenario { return newIncidentWorld(w) }, 3, tally{
		"crashes": 80, "crashes at the store": 8, "conflicts in the store": 2, "restarts during a freeze": 4,
		"holds shown after a restart": 50, "names released": 50, "deletes found on time after a restart": 50,
		"names found published while the store is unusable": 120, "retained names deleted after a release": 10,
		"restores compared": 35, "names written by a restore": 45, "pins that stood through a restart": 4,
		"early writes": 12, "early writes after a restart": 5,
	}},
	{"cutovers", func(w *world) scenario { return newCutoverWorld(w) }, 6, tally{
		"crashes": 60, "moves of the traffic": 35, "records taken back": 8, "records handed back": 3,
		"annotations removed in the other order": 4,
	}},
	{"bulk", func(w *world) scenario { return newBulkWorld(w) }, 5, tally{
		"records compared": 1000, "crashes": 10, "faults": 60, "proofs that failed": 30,
		"zones of several pages": 6, "parts of a name too large for one batch": 1,
		"holds of the guard": 7, "names released": 180, "names deleted below the guard's threshold": 60,
		"holds shown after a restart": 25, "deletes journalled ahead": 250,
	}},
}

func TestSimulation(t *testing.T) {
	// The live heap is tiny, so the default setting would spend a third of the time collecting.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	if flag.Lookup("test.memprofile").Value.String() == "" {
		runtime.MemProfileRate = 0 // Sampling the allocations takes time, even if nobody reads the samples.
	}
	if *onlyKind != "" && !slices.ContainsFunc(kinds, func(k kind) bool { return k.name == *onlyKind }) {
		t.Fatalf("there is no kind of world called %q", *onlyKind)
	}
	for _, k := range kinds {
		if *onlyKind == "" || *onlyKind == k.name {
			t.Run(k.name, k.test)
		}
	}
}

func (k kind) test(t *testing.T) {
	first, count := *firstSeed, *seeds
	if *onlySeed != 0 {
		first, count = *onlySeed, 1
	}
	var next atomic.Uint64
	var failures atomic.Int64
	var mu sync.Mutex
	total := tally{}
	t.Run("seeds", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint("worker", worker), func(t *testing.T) {
				t.Parallel()
				for i := next.Add(1); i <= count && failures.Load() < *maxFailures; i = next.Add(1) {
					seed := first + i - 1
					if *onlySeed == 0 && seed%k.stride != 0 {
						continue
					}
					w := k.runSeed(t, seed)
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
	for event, least := range k.least {
		if total[event] < least*int(count/300) {
			t.Errorf("%d seeds had only %d %s", count, total[event], event)
		}
	}
}

func (k kind) runSeed(t *testing.T, seed uint64) (w *world) {
	synctest.Test(t, func(*testing.T) {
		w = newWorld(seed, k)
		w.run()
	})
	switch {
	case w.violation != "":
		t.Errorf("seed %d: %s\nrepeat with: go test ./internal/testing/simulation -world %s -seed %[1]d\n%[4]s", seed, w.violation, k.name, w.story())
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
