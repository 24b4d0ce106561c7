package simulation

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/source"
)

const (
	// bookmarkInterval is how often a healthy watch shows by itself that it is current.
	bookmarkInterval = time.Minute
	// longestProof is how long an attempt at a proof may take during a stall.
	longestProof = 10 * time.Second
)

// stall is a time in which the source repeats an old answer, and reports no outage for it.
type stall struct {
	frozen view
	// A proof takes up to patience. It then fails, unless it mends the watches.
	patience time.Duration
	mends    bool
}

func (c *cluster) toggleStall(d dice) {
	if c.stall != nil {
		c.endStall()
		return
	}
	c.stall = &stall{frozen: *c.view(), patience: pick(d, time.Millisecond, longestProof), mends: d.chance(0.3)}
	c.logf("%s's watches stall in silence", c.owner)
}

func (c *cluster) endStall() {
	c.logf("%s's watches catch up", c.owner)
	c.stall = nil
	c.lastBlind = time.Now()
	c.notify()
}

func (c *cluster) toggleOutage(d dice) {
	kind := pick(d, "service", "service", "ingress")
	if _, broken := c.outages[kind]; broken {
		delete(c.outages, kind)
		c.lastBlind = time.Now()
		c.logf("%s's %s watch recovers", c.owner, kind)
		return
	}
	c.breakWatch(kind, d.chance(0.5))
}

// breakWatch starts an outage, in which the source may still have the kind's objects as they are now.
func (c *cluster) breakWatch(kind string, cached bool) {
	var stale []object
	if cached {
		stale = slices.DeleteFunc(slices.Clone(c.objects), func(o object) bool { return o.kind != kind })
	}
	if c.outages == nil {
		c.outages = map[string][]object{}
	}
	c.outages[kind] = stale
	c.logf("%s's %s watch breaks, with %d objects in its cache", c.owner, kind, len(stale))
}

// view returns what the source would answer now.
func (c *cluster) view() *view {
	if c.stall != nil {
		v := c.stall.frozen
		v.at = time.Now()
		return &v
	}
	v := &view{at: time.Now(), outages: slices.Sorted(maps.Keys(c.outages))}
	for _, o := range c.objects {
		if _, broken := c.outages[o.kind]; !broken {
			v.objects = append(v.objects, o)
		}
	}
	for _, kind := range v.outages {
		v.objects = append(v.objects, c.outages[kind]...)
	}
	for _, o := range v.objects {
		for _, host := range o.hosts {
			c.asked[wish{c.owner, o.resource(), host}] = true
		}
	}
	return v
}

func (c *cluster) notify() { wait.Signal(c.process.changed) }

var _ source.Prover = (*process)(nil)

func (p *process) Changed() <-chan struct{} { return p.changed }

func (p *process) Endpoints(ctx context.Context) (endpoint.Desired, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v := p.view()
	v.idle = p.idle()
	v.by = p
	p.views = append(p.views, v)
	if !p.dead {
		p.allViews = append(p.allViews, v)
	}
	if p.followView != nil && !p.dead {
		p.followView(p, v)
	}
	return v.desired(p.described), ctx.Err()
}

func (p *process) ProvenAt() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	bookmark := time.Now().Truncate(bookmarkInterval)
	if p.stall == nil && len(p.outages) == 0 && bookmark.After(p.provenAt) {
		p.provenAt = bookmark
	}
	return p.provenAt
}

func (p *process) Prove(ctx context.Context, since time.Time) error {
	if !p.ProvenAt().Before(since) {
		return nil
	}
	defer p.call()()
	began := time.Now()
	var delay time.Duration
	p.locked(func() {
		patience := 100 * time.Millisecond
		if p.stall != nil {
			patience = p.stall.patience
		}
		delay = p.proofDice.upTo(patience)
	})
	if err := wait.Sleep(ctx, delay); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stall != nil && p.stall.mends && !p.dead {
		p.tally["proofs that caught up"]++
		p.endStall()
	}
	if p.stall != nil || len(p.outages) > 0 {
		p.tally["proofs that failed"]++
		return errors.New("the watches cannot be shown to be current")
	}
	p.logf("%s has proof that its view is current", p.owner)
	if began.After(p.provenAt) {
		p.provenAt = began
	}
	return nil
}
