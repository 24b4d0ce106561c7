package simulation

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// The guard's figures, as the manual gives them.
const (
	guardWindow = 10 * time.Minute
	guardFloor  = 10
)

// guard is what the deletion guard must do: during one life of a controller or, if there is a store, during
// all of them. Where the moment of a plan is in doubt, it counts too few deletes and too many names, so
// that it demands only what is sure.
type guard struct {
	*process
	// Each map says when that last happened to a name.
	deleted, released, held map[endpoint.Name]time.Time
	// fewestOwned is the fewest names that the cluster has owned, its deletes aside.
	fewestOwned int
}

// guard returns that of the cluster's current process.
func (c *cluster) guard() *guard {
	if c.latestGuard == nil || c.store == nil && c.latestGuard.process != c.process {
		c.latestGuard = &guard{
			fewestOwned: len(c.names),
			deleted:     map[endpoint.Name]time.Time{}, released: map[endpoint.Name]time.Time{}, held: map[endpoint.Name]time.Time{},
		}
	}
	c.latestGuard.process = c.process
	return c.latestGuard
}

func (g *guard) guards(name endpoint.Name) bool {
	return len(g.rules.Unguarded) == 0 || !name.In(unguarded)
}

// owned returns the cluster's names in a state.
func (g *guard) owned(s state) []endpoint.Name {
	return slices.DeleteFunc(slices.Clone(g.names), func(name endpoint.Name) bool { return !s[0].owns(g.owner, name) })
}

// lists reports whether an object in the view has the name, or an outage may hide one that has.
func (v *view) lists(name endpoint.Name) bool {
	return len(v.outages) > 0 || slices.ContainsFunc(v.objects, func(o object) bool { return o.hosts[0] == name })
}

// pending returns the cluster's names that none of the views lists, and that are not retained.
func (g *guard) pending(views ...*view) []endpoint.Name {
	return slices.DeleteFunc(g.owned(g.state), func(name endpoint.Name) bool {
		return g.state[0].retains(g.owner, name) || slices.ContainsFunc(views, func(v *view) bool { return v.lists(name) })
	})
}

// listedSince reports whether the process may have seen the name wanted since a time.
func (g *guard) listedSince(name endpoint.Name, t time.Time) bool {
	return slices.ContainsFunc(g.rememberedViews(), func(v *view) bool { return !v.at.Before(t) && v.lists(name) })
}

// counts reports whether a delete of the name is the guard's business.
func (g *guard) counts(name endpoint.Name) bool {
	return g.guards(name) && g.released[name].IsZero()
}

// tripped reports whether a hold stands, or the deletes are too many by every one of the views.
func (g *guard) tripped(views ...*view) bool {
	for name, at := range g.held {
		if g.counts(name) && !g.listedSince(name, at) && g.state[0].owns(g.owner, name) {
			return true
		}
	}
	deletes, owned := 0, len(g.owned(g.state))
	for _, name := range g.pending(views...) {
		if g.counts(name) && g.deleted[name].IsZero() {
			deletes++
		}
	}
	for name, at := range g.deleted {
		if time.Since(at) < guardWindow && g.counts(name) && !g.listedSince(name, at.Add(-time.Second)) && !g.isHidden(name, at) {
			deletes++
		}
		// A lost reply may put off the moment at which a delete is noticed.
		if time.Since(at) < guardWindow+5*time.Minute {
			owned++
		}
	}
	return g.tooMany(deletes, owned)
}

// trippedAtListing reports whether the deletes were too many when the process's first listing ended.
// The names that it has created ahead of the listing are no part of the zone's size then.
func (g *guard) trippedAtListing() bool {
	l := g.firstListing(g.state[0].ID())
	if l.ended.IsZero() {
		return false
	}
	deletes, owned := 0, len(g.deleted)
	for _, name := range g.owned(l.after) {
		if !g.createdBefore(name, l.ended) {
			owned++
		}
		if g.counts(name) && !l.after[0].retains(g.owner, name) && !g.listedSince(name, g.started) {
			deletes++
		}
	}
	return g.tooMany(deletes, owned)
}

