package provider

import (
	"context"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/internal/wait"
)

// sideBySide is how many zones of one account are loaded at once.
const sideBySide = 8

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
		err = m.readRound(ctx, z)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	z.loading = false
	if err != nil {
		z.doubts = z.doubts.and(doubted)
	}
	wait.Signal(z.account.wake)
}
