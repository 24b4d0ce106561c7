package simulation

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/plan"
)

const (
	interval    = 10 * time.Minute
	deleteDelay = 30 * time.Second
	shortGrace  = 3 * time.Minute
	// A request may leave for planLife after the source was read, and remove something for proofLife after a proof.
	planLife  = 250 * time.Millisecond
	proofLife = 5 * time.Second
	// settleRounds is how many intervals the zones may take to settle. A refused name can back off
	// for one, and each owner may need one to see what the other did.
	settleRounds = 4
	// storeRounds is how many more the store may take, since the last deletes have to leave the guard's window.
	storeRounds = 2
)

// scenario is one kind of world: what happens there, and what the manual says must come of it.
// Its methods are called with the world's lock held.
type scenario interface {
	// setUp adds the zones and the clusters, and gives them a past.
	setUp(d dice)
	// step makes one thing happen.
	step(d dice)
	newObject(d dice, c *cluster) object
	edited(d dice, c *cluster, o object) object
	editByHand(d dice)
	// judge checks a batch that Route 53 has accepted.
	judge(c *commit)
	// unsettled says how the zones differ from the wanted state, or returns "".
	unsettled() string
}

// world is one seed's Route 53 and clusters.
type world struct {
	scenario scenario
	seed     uint64
	naming   naming
	// rules are the settings that all clusters share.
	rules plan.Options
	// faultRate and meddleRate are the shares of requests that fail, and that a change comes just ahead of.
	faultRate, meddleRate float64
	// steps is how many things happen.
	steps int
	// inspect, if set, is shown a controller's status after each of its passes and writes.
	inspect func(*process, controller.Status)
	// followView, if set, is shown each answer of a source.
	followView func(*process, *view)
	// smallPages makes every page short, also after the faults have stopped.
	smallPages bool
	// posesAsLarge makes the controllers write ahead of their first listings.
	posesAsLarge bool
	// names are few, so that objects, owners and hands keep meeting.
	names    []endpoint.Name
	server   *emulator.Server
	zones    []*emulator.Zone
	clusters []*cluster
	// processes are all that have been started.
	processes []*process
	began     time.Time
	running   sync.WaitGroup
	failed    chan struct{}

	mu   sync.Mutex // guards all below and the clusters, and is held while the emulator serves a request
	dice dice
	// state is replaced, never edited.
	state   state
	markers map[string]label
	births  map[recordKey]birth
	edits   []zoneEdit
	// markedSince and aliasSince say since when a marker has stood as it is, and a record has been an alias.
	markedSince  map[markerKey]time.Time
	aliasSince   map[recordKey]time.Time
	earlyAliases []earlyAlias
	// asked has every wish that a source has ever reported.
	asked map[wish]bool
	// protected lift the protections, and dropped put back the records that a hand dropped.
	protected, dropped []func()
	// calm says that the faults have stopped, and over that the controllers have too.
	calm, over bool
	calmSince  time.Time
	// lullUntil puts off the next step.
	lullUntil time.Time
	// serving is the request that the emulator has in hand.
	serving   served
	trace     []line
	tally     tally
	violation string
}

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func checksum(text string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(text))) }

func (d dice) chance(p float64) bool { return d.Float64() < p }

// upTo is never round, which keeps unrelated events off the same instant.
func (d dice) upTo(most time.Duration) time.Duration { return 1 + time.Duration(d.Int64N(int64(most))) }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func newWorld(seed uint64, k kind) *world {
	d := newDice(seed, checksum(k.name))
	w := &world{
		seed: seed, dice: d, began: time.Now(), failed: make(chan struct{}), markers: map[string]label{}, births: map[recordKey]birth{},
		asked: map[wish]bool{}, tally: tally{"seeds": 1}, rules: defaultOptions().Plan,
		markedSince: map[markerKey]time.Time{}, aliasSince: map[recordKey]time.Time{},
		faultRate: pick(d, 0, 0.1, 0.2, 0.35), meddleRate: pick(d, 0, 0.1, 0.25),
		server: emulator.New(emulator.Options{FirstErrorOnly: d.chance(0.5), MessagesEnvelope: d.chance(0.5), SortUnescaped: d.chance(0.5)}),
	}
	w.rules.Policy, w.rules.DeleteDelay, w.rules.PendingGrace = plan.Sync, deleteDelay, plan.Forever
	w.steps = 3 + d.IntN(8)
	w.server.OnRequest(w.requested)
	w.server.OnCommit(w.committed)
	w.scenario = k.scenario(w)
	w.scenario.setUp(d)
	return w
}

func (w *world) addZone(config emulator.ZoneConfig) *emulator.Zone {
	z := w.server.AddZone(config)
	w.logf("zone %s is %s, private: %t", config.ID, config.Name, config.Private)
	w.zones = append(w.zones, z)
	w.state = append(w.state, &content{Zone: z})
	w.reload(z, nil)
	return z
}

