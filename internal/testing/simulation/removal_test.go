package simulation

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// checkRemoval judges a record set that has gone. If nothing took its place, the delete delay must
// have run out, and at some moment since then, and within the life of a proof, the true cluster
// must not have wanted the record. holders are the resources that its markers name.
func (c *commit) checkRemoval(old *endpoint.RecordSet, holders []string) {
	if c.replaces(old) {
		return
	}
	var objection string
	for _, holder := range holders {
		due := time.Now().Add(-c.unwantedFor(holder, old))
		if c.staysWithout(holder, old) {
			c.tally["record sets removed from a name that stays"]++
		} else {
			due = due.Add(deleteDelay)
		}
		if fresh := time.Now().Add(-proofLife - longestTrip); due.Before(fresh) {
			due = fresh
		}
		switch {
		case due.After(time.Now()):
			objection = "caution: %s deleted %s although it was wanted less than the delete delay ago"
		case c.wantedUnseen(holder, old, due):
			objection = "proof: %s deleted %s although the cluster has wanted it at every moment that a proof could be about"
		default:
			c.tally["removals held against the true cluster"]++
			return
		}
	}
	if objection != "" {
		c.failf(objection, c.owner, old)
	}
}

// akin reports whether two types answer the same question.
func akin(a, b endpoint.Type) bool { return a == b || a.IsAddress() && b.IsAddress() }

// replaces reports whether the batch puts something in the record's place: a new record set of
// the same sort or one that it stood in the way of, or the other address family with wholly new
// targets. The record would otherwise go on pointing at what the name has left.
func (c *commit) replaces(old *endpoint.RecordSet) bool {
	before, after := c.before.zone(c.zone), c.after.zone(c.zone)
	return slices.ContainsFunc(after.named[old.Name], func(now *endpoint.RecordSet) bool {
		was := before.find(now)
		switch {
		case was == nil && (now.Type == endpoint.CNAME || old.Type == endpoint.CNAME):
			return true
		case !akin(now.Type, old.Type):
			return false
		case was == nil:
			return clash(now, old) || now.Type == old.Type && excludes(now.Routing, old.Routing)
		case now.Routing.ID() != old.Routing.ID():
			return now.Type == old.Type && excludes(now.Routing, old.Routing)
		case now.Alias != nil || was.Alias != nil:
			return !sameTargets(was, now)
		default:
			moved := !slices.ContainsFunc(meanings(now.Values), func(value string) bool { return slices.Contains(meanings(was.Values), value) })
			return moved && c.touches(now)
		}
	})
}

// excludes reports whether Route 53 refuses two record sets of one name and type side by side.
func excludes(a, b *endpoint.Routing) bool {
	return a.ID() == b.ID() || a.Kind() != b.Kind() || a.Kind() == endpoint.Failover && a.Failover == b.Failover
}

// staysWithout reports whether an object still asks for the name, under the record's set identifier
// or as its holder. What that object leaves behind goes with no delay.
func (c *commit) staysWithout(holder string, r *endpoint.RecordSet) bool {
	return slices.ContainsFunc(c.recent, func(v *view) bool {
		return slices.ContainsFunc(c.after.speakers(v, c.zone, r.Name), func(o object) bool {
			return akin(o.target.types()[0], r.Type) && (o.setID == r.Routing.ID() || o.resource() == holder)
		})
	})
}

// unwantedFor returns the longest that the writer can have seen the record's object not asking for it.
func (c *commit) unwantedFor(holder string, r *endpoint.RecordSet) time.Duration {
	since := time.Now()
	for _, v := range slices.Backward(c.rememberedViews()) {
		if c.after.wants(v, c.zone, holder, r) && c.mustRemember(v) && v.at.Before(c.recent[0].at) {
			break
		}
		since = v.at
	}
	return time.Since(since)
}

// wants reports whether the object asks for a record of that name, type and set identifier.
func (s state) wants(v *view, zone, holder string, r *endpoint.RecordSet) bool {
	o, _ := v.find(holder)
	return s.asksFor(o, zone, r)
}

func (s state) asksFor(o object, zone string, r *endpoint.RecordSet) bool {
	z := s.zone(zone)
	return o.speaks() && s.places(o, r.Name, z) &&
		slices.ContainsFunc(o.recordsIn(z, r.Name), func(set endpoint.RecordSet) bool { return set.SameKey(r) })
}

// wantedUnseen reports whether, at every moment since due, the true cluster had an object that
// wanted the record and that the writer did not see so. Objects that it did see are for the other
// checks to judge: a rival may want a record that it cannot have.
func (c *commit) wantedUnseen(holder string, r *endpoint.RecordSet, due time.Time) bool {
	var seen []string
	for _, v := range c.views {
		if !v.at.Before(due) || slices.Contains(c.recent, v) {
			seen = append(seen, c.interested(v, holder, r)...)
		}
	}
	for _, truth := range slices.Backward(c.past) {
		if subset(c.interested(truth, holder, r), seen) {
			return false
		}
		if truth.at.Before(due) {
			break
		}
	}
	return true
}

// interested returns the objects that ask for the record, and its holder if that waits for an
// address or cannot be understood.
func (c *commit) interested(v *view, holder string, r *endpoint.RecordSet) (resources []string) {
	for _, o := range v.objects {
		waits := o.condition == blank && c.after.places(o, r.Name, c.after.zone(c.zone))
		if c.after.asksFor(o, c.zone, r) || o.resource() == holder && (waits || o.broken()) {
			resources = append(resources, o.resource())
		}
	}
	return resources
}
