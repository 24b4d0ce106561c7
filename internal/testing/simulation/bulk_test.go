package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

const (
	// filler is in the names of the records that only make a zone large.
	filler = "filler"
	// giant is the name whose records may be too large for one batch.
	giant     endpoint.Name = "giant.example.com"
	unguarded endpoint.Name = "preview.example.com"
)

// bulkWorld is about numbers. It has one cluster with dozens of names in a zone of several pages,
// mass deletes, the deletion guard and its releases, and a name that is too large for one batch.
// Its records are judged as those of a [trafficWorld].
type bulkWorld struct{ *trafficWorld }

func newBulkWorld(w *world) *bulkWorld {
	return &bulkWorld{trafficWorld: newTrafficWorld(w)}
}

func (w *bulkWorld) setUp(d dice) {
	w.rules.MaxDeletePercent = pick(d, 30, 30, 30, 30, 10, 60, 100)
	if d.chance(0.3) {
		w.rules.Unguarded = []endpoint.Domain{{Name: unguarded}}
	}
	w.logf("the guard is at %d%%, and leaves out %v", w.rules.MaxDeletePercent, w.rules.Unguarded)
	if d.chance(0.2) {
		w.limitDeletes(pick(d, 5, 12))
	}
	z := w.addZone(emulator.ZoneConfig{ID: "BULK", Name: "example.com"})
	c := w.addCluster("blue")
	w.inspect = (*process).noteShownHolds
	for range 15 + d.IntN(35) {
		c.objects = append(c.objects, w.newObject(d, c))
	}
	if d.chance(0.25) {
		w.addGiant(d, c)
	}
	var sets []endpoint.RecordSet
	if d.chance(0.7) {
		sets = w.publishedForm(c)
	}
	fillers := pick(d, 0, 0, 0, 300, 650)
	for range fillers {
		sets = append(sets, randomFiller(d))
	}
	if err := z.Put(sets...); err != nil {
		w.failf("cannot fill the zone: %v", err)
	}
	w.reload(z, nil)
	if len(sets) > 300 {
		w.tally["zones of several pages"]++
	}
	w.logf("blue has %d objects, and the zone %d record sets", len(c.objects), len(sets))
	// With short pages, a zone that is large in truth would take too long to list.
	if fillers == 0 && !slices.Contains(w.names, giant) && w.poseAsLarge(d, 0.6) && d.chance(0.7) {
		w.renameMany(d, c)
	}
}

// renameMany is a wrong flag at the start: many new names are wanted, and just enough old ones are
// not for the guard to hold them.
func (w *bulkWorld) renameMany(d dice, c *cluster) {
	gone := min(max(guardFloor, len(c.objects)*w.rules.MaxDeletePercent/100)+1, len(c.objects))
	c.deleted = slices.Clone(c.objects[:gone])
	c.objects = c.objects[gone:]
	added := 15 + d.IntN(25)
	for range added {
		c.objects = append(c.objects, w.newObject(d, c))
	}
	w.logf("blue has lost %d of those objects, and has %d new ones", gone, added)
	// Further deletes during the listing would trip the guard in any case.
	if d.chance(0.7) {
		w.lullUntil = time.Now().Add(guardWindow)
	}
}

func (w *world) publishedForm(c *cluster) (sets []endpoint.RecordSet) {
	for _, o := range c.objects {
		for _, r := range o.records(o.hosts[0]) {
			sets = append(sets, r, w.markerFor(&r, label{owner: c.owner, resource: o.resource()}))
		}
	}
	return sets
}

// randomFiller returns a record with no owner, somewhere among the cluster's names.
func randomFiller(d dice) endpoint.RecordSet {
	name := endpoint.Name(fmt.Sprintf("%08x%s.example.com", d.Uint32(), filler))
	return endpoint.RecordSet{Name: name, Type: endpoint.A, TTL: 300, Values: []string{"198.51.100.1"}}
}

// addGiant asks for 251 addresses of each family, or for 100 weighted aliases.
func (w *bulkWorld) addGiant(d dice, c *cluster) {
	w.names = append(w.names, giant)
	o := object{kind: "service", namespace: "default", name: c.nextName(), condition: healthy, hosts: []endpoint.Name{giant}}
	if d.chance(0.7) {
		o.target = target{v4: "192.0.2.1", v6: "2001:db8::1", extra: 250}
		c.objects = append(c.objects, o)
		return
	}
	for range 100 {
		o.name = c.nextName()
		o.setID, o.weight, o.target = o.name, 1, target{host: "lb1" + balancerSuffix}
		c.objects = append(c.objects, o)
	}
}

