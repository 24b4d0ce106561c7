package simulation

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/cli/stack"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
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
	// leaseLost says that another process may be the leader by now.
	leaseLost bool
	// frozen says that the process has answered an order to freeze, and has had none to unfreeze since.
	frozen bool
	// stopping says that it has been told to shut down, and metMishap that a request to Route 53 has not gone well.
	stopping, metMishap bool
	contact

	provenAt  time.Time
	proofDice dice

	described map[string]endpoint.Desired
	views     []*view
	listings  []listing
	// firstListings has the progress in each zone.
	firstListings map[string]*firstListing
	// wholeReads are the first listings that have ended, and the pages that held a whole zone.
	wholeReads []wholeRead
	// loaded is when the process first had every page of a zone.
	loaded time.Time
	// foreignEdits says when others last changed each name, if they did during this life.
	foreignEdits map[place]time.Time
	// sentWrites counts the requests that write, and reportedWrites the news of written changes.
	sentWrites, reportedWrites int
	// losses says when each name last passed, wholly or in part, from the cluster to others.
	losses map[place]time.Time
	// calls counts the provider calls, proofs and requests to the store for which something may wait. They have
	// followed each other with no pause since busySince, so the pass behind any write in flight began no earlier.
	calls               int
	busySince, lastCall time.Time
}

// listing is the state of Route 53 when it served a page of one zone.
type listing struct {
	at    time.Time
	zone  string
	state state
}

type wholeRead struct {
	zone         string
	began, ended time.Time
}

func (c *cluster) start(after time.Duration) {
	ctx, abort := context.WithCancelCause(context.Background())
	p := &process{cluster: c, started: time.Now().Add(after), changed: make(chan struct{}, 1), abort: abort}
	p.described = map[string]endpoint.Desired{}
	p.foreignEdits = map[place]time.Time{}
	p.firstListings = map[string]*firstListing{}
	p.losses = map[place]time.Time{}
	p.proofDice = newDice(c.laneSeed, uint64(len(c.processes)))
	p.contact = contact{firstRead: map[string]time.Time{}, failedReads: map[string]int{}, failingSince: map[string]time.Time{}}
	c.process = p
	c.lives = append(c.lives, p)
	if c.freeze.promised {
		c.tally["restarts during a freeze"]++
	}
	c.processes = append(c.processes, p)
	if err := p.wire(); err != nil {
		c.failf("cannot start a controller: %v", err)
		return
	}
	c.running.Go(func() {
		if wait.Sleep(ctx, after) == nil {
			p.controller.Run(ctx)
		}
		c.locked(func() {
			if !p.dead { // It has been shut down in good order.
				c.stop()
				c.start(p.proofDice.upTo(time.Second))
			}
		})
	})
}

func (p *process) wire() error {
	log := &logrus.Logger{Out: io.Discard, Level: logrus.PanicLevel}
	if *onlySeed != 0 {
		log = &logrus.Logger{Out: tracedLog{p}, Level: logrus.WarnLevel, Formatter: &logrus.TextFormatter{DisableTimestamp: true}}
	}
	backEnd, err := stack.Connect(stack.BackEndOptions{Log: log, AWS: aws.Options{
		Endpoint:    emulator.Endpoint,
		HTTPClient:  &http.Client{Transport: p},
		Credentials: &aws.Credentials{AccessKeyID: p.owner, SecretAccessKey: "dummy"},
	}})
	if err != nil {
		return err
	}
	opts := defaultOptions()
	opts.Log = log
	opts.Interval = interval
	opts.Observe = p.observe
	opts.MayWrite = p.mayWrite
	opts.Plan = p.rules
	opts.Plan.Ownership = p.ownership
	if p.store != nil {
		opts.State = storeClient{p}
		opts.StateRequired = p.store.required
	}
	accounts := []provider.Provider{watched{backEnd.Accounts()[0], p}}
	layers, err := stack.New(p, accounts, stack.Options{Registry: p.naming.options(p.owner), Controller: opts})
	if err != nil {
		return err
	}
	p.controller = layers.Controller
	return nil
}

// tracedLog adds the lines of a process's log to the trace.
type tracedLog struct{ p *process }

func (l tracedLog) Write(line []byte) (int, error) {
	l.p.locked(func() { l.p.logf("%s logs: %s", l.p.owner, strings.TrimSpace(string(line))) })
	return len(line), nil
}

