package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
)

// sideBySide is how many zones of one account are loaded at once.
const sideBySide = 8

// Schedule says how much reading keeps the memory true.
type Schedule struct {
	// Interval is the time between two listings of an account's zones, and between two audits.
	Interval time.Duration
	// AuditRequests is how many pages an audit of one account may read.
	AuditRequests int
	// SweepRequests is how many pages the fast sweeps of one account may read for each interval, on average.
	SweepRequests int
	// Ours, if set, returns the names in a zone that hold or are to hold our records and markers. Their
	// pages are read before the others. It takes time in proportion to their number, and is called with no lock held.
	Ours func(zoneID string) []endpoint.Name
}

// Run lists each account's zones, reads those that are new and audits the others, until ctx ends.
func (m *Memory) Run(ctx context.Context, s Schedule) {
	var wg sync.WaitGroup
	for _, a := range m.accounts {
		wg.Go(func() { m.listAndAudit(ctx, a, s) })
		wg.Go(func() { m.load(ctx, a, s) })
	}
	wg.Wait()
}

// ReadAll lists the zones and reads every one to its end. It is the alternative to [Memory.Run]
// for a single pass. It carries on past failures and returns them all. If progress is not nil, it
// is called, by one goroutine at a time, before the first zone and after each.
func (m *Memory) ReadAll(ctx context.Context, progress func(done, total int)) error {
	var wg sync.WaitGroup
	for _, a := range m.accounts {
		wg.Go(func() { _ = m.listZones(ctx, a) }) // the inventory has the error
	}
	wg.Wait()

	if progress == nil {
		progress = func(int, int) {}
	}
	total := len(m.Inventory().Zones)
	progress(0, total)
	var mu sync.Mutex
	done := 0
	for _, a := range m.accounts {
		wg.Go(func() {
			var group errgroup.Group
			group.SetLimit(sideBySide)
			for _, z := range m.wantAll(a) {
				group.Go(func() error {
					err := m.finishSweep(ctx, z)
					mu.Lock()
					defer mu.Unlock()
					done++
					progress(done, total)
					return err
				})
			}
			_ = group.Wait() // the inventory has the errors
		})
	}
	wg.Wait()

	inv := m.Inventory()
	for _, z := range inv.Zones {
		inv.Errors = append(inv.Errors, z.Err)
	}
	return errors.Join(append(inv.Errors, ctx.Err())...)
}

func (m *Memory) wantAll(a *account) []*zone {
	m.mu.Lock()
	defer m.mu.Unlock()
	zones := m.zonesOf(a)
	for _, z := range zones {
		z.wanted = true
	}
	return zones
}

// zonesOf returns the account's zones in the order of their ids. The caller holds m.mu.
func (m *Memory) zonesOf(a *account) []*zone {
	var zones []*zone
	for _, z := range m.zones {
		if z.account == a {
			zones = append(zones, z)
		}
	}
	slices.SortFunc(zones, func(a, b *zone) int { return cmp.Compare(a.ID, b.ID) })
	return zones
}

// listAndAudit lists one account's zones and audits them, on every interval.
func (m *Memory) listAndAudit(ctx context.Context, a *account, s Schedule) {
	failures := 0
	for ctx.Err() == nil {
		began := time.Now()
		if m.listZones(ctx, a) != nil {
			failures++
			_ = wait.Sleep(ctx, Backoff(time.Second, s.Interval, failures))
			continue
		}
		failures = 0
		m.audit(ctx, a, s.AuditRequests, began)
		_ = wait.Sleep(ctx, s.Interval-time.Since(began))
	}
}

