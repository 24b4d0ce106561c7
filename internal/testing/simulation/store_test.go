package simulation

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	stored "github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/wait"
)

const (
	// storeTrip is how long a request to the store or its reply is under way, mishaps aside.
	storeTrip = 10 * time.Millisecond
	// slowTrip is the same for a slow one. It can outlast both the controller's patience and the process.
	slowTrip = 20 * time.Second
	// A controller has stored a change within storeLag. After a failure it may first pause for storeBackoff.
	storeLag     = 2 * time.Second
	storeBackoff = 12 * time.Second
	// entryLag takes the place of storeLag for the entry of a write that has been made.
	entryLag = 5 * time.Second
	// A controller that starts tries to read its state so often, or for so long, unless it finds it damaged.
	startTries    = 3
	startPatience = 10 * time.Second

	freezeDocument  = "freeze"
	zonesDocument   = "state"
	journalDocument = "journal"

	// conflict is someone who edits the labels of a ConfigMap just ahead of a write.
	conflict mishap = "a conflict"
)

var (
	documents    = []string{freezeDocument, zonesDocument, journalDocument}
	errStoreDown = errors.New("the store does not answer")
)

// store is where one cluster's state outlasts its processes. The world's lock guards it.
type store struct {
	dice
	// intact has the documents as they were written. damage has what a reader gets in their place.
	intact stored.Memory
	damage map[string]func(*stored.Document)
	// required is --state=required. Only then is access ever denied, since a denial otherwise means that there is no store.
	required  bool
	faultRate float64
	last      mishap
	// outage, if set, befalls every request.
	outage mishap
}

// contact is how one process has fared with the store.
type contact struct {
	// firstRead says when each document was first read whole, and failedReads how often that failed before.
	firstRead   map[string]time.Time
	failedReads map[string]int
	// failingSince has the documents whose latest request failed.
	failingSince map[string]time.Time
	// troubled counts the requests under way that have met a mishap, and lastTrouble is when one last ended.
	troubled    int
	lastTrouble time.Time
	// storedUntil is a time before which all that the process did must be in the store.
	storedUntil time.Time
}

// addStore gives most clusters a store.
func (c *cluster) addStore(d dice, share float64) {
	c.store = nil
	if !d.chance(share) {
		return
	}
	c.store = &store{
		dice:      newDice(c.laneSeed, d.Uint64()),
		damage:    map[string]func(*stored.Document){},
		required:  d.chance(0.5),
		faultRate: pick(d, 0, 0, 0.05, 0.15),
	}
}

// next draws a mishap. Failures come in runs, or the controller's next round would hide them all.
func (s *store) next(writes bool) mishap {
	switch {
	case s.outage != none:
		return s.outage
	case slices.Contains([]mishap{serverError, forbidden, lostReply}, s.last) && s.chance(0.4):
	case !s.chance(s.faultRate):
		s.last = none
	case writes:
		s.last = pick(s.dice, crashBefore, crashAfter, crashAfter, lostReply, lostReply, conflict, slow, slow, serverError, hang)
	case s.required && s.chance(0.2):
		s.last = forbidden
	default:
		s.last = pick(s.dice, crashBefore, slow, serverError, serverError, serverError, hang)
	}
	return s.last
}

// touch gives a document a new revision, and reports false if there is no such document.
func (s *store) touch(name string) bool {
	d, _ := s.intact.Get(context.Background(), name)
	if d.Exists() {
		_, _ = s.intact.Put(context.Background(), name, d) // The revision has just been read.
	}
	return d.Exists()
}

func (s *store) unusable() bool { return s.outage != none || len(s.damage) > 0 }

// spoilStore starts an outage or damages a document, for a while.
func (c *cluster) spoilStore(d dice) {
	s := c.store
	if s == nil || s.unusable() {
		return
	}
	name := pick(d, documents...)
	if d.chance(0.5) && s.touch(name) {
		s.damage[name] = pick(d,
			func(doc *stored.Document) { doc.Header = "{" },
			func(doc *stored.Document) { doc.Header = `{"version":99}` },
			func(doc *stored.Document) { doc.Body = append(slices.Clone(doc.Body), 0) },
		)
		c.logf("%s's %s is damaged", c.owner, name)
		c.tally["documents damaged"]++
	} else {
		s.outage = pick(d, serverError, serverError, hang)
		c.logf("%s's store has an outage: %s", c.owner, s.outage)
		c.tally["outages of the store"]++
	}
	c.later(d.upTo(pick(d, 5*time.Second, time.Minute, 5*time.Minute)), c.mendStore)
}

