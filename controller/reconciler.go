package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/zoneindex"
	"github.com/zonekeel/zonekeel/plan"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/registry"
)

// reconciler makes the passes and their writes, and publishes what it knows after each.
type reconciler struct {
	opts     Options
	memory   *provider.Memory
	registry *registry.Registry
	// Each of these has a lock of its own, which is never held while a plan is made.
	reader   *sourceReader
	prover   *prover
	schedule *schedule
	safety   *safety
	freezer  *freezer
	journal  *journal
	keeper   *keeper
	counters *counters
	recent   locked[[]ZoneChange]

	// once says that [Controller.Once] makes the passes. awaitZonesUntil is when new names stop
	// waiting for an account that has not listed its zones. Both are set before the first pass.
	once            bool
	awaitZonesUntil time.Time

	// workers are the goroutines that write, plan again and prove.
	workers   sync.WaitGroup
	published atomic.Pointer[snapshot]
	// pinsTicket is the keeper's ticket for the latest restore.
	pinsTicket atomic.Uint64
	// refusedPins says why each pin has ended that was never written.
	refusedPins locked[map[zoneName]string]
	// records is locked while the registry updates the zones' states. Whoever reads a state holds
	// records or mu, or is the zone's writer.
	records sync.RWMutex
	// observing lets one goroutine at a time call [Options.Observe].
	observing sync.Mutex

	// mu guards all below. It is held while a plan is made, so nothing that a person or a probe waits for takes it.
	mu        sync.Mutex
	inventory provider.Inventory
	zones     map[string]*zone
	unplaced  announcer
	report    reporter
	progress  progress
	// takers are the names for which the latest pass had a take-from annotation.
	takers map[endpoint.Name]bool
}

// zone is what the passes know of one hosted zone.
type zone struct {
	provider.ZoneStatus
	// index keeps the state, which is nil until the zone has been read. Neither is updated during a write.
	index *zoneindex.Index
	state *endpoint.ZoneState
	// plan is the latest plan that was acted on. It is never edited.
	plan plan.ZonePlan
	// changes are those of the plan that are to be made, and setbacks are what has kept any from being made.
	changes  []endpoint.Change
	setbacks setbacks
	// dryRunWrites are those that a dry run would send.
	dryRunWrites []endpoint.Write
	verdicts     announcer
	backoff      backoff
	// repeats is changed in place, so only the holder of reconciler.mu may use it.
	repeats repeats
	// unverified counts, for each name, the reads that are to show whether it is still ours. It is changed in place too.
	unverified map[endpoint.Name]int
	// stopWrite is set while the changes are being written. skipped says that a pass went by meanwhile.
	stopWrite context.CancelCauseFunc
	skipped   bool
	// stopWaiting makes that write go on without the deletes that still wait for the store.
	stopWaiting context.CancelFunc
}

// at returns what the zone holds at a name, which is nothing until it has been read.
func (z *zone) at(name endpoint.Name) endpoint.NameState {
	if z.state == nil {
		return endpoint.NameState{}
	}
	return z.index.Lookup(name)
}

// withMarkers returns a name, and the names at which its markers are stored.
func (z *zone) withMarkers(name endpoint.Name) []endpoint.Name {
	names := []endpoint.Name{name}
	for _, m := range z.at(name).Markers {
		names = append(names, m.Set.Name)
	}
	return names
}

// ownedByOthers returns the names that we claim and another owner has, with those of their markers.
func (z *zone) ownedByOthers() []endpoint.Name {
	var names []endpoint.Name
	for i := range z.plan.Verdicts {
		if v := &z.plan.Verdicts[i]; v.Outcome == endpoint.OwnedByOther {
			names = append(names, z.withMarkers(v.Name)...)
		}
	}
	return names
}

// snapshot copies what the passes know. The caller holds r.mu.
func (r *reconciler) snapshot() *snapshot {
	s := &snapshot{progress: r.progress, inventory: r.inventory, unplaced: r.unplaced.shown}
	for _, id := range slices.Sorted(maps.Keys(r.zones)) {
		s.zones = append(s.zones, new(*r.zones[id]))
	}
	return s
}

// publish logs the failures that are new, and shows readers what the passes know. The caller holds r.mu.
func (r *reconciler) publish() {
	s := r.snapshot()
	r.report.failures(r.failures(s))
	r.published.Store(s)
}

// standBy takes the place of a pass on a controller that does not lead.
func (r *reconciler) standBy() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.lastPlanned = time.Now()
	r.publish()
}

// deliverNews calls [Options.Observe]. The caller does not hold r.mu.
func (r *reconciler) deliverNews() {
	r.observing.Lock()
	defer r.observing.Unlock()
	r.mu.Lock()
	news := r.report.news
	r.report.news = News{}
	r.mu.Unlock()
	if r.opts.Observe != nil {
		r.opts.Observe(news)
	}
}
