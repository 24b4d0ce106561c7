package plan

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// parents returns the zones in which external-dns may have put the markers of this zone's apex.
func (z *zonePlanner) parents() (found []*zonePlanner) {
	for above := z.zone.Name.Parent(); above != ""; above = above.Parent() {
		for _, parent := range z.named[above] {
			if parent.zone.Private == z.zone.Private {
				found = append(found, parent)
			}
		}
	}
	return found
}

// children is the reverse of parents, for the zones whose apex is the name.
func (z *zonePlanner) children(name endpoint.Name) []*zonePlanner {
	if name == z.zone.Name {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(z.named[name]), func(child *zonePlanner) bool { return child.zone.Private != z.zone.Private })
}

// lends reports whether a marker in this zone is about the apex of a child zone, which has been read.
func (z *zonePlanner) lends(m *endpoint.Marker, child *zonePlanner) bool {
	apex := child.zone.Name
	if m.Set.Name.In(apex) || m.Form == endpoint.ZonekeelForm || z.belonging(m, apex) != belongs {
		return false
	}
	here, there := z.couldOwn(m, apex), child.couldOwn(m, apex)
	if here == nil {
		return there != nil
	}
	// external-dns gives nested private zones a copy each of one record, under one marker.
	return z.zone.Private && there != nil && here.Equal(there)
}

// lent reports whether a child zone's apex may depend on the marker.
func (z *zonePlanner) lent(m *endpoint.Marker, name endpoint.Name) bool {
	return slices.ContainsFunc(z.children(name), func(child *zonePlanner) bool { return child.zone.State == nil || z.lends(m, child) })
}
