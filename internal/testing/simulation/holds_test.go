package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
)

// holds is what is known about the held deletes of a cluster that has one zone, and one object for each name.
type holds struct {
	// shown has the latest view on which each name was shown as held. promised has the same for the
	// times at which nothing was said against the store.
	shown, promised map[endpoint.Name]*view
	// due says when the guard last may have had cause to hold each name.
	due      map[endpoint.Name]time.Time
	releases []*release
	// handEdited are the names that a stranger has had.
	handEdited map[endpoint.Name]bool
}

func newHolds() holds {
	return holds{
		shown:      map[endpoint.Name]*view{},
		promised:   map[endpoint.Name]*view{},
		due:        map[endpoint.Name]time.Time{},
		handEdited: map[endpoint.Name]bool{},
	}
}

// release is one order to release names.
type release struct {
	to    *process
	names []endpoint.Name
	// named says that the operator spelt the names out, which also ends their pins.
	named bool
	// ended is zero until the answer has come.
	began, ended time.Time
	// acknowledged says that the answer was no error, and complete that it counted each of the names.
	acknowledged, complete bool
}

// releaseHeld is zonekeel release with no name.
func (c *cluster) releaseHeld(d dice) {
	p := c.process
	c.running.Go(func() {
		for _, z := range p.controller.Status().Zones {
			c.locked(func() { p.release(d, &release{names: z.Held}) })
		}
	})
}

func (c *cluster) releaseNamed(d dice, names ...endpoint.Name) {
	c.process.release(d, &release{names: names, named: true})
}

func (p *process) release(d dice, r *release) {
	if len(r.names) == 0 {
		return
	}
	p.logf("an operator releases %v, by name: %t", r.names, r.named)
	r.to = p
	r.began = time.Now()
	p.releases = append(p.releases, r)
	for _, name := range r.names {
		p.guard().released[name] = r.began
	}
	send := p.controller.ReleaseHeld
	if r.named {
		send = p.controller.ReleaseNamed
	}
	p.command(d, func(ctx context.Context) func() {
		released := 0
		var err error
		for _, z := range p.zones {
			n, zoneErr := send(ctx, z.ID(), r.names)
			released += n
			if zoneErr != nil {
				err = zoneErr
			}
		}
		return func() {
			p.logf("the release is answered: %d names, %v", released, err)
			r.ended = time.Now()
			r.acknowledged = err == nil
			r.complete = err == nil && released == len(r.names)
			p.tally["names released"] += released
		}
	})
}

// mayReach reports whether the release may have taken effect on the name after a time. Its write to
// the store may arrive long after its answer.
func (r *release) mayReach(name endpoint.Name, t time.Time) bool {
	ended := r.ended
	if !r.acknowledged {
		ended = ended.Add(slowTrip + storeBackoff)
	}
	return slices.Contains(r.names, name) && (r.ended.IsZero() || !ended.Before(t))
}

func (v *view) objectAt(name endpoint.Name) (object, bool) {
	i := slices.IndexFunc(v.objects, func(o object) bool { return o.hosts[0] == name })
	if i < 0 {
		return object{}, false
	}
	return v.objects[i], true
}

func (v *view) speaksFor(name endpoint.Name) bool {
	o, _ := v.objectAt(name)
	return o.speaks()
}

// viewsSince returns the remembered views from a time on.
func (p *process) viewsSince(t time.Time) []*view {
	views := p.rememberedViews()
	first := len(views)
	for first > 0 && !views[first-1].at.Before(t) {
		first--
	}
	return views[first:]
}

// wantedSince reports whether an object may have asked for the name, with an address, since a time.
func (p *process) wantedSince(name endpoint.Name, t time.Time) bool {
	return slices.ContainsFunc(p.viewsSince(t), func(v *view) bool { return v.speaksFor(name) })
}

// plannedInFull reports whether the view was planned against both the zone and the stored state, and the
// process has to go by the result.
func (p *process) plannedInFull(v *view) bool {
	before := func(t time.Time) bool { return !t.IsZero() && t.Before(v.at) }
	hasState := v.by.store == nil || before(v.by.firstRead[zonesDocument])
	return p.mustRemember(v) && v.at.Before(time.Now()) && before(v.by.loaded) && hasState
}

func (p *process) noteShownHolds(status controller.Status) {
	if p.dead || len(p.views) == 0 || len(status.Zones) == 0 {
		return
	}
	for _, name := range status.Zones[0].Held {
		p.shown[name] = p.views[len(p.views)-1]
		if p.store != nil && status.StateErr == nil {
			p.promised[name] = p.shown[name]
		}
	}
	if len(status.Zones[0].Held) > 0 && len(p.lives) > 1 && p.store != nil {
		p.tally["holds shown after a restart"]++
	}
}

