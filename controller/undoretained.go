package controller

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/internal/state"
)

// retainAsBefore makes a restored record retained if one of the entries found it so.
// The label may have gone in a write to the marker alone, which no undo has among its edits.
func retainAsBefore(undos map[zoneName]*undo, entries []state.Entry) {
	for _, e := range entries {
		u := undos[zoneName{e.ZoneID, e.Name}]
		if u == nil || e.ChangesRecords() {
			continue
		}
		for _, marked := range e.Reversed() {
			for i := range u.edits {
				edit := &u.edits[i]
				if edit.New != nil && edit.New.Equal(marked.New) && ownership.NotesIn(marked.Labels).Retain {
					notes := ownership.NotesIn(edit.Labels)
					notes.Retain = true
					edit.Labels = ownership.WithNotes(edit.Labels, notes)
				}
			}
		}
	}
}

// retainedDeletes returns the retained record sets that the edits delete with nothing in their place.
// pinned are the claims that stand for all that the name is to hold.
func retainedDeletes(edits []endpoint.RecordChange, pinned []*endpoint.Endpoint) []*endpoint.RecordSet {
	var deleted []*endpoint.RecordSet
	for _, rc := range edits {
		if rc.New != nil || rc.OldMarker == nil || !ownership.NotesIn(rc.OldMarker.Labels).Retain {
			continue
		}
		holderGoesOn := func(e *endpoint.Endpoint) bool {
			return e.Origin.Resource == rc.OldMarker.Resource && recordset.SameQuestion(e.Type, rc.Old.Type)
		}
		replaces := func(other endpoint.RecordChange) bool {
			return other.New != nil && recordset.Clash(other.New, rc.Old) && recordset.StandsIn(other.New.Type, rc.Old.Type)
		}
		if !slices.ContainsFunc(pinned, holderGoesOn) && !slices.ContainsFunc(edits, replaces) {
			deleted = append(deleted, rc.Old)
		}
	}
	return deleted
}
