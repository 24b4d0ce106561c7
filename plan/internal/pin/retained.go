package pin

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// RetainedDeletes returns the retained record sets that the edits delete, and whose place no record of the pin takes.
func RetainedDeletes(p *history.Pin, edits []endpoint.RecordChange) []*endpoint.RecordSet {
	var deleted []*endpoint.RecordSet
	for _, rc := range edits {
		if rc.New != nil || rc.OldMarker == nil || !ownership.NotesIn(rc.OldMarker.Labels).Retain {
			continue
		}
		takesItsPlace := func(r history.PinnedRecord) bool {
			holderGoesOn := r.Holder == rc.OldMarker.Resource && recordset.SameQuestion(r.Set.Type, rc.Old.Type)
			return holderGoesOn || recordset.Clash(&r.Set, rc.Old) && recordset.StandsIn(r.Set.Type, rc.Old.Type)
		}
		if !slices.ContainsFunc(p.Records, takesItsPlace) {
			deleted = append(deleted, rc.Old)
		}
	}
	return deleted
}