// observe catches a write that the last check refused, and a loop that never sleeps, which would
// stop the fake clock for good.
func (p *process) observe(news controller.News) {
	var status controller.Status
	if p.inspect != nil {
		status = p.controller.Status()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inspect != nil {
		p.inspect(p, status)
	}
	for _, t := range news.Transitions {
		if t.Outcome == endpoint.Rejected && strings.HasPrefix(t.Detail, "the last check refused") {
			p.failf("last check: %s planned an unsafe write at %s in %s: %s", p.owner, t.Name, t.ZoneID, t.Detail)
		}
	}
	p.checkReported(news.Written)
	if !p.calm && !p.dead && p.proofDice.chance(p.faultRate/20) {
		p.crash(p.proofDice, "after a pass or a write")
	}
	p.tally["passes and writes"]++
	if p.tally["passes and writes"] > 2*maxRequests {
		p.failf("settling: %s makes pass after pass", p.owner)
	}
}

// checkReported catches a change that has no edits. It would be planned again and again, and no request would show it.
func (p *process) checkReported(written []controller.ZoneChange) {
	if len(written) > 0 {
		p.reportedWrites++
	}
	if len(written) > 0 && p.reportedWrites > p.sentWrites {
		p.failf("settling: %s reports a change of %s for which it sent no request", p.owner, written[0].Name)
	}
}

// checkBugMetrics finds the refusals of the last check that no verdict showed, and the plans of
// the changed names that differed from the full plan.
func (p *process) checkBugMetrics() {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(undescribed{p.controller.Collector()})
	families, err := metrics.Gather()
	if err != nil {
		p.failf("cannot gather the metrics: %v", err)
	}
	values := map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = family.GetMetric()[0].GetCounter().GetValue()
	}
	for check, metric := range map[string]string{"last check": "zonekeel_unsafe_writes_total", "full plan": "zonekeel_plan_mismatches_total"} {
		n, exists := values[metric]
		if !exists {
			p.failf("%s: the controller has no metric %s", check, metric)
		} else if n > 0 {
			p.failf("%s: %s of %s is %v", check, metric, p.owner, n)
		}
	}
}

// undescribed spares the registry a whole scrape that would only describe the metrics.
type undescribed struct{ prometheus.Collector }

func (undescribed) Describe(chan<- *prometheus.Desc) {}

// mayWrite is the check of the Lease.
func (p *process) mayWrite() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leaseLost {
		p.tally["writes stopped by the Lease"]++
		return errors.New("the Lease may have run out")
	}
	return nil
}

// loseLease lets the process run on for a while without its Lease, as one does that was suspended.
func (c *cluster) loseLease(d dice) {
	p := c.process
	p.noteStored()
	p.leaseLost = true
	c.logf("%s loses its Lease", c.owner)
	c.changeObject(d)
	c.later(d.upTo(time.Minute), func() {
		if !p.dead {
			c.crash(p.proofDice, "for want of its Lease")
		}
	})
}

// shutDown is SIGTERM. The next process starts when this one has ended.
func (c *cluster) shutDown() {
	c.logf("%s is shut down", c.owner)
	c.tally["shutdowns"]++
	c.process.stopping = true
	c.process.abort(context.Canceled)
}

func (c *cluster) stop() {
	c.process.noteStored()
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
	if d.chance(0.5) { // otherwise the next process lists from the same stale server
		c.stall = nil
	}
	c.start(d.upTo(pick(d, time.Second, 20*time.Second)))
}

func (p *process) idle() bool { return p.calls == 0 && p.lastCall.Before(time.Now()) }

// recentViews returns the source's answers on which a write that arrives now may rest.
func (p *process) recentViews() []*view {
	first := len(p.views)
	for first > 0 && time.Since(p.views[first-1].at) <= planLife+longestTrip {
		first--
	}
	return p.views[first:]
}

// sawBefore reports whether the process read a record of that name and set identifier before a time.
func (p *process) sawBefore(zone string, r *endpoint.RecordSet, t time.Time) bool {
	return slices.ContainsFunc(p.listings, func(l listing) bool {
		return l.zone == zone && l.at.Before(t) && slices.ContainsFunc(l.state.zone(zone).at(r.Name), func(seen *endpoint.RecordSet) bool {
			return seen.Routing.ID() == r.Routing.ID()
		})
	})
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

// watched tells the process when its provider is busy, and how far its listings have come.
type watched struct {
	provider.Provider
	p *process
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
