package controller

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// ourNames is [provider.Schedule.Ours]. A marker is listed under its own name and under its record's.
func (r *reconciler) ourNames(zoneID string) []endpoint.Name {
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
