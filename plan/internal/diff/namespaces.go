package diff

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// leadInNamespace returns the member that is to hold a record set. That is its lead, unless the
// record would then pass to another namespace while the one that holds it still asks for it.
func leadInNamespace(winner *contest.Candidate, set propose.Set) *endpoint.Endpoint {
	if set.Old == nil || !set.Old.Ours || set.Old.HolderNamespace() == set.Lead.Origin.Namespace {
		return set.Lead
	}
	for _, e := range winner.Members {
		if e.Type == set.Lead.Type && !e.Yields && e.Origin.Namespace == set.Old.HolderNamespace() {
			return winner.Member(set.Old.Holder(), e)
		}
	}
	return set.Lead
}

// crossNamespaceWarnings warns each object that adds values to a name which is held in another
// namespace, and the holder too.
func crossNamespaceWarnings(d *contest.Decision) []endpoint.Problem {
	var warnings []endpoint.Problem
	for _, winner := range d.Winners {
		holder := holderOf(d, winner)
		told := map[string]bool{}
		for _, e := range outsiders(winner, holder.Namespace) {
			warnings = append(warnings, verdict.Warning(e,
				"the object adds its targets to %s, which %s holds in another namespace; --no-cross-namespace-pools would forbid that",
				e.Name, holder.Resource))
			if told[e.Origin.Namespace] {
				continue
			}
			told[e.Origin.Namespace] = true
			toHolder := verdict.Warning(e,
				"%s adds its targets to %s from another namespace, and so gets some of its traffic; --no-cross-namespace-pools would forbid that",
				e.Origin.Resource, e.Name)
			toHolder.Origin = holder
			warnings = append(warnings, toHolder)
		}
	}
	return warnings
}

// holderOf returns the object that holds a winner's name once its edits are made.
func holderOf(d *contest.Decision, winner *contest.Candidate) *endpoint.Origin {
	for _, set := range winner.Sets {
		if set.Old == nil || !set.Old.Ours {
			continue
		}
		if old := d.Find(set.Old); old.StillServes && old.Keep.Firm && old.Keep.Origin.Namespace != "" {
			return old.Keep.Origin
		}
		return winner.Member(set.Old.Holder(), leadInNamespace(winner, set)).Origin
	}
	return winner.Origin()
}

// outsiders returns the members from other namespaces that bring a value which none in this one has.
// Objects that share a load balancer add nothing to each other's names.
func outsiders(winner *contest.Candidate, namespace string) []*endpoint.Endpoint {
	isOutside := func(e *endpoint.Endpoint) bool { return e.Origin.Namespace != namespace }
	if winner.Lead().Type == endpoint.CNAME || !slices.ContainsFunc(winner.Members, isOutside) {
		return nil
	}
	inside := map[string]bool{}
	for _, e := range winner.Members {
		for _, target := range e.Targets {
			inside[target] = inside[target] || !isOutside(e)
		}
	}
	var found []*endpoint.Endpoint
	for _, e := range winner.Members {
		if isOutside(e) && !e.Yields && slices.ContainsFunc(e.Targets, func(target string) bool { return !inside[target] }) {
			found = append(found, e)
		}
	}
	return found
}