// checkShownHolds makes sure that the batch deletes no name that was shown as held, and has been
// neither released nor wanted since.
func (c *commit) checkShownHolds() {
	for _, name := range c.changedNames() {
		v := c.promised[name]
		if latest := c.shown[name]; latest != nil && latest.by == c.process {
			v = latest
		}
		if v == nil || len(c.after[0].named[name]) > 0 || c.handEdited[name] {
			continue
		}
		// A process that has not read its state yet holds again what was released or restored before.
		since := v.at
		if read := v.by.firstRead[zonesDocument]; c.store != nil && (read.IsZero() || !read.Before(v.at)) {
			since = time.Time{}
		}
		released := slices.ContainsFunc(c.releases, func(r *release) bool { return r.mayReach(name, since) })
		if !released && !c.restoredSince(name, since) && !c.wantedSince(name, v.at) && !c.deletedSince(name, v.at) {
			c.failf("hold: %s deleted %s, which was shown as held at %s", c.owner, name, v.at.Sub(c.began))
		}
	}
}

// latestDelete returns the latest batch that deleted a record at the name, or nil.
func (c *cluster) latestDelete(name endpoint.Name) *batch {
	for _, b := range slices.Backward(c.batches) {
		if len(b.after[0].named[name]) < len(b.before[0].named[name]) {
			return b
		}
	}
	return nil
}

func (c *cluster) deletedSince(name endpoint.Name, t time.Time) bool {
	b := c.latestDelete(name)
	return b != nil && b.at.After(t) && len(b.after[0].named[name]) == 0
}

// noteDueHolds follows each view. Where the moment of a plan is in doubt it counts too many deletes,
// so that a hold for which it finds no cause surely has none.
func (p *process) noteDueHolds(v *view) {
	var pending []endpoint.Name
	going := 0
	holding := false
	for _, name := range p.names {
		b := p.latestDelete(name)
		mayBeThere := p.state[0].owns(p.owner, name) || p.handEdited[name] || b != nil && p.noticed(b).IsZero()
		if mayBeThere && !v.speaksFor(name) && !p.surelyReleased(name) {
			pending = append(pending, name)
			going++
		} else if p.handEdited[name] || b != nil && p.mayBeInWindow(b) {
			going++
		}
		holding = holding || p.mayHold(name)
	}
	if holding || p.tooMany(going, 0) {
		for _, name := range pending {
			p.due[name] = time.Now()
		}
	}
}

// noticed returns a time by which the batch was planned as made, or the zero time.
func (p *process) noticed(b *batch) time.Time {
	for _, v := range p.viewsSince(b.at) {
		knew := v.by == b.process && b.answered || v.by.readAfter(b.zone, b.at).Before(v.at)
		if knew && p.plannedInFull(v) {
			return v.at
		}
	}
	return time.Time{}
}

func (p *process) mayBeInWindow(b *batch) bool {
	noticed := p.noticed(b)
	return noticed.IsZero() || time.Since(noticed) <= guardWindow
}

// surelyReleased reports whether the process has to go by a release of the name.
func (p *process) surelyReleased(name endpoint.Name) bool {
	return slices.ContainsFunc(p.releases, func(r *release) bool {
		knows := r.to == p || p.store != nil && p.hasRead(zonesDocument)
		changed := slices.ContainsFunc(p.viewsSince(r.began.Add(-time.Second)), func(v *view) bool {
			_, listed := v.objectAt(name)
			return listed
		})
		return knows && r.complete && !r.named && slices.Contains(r.names, name) && !changed && !p.restoredSince(name, time.Time{})
	})
}

// mayHold reports whether the guard may have held the name, and that hold may still stand.
func (p *process) mayHold(name endpoint.Name) bool {
	at, wasDue := p.due[name]
	if !wasDue || p.surelyReleased(name) {
		return false
	}
	if b := p.latestDelete(name); p.deletedSince(name, at) && !p.noticed(b).IsZero() {
		return false
	}
	return !slices.ContainsFunc(p.viewsSince(at), func(v *view) bool { return v.at.After(at) && v.speaksFor(name) && p.plannedInFull(v) })
}

// mayLookReturned reports whether the name may have come back after its delete with no claim or pin
// that the process has to know of. That is what a second writer looks like.
func (p *process) mayLookReturned(name endpoint.Name) bool {
	asked := func(v *view) bool { return v.speaksFor(name) && p.plannedInFull(v) }
	return p.restoredSince(name, time.Time{}) || slices.ContainsFunc(p.batches, func(b *batch) bool {
		emptied := len(b.before[0].named[name]) > 0 && len(b.after[0].named[name]) == 0
		return emptied && !slices.ContainsFunc(p.viewsSince(b.at), asked)
	})
}

// checkHoldsAreDue catches a guard whose window has started again, and a release that was forgotten.
func (p *process) checkHoldsAreDue(status controller.Status) {
	if p.dead || len(p.views) == 0 || len(status.Zones) == 0 {
		return
	}
	p.noteDueHolds(p.views[len(p.views)-1])
	for _, name := range status.Zones[0].Held {
		knowsState := p.store == nil || p.hasRead(zonesDocument)
		if knowsState && !p.mayHold(name) && !p.mayLookReturned(name) {
			p.failf("hold: %s holds %s, although the guard has no cause to, or it has been released", p.owner, name)
		}
	}
}
