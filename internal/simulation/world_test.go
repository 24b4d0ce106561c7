package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/plan"
)

const (
	interval    = 10 * time.Minute
	deleteDelay = 30 * time.Second
	shortGrace  = 3 * time.Minute
	// settleRounds is how many intervals the zones may take to settle. A refused name can back off
	// for one, and each owner may need one to see what the other did.
	settleRounds = 4
)

// world is one seed's Route 53 and clusters.
type world struct {
	naming naming
	policy plan.Policy
	grace  time.Duration
	// faultRate and meddleRate are the shares of requests that fail, and that a change comes just ahead of.
	faultRate, meddleRate float64
	// smallPages makes every page short, also after the faults have stopped.
	smallPages bool
	// names are few, so that objects, owners and hands keep meeting.
	names    []endpoint.Name
	server   *emulator.Server
	zones    []*emulator.Zone
	clusters []*cluster
	began    time.Time
	running  sync.WaitGroup
	failed   chan struct{}

	mu   sync.Mutex // guards all below and the clusters, and is held while the emulator serves a request
	dice dice
	// state is replaced, never edited.
	state   state
	markers map[string]label
	births  map[recordKey]birth
	// asked has every wish that a source has ever reported.
	asked map[wish]bool
	// protected lift the protections, and dropped put back the records that a hand dropped.
	protected, dropped []func()
	// calm says that the faults have stopped.
	calm bool
	// serving is the request that the emulator has in hand.
	serving   served
	trace     []line
	tally     tally
	violation string
}

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(p float64) bool { return d.Float64() < p }

// upTo is never round, which keeps unrelated events off the same instant.
func (d dice) upTo(most time.Duration) time.Duration { return 1 + time.Duration(d.Int64N(int64(most))) }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func newWorld(seed uint64) *world {
	d := newDice(seed, 0)
	w := &world{
		dice: d, began: time.Now(), failed: make(chan struct{}), markers: map[string]label{}, births: map[recordKey]birth{},
		asked: map[wish]bool{}, tally: tally{"seeds": 1},
		naming: randomNaming(d), policy: plan.Sync, grace: pick(d, shortGrace, shortGrace, plan.Forever),
		faultRate: pick(d, 0, 0.1, 0.2, 0.35), meddleRate: pick(d, 0, 0.1, 0.25), smallPages: seed%25 == 0,
		server: emulator.New(emulator.Options{FirstErrorOnly: d.chance(0.5), MessagesEnvelope: d.chance(0.5), SortUnescaped: d.chance(0.5)}),
	}
	if d.chance(0.08) {
		w.policy = plan.UpsertOnly
	}
	w.server.OnRequest(func(emulator.Request) emulator.Fault { return w.serving.fault })
	w.server.OnCommit(w.committed)
	w.logf("policy %s, grace %s, markers %+v", w.policy, w.grace, w.naming)
	w.addZones()
	w.clusters = []*cluster{newCluster(w, "blue")}
	if d.chance(0.25) {
		w.clusters = append(w.clusters, newCluster(w, "green"))
	}
	w.populate()
	return w
}

func (w *world) addZones() {
	d := w.dice
	configs := []emulator.ZoneConfig{{ID: "PUBLIC", Name: "example.com"}}
	families := [][]endpoint.Name{
		{"www.example.com"},
		{"api.example.com", "x.api.example.com"},
		{"b.example.com", "a-b.example.com"},
		{"b.example.com", pick[endpoint.Name](d, "a-b.example.com", "cname-b.example.com", "aaaa-b.example.com")},
		{"*.example.com", wildcardStandIn + ".example.com"},
		{"example.com"},
		{endpoint.Name(strings.Repeat("l", pick(d, 58, 61, 63)) + ".example.com")},
	}
	d.Shuffle(len(families), func(i, j int) { families[i], families[j] = families[j], families[i] })
	families = families[:1+d.IntN(3)]
	if d.chance(0.15) {
		configs = append(configs, emulator.ZoneConfig{ID: "PRIVATE", Name: "example.com", Private: true})
	}
	if d.chance(0.15) {
		configs = append(configs, emulator.ZoneConfig{ID: "CHILD", Name: "sub.example.com", Private: d.chance(0.2)})
		families[0] = []endpoint.Name{"sub.example.com", "x.sub.example.com"}
	}
	w.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(families...))))
	for _, config := range configs {
		w.zones = append(w.zones, w.server.AddZone(config))
		w.logf("zone %s is %s, private: %t", config.ID, config.Name, config.Private)
	}
	if child := configs[len(configs)-1]; child.ID == "CHILD" && !child.Private {
		if err := w.zones[0].Seed("sub.example.com NS 300 ns.example.net."); err != nil {
			w.failf("cannot delegate the child zone: %v", err)
		}
	}
	w.state = make(state, len(w.zones))
	for _, z := range w.zones {
		w.reload(z, nil)
	}
}

