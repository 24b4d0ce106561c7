package plan

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// rank orders the markers that could own one record. The first decides, even if its owner is another.
type rank int

const (
	byAccelerator rank = iota
	byType
	byOwnForm
	byOldAliasType
	byDualStack
	byBareName
	unranked
)

// rankOver says how the marker could own a record set at a name that holds at.
func rankOver(m *endpoint.Marker, at endpoint.NameState, set *endpoint.RecordSet) rank {
	best := unranked
	if m.SetIdentifier == set.Routing.ID() {
		for _, reading := range m.Readings {
			if reading.Name == set.Name {
				best = min(best, rankOfReading(m, reading.Type, at, set))
			}
		}
	}
	return best
}

func rankOfReading(m *endpoint.Marker, t endpoint.Type, at endpoint.NameState, set *endpoint.RecordSet) rank {
	switch {
	case t == set.Type && m.Form == endpoint.AcceleratorForm:
		return byAccelerator
	case t == set.Type && m.Form == endpoint.ZonekeelForm:
		return byOwnForm
	case t == set.Type:
		return byType
	case m.Form == endpoint.ZonekeelForm:
		return unranked
	case t == endpoint.CNAME && set.Type == endpoint.A && set.Alias != nil:
		return byOldAliasType
	case set.Type == endpoint.AAAA:
		if set.Alias != nil && (t == "" || t.IsAddress()) && endpoint.LabelValue(m.Labels, endpoint.DualStackLabel) == "true" {
			return byDualStack
		}
		return unranked
	case t == "" && (set.Type.IsAddress() || !hasAddress(at, m.SetIdentifier)):
		// A bare marker beside an address was written for that, not for the MX that someone added.
		return byBareName
	default:
		return unranked
	}
}

func hasAddress(at endpoint.NameState, id string) bool {
	return slices.ContainsFunc(at.Sets, func(set endpoint.RecordSet) bool { return set.Type.IsAddress() && set.Routing.ID() == id })
}

// carriesMarker reports whether the set is a marker's rather than a record.
func carriesMarker(at endpoint.NameState, set *endpoint.RecordSet) bool {
	return set.Type == endpoint.TXT && slices.ContainsFunc(at.Markers, func(m *endpoint.Marker) bool {
		return m.Form != endpoint.SealedForm && m.Set.SameKey(set)
	})
}

// builtIn reports the record sets that come with a zone, which nobody owns.
func (z *zonePlanner) builtIn(set *endpoint.RecordSet) bool {
	return set.Name == z.zone.Name && (set.Type == endpoint.NS || set.Type == "SOA")
}

// couldOwn returns a record at the name that the marker could own, or nil.
func (z *zonePlanner) couldOwn(m *endpoint.Marker, name endpoint.Name) *endpoint.RecordSet {
	at := z.zone.State.Names[name]
	for i := range at.Sets {
		if set := &at.Sets[i]; z.withinReach(m, at, set) {
			return set
		}
	}
	return nil
}

func (z *zonePlanner) withinReach(m *endpoint.Marker, at endpoint.NameState, set *endpoint.RecordSet) bool {
	return !z.builtIn(set) && !carriesMarker(at, set) && rankOver(m, at, set) != unranked
}

// belonging says whether a marker is about a name.
type belonging int

const (
	belongs belonging = iota
	elsewhere
	// unsettled: it could be about this name's record or another's, and so owns neither.
	unsettled
)

// belonging decides between the names that a marker can be read as. "a-b" is both the bare marker
// of a-b and the typed marker of b, and a wildcard's replacement may be a name in its own right.
func (z *zonePlanner) belonging(m *endpoint.Marker, name endpoint.Name) belonging {
	var buffer [4]endpoint.Name
	names := buffer[:0]
	for _, reading := range m.Readings {
		if !slices.Contains(names, reading.Name) {
			names = append(names, reading.Name)
		}
	}
	if !slices.Contains(names, name) {
		return elsewhere
	}
	// Only our kin's resources mean anything here.
	names, asked := narrow(names, func(n endpoint.Name) bool { return z.Ownership.mayBecomeOurs(m.Owner) && z.asksFor(m.Resource, n) })
	names, exist := narrow(names, func(n endpoint.Name) bool { return z.couldOwn(m, n) != nil })
	if exist {
		// An object that asks for both has a marker for each, so this one is for the record that has no other.
		names, _ = narrow(names, func(n endpoint.Name) bool { return !z.markedOtherwise(m, n, asked) })
	}
	switch {
	case !slices.Contains(names, name):
		return elsewhere
	case len(names) > 1 && exist:
		return unsettled
	default:
		return belongs
	}
}

// narrow keeps the names that pass. If there is no choice to make, or none passes, it keeps all and reports false.
func narrow(names []endpoint.Name, passes func(endpoint.Name) bool) ([]endpoint.Name, bool) {
	n := 0
	for i := 0; i < len(names) && len(names) > 1; i++ {
		if passes(names[i]) {
			names[n], names[i] = names[i], names[n]
			n++
		}
	}
	if n == 0 {
		return names, false
	}
	return names[:n], true
}

func (z *zonePlanner) asksFor(resource string, name endpoint.Name) bool {
	g := z.wanted(name)
	return g != nil && (slices.ContainsFunc(g.claims, func(e *endpoint.Endpoint) bool { return e.Origin.Resource == resource }) ||
		slices.ContainsFunc(g.problems, func(p *endpoint.Problem) bool { return p.Origin.Resource == resource }))
}

// markedOtherwise reports whether every record that m could own at the name has another marker,
// which names a different owner or resource, or any at all if sameCounts.
func (z *zonePlanner) markedOtherwise(m *endpoint.Marker, name endpoint.Name, sameCounts bool) bool {
	at := z.zone.State.Names[name]
	return !slices.ContainsFunc(at.Sets, func(set endpoint.RecordSet) bool {
		return z.withinReach(m, at, &set) && !slices.ContainsFunc(at.Markers, func(other *endpoint.Marker) bool {
			return other != m && rankOver(other, at, &set) != unranked && (sameCounts || other.Owner != m.Owner || other.Resource != m.Resource)
		})
	})
}

// nearMarker is a marker that may be about the name that is being decided.
type nearMarker struct {
	*endpoint.Marker
	belonging belonging
	// parent is set if the marker is stored in a parent zone.
	parent *zonePlanner
}

// markersFor appends the markers that are, or may be, about the name. It reports false if some
// could be in a zone that has not been read.
func (z *zonePlanner) markersFor(name endpoint.Name, at endpoint.NameState, found []nearMarker) ([]nearMarker, bool) {
	for _, m := range at.Markers {
		if b := z.belonging(m, name); b != elsewhere {
			found = append(found, nearMarker{Marker: m, belonging: b})
		}
	}
	if name != z.zone.Name {
		return found, true
	}
	known := true
	for _, parent := range z.parents() {
		if parent.zone.State == nil {
			known = false
			continue
		}
		for _, m := range parent.zone.State.Names[name].Markers {
			if parent.lends(m, z) {
				found = append(found, nearMarker{Marker: m, parent: parent})
			}
		}
	}
	return found, known
}
