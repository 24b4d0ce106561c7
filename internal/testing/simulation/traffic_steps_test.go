package simulation

import (
	"fmt"
	"slices"
)

// step is sometimes one that the manual describes, since chance alone seldom lines those up.
func (w *trafficWorld) step(d dice) {
	c := pick(d, w.clusters...)
	loser := slices.IndexFunc(w.clusters, func(c *cluster) bool { return len(c.process.losses) > 0 })
	switch {
	case loser >= 0 && w.leans(d, handovers, 0.5):
		// A restart tells it at once what it would find out at its next audit.
		w.clusters[loser].crash(d, "before a cutback")
		w.cutOver(d, w.clusters[loser])
	case w.has(undoing) && d.chance(0.3):
		c.restoreSomething(d)
	case w.leans(d, handovers, 0.25):
		w.cutOver(d, c)
	case w.leans(d, priorities, 0.25):
		w.challenge(d, c)
	case w.leans(d, otherTypes, 0.25):
		w.breakPool(d, c)
	case w.leans(d, routing, 0.2):
		w.leaveCanary(d, c)
	case w.leans(d, aliases, 0.2):
		w.changeAliasTarget(d, c)
	case d.chance(0.1):
		w.blindPool(d, c)
	default:
		w.commonStep(d)
	}
}

// cutOver has all of a cluster's objects ask to take their names.
func (w *trafficWorld) cutOver(d dice, c *cluster) {
	rival := w.rivalOf(d, c)
	for i := range c.objects {
		c.objects[i].takeFrom = rival
		w.logf("%s updates %s", c.owner, c.objects[i])
	}
	c.announce()
}

// challenge adds an object that asks for another's name with a higher priority.
func (w *trafficWorld) challenge(d dice, c *cluster) {
	if len(c.objects) == 0 {
		return
	}
	o := pick(d, c.objects...)
	o.name, o.condition = c.nextName(), healthy
	o.namespace = pick(d, o.namespace, o.namespace, "team")
	o.target = w.randomTarget(d, o)
	o.priority++
	c.objects = append(c.objects, o)
	w.logf("%s creates %s", c.owner, o)
	c.announce()
}

// leaveCanary gives a weighted object a sibling of weight 0, and may delete the object.
func (w *trafficWorld) leaveCanary(d dice, c *cluster) {
	i := slices.IndexFunc(c.objects, func(o object) bool { return o.weight > 0 && o.setID != "" })
	if i < 0 {
		return
	}
	canary := c.objects[i]
	canary.name, canary.setID, canary.weight = c.nextName(), "idle", 0
	canary.target = w.randomTarget(d, canary)
	c.objects = append(c.objects, canary)
	w.logf("%s creates %s", c.owner, canary)
	if d.chance(0.7) {
		w.logf("%s deletes %s", c.owner, c.objects[i].resource())
		c.objects = slices.Delete(c.objects, i, i+1)
	}
	c.announce()
}

// changeAliasTarget changes or deletes the objects of a name that an alias points at.
func (w *trafficWorld) changeAliasTarget(d dice, c *cluster) {
	next := pick(d, target{host: "origin.example.net"}, target{v6: "2001:db8::a1"}, target{})
	c.objects = slices.DeleteFunc(c.objects, func(o object) bool {
		goes := next == target{} && len(w.state[0].aliasesTo(o.hosts[0])) > 0
		if goes {
			w.logf("%s deletes %s", c.owner, o.resource())
		}
		return goes
	})
	for i, o := range c.objects {
		if len(w.state[0].aliasesTo(o.hosts[0])) > 0 {
			c.objects[i].target = next
			w.logf("%s updates %s", c.owner, c.objects[i])
		}
	}
	c.announce()
}

// blindPool breaks a watch just as a pool's holder gets a new address, and another member has none.
func (w *trafficWorld) blindPool(d dice, c *cluster) {
	i := slices.IndexFunc(c.objects, func(o object) bool { return o.kind != "crd" && o.target.v4 != "" })
	if i < 0 {
		return
	}
	c.objects[i].target.v4 = fmt.Sprint("192.0.2.", 10+d.IntN(9))
	member := c.objects[i]
	member.name, member.condition = c.nextName(), blank
	c.objects = append(c.objects, member)
	w.logf("%s updates %s", c.owner, c.objects[i])
	w.logf("%s creates %s", c.owner, member)
	c.breakWatch(member.kind, true)
	c.announce()
}

// breakPool puts an object in trouble, and adds one that pools with it.
func (w *trafficWorld) breakPool(d dice, c *cluster) {
	if len(c.objects) == 0 {
		return
	}
	member := &c.objects[d.IntN(len(c.objects))]
	peer := *member
	peer.name, peer.condition = c.nextName(), healthy
	peer.target = w.randomTarget(d, peer)
	member.condition = invalid
	if member.kind != "crd" && d.chance(0.5) {
		member.condition = blank
	}
	w.logf("%s updates %s", c.owner, *member)
	w.logf("%s creates %s", c.owner, peer)
	c.objects = append(c.objects, peer)
	c.announce()
}
