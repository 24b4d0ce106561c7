package gate

import (
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// removableOrphans returns the orphans that may go, and whether they wait for a proof instead.
func removableOrphans(zone Zone, deletes map[history.Key]history.Delete, rules *Rules) (removable []*endpoint.Marker, needsProof bool) {
	if len(zone.Orphans) == 0 || !rules.Deletes || rules.StateErr != nil {
		return nil, false
	}
	for _, d := range deletes {
		if d.Hold == history.ByGuard {
			return nil, false
		}
	}
	if rules.Proof != nil && rules.Proof.Err != nil {
		return nil, true
	}
	// An object that meets a record with no owner is what a mistaken prefix or suffix looks like, and
	// its marker is then the way back. A marker with no resource may be that of any such object.
	metUnowned := map[string]bool{}
	for _, v := range zone.Verdicts {
		if v.Outcome == endpoint.Unowned {
			metUnowned[v.Origin.Resource] = true
			metUnowned[""] = true
		}
	}
	for _, m := range zone.Orphans {
		isWayBack := metUnowned[m.Resource] || zone.UnownedElsewhere != nil && zone.UnownedElsewhere(m.Resource)
		if !zone.Unknown.Includes(m.Resource) && !isWayBack {
			removable = append(removable, m)
		}
	}
	return removable, false
}
