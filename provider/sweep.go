package provider

import (
	"context"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/internal/wait"
)

// savedIntervals is for how many intervals an account saves up its ration. A zone that shows two signs
// of drift within that time is busy, until it has shown none for as long.
const savedIntervals = 5

// ration counts the requests of an account's sweeps. It keeps what has been spent and not what is left,
// because the size of a full ration follows the number of our pages.
type ration struct {
	// each is the time in which one request is earned back.
	each time.Duration
	// fullAt is when all that has been spent will have been earned back.
	fullAt time.Time
}

func (r *ration) spend(requests int) {
	if now := time.Now(); r.fullAt.Before(now) {
		r.fullAt = now
	}
	r.fullAt = r.fullAt.Add(time.Duration(requests) * r.each)
}

// spent returns how many requests the ration lacks, rounded up.
func (r *ration) spent() int {
	return int(max(time.Until(r.fullAt)+r.each-1, 0) / r.each)
}

// sweep reads the account's suspect pages whenever there are any, as fast as its ration allows.
func (m *Memory) sweep(ctx context.Context, a *account, s Schedule) {
	r := ration{each: max(s.Interval/time.Duration(s.SweepRequests), 1)}
	for ctx.Err() == nil {
		if !m.anySuspect(a) {
			wait.SleepUntilWoken(ctx, s.Interval, a.suspected)
			continue
		}
		requests := 0
		a.inTurn(func() {
			m.findOurPages(a, s)
			if z, index := m.nextToSweep(a, s, r.spent()); z != nil {
				requests, _, _ = m.readPage(ctx, z, index) // the zone keeps the error
			}
		})
		r.spend(requests)
		if requests == 0 {
			wait.SleepUntilWoken(ctx, max(r.each, time.Second), a.suspected)
		}
	}
}

func (m *Memory) anySuspect(a *account) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.zonesOf(a), func(z *zone) bool { return z.ready() && z.hasSuspectPages() })
}

// nextToSweep returns the suspect page to read next, or no zone if the ration allows none. Pages come
// in three classes, oldest first in each: ours in quiet zones, ours in busy zones, and all others.
// Each class leaves enough of the ration for a sweep of the classes before it.
func (m *Memory) nextToSweep(a *account, s Schedule, spent int) (*zone, int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	zones := filter(m.zonesOf(a), (*zone).ready)
	quiet := filter(zones, func(z *zone) bool { return !z.busy(s.Interval) })
	left := max(savedIntervals*s.SweepRequests, ourPages(zones)) - spent

	isOurs := func(p page) bool { return p.ours }
	if z, index := stalestSuspect(quiet, s.Interval, isOurs); z != nil && left > 0 {
		return z, index
	}
	if z, index := stalestSuspect(zones, s.Interval, isOurs); z != nil && left > ourPages(quiet) {
		return z, index
	}
	if left > ourPages(zones) {
		return stalestSuspect(zones, s.Interval, func(page) bool { return true })
	}
	return nil, 0
}

// busy reports whether others keep changing the zone.
func (z *zone) busy(interval time.Duration) bool {
	span := savedIntervals * interval
	twice := z.suspicion > 1 && z.suspectedAt.Sub(z.suspectedBefore) < span
	return twice && time.Since(z.suspectedAt) < span
}

func ourPages(zones []*zone) int {
	count := 0
	for _, z := range zones {
		count += z.table.countOurs()
	}
	return count
}

// stalestSuspect returns the oldest suspect page that qualifies. It passes over a zone that is backing off after a failure.
func stalestSuspect(zones []*zone, interval time.Duration, qualifies func(page) bool) (next *zone, index int) {
	for _, z := range zones {
		if z.err != nil && time.Since(z.failedAt) < Backoff(time.Second, savedIntervals*interval, z.failures) {
			continue
		}
		i, found := z.table.stalest(func(p page) bool { return z.isSuspect(p) && qualifies(p) })
		if found && (next == nil || z.table[i].readAt.Before(next.table[index].readAt)) {
			next = z
			index = i
		}
	}
	return next, index
}