// listZones brings the set of an account's zones up to date. After a failure the old set stands.
func (m *Memory) listZones(ctx context.Context, a *account) error {
	listed, err := a.Zones(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !a.listed || (err == nil) != (a.err == nil) {
		wait.Signal(m.changed)
	}
	if err != nil {
		a.err = fmt.Errorf("cannot list hosted zones: %w", err)
		return a.err
	}
	a.err = nil
	a.listed = true
	stays := map[string]bool{}
	for _, info := range listed {
		stays[info.ID] = true
		z := m.zones[info.ID]
		switch {
		case z == nil:
			m.lives++
			m.zones[info.ID] = newZone(info, a, m.lives)
			wait.Signal(m.changed)
			wait.Signal(a.wake)
		case z.account == a:
			// The count may lag, so only one that has changed since the last listing is news.
			if info.RecordCount != z.listedCount && info.RecordCount != z.count {
				z.movedAt = time.Now()
			}
			z.listedCount = info.RecordCount
		}
	}
	for _, z := range m.zonesOf(a) {
		if !stays[z.ID] {
			delete(m.zones, z.ID)
			wait.Signal(m.changed)
		}
	}
	return nil
}

// audit reads the names of [Memory.ReadFirst] again, and then the pages that have gone longest
// without it, none twice. Zones whose record count has moved go first, except for the last quarter of
// the budget, so that a zone that others write to all day does not starve the rest.
func (m *Memory) audit(ctx context.Context, a *account, budget int, began time.Time) {
	budget -= m.auditFirstNames(ctx, a, budget, began)
	reserve := budget / 4
	for budget > 0 && ctx.Err() == nil {
		z := m.nextToAudit(a, began, budget > reserve)
		if z == nil {
			return
		}
		requests, _, _ := m.readNextPage(ctx, z) // the zone keeps the error
		budget -= requests
	}
}

// nextToAudit returns nil if every page of every ready zone has been tried since the audit began.
func (m *Memory) nextToAudit(a *account, began time.Time, movedFirst bool) *zone {
	m.mu.Lock()
	defer m.mu.Unlock()
	lastTried := func(z *zone) time.Time {
		if z.err != nil {
			return z.failedAt // or it would stay the oldest, and take a request from every audit
		}
		return z.sweep.oldest()
	}
	due := filter(m.zonesOf(a), func(z *zone) bool { return z.ready() && lastTried(z).Before(began) })
	if movedFirst && slices.ContainsFunc(due, (*zone).moved) {
		due = filter(due, (*zone).moved)
	}
	if len(due) == 0 {
		return nil
	}
	return slices.MinFunc(due, func(a, b *zone) int { return lastTried(a).Compare(lastTried(b)) })
}

// load reads the zones that are not ready and the names that are in doubt, whenever there are any.
func (m *Memory) load(ctx context.Context, a *account, s Schedule) {
	var wg sync.WaitGroup
	defer wg.Wait()
	for ctx.Err() == nil {
		due, sleep := m.dueForLoad(a, s.Interval)
		for _, z := range due {
			wg.Go(func() { m.loadZone(ctx, z) })
		}
		wait.SleepUntilWoken(ctx, sleep, a.wake)
	}
}

// dueForLoad picks the zones to load now: the wanted ones side by side, the others one at a time.
// It also returns how long it is until a zone that has failed may be tried again.
func (m *Memory) dueForLoad(a *account, interval time.Duration) ([]*zone, time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	zones := m.zonesOf(a)
	room := map[bool]int{true: sideBySide, false: 1} // how many more may load, of the wanted zones and of the others
	for _, z := range zones {
		if z.loading {
			room[z.wanted]--
		}
	}
	var due []*zone
	sleep := interval
	for _, z := range zones {
		known := z.ready() && z.doubts.none()
		if known || z.loading {
			continue
		}
		longest := interval
		if !z.wanted {
			longest *= 10
		}
		untilRetry := time.Until(z.failedAt.Add(Backoff(time.Second, longest, z.failures)))
		if z.err != nil && untilRetry > 0 {
			sleep = min(sleep, untilRetry)
		} else if room[z.wanted] > 0 {
			room[z.wanted]--
			z.loading = true
			due = append(due, z)
		}
	}
	return due, sleep
}

func (m *Memory) loadZone(ctx context.Context, z *zone) {
	m.mu.Lock()
	ready := z.ready()
	doubted := z.doubts
	z.doubts = doubts{}
	m.mu.Unlock()

	var err error
	if ready {
		err = m.readDoubted(ctx, z, doubted)
	} else {
		err = m.finishSweep(ctx, z)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	z.loading = false
	if err != nil {
		z.doubts = z.doubts.and(doubted)
	}
	wait.Signal(z.account.wake)
}

// Backoff returns the wait after some failures in a row: first, doubled for each further one, up to longest.
func Backoff(first, longest time.Duration, failures int) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), longest)
}
