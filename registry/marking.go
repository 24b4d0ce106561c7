package registry

import (
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// marking works out the marker edits of one change.
type marking struct {
	*batch
	drafts  []*draft
	assumes []endpoint.Assumption
}

// draft is a TXT set as the change leaves it. With no values it is deleted.
type draft struct {
	endpoint.RecordSet
	old *endpoint.RecordSet
}

func (m *marking) mark(change *endpoint.Change) error {
	// All removals come first, to make room: siblings change their routing policy together.
	for _, marker := range change.Drop {
		m.remove(marker)
	}
	standing := map[*endpoint.Marker]bool{}
	for _, rc := range change.Records {
		for _, marker := range rc.Markers {
			m.assume(marker.Set.Name, false)
			if standing[marker] = m.says(marker, &rc); !standing[marker] {
				m.remove(marker)
			}
		}
	}
	for _, rc := range change.Records {
		if rc.New != nil {
			if err := m.cover(&rc, standing); err != nil {
				return err
			}
		}
		if rc.Old != nil {
			m.watchForRivals(&rc)
		}
	}
	return nil
}

// says reports whether the marker is already as the change wants it.
func (m *marking) says(marker *endpoint.Marker, rc *endpoint.RecordChange) bool {
	return marker.Owner == m.owner && marker.Resource == rc.Resource &&
		slices.Equal(safeLabels(marker.Labels), safeLabels(labelsFor(marker, rc))) &&
		(marker.Form == endpoint.ZonekeelForm || marker.Set.Routing.Equal(rc.New.Routing))
}

// labelsFor keeps the one label of an old marker that ownership depends on.
func labelsFor(marker *endpoint.Marker, rc *endpoint.RecordChange) []endpoint.Label {
	if value := endpoint.LabelValue(marker.Labels, endpoint.DualStackLabel); value != "" {
		return append(slices.Clip(rc.Labels), endpoint.Label{Key: endpoint.DualStackLabel, Value: value})
	}
	return rc.Labels
}

// cover sees to it that a marker owns the record. One that exists keeps its name and form, so that
// the release of external-dns that wrote it can still read it.
func (m *marking) cover(rc *endpoint.RecordChange, standing map[*endpoint.Marker]bool) error {
	if !plainText(rc.Resource) {
		return fmt.Errorf("the resource %s cannot stand in a marker", endpoint.Quote(rc.Resource))
	}
	record := rc.New
	var owned, typed, old bool
	for _, marker := range rc.Markers {
		standing[marker] = standing[marker] || m.add(marker.Form, marker.Set.Name, rc, labelsFor(marker, rc))
		if standing[marker] {
			owned = true
			typed = typed || reads(marker, record.Name, record.Type)
			old = old || reads(marker, record.Name, endpoint.CNAME)
		}
	}
	if !owned || rc.Old == nil && !typed {
		if !m.addTyped(record.Type, rc) && !m.add(endpoint.ZonekeelForm, m.ownName(m.zone.Name, record), rc, rc.Labels) {
			return fmt.Errorf("there is no room for a marker at %s", m.ownName(m.zone.Name, record))
		}
	}
	if isAliasA(record) && !isAliasA(rc.Old) && !old && m.oldAliases() {
		m.addTyped(endpoint.CNAME, rc)
	}
	return nil
}

// addTyped writes external-dns's marker, unless that could also be read as owning a record that
// has none: the marker of b must not lay claim to a hand-made a-b.
func (m *marking) addTyped(t endpoint.Type, rc *endpoint.RecordChange) bool {
	name := m.markerName(rc.New.Name, t)
	return !slices.ContainsFunc(m.readings(m.zone.Name, name), func(r endpoint.Reading) bool {
		at := m.state.Names[r.Name]
		return r.Name != rc.New.Name && !at.MarkersOnly &&
			slices.ContainsFunc(at.Sets, func(set endpoint.RecordSet) bool { return set.Routing.ID() == rc.New.Routing.ID() && !marked(at, &set) })
	}) && m.add(endpoint.ExternalDNSForm, name, rc, rc.Labels)
}

// marked reports whether the record set carries a marker, or has one of its own type.
func marked(at endpoint.NameState, set *endpoint.RecordSet) bool {
	return slices.ContainsFunc(at.Markers, func(marker *endpoint.Marker) bool {
		return marker.Set.SameKey(set) || marker.SetIdentifier == set.Routing.ID() &&
			(reads(marker, set.Name, set.Type) || isAliasA(set) && reads(marker, set.Name, endpoint.CNAME))
	})
}

// watchForRivals assumes that no marker has appeared that would outrank those that the plan saw.
func (m *marking) watchForRivals(rc *endpoint.RecordChange) {
	types := []endpoint.Type{rc.Old.Type}
	if rc.Adopted {
		types = append(types, endpoint.CNAME, "")
		m.assume(m.ownName(m.zone.Name, rc.Old), true)
	}
	for _, t := range types {
		name := m.markerName(rc.Old.Name, t)
		if m.usable(name) && (rc.Adopted || m.draftAt(setKey{name, rc.Old.Routing.ID()}) == nil) {
			m.assume(name, rc.Adopted)
		}
	}
}

func (m *marking) assume(name endpoint.Name, reread bool) {
	m.assumes = append(m.assumes, endpoint.Assumption{ZoneID: m.zone.ID, Name: name, Sets: m.state.Names[name].Sets, Reread: reread})
}

func (m *marking) usable(name endpoint.Name) bool {
	return name.In(m.zone.Name) && name.CheckLength() == nil
}

func (m *marking) draftAt(key setKey) *draft {
	for _, d := range m.drafts {
		if keyOf(&d.RecordSet) == key {
			return d
		}
	}
	return nil
}

// remove takes the marker out of its set, and leaves the other values there.
func (m *marking) remove(marker *endpoint.Marker) {
	d := m.draftAt(keyOf(marker.Set))
	if d == nil {
		d = &draft{RecordSet: *marker.Set, old: marker.Set}
		m.drafts = append(m.drafts, d)
	}
	d.Values = slices.DeleteFunc(slices.Clone(d.Values), func(value string) bool { return value == marker.Value })
}

// add writes a marker of the record at the name, and reports false if Route 53 would not take it there.
func (m *marking) add(form endpoint.MarkerForm, name endpoint.Name, rc *endpoint.RecordChange, labels []endpoint.Label) bool {
	set := endpoint.RecordSet{Name: name, Type: endpoint.TXT, TTL: endpoint.DefaultTTL}
	if form == endpoint.ExternalDNSForm {
		set.Routing = rc.New.Routing
	}
	if !m.usable(name) || set.Routing.UncheckedPrimary() {
		return false
	}
	d := m.draftAt(keyOf(&set))
	if d != nil {
		set.TTL, set.Values = d.TTL, d.Values
	}
	for _, other := range m.neighbours(name, d) {
		if other.Type == endpoint.CNAME || other.Type == endpoint.TXT && other.Routing.Excludes(set.Routing) {
			return false
		}
		if other.Type == endpoint.TXT && other.Routing.Kind() == endpoint.Weighted {
			set.TTL = other.TTL
		}
	}
	if d == nil {
		d = &draft{}
		m.drafts = append(m.drafts, d)
	}
	set.Values = append(slices.Clip(set.Values), m.value(form, rc.New, rc.Resource, labels))
	d.RecordSet = set
	return true
}

// neighbours returns the record sets that will be at the name, but for one draft.
func (m *marking) neighbours(name endpoint.Name, except *draft) []*endpoint.RecordSet {
	found := slices.Clone(m.incoming[name])
	sets := m.state.Names[name].Sets
	for i := range sets {
		if sets[i].Type != endpoint.TXT || m.draftAt(keyOf(&sets[i])) == nil {
			found = append(found, &sets[i])
		}
	}
	for _, d := range m.drafts {
		if d != except && d.Name == name && len(d.Values) > 0 {
			found = append(found, &d.RecordSet)
		}
	}
	return found
}

func (m *marking) edits() (edits []endpoint.Edit) {
	for _, d := range m.drafts {
		switch {
		case len(d.Values) == 0:
			edits = append(edits, endpoint.Edit{Old: d.old})
		case d.old != nil && d.old.Equal(&d.RecordSet):
			m.assume(d.Name, false)
		default:
			edits = append(edits, endpoint.Edit{Old: d.old, New: &d.RecordSet})
		}
	}
	return edits
}
