package packed

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// mostInBlock is the number of names at which a block is split in two.
const mostInBlock = 64

// block holds the entries of some neighbouring names, in order. Each entry can be decoded by itself.
type block struct {
	// The sample name is also where the block begins. Only a zone's first block may have names before it.
	samples
	data  []byte
	slots []slot
	// generation is that of the zone when the block was made. A snapshot may share a block of an
	// earlier generation, so only its stamps may change.
	generation int
}

// slot has the fields of a [Stamp] beside the end of its entry, which leaves no padding. A snapshot reads only end.
type slot struct {
	readAt int64
	round  int32
	end    int32
}

func newBlock(first endpoint.Name, generation int) *block {
	return &block{samples: samples{name: strings.Clone(string(first))}, generation: generation}
}

func (b *block) start(i int) int32 {
	if i == 0 {
		return 0
	}
	return b.slots[i-1].end
}

func (b *block) entry(i int) []byte { return b.data[b.start(i):b.slots[i].end] }

func (b *block) nameAt(i int) endpoint.Name {
	d := decoder{b.samples, b.entry(i)}
	return d.readName()
}

func (b *block) setsAt(i int) []endpoint.RecordSet {
	d := decoder{b.samples, b.entry(i)}
	return d.readSets(d.readName())
}

// index returns the place of a name, or -1. It compares encoded names, and so decodes nothing.
func (b *block) index(name endpoint.Name) int {
	var buffer [128]byte
	sample := b.name
	encoded := appendText(buffer[:0], &sample, string(name))
	for i := range b.slots {
		if bytes.HasPrefix(b.entry(i), encoded) {
			return i
		}
	}
	return -1
}

// search returns the place of the first name that does not come before the given one.
func (b *block) search(name endpoint.Name, order Order) int {
	count := len(b.slots)
	// A listing adds each name after the last.
	if count == 0 || order(b.nameAt(count-1), name) < 0 {
		return count
	}
	return sort.Search(count, func(i int) bool { return order(b.nameAt(i), name) >= 0 })
}

// holds reports whether an entry has exactly these record sets, in this order.
func (b *block) holds(i int, name endpoint.Name, sets []endpoint.RecordSet) bool {
	var buffer [512]byte
	return bytes.Equal(b.entry(i), appendEntry(buffer[:0], b.samples, name, sets))
}

// insert adds an empty slot, which replace then fills.
func (b *block) insert(i int) {
	b.slots = slices.Insert(b.slots, i, slot{end: b.start(i)})
}

// replace changes an entry. With no record sets, the entry is removed.
func (b *block) replace(i int, name endpoint.Name, sets []endpoint.RecordSet) {
	var buffer [512]byte
	var entry []byte
	if len(sets) > 0 {
		b.samples = b.completedFrom(sets)
		entry = appendEntry(buffer[:0], b.samples, name, sets)
	}
	growth := int32(len(entry) - len(b.entry(i))) //nolint:gosec // No name holds 2 GiB.
	b.data = slices.Replace(b.data, int(b.start(i)), int(b.slots[i].end), entry...)
	for j := i; j < len(b.slots); j++ {
		b.slots[j].end += growth
	}
	if len(sets) == 0 {
		b.slots = slices.Delete(b.slots, i, i+1)
	}
}

func (b *block) clone(generation int) *block {
	return &block{samples: b.samples, data: slices.Clone(b.data), slots: slices.Clone(b.slots), generation: generation}
}

// part returns a block with some of the entries, encoded against samples of their own.
func (b *block) part(from, to int) *block {
	part := newBlock(b.nameAt(from), b.generation)
	part.slots = slices.Clone(b.slots[from:to])
	data := make([]byte, 0, len(b.data))
	for i := range part.slots {
		sets := b.setsAt(from + i)
		part.samples = part.completedFrom(sets)
		data = appendEntry(data, part.samples, sets[0].Name, sets)
		part.slots[i].end = int32(len(data)) //nolint:gosec // No block holds 2 GiB.
	}
	part.data = slices.Clone(data)
	return part
}