// mendStore ends the outage, and puts back a copy of each damaged document.
func (c *cluster) mendStore() {
	s := c.store
	if s == nil || !s.unusable() {
		return
	}
	c.logf("%s's store is mended", c.owner)
	s.outage = none
	for name := range s.damage {
		s.touch(name)
	}
	clear(s.damage)
}

// storeClient is the way from one process to its cluster's store.
type storeClient struct{ *process }

func (storeClient) Describe(name string) string { return "the document " + name }

func (c storeClient) Get(ctx context.Context, name string) (stored.Document, error) {
	answer := c.request(ctx, name, false, func() storeAnswer {
		d, _ := c.store.intact.Get(ctx, name)
		damage := c.store.damage[name]
		if damage != nil {
			damage(&d)
		}
		return storeAnswer{Document: d, damaged: damage != nil}
	})
	return answer.Document, answer.err
}

func (c storeClient) Put(ctx context.Context, name string, d stored.Document) (string, error) {
	answer := c.request(ctx, name, true, func() storeAnswer {
		c.tally["writes to the store"]++
		revision, err := c.store.intact.Put(ctx, name, d)
		if err != nil {
			c.logf("%s: put %s is refused", c.owner, name)
			c.tally["conflicts in the store"]++
			return storeAnswer{err: err}
		}
		// The latest order to freeze or resume counts, whatever its document held.
		if c.store.damage[name] != nil && name != freezeDocument {
			c.failf("store: %s overwrote its %s, which it cannot read", c.owner, name)
		}
		delete(c.store.damage, name)
		return storeAnswer{Document: stored.Document{Revision: revision}}
	})
	return answer.Revision, answer.err
}

type storeAnswer struct {
	stored.Document
	damaged bool
	err     error
}

// storeRequest is one request on its way.
type storeRequest struct {
	name, verb  string
	mishap      mishap
	there, back time.Duration
}

// request has the store serve a request. One that has left arrives even if its sender has given up or crashed.
func (c storeClient) request(ctx context.Context, name string, writes bool, serve func() storeAnswer) storeAnswer {
	defer c.call()()
	var r storeRequest
	answered := make(chan storeAnswer, 1)
	c.locked(func() {
		if c.dead || ctx.Err() != nil {
			answered <- storeAnswer{err: io.ErrClosedPipe}
			return
		}
		r = c.depart(name, writes)
		if r.mishap != hang {
			c.later(r.there, func() { answered <- c.arrive(r, serve) })
		}
	})
	var answer storeAnswer
	select {
	case answer = <-answered:
		_ = wait.Sleep(ctx, r.back)
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		answer = storeAnswer{err: ctx.Err()}
	}
	c.locked(func() { c.noteAnswer(r, answer) })
	return answer
}

func (c storeClient) depart(name string, writes bool) storeRequest {
	s := c.store
	r := storeRequest{name: name, verb: "get", there: s.upTo(storeTrip), back: s.upTo(storeTrip)}
	if writes {
		r.verb = "put"
	}
	if writes && c.leaseLost {
		c.failf("lease: %s wrote its %s without its Lease", c.owner, name)
	}
	if !c.calm {
		r.mishap = s.next(writes)
	}
	if r.mishap == slow {
		r.there = s.upTo(slowTrip)
	}
	if r.mishap != none {
		c.noteStored()
		c.troubled++
		c.tally["faults of the store"]++
	}
	if writes || r.mishap != none {
		c.logf("%s: %s %s %s", c.owner, r.verb, name, r.mishap)
	}
	return r
}

