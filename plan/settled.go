package plan

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
)

// isSettled reports whether later plans may leave out a name that needs no change: they have nothing
// to repeat or remember about it, and neither time nor trouble at other names could change its verdicts.
// Package scope opens it again when its claims, its markers or the targets of its aliases change.
func isSettled(p *namePlan) bool {
	d := p.decision
	if needsHistory(p) || len(p.Warnings)+len(p.orphans)+len(d.Owners.Problems) > 0 {
		return false
	}
	return isPublished(p) || belongsToOthers(p)
}

// leftoverHolders returns the holders of a name's records if the name is settled because the policy deletes
// nothing: no object asks for it, and only trouble with one of those holders could change its verdicts.
func leftoverHolders(rules nameRules, p *namePlan) []string {
	d := p.decision
	if rules.deletes || needsHistory(p) || len(d.Owners.Endpoints)+len(d.Owners.Problems)+len(p.orphans)+len(p.withdrawals) > 0 {
		return nil
	}
	var holders []string
	for _, r := range d.Records {
		if !d.Owners.Managed(r.Record) {
			continue
		}
		if r.Fate != contest.Unclaimed || r.Holder() == "" {
			return nil
		}
		holders = append(holders, r.Holder())
	}
	return slices.Compact(holders)
}

// needsHistory reports whether the name's plan rests on, or adds to, what a [History] remembers.
func needsHistory(p *namePlan) bool {
	d := p.decision
	takes := func(e *endpoint.Endpoint) bool { return e.Origin.TakeFrom != "" }
	isKept := func(v endpoint.Verdict) bool { return v.Kept }
	hasClocks := len(p.waiting)+len(d.Vacant) > 0
	return hasClocks || d.Owners.Pinned || slices.ContainsFunc(d.Owners.Endpoints, takes) || slices.ContainsFunc(p.Verdicts, isKept)
}

// isPublished reports whether every claim has what it asks for, and every record of ours serves a claim.
func isPublished(p *namePlan) bool {
	d := p.decision
	if len(d.Losers) > 0 || !allHaveOutcome(p.Verdicts, endpoint.Published) {
		return false
	}
	return !slices.ContainsFunc(d.Records, func(r contest.Record) bool { return d.Owners.Managed(r.Record) && !servesItsHolder(d, r) })
}

// servesItsHolder reports whether a winner has one of our records, and is led by the object that its
// marker names, if any. Otherwise trouble with an object, even at another name, could keep the record.
func servesItsHolder(d *contest.Decision, r contest.Record) bool {
	winner := d.Successor(r.Record)
	return r.Fate == contest.Rewritten && r.Keep == nil && winner != nil && (r.Holder() == "" || winner.Origin().Resource == r.Holder())
}

// belongsToOthers reports whether every claim meets a record of another owner or of none, and no record at the name is
// ours or could be taken. Whether one is taken depends on the rest of the zone.
func belongsToOthers(p *namePlan) bool {
	owners := p.decision.Owners
	return allHaveOutcome(p.Verdicts, endpoint.OwnedByOther, endpoint.Unowned) && !mayTakeOver(owners) &&
		!slices.ContainsFunc(owners.Records, func(r ownership.Record) bool { return r.Ours })
}

// mayTakeOver reports whether a flag might let a claim take one of the name's records that is not ours.
func mayTakeOver(owners *ownership.Owners) bool {
	rules := owners.Zone.Rules
	adopts := rules.Adopts(owners.Name) || rules.AdoptsOnlyMatching(owners.Name)
	return slices.ContainsFunc(owners.Records, func(r ownership.Record) bool {
		switch {
		case r.Ours:
			return false
		case r.Marker == nil || r.Marker.Form == endpoint.AcceleratorForm:
			return adopts
		default:
			return r.Marker.Owner == rules.MigrateFrom
		}
	})
}

func allHaveOutcome(verdicts []endpoint.Verdict, outcomes ...endpoint.Outcome) bool {
	return !slices.ContainsFunc(verdicts, func(v endpoint.Verdict) bool { return !slices.Contains(outcomes, v.Outcome) })
}
