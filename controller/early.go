package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/internal/zoneindex"
	"github.com/zonekeel/zonekeel/plan"
)

// A large zone takes a minute to list. Meanwhile the names that are likely to need a write are read
// directly, with all that bears on them, and planned by themselves. picker.go chooses them.

// leastPagesLeft is the length of a listing that is worth going ahead of.
const leastPagesLeft = 20

// earlyReads are the direct reads of one zone whose listing has not ended. Nil stands for none.
type earlyReads struct {
	picker
	// known has the names whose reads are over. The value says that those have shown all that bears on the name.
	known map[endpoint.Name]bool
	// awaited has the names that have been picked and are not known yet. The value says that a read is under way.
	awaited map[endpoint.Name]bool
	// unread is what has to be read for the others.
	unread []endpoint.Name
	// asked has the names that have been read directly.
	asked map[endpoint.Name]bool
}

func newEarlyReads(older []*endpoint.Endpoint, pagesLeft int) *earlyReads {
	return &earlyReads{
		picker:  newPicker(older, pagesLeft),
		known:   map[endpoint.Name]bool{},
		awaited: map[endpoint.Name]bool{},
		asked:   map[endpoint.Name]bool{},
	}
}

func (e *earlyReads) knows(name endpoint.Name) bool { return e != nil && e.known[name] }

func (e *earlyReads) isPicked(name endpoint.Name) bool {
	_, isAwaited := e.awaited[name]
	_, isOver := e.known[name]
	return isAwaited || isOver
}

func (e *earlyReads) await(name endpoint.Name) {
	delete(e.known, name)
	e.awaited[name] = false
}

func (r *reconciler) mayReadEarly(z *zone) bool {
	return !r.once && z.Err == nil && z.PagesLeft >= leastPagesLeft
}

// mayNeed reports whether a claim could lead to a write in the zone. Even if it has been placed in a child
// zone, this one may still answer for it, unless it is known to delegate the name.
func (r *reconciler) mayNeed(z *zone, claim *endpoint.Endpoint) bool {
	if !claim.Name.In(z.Name) || claim.Pending != "" || !r.opts.Plan.Domains.Match(claim.Name) {
		return false
	}
	admits := claim.ZoneType.Admits(z.Zone) && (claim.ZoneID == "" || claim.ZoneID == z.ID)
	return z.wanted || admits && !z.delegates(claim.Name)
}

// coversClaim reports whether the zone's latest plan has covered a claim that may need the zone.
func (r *reconciler) coversClaim(z *zone) bool {
	return slices.ContainsFunc(z.covered, func(name endpoint.Name) bool {
		return slices.ContainsFunc(r.tracker.ClaimsOn(name), func(claim *endpoint.Endpoint) bool { return r.mayNeed(z, claim) })
	})
}

// pickEarlyNames picks the next names to read in a zone that is being listed, given the source's new
// endpoints. It returns all the names that are not known yet.
func (r *reconciler) pickEarlyNames(z *zone, added []*endpoint.Endpoint) []endpoint.Name {
	e := z.early
	if e == nil {
		return nil
	}
	wanted := func(claim *endpoint.Endpoint) bool {
		return !e.isPicked(claim.Name) && r.mayNeed(z, claim)
	}
	added = slices.DeleteFunc(slices.Clone(added), func(claim *endpoint.Endpoint) bool { return !wanted(claim) })
	e.noteChanged(added, z.ZoneStatus, len(e.awaited))
	if r.mayReadEarly(z) {
		for _, name := range e.next(z.ZoneStatus, len(e.awaited), wanted) {
			e.await(name)
		}
	}
	return slices.Collect(maps.Keys(e.awaited))
}

// open has the zone's state hold a name that has been picked, and notes what is still to be read for it.
func (e *earlyReads) open(index *zoneindex.Index, name endpoint.Name) {
	if e == nil || !e.isPicked(name) || e.awaited[name] {
		return
	}
	unread := index.Open(name)
	isNew := func(other endpoint.Name) bool { return !e.asked[other] }
	if slices.ContainsFunc(unread, isNew) {
		e.await(name)
		e.unread = append(e.unread, unread...)
		return
	}
	// If the back end's order is unknown, no read shows that a range of names is empty. The name then waits for the listing.
	e.known[name] = len(unread) == 0
	delete(e.awaited, name)
}

// readEarly goes on with the direct reads of a zone, after its plan has been made. The caller holds r.mu.
func (r *reconciler) readEarly(ctx context.Context, p *openPass, z *zone, zonePlan plan.ZonePlan) {
	if z.early == nil && z.state == nil && r.mayReadEarly(z) && (z.wanted || r.coversClaim(z)) {
		z.early = newEarlyReads(p.desired.Endpoints, z.PagesLeft)
	}
	e := z.early
	if e == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(e.searched)) {
		if _, isAwaited := e.awaited[name]; !isAwaited {
			e.noteTried(name, verdictsAt(zonePlan.Verdicts, name))
		}
	}
	if len(e.unread) > 0 {
		r.startEarlyRead(ctx, z.ID, e)
	}
	hasRoom := len(e.changed) > 0 && len(e.awaited) < mostNamesAtOnce
	if r.mayReadEarly(z) && (hasRoom || len(e.awaited) == 0 && e.maySearch(z.ZoneStatus)) {
		r.schedule.ask(time.Time{}, time.Now())
	}
}

// startEarlyRead has a goroutine read what the awaited names lack, and a pass follow. If the read
// fails, they wait for the listing or for another change of their objects.
func (r *reconciler) startEarlyRead(ctx context.Context, zoneID string, e *earlyReads) {
	var names []endpoint.Name
	for name, isBeingRead := range e.awaited {
		if !isBeingRead {
			e.awaited[name] = true
			names = append(names, name)
		}
	}
	unread := e.unread
	e.unread = nil
	r.workers.Go(func() {
		err := r.memory.Reread(ctx, zoneID, unread)
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, name := range names {
			e.await(name)
			if err != nil {
				delete(e.awaited, name)
			}
		}
		for _, name := range unread {
			e.asked[name] = e.asked[name] || err == nil
		}
		if err != nil && ctx.Err() == nil {
			r.opts.Log.WithError(err).Infof("%d name(s) could not be read ahead of their zone's listing", len(names))
		}
		r.schedule.ask(time.Time{}, time.Now())
		wait.Signal(r.schedule.wake)
	})
}
