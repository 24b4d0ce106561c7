package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// incidentWorld is about what an operator relies on when things go wrong: holds, clocks and restores.
// It has one cluster, in which each object has a name of its own, so it is always clear what a name
// should hold, and by when. Its records are judged as those of a [markerWorld].
type incidentWorld struct{ markerWorld }

func newIncidentWorld(w *world) incidentWorld { return incidentWorld{markerWorld{w}} }

func (w incidentWorld) setUp(d dice) {
	w.faultRate = pick(d, 0, 0, 0, 0.05, 0.2)
	w.meddleRate = pick(d, 0, 0, 0.1)
	w.rules.PendingGrace = shortGrace
	if d.chance(0.7) {
		w.limitDeletes(d.IntN(4))
	}
	z := w.addZone(emulator.ZoneConfig{ID: "MAIN", Name: "example.com"})
	c := w.addCluster("blue")
	c.addStore(d, 0.9)
	for range 4 + d.IntN(3) {
		o := w.newObject(d, c)
		c.objects = append(c.objects, o)
		w.logf("blue has %s", o)
	}
	if d.chance(0.6) {
		if err := z.Put(w.publishedForm(c)...); err != nil {
			w.failf("cannot fill the zone: %v", err)
		}
		w.reload(z, nil)
	}
	w.poseAsLarge(d, 0.25)
	w.steps += 4
	w.inspect = func(p *process, status controller.Status) {
		p.noteShownHolds(status)
		p.checkHoldsAreDue(status)
	}
	w.followView = (*process).noteDueHolds
	w.later(probeSpacing, c.probeClocks)
}

func (w incidentWorld) newObject(d dice, c *cluster) object {
	o := object{kind: "service", namespace: "default", name: c.nextName(), condition: healthy, target: randomTarget(d)}
	o.hosts = []endpoint.Name{endpoint.Name(o.name + ".example.com")}
	o.retain = d.chance(0.2)
	w.names = append(w.names, o.hosts[0])
	return o
}

func (w incidentWorld) edited(d dice, _ *cluster, o object) object {
	switch {
	case o.condition != healthy:
		o.condition = healthy
	case d.chance(0.15):
		o.retain = !o.retain
	case d.chance(0.3):
		o.condition = pick(d, blank, blank, blank, invalid)
	default:
		o.target = randomTarget(d)
	}
	return o
}

// editByHand gives a name to a stranger, or has the stranger give it up.
func (w incidentWorld) editByHand(d dice) {
	w.tally["hand edits"]++
	z, name := w.state[0], pick(d, w.names...)
	for _, e := range z.entries(name) {
		w.drop(z.Zone, e.RecordSet)
		for _, m := range z.markersOf(e.RecordSet) {
			w.drop(z.Zone, m.set)
		}
	}
	w.clusters[0].handEdited[name] = true
	if !z.owns(stranger, name) {
		r := endpoint.RecordSet{Name: name, Type: endpoint.A, TTL: 300, Values: []string{"198.51.100.1"}}
		w.putOwned(z.Zone, r, label{owner: stranger, resource: "service/default/theirs"})
	}
}

func (w incidentWorld) step(d dice) {
	c := w.clusters[0]
	c.guard().noteHold()
	switch n := d.IntN(100); {
	case n < 18:
		c.deleteSome(d)
	case n < 24:
		c.recreateSome(d)
	case n < 34:
		c.changeObject(d)
	case n < 40:
		c.releaseHeld(d)
	case n < 44:
		c.releaseNamed(d, pick(d, w.names...))
	case n < 62:
		c.restoreSomething(d)
	case n < 68:
		c.spoilStore(d)
	case n < 72:
		c.deleteAcrossCrash(d)
	case n < 75:
		c.holdWhileStoreHangs(d)
	case n < 78:
		c.waitAcrossCrash(d)
	default:
		w.commonStep(d)
	}
	if d.chance(0.25) {
		wait := d.upTo(pick(d, 30*time.Millisecond, 2*time.Second, deleteDelay, shortGrace))
		w.later(wait, func() { c.crashUnlessCalm("soon after a step") })
	}
}

