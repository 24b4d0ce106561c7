package kube

import (
	"slices"
	"testing"
)

func TestLaterPagesGrowOnlyIfObjectsAreSmall(t *testing.T) {
	for _, c := range []struct{ objects, bytesEach, want int }{
		{500, 100, 2000},
		{500, 1024, 1500},
		{500, 10_000, 500},
		{0, 0, 500},
	} {
		p := page{items: slices.Repeat([][]byte{make([]byte, c.bytesEach)}, c.objects)}
		if got := DefaultLimits().pageAfter(p).limit; got != c.want {
			t.Errorf("after %d objects of %d bytes the limit is %d, want %d", c.objects, c.bytesEach, got, c.want)
		}
	}
}
