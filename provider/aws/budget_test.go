package aws_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
)

const ms = time.Millisecond

func likeAWS() emulator.Options {
	return emulator.Options{Limits: emulator.AWSLimits(), Latency: 50 * ms}
}

// took reads a fake clock.
func took(t *testing.T, start time.Time, least, most time.Duration) {
	t.Helper()
	if d := time.Since(start); d < least || d > most {
		t.Errorf("took %s, want %s to %s", d, least, most)
	}
}

func read(t *testing.T, p *aws.Provider, times int, background bool) {
	t.Helper()
	for range times {
		if _, err := p.Records(t.Context(), zoneID, provider.Query{Background: background}); err != nil {
			t.Error(err)
		}
	}
}

func TestBulkWriteRunsAtTheBucketsPace(t *testing.T) {
	// A slow first request is the worst case: AWS's bucket overflows while it travels.
	for _, delay := range []time.Duration{0, 150 * ms} {
		synctest.Test(t, func(t *testing.T) {
			server, _ := newServer(likeAWS())
			var first sync.Once
			server.OnRequest(func(emulator.Request) emulator.Fault {
				first.Do(func() { time.Sleep(delay) })
				return emulator.NoFault
			})
			p, start := inMemory(t, server, aws.Options{}), time.Now()
			for i := range 4 {
				must(t, p.Apply(t.Context(), zoneID, creates(fmt.Sprint(i, "-"), 1000)))
			}
			took(t, start, 25*time.Second, 25110*ms+delay)
			equal(t, "throttled", server.Count("", emulator.Throttled), 0)
		})
	}
}

func TestReadsRunAtTheBucketsPace(t *testing.T) {
	for _, readers := range []int{1, 2, 67} {
		synctest.Test(t, func(t *testing.T) {
			server, _ := newServer(likeAWS())
			p, start := inMemory(t, server, aws.Options{}), time.Now()
			var group sync.WaitGroup
			for range readers {
				group.Go(func() { read(t, p, 134/readers, false) })
			}
			group.Wait()
			took(t, start, 8400*ms, 8510*ms)
			equal(t, "throttled", server.Count("", emulator.Throttled), 0)
		})
	}
}

func TestRatesScaleTheBursts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := newServer(emulator.Options{})
		start := time.Now()
		read(t, inMemory(t, server, aws.Options{RequestsPerSecond: 2}), 14, false)
		took(t, start, 2*time.Second, 2010*ms)
	})
}

func TestBackgroundReadsLeaveAReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := newServer(likeAWS())
		p := inMemory(t, server, aws.Options{})
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { read(t, p, 20, true) })
		}
		time.Sleep(5 * time.Second)
		start := time.Now()
		var urgent sync.WaitGroup
		for range 10 {
			urgent.Go(func() { read(t, p, 1, false) })
		}
		urgent.Wait()
		took(t, start, 50*ms, 50*ms)
		group.Wait()
		equal(t, "throttled", server.Count("", emulator.Throttled), 0)
	})
}

func TestRefusedBatchGivesItsTokensBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, zone := newServer(likeAWS())
		zone.Protect("n0.x.com", "")
		p, start := inMemory(t, server, aws.Options{}), time.Now()
		for range 4 {
			equal(t, "refused", errors.Is(p.Apply(t.Context(), zoneID, creates("n", 1000)), provider.ErrRefused), true)
		}
		took(t, start, 200*ms, 200*ms)
		_, changes := p.BudgetUsed()
		equal(t, "changes used", changes, 0)
	})
}

func TestSlowsDownBesideOthersAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := newServer(likeAWS())
		p, rival := inMemory(t, server, aws.Options{}), inMemory(t, server, aws.Options{})
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { read(t, p, 40, false) })
			group.Go(func() { read(t, rival, 40, false) })
		}
		group.Wait()
		if n := server.Count("", emulator.Throttled); n == 0 || n > 64 {
			t.Errorf("%d of 640 requests were throttled", n)
		}
		time.Sleep(time.Minute)
		start := time.Now()
		read(t, p, 134, false)
		took(t, start, 8400*ms, 8510*ms)
	})
}

func TestAHungWriteHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := newServer(emulator.Options{})
		server.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "x.com"})
		failFirst(server, 1, emulator.Hang)
		p, start := inMemory(t, server, aws.Options{}), time.Now()
		hung := make(chan error)
		go func() { hung <- p.Apply(t.Context(), "Z2", creates("n", 1000)) }()
		synctest.Wait()
		must(t, p.Apply(t.Context(), zoneID, creates("n", 1000)))
		took(t, start, 5*time.Second, 6100*ms)
		must(t, <-hung)
	})
}

func TestBatchInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := newServer(emulator.Options{})
		server.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "x.com"})
		p, start := inMemory(t, server, aws.Options{BatchInterval: time.Second}), time.Now()
		must(t, p.Apply(t.Context(), zoneID, creates("a", 1)))
		must(t, p.Apply(t.Context(), "Z2", creates("a", 1)))
		took(t, start, 0, 0)
		must(t, p.Apply(t.Context(), zoneID, creates("b", 1)))
		took(t, start, time.Second, time.Second)
	})
}

func TestCancellationEndsEveryWait(t *testing.T) {
	for name, c := range map[string]struct {
		options aws.Options
		fault   emulator.Fault
	}{
		"budget":   {options: aws.Options{ChangesPerSecond: 1}},
		"interval": {options: aws.Options{BatchInterval: time.Hour}},
		"backoff":  {fault: emulator.Throttle},
		"reply":    {fault: emulator.Hang},
	} {
		synctest.Test(t, func(t *testing.T) {
			server, _ := newServer(emulator.Options{})
			p, start := inMemory(t, server, c.options), time.Now()
			must(t, p.Apply(t.Context(), zoneID, creates("a", 15)))
			failFirst(server, 1000, c.fault)
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(7*time.Second, cancel)
			equal(t, name, errors.Is(p.Apply(ctx, zoneID, creates("b", 15)), context.Canceled), true)
			took(t, start, 7*time.Second, 7*time.Second)
		})
	}
}
