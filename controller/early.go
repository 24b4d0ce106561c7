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
// directly, with all that bears on them, and planned by themselves. Those are the names of objects
// that change during the listing, and of those that changed last before it. Nothing says how many
// changed while no controller ran, so the search goes back for as long as it finds names to write.

const (
	// leastPagesLeft is the length of a listing that is worth going ahead of. One name can take 15 requests.
	leastPagesLeft = 20
	// mostNamesAtOnce is how many names may be on their way at a time.
	mostNamesAtOnce = 50
	// The search among older objects ends after some names in a row that need no write: one for each
	// pagesPerMiss of the listing that was left at its start, and at most mostMisses.
	pagesPerMiss = 25
	mostMisses   = 10
)

// earlyReads are the direct reads of one zone whose listing has not ended. Nil stands for none.
type earlyReads struct {
	// changed and older are the claims whose names are still to be read, the most urgent last.
	changed, older []*endpoint.Endpoint
	// names has each name that has been picked.
	names map[endpoint.Name]earlyState
	// awaited are the picked names that are not known yet, and unread is what has to be read for those that are due.
	awaited map[endpoint.Name]bool
	unread  []endpoint.Name

	// searched are the names of older claims that are being tried.
	searched                    []endpoint.Name
	hits, misses, allowedMisses int
}

type earlyState int

const (
	notPicked earlyState = iota
	due
	beingRead
	known
)

func newEarlyReads(older []*endpoint.Endpoint, pagesLeft int) *earlyReads {
	return &earlyReads{
		older:         older,
		names:         map[endpoint.Name]earlyState{},
		awaited:       map[endpoint.Name]bool{},
		allowedMisses: min(max(pagesLeft/pagesPerMiss, 1), mostMisses),
	}
}

func (e *earlyReads) knows(name endpoint.Name) bool { return e != nil && e.names[name] == known }

// noteChanged takes in the source's new endpoints.
func (e *earlyReads) noteChanged(added []*endpoint.Endpoint, zone endpoint.Zone) {
	if e == nil {
		return
	}
	for _, claim := range added {
		if claim.Name.In(zone.Name) {
			e.changed = append(e.changed, claim)
		}
	}
	// A flood is the first answer of a source that was out, and says nothing of what is new.
	if flood := len(e.changed) - 10*mostNamesAtOnce; flood > 0 {
		e.older = slices.Concat(e.older, e.changed[:flood])
		e.changed = e.changed[flood:]
	}
}

func (e *earlyReads) pick(name endpoint.Name) {
	e.names[name] = due
	e.awaited[name] = true
}

// pickFrom picks up to some number of names from the end of a list, and returns them with the rest of the list.
func (e *earlyReads) pickFrom(
	claims []*endpoint.Endpoint, most int, wanted func(*endpoint.Endpoint) bool,
) (picked []endpoint.Name, rest []*endpoint.Endpoint) {
	for len(claims) > 0 && len(picked) < most {
		claim := claims[len(claims)-1]
		claims = claims[:len(claims)-1]
		if e.names[claim.Name] == notPicked && wanted(claim) {
			e.pick(claim.Name)
			picked = append(picked, claim.Name)
		}
	}
	return picked, claims
}

// pickOldest picks the name that shows best whether our aliases carry the older marker. If so, a new alias gets that at once.
func (e *earlyReads) pickOldest(wanted func(*endpoint.Endpoint) bool) {
	oldest := slices.IndexFunc(e.older, wanted)
	if oldest >= 0 && e.names[e.older[oldest].Name] == notPicked {
		e.pick(e.older[oldest].Name)
	}
}

// maySearch reports whether the next of the older claims are to be tried now.
func (e *earlyReads) maySearch() bool {
	return len(e.awaited)+len(e.searched) == 0 && len(e.older) > 0 && e.misses < e.allowedMisses
}

// pickEarlyNames picks the next names to read in a zone that is being listed, and returns all that are not known yet.
func (r *reconciler) pickEarlyNames(z *zone) []endpoint.Name {
	e := z.early
	if e == nil {
		return nil
	}
	if r.mayReadEarly(z) {
		wanted := func(claim *endpoint.Endpoint) bool {
			return claim.Name.In(z.Name) && claim.Pending == "" && r.opts.Plan.Domains.Match(claim.Name)
		}
		isFirst := len(e.names) == 0
		_, e.changed = e.pickFrom(e.changed, mostNamesAtOnce-len(e.awaited), wanted)
		if e.maySearch() {
			e.searched, e.older = e.pickFrom(e.older, min(e.hits+1, mostNamesAtOnce), wanted)
		}
		if isFirst {
			e.pickOldest(wanted)
		}
	}
	return slices.Collect(maps.Keys(e.awaited))
}

func (r *reconciler) mayReadEarly(z *zone) bool {
	return !r.once && z.Err == nil && z.PagesLeft >= leastPagesLeft
}

// open has the zone's state hold a name that has been picked, and notes what is still to be read for it.
func (e *earlyReads) open(index *zoneindex.Index, name endpoint.Name) {
	if e == nil || e.names[name] == notPicked || e.names[name] == beingRead {
		return
	}
	unread := index.Open(name)
	if len(unread) > 0 {
		e.pick(name)
		e.unread = append(e.unread, unread...)
		return
	}
	e.names[name] = known
	delete(e.awaited, name)
}

// noteSearched counts the older claims that the plan has found to need a write, or none.
func (e *earlyReads) noteSearched(changes []endpoint.Change) {
	if slices.ContainsFunc(e.searched, func(name endpoint.Name) bool { return e.awaited[name] }) {
		return
	}
	for _, name := range e.searched {
		if slices.ContainsFunc(changes, func(change endpoint.Change) bool { return change.Name == name }) {
			e.hits++
			e.misses = 0
		} else {
			e.misses++
		}
	}
	e.searched = nil
}

// readEarly goes on with the direct reads of a zone, after its plan has been made. The caller holds r.mu.
func (r *reconciler) readEarly(ctx context.Context, p *openPass, z *zone, zonePlan plan.ZonePlan) {
	if z.early == nil && z.state == nil && z.wanted && r.mayReadEarly(z) {
		z.early = newEarlyReads(p.desired.Endpoints, z.PagesLeft)
	}
	e := z.early
	if e == nil {
		return
	}
	e.noteSearched(zonePlan.Changes)
	if len(e.unread) > 0 {
		r.startEarlyRead(ctx, z.ID, e)
	}
	hasRoom := len(e.changed) > 0 && len(e.awaited) < mostNamesAtOnce
	if r.mayReadEarly(z) && (hasRoom || e.maySearch()) {
		r.schedule.ask(time.Time{}, time.Now())
	}
}

// startEarlyRead has a goroutine read what the names that are due lack, and a pass follow. If the
// read fails, they wait for the listing.
func (r *reconciler) startEarlyRead(ctx context.Context, zoneID string, e *earlyReads) {
	var names []endpoint.Name
	for name := range e.awaited {
		if e.names[name] == due {
			e.names[name] = beingRead
			names = append(names, name)
		}
	}
	unread := e.unread
	e.unread = nil
	r.workers.Go(func() {
		err := r.memory.Reread(ctx, zoneID, unread) // The zone keeps the error.
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, name := range names {
			if err == nil {
				e.names[name] = due
			} else {
				delete(e.awaited, name)
			}
		}
		r.schedule.ask(time.Time{}, time.Now())
		wait.Signal(r.schedule.wake)
	})
}
