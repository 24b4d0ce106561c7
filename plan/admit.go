package plan

import (
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// obstacle is why a record set cannot be written. The zero value is none.
type obstacle struct {
	outcome endpoint.Outcome
	detail  string
}

// admit judges an offer against the stronger ones and against the zone.
func (d *decision) admit(o *offer) {
	var winner *offer
	if o.outcome == "" {
		winner = d.meetRivals(o)
	}
	if o.outcome == "" {
		d.meetZone(o)
	}
	if o.accepted || o.outcome == endpoint.Published || o.outcome == endpoint.Filtered {
		return
	}
	// An object that cannot have what it asks for keeps what it has, unless the name was handed over.
	for i := range d.records {
		r := &d.records[i]
		handedOver := winner != nil && winner.id() == r.id() && (r.holder() == "" || winner.includes(r.holder()) || outranks(winner, o.origin()))
		if r.ours && !r.carrier && r.keep == nil && akin(r.set.Type, o.lead().Type) && !handedOver &&
			(o.includes(r.holder()) || r.holder() == "" && r.id() == o.id()) {
			r.keep = &keep{origin: o.origin(), outcome: o.outcome, detail: o.detail, firm: r.holder() != ""}
		}
	}
}

// meetRivals returns the accepted offer that the offer agrees with or loses to, or nil.
func (d *decision) meetRivals(o *offer) *offer {
	for _, winner := range d.accepted {
		switch {
		case agrees(o, winner):
			winner.members, o.members = append(winner.members, o.members...), nil
			o.outcome = endpoint.Published
			return winner
		case o.standing.holdsKey && holdsBeside(o, winner):
			// Two objects have one address family each. Neither gets the other's, and meetZone says so.
		case offersClash(o, winner) || splitsFamily(o, winner):
			w := &winner.wants[0].set
			o.refuse(endpoint.Conflict, heldBy(winner.origin().Resource, w).detail)
			if w.Type == endpoint.CNAME && winner.origin().Resource == o.origin().Resource {
				o.detail = fmt.Sprintf("the name is a CNAME, which allows no %s record beside it", o.wants[0].set.Type)
			}
			return winner
		}
	}
	return nil
}

func agrees(o, winner *offer) bool {
	return !slices.ContainsFunc(o.wants, func(w want) bool {
		return !slices.ContainsFunc(winner.wants, func(v want) bool { return v.set.SameKey(&w.set) && v.set.SameTargets(&w.set) })
	})
}

// holdsBeside reports whether the offer holds a record that it can keep beside those of a winner
// that has no right to the whole name.
func holdsBeside(o, winner *offer) bool {
	return !outranks(winner, o.origin()) && !winner.includes(o.origin().Resource) && slices.ContainsFunc(o.wants, func(w want) bool {
		return w.old != nil && w.old.ours && o.includes(w.old.holder()) && !winner.clashes(&w.set)
	})
}

func (o *offer) clashes(set *endpoint.RecordSet) bool {
	return slices.ContainsFunc(o.wants, func(w want) bool { return clash(&w.set, set) })
}

func offersClash(a, b *offer) bool {
	return slices.ContainsFunc(a.wants, func(w want) bool { return b.clashes(&w.set) })
}

// splitsFamily reports an AAAA beside another namespace's A, or the reverse. Route 53 would take
// it, and it would draw off some of the holder's clients.
func splitsFamily(o, winner *offer) bool {
	return overlap(o.id(), winner.id()) && akin(o.wants[0].set.Type, winner.wants[0].set.Type) &&
		o.origin().Namespace != winner.origin().Namespace && !o.standing.holdsKey
}

// overlap reports whether record sets with these identifiers answer for one share of a name's traffic.
func overlap(id, other string) bool { return id == other || id == "" || other == "" }

// meetZone accepts the offer unless the zone's records or the policy are in its way. An offer that
// holds a record already goes on without the parts that are blocked: its name must not go stale.
func (d *decision) meetZone(o *offer) {
	var blocked obstacle
	holds := false
	o.wants = slices.DeleteFunc(o.wants, func(w want) bool {
		if obstacle := d.obstacleTo(o, &w); obstacle.outcome != "" {
			blocked = obstacle
			return true
		}
		holds = holds || w.old != nil && w.old.ours
		return false
	})
	if o.refuse(blocked.outcome, blocked.detail); blocked.outcome != "" && !holds {
		return
	}
	if d.Policy == CreateOnly {
		if r := d.displacedBy(o); r != nil {
			o.refuse(endpoint.Withheld, "--policy=create-only does not replace "+describe(r.set))
			return
		}
	}
	if o.accepted = true; o.outcome == "" {
		o.outcome = endpoint.Published
	}
	d.accepted = append(d.accepted, o)
	for i := range o.wants {
		d.take(o, &o.wants[i])
	}
}

// displacedBy returns a record that the offer would delete or take from another, or nil.
func (d *decision) displacedBy(o *offer) *record {
	for _, w := range o.wants {
		for i := range d.records {
			if r := &d.records[i]; clash(&w.set, r.set) && (r != w.old || !r.ours) {
				return r
			}
		}
	}
	return nil
}

// take makes way for a wanted record set.
func (d *decision) take(o *offer, w *want) {
	for i := range d.records {
		r := &d.records[i]
		if r == w.old {
			r.fate = rewritten
		} else if r.fate == stays && clash(&w.set, r.set) {
			r.fate = replaced
		} else {
			continue
		}
		if !r.ours && r.marker != nil && d.takesByAnnotation(o, r.marker.Marker) {
			o.tookFrom = r.marker.Owner
		}
	}
	if w.old != nil && w.old.ours {
		d.share(o, w)
	}
}

// share leaves in a record what an object that is in trouble has there.
func (d *decision) share(o *offer, w *want) {
	k := w.old.keep
	if k == nil || o.includes(k.origin.Resource) || outranks(o, k.origin) {
		return
	}
	if !inPool(o, w, w.old) {
		k.stillHolds = k.firm // the offer was let in because it agrees
	} else if k.outcome != endpoint.Pending && (k.firm || k.outcome == endpoint.Invalid) {
		// Which of the values are that object's cannot be told, so none is removed.
		values := slices.Clone(w.set.Values)
		for _, value := range w.old.set.Values {
			values = append(values, endpoint.Meaning(w.set.Type, value))
		}
		slices.Sort(values)
		if values = slices.Compact(values); len(values) <= maxValues {
			k.stillHolds = k.firm || len(values) > len(w.set.Values)
			w.set.Values = values
		}
	}
}

// outranks reports whether the offer may take a name from the object. One whose source cannot be read has no known priority.
func outranks(o *offer, holder *endpoint.Origin) bool {
	return holder.Name != "" && o.origin().Namespace == holder.Namespace && o.origin().Priority > holder.Priority
}

func heldBy(resource string, set *endpoint.RecordSet) obstacle {
	return obstacle{endpoint.Conflict, fmt.Sprintf("%s holds the name with %s", resource, describe(set))}
}

func (d *decision) obstacleTo(o *offer, w *want) obstacle {
	for _, winner := range d.accepted {
		if winner.clashes(&w.set) {
			return heldBy(winner.origin().Resource, &winner.wants[0].set)
		}
	}
	for i := range d.records {
		r := &d.records[i]
		var found obstacle
		switch {
		case r.fate == replaced:
		case clash(&w.set, r.set):
			found = d.obstacleIn(o, w, r)
		case w.old != nil || r.carrier || !overlap(r.id(), o.id()):
		case r.ours && akin(r.set.Type, w.set.Type):
			found = d.keptAgainst(o, w, r)
		case !r.ours && (akin(r.set.Type, w.set.Type) || r.marker != nil && r.id() == o.id() && d.manages(r.set.Type)):
			found = d.notOurs(o, r) // nothing new goes beside another's address or another owner's records
		}
		if found.outcome != "" {
			return found
		}
	}
	if w.old == nil {
		if m := d.owner(&w.set); m != nil && m.Owner != d.Ownership.OwnerID && m.Form != endpoint.AcceleratorForm {
			return d.otherOwner(o, m.Marker)
		}
		return d.roomFor(&w.set)
	}
	return obstacle{}
}

// roomFor keeps one routed record set too many from getting its siblings' changes refused.
func (d *decision) roomFor(set *endpoint.RecordSet) obstacle {
	most := 100
	if set.Routing.Kind() == endpoint.Geoproximity {
		most = 30
	}
	siblings := 0
	for _, r := range d.records {
		if r.set.Type == set.Type && !clash(set, r.set) {
			siblings++
		}
	}
	for _, o := range d.accepted {
		if slices.ContainsFunc(o.wants, func(w want) bool { return w.set.Type == set.Type && w.old == nil }) {
			siblings++
		}
	}
	if siblings >= most {
		return obstacle{endpoint.Conflict, fmt.Sprintf("the name has %d %s record sets of type %s, which is all that Route 53 takes", most, set.Routing.Kind(), set.Type)}
	}
	return obstacle{}
}

// obstacleIn says why a record cannot make way for a wanted record set.
func (d *decision) obstacleIn(o *offer, w *want, r *record) obstacle {
	switch {
	case r.carrier && r.marker == nil:
		return obstacle{endpoint.Conflict, "a TXT record that holds another name's marker, or other values too, is in the way"}
	case r.carrier && r.ours:
		return obstacle{}
	case r.set.Routing.Kind() == endpoint.Unsupported:
		return obstacle{endpoint.Conflict, "a record with a routing policy that zonekeel does not support is in the way"}
	case r.ours && !d.manages(r.set.Type):
		return obstacle{endpoint.Conflict, describe(r.set) + " is in the way, and its type is not managed"}
	case r.ours && d.stillWantedByHolder(o, r):
		return heldBy(r.holder(), r.set)
	case r.ours:
		return d.keptAgainst(o, w, r)
	}
	// To take a name over is not to delete what else is there, nor another cluster's share of it.
	replaceable := r.carrier || akin(r.set.Type, w.set.Type) && d.manages(r.set.Type) &&
		(r.id() == o.id() || r.marker == nil || r.marker.Owner != d.Ownership.MigrateFrom)
	if found := d.notOurs(o, r); found.outcome != "" || replaceable {
		return found
	}
	return obstacle{endpoint.Conflict, describe(r.set) + ", which is not ours, is in the way"}
}

// stillWantedByHolder reports a record that a weaker offer holds and wants, as when two objects
// have one address family each.
func (d *decision) stillWantedByHolder(o *offer, r *record) bool {
	return o.standing.holdsName && !o.includes(r.holder()) && slices.ContainsFunc(d.group.claims, func(e *endpoint.Endpoint) bool {
		if e.Origin.Resource != r.holder() || e.Routing.ID() != r.id() || !akin(e.Type, r.set.Type) || outranks(o, e.Origin) {
			return false
		}
		if r.id() != o.id() {
			// Siblings that change their routing together make way for each other.
			return e.Routing.Kind() == r.set.Routing.Kind() && e.Routing.Excludes(o.lead().Routing)
		}
		return e.Type != endpoint.CNAME || !slices.Equal(e.Targets, o.lead().Targets)
	})
}

// keptAgainst says why a record of ours that is kept for one object cannot go to another.
func (d *decision) keptAgainst(o *offer, w *want, r *record) obstacle {
	k := r.keep
	switch {
	case k == nil || !k.firm:
		return obstacle{}
	case k.outcome == endpoint.Paused:
		return obstacle{endpoint.Conflict, k.origin.Resource + " holds the name, and is paused"}
	case o.includes(r.holder()) || outranks(o, k.origin) || inPool(o, w, r):
		return obstacle{}
	case r == w.old && r.set.SameTargets(&w.set) && r.set.Routing.Equal(w.set.Routing):
		return obstacle{}
	default:
		return heldBy(r.holder(), r.set)
	}
}

// notOurs says why the offer may not take a record that is not ours.
func (d *decision) notOurs(o *offer, r *record) obstacle {
	if r.marker != nil {
		return d.otherOwner(o, r.marker.Marker)
	}
	if !d.Ownership.adopts(d.name) {
		return obstacle{endpoint.Unowned, describe(r.set) + " is there, and no marker says who owns it"}
	}
	if m := d.strayFor(d.name); m != nil {
		return obstacle{endpoint.OwnedByOther, fmt.Sprintf("it is not adopted, because the marker at %s may be that of owner %s for it", m.Set.Name, endpoint.Quote(m.Owner))}
	}
	return obstacle{}
}

// describe names a record set by what a rival needs to know: not its values, which would make the
// rival's verdict change with every one of them.
func describe(set *endpoint.RecordSet) string {
	text := "a record of type " + string(set.Type)
	if set.Alias != nil {
		text = "an alias of type " + string(set.Type)
	}
	if id := set.Routing.ID(); id != "" {
		text += fmt.Sprintf(" (%s, set %s)", set.Routing.Kind(), endpoint.Quote(id))
	}
	return text
}
