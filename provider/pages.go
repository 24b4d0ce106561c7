package provider

import (
	"slices"
	"sort"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// pageTable divides a zone into pages, so that they can be read in any order. Each page reaches from
// its start to that of the next. The first starts at the start of the zone, and the last has no end,
// so every name lies on some page.
type pageTable []page

// page is a range of names that one request is expected to cover.
type page struct {
	from endpoint.Name
	// readAt is when the latest read of the page began. It is zero until there has been one.
	readAt time.Time
	// round and suspicion are what the zone's counters of those were at that moment.
	round     int32
	suspicion int
	// ours says that the page may hold our records or markers.
	ours bool
}

// newPageTable returns the table of a zone that has not been read.
func newPageTable() pageTable { return pageTable{{}} }

// afterRead returns the table after a read that began at the start of page i, and puts fresh in that
// page's place. The read rarely ends where the page did if the zone has grown or shrunk. The pages that
// it covered whole are dropped, and the page in which it ended now starts there. Since each read makes
// a full page, a short one is taken up by the pages after it when its turn comes.
func (t pageTable) afterRead(i int, l listing, fresh page) pageTable {
	last := i // the last page that is sure to start no later than the read ended
	for j := i + 1; j < len(t); j++ {
		if l.reaches(t[j].from) {
			last = j
		}
	}
	fresh.from = t[i].from
	for _, p := range t[i : last+1] {
		fresh.ours = fresh.ours || p.ours && (p.from != l.next || p.from == "")
	}
	if l.next == "" {
		return append(t[:i], fresh)
	}
	rest := t[last]
	rest.from = l.next
	return slices.Replace(t, i, last+1, fresh, rest)
}

// reaches reports whether a name is sure to come no later than the end of the listing.
func (l listing) reaches(name endpoint.Name) bool {
	return name == l.next || l.sets[name] != nil || l.paging.covers(nameRange{next: l.next}, name)
}

// indexOf returns the page on which a name lies. It may be wrong for a name whose place in the order
// is uncertain, so it decides only what is read sooner.
func (t pageTable) indexOf(name endpoint.Name, order func(a, b endpoint.Name) int) int {
	return sort.Search(len(t)-1, func(i int) bool { return order(t[i+1].from, name) > 0 })
}

// oldest returns when the page that has gone longest without a read was read. It leaves out the
// part of the zone that has never been read.
func (t pageTable) oldest() time.Time {
	i, found := t.stalest(func(p page) bool { return !p.readAt.IsZero() })
	if !found {
		return time.Time{}
	}
	return t[i].readAt
}

// stalest returns, of the pages that qualify, the first of those that have gone longest without a read.
func (t pageTable) stalest(qualifies func(page) bool) (index int, found bool) {
	for i, p := range t {
		if qualifies(p) && (!found || p.readAt.Before(t[index].readAt)) {
			index = i
			found = true
		}
	}
	return index, found
}

// countOurs returns the number of pages that may hold our records.
func (t pageTable) countOurs() int {
	count := 0
	for _, p := range t {
		if p.ours {
			count++
		}
	}
	return count
}
