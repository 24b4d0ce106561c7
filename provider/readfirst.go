package provider

import (
	"context"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// ReadFirst names what each audit of a zone reads before all else: the records and markers of another
// owner that a claim waits for. It replaces the zone's earlier names, which must not be modified.
func (m *Memory) ReadFirst(zoneID string, names []endpoint.Name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if z := m.zones[zoneID]; z != nil {
		z.readFirst = names
	}
}

// auditFirstNames reads the names of [Memory.ReadFirst] again, those that have gone longest without
// it first. It takes at most half of an audit's budget, and returns the requests that it made.
func (m *Memory) auditFirstNames(ctx context.Context, a *account, budget int, began time.Time) int {
	if !m.readingFirstPays(a, budget) {
		return 0
	}
	spent := 0
	for spent < budget/2 && ctx.Err() == nil {
		z, name := m.nextFirstName(a, began)
		if z == nil {
			break
		}
		_, outcome, _ := m.read(ctx, z, Query{From: Position{Name: name}, Background: true}) // the zone keeps the error
		spent += outcome.requests
	}
	return spent
}

// readingFirstPays reports whether the names would be read sooner than the rotation reaches them. That
// is not so if each audit reads every page, or if the names lie on most of the pages.
func (m *Memory) readingFirstPays(a *account, budget int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	pages := 0
	pagesWithNames := 0
	for _, z := range m.zonesOf(a) {
		pages += z.pages()
		withNames := map[int]bool{}
		for _, name := range z.readFirst {
			withNames[z.pageOf(name)] = true
		}
		pagesWithNames += len(withNames)
	}
	return pages > budget && 2*pagesWithNames < pages
}

// nextFirstName returns no zone if each of the names has been read since the audit began.
func (m *Memory) nextFirstName(a *account, began time.Time) (*zone, endpoint.Name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var stalest *zone
	var name endpoint.Name
	oldest := began
	for _, z := range m.zonesOf(a) {
		if !z.ready() || z.err != nil {
			continue
		}
		for _, candidate := range z.readFirst {
			at, exists := z.readAt(candidate)
			// Of the names of one page the first is chosen, so that the request covers the others too.
			earlierOnPage := stalest == z && at.Equal(oldest) && z.order(candidate, name) < 0
			if exists && (at.Before(oldest) || earlierOnPage) {
				stalest = z
				name = candidate
				oldest = at
			}
		}
	}
	return stalest, name
}
