package ownership

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
)

// The keys of the labels that make up [Notes].
const (
	takenFrom     = "taken-from"
	takesFrom     = "takes-from"
	takenBackFrom = "taken-back-from"
	handedBack    = "was-handed-back"
	takenAlone    = "taken-alone"
	retain        = endpoint.RetainLabel
)

// Notes are what zonekeel records in a marker's labels, so that no restart can make it forget.
type Notes struct {
	// TakenFrom is the owner from which a take-from annotation took the name. It stays for as long as
	// the annotation does. If the object goes, the name goes back to that owner.
	TakenFrom string
	// TakesFrom takes its place while there is such an annotation that has not taken this name.
	TakesFrom string
	// TakenBackFrom are the owners that lost the name while they had a take-from annotation, the latest
	// first. None of them can take the name again until it has withdrawn that request.
	TakenBackFrom []string
	// HandedBack says that the record still has the values of the owner that handed it back.
	HandedBack bool
	// TakenAlone says that the name was taken over while a twin zone lacked it. Once the record is
	// ours, nothing else would keep the name out of that zone.
	TakenAlone bool
	// Retain says that the record stays when no object asks for it any more.
	Retain bool
}

// Equal reports whether both notes come to the same labels.
func (n Notes) Equal(other Notes) bool { return slices.Equal(WithNotes(nil, n), WithNotes(nil, other)) }

// Bars reports whether the owner's take-from annotation may not take the name.
func (n Notes) Bars(owner string) bool { return slices.Contains(n.TakenBackFrom, owner) }

// OwnerAsksToTake reports whether the marker's owner has a take-from annotation for the name.
func (n Notes) OwnerAsksToTake() bool { return n.TakenFrom != "" || n.TakesFrom != "" }

// Unbarring returns the notes without a bar on the owner.
func (n Notes) Unbarring(owner string) Notes {
	n.TakenBackFrom = slices.DeleteFunc(slices.Clone(n.TakenBackFrom), func(barred string) bool { return barred == owner })
	return n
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
	if len(labels) == 0 {
		return Notes{}
	}
	notes := Notes{
		TakenFrom:  endpoint.LabelValue(labels, takenFrom),
		TakesFrom:  endpoint.LabelValue(labels, takesFrom),
		HandedBack: endpoint.LabelValue(labels, handedBack) == "true",
		TakenAlone: endpoint.LabelValue(labels, takenAlone) != "",
		Retain:     endpoint.LabelValue(labels, retain) == "true",
	}
	for {
		barred := endpoint.LabelValue(labels, barKey(len(notes.TakenBackFrom)))
		if barred == "" {
			return notes
		}
		notes.TakenBackFrom = append(notes.TakenBackFrom, barred)
	}
}

// barKey returns the key for one of [Notes.TakenBackFrom]. The first has no number, because earlier releases read only that one.
func barKey(index int) string {
	if index == 0 {
		return takenBackFrom
	}
	return takenBackFrom + "-" + strconv.Itoa(index+1)
}

// WithNotes returns the labels for an edit, with these notes in the place of any that they had. It
// leaves out the dualstack label, which stays on the old marker that has it and must spread to no other.
func WithNotes(labels []endpoint.Label, notes Notes) []endpoint.Label {
	labels = slices.DeleteFunc(slices.Clone(labels), func(l endpoint.Label) bool {
		isNote := slices.Contains([]string{takenFrom, takesFrom, handedBack, takenAlone, retain}, l.Key)
		return isNote || strings.HasPrefix(l.Key, takenBackFrom) || l.Key == endpoint.DualStackLabel
	})
	if notes.TakenFrom != "" {
		labels = append(labels, endpoint.Label{Key: takenFrom, Value: notes.TakenFrom})
	}
	if notes.TakesFrom != "" {
		labels = append(labels, endpoint.Label{Key: takesFrom, Value: notes.TakesFrom})
	}
	for i, barred := range notes.TakenBackFrom {
		labels = append(labels, endpoint.Label{Key: barKey(i), Value: barred})
	}
	if notes.HandedBack {
		labels = append(labels, endpoint.Label{Key: handedBack, Value: "true"})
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
