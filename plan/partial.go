package plan

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/gate"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
)

// planPartialZone plans the names that have been read ahead of the zone's listing. It creates and
// updates records where the rest of the zone could not change the result, and removes none.
func planPartialZone(all *common, zone Zone, view *ownership.View, claimed []ownership.Claims) ZonePlan {
	rules := newNameRules(all, view, zone.History.zone)
	remembered := zone.History.zone.RememberedNames()
	var result ZonePlan
	var changing []*namePlan
	for _, claims := range claimed {
		if !view.HasRead(claims.Name) {
			result.Verdicts = append(result.Verdicts, unreadVerdicts(zone, claims)...)
			continue
		}
		p := new(planNameSafely(rules, view, claims))
		p.Warnings = append(p.Warnings, delegationWarnings(view, claims)...)
		if remembered[claims.Name] || needsWholeZone(rules, p) {
			result.Findings.Waiting = append(result.Findings.Waiting, claims.Name)
			result.Verdicts = append(result.Verdicts, waitingVerdicts(zone, p, claims)...)
			continue
		}
		result.Verdicts = append(result.Verdicts, p.Verdicts...)
		result.Warnings = append(result.Warnings, p.Warnings...)
		if len(p.Edits) > 0 {
			changing = append(changing, p)
		}
		if len(p.Edits) > 0 || !isSettled(p) {
			result.Findings.Unsettled = append(result.Findings.Unsettled, claims.Name)
		}
	}
	changes, failures := collectChanges(view, changing, gate.Result{})
	result.Changes = changes
	result.Verdicts = append(result.Verdicts, failures...)
	result.History = zone.History.withEarlyWrites(changing)
	// What becomes of a record that no object asks for depends on the guard.
	unclaimed := unclaimedNames(view, zone.Scope, &all.Domains)
	unclaimed = slices.DeleteFunc(unclaimed, func(name endpoint.Name) bool { return !view.HasRead(name) })
	result.Findings.Waiting = append(result.Findings.Waiting, unclaimed...)
	result.Findings.Unsettled = append(result.Findings.Unsettled, result.Findings.Waiting...)
	return result
}

// needsWholeZone reports whether the name's plan could come out otherwise once the listing has ended.
// Any record that goes may be the target of an alias, and any that is adopted may have a stray marker.
// An orphan marker may be in the way of a new one until the gate lets it go.
func needsWholeZone(rules nameRules, p *namePlan) bool {
	if p.decision == nil {
		return true
	}
	owners := p.decision.Owners
	goes := func(r contest.Record) bool { return r.Fate == contest.Replaced || r.Leaving() || r.Obstructs }
	if needsHistory(p) || mayTakeOver(owners) || len(p.withdrawals)+len(p.orphans) > 0 || slices.ContainsFunc(p.decision.Records, goes) {
		return true
	}
	return len(propose.AliasTargets(owners.Zone, owners.Claims, rules.propose)) > 0
}

// waitingVerdicts says why a change is not made yet. A name that seems to need none gets no verdict.
func waitingVerdicts(zone Zone, p *namePlan, claims ownership.Claims) []endpoint.Verdict {
	hasNoRecord := p.decision != nil && len(p.decision.Records) == 0
	if zone.Err != nil || len(p.Edits) == 0 && !hasNoRecord {
		return unreadVerdicts(zone, claims)
	}
	return postponed(claims, "its change depends on the rest of the zone, which is still being listed")
}
