package tracker

import "slices"

// sequence is a list that grows at its end, loses values anywhere, and is cheap to copy. Values are
// added and removed in runs. Each run has a serial number, which is higher than that of any earlier run.
type sequence[T any] struct {
	values []T
	// serials has the serial number of each value's run, so it is sorted.
	serials []uint64
	// gaps are the places of the runs that have been removed, in order.
	gaps []gap
}

type gap struct{ start, end int }

// valuesPerGap is the least mean distance between gaps. It keeps a copy as quick as that of one
// slice, and spreads the cost of closing the gaps over many removals.
const valuesPerGap = 256

// add appends a run, which may be empty.
func (s *sequence[T]) add(serial uint64, run []T) {
	s.values = append(s.values, run...)
	for range run {
		s.serials = append(s.serials, serial)
	}
}

// remove takes a run out. It must be called once at most for each serial number.
func (s *sequence[T]) remove(serial uint64) {
	start, found := slices.BinarySearch(s.serials, serial)
	if !found {
		return
	}
	end, _ := slices.BinarySearch(s.serials, serial+1)
	clear(s.values[start:end])
	at, _ := slices.BinarySearchFunc(s.gaps, start, func(g gap, start int) int { return g.start - start })
	s.gaps = slices.Insert(s.gaps, at, gap{start, end})
	if len(s.gaps)*valuesPerGap > len(s.values) {
		s.closeGaps()
	}
}

func (s *sequence[T]) closeGaps() {
	values := appendWithout(s.values[:0], s.values, s.gaps)
	clear(s.values[len(values):])
	s.values = values
	s.serials = appendWithout(s.serials[:0], s.serials, s.gaps)
	s.gaps = s.gaps[:0]
}

// snapshot returns the values in a new slice.
func (s *sequence[T]) snapshot() []T {
	if len(s.values) == 0 {
		return nil
	}
	return appendWithout(make([]T, 0, len(s.values)), s.values, s.gaps)
}

// appendWithout appends the values that lie outside the gaps.
func appendWithout[T any](to, values []T, gaps []gap) []T {
	next := 0
	for _, g := range gaps {
		to = append(to, values[next:g.start]...)
		next = g.end
	}
	return append(to, values[next:]...)
}