// createdBefore reports whether the process has put the first record at a name before a time.
func (g *guard) createdBefore(name endpoint.Name, t time.Time) bool {
	return slices.ContainsFunc(g.batches, func(b *batch) bool {
		return b.process == g.process && b.at.Before(t) && len(b.before[0].named[name]) == 0 && len(b.after[0].named[name]) > 0
	})
}

// isHidden reports whether no process can know of a delete any more: others have put a record in its
// place, and its writer never got the reply, or ended before it could store that.
func (g *guard) isHidden(name endpoint.Name, at time.Time) bool {
	if !g.lastForeignEdit[place{g.state[0].ID(), name}].After(at) {
		return false
	}
	return slices.ContainsFunc(g.batches, func(b *batch) bool {
		return b.at.Equal(at) && (!b.answered || b.dead && !b.hasStored(b.answeredAt))
	})
}

// limitDeletes is --max-deletes.
func (w *world) limitDeletes(most int) {
	w.rules.MaxDeletes = &most
	w.logf("the guard lets %d names go", most)
}

func (w *world) tooMany(deletes, owned int) bool {
	overShare := deletes > guardFloor && deletes*100 > w.rules.MaxDeletePercent*owned && w.rules.MaxDeletePercent < 100
	return overShare || w.rules.MaxDeletes != nil && deletes > *w.rules.MaxDeletes
}

// noteHold records a hold if the controller has had some seconds of peace in which to find it.
func (g *guard) noteHold() {
	peace := time.Now().Add(-3 * time.Second)
	if len(g.views) == 0 || g.loaded.IsZero() || g.loaded.After(peace) || g.calls > 0 || g.lastCall.After(peace) {
		return
	}
	// The latest view has been planned if an earlier one said the same.
	v := g.views[len(g.views)-1]
	if g.trippedAtListing() && !g.tripped(v) {
		g.tally["holds that early creates would have hidden"]++
	}
	if v.at.After(peace) || !g.tripped(v) || g.store != nil && !g.hasStored(v.at) {
		return
	}
	g.tally["holds of the guard"]++
	for _, name := range g.pending(v) {
		g.held[name] = v.at
	}
}

// check makes sure that the batch deletes no name that the guard must hold.
func (g *guard) check(c *commit) {
	g.fewestOwned = min(g.fewestOwned, len(g.owned(c.before)))
	var guarded []endpoint.Name
	for _, name := range c.changedNames() {
		if len(c.after[0].named[name]) > 0 || len(c.before[0].named[name]) == 0 {
			continue
		}
		g.deleted[name] = time.Now()
		if g.counts(name) {
			guarded = append(guarded, name)
		}
	}
	if len(guarded) == 0 {
		return
	}
	g.tally["names deleted below the guard's threshold"] += len(guarded)
	if g.tripped(c.recent...) {
		g.failf("guard: %s deleted %v although the deletes in the zone must be held", g.owner, guarded)
	}
	if g.trippedAtListing() {
		g.failf("guard: %s deleted %v although the deletes were too many when its listing ended", g.owner, guarded)
	}
}

// mayHaveTripped reports whether enough names have ever been unwanted for the guard to hold them.
func (g *guard) mayHaveTripped() bool {
	unwanted := 0
	for _, name := range g.names {
		existed := len(g.state[0].named[name]) > 0 || !g.deleted[name].IsZero()
		missed := slices.ContainsFunc(g.rememberedViews(), func(v *view) bool {
			return !slices.ContainsFunc(v.objects, func(o object) bool { return o.hosts[0] == name })
		})
		if existed && (missed || name == giant) && g.guards(name) { // the giant may lose some of its sets
			unwanted++
		}
	}
	owned := min(g.fewestOwned, len(g.owned(g.state)))
	return g.tooMany(unwanted, owned)
}
