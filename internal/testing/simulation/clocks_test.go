package simulation

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	// promptly is how long an undisturbed controller may take over a change that is due, with its proof.
	promptly     = 7 * time.Second
	probeSpacing = 5 * time.Second
)

// probeClocks makes sure, again and again, that nothing is overdue in a cluster that has one zone,
// and one object for each name. The checks of each batch see to it that nothing is early.
func (c *cluster) probeClocks() {
	if c.over || c.calm && time.Since(c.calmSince) > shortGrace+2*deleteDelay {
		return
	}
	if p := c.process; p.undisturbed() {
		for _, name := range c.names {
			if !c.handEdited[name] && !c.restoredSince(name, time.Now().Add(-promptly)) {
				p.checkPublished(name)
				p.checkDeleted(name)
			}
		}
	}
	c.later(probeSpacing, c.probeClocks)
}

// undisturbed reports whether nothing but its store can have held the process up.
func (p *process) undisturbed() bool {
	since := time.Now().Add(-promptly)
	watching := p.stall == nil && len(p.outages) == 0 && p.lastBlind.Before(since.Add(-longestProof))
	writing := !p.metMishap && len(p.protected) == 0 && !p.freeze.possible && p.lastFrozen.Before(since)
	return watching && writing && !p.leaseLost && !p.stopping && !p.loaded.IsZero() && p.loaded.Before(since) &&
		len(p.views) > 0 && p.views[0].at.Before(since)
}

// checkPublished makes sure that creates and updates go on, whatever becomes of the store.
func (p *process) checkPublished(name endpoint.Name) {
	truth := p.past[len(p.past)-1]
	o, _ := truth.objectAt(name)
	if !o.speaks() || time.Since(truth.at) < promptly || p.lastRelease().After(time.Now().Add(-promptly)) {
		return
	}
	for _, wanted := range o.records(name) {
		if !includes(p.state[0].find(&wanted), &wanted) {
			p.failf("store: %s has not written %s, although nothing but its store is in trouble", p.owner, &wanted)
		}
	}
	if p.store != nil && p.store.unusable() {
		p.tally["names found published while the store is unusable"]++
	}
}

func (c *cluster) lastRelease() (at time.Time) {
	for _, r := range c.releases {
		at = r.ended
		if at.IsZero() {
			return time.Now()
		}
	}
	return at
}

// checkDeleted makes sure that a name goes once its grace period and its delay have run out, however
// many processes have shared in them.
func (p *process) checkDeleted(name endpoint.Name) {
	storeServes := p.store == nil || !p.store.unusable() && p.storeServes(storeBackoff+promptly)
	mayBeHeld := p.mayHold(name) || p.state[0].owns(p.owner, name) && p.mayLookReturned(name)
	if !storeServes || mayBeHeld || p.lastRelease().After(time.Now().Add(-promptly)) {
		return
	}
	o, exists := p.views[len(p.views)-1].objectAt(name)
	first := p.firstOfRun(name)
	if exists && o.condition != blank || first == nil || p.state[0].retains(p.owner, name) {
		return
	}
	start := first.at
	if exists {
		// The delay begins when a process sees that the grace period is over, for which it needs the stored clock.
		start = slices.MaxFunc([]time.Time{start.Add(shortGrace), p.loaded, p.firstRead[zonesDocument]}, time.Time.Compare)
	}
	if time.Since(start) < deleteDelay+promptly {
		return
	}
	for _, e := range p.state[0].entries(name) {
		if e.owner == p.owner && p.births[keyOf(p.zones[0].ID(), e.RecordSet)].at.Before(first.at) {
			p.failf("clock: %s has not deleted %s, although its clock began at %s", p.owner, e.RecordSet, first.at.Sub(p.began))
		}
	}
	if first.by != p && time.Since(p.started) < deleteDelay {
		p.tally["deletes found on time after a restart"]++
	}
}

// firstOfRun returns the first view, of those that were planned in full, since which the name's object
// has been as gone or as blank as it is now. It returns nil if there is none.
func (p *process) firstOfRun(name endpoint.Name) (first *view) {
	latest, _ := p.views[len(p.views)-1].objectAt(name)
	for _, v := range slices.Backward(p.rememberedViews()) {
		if o, _ := v.objectAt(name); o.condition != latest.condition || len(v.outages) > 0 {
			break
		}
		if p.plannedInFull(v) {
			first = v
		}
	}
	return first
}
