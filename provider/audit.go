package provider

import (
	"context"
	"time"
)

// audit makes up to budget requests, and reads no page twice. The names of [Memory.ReadFirst] come
// first, and pages with our records may take half of the rest. What is left goes to the pages that have
// gone longest without a read, whatever they hold, so that every page has its turn.
func (m *Memory) audit(ctx context.Context, a *account, s Schedule, budget int, began time.Time) {
	budget -= m.auditFirstNames(ctx, a, s.AuditRequests, began)
	if m.pagesIn(a) > budget {
		a.inTurn(func() { m.findOurPages(a, s) })
		budget -= m.auditPages(ctx, a, budget/2, began, func(p page) bool { return p.ours })
	}
	m.auditPages(ctx, a, budget, began, func(page) bool { return true })
}

// auditPages reads pages that qualify, oldest first, and returns the requests that it made.
func (m *Memory) auditPages(ctx context.Context, a *account, budget int, began time.Time, qualifies func(page) bool) int {
	spent := 0
	for more := true; more && spent < budget && ctx.Err() == nil; {
		a.inTurn(func() {
			z, index := m.nextToAudit(a, began, qualifies)
			more = z != nil
			if more {
				requests, _, _ := m.readPage(ctx, z, index) // the zone keeps the error
				spent += requests
			}
		})
	}
	return spent
}

// nextToAudit returns no zone if every page that qualifies has been tried since the audit began.
func (m *Memory) nextToAudit(a *account, began time.Time, qualifies func(page) bool) (next *zone, index int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	oldest := began
	for _, z := range m.zonesOf(a) {
		i, found := z.table.stalest(qualifies)
		if !z.ready() || !found {
			continue
		}
		lastTried := z.table[i].readAt
		if z.err != nil {
			lastTried = z.failedAt // or it would stay the oldest, and take every request of the audit
		}
		if lastTried.Before(oldest) {
			next = z
			index = i
			oldest = lastTried
		}
	}
	return next, index
}

// pagesIn returns the number of pages in the account's zones, as far as they have been read.
func (m *Memory) pagesIn(a *account) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	pages := 0
	for _, z := range m.zonesOf(a) {
		pages += len(z.table)
	}
	return pages
}

// inTurn runs work while nobody else chooses or reads a page of the account's ready zones.
func (a *account) inTurn(work func()) {
	a.turn <- struct{}{}
	defer func() { <-a.turn }()
	work()
}
