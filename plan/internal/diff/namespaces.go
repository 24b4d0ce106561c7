package diff

import (
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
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

// heldSet is a record set that the name will have, with the object that will hold it.
type heldSet struct {
	*endpoint.RecordSet
	holder *endpoint.Origin
	// winner is nil if the record only stays.
	winner *contest.Candidate
}

// crossNamespaceWarnings warns the objects of different namespaces that share the name's traffic.
func crossNamespaceWarnings(d *contest.Decision) []endpoint.Problem {
	if d.Owners.Pinned || !spansNamespaces(d) {
		return nil
	}
	var warnings []endpoint.Problem
	sets := heldSets(d)
	for _, set := range sets {
		warnings = append(warnings, poolWarnings(set)...)
		for _, other := range sets {
			warnings = append(warnings, familyWarnings(set, other)...)
		}
	}
	told := map[[2]string]bool{}
	return slices.DeleteFunc(warnings, func(p endpoint.Problem) bool {
		key := [2]string{p.Origin.Resource, p.Detail}
		repeated := told[key]
		told[key] = true
		return repeated
	})
}

// spansNamespaces reports whether the name's claims and holders are in more than one namespace.
func spansNamespaces(d *contest.Decision) bool {
	claims := d.Owners.Endpoints
	if len(claims) == 0 {
		return false
	}
	namespace := claims[0].Origin.Namespace
	return slices.ContainsFunc(claims, func(e *endpoint.Endpoint) bool { return e.Origin.Namespace != namespace }) ||
		slices.ContainsFunc(d.Records, func(r contest.Record) bool { return r.Ours && r.HolderNamespace() != namespace })
}

func heldSets(d *contest.Decision) []heldSet {
	var sets []heldSet
	for _, winner := range d.Winners {
		for i := range winner.Sets {
			sets = append(sets, heldSet{&winner.Sets[i].RecordSet, holderOf(d, winner, winner.Sets[i]), winner})
		}
	}
	for _, r := range d.Records {
		stays := r.Fate == contest.Stays || r.Fate == contest.Unclaimed && r.Retained()
		if stays && d.Owners.Managed(r.Record) && r.Holder() != "" {
			sets = append(sets, heldSet{RecordSet: r.Set, holder: markedHolder(d, r.Record)})
		}
	}
	return sets
}

// holderOf returns the object that holds a winner's record set once its edits are made.
func holderOf(d *contest.Decision, winner *contest.Candidate, set propose.Set) *endpoint.Origin {
	if set.Old == nil || !set.Old.Ours {
		return set.Lead.Origin
	}
	if keepsHolder(d.Find(set.Old)) {
		return markedHolder(d, set.Old)
	}
	return winner.Member(set.Old.Holder(), leadInNamespace(winner, set)).Origin
}

// keepsHolder reports whether a record's marker goes on naming its holder, whichever object wins it.
func keepsHolder(r *contest.Record) bool { return r.KeepsHolder || r.StillServes && r.Keep.Firm }

// markedHolder returns the object that a record's marker names. If it is gone or cannot be read, it has no Name.
func markedHolder(d *contest.Decision, r *ownership.Record) *endpoint.Origin {
	holder := d.Owners.OriginOf(r.Holder())
	if keep := d.Find(r).Keep; keep != nil && keep.Origin.Resource == r.Holder() {
		holder = keep.Origin
	}
	if holder.Name == "" {
		return &endpoint.Origin{Resource: r.Holder(), Namespace: r.HolderNamespace()}
	}
	return holder
}

// poolWarnings warns each object that adds values to a record which is held in another namespace,
// and the holder too.
func poolWarnings(set heldSet) []endpoint.Problem {
	var warnings []endpoint.Problem
	told := map[string]bool{}
	for _, e := range outsiders(set) {
		warnings = append(warnings, verdict.Warning(e,
			"the object adds its targets to %s, which %s holds in another namespace; --no-cross-namespace-pools would forbid that",
			e.Name, set.holder.Resource))
		if told[e.Origin.Namespace] || set.holder.Name == "" {
			continue
		}
		told[e.Origin.Namespace] = true
		toHolder := verdict.Warning(e,
			"%s adds its targets to %s from another namespace, and so gets some of its traffic; --no-cross-namespace-pools would forbid that",
			e.Origin.Resource, e.Name)
		toHolder.Origin = set.holder
		warnings = append(warnings, toHolder)
	}
	return warnings
}

// outsiders returns the members from other namespaces that bring a value which none in the holder's
// has. Objects that share a load balancer add nothing to each other's names, and it cannot be told
// that they do not while the holder is silent and the record has nothing but their values.
func outsiders(set heldSet) []*endpoint.Endpoint {
	if set.winner == nil || !recordset.Poolable(set.RecordSet) {
		return nil
	}
	var outside []*endpoint.Endpoint
	asked := map[string]bool{}
	inside := map[string]bool{}
	for _, e := range set.winner.Members {
		isInside := e.Origin.Namespace == set.holder.Namespace
		if e.Type != set.Type {
			continue
		}
		for _, target := range e.Targets {
			asked[target] = true
			inside[target] = inside[target] || isInside
		}
		if !isInside && !e.Yields {
			outside = append(outside, e)
		}
	}
	holderIsSilent := !slices.ContainsFunc(set.Values, func(value string) bool { return inside[value] })
	if holderIsSilent && len(asked) == len(set.Values) {
		return nil
	}
	return slices.DeleteFunc(outside, func(e *endpoint.Endpoint) bool {
		return !slices.ContainsFunc(e.Targets, func(target string) bool { return !inside[target] })
	})
}

// familyWarnings warns the holder of one address family if another namespace holds the other.
func familyWarnings(set, other heldSet) []endpoint.Problem {
	bothFamilies := set.Type != other.Type && recordset.SameQuestion(set.Type, other.Type) && set.Routing.ID() == other.Routing.ID()
	oneAlias := set.Alias != nil && other.Alias != nil && set.Alias.Target == other.Alias.Target
	if !bothFamilies || oneAlias || set.holder.Namespace == other.holder.Namespace || set.holder.Name == "" {
		return nil
	}
	detail := fmt.Sprintf("the object holds the %s record of %s, and %s in another namespace holds its %s record, so each gets "+
		"some of the traffic. Nothing says which was first, so both records stay, with or without --no-cross-namespace-pools. "+
		"If that is a mistake, take the name off one of the objects", set.Type, set.Name, other.holder.Resource, other.Type)
	return []endpoint.Problem{{Origin: set.holder, Name: set.Name, Detail: detail}}
}
