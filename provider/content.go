package provider

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// shortestLog is how many changes are logged for a zone that is small or that nobody follows.
const shortestLog = 1000

// content is the remembered record sets of one zone. A slice of record sets is replaced, never
// modified, so it can be handed out.
type content struct {
	order   func(a, b endpoint.Name) int
	entries []entry // sorted by order
	count   int     // of record sets
	// sweepNumber counts the sweeps through the zone.
	sweepNumber int

	revision Revision
	// log has the name of each of the latest changes, oldest first.
	log []endpoint.Name
	// followed says that a consumer has been given a revision, and may ask what changed since.
	followed bool
	// reads counts the reads that are under way. Each needs the log back to its start.
	reads int
}

type entry struct {
	sets        []endpoint.RecordSet // never empty
	sweepNumber int                  // of the sweep in which the name was last read or written
	readAt      int64                // when that was, in Unix nanoseconds, which take a third of the room of a time.Time
}

func (e *entry) name() endpoint.Name { return e.sets[0].Name }

func (c *content) find(name endpoint.Name) (int, bool) {
	return slices.BinarySearchFunc(c.entries, name, func(e entry, name endpoint.Name) int { return c.order(e.name(), name) })
}

// setsBefore estimates how many record sets come before the name.
func (c *content) setsBefore(name endpoint.Name) int {
	namesBefore, _ := c.find(name)
	return namesBefore * c.count / max(len(c.entries), 1)
}

func (c *content) at(name endpoint.Name) []endpoint.RecordSet {
	if i, ok := c.find(name); ok {
		return c.entries[i].sets
	}
	return nil
}

// readAt returns when a name was last read or written, and false if it holds nothing.
func (c *content) readAt(name endpoint.Name) (time.Time, bool) {
	i, found := c.find(name)
	if !found {
		return time.Time{}, false
	}
	return time.Unix(0, c.entries[i].readAt), true
}

// noteReadAt notes that what the names hold was seen at the given time.
func (c *content) noteReadAt(names []endpoint.Name, at time.Time) {
	for _, name := range names {
		if i, found := c.find(name); found {
			c.entries[i].readAt = max(c.entries[i].readAt, at.UnixNano())
		}
	}
}

// put replaces a name's record sets, and reports whether that changed anything.
func (c *content) put(name endpoint.Name, sets []endpoint.RecordSet) bool {
	i, found := c.find(name)
	var old []endpoint.RecordSet
	if found {
		old = c.entries[i].sets
		c.entries[i].sweepNumber = c.sweepNumber
	}
	switch {
	case sameListing(old, sets):
		return false
	case len(sets) == 0:
		c.entries = slices.Delete(c.entries, i, i+1)
	case found:
		c.entries[i].sets = slices.Clone(sets)
	default:
		c.entries = slices.Insert(c.entries, i, entry{sets: slices.Clone(sets), sweepNumber: c.sweepNumber})
	}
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
	first := 0
	if l.from != "" {
		first, _ = c.find(l.from)
	}
	var gone []endpoint.Name
	for _, e := range c.entries[first:] {
		name := e.name()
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

// forgetUnmet forgets the names that a whole sweep did not meet. Only those whose place in the order
// is uncertain get this far: merge removes the others.
func (c *content) forgetUnmet() {
	for _, e := range slices.Backward(c.entries) {
		if e.sweepNumber < c.sweepNumber {
			c.put(e.name(), nil)
		}
	}
}

// logChange starts a new revision. The log is no longer than the zone has names, because a consumer
// that is further behind than that can take the whole zone as cheaply.
func (c *content) logChange(name endpoint.Name) {
	c.revision.changes++
	c.log = append(c.log, name)
	keep := shortestLog
	if c.followed {
		keep = max(keep, len(c.entries))
	}
	if c.reads == 0 && len(c.log) > keep {
		c.log = c.log[len(c.log)-keep:]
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

func (c *content) shareRevision() Revision {
	c.followed = true
	return c.revision
}

func (c *content) since(revision Revision) Delta {
	names, ok := c.changedSince(revision)
	delta := Delta{Whole: !ok, Revision: c.shareRevision()}
	if delta.Whole {
		delta.Updates = make([]Update, len(c.entries))
		for i, e := range c.entries {
			delta.Updates[i] = Update{e.name(), e.sets}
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
