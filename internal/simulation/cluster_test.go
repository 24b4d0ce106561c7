package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// cluster is one owner's objects, and the controller that publishes them.
type cluster struct {
	*world
	owner   string
	objects []object
	// deleted are objects that may come back.
	deleted []object
	serial  int
	// outages has, for each kind whose watch is broken, the objects that the source still has.
	outages map[string][]object
	process *process
	// lanes give each kind of request its own dice, whatever the order of concurrent requests.
	lanes    map[string]*lane
	laneSeed uint64
}

// wish is one name of one object.
type wish struct {
	owner, resource string
	name            endpoint.Name
}

func newCluster(w *world, owner string) *cluster {
	return &cluster{world: w, owner: owner, lanes: map[string]*lane{}, laneSeed: w.dice.Uint64()}
}

func (c *cluster) view() *view {
	v := &view{at: time.Now(), outages: slices.Sorted(maps.Keys(c.outages))}
	for _, o := range c.objects {
		if _, broken := c.outages[o.kind]; !broken {
			v.objects = append(v.objects, o)
		}
	}
	for _, kind := range v.outages {
		v.objects = append(v.objects, c.outages[kind]...)
	}
	for _, o := range v.objects {
		for _, host := range o.hosts {
			c.asked[wish{c.owner, o.resource(), host}] = true
		}
	}
	return v
}

func (c *cluster) notify() {
	select {
	case c.process.changed <- struct{}{}:
	default:
	}
}

func (c *cluster) newObject(d dice) object {
	c.serial++
	o := object{
		kind: pick(d, "service", "service", "ingress"), namespace: pick(d, "default", "default", "default", "team"), name: fmt.Sprint("o", c.serial),
		condition: healthy, hosts: c.randomHosts(d), target: randomTarget(d), ttl: pick[int64](d, 0, 0, 60),
	}
	if d.chance(0.15) || slices.ContainsFunc(c.objects, func(o object) bool { return o.setID != "" }) && d.chance(0.6) {
		o = c.reweighted(d, o)
	}
	if len(c.zones) > 1 && d.chance(0.25) {
		o.zoneType = pick(d, endpoint.PublicZone, endpoint.PrivateZone)
	}
	return o
}

func (c *cluster) randomHosts(d dice) []endpoint.Name {
	hosts := []endpoint.Name{pick(d, c.names...)}
	if other := pick(d, c.names...); other != hosts[0] && d.chance(0.3) {
		hosts = append(hosts, other)
	}
	return hosts
}

// reweighted drops the TTL, which weighted siblings have to share.
func (c *cluster) reweighted(d dice, o object) object {
	o.setID, o.weight, o.ttl = pick(d, c.owner, c.owner, "canary"), pick[int64](d, 0, 10, 10, 90), 0
	return o
}

func (c *cluster) changeObject(d dice) {
	defer c.notify()
	switch n := d.IntN(100); {
	case len(c.deleted) > 0 && n < 10:
		o := c.deleted[0]
		o.condition = pick(d, healthy, blank)
		c.objects, c.deleted = append(c.objects, o), c.deleted[1:]
		c.logf("%s recreates %s", c.owner, o)
	case len(c.objects) == 0 || n < 22:
		o := c.newObject(d)
		c.objects = append(c.objects, o)
		c.logf("%s creates %s", c.owner, o)
	case n < 38:
		i := d.IntN(len(c.objects))
		c.logf("%s deletes %s", c.owner, c.objects[i].resource())
		c.deleted = append(c.deleted, c.objects[i])
		c.objects = slices.Delete(c.objects, i, i+1)
	default:
		i := d.IntN(len(c.objects))
		c.objects[i] = c.edited(d, c.objects[i])
		c.logf("%s updates %s", c.owner, c.objects[i])
	}
}

func (c *cluster) edited(d dice, o object) object {
	if o.condition != healthy && d.chance(0.5) {
		o.condition = healthy
	}
	switch n := d.IntN(100); {
	case n < 38:
		o.target = randomTarget(d)
	case n < 54:
		o.hosts = c.randomHosts(d)
	case n < 84:
		o.condition = pick(d, blank, blank, blank, nameless, invalid, invalid, flawed, paused)
	case n < 88:
		o.condition, o.hosts = flawed, c.randomHosts(d)
	case n < 93:
		o = c.reweighted(d, o)
	default:
		o.setID, o.ttl = "", pick[int64](d, 0, 60, 120)
	}
	return o
}

func (c *cluster) toggleOutage(d dice) {
	kind := pick(d, "service", "service", "ingress")
	if _, broken := c.outages[kind]; broken {
		delete(c.outages, kind)
		c.logf("%s's %s watch recovers", c.owner, kind)
		return
	}
	var stale []object
	if d.chance(0.5) {
		stale = slices.DeleteFunc(slices.Clone(c.objects), func(o object) bool { return o.kind != kind })
	}
	if c.outages == nil {
		c.outages = map[string][]object{}
	}
	c.outages[kind] = stale
	c.logf("%s's %s watch breaks, with %d objects in its cache", c.owner, kind, len(stale))
}
