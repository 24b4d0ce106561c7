package verify

import (
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// checkOwnership refuses to change a record or a marker that is not ours and may not be taken.
func (c *Checker) checkOwnership(w *endpoint.Write) error {
	if c.facts.Permissions.OwnerID == "" {
		return nil
	}
	// A record that only gets a new marker is not among the write's edits, but is being taken all the same.
	var edits []endpoint.Edit
	for _, record := range w.Change.Records {
		if record.Owner == "" {
			edits = append(edits, record.Edit)
		} else if err := c.checkMarkForOther(record); err != nil {
			return err
		}
	}
	for _, edit := range append(edits, w.Edits...) {
		if edit.Old == nil {
			continue
		}
		var err error
		if markers := c.markersIn(edit.Old.Name, edit.Old); len(markers) > 0 {
			err = c.checkMarkerEdit(w, edit, markers)
		} else {
			err = c.checkRecord(edit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkMarkerEdit allows a TXT set with markers to lose only markers, and only those that we may take.
func (c *Checker) checkMarkerEdit(w *endpoint.Write, edit endpoint.Edit, markers []*endpoint.Marker) error {
	for _, value := range edit.Old.Values {
		if edit.New != nil && slices.Contains(edit.New.Values, value) {
			continue
		}
		i := slices.IndexFunc(markers, func(m *endpoint.Marker) bool { return m.Value == value })
		if i < 0 {
			return fmt.Errorf("the TXT record of %s would lose the value %s, which is not a marker", edit.Old.Name, endpoint.Quote(value))
		}
		adoptsAsItIs := func(record endpoint.RecordChange) bool { return c.mayAdoptAsItIs(record.Edit) }
		adopted := c.isAccelerators(markers[i]) && slices.ContainsFunc(w.Change.Records, adoptsAsItIs)
		if !adopted && !c.mayTake(w.Name, markers[i].Owner) && !staysWithOwner(w, markers[i]) {
			return fmt.Errorf("the marker at %s belongs to owner %s", edit.Old.Name, endpoint.Quote(markers[i].Owner))
		}
	}
	return nil
}

// checkRecord allows a record to change if a marker that we may take could own it, or if it may be
// adopted. Another owner's marker that names exactly this record outranks both, unless ours does too.
func (c *Checker) checkRecord(edit endpoint.Edit) error {
	set := edit.Old
	matching := c.mayAdoptAsItIs(edit)
	permitted := false
	var stranger *endpoint.Marker
	for _, m := range c.markersOf(set) {
		exact := slices.Contains(m.Readings, endpoint.Reading{Name: set.Name, Type: set.Type})
		switch {
		case c.mayTake(set.Name, m.Owner) && exact:
			return nil
		case c.mayTake(set.Name, m.Owner), matching && c.isAccelerators(m):
			permitted = true
		case exact && c.onlyAbout(m, set.Name):
			stranger = m
		}
	}
	if stranger != nil {
		return fmt.Errorf("the %s record of %s belongs to owner %s", set.Type, set.Name, endpoint.Quote(stranger.Owner))
	}
	if !permitted && !matching && !c.mayAdopt(set.Name) {
		return fmt.Errorf("the %s record of %s has no marker of ours", set.Type, set.Name)
	}
	return nil
}

// markersIn returns the markers among the values of a record set at the name.
func (c *Checker) markersIn(name endpoint.Name, set *endpoint.RecordSet) []*endpoint.Marker {
	var found []*endpoint.Marker
	for _, m := range c.facts.State.Names[name].Markers {
		// A value that only looks encrypted may be an ordinary record's.
		if m.Set.SameKey(set) && m.Form != endpoint.SealedForm {
			found = append(found, m)
		}
	}
	return found
}

// markersOf returns the markers that can be read as owning the record set.
func (c *Checker) markersOf(set *endpoint.RecordSet) []*endpoint.Marker {
	markers := slices.Clone(c.facts.State.Names[set.Name].Markers)
	if set.Name == c.facts.Zone.Name {
		markers = append(markers, c.facts.ApexMarkers...)
	}
	namesSet := func(r endpoint.Reading) bool {
		// Older releases of external-dns marked an alias as a CNAME, or with no type at all.
		olderForm := r.Type == "" || r.Type.IsAddress() && set.Alias != nil
		return r.Name == set.Name && (r.Type == set.Type || olderForm)
	}
	return slices.DeleteFunc(markers, func(m *endpoint.Marker) bool {
		return m.SetIdentifier != set.Routing.ID() || !slices.ContainsFunc(m.Readings, namesSet)
	})
}

// onlyAbout reports whether the marker is stored in this zone and can be about no other name's record.
func (c *Checker) onlyAbout(m *endpoint.Marker, name endpoint.Name) bool {
	if slices.Contains(c.facts.ApexMarkers, m) {
		return false
	}
	for _, reading := range m.Readings {
		if reading.Name == name {
			continue
		}
		// If we may take from the marker's owner, a claim on the other name can make it that name's marker.
		if slices.Contains(c.facts.Permissions.AllowTakeFrom, m.Owner) && len(c.facts.Claims[reading.Name]) > 0 {
			return false
		}
		isRecord := func(set endpoint.RecordSet) bool { return !set.SameKey(m.Set) }
		if slices.ContainsFunc(c.facts.State.Names[reading.Name].Sets, isRecord) {
			return false
		}
	}
	return true
}

// mayTake reports whether we may change what an owner has at the name.
func (c *Checker) mayTake(name endpoint.Name, owner string) bool {
	p := &c.facts.Permissions
	claims := c.facts.Claims[name]
	switch {
	case owner == p.OwnerID:
		return true
	case owner == "" || len(claims) == 0:
		return false
	case owner == p.MigrateFrom:
		return true
	case owner == endpoint.AcceleratorOwner(p.ClusterName):
		return c.mayAdopt(name)
	default:
		asked := slices.ContainsFunc(claims, func(claim *endpoint.Endpoint) bool { return claim.Origin.TakeFrom == owner })
		return asked && slices.Contains(p.AllowTakeFrom, owner)
	}
}
