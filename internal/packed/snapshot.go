package packed

import (
	"bytes"
	"iter"
	"sort"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Snapshot is what a [Zone] held at one moment. It never changes, so it needs no lock. The zero value is empty.
type Snapshot struct{ contents }

// contents is what a zone and a snapshot have in common.
type contents struct {
	order  Order
	blocks []*block // none is empty
	names  int
}

// Len returns the number of names.
func (c contents) Len() int { return c.names }

// At decodes the record sets of a name.
func (s Snapshot) At(name endpoint.Name) []endpoint.RecordSet {
	z := Zone{contents: s.contents}
	return z.At(name)
}

// Has reports whether the name holds anything.
func (s Snapshot) Has(name endpoint.Name) bool {
	return len(s.blocks) > 0 && s.blocks[s.blockFor(name)].index(name) >= 0
}

// All decodes one name after another, in order.
func (c contents) All() iter.Seq2[endpoint.Name, []endpoint.RecordSet] {
	return func(yield func(endpoint.Name, []endpoint.RecordSet) bool) {
		for at := (cursor{blocks: c.blocks}); !at.done(); at.skip(1) {
			if sets := at.sets(); !yield(sets[0].Name, sets) {
				return
			}
		}
	}
}

// blockFor returns the place of the block to which the name belongs. There must be a block.
func (c contents) blockFor(name endpoint.Name) int {
	later := c.blocks[1:]
	return sort.Search(len(later), func(i int) bool { return c.order(endpoint.Name(later[i].name), name) > 0 })
}

// ChangedSince yields, in order, the names whose record sets differ in an earlier snapshot of the
// same zone. It passes over the blocks that the two share.
func (s Snapshot) ChangedSince(earlier Snapshot) iter.Seq[endpoint.Name] {
	return func(yield func(endpoint.Name) bool) {
		if len(s.blocks) > 0 && len(earlier.blocks) > 0 && &s.blocks[0] == &earlier.blocks[0] {
			return
		}
		before := cursor{blocks: earlier.blocks}
		after := cursor{blocks: s.blocks}
		for !before.done() || !after.done() {
			if name, changed := step(&before, &after, s.order); changed && !yield(name) {
				return
			}
		}
	}
}

// step moves past a block that both cursors share, or else past the earlier of their names.
func step(before, after *cursor, order Order) (_ endpoint.Name, changed bool) {
	switch {
	case before.done():
		return after.take(), true
	case after.done():
		return before.take(), true
	case before.blocks[0] == after.blocks[0]:
		before.nextBlock()
		after.nextBlock()
		return "", false
	case before.sameEncoding(after):
		before.skip(1)
		after.skip(1)
		return "", false
	}
	name := after.name()
	switch place := order(before.name(), name); {
	case place < 0:
		return before.take(), true
	case place > 0:
		return after.take(), true
	}
	changed = !after.blocks[0].holds(after.index, name, before.sets())
	before.skip(1)
	after.skip(1)
	return name, changed
}

// cursor is at one entry of the first of its blocks.
type cursor struct {
	blocks []*block
	index  int
}

func (c *cursor) done() bool                 { return len(c.blocks) == 0 }
func (c *cursor) name() endpoint.Name        { return c.blocks[0].nameAt(c.index) }
func (c *cursor) sets() []endpoint.RecordSet { return c.blocks[0].setsAt(c.index) }

func (c *cursor) sameEncoding(other *cursor) bool {
	a := c.blocks[0]
	b := other.blocks[0]
	return a.samples == b.samples && bytes.Equal(a.entry(c.index), b.entry(other.index))
}

// take returns the name and moves on.
func (c *cursor) take() endpoint.Name {
	name := c.name()
	c.skip(1)
	return name
}

// skip moves on by some entries, at most to the start of the next block.
func (c *cursor) skip(entries int) {
	c.index += entries
	if c.index == len(c.blocks[0].slots) {
		c.nextBlock()
	}
}

func (c *cursor) nextBlock() {
	c.blocks = c.blocks[1:]
	c.index = 0
}
