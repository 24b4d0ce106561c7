// Package propose is the step of a plan that turns the claims on a name into candidates: the record
// sets that each would put there. It pools addresses, chooses between a CNAME and an alias, and
// refuses what the back end cannot hold.
package propose

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/aliases"
)

// Rules say how claims become record sets in one zone.
type Rules struct {
	Aliases AliasRules
	BackEnd *endpoint.Capabilities
	// NamespacesApart pools only the claims of one namespace.
	NamespacesApart bool
}

// Candidates returns the candidates for a name. Those that cannot be published have a refusal.
// The graph must know the names that [AliasTargets] returns.
func Candidates(owners *ownership.Owners, graph *aliases.Graph, rules Rules) []*Candidate {
	candidates := pool(owners.Endpoints, rules.NamespacesApart)
	for _, c := range candidates {
		if c.Lead().Type == endpoint.CNAME {
			c.Sets, c.Refusal = hostSets(owners, c.Lead(), graph, rules)
		} else {
			c.Sets = valueSets(c.Members)
		}
		if !c.Refusal.Given() {
			c.Sets, c.Refusal = check(owners, c.Sets, rules.BackEnd)
		}
	}
	return foldYielding(candidates)
}

// pool returns one candidate, with no record sets yet, for each group of claims that share theirs.
func pool(claims []*endpoint.Endpoint, namespacesApart bool) []*Candidate {
	var candidates, pools []*Candidate
	for _, e := range claims {
		if e.Pending != "" {
			continue
		}
		takesIt := func(c *Candidate) bool {
			return canPool(c.Lead(), e) && (!namespacesApart || c.Origin().Namespace == e.Origin.Namespace)
		}
		if i := slices.IndexFunc(pools, takesIt); i >= 0 {
			pools[i].Join(e)
			continue
		}
		c := &Candidate{Members: []*endpoint.Endpoint{e}}
		candidates = append(candidates, c)
		if e.Type != endpoint.CNAME {
			pools = append(pools, c)
		}
	}
	return candidates
}

// canPool reports whether a claim puts its values in the same record set as a pool's lead, or in
// that of the other address family.
func canPool(lead, e *endpoint.Endpoint) bool {
	sameRecords := e.Type != endpoint.CNAME && recordset.SameQuestion(lead.Type, e.Type) && lead.Routing.ID() == e.Routing.ID()
	sameStanding := lead.Origin.Source == e.Origin.Source && lead.Origin.Priority == e.Origin.Priority
	sameTTL := lead.TTL == e.TTL || lead.PoolsAnyTTL && e.PoolsAnyTTL
	return sameRecords && sameStanding && sameTTL
}

// valueSets returns one record set for each type that the members of a pool have.
func valueSets(members []*endpoint.Endpoint) []Set {
	var sets []Set
	for _, e := range members {
		if i := slices.IndexFunc(sets, func(s Set) bool { return s.Type == e.Type }); i >= 0 {
			sets[i].Values = append(sets[i].Values, e.Targets...)
		} else {
			sets = append(sets, setOf(e))
		}
	}
	for i := range sets {
		if s := &sets[i]; len(s.Values) > len(s.Lead.Targets) {
			s.Values = recordset.Distinct(s.Type, s.Values)
		}
	}
	return sets
}

func setOf(e *endpoint.Endpoint) Set {
	return Set{Lead: e, RecordSet: endpoint.RecordSet{Name: e.Name, Type: e.Type, Values: slices.Clip(e.Targets), Routing: e.Routing}}
}

// foldYielding makes the members of a candidate that yields join one that has a target in common with it.
func foldYielding(candidates []*Candidate) []*Candidate {
	var rest []*Candidate
	for _, c := range candidates {
		if other := yieldsTo(c, candidates); other != nil {
			other.Join(c.Members...)
		} else {
			rest = append(rest, c)
		}
	}
	return rest
}

func yieldsTo(c *Candidate, candidates []*Candidate) *Candidate {
	if !c.Lead().Yields {
		return nil
	}
	for _, other := range candidates {
		if !other.Lead().Yields && !other.Refusal.Given() && shareTarget(c, other) {
			return other
		}
	}
	return nil
}

func shareTarget(a, b *Candidate) bool {
	for _, e := range a.Members {
		for _, f := range b.Members {
			if e.Type == f.Type && slices.ContainsFunc(e.Targets, func(t string) bool { return slices.Contains(f.Targets, t) }) {
				return true
			}
		}
	}
	return false
}
