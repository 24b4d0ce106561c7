package ownership

import (
	"cmp"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Index replaces the record sets of one name in a zone's state. It lists each marker among them
// under that name, and under every name that the marker could be about. All the names that it
// touches get the given revision.
func (f *Format) Index(state *endpoint.ZoneState, zone, name endpoint.Name, sets []endpoint.RecordSet, revision uint64) {
	Store(state, name, sets, f.Markers(zone, sets), revision)
}

// Markers returns the markers among the values of the record sets, to which they point.
func (f *Format) Markers(zone endpoint.Name, sets []endpoint.RecordSet) []*endpoint.Marker {
	var markers []*endpoint.Marker
	for i := range sets {
		markers = append(markers, f.markers(zone, &sets[i])...)
	}
	return markers
}

// Store is [Format.Index] for record sets whose markers have been read already.
func Store(state *endpoint.ZoneState, name endpoint.Name, sets []endpoint.RecordSet, markers []*endpoint.Marker, revision uint64) {
	store := func(name endpoint.Name, sets []endpoint.RecordSet, markers []*endpoint.Marker) {
		if len(sets) == 0 && len(markers) == 0 {
			delete(state.Names, name)
			return
		}
		at := endpoint.NameState{Sets: sets, Markers: markers, Revision: revision}
		at.MarkersOnly = onlyStoresMarkers(name, at)
		state.Names[name] = at
	}
	storedHere := func(m *endpoint.Marker) bool { return m.Set.Name == name }
	// What a marker owns depends on all the names that it could be about, so each gets the new revision.
	for _, m := range state.Names[name].Markers {
		for _, listed := range listedUnder(m) {
			at := state.Names[listed]
			store(listed, at.Sets, slices.DeleteFunc(slices.Clone(at.Markers), storedHere))
		}
	}
	store(name, sets, state.Names[name].Markers)
	for _, m := range markers {
		for _, listed := range listedUnder(m) {
			at := state.Names[listed]
			store(listed, at.Sets, withMarker(at.Markers, m))
		}
	}
}

func listedUnder(m *endpoint.Marker) []endpoint.Name {
	return namesRead(m, []endpoint.Name{m.Set.Name})
}

func onlyStoresMarkers(name endpoint.Name, at endpoint.NameState) bool {
	for i := range at.Sets {
		if !at.CarriesMarker(&at.Sets[i]) {
			return false
		}
	}
	return !slices.ContainsFunc(at.Markers, func(m *endpoint.Marker) bool {
		return len(m.Readings) > 0 && m.Readings[0].Name == name
	})
}

// withMarker keeps the markers in an order that does not depend on the order in which they were read.
func withMarker(markers []*endpoint.Marker, m *endpoint.Marker) []*endpoint.Marker {
	i, _ := slices.BinarySearchFunc(markers, m, compareMarkers)
	return slices.Insert(slices.Clip(markers), i, m)
}

func compareMarkers(a, b *endpoint.Marker) int {
	return cmp.Or(cmp.Compare(a.Set.Name, b.Set.Name), cmp.Compare(a.SetIdentifier, b.SetIdentifier), cmp.Compare(a.Value, b.Value))
}
