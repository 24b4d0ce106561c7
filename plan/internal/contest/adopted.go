package contest

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
)

// AdoptedAsItIs reports whether a winner takes the record under --adopt-matching, so that it may not change.
func (d *Decision) AdoptedAsItIs(r Record) bool {
	unowned := !r.Ours && (r.Marker == nil || r.Marker.Form == endpoint.AcceleratorForm)
	return unowned && r.Fate == Rewritten && d.Owners.Zone.Rules.AdoptsOnlyMatching(r.Set.Name)
}

// OnceTaken returns the name's owners as they will be when the winners hold the records that they take over.
func (d *Decision) OnceTaken() *ownership.Owners {
	holders := map[*ownership.Record]string{}
	for _, winner := range d.Winners {
		for _, set := range winner.Sets {
			if set.Old != nil && !set.Old.Ours {
				holders[set.Old] = holderFor(&set)
			}
		}
	}
	return d.Owners.WithHolders(holders)
}

func holderFor(set *propose.Set) string {
	if set.Lead.Anonymous {
		return ""
	}
	return set.Lead.Origin.Resource
}

// Displacer returns the winner for whose sake a record is rewritten or goes, or nil.
func (d *Decision) Displacer(r *ownership.Record) *Candidate {
	if i := slices.IndexFunc(d.Winners, func(c *Candidate) bool { return c.Clashes(r.Set) }); i >= 0 {
		return d.Winners[i]
	}
	return d.Successor(r)
}
