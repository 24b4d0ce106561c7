package aws

import (
	"context"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/internal/wait"
)

const (
	// The buckets hold this many seconds of their rates.
	requestBurstSeconds = 5
	changeBurstSeconds  = 15
	// reserve is the number of requests that background reads leave to others.
	reserve = 10
	// maxTransit is the longest that a request is assumed to take to reach AWS's bucket.
	maxTransit = time.Second

	// Throttling multiplies the rate by slowdown, at most once a second and down to slowestShare
	// of it. The share grows back by recovery each second.
	slowdown     = 0.7
	slowestShare = 0.2
	recovery     = 0.02
)

// budget mirrors the two token buckets that AWS keeps for an account.
type budget struct{ requests, changes *bucket }

func newBudget(requestsPerSecond, changesPerSecond float64) *budget {
	return &budget{
		requests: newBucket(requestsPerSecond, max(2, requestsPerSecond*requestBurstSeconds)),
		changes:  newBucket(changesPerSecond, max(2, changesPerSecond*changeBurstSeconds)),
	}
}

// payment is the tokens of one attempt. Its holder calls either depart or giveBack. The zero value
// stands for a call that has no budget.
type payment struct {
	budget  *budget
	changes float64
}

// spend waits for the tokens of one attempt. A nil budget asks for none.
func (b *budget) spend(ctx context.Context, r request) (payment, error) {
	if b == nil {
		return payment{}, nil
	}
	changes := min(float64(r.changes), b.changes.burst)
	if changes > 0 {
		if err := b.changes.take(ctx, changes); err != nil {
			return payment{}, err
		}
	}
	var err error
	if r.background {
		err = b.requests.await(ctx, 1, min(reserve, b.requests.burst/5), nil)
	} else {
		err = b.requests.take(ctx, 1)
	}
	if err != nil {
		b.changes.giveBack(changes)
		return payment{}, err
	}
	return payment{budget: b, changes: changes}, nil
}

// giveBack returns the tokens of an attempt that was not made.
func (p payment) giveBack() {
	if p.budget != nil {
		p.budget.requests.giveBack(1)
		p.budget.changes.giveBack(p.changes)
	}
}

// depart says that the request is leaving. The caller reports the attempt's end to settle.
func (p payment) depart() (settle func(*callError)) {
	b := p.budget
	if b == nil {
		return func(*callError) {}
	}
	arrive := sync.OnceFunc(func() {
		b.requests.arrive(1)
		b.changes.arrive(p.changes)
	})
	transit := time.AfterFunc(maxTransit, arrive)
	return func(failure *callError) {
		transit.Stop()
		arrive()
		if failure != nil {
			b.learn(failure.class, p.changes)
		}
	}
}

// learn slows down after throttling, and takes back the tokens of changes that AWS did not make.
func (b *budget) learn(class errorClass, changes float64) {
	if class == throttled {
		// The reply does not say which bucket was empty.
		b.requests.slowDown()
		b.requests.drain()
		if changes > 0 {
			b.changes.slowDown()
		}
	}
	if class == throttled || class == busy || class == refused {
		b.changes.refund(changes)
	}
}

// bucket is a token bucket that is never fuller than the one at AWS, as long as nobody else uses that.
// AWS charges a request only when it arrives, and until then its bucket may be full and gain nothing.
// So tokens in transit still take up room here, and a request that is delayed needs no other margin.
// Package x/time/rate can neither do that nor take back tokens that were spent.
type bucket struct {
	rate, burst float64
	// queue serves foreground callers one at a time, so that small ones cannot starve a large one.
	queue chan struct{}
	// refunded wakes the caller that is being served.
	refunded chan struct{}

	mu                sync.Mutex
	tokens, inTransit float64
	share             float64 // of rate, which is less than 1 after throttling
	updated, slowed   time.Time
}

func newBucket(rate, burst float64) *bucket {
	return &bucket{
		rate: rate, burst: burst, tokens: burst, share: 1, updated: time.Now(),
		queue: make(chan struct{}, 1), refunded: make(chan struct{}, 1),
	}
}

// lock also brings the bucket up to date.
func (b *bucket) lock() {
	b.mu.Lock()
	now := time.Now()
	elapsed := now.Sub(b.updated).Seconds()
	share := min(1, b.share+recovery*elapsed)
	b.tokens = min(b.burst-b.inTransit, b.tokens+b.rate*elapsed*(b.share+share)/2)
	b.share = share
	b.updated = now
}

func (b *bucket) take(ctx context.Context, n float64) error {
	select {
	case b.queue <- struct{}{}:
		defer func() { <-b.queue }()
		return b.await(ctx, n, 0, b.refunded)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await takes n tokens as soon as that leaves at least keep.
func (b *bucket) await(ctx context.Context, n, keep float64, wake <-chan struct{}) error {
	for ctx.Err() == nil {
		delay := b.tryTake(n, keep)
		if delay == 0 {
			return nil
		}
		wait.SleepUntilWoken(ctx, delay, wake)
	}
	return ctx.Err()
}

// tryTake returns zero if it took the tokens, and otherwise when to try again.
func (b *bucket) tryTake(n, keep float64) time.Duration {
	b.lock()
	defer b.mu.Unlock()
	if missing := n + keep - b.tokens; missing > 0 {
		return time.Duration(missing/b.rate*float64(time.Second)) + time.Millisecond
	}
	b.tokens -= n
	b.inTransit += n
	return 0
}

func (b *bucket) arrive(n float64) {
	b.lock()
	defer b.mu.Unlock()
	b.inTransit = max(0, b.inTransit-n)
}

func (b *bucket) refund(n float64) {
	b.lock()
	defer b.mu.Unlock()
	b.tokens += n
	wait.Signal(b.refunded)
}

// giveBack returns tokens that were taken and never left.
func (b *bucket) giveBack(n float64) {
	b.arrive(n)
	b.refund(n)
}

func (b *bucket) slowDown() {
	b.lock()
	defer b.mu.Unlock()
	if b.updated.Sub(b.slowed) >= time.Second {
		b.share = max(slowestShare, b.share*slowdown)
		b.slowed = b.updated
	}
}

func (b *bucket) drain() {
	b.lock()
	defer b.mu.Unlock()
	b.tokens = 0
}

func (b *bucket) used() float64 {
	b.lock()
	defer b.mu.Unlock()
	return (b.burst - b.tokens) / b.burst
}
