package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
)

// These labels record how a name changed hands, so that a restart cannot undo that.
const (
	// TakenFrom names the owner from which a take-from annotation took the name. It stays for as
	// long as the annotation does.
	TakenFrom = "taken-from"
	// TakenBackFrom takes its place if that owner had taken the name from us. The name then stays with us.
	TakenBackFrom = "taken-back-from"
	// takenAlone says that the name was taken over while a twin zone lacked it. Once the record is
	// ours, nothing else would keep the name out of that zone.
	takenAlone = "taken-alone"
)

// retain says that the record stays when no object asks for it any more.
const retain = "retain"

// Retained reports whether the marker's record stays when no object asks for it any more.
func (m *Marker) Retained() bool { return endpoint.LabelValue(m.Labels, retain) == "true" }

// Handover returns the marker's [TakenFrom] or [TakenBackFrom] label, or the zero value.
func (m *Marker) Handover() endpoint.Label {
	for _, label := range m.Labels {
		if label.Key == TakenFrom || label.Key == TakenBackFrom {
			return label
		}
	}
	return endpoint.Label{}
}

// TakenAlone reports whether the marker says that its name was taken over while a twin zone lacked it.
func (m *Marker) TakenAlone() bool { return endpoint.LabelValue(m.Labels, takenAlone) != "" }

// WithTakenAlone returns the labels with or without the one that [Marker.TakenAlone] reads.
func WithTakenAlone(labels []endpoint.Label, alone bool) []endpoint.Label {
	labels = slices.DeleteFunc(slices.Clone(labels), func(l endpoint.Label) bool { return l.Key == takenAlone })
	if alone {
		labels = append(labels, endpoint.Label{Key: takenAlone, Value: "true"})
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
