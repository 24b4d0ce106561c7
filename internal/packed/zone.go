// Package packed stores the record sets of a zone in little memory, and gives them back exactly as
// they were spelled.
//
// Names are kept in order, in blocks of a few dozen. Neighbouring names and their values are much
// alike, so each string is stored as its difference from a sample in its block. A general compressor
// would have to unpack a block for each lookup and pack it again for each write. Here one name is
// found, compared or replaced without decoding any other.
package packed

import (
	"iter"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Order compares two names.
type Order func(a, b endpoint.Name) int

// Stamp says when a name was last seen.
type Stamp struct {
	// ReadAt is in Unix nanoseconds, which take a third of the room of a time.Time.
	ReadAt int64
	// Round is the number of a round through the zone.
	Round int32
}

// Zone is the record sets of a zone, with a stamp for each name. It is not safe for concurrent use.
type Zone struct {
	contents
	// shared says that a snapshot has the slice of blocks.
	shared bool
	// generation rises with the first change after a snapshot.
	generation int
	// recent is the place of the block that was used last. The names of a page lie side by side.
	recent int
}

// New returns an empty zone that keeps its names in the given order.
func New(order Order) *Zone { return &Zone{contents: contents{order: order}} }

// Snapshot returns what the zone holds now. It copies nothing.
func (z *Zone) Snapshot() Snapshot {
	z.shared = true
	return Snapshot{z.contents}
}

// recentBlockFor is blockFor, but tries the block that was used last before it searches.
func (z *Zone) recentBlockFor(name endpoint.Name) int {
	beginsAfter := func(at int) bool {
		return at >= len(z.blocks) || at > 0 && z.order(endpoint.Name(z.blocks[at].name), name) > 0
	}
	if beginsAfter(z.recent) || !beginsAfter(z.recent+1) {
		z.recent = z.blockFor(name)
	}
	return z.recent
}

// find returns the name's block and its place there, which is -1 if the name holds nothing.
func (z *Zone) find(name endpoint.Name) (*block, int) {
	if len(z.blocks) == 0 {
		return nil, -1
	}
	b := z.blocks[z.recentBlockFor(name)]
	return b, b.index(name)
}

// At decodes the record sets of a name.
func (z *Zone) At(name endpoint.Name) []endpoint.RecordSet {
	b, i := z.find(name)
	if i < 0 {
		return nil
	}
	return b.setsAt(i)
}

// Holds reports whether the name has exactly these record sets, in this order. It decodes nothing.
func (z *Zone) Holds(name endpoint.Name, sets []endpoint.RecordSet) bool {
	b, i := z.find(name)
	if i < 0 {
		return len(sets) == 0
	}
	return b.holds(i, name, sets)
}

// Put replaces the record sets of a name, which must all have that name. It keeps no reference to them.
func (z *Zone) Put(name endpoint.Name, sets []endpoint.RecordSet) {
	if z.shared {
		z.blocks = slices.Clone(z.blocks)
		z.generation++
		z.shared = false
	}
	if len(z.blocks) == 0 {
		z.blocks = []*block{newBlock(name, z.generation)}
	}
	at := z.recentBlockFor(name)
	if z.blocks[at].generation != z.generation {
		z.blocks[at] = z.blocks[at].clone(z.generation)
	}
	b := z.blocks[at]
	z.names -= len(b.slots)
	i := b.index(name)
	if i < 0 {
		i = b.search(name, z.order)
		b.insert(i)
	}
	b.replace(i, name, sets)
	z.names += len(b.slots)

	switch len(b.slots) {
	case 0:
		z.blocks = slices.Delete(z.blocks, at, at+1)
	case mostInBlock:
		z.blocks = slices.Replace(z.blocks, at, at+1, b.part(0, mostInBlock/2), b.part(mostInBlock/2, mostInBlock))
	}
}

// StampOf returns the stamp of a name, and false if the name holds nothing.
func (z *Zone) StampOf(name endpoint.Name) (Stamp, bool) {
	b, i := z.find(name)
	if i < 0 {
		return Stamp{}, false
	}
	return Stamp{ReadAt: b.slots[i].readAt, Round: b.slots[i].round}, true
}

// Advance raises each field of a name's stamp to that of the given one, if the name holds anything.
func (z *Zone) Advance(name endpoint.Name, to Stamp) {
	if b, i := z.find(name); i >= 0 {
		s := &b.slots[i]
		s.readAt = max(s.readAt, to.ReadAt)
		s.round = max(s.round, to.Round)
	}
}

// SeenBefore returns the names that were last seen in an earlier round than the given one.
func (z *Zone) SeenBefore(round int32) []endpoint.Name {
	var names []endpoint.Name
	for _, b := range z.blocks {
		for i := range b.slots {
			if b.slots[i].round < round {
				names = append(names, b.nameAt(i))
			}
		}
	}
	return names
}

// NamesBefore estimates how many names come before the given one.
func (z *Zone) NamesBefore(name endpoint.Name) int {
	if len(z.blocks) == 0 {
		return 0
	}
	at := z.recentBlockFor(name)
	return at*z.names/len(z.blocks) + z.blocks[at].search(name, z.order)
}

// NamesFrom yields the names in order, from the given one or else the next. An empty name is the
// start of the zone. The zone must not change meanwhile.
func (z *Zone) NamesFrom(from endpoint.Name) iter.Seq[endpoint.Name] {
	return func(yield func(endpoint.Name) bool) {
		c := cursor{blocks: z.blocks}
		if from != "" && len(z.blocks) > 0 {
			c.blocks = z.blocks[z.blockFor(from):]
			c.skip(c.blocks[0].search(from, z.order))
		}
		for !c.done() && yield(c.name()) {
			c.skip(1)
		}
	}
}
