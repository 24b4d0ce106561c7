package provider

import (
	"math/rand/v2"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
)

func TestCoverageIsTheUnionOfItsRanges(t *testing.T) {
	const letters = 20
	// Zero and letters stand for the ends of the zone.
	nameOf := func(i int) endpoint.Name {
		if i == 0 || i == letters {
			return ""
		}
		return endpoint.Name(rune('a' + i))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var c coverage
		var read [letters]bool
		for range 8 {
			from := random.IntN(letters)
			next := min(from+1+random.IntN(5), letters)
			c = c.with(nameRange{nameOf(from), nameOf(next)}, DefaultPaging())
			for i := from; i < next; i++ {
				read[i] = true
			}
			var gap endpoint.Name
			for i := letters - 1; i > 0; i-- {
				if !read[i] {
					gap = nameOf(i)
				}
				if got := c.firstGap(nameRange{nameOf(i), "z"}); c.covers(nameOf(i)) != read[i] || got != gap {
					t.Fatalf("%v covers %s: %t, and has a gap at %q; want %t and %q", c.byOrder[0].read, nameOf(i), !read[i], got, read[i], gap)
				}
			}
		}
	}
}