// newObject gives each object a name of its own.
func (w *bulkWorld) newObject(d dice, c *cluster) object {
	o := object{kind: pick(d, "service", "service", "ingress"), namespace: "default", name: c.nextName(), condition: healthy, target: randomTarget(d)}
	domain := pick(d, "example.com", "example.com", "example.com", unguarded)
	o.hosts = []endpoint.Name{endpoint.Name(fmt.Sprintf("%03x%s.%s", d.IntN(4096), o.name, domain))}
	w.names = append(w.names, o.hosts[0])
	return o
}

func (w *bulkWorld) edited(d dice, _ *cluster, o object) object {
	o.condition = healthy
	n := 1 + d.IntN(200)
	switch {
	case o.target.extra > 0:
		o.target.v4, o.target.v6 = fmt.Sprint("192.0.2.", n), fmt.Sprint("2001:db8::", n)
	case o.setID != "":
		o.target.host = fmt.Sprint("lb", n, balancerSuffix)
	default:
		o.target = randomTarget(d)
	}
	return o
}

// editByHand shifts the pages.
func (w *bulkWorld) editByHand(d dice) {
	w.tally["hand edits"]++
	w.put(w.zones[0], randomFiller(d))
}

func (w *bulkWorld) step(d dice) {
	c := w.clusters[0]
	c.guard().noteHold()
	switch n := d.IntN(100); {
	case n < 30:
		w.deleteMany(d, c)
	case n < 38:
		w.recreateMany(d, c)
	case n < 55:
		w.updateMany(d, c)
	case n < 70:
		w.release(pick(d, 0.5, 0.9, 1), d)
	default:
		w.commonStep(d)
	}
}

// deleteMany deletes a few objects, about as many as the guard lets go, or most. The giant's go together.
func (w *bulkWorld) deleteMany(d dice, c *cluster) {
	d.Shuffle(len(c.objects), func(i, j int) { c.objects[i], c.objects[j] = c.objects[j], c.objects[i] })
	left := pick(d, 4, 7, 9+d.IntN(5), len(c.objects)/3, len(c.objects)*4/5)
	withGiant := d.chance(0.3)
	var names []endpoint.Name
	c.objects = slices.DeleteFunc(c.objects, func(o object) bool {
		goes := withGiant
		if o.hosts[0] != giant {
			goes = left > 0
			left--
		}
		if goes {
			c.deleted = append(c.deleted, o)
			names = append(names, o.hosts[0])
		}
		return goes
	})
	w.logf("blue deletes the objects of %v", names)
	c.announce()
}

func (w *bulkWorld) recreateMany(d dice, c *cluster) {
	if c.stall == nil && d.chance(0.4) {
		c.toggleStall(d)
	}
	n := d.IntN(len(c.deleted) + 1)
	w.logf("blue recreates %v", slices.Clone(c.deleted[:n]))
	c.objects = append(c.objects, c.deleted[:n]...)
	c.deleted = c.deleted[n:]
	c.announce()
}

func (w *bulkWorld) updateMany(d dice, c *cluster) {
	for i, o := range c.objects {
		if o.hosts[0] == giant || d.chance(0.3) {
			c.objects[i] = w.edited(d, c, o)
			w.logf("blue updates %s", c.objects[i])
		}
	}
	c.announce()
}

// release is an operator who approves the deletes of a share of the names whose objects are gone.
func (w *bulkWorld) release(share float64, d dice) {
	p := w.clusters[0].process
	g := p.guard()
	truth := p.past[len(p.past)-1]
	names := slices.DeleteFunc(g.owned(w.state), func(name endpoint.Name) bool {
		abandoned := slices.ContainsFunc(w.state[0].entries(name), func(e entry) bool {
			_, exists := truth.find(e.holder)
			return !exists
		})
		return !abandoned || !d.chance(share)
	})
	p.release(d, &release{names: names})
}

func (w *bulkWorld) judge(c *commit) {
	w.trafficWorld.judge(c)
	c.checkShownHolds()
	c.guard().check(c)
	if !slices.Contains(c.changedNames(), giant) {
		return
	}
	// A batch that leaves the giant unfinished is a part.
	if c.outcomeAt(c.recent[len(c.recent)-1], c.after[0], giant).complaint() != "" {
		w.tally["parts of a name too large for one batch"]++
	}
}

// unsettled has the operator release what is left, but only if the guard can have had cause to hold it.
func (w *bulkWorld) unsettled() string {
	complaint := w.trafficWorld.unsettled()
	if complaint != "" && w.clusters[0].guard().mayHaveTripped() {
		w.release(1, w.dice)
	}
	return complaint
}
