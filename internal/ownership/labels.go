package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
)

// The keys of the labels that make up [Notes].
const (
	takenFrom     = "taken-from"
	takenBackFrom = "taken-back-from"
	takenAlone    = "taken-alone"
	retain        = "retain"
)

// Notes are what zonekeel records in a marker's labels, so that no restart can make it forget.
type Notes struct {
	// TakenFrom is the owner from which a take-from annotation took the name. It stays for as long as
	// the annotation does. If the object goes, the name goes back to that owner.
	TakenFrom string
	// TakenBackFrom is an owner that had taken the name from us, and may still have the annotation with
	// which it did. It cannot take the name again until it has withdrawn that request.
	TakenBackFrom string
	// TakenAlone says that the name was taken over while a twin zone lacked it. Once the record is
	// ours, nothing else would keep the name out of that zone.
	TakenAlone bool
	// Retain says that the record stays when no object asks for it any more.
	Retain bool
}

// Notes returns the marker's notes. A nil marker has none.
func (m *Marker) Notes() Notes {
	if m == nil {
		return Notes{}
	}
	return NotesIn(m.Labels)
}

// NotesIn returns the notes among a marker's labels.
func NotesIn(labels []endpoint.Label) Notes {
	return Notes{
		TakenFrom:     endpoint.LabelValue(labels, takenFrom),
		TakenBackFrom: endpoint.LabelValue(labels, takenBackFrom),
		TakenAlone:    endpoint.LabelValue(labels, takenAlone) != "",
		Retain:        endpoint.LabelValue(labels, retain) == "true",
	}
}

// WithNotes returns the labels for an edit, with these notes in the place of any that they had. It
// leaves out the dualstack label, which stays on the old marker that has it and must spread to no other.
func WithNotes(labels []endpoint.Label, notes Notes) []endpoint.Label {
	labels = slices.DeleteFunc(slices.Clone(labels), func(l endpoint.Label) bool {
		return slices.Contains([]string{takenFrom, takenBackFrom, takenAlone, retain, endpoint.DualStackLabel}, l.Key)
	})
	if notes.TakenFrom != "" {
		labels = append(labels, endpoint.Label{Key: takenFrom, Value: notes.TakenFrom})
	}
	if notes.TakenBackFrom != "" {
		labels = append(labels, endpoint.Label{Key: takenBackFrom, Value: notes.TakenBackFrom})
	}
	if notes.TakenAlone {
		labels = append(labels, endpoint.Label{Key: takenAlone, Value: "true"})
	}
	if notes.Retain {
		labels = append(labels, endpoint.Label{Key: retain, Value: "true"})
	}
	return labels
}

// MayBeFor reports whether the marker can be about a record that answers the same question as the
// claim, under any set identifier.
func (m *Marker) MayBeFor(claim *endpoint.Endpoint) bool {
	return slices.ContainsFunc(m.Readings, func(r endpoint.Reading) bool {
		return r.Name == claim.Name && (r.Type == "" || recordset.SameQuestion(r.Type, claim.Type))
	})
}
