package controller

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// nameLister is a [provider.NameLister]. It keeps that method out of the controller's API.
type nameLister struct{ *reconciler }

// OurNames relies on a marker being listed under its own name and under its record's.
func (r nameLister) OurNames(zoneID string) []endpoint.Name {
	r.records.RLock()
	defer r.records.RUnlock()
	state := r.published.Load().zone(zoneID).state
	if state == nil {
		return nil
	}
	isOurs := func(m *endpoint.Marker) bool { return m.Owner == state.OwnerID }
	names := make([]endpoint.Name, 0, len(state.Names))
	for name, at := range state.Names {
		if state.OwnerID == "" || slices.ContainsFunc(at.Markers, isOurs) {
			names = append(names, name)
		}
	}
	return names
}