func (c *cluster) deleteObjects(d dice, n int) {
	d.Shuffle(len(c.objects), func(i, j int) { c.objects[i], c.objects[j] = c.objects[j], c.objects[i] })
	n = min(n, len(c.objects))
	c.logf("%s deletes %v", c.owner, slices.Clone(c.objects[:n]))
	c.deleted = append(c.deleted, c.objects[:n]...)
	c.objects = c.objects[n:]
	c.announce()
}

// deleteAcrossCrash deletes as many objects as the guard lets go, and one more after a crash: within
// the guard's window, or just after it. Nothing else happens meanwhile.
func (c *cluster) deleteAcrossCrash(d dice) {
	if c.rules.MaxDeletes == nil {
		return
	}
	gap := pick(d, 2*time.Minute, guardWindow+4*time.Minute)
	c.lullUntil = time.Now().Add(gap + time.Second)
	c.deleteObjects(d, *c.rules.MaxDeletes)
	c.later(gap/2, func() { c.crashUnlessCalm("between two deletes") })
	c.later(gap-time.Minute, c.notify)
	c.later(gap, func() { c.deleteObjects(d, 1) })
}

// waitAcrossCrash deletes an object or takes its address away, and crashes while its clock runs.
func (c *cluster) waitAcrossCrash(d dice) {
	wait := deleteDelay
	if len(c.objects) > 0 && d.chance(0.6) {
		wait = shortGrace
		c.objects[0].condition = blank
		c.logf("%s updates %s", c.owner, c.objects[0])
		c.announce()
	} else {
		c.deleteObjects(d, 1)
	}
	c.lullUntil = time.Now().Add(wait + 2*deleteDelay)
	c.later(wait/2, func() { c.crashUnlessCalm("while a clock runs") })
}

// holdWhileStoreHangs trips the guard, takes its cause away and crashes, all while one write to the store hangs.
func (c *cluster) holdWhileStoreHangs(d dice) {
	if c.rules.MaxDeletes == nil || c.store == nil || c.store.unusable() {
		return
	}
	c.store.outage = hang
	c.logf("%s's store hangs", c.owner)
	c.lullUntil = time.Now().Add(5*time.Second + 2*deleteDelay)
	c.deleteObjects(d, *c.rules.MaxDeletes+1)
	c.later(3*time.Second, func() { c.recreateSome(d) })
	c.later(5*time.Second, func() {
		c.crashUnlessCalm("while its store hangs")
		c.mendStore()
	})
}

func (c *cluster) crashUnlessCalm(when string) {
	if !c.calm {
		c.crash(c.process.proofDice, when)
	}
}

// deleteSome may bring part of the objects back a little later, so that the rest alone would not trip the guard.
func (c *cluster) deleteSome(d dice) {
	c.deleteObjects(d, pick(d, 1, 1, 2, 4))
	if d.chance(0.4) {
		c.later(d.upTo(pick(d, time.Second, deleteDelay)), func() {
			if !c.calm {
				c.recreateSome(c.dice)
			}
		})
	}
}

func (c *cluster) recreateSome(d dice) {
	n := d.IntN(len(c.deleted) + 1)
	c.logf("%s recreates %v", c.owner, slices.Clone(c.deleted[:n]))
	c.objects = append(c.objects, c.deleted[:n]...)
	c.deleted = c.deleted[n:]
	c.announce()
}

func (w incidentWorld) judge(c *commit) {
	rest := c.withoutRestored()
	w.markerWorld.judge(rest)
	rest.checkRetained()
	c.checkShownHolds()
	c.guard().check(c)
}

// unsettled has the operator release what is pinned, retained or held.
func (w incidentWorld) unsettled() string {
	c := w.clusters[0]
	complaint := cmp.Or(c.releasePins(), w.markerWorld.unsettled(), c.unlabelled())
	if complaint != "" {
		w.later(time.Second, func() { c.releaseNamed(w.dice, c.retainedNames()...) })
		w.later(2*time.Second, func() { c.releaseHeld(w.dice) })
	}
	return complaint
}
