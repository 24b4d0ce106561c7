package simulation

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
	"github.com/zonekeel/zonekeel/registry"
)

var defaultOptions = sync.OnceValue(controller.DefaultOptions)

// process is one life of a controller. It is that controller's source and network, and notes all
// that it was told: a write is judged by what its writer could know.
type process struct {
	*cluster
	controller *controller.Controller
	started    time.Time
	changed    chan struct{}
	abort      context.CancelCauseFunc
	dead       bool

	described map[string]endpoint.Desired
	views     []*view
	listings  []listing
	// calls counts the provider calls for which something waits. They have followed each other with
	// no pause since busySince, so the pass behind any write in flight began no earlier.
	calls               int
	busySince, lastCall time.Time
}

// listing is the state of Route 53 when it served a page of one zone.
type listing struct {
	at    time.Time
	zone  string
	state state
}

func (c *cluster) start(after time.Duration) {
	ctx, abort := context.WithCancelCause(context.Background())
	p := &process{cluster: c, started: time.Now().Add(after), changed: make(chan struct{}, 1), abort: abort}
	p.described = map[string]endpoint.Desired{}
	c.process = p
	if err := p.wire(); err != nil {
		c.failf("cannot start a controller: %v", err)
		return
	}
	c.running.Go(func() {
		if pause(ctx, after) == nil {
			p.controller.Run(ctx)
		}
	})
}

func (p *process) wire() error {
	log := &logrus.Logger{Out: io.Discard, Level: logrus.PanicLevel}
	accounts, err := aws.New(aws.Options{
		Endpoint: emulator.Endpoint, HTTPClient: &http.Client{Transport: p}, Log: log,
		Credentials: &aws.Credentials{AccessKeyID: p.owner, SecretAccessKey: "dummy"},
	})
	if err != nil {
		return err
	}
	memory := provider.NewMemory(watched{accounts[0], p})
	reg, err := registry.NewTXT(memory, p.naming.options(p.owner))
	if err != nil {
		return err
	}
	opts := defaultOptions()
	opts.Log, opts.Interval = log, interval
	opts.Observe = func(controller.News) { p.locked(p.countPass) }
	opts.Plan.Policy, opts.Plan.Ownership.OwnerID = p.policy, p.owner
	opts.Plan.PendingGrace, opts.Plan.DeleteDelay = p.grace, deleteDelay
	p.controller = controller.New(p, memory, reg, opts)
	return nil
}

// countPass catches a loop that never sleeps, which would stop the fake clock for good.
func (p *process) countPass() {
	if p.tally["passes and writes"]++; p.tally["passes and writes"] > 2*maxRequests {
		p.failf("settling: %s makes pass after pass", p.owner)
	}
}

func (c *cluster) stop() {
	c.process.dead = true
	c.process.abort(provider.ErrAbort)
}

func (c *cluster) crash(d dice, when string) {
	c.logf("%s crashes %s", c.owner, when)
	c.tally["crashes"]++
	c.stop()
	for kind := range c.outages {
		c.outages[kind] = nil
	}
	c.start(d.upTo(pick(d, time.Second, 20*time.Second)))
}

func (p *process) Changed() <-chan struct{} { return p.changed }

func (p *process) Endpoints(ctx context.Context) (endpoint.Desired, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v := p.view()
	v.idle = p.idle()
	p.views = append(p.views, v)
	return v.desired(p.described), ctx.Err()
}

func (p *process) idle() bool { return p.calls == 0 && p.lastCall.Before(time.Now()) }

// recentViews returns the source's answers on which the write in flight may rest: the last one
// before the writer got busy, those that the minimum event interval lets a pass reuse, and all since.
func (p *process) recentViews() []*view {
	first := len(p.views) - 1
	for first > 0 && (p.views[first].at.After(p.busySince) || p.busySince.Sub(p.views[first-1].at) <= defaultOptions().MinEventInterval) {
		first--
	}
	return p.views[first:]
}

// statesSince returns the states in which the process has read the zone.
func (p *process) statesSince(since time.Time, zone string) (states []state) {
	for _, l := range p.listings {
		if l.zone == zone && !l.at.Before(since) {
			states = append(states, l.state)
		}
	}
	return states
}

// watched tells the process when its provider is busy.
type watched struct {
	provider.Provider
	p *process
}

func (w watched) Records(ctx context.Context, zoneID string, query provider.Query) (provider.Page, error) {
	if !query.Background {
		defer w.p.call()()
	}
	return w.Provider.Records(ctx, zoneID, query)
}

func (w watched) Apply(ctx context.Context, zoneID string, edits []endpoint.Edit) error {
	defer w.p.call()()
	return w.Provider.Apply(ctx, zoneID, edits)
}

func (p *process) call() (done func()) {
	p.locked(func() {
		if p.idle() {
			p.busySince = time.Now()
		}
		p.calls++
	})
	return func() { p.locked(func() { p.calls, p.lastCall = p.calls-1, time.Now() }) }
}
