package provider

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/packed"
)

// shortestLog is how many changes are logged for a zone that is small or that nobody follows.
const shortestLog = 1000

// content is the remembered record sets of one zone.
type content struct {
	order func(a, b endpoint.Name) int
	// names has the record sets. The stamp of a name says when it was last read or written, and in which round.
	names *packed.Zone
	count int // of record sets
	// roundNumber counts the rounds, in each of which every page is read.
	roundNumber int32

	revision Revision
	// log has the name of each of the latest changes, oldest first.
	log []endpoint.Name
	// followed says that a consumer has been given a revision, and may ask what changed since.
	followed bool
	// reads counts the reads that are under way. Each needs the log back to its start.
	reads int
}

func newContent(order func(a, b endpoint.Name) int, life int) content {
	return content{order: order, names: packed.New(order), revision: Revision{life: life}}
}

// setsBefore estimates how many record sets come before the name.
func (c *content) setsBefore(name endpoint.Name) int {
	return c.names.NamesBefore(name) * c.count / max(c.names.Len(), 1)
}

// at decodes the record sets of a name.
func (c *content) at(name endpoint.Name) []endpoint.RecordSet { return c.names.At(name) }

// readAt returns when a name was last read or written, and false if it holds nothing.
func (c *content) readAt(name endpoint.Name) (time.Time, bool) {
	stamp, found := c.names.StampOf(name)
	if !found {
		return time.Time{}, false
	}
	return time.Unix(0, stamp.ReadAt), true
}

// noteReadAt notes that what the names hold was seen at the given time, and in this round.
func (c *content) noteReadAt(names []endpoint.Name, at time.Time) {
	for _, name := range names {
		c.names.Advance(name, packed.Stamp{ReadAt: at.UnixNano(), Round: c.roundNumber})
	}
}

// put replaces a name's record sets, and reports whether that changed anything.
func (c *content) put(name endpoint.Name, sets []endpoint.RecordSet) bool {
	if c.names.Holds(name, sets) {
		return false
	}
	old := c.at(name)
	if sameListing(old, sets) {
		return false
	}
	c.names.Put(name, sets)
	c.count += len(sets) - len(old)
	c.logChange(name)
	return true
}

// commit takes in edits that the back end has confirmed.
func (c *content) commit(edits []endpoint.Edit) {
	for _, edit := range edits {
		set := edit.Set()
		sets := slices.DeleteFunc(slices.Clone(c.at(set.Name)), func(r endpoint.RecordSet) bool { return r.SameKey(set) })
		if edit.New != nil {
			sets = append(sets, *edit.New)
		}
		if !c.put(set.Name, sets) {
			// A page has shown the edit already, but an older page must still not undo it.
			c.logChange(set.Name)
		}
		c.noteReadAt([]endpoint.Name{set.Name}, time.Now())
	}
}

// merge takes in a listing. It leaves alone the newer names, which a write or another read changed
// while the listing was on its way.
func (c *content) merge(l listing, newer map[endpoint.Name]bool) {
	var gone []endpoint.Name
	for name := range c.names.NamesFrom(l.from) {
		if name != l.from && !l.contains(name, c.order) {
			break
		}
		if l.sets[name] == nil && l.covers(name) {
			gone = append(gone, name)
		}
	}
	for _, name := range append(gone, l.names...) {
		if !newer[name] {
			c.put(name, l.sets[name])
		}
	}
}

// forgetUnmet forgets the names that a whole round did not meet. Only those whose place in the order
// is uncertain get this far: merge removes the others.
func (c *content) forgetUnmet() {
	for _, name := range c.names.SeenBefore(c.roundNumber) {
		c.put(name, nil)
	}
}

// logChange starts a new revision. The log is no longer than the zone has names, because a consumer
// that is further behind than that can take the whole zone as cheaply.
func (c *content) logChange(name endpoint.Name) {
	c.revision.changes++
	c.log = append(c.log, name)
	keep := shortestLog
	if c.followed {
		keep = max(keep, c.names.Len())
	}
	if c.reads == 0 && len(c.log) > keep {
		wasLong := len(c.log) > 2*keep
		c.log = c.log[len(c.log)-keep:]
		if wasLong {
			c.log = slices.Clone(c.log) // This frees the names that overlapping reads had to keep.
		}
	}
}

// changedSince returns the names that changed after a revision, if the log reaches back that far.
func (c *content) changedSince(revision Revision) (map[endpoint.Name]bool, bool) {
	behind := c.revision.changes - revision.changes
	sameLife := revision.life == c.revision.life && revision.life != 0
	if !sameLife || behind < 0 || behind > len(c.log) {
		return nil, false
	}
	return setOf(c.log[len(c.log)-behind:]), true
}

func (c *content) since(revision Revision) Delta {
	names, ok := c.changedSince(revision)
	c.followed = true
	delta := Delta{Whole: !ok, Revision: c.revision}
	if delta.Whole {
		delta.Updates = make([]Update, 0, c.names.Len())
		for name, sets := range c.names.All() {
			delta.Updates = append(delta.Updates, Update{name, sets})
		}
	}
	for name := range names {
		delta.Updates = append(delta.Updates, Update{name, c.at(name)})
	}
	return delta
}

// accepts reports whether the zone holds what the edits expect to find.
func (c *content) accepts(edits []endpoint.Edit) bool {
	return !slices.ContainsFunc(edits, func(edit endpoint.Edit) bool {
		return !sameSpelling(withKey(c.at(edit.Set().Name), edit.Set()), edit.Old)
	})
}

// shows reports whether the zone is as the edits leave it.
func (c *content) shows(edits []endpoint.Edit) bool {
	return !slices.ContainsFunc(edits, func(edit endpoint.Edit) bool {
		return !withKey(c.at(edit.Set().Name), edit.Set()).Equal(edit.New)
	})
}

// sameListing compares two views of one name, down to the spelling that a delete has to repeat.
func sameListing(a, b []endpoint.RecordSet) bool {
	for i := range a {
		if !sameSpelling(&a[i], withKey(b, &a[i])) {
			return false
		}
	}
	return len(a) == len(b)
}

// sameSpelling is like [endpoint.RecordSet.Equal], but the values must also be spelled alike, in any order.
func sameSpelling(a, b *endpoint.RecordSet) bool {
	if !a.Equal(b) {
		return false
	}
	if a == nil || slices.Equal(a.Values, b.Values) {
		return true
	}
	return slices.Equal(slices.Sorted(slices.Values(a.Values)), slices.Sorted(slices.Values(b.Values)))
}

// withKey returns the one of the sets that has the same name, type and set identifier as like, or nil.
func withKey(sets []endpoint.RecordSet, like *endpoint.RecordSet) *endpoint.RecordSet {
	for i := range sets {
		if sets[i].SameKey(like) {
			return &sets[i]
		}
	}
	return nil
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
