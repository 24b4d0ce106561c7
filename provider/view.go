package provider

import (
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// View is what a [Memory] knows of one zone. Each method answers for the moment of its call, and
// sends no request. A zone that the memory does not know is empty and unread.
type View struct {
	memory *Memory
	zoneID string
}

// View returns the view of a zone.
func (m *Memory) View(zoneID string) View { return View{m, zoneID} }

// Revision stands for what a zone was known to hold at some moment. If two revisions of a zone are
// equal, nothing changed between them. The zero value comes before all others.
type Revision struct {
	life    int // a zone that leaves the zone listing and comes back starts a new life
	changes int // in that life
}

// Update is the new content of one name. Sets is empty if nothing is left there, and must not be modified.
type Update struct {
	Name endpoint.Name
	Sets []endpoint.RecordSet
}

// Delta is what changed in a zone after some revision.
type Delta struct {
	// Updates has each name that changed, once.
	Updates []Update
	// Whole says that Updates has all of the zone's names, and replaces whatever was known before.
	Whole bool
	// Revision is the one that the updates lead to.
	Revision Revision
}

// Since returns what changed after a revision, at a cost that follows the number of changes. The
// delta is the whole zone if the revision is zero or too old, or if the zone has been gone since.
func (v View) Since(revision Revision) Delta {
	v.memory.mu.Lock()
	defer v.memory.mu.Unlock()
	return v.zone().since(revision)
}

// ReadAt returns when a name was last read or written. For a name that holds nothing it returns
// the time of the zone's oldest read, which may be earlier.
func (v View) ReadAt(name endpoint.Name) time.Time {
	v.memory.mu.Lock()
	defer v.memory.mu.Unlock()
	z := v.zone()
	if at, exists := z.readAt(name); exists {
		return at
	}
	if !z.ready() {
		return z.firstReadAt
	}
	return z.table.oldest()
}

// Capabilities returns those of the zone's back end. They must not be modified.
func (v View) Capabilities() *endpoint.Capabilities {
	v.memory.mu.Lock()
	defer v.memory.mu.Unlock()
	return v.zone().account.capabilities
}

// zone needs the memory's lock.
func (v View) zone() *zone {
	if z := v.memory.zones[v.zoneID]; z != nil {
		return z
	}
	return newZone(endpoint.Zone{}, &account{capabilities: endpoint.DefaultCapabilities()}, 0)
}