func (c storeClient) arrive(r storeRequest, serve func() storeAnswer) storeAnswer {
	switch r.mishap {
	case crashBefore:
		c.crashAtStore("before", r)
		return storeAnswer{err: io.ErrClosedPipe}
	case crashAfter:
		serve()
		c.crashAtStore("after", r)
		return storeAnswer{err: io.ErrClosedPipe}
	case serverError:
		return storeAnswer{err: errStoreDown}
	case forbidden:
		return storeAnswer{err: stored.ErrDenied}
	case lostReply:
		serve()
		return storeAnswer{err: errStoreDown}
	case conflict:
		c.store.touch(r.name)
	default:
	}
	if c.dead && r.verb == "put" {
		c.logf("a put of %s by a process that has ended arrives", r.name)
		c.tally["writes to the store that outlived their process"]++
		c.cluster.process.noteTrouble()
	}
	return serve()
}

func (c storeClient) crashAtStore(when string, r storeRequest) {
	if !c.dead && !c.calm {
		c.tally["crashes at the store"]++
		c.crash(c.store.dice, when+" "+r.verb+" "+r.name)
	}
}

func (p *process) noteAnswer(r storeRequest, answer storeAnswer) {
	failed := answer.err != nil || answer.damaged
	if failed || r.mishap != none {
		p.noteTrouble()
	}
	if r.mishap != none {
		p.troubled--
	}
	switch {
	case failed && p.failingSince[r.name].IsZero():
		p.failingSince[r.name] = time.Now()
	case !failed:
		delete(p.failingSince, r.name)
	}
	switch {
	case !p.firstRead[r.name].IsZero():
	case r.verb != "get":
		// An order replaces a freeze that could not be read, and the process then knows what is stored.
		if r.name == freezeDocument && !failed {
			p.firstRead[r.name] = time.Now()
		}
	case answer.damaged:
		p.failedReads[r.name] += startTries
	case failed:
		p.failedReads[r.name]++
	default:
		p.firstRead[r.name] = time.Now()
	}
}

func (p *process) noteTrouble() {
	p.noteStored()
	p.lastTrouble = time.Now()
}

// noteStored moves storedUntil on if the store has served the process well for long enough.
func (p *process) noteStored() {
	if p.store != nil && !p.dead && !p.leaseLost && p.storeServes(storeBackoff+storeLag) {
		p.storedUntil = time.Now().Add(-storeLag)
	}
}

// storeServes reports whether no request of the process has met trouble for so long.
func (p *process) storeServes(d time.Duration) bool {
	return p.troubled == 0 && time.Since(p.lastTrouble) > d
}

// hasStored reports whether all that the process did up to a time must be in the store.
func (p *process) hasStored(t time.Time) bool {
	p.noteStored()
	return t.Before(p.storedUntil)
}

// hasRead reports whether the process has had a document's content by now.
func (p *process) hasRead(name string) bool {
	at := p.firstRead[name]
	return !at.IsZero() && at.Before(time.Now())
}

// gaveUpOn reports whether the process has waited for a document as long as the manual lets creates and updates wait.
func (p *process) gaveUpOn(name string) bool {
	waited := p.failedReads[name] >= startTries || time.Since(p.started) >= startPatience
	return waited && !p.hasRead(name)
}

// checkStateUsable makes sure that a delete does not come from a process that cannot use its state.
func (c *commit) checkStateUsable(old string) {
	// A round asks for each document, and the failure of one counts when the round ends.
	longestRound := time.Duration(len(documents)) * slowTrip
	for _, name := range documents {
		if !c.hasRead(name) {
			c.failf("store: %s deleted %s although it has never read its %s", c.owner, old, name)
		}
		if since, failing := c.failingSince[name]; failing && time.Since(since) > longestRound && c.store.unusable() {
			c.failf("store: %s deleted %s although its %s cannot be used", c.owner, old, name)
		}
	}
}

// remembered returns the processes whose knowledge may have come down to this one, itself included.
func (p *process) remembered() []*process {
	if p.store == nil {
		return []*process{p}
	}
	return p.lives
}

// rememberedViews returns the source's answers to those processes, the oldest first.
func (p *process) rememberedViews() []*view {
	if p.store == nil {
		return p.views
	}
	return p.allViews
}

// mustRemember reports whether the process has to go by what was planned on one of its remembered views.
func (p *process) mustRemember(v *view) bool {
	return v.idle && (v.by == p || v.by.hasStored(v.at))
}
