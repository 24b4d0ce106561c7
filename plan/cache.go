package plan

import (
	"cmp"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/aliases"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
)

// Cache spares a plan the names that are published and have not changed since the previous plan,
// which is nearly all of them. It changes no result and may be dropped at any time. The zero value is empty.
type Cache struct {
	// settled is in the order of the names.
	settled []settledName
}

// settledName is a name that was published just as it was claimed, with the claims and the
// [endpoint.NameState.Revision] for which that was so.
type settledName struct {
	name     endpoint.Name
	claims   []*endpoint.Endpoint
	revision uint64
}

func newSettledName(claims *ownership.Claims) settledName {
	return settledName{name: claims.Name, claims: claims.Endpoints, revision: claims.Revision}
}

// equal relies on a source handing out the same endpoints for as long as they have not changed. To
// compare their contents would be unsafe, because a new endpoint may share its slices with an old one.
func (s settledName) equal(other settledName) bool {
	return s.revision != 0 && s.revision == other.revision && slices.Equal(s.claims, other.claims)
}

// split parts the claims, which are in the order of their names, into those that are still settled
// and those that have to be planned. It also returns a cache of the former.
func (c Cache) split(claimed []ownership.Claims) ([]*ownership.Claims, []endpoint.Name, Cache) {
	unchanged := make([]*ownership.Claims, 0, len(c.settled))
	var changed []endpoint.Name
	next := Cache{settled: make([]settledName, 0, len(c.settled))}
	rest := c.settled
	for i := range claimed {
		claims := &claimed[i]
		for len(rest) > 0 && rest[0].name < claims.Name {
			rest = rest[1:]
		}
		now := newSettledName(claims)
		if len(rest) > 0 && len(claims.Problems) == 0 && rest[0].equal(now) {
			unchanged = append(unchanged, claims)
			next.settled = append(next.settled, now)
			rest = rest[1:]
		} else {
			changed = append(changed, claims.Name)
		}
	}
	return unchanged, changed, next
}

func (c Cache) with(settled []settledName) Cache {
	if len(settled) == 0 {
		return c
	}
	all := slices.Concat(c.settled, settled)
	slices.SortFunc(all, func(a, b settledName) int { return cmp.Compare(a.name, b.name) })
	return Cache{settled: all}
}

// isSettled reports whether a name that needs no change is published for reasons that all lie at
// the name itself, and has nothing that a later plan must repeat or remember.
func isSettled(p *namePlan, graph *aliases.Graph) bool {
	d := p.decision
	owners := d.Owners
	notPublished := func(v endpoint.Verdict) bool { return v.Outcome != endpoint.Published }
	if len(d.Winners) == 0 || len(d.Losers) > 0 || len(d.Vacant) > 0 || slices.ContainsFunc(p.Verdicts, notPublished) {
		return false
	}
	takes := func(e *endpoint.Endpoint) bool { return e.Origin.TakeFrom != "" }
	if len(p.Warnings) > 0 || len(owners.Problems) > 0 || slices.ContainsFunc(owners.Endpoints, takes) {
		return false
	}
	for _, r := range d.Records {
		if r.Keep != nil || heldByAnother(d, r) {
			return false
		}
	}
	for _, winner := range d.Winners {
		if winner.TakenAlone || graph.Within(&winner.Sets[0].RecordSet) {
			return false
		}
	}
	// The marker of an apex may be in another zone.
	return owners.Name != owners.Zone.Name && !owners.DependsOnOtherNames()
}

// heldByAnother reports whether the marker of one of our records names another object than the lead
// of its winner. Trouble with that object, even at another name, would keep the record.
func heldByAnother(d *contest.Decision, r contest.Record) bool {
	if !d.Owners.Managed(r.Record) || r.Holder() == "" {
		return false
	}
	winner := d.Successor(r.Record)
	return winner == nil || winner.Origin().Resource != r.Holder()
}
