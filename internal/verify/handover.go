package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// checkMarkForOther allows a marker in another owner's name only for a record that stays as it is,
// and that we took from that owner, or that it took back from us.
func (c *Checker) checkMarkForOther(record endpoint.RecordChange) error {
	p := &c.facts.Permissions
	set := record.Set()
	if record.Action() != endpoint.Mark {
		return fmt.Errorf("the %s record of %s would change in the name of owner %s", set.Type, set.Name, endpoint.Quote(record.Owner))
	}
	for _, m := range c.markersOf(set) {
		if m.Owner == p.OwnerID && endpoint.LabelValue(m.Labels, "taken-from") == record.Owner {
			return c.checkRecord(record.Edit)
		}
		barsUs := func(l endpoint.Label) bool {
			return strings.HasPrefix(l.Key, "taken-back-from") && l.Value == p.OwnerID
		}
		tookBack := m.Owner == record.Owner && slices.ContainsFunc(m.Labels, barsUs)
		if tookBack && slices.Contains(p.AllowTakeFrom, m.Owner) {
			return nil
		}
	}
	return fmt.Errorf("the %s record of %s would be marked for owner %s, with which it has not changed hands",
		set.Type, set.Name, endpoint.Quote(record.Owner))
}

// staysWithOwner reports whether the write puts the marker back in the name of the same owner.
func staysWithOwner(w *endpoint.Write, m *endpoint.Marker) bool {
	return slices.ContainsFunc(w.Change.Records, func(record endpoint.RecordChange) bool {
		return record.Owner != "" && record.Owner == m.Owner && slices.Contains(record.Markers, m)
	})
}
