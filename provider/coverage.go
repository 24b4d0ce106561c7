package provider

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
)

// coverage says which names the listings of a zone have covered. It is replaced, never modified.
type coverage struct {
	// whole says that one listing had all of the zone.
	whole bool
	// byOrder has an entry for each order that the back end may have. It is nil before the first listing.
	byOrder []ranges
	// starts are the names at which a listing began, if the ranges do not show that they were covered.
	starts []endpoint.Name
}

// ranges are the ranges that have been read, if the back end has this order. They are sorted, and do not touch.
type ranges struct {
	order func(a, b endpoint.Name) int
	read  []nameRange
}

// with returns the coverage after a listing of the range.
func (c coverage) with(r nameRange, paging Paging) coverage {
	if c.byOrder == nil {
		for _, order := range paging.Orders {
			c.byOrder = append(c.byOrder, ranges{order: order})
		}
	}
	next := coverage{whole: c.whole || r == wholeZone, byOrder: []ranges{}, starts: c.starts}
	for _, known := range c.byOrder {
		// An order in which the listing went backwards is not the back end's.
		if r.from == "" || r.contains(r.from, known.order) {
			next.byOrder = append(next.byOrder, known.with(r))
		}
	}
	if r.from != "" && !next.covers(r.from) {
		next.starts = append(slices.Clip(c.starts), r.from)
	}
	return next
}

// covers reports whether some listing would have shown the name, whichever order the back end has.
func (c coverage) covers(name endpoint.Name) bool {
	if c.whole || slices.Contains(c.starts, name) {
		return true
	}
	for _, known := range c.byOrder {
		if _, found := known.find(name); !found {
			return false
		}
	}
	return len(c.byOrder) > 0
}

// firstGap returns the first name from which the range is not covered, or "" if all of it is.
// Neither end of the range may be empty.
func (c coverage) firstGap(r nameRange) endpoint.Name {
	if c.whole {
		return ""
	}
	if len(c.byOrder) == 0 {
		return r.from
	}
	for _, known := range c.byOrder {
		i, found := known.find(r.from)
		if !found {
			return r.from
		}
		if end := known.read[i].next; end != "" && known.order(end, r.next) < 0 {
			return end
		}
	}
	return ""
}

// find returns the place of the range that has the name, or else of the first one after it.
func (k ranges) find(name endpoint.Name) (int, bool) {
	return slices.BinarySearchFunc(k.read, name, func(r nameRange, name endpoint.Name) int {
		switch {
		case r.from != "" && k.order(r.from, name) > 0:
			return 1
		case r.next != "" && k.order(r.next, name) <= 0:
			return -1
		default:
			return 0
		}
	})
}

// with joins the range to those that it overlaps or touches.
func (k ranges) with(r nameRange) ranges {
	first := 0
	if r.from != "" {
		var found bool
		first, found = k.find(r.from)
		if !found && first > 0 && k.read[first-1].next == r.from {
			first--
			found = true
		}
		if found {
			r.from = k.read[first].from
		}
	}
	end := len(k.read)
	if r.next != "" {
		var found bool
		end, found = k.find(r.next)
		if found {
			r.next = k.read[end].next
			end++
		}
	}
	k.read = slices.Concat(k.read[:first], []nameRange{r}, k.read[end:])
	return k
}

func (z *zone) hasRead(name endpoint.Name) bool {
	return z.ready() || z.covered.covers(name) || z.at(name) != nil
}

// noteCovered notes that a listing of the range, which began at the given time, has been taken in.
func (z *zone) noteCovered(r nameRange, at time.Time) {
	if !z.ready() {
		z.firstReadAt = wait.Earliest(z.firstReadAt, at)
		z.covered = z.covered.with(r, z.account.paging)
	}
}
