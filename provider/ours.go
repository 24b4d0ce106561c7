package provider

import (
	"iter"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// findOurPages asks which names are ours in the account's zones, unless it has done so lately, and
// marks their pages. The caller has the account's turn, so no page moves meanwhile.
func (m *Memory) findOurPages(a *account, s Schedule) {
	if s.Ours == nil {
		return
	}
	m.mu.Lock()
	// Two audits may be a little less than an interval apart.
	due := filter(m.zonesOf(a), func(z *zone) bool { return z.ready() && time.Since(z.oursFoundAt) > s.Interval*9/10 })
	m.mu.Unlock()
	for _, z := range due {
		// The marks are cleared first, so that those of a write that ends during the search stay.
		m.mu.Lock()
		z.oursFoundAt = time.Now()
		for i := range z.table {
			z.table[i].ours = false
		}
		found := slices.Clone(z.table)
		m.mu.Unlock()

		found.markOurs(s.Ours.OurNames(z.ID), z.account.paging.order())

		m.mu.Lock()
		for i, p := range found {
			z.table[i].ours = z.table[i].ours || p.ours
		}
		m.mu.Unlock()
	}
}

// markOurs marks the pages on which the names lie, in a table that has no marks yet.
func (t pageTable) markOurs(names iter.Seq[endpoint.Name], order func(a, b endpoint.Name) int) {
	unmarked := len(t)
	for name := range names {
		if p := &t[t.indexOf(name, order)]; !p.ours {
			p.ours = true
			unmarked--
		}
		if unmarked == 0 {
			return
		}
	}
}
