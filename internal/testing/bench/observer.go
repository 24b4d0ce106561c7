package main

import (
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// requestsAtRest is how many reads a subject may send during a rest, since some look at their zones all the time.
const requestsAtRest = 4

// observer follows the emulator through its hooks, so that timing involves no polling.
type observer struct {
	mu       sync.Mutex
	requests int
	// recent has the times of the latest requests, one more than a subject at rest may send.
	recent    []time.Time
	lastWrite time.Time
	// asked has the names of all milestones so far.
	asked map[endpoint.Name]bool
	// stray is a name that was written although no milestone had it.
	stray     endpoint.Name
	milestone *milestone
}

// milestone is a set of names that are to reach Route 53. It may be read once reached is closed.
type milestone struct {
	waiting map[endpoint.Name]check
	reached chan struct{}

	began  time.Time
	before int
	// took and requests run from the setting of the milestone to the write that met it.
	took     time.Duration
	requests int
}

// check tells whether the record sets at a name are as wanted.
type check func([]endpoint.RecordSet) bool

func published(services ...service) map[endpoint.Name]check {
	checks := map[endpoint.Name]check{}
	for _, s := range services {
		checks[s.hostname()] = func(sets []endpoint.RecordSet) bool {
			aliases := 0
			for _, set := range sets {
				if set.Alias != nil && set.Alias.Target == s.target() {
					aliases++
				}
			}
			return aliases == 2
		}
	}
	return checks
}

func observe(aws *emulator.Server) *observer {
	o := &observer{asked: map[endpoint.Name]bool{}}
	aws.OnRequest(o.onRequest)
	aws.OnCommit(o.onCommit)
	return o
}

// expect starts the clock.
func (o *observer) expect(checks map[endpoint.Name]check) *milestone {
	o.mu.Lock()
	defer o.mu.Unlock()
	for name := range checks {
		o.asked[name] = true
	}
	o.milestone = &milestone{waiting: checks, reached: make(chan struct{}), began: time.Now(), before: o.requests}
	return o.milestone
}

func (o *observer) onRequest(emulator.Request) emulator.Fault {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests++
	o.recent = append(o.recent, time.Now())
	if len(o.recent) > requestsAtRest+1 {
		o.recent = o.recent[1:]
	}
	return emulator.NoFault
}

func (o *observer) onCommit(commit emulator.Commit) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastWrite = time.Now()
	m := o.milestone
	for _, change := range commit.Changes {
		name := change.Set.Name
		if change.Set.Type.IsAddress() && !o.asked[name] {
			o.stray = name
		}
		isMet := m.waiting[name]
		if isMet == nil || !isMet(commit.After.At(name)) {
			continue
		}
		delete(m.waiting, name)
		if len(m.waiting) == 0 {
			m.took = time.Since(m.began)
			m.requests = o.requests - m.before
			close(m.reached)
		}
	}
}

func (o *observer) requestCount() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.requests
}

// atRestFor returns for how long there has been no write, and no more requests than a rest allows.
func (o *observer) atRestFor() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	rest := time.Since(o.lastWrite)
	if len(o.recent) > requestsAtRest {
		rest = min(rest, time.Since(o.recent[0]))
	}
	return rest
}

func (o *observer) strayName() endpoint.Name {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stray
}
