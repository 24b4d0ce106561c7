package tracker

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSequenceEqualsAPlainSlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s sequence[uint64]
	var want, present []uint64
	mostGaps := 0
	for serial := uint64(1); serial < 6000; serial++ {
		run := slices.Repeat([]uint64{serial}, random.IntN(4))
		s.add(serial, run)
		want = append(want, run...)
		present = append(present, serial)
		if random.IntN(3) > 0 {
			i := random.IntN(len(present))
			gone := present[i]
			present = slices.Delete(present, i, i+1)
			s.remove(gone)
			want = slices.DeleteFunc(want, func(value uint64) bool { return value == gone })
		}
		if got := s.snapshot(); !slices.Equal(got, want) {
			t.Fatalf("after run %d: got %v, want %v", serial, got, want)
		}
		mostGaps = max(mostGaps, len(s.gaps))
	}
	if mostGaps < 2 || mostGaps > 20 {
		t.Errorf("there were up to %d gaps, want a few", mostGaps)
	}
}
