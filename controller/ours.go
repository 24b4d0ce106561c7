package controller

import (
	"iter"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// nameLister is a [provider.NameLister]. It keeps that method out of the controller's API.
type nameLister struct{ *reconciler }

// OurNames relies on a marker being listed under its own name and under its record's.
func (r nameLister) OurNames(zoneID string) iter.Seq[endpoint.Name] {
	return func(yield func(endpoint.Name) bool) {
		r.records.RLock()
		defer r.records.RUnlock()
		state := r.published.Load().zone(zoneID).state
		if state == nil {
			return
		}
		isOurs := func(m *endpoint.Marker) bool { return m.Owner == state.OwnerID }
		for name, at := range state.Names {
			if (state.OwnerID == "" || slices.ContainsFunc(at.Markers, isOurs)) && !yield(name) {
				return
			}
		}
	}
}
