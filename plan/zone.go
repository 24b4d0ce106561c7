package plan

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/plan/internal/gate"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// planZone plans one zone that has been read, given its claims in the order of their names. It
// leaves to [Calculate] what unread zones need too: Zone, Wanted, the pins, and the merging of the verdicts.
func planZone(all *common, zone Zone, view *ownership.View, claimed []ownership.Claims) ZonePlan {
	rules := newNameRules(all, view, zone.History.zone)
	unclaimed, delegated := survey(view, &all.Domains)
	unchanged, changed, cache := zone.Cache.split(claimed)

	names := planNames(rules, view, unchanged, append(changed, unclaimed...))
	removals := gate.Removals(names.forGate(rules, view, zone.History.zone), all.gate)
	changes, failures := collectChanges(view, names.changing, removals)

	verdicts := names.verdicts
	verdicts = append(verdicts, removals.Verdicts...)
	verdicts = append(verdicts, failures...)
	waiting := slices.Concat(all.unknown.Addressless, names.waiting)
	next := zone.History.next(removals.History, waiting, names.oursWhileTaking, verdicts, all.gate.Now)
	vacant, vacancyEnds := rules.around.Vacancies.Next(names.vacant)
	next.zone.Vacant = vacant
	return ZonePlan{
		Changes:    changes,
		Verdicts:   verdicts,
		Warnings:   append(names.warnings, delegationWarnings(view, claimed, delegated)...),
		NeedsProof: removals.NeedsProof,
		Owned:      names.owned,
		Withheld:   removals.Withheld,
		Orphans:    names.orphans,
		Due:        wait.Earliest(removals.Due, vacancyEnds, all.nextGraceEnd(next.zone)),
		History:    next,
		Cache:      cache.with(names.settled),
	}
}

// planUnreadZone keeps the zone's history. Its claims get a verdict only if reading it has failed.
func planUnreadZone(zone Zone, claimed []ownership.Claims) ZonePlan {
	result := ZonePlan{History: zone.History}
	if zone.Err != nil {
		for _, claims := range claimed {
			result.Verdicts = append(result.Verdicts, postponed(claims, zone.Err.Error())...)
		}
	}
	return result
}

func postponed(claims ownership.Claims, reason string) []endpoint.Verdict {
	var verdicts []endpoint.Verdict
	for _, e := range claims.Endpoints {
		verdicts = append(verdicts, verdict.On(e, endpoint.Pending, reason))
	}
	for _, problem := range claims.Problems {
		verdicts = append(verdicts, verdict.OnProblem(problem))
	}
	return verdicts
}

// survey goes through the whole zone once. It returns the names that no object claims and that may
// be ours, in order, and the NS records below the apex. It also notes each claimed name's revision
// in its claims, because to look that up again would make an idle pass about a sixth slower.
func survey(view *ownership.View, domains *endpoint.DomainFilter) ([]endpoint.Name, delegations) {
	var unclaimed []endpoint.Name
	delegated := delegations{}
	ownerID := view.Rules.OwnerID
	isOurs := func(m *endpoint.Marker) bool { return m.Owner == ownerID }
	for name, at := range view.State.Names {
		if at.MarkersOnly {
			continue
		}
		for i := range at.Sets {
			if set := &at.Sets[i]; set.Type == endpoint.NS && name != view.Name {
				delegated[name] = set
			}
		}
		if claims := view.Claims[name]; claims != nil {
			claims.Revision = at.Revision
			continue
		}
		// The marker of an apex may be in another zone.
		mayBeOurs := ownerID == "" || name == view.Name || slices.ContainsFunc(at.Markers, isOurs)
		if mayBeOurs && domains.Match(name) {
			unclaimed = append(unclaimed, name)
		}
	}
	slices.Sort(unclaimed)
	return unclaimed, delegated
}
