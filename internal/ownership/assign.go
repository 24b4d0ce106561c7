package ownership

import (
	"cmp"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
)

// AssignMarkers returns the change that makes these edits of the name's records. It adds which
// markers are to own each record, which markers go, and what has to be read again before the write.
func (o *Owners) AssignMarkers(edits []endpoint.RecordChange) endpoint.Change {
	displaced := o.displacedMarkers(edits)
	editable := o.editableMarkers(edits)
	reusable := slices.DeleteFunc(slices.Clone(editable), func(m *Marker) bool { return slices.Contains(displaced, m) })

	change := endpoint.Change{Name: o.Name, Records: slices.Concat(edits, o.markAgain(edits, displaced))}
	for i := range change.Records {
		rc := &change.Records[i]
		rc.OldMarker = o.markerOf(rc.Old)
		if rc.New != nil {
			staysWithHolder := func(m *Marker) bool { return m.Resource != rc.Resource && o.namesHolderOfUntouched(m, edits) }
			rc.Markers = o.markersToOwn(rc.Edit, slices.DeleteFunc(slices.Clone(reusable), staysWithHolder))
		}
	}
	for _, m := range editable {
		if slices.Contains(displaced, m) || o.isSpent(m, change.Records) {
			change.Drop = append(change.Drop, m.Marker)
		}
	}
	change.Assumes = o.assumptions(change)
	return change
}

// markerOf returns the marker that owns one of the name's record sets, or nil.
func (o *Owners) markerOf(set *endpoint.RecordSet) *endpoint.Marker {
	for _, r := range o.Records {
		if r.Set == set && r.Marker != nil {
			return r.Marker.Marker
		}
	}
	return nil
}

// displacedMarkers returns the markers whose TXT set has to make way for a CNAME or a TXT record.
func (o *Owners) displacedMarkers(edits []endpoint.RecordChange) []*Marker {
	var displaced []*Marker
	for _, r := range o.Records {
		if r.Carrier && r.Marker != nil && touches(edits, &r) {
			displaced = append(displaced, r.Marker)
		}
	}
	return displaced
}

// touches reports whether the edits change the record or, if it carries markers, need its place.
func touches(edits []endpoint.RecordChange, r *Record) bool {
	return slices.ContainsFunc(edits, func(rc endpoint.RecordChange) bool {
		return rc.Old == r.Set || r.Carrier && rc.New != nil && recordset.Clash(rc.New, r.Set)
	})
}

// editableMarkers returns the markers that the change may rewrite or drop.
func (o *Owners) editableMarkers(edits []endpoint.RecordChange) []*Marker {
	var editable []*Marker
	for i := range o.Markers {
		m := &o.Markers[i]
		if m.Parent == nil && o.IsOurs(m) || m.Certain() && o.takesOver(m, edits) {
			editable = append(editable, m)
		}
	}
	return editable
}

// takesOver reports whether the edits take a record of the marker's owner, or create one that the
// marker would own. The plan makes such edits only where it has the permission.
func (o *Owners) takesOver(m *Marker, edits []endpoint.RecordChange) bool {
	for _, r := range o.Records {
		if r.Marker != nil && r.Marker.Owner == m.Owner && r.ID() == m.SetIdentifier && touches(edits, &r) {
			return true
		}
	}
	if m.Form == endpoint.AcceleratorForm || !o.Zone.Rules.MayBecomeOurs(m.Owner) {
		return false
	}
	return slices.ContainsFunc(edits, func(rc endpoint.RecordChange) bool { return rc.Old == nil && o.MarkerFor(rc.New) == m })
}

// markAgain returns an edit that writes a new marker for each of our records that stays while its marker is displaced.
func (o *Owners) markAgain(edits []endpoint.RecordChange, displaced []*Marker) []endpoint.RecordChange {
	var marks []endpoint.RecordChange
	for _, r := range o.Records {
		if r.Ours && !r.Carrier && slices.Contains(displaced, r.Marker) && !touches(edits, &r) {
			marks = append(marks, endpoint.RecordChange{
				Edit:     endpoint.Edit{Old: r.Set, New: r.Set},
				Origin:   o.OriginOf(r.Holder()),
				Resource: r.Holder(),
				Labels:   WithNotes(r.Marker.Labels, r.Marker.Notes()),
			})
		}
	}
	return marks
}

// namesHolderOfUntouched reports whether the marker says who holds an address record that the edits leave alone.
// The marker of a dual-stack alias can do so for one address family while the other changes hands.
func (o *Owners) namesHolderOfUntouched(m *Marker, edits []endpoint.RecordChange) bool {
	return m.Resource != "" && slices.ContainsFunc(o.Records, func(r Record) bool {
		return r.Marker == m && r.Ours && r.Set.Type.IsAddress() && !touches(edits, &r)
	})
}

// markersToOwn returns those of the markers that are to own a record set after its edit.
func (o *Owners) markersToOwn(edit endpoint.Edit, markers []*Marker) []*endpoint.Marker {
	var owning []*endpoint.Marker
	for _, m := range markers {
		r := rankOver(m.Marker, o.at, edit.New)
		writtenForCNAME := r == byOldAliasType && edit.Old == nil
		if r != unranked && r != byAccelerator && !writtenForCNAME && !m.Ambiguous {
			owning = append(owning, m.Marker)
		}
	}
	return owning
}

// isSpent reports whether the edits take away the last thing that a marker was written for.
func (o *Owners) isSpent(m *Marker, edits []endpoint.RecordChange) bool {
	owns := func(set *endpoint.RecordSet) bool { return set != nil && couldOwn(m.Marker, o.at, set) }
	ownsUntouched := func(r Record) bool { return !r.Carrier && owns(r.Set) && !touches(edits, &r) }
	assigned := func(rc endpoint.RecordChange) bool { return slices.Contains(rc.Markers, m.Marker) }
	if o.Zone.neededByChild(m.Marker, o.Name) || slices.ContainsFunc(o.Records, ownsUntouched) || slices.ContainsFunc(edits, assigned) {
		return false
	}
	return slices.ContainsFunc(edits, func(rc endpoint.RecordChange) bool {
		if rc.Owner != "" {
			return false // The record's owner tidies up for itself.
		}
		if m.Ambiguous {
			// Left behind, it would come to own the other name's record, which may be anybody's.
			return owns(rc.Old) && !owns(rc.New)
		}
		return rc.Old != nil && rc.Old.Routing.ID() == m.SetIdentifier
	})
}

// assumptions returns the names that the change relies on, and whose change its own edits would not notice.
func (o *Owners) assumptions(change endpoint.Change) []endpoint.Assumption {
	var assumes []endpoint.Assumption
	for _, rc := range change.Records {
		if rc.Old == nil {
			continue
		}
		m := o.Record(rc.Old.Type, rc.Old.Routing.ID()).Marker
		if m != nil && !slices.Contains(change.Drop, m.Marker) {
			assumes = append(assumes, cmp.Or(m.Parent, o.Zone).Assume(m.Set.Name, false))
		}
	}
	for _, m := range change.Drop {
		set := o.Zone.recordFor(m, o.Name)
		if set == nil || rankOver(m, o.at, set) == byDualStack {
			assumes = append(assumes, o.Zone.AssumeOrphan(m)...)
		}
	}
	return assumes
}
