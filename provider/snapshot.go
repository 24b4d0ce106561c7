package provider

import (
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/packed"
)

// Snapshot is what was known of a zone at one moment. It never changes, and costs next to nothing to take.
type Snapshot struct {
	// Names has the record sets, which are decoded on demand.
	Names packed.Snapshot
	// Whole says that the whole zone had been read.
	Whole bool

	life    int
	covered coverage
}

// Snapshot returns what is known of the zone now.
func (v View) Snapshot() Snapshot {
	v.memory.mu.Lock()
	defer v.memory.mu.Unlock()
	z := v.zone()
	return Snapshot{Names: z.names.Snapshot(), Whole: z.ready(), life: z.revision.life, covered: z.covered}
}

// Continues reports whether the zone has not been gone since an earlier snapshot.
func (s Snapshot) Continues(earlier Snapshot) bool { return s.life == earlier.life }

// HasRead reports whether it is known what a name holds, which may be nothing. That is so for every
// name once the whole zone has been read, and before then for the names that some page has covered.
func (s Snapshot) HasRead(name endpoint.Name) bool {
	return s.Whole || s.covered.covers(name) || s.Names.Has(name)
}

// FirstUnread returns the name at which to read on, in order to know all the names from one up to,
// but not including, the next. It returns "" if they are known.
func (s Snapshot) FirstUnread(from, next endpoint.Name) endpoint.Name {
	if s.Whole {
		return ""
	}
	return s.covered.firstGap(nameRange{from, next})
}
