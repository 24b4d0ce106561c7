package contest

import (
	"cmp"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/retain"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// enter makes a ruling part of the decision. The functions in this file are the only ones that change a decision.
func (d *Decision) enter(c *Candidate, r ruling, around *Surroundings) {
	c.judged = true
	c.Refusal = r.refusal
	c.keptByTwin = r.keptByTwin
	for _, blocked := range r.blocked {
		d.enterBlocked(c, blocked)
	}
	switch {
	case len(r.granted) > 0:
		c.Sets = r.granted
		d.Winners = append(d.Winners, c)
		for i := range c.Sets {
			d.makeWay(c, &c.Sets[i])
			if values := d.share(c, &c.Sets[i], around); values != nil {
				c.Sets = slices.Clone(c.Sets) // They may be the proposal's.
				c.Sets[i].Values = values
			}
		}
	case !r.refusal.Given():
		r.rival.Join(c.Members...)
	default:
		d.Losers = append(d.Losers, c)
		d.keepForLoser(c, r)
	}
}

// enterBlocked keeps the candidate's record that cannot become what the candidate asks for. It would
// otherwise look like an address family that the candidate has given up.
func (d *Decision) enterBlocked(c *Candidate, blocked blockedSet) {
	if blocked.takenBack {
		d.TakenBack = append(d.TakenBack, HandoverKey(c))
	}
	for i := range d.Records {
		if r := &d.Records[i]; blocked.awaitsRelease && r.Retained() && c.competesWith(r.Set) {
			r.Obstructs = true
		}
	}
	if blocked.old == nil || !blocked.old.Ours {
		return
	}
	r := d.Find(blocked.old)
	if r.Fate == Stays && (r.Holder() == "" || c.Includes(r.Holder())) {
		r.blocked = true
		r.keepFor(c, blocked.Reason)
	}
}

// keepForLoser lets an object that cannot have what it asks for keep what it has, unless the name was handed over.
func (d *Decision) keepForLoser(c *Candidate, ruled ruling) {
	if ruled.refusal.Outcome == endpoint.Filtered {
		return
	}
	needsRoom := slices.ContainsFunc(ruled.blocked, func(b blockedSet) bool { return b.noRoom })
	for i := range d.Records {
		r := &d.Records[i]
		if !r.Ours || r.Carrier || !c.Answers(r.Set.Type) {
			continue
		}
		if needsRoom && r.ID() != c.ID() {
			continue // A set identifier that the object has given up has to go, to make that room.
		}
		heldByLoser := c.Includes(r.Holder()) || r.Holder() == "" && r.ID() == c.ID()
		if heldByLoser && !d.handedOver(r.Record, c, ruled.rival) {
			r.keepFor(c, ruled.refusal)
		}
	}
}

// handedOver reports whether a loser's record now belongs to the winner, which may be nil.
func (d *Decision) handedOver(r *ownership.Record, loser, winner *Candidate) bool {
	if winner == nil || winner.ID() != r.ID() {
		return false
	}
	return r.Holder() == "" || winner.Includes(r.Holder()) || displaces(d.Owners, winner, loser)
}

// keepFor keeps the record for a candidate that was refused. That outweighs a keep that is not firm.
func (r *Record) keepFor(c *Candidate, reason verdict.Reason) {
	firm := r.Holder() != ""
	if r.Keep == nil || firm && !r.Keep.Firm {
		r.Keep = &retain.Keep{Origin: c.Origin(), Reason: reason, Firm: firm}
		r.StillServes = false
	}
}

// makeWay settles the fate of the records that stand where a winner's record set is to be.
func (d *Decision) makeWay(c *Candidate, set *propose.Set) {
	for i := range d.Records {
		r := &d.Records[i]
		switch {
		case r.Record == set.Old:
			r.Fate = Rewritten
		case r.Fate == Stays && recordset.Clash(&set.RecordSet, r.Set):
			r.Fate = Replaced
		default:
			continue
		}
		if r.Ours {
			continue
		}
		c.takesOver = true
		if takesByAnnotation(d.Owners, c, r.Marker) {
			c.TookFrom = r.Marker.Owner
		}
	}
}

// share leaves in a record that a winner rewrites whatever an object in trouble may have there. It
// returns the values that the set then has, or nil if they are just the winner's.
func (d *Decision) share(c *Candidate, set *propose.Set, around *Surroundings) []string {
	if set.Old == nil || !set.Old.Ours {
		return nil
	}
	r := d.Find(set.Old)
	keep := r.Keep
	keptForAnother := keep != nil && !c.Includes(keep.Origin.Resource) && !outranks(c, keep.Origin)
	pooled := keptForAnother && around.inPool(c, set, r)
	if keptForAnother && !pooled {
		r.StillServes = keep.Firm // The candidate was let in because it agrees.
	}
	keepsValues := pooled && keep.Outcome != endpoint.Pending && (keep.Firm || keep.Outcome == endpoint.Invalid)
	if !keepsValues && !hasUnreadableMember(d.Owners, c, set, around.Unknown) {
		return nil
	}
	// It cannot be told whose each value is, so all of them stay if they fit.
	values := recordset.Distinct(set.Type, slices.Concat(set.Values, r.Set.Values))
	if len(values) > around.BackEnd.MaxValues {
		return nil
	}
	if keepsValues {
		r.StillServes = keep.Firm || len(values) > len(set.Values)
	}
	return values
}

// inPool reports whether the object for which a record is kept would pool its values with the candidate's.
func (s *Surroundings) inPool(c *Candidate, set *propose.Set, r *Record) bool {
	// In an outage, nothing but the marker says which namespace the holder is in.
	if s.NamespacesApart && cmp.Or(r.Keep.Origin.Namespace, r.HolderNamespace()) != c.Origin().Namespace {
		return false
	}
	sameRecord := r.ID() == c.ID() && recordset.Poolable(r.Set) && recordset.Poolable(&set.RecordSet)
	return sameRecord && r.Keep.Origin.Source == c.Origin().Source && r.Keep.Outcome != endpoint.Conflict
}

// hasUnreadableMember reports whether an object would pool its values with the candidate's, and
// has none only according to a source that is unreadable or in doubt.
func hasUnreadableMember(owners *ownership.Owners, c *Candidate, set *propose.Set, unknown *retain.Unknown) bool {
	if !recordset.Poolable(&set.RecordSet) || !recordset.Poolable(set.Old.Set) {
		return false
	}
	for _, e := range owners.Endpoints {
		wouldPool := e.Pending != "" && e.Routing.ID() == c.ID() && e.Origin.Source == c.Origin().Source
		if wouldPool && (e.Unknown || unknown.OutageOf(e.Origin.Resource) != nil) {
			return true
		}
	}
	return slices.ContainsFunc(owners.Problems, func(p *endpoint.Problem) bool {
		return p.Outcome == endpoint.Pending && p.Origin.Source == c.Origin().Source && unknown.OutageOf(p.Origin.Resource) != nil
	})
}