// run plays the history, stops the faults and waits for the zones to settle.
func (w *world) run() {
	defer w.running.Wait()
	defer w.locked(func() {
		for _, c := range w.clusters {
			c.stop()
		}
	})
	var steps int
	var pause time.Duration
	w.locked(func() {
		steps = 3 + w.dice.IntN(8)
		for _, c := range w.clusters {
			c.start(w.dice.upTo(time.Millisecond))
		}
	})
	for range steps {
		w.locked(func() { pause = w.randomPause() })
		if !w.sleep(pause) {
			return
		}
		w.locked(func() { w.step(w.dice) })
	}
	w.locked(func() { pause = w.randomPause() })
	if w.sleep(pause) {
		w.locked(w.stopFaults)
		w.settle()
	}
}

// randomPause lands within a request, a pass, the delete delay, the grace period or an interval.
func (w *world) randomPause() time.Duration {
	const ms = time.Millisecond
	return w.dice.upTo(pick(w.dice, 5*ms, 100*ms, 300*ms, 2*time.Second, 5*time.Second, time.Minute, 2*time.Minute, 6*time.Minute))
}

func (w *world) step(d dice) {
	c := pick(d, w.clusters...)
	switch n := d.IntN(100); {
	case n < 68:
		c.changeObject(d)
	case n < 77:
		c.toggleOutage(d)
		c.changeObject(d)
	case n < 94:
		w.editByHand(d)
	case n < 97:
		w.protect(d)
	default:
		c.crash(d, "while running")
	}
}

func (w *world) stopFaults() {
	w.logf("the faults stop")
	w.calm = true
	for _, lift := range w.protected {
		lift()
	}
	for _, c := range w.clusters {
		if len(c.outages) > 0 {
			c.outages = nil
			c.notify()
		}
	}
}

// settle checks that the zones reach the wanted state in bounded time, and that a pass then writes nothing.
func (w *world) settle() {
	var complaint string
	for range settleRounds {
		// Each round ends clear of an audit, and of the delays that the audit may start.
		var wait time.Duration
		w.locked(func() { wait = w.untilAudited() })
		if !w.sleep(wait) {
			return
		}
		var writes int
		w.locked(func() {
			if complaint, writes = w.unsettled(), w.tally["writes"]; complaint == "" {
				w.forcePass()
			}
		})
		if complaint != "" {
			continue
		}
		if !w.sleep(deleteDelay + 5*time.Second) {
			return
		}
		w.locked(func() {
			if w.tally["writes"] > writes {
				complaint = "a pass still writes although the zones are as wanted"
			}
		})
		if complaint == "" {
			return
		}
	}
	w.locked(func() { w.failf("settling: %d intervals after the faults stopped, %s", settleRounds, complaint) })
}

// untilAudited returns the time by which every controller has made its next audit and acted on it.
func (w *world) untilAudited() (wait time.Duration) {
	for _, c := range w.clusters {
		wait = max(wait, interval-time.Since(c.process.started)%interval)
	}
	return wait + shortGrace + 2*deleteDelay
}

// forcePass sometimes restarts a controller, whose pass then rests on a listing and not on its memory.
func (w *world) forcePass() {
	for _, c := range w.clusters {
		if w.dice.chance(0.25) {
			w.logf("%s restarts", c.owner)
			c.stop()
			c.start(w.dice.upTo(time.Second))
		} else {
			c.notify()
		}
	}
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// sleep reports false as soon as a check has failed.
func (w *world) sleep(d time.Duration) bool {
	select {
	case <-w.failed:
		return false
	case <-time.After(d):
		return true
	}
}

// line is formatted only if the trace is printed, so its arguments must not change.
type line struct {
	at     time.Duration
	format string
	args   []any
}

func (w *world) logf(format string, args ...any) {
	if w.violation == "" {
		w.trace = append(w.trace, line{time.Since(w.began), format, args})
	}
}

// failf keeps the first violation, and ends the trace with what the zones hold.
func (w *world) failf(format string, args ...any) {
	if w.violation != "" {
		return
	}
	for _, z := range w.zones {
		w.logf("zone %s now holds:\n\t%s", z.ID(), cmp.Or(strings.Join(z.Lines(), "\n\t"), "nothing"))
	}
	for _, c := range w.clusters {
		if c.process != nil && c.process.controller != nil {
			for _, v := range c.process.controller.Status().Verdicts {
				w.logf("%s's verdict on %s in %s for %s: %s %s", c.owner, v.Name, v.ZoneID, v.Origin.Resource, v.Outcome, v.Detail)
			}
		}
	}
	w.violation = fmt.Sprintf(format, args...)
	close(w.failed)
}

func (w *world) story() string {
	var story strings.Builder
	for _, l := range w.trace {
		fmt.Fprintf(&story, "%9.3fs  %s\n", l.at.Seconds(), fmt.Sprintf(l.format, l.args...))
	}
	return story.String()
}
