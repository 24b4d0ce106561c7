package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan"
)

// cluster is one owner's objects, and the controller that publishes them.
type cluster struct {
	*world
	owner string
	// ownership says which records of others the cluster may take.
	ownership plan.Ownership
	// objects are the true state, and past all that it has been.
	objects []object
	past    []*view
	// deleted are objects that may come back.
	deleted []object
	serial  int
	// outages has, for each kind whose watch is broken, the objects that the source still has.
	outages map[string][]object
	// stall is set while the watches are stale and do not say so.
	stall   *stall
	process *process
	// lives are all its processes, and allViews all that their sources have answered.
	lives    []*process
	allViews []*view
	// store is nil if each process keeps its state in memory.
	store *store
	// batches are those that Route 53 has accepted from the cluster.
	batches []*batch
	freeze  freeze
	holds
	restores []*restore
	pins     []*pin
	// lastForeignEdit says when others last changed each name.
	lastForeignEdit map[place]time.Time
	// lastBlind is when a stall or an outage last ended.
	lastBlind time.Time
	// latestGuard is for [cluster.guard].
	latestGuard *guard
	// lastFrozen is when the latest order to unfreeze was answered.
	lastFrozen time.Time
	// throttledUntil ends a spell in which Route 53 throttles every write.
	throttledUntil time.Time
	// lanes give each kind of request its own dice, whatever the order of concurrent requests.
	lanes    map[string]*lane
	laneSeed uint64
}

// wish is one name of one object.
type wish struct {
	owner, resource string
	name            endpoint.Name
}

func (w *world) addCluster(owner string) *cluster {
	c := &cluster{world: w, owner: owner, ownership: w.rules.Ownership, lanes: map[string]*lane{}, laneSeed: w.dice.Uint64()}
	c.ownership.OwnerID = owner
	c.holds = newHolds()
	c.lastForeignEdit = map[place]time.Time{}
	c.addStore(w.dice, 0.7)
	w.clusters = append(w.clusters, c)
	return c
}

// nextName returns a name that no object of the cluster has had.
func (c *cluster) nextName() string {
	c.serial++
	return fmt.Sprint("o", c.serial)
}

// noteTruth follows every change to the objects.
func (c *cluster) noteTruth() {
	c.past = append(c.past, &view{at: time.Now(), objects: slices.Clone(c.objects)})
}

// announce notes a change to the objects, and tells the controller unless its watches have stalled.
func (c *cluster) announce() {
	c.noteTruth()
	if c.stall == nil {
		c.notify()
	}
}

func (c *cluster) changeObject(d dice) {
	defer c.announce()
	switch n := d.IntN(100); {
	case len(c.deleted) > 0 && n < 10:
		o := c.deleted[0]
		o.condition = pick(d, healthy, blank)
		c.objects, c.deleted = append(c.objects, o), c.deleted[1:]
		c.logf("%s recreates %s", c.owner, o)
	case len(c.objects) == 0 || n < 22:
		o := c.scenario.newObject(d, c)
		c.objects = append(c.objects, o)
		c.logf("%s creates %s", c.owner, o)
	case n < 38:
		i := d.IntN(len(c.objects))
		c.logf("%s deletes %s", c.owner, c.objects[i].resource())
		c.deleted = append(c.deleted, c.objects[i])
		c.objects = slices.Delete(c.objects, i, i+1)
	default:
		i := d.IntN(len(c.objects))
		c.objects[i] = c.scenario.edited(d, c, c.objects[i])
		c.logf("%s updates %s", c.owner, c.objects[i])
	}
}

// revertUnseen takes something away, and puts it back just as the watches stall.
func (c *cluster) revertUnseen(d dice) {
	if len(c.objects) == 0 || c.stall != nil {
		return
	}
	before := slices.Clone(c.objects)
	i := d.IntN(len(c.objects))
	dual := slices.IndexFunc(c.objects, func(o object) bool { return len(o.target.types()) == 2 })
	if dual >= 0 && d.chance(0.7) {
		i = dual
		o := &c.objects[i]
		o.target.v6 = ""
		c.logf("%s updates %s", c.owner, *o)
		c.tally["address families put back unseen"]++
	} else {
		c.logf("%s deletes %s", c.owner, c.objects[i].resource())
		c.objects = slices.Delete(c.objects, i, i+1)
		c.tally["objects put back unseen"]++
	}
	c.announce()
	c.toggleStall(d)
	c.objects = before
	c.logf("%s puts back %s", c.owner, before[i])
	c.announce()
}

// revertWhileThrottled deletes an object, and puts it back, perhaps unseen, while the delete of its
// records waits out a long spell of throttling.
func (c *cluster) revertWhileThrottled(d dice) {
	if len(c.objects) == 0 {
		return
	}
	i := d.IntN(len(c.objects))
	o := c.objects[i]
	c.objects = slices.Delete(c.objects, i, i+1)
	c.throttledUntil = time.Now().Add(deleteDelay + 30*time.Second)
	c.logf("%s deletes %s, and its writes are throttled for a minute", c.owner, o.resource())
	c.announce()
	c.later(deleteDelay+d.upTo(15*time.Second), func() {
		if !c.calm && c.stall == nil && d.chance(0.7) {
			c.toggleStall(d)
		}
		if !c.calm {
			c.objects = append(c.objects, o)
			c.logf("%s puts back %s", c.owner, o)
			c.tally["objects put back while their delete is throttled"]++
			c.announce()
		}
	})
}
