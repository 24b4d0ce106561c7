package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// cutoverWorld is about one name that the clusters blue and green both ask for. An operator follows
// the manual: each cutover and cutback is awaited, and the annotations are then removed in any order,
// between any restarts. Its records are judged as those of a [trafficWorld].
type cutoverWorld struct {
	*trafficWorld
	// serving is the cluster that the operator has last sent the traffic to.
	serving *cluster
	// arrived says that the zone has shown that.
	arrived bool
	// removedAt is when each cluster's annotation was last removed.
	removedAt map[*cluster]time.Time
}

func newCutoverWorld(w *world) *cutoverWorld {
	return &cutoverWorld{trafficWorld: newTrafficWorld(w), removedAt: map[*cluster]time.Time{}}
}

func (w *cutoverWorld) setUp(d dice) {
	w.faultRate = pick(d, 0, 0.1, 0.2)
	w.meddleRate = 0
	w.steps += 8
	w.names = []endpoint.Name{"www.example.com"}
	z := w.addZone(emulator.ZoneConfig{ID: "MAIN", Name: "example.com"})
	for i, owner := range []string{"blue", "green"} {
		c := w.addCluster(owner)
		c.addStore(d, 0.5)
		o := object{kind: "service", namespace: "default", name: "web", condition: healthy, hosts: w.names}
		o.target = pick(d, target{v4: fmt.Sprint("192.0.2.", i)}, target{host: owner + ".example.net"}, target{host: owner + balancerSuffix})
		c.objects = []object{o}
		w.logf("%s has %s, and a store: %t", owner, o, c.store != nil)
	}
	for _, c := range w.clusters {
		c.ownership.AllowTakeFrom = []string{w.other(c).owner}
	}
	w.serving = w.clusters[0]
	w.arrived = true
	if err := z.Put(w.publishedForm(w.serving)...); err != nil {
		w.failf("cannot fill the zone: %v", err)
	}
	w.reload(z, nil)
	w.poseAsLarge(d, 0.25)
}

func (w *cutoverWorld) other(c *cluster) *cluster { return w.clusters[1-slices.Index(w.clusters, c)] }

func (w *cutoverWorld) step(d dice) {
	c := pick(d, w.clusters...)
	switch n := d.IntN(100); {
	case n < 45:
		w.cutOver(d)
	case n < 62:
		w.removeAnnotation(d, pick(d, c, w.serving))
	case n < 67:
		w.deleteServing()
	case n < 80:
		c.crash(d, "while running")
	case n < 88:
		c.shutDown()
	case n < 94:
		c.spoilStore(d)
	default:
		c.toggleStall(d)
	}
}

// cutOver annotates the object of the cluster that has no traffic, if the manual says that this takes the name.
func (w *cutoverWorld) cutOver(d dice) {
	c := w.other(w.serving)
	barred := slices.ContainsFunc(w.state[0].entries(w.names[0]), func(e entry) bool { return e.takenBackFrom == c.owner })
	if !w.arrived || len(c.objects) == 0 || c.objects[0].takeFrom != "" || barred || !c.hasSeenRemoval(w.removedAt[c]) {
		return
	}
	c.objects[0].takeFrom = w.serving.owner
	w.logf("an operator moves the traffic: %s updates %s", c.owner, c.objects[0])
	w.serving = c
	w.arrived = false
	c.announce()
	if d.chance(0.7) {
		c.crash(d, "so that it reads the zone at once")
	}
}

// hasSeenRemoval reports whether the controller knows that its annotation has been gone since a time, and that it has lost the name.
func (c *cluster) hasSeenRemoval(at time.Time) bool {
	p := c.process
	return at.IsZero() || slices.ContainsFunc(p.viewsSince(at), func(v *view) bool {
		return len(v.objects) > 0 && v.objects[0].takeFrom == "" && p.plannedInFull(v) && (p.store == nil || v.by.hasStored(v.at))
	})
}

// removeAnnotation restarts the other cluster too, if the annotation that is left could move the traffic.
func (w *cutoverWorld) removeAnnotation(d dice, c *cluster) {
	if !w.arrived || len(c.objects) == 0 || c.objects[0].takeFrom == "" {
		return
	}
	c.objects[0].takeFrom = ""
	w.removedAt[c] = time.Now()
	w.logf("%s updates %s", c.owner, c.objects[0])
	if c == w.serving && len(w.other(c).objects) > 0 && w.other(c).objects[0].takeFrom != "" {
		w.tally["annotations removed in the other order"]++
		w.later(d.upTo(10*time.Second), func() { w.other(c).crashUnlessCalm("after the other's annotation has gone") })
	}
	c.announce()
}

// deleteServing deletes the object that has taken the name, which then has to go back.
func (w *cutoverWorld) deleteServing() {
	c := w.serving
	if !w.arrived || len(c.objects) == 0 || c.objects[0].takeFrom == "" || len(w.other(c).objects) == 0 {
		return
	}
	w.logf("%s deletes %s", c.owner, c.objects[0])
	c.objects = nil
	w.serving = w.other(c)
	w.arrived = false
	c.announce()
}

func (w *cutoverWorld) judge(c *commit) {
	w.trafficWorld.judge(c)
	switch serves := w.serves(c.after[0]); {
	case len(c.after[0].at(w.names[0])) == 0:
		w.failf("cutover: %s deleted the name, which %s asks for", c.owner, w.serving.owner)
	case w.arrived && !serves:
		w.failf("cutover: %s moved the traffic away from %s, which nobody asked for", c.owner, w.serving.owner)
	case !w.arrived && serves:
		w.arrived = true
		w.tally["moves of the traffic"]++
	}
}

// serves reports whether the name belongs to the cluster that is to serve it, and points there.
func (w *cutoverWorld) serves(z *content) bool {
	wanted := w.serving.objects[0].records(w.names[0])
	return !slices.ContainsFunc(z.entries(w.names[0]), func(e entry) bool {
		return e.owner != w.serving.owner || !slices.ContainsFunc(wanted, func(r endpoint.RecordSet) bool { return includes(e.RecordSet, &r) })
	})
}

func (w *cutoverWorld) unsettled() string {
	if !w.arrived {
		return "the traffic has not moved to " + w.serving.owner
	}
	return w.trafficWorld.unsettled()
}