// run plays the history, stops the faults and waits for the zones to settle.
func (w *world) run() {
	defer w.finish()
	var pause time.Duration
	w.locked(func() {
		for _, c := range w.clusters {
			c.noteTruth()
			c.start(w.dice.upTo(time.Millisecond))
		}
	})
	for range w.steps {
		w.locked(func() { pause = w.randomPause() })
		if !w.sleep(pause) {
			return
		}
		w.locked(func() { w.scenario.step(w.dice) })
	}
	w.locked(func() { pause = w.randomPause() })
	if w.sleep(pause) {
		w.locked(w.stopFaults)
		w.settle()
	}
}

// finish stops the controllers, and makes sure that the last check never had to refuse a write.
// It calls them without the world's lock, since they may hold their own while they wait for it.
func (w *world) finish() {
	w.locked(func() {
		w.calm = true
		w.over = true
		for _, c := range w.clusters {
			c.stop()
		}
	})
	w.running.Wait()
	for _, p := range w.processes {
		p.checkBugMetrics()
	}
	if w.violation == "" {
		return
	}
	for _, c := range w.clusters {
		for _, v := range c.process.controller.Status().Verdicts {
			w.note("%s's last verdict on %s in %s for %s: %s %s", c.owner, v.Name, v.ZoneID, v.Origin.Resource, v.Outcome, v.Detail)
		}
	}
}

// randomPause follows any lull, and lands within a request, a pass, the delete delay, the grace period or an interval.
func (w *world) randomPause() time.Duration {
	const ms = time.Millisecond
	return max(time.Until(w.lullUntil), 0) + w.dice.upTo(pick(w.dice, 5*ms, 100*ms, 300*ms, 2*time.Second, 5*time.Second, time.Minute, 2*time.Minute, 6*time.Minute))
}

// commonStep makes one of the things happen that can happen in every kind of world.
func (w *world) commonStep(d dice) {
	c := pick(d, w.clusters...)
	switch n := d.IntN(116); {
	case n >= 110:
		c.spoilStore(d)
	case n >= 103, c.freeze.possible && n < 20:
		c.toggleFreeze(d)
	case n >= 100:
		c.shutDown()
	case n < 54:
		c.changeObject(d)
	case n < 58:
		c.revertWhileThrottled(d)
	case n < 66:
		c.toggleOutage(d)
		c.changeObject(d)
	case n < 73:
		c.revertUnseen(d)
	case n < 77:
		c.toggleStall(d)
	case n < 93:
		w.scenario.editByHand(d)
	case n < 96:
		w.protect(d)
	case n < 97:
		c.loseLease(d)
	default:
		c.crash(d, "while running")
	}
}

func (w *world) stopFaults() {
	w.logf("the faults stop")
	w.calm = true
	w.calmSince = time.Now()
	for _, lift := range w.protected {
		lift()
	}
	for _, c := range w.clusters {
		c.mendStore()
		c.thaw()
		if len(c.outages) > 0 || c.stall != nil {
			c.outages, c.stall = nil, nil
			c.lastBlind = time.Now()
			c.notify()
		}
	}
}

// settle checks that the zones reach the wanted state in bounded time, and that a pass then writes nothing.
func (w *world) settle() {
	var complaint string
	rounds := settleRounds
	quiet := deleteDelay + 5*time.Second
	if w.seed%7 == 0 {
		quiet += interval // That takes in the next reads of the zones and of the store.
	}
	for round := 0; round < rounds; round++ {
		// Each round ends clear of an audit, and of the delays that the audit may start.
		var wait time.Duration
		w.locked(func() { wait = w.untilAudited() })
		if !w.sleep(wait) {
			return
		}
		var writes, storeWrites int
		w.locked(func() {
			complaint = w.scenario.unsettled()
			writes, storeWrites = w.tally["writes"], w.tally["writes to the store"]
			if complaint == "" {
				w.forcePass()
			}
		})
		if complaint != "" {
			continue
		}
		if !w.sleep(quiet) {
			return
		}
		w.locked(func() {
			switch {
			case w.tally["writes"] > writes:
				complaint = "a pass still writes although the zones are as wanted"
			case w.tally["writes to the store"] > storeWrites:
				complaint = "a controller still writes to its store although the zones are as wanted"
				rounds = settleRounds + storeRounds
			default:
				for _, c := range w.clusters {
					c.checkJournal()
				}
				w.checkEarlyAliases()
			}
		})
		if complaint == "" {
			return
		}
	}
	w.locked(func() { w.failf("settling: %d intervals after the faults stopped, %s", rounds, complaint) })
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

// later calls f with the lock held, after a wait.
func (w *world) later(wait time.Duration, f func()) {
	w.running.Go(func() {
		time.Sleep(wait)
		w.locked(f)
	})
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
		w.note(format, args...)
	}
}

func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace, line{time.Since(w.began), format, args})
}

// failf keeps the first violation, and ends the trace with what the zones hold.
func (w *world) failf(format string, args ...any) {
	if w.violation != "" {
		return
	}
	for _, z := range w.zones {
		lines := slices.DeleteFunc(z.Lines(), func(line string) bool { return strings.Contains(line, filler) })
		w.logf("zone %s now holds:\n\t%s", z.ID(), cmp.Or(strings.Join(lines, "\n\t"), "nothing"))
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
