package contest

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// A set of weight 0 gets no traffic while another set has a weight, and all of it once none has.
// The rules in this file keep a name's traffic from ending up there by accident.

// WeightlessHeir returns a set of weight 0 to which all traffic would move if the given records
// went as decided. It returns nil if the traffic would not move like that.
func (d *Decision) WeightlessHeir(gone []*ownership.Record) *endpoint.RecordSet {
	if !slices.ContainsFunc(d.Records, func(r Record) bool { return recordset.CarriesTraffic(r.Set) }) {
		return nil
	}
	var heir *endpoint.RecordSet
	for _, set := range d.SetsWithout(gone) {
		if !set.Type.IsAddress() {
			continue
		}
		// If an object sets the weight of its own serving set to 0, it has asked for the even split that follows.
		winner := d.addressWinner(set.Routing.ID())
		if recordset.CarriesTraffic(set) || winner != nil && continuesTraffic(d.Owners, winner) {
			return nil
		}
		heir = set
	}
	return heir
}

func (d *Decision) addressWinner(id string) *Candidate {
	for _, winner := range d.Winners {
		if winner.ID() == id && winner.Answers(endpoint.A) {
			return winner
		}
	}
	return nil
}

// continuesTraffic reports whether the candidate holds a set that has traffic now, or has its targets.
func continuesTraffic(owners *ownership.Owners, c *Candidate) bool {
	return slices.ContainsFunc(owners.Records, func(r ownership.Record) bool {
		holds := r.Ours && recordset.SameShare(r.ID(), c.ID()) && (r.Holder() == "" || c.Includes(r.Holder()))
		sameTargets := func(set *propose.Set) bool { return set.Type == r.Set.Type && set.SameTargets(r.Set) }
		return recordset.CarriesTraffic(r.Set) && (holds || c.Has(sameTargets))
	})
}

func (c *Candidate) weightless() bool { return recordset.Weightless(&c.Sets[0].RecordSet) }

// startsWeightless reports whether the winners would send the name's traffic to a set of weight 0.
func (d *Decision) startsWeightless() bool {
	return slices.ContainsFunc(d.Winners, (*Candidate).weightless) && d.WeightlessHeir(d.leftByOtherFamily()) != nil
}

// leftByOtherFamily returns the records whose set's other address family is replaced. An AAAA record
// that is left behind does not serve the clients of the A record.
func (d *Decision) leftByOtherFamily() []*ownership.Record {
	var left []*ownership.Record
	for _, r := range d.Records {
		isReplacedSibling := func(other Record) bool {
			return other.Fate == Replaced && other.ID() == r.ID() && other.Set.Type.IsAddress()
		}
		if slices.ContainsFunc(d.Records, isReplacedSibling) {
			left = append(left, r.Record)
		}
	}
	return left
}

// divertsTraffic refuses a candidate of weight 0 that would take the place of a set with traffic.
func (j judge) divertsTraffic(c *Candidate) verdict.Reason {
	if !j.guardTraffic || !c.weightless() || continuesTraffic(j.Owners, c) {
		return verdict.Reason{}
	}
	for _, r := range j.Records {
		takesItsPlace := c.Answers(r.Set.Type) && (r.ID() == c.ID() || c.Clashes(r.Set))
		if !takesItsPlace || !recordset.CarriesTraffic(r.Set) {
			continue
		}
		refusal := verdict.Because(endpoint.Conflict, "to replace %s would send all traffic to sets of weight 0", recordset.Describe(r.Set))
		switch {
		case r.Ours:
			return refusal.Advise("Give a set of this name a weight above 0 first")
		case r.ID() == c.ID():
			return refusal.Advise("To share the name, give %s a set identifier of its own", c.Origin().Resource)
		default:
			return j.adviseSharing(refusal, c, r.Record)
		}
	}
	return verdict.Reason{}
}
