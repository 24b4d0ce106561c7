package contest

import (
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
)

// withFinalFate decides on a record that no winner has touched, once all candidates have been judged.
func (d *Decision) withFinalFate(r Record, around *Surroundings) Record {
	if r.Fate != Stays || r.Carrier || !d.Owners.Zone.Manages(r.Set.Type) || r.Set.Routing.Kind() == endpoint.Unsupported {
		return r
	}
	next := d.Successor(r.Record)
	if next != nil && d.outlasts(&r, next, around) {
		next = nil
	}
	sameShare := next != nil && next.ID() == r.ID()
	if r.Keep != nil && sameShare && endsKeep(next, &r, around) {
		r.Keep = nil
	}
	mayGoAtOnce := func() bool { return sameShare && d.StrandedAlias(r.Record, around.Aliases) == "" }
	switch {
	case r.Keep != nil:
	case !r.Ours:
		// If this record stayed, some of the traffic would stay with the old owner.
		takenFromOwner := next != nil && next.TookFrom != "" && r.Marker != nil && r.Marker.Owner == next.TookFrom
		if takenFromOwner && mayGoAtOnce() {
			r.Fate = Replaced
		}
	case next == nil:
		r.Fate = Unclaimed
	case movesAway(next, r.Record) && !around.CreateOnly && mayGoAtOnce():
		r.Fate = Replaced
	default:
		r.Fate = Surplus
	}
	return r
}

// outlasts reports whether a record is to be treated as if the winner that answers beside it were not there.
func (d *Decision) outlasts(r *Record, winner *Candidate, around *Surroundings) bool {
	retained := r.Retained() && !d.Owners.Pinned && !winner.takesPlaceOf(r.Record)
	return retained || around.NamespacesApart && r.reservedAgainst(winner)
}

// endsKeep reports whether a kept record has no more reason to stay, now that the winner answers
// for its name. An AAAA must not go on pointing at what the A has left.
func endsKeep(winner *Candidate, r *Record, around *Surroundings) bool {
	keep := r.Keep
	switch {
	case keep.Outcome == endpoint.Paused || r.blocked:
		return false
	case winner.Includes(keep.Origin.Resource):
		return movesAway(winner, r.Record)
	case outranks(winner, keep.Origin):
		return true
	case keep.Outcome != endpoint.Pending:
		return false
	default:
		// An object with no address does not keep another's record, and drops out of a pool.
		return !keep.Firm && r.Holder() != "" || around.inPool(winner, &winner.Sets[0], r)
	}
}

// movesAway reports whether the winner points the name somewhere else, rather than just having one
// address family fewer. The record would then be left pointing at the old place, so it goes in the
// same write. Any other removal has to wait for a proof.
func movesAway(winner *Candidate, r *ownership.Record) bool {
	newHolder := r.Holder() != "" && !winner.Includes(r.Holder())
	return winner.Has(func(set *propose.Set) bool {
		switch {
		case set.Old == nil:
			return true
		case recordset.ShareTarget(set.Old.Set, &set.RecordSet):
			return false
		default:
			return newHolder || set.Alias != nil || r.Set.Alias != nil
		}
	})
}
