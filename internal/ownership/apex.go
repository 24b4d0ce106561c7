package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// A marker owns only records in its own zone, with one exception: external-dns puts the marker of
// a child zone's apex in the parent zone. We honour such a marker, but never write one.

// Parents returns the zones that may hold the markers of this zone's apex.
func (v *View) Parents() []*View {
	var parents []*View
	for above := v.Name.Parent(); above != ""; above = above.Parent() {
		parents = append(parents, v.zonesNamed(above)...)
	}
	return parents
}

// children returns the zones below this one whose apex is the name.
func (v *View) children(name endpoint.Name) []*View {
	if name == v.Name {
		return nil
	}
	return v.zonesNamed(name)
}

// zonesNamed returns the zones with that name which are private if this one is, and otherwise public.
func (v *View) zonesNamed(name endpoint.Name) []*View {
	return slices.DeleteFunc(slices.Clone(v.Zones[name]), func(other *View) bool { return other.Private != v.Private })
}

// ownsApexOf reports whether a marker in this zone is about the apex of a child zone that has been read.
func (v *View) ownsApexOf(m *endpoint.Marker, child *View) bool {
	apex := child.Name
	if m.Set.Name.In(apex) || m.Form == endpoint.ZonekeelForm || v.isAbout(m, apex) != certainly {
		return false
	}
	here := v.recordFor(m, apex)
	there := child.recordFor(m, apex)
	if here == nil {
		return there != nil
	}
	// external-dns gives nested private zones a copy each of one record, under one marker.
	return v.Private && there != nil && here.Equal(there)
}

// neededByChild reports whether the apex of a child zone with that name may depend on the marker.
func (v *View) neededByChild(m *endpoint.Marker, name endpoint.Name) bool {
	return slices.ContainsFunc(v.children(name), func(child *View) bool {
		return !child.HasRead(name) || v.ownsApexOf(m, child)
	})
}

// apexMarkers returns the markers that parent zones hold for this zone's apex. It reports false if
// one of those zones has not been read.
func (v *View) apexMarkers() (markers []Marker, allRead bool) {
	allRead = true
	for _, parent := range v.Parents() {
		if !parent.HasRead(v.Name) {
			allRead = false
			continue
		}
		for _, m := range parent.State.Names[v.Name].Markers {
			if parent.ownsApexOf(m, v) {
				markers = append(markers, Marker{Marker: m, Parent: parent})
			}
		}
	}
	return markers, allRead
}
