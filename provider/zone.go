package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
)

// zone is all that is remembered about one hosted zone.
type zone struct {
	// These never change, so they need no lock.
	endpoint.Zone
	account *account

	content
	sweep sweep
	// covered is what has been read. It is kept only until the zone is ready.
	covered coverage
	wanted  bool
	loading bool
	doubts  doubts
	// readFirst are the names of [Memory.ReadFirst].
	readFirst []endpoint.Name
	// listedCount is the record count in the latest zone listing, and movedAt is when that last
	// changed in a way that the memory cannot account for.
	listedCount int
	movedAt     time.Time
	// lastUpdates is the revision that [Memory.Updates] last led to.
	lastUpdates Revision

	// err is the failure of the latest read, and failures counts those in a row.
	err      error
	failures int
	failedAt time.Time

	// sending holds a value during [Memory.Send], and guards the fields below.
	sending  chan struct{}
	refusals refusals
	// unsureAliases has, for a target in the zone, the aliases to it that an unsure write may have made.
	unsureAliases map[endpoint.Name][]endpoint.Name
}

func newZone(listed endpoint.Zone, a *account, life int) *zone {
	return &zone{
		Zone:          listed,
		account:       a,
		content:       newContent(a.paging.order(), life),
		listedCount:   listed.RecordCount,
		sending:       make(chan struct{}, 1),
		unsureAliases: map[endpoint.Name][]endpoint.Name{},
	}
}

// ready reports whether the whole zone has been read.
func (z *zone) ready() bool { return !z.sweep.wholeSince.IsZero() }

// moved reports whether others have added or removed record sets that no read has found yet.
func (z *zone) moved() bool { return z.count != z.listedCount && z.sweep.wholeSince.Before(z.movedAt) }

// pages estimates the number of pages in the zone.
func (z *zone) pages() int {
	if z.account.paging.PageSize == 0 {
		return 1
	}
	return max(z.count-1, 0)/z.account.paging.PageSize + 1
}

// pagesLeft is [ZoneStatus.PagesLeft].
func (z *zone) pagesLeft() int {
	if z.ready() {
		return 0
	}
	if z.account.paging.PageSize == 0 {
		return 1
	}
	return max(z.listedCount-z.count-1, 0)/z.account.paging.PageSize + 1
}

// pageOf estimates the number of the page on which a name lies.
func (z *zone) pageOf(name endpoint.Name) int {
	if z.account.paging.PageSize == 0 {
		return 0
	}
	return z.setsBefore(name) / z.account.paging.PageSize
}

// sweep is a zone's progress through its pages, which starts over when it ends.
type sweep struct {
	next endpoint.Name
	// behind and ahead are when the pages before and after next were last read.
	behind, ahead []time.Time
	// wholeSince is when the latest complete sweep began.
	wholeSince time.Time
}

// oldest returns when the page that has gone longest without a read was read.
func (s sweep) oldest() time.Time {
	switch {
	case len(s.ahead) > 0:
		return s.ahead[0]
	case len(s.behind) > 0:
		return s.behind[0]
	default:
		return time.Time{}
	}
}

// after returns the progress after one more page, which was read at the given time and ends at next.
func (s sweep) after(next endpoint.Name, at time.Time) sweep {
	s.next = next
	s.behind = append(s.behind, at)
	if next == "" {
		return sweep{ahead: s.behind, wholeSince: s.behind[0]}
	}
	if len(s.ahead) > 1 { // the last time also stands for any pages that the zone has gained
		s.ahead = s.ahead[1:]
	}
	return s
}

// read takes in the listing that starts at the query. Every read of records goes through it.
func (m *Memory) read(ctx context.Context, z *zone, query Query) (_ listing, requests int, _ error) {
	m.mu.Lock()
	began := z.revision
	z.reads++
	m.mu.Unlock()

	at := time.Now()
	l, requests, err := list(ctx, z.account, z.account.paging, z.ID, query)
	if err != nil {
		err = fmt.Errorf("cannot list the records of zone %s: %w", z.Zone, err)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	z.reads--
	if ctx.Err() == nil {
		m.noteRead(z, err)
	}
	if err != nil {
		return l, requests, err
	}
	before := z.revision
	newer, _ := z.changedSince(began)
	z.merge(l, newer)
	z.noteReadAt(l.names, at)
	if z.ready() && z.revision != before {
		wait.Signal(m.changed)
	}
	z.noteCovered(l.nameRange)
	return l, requests, nil
}

func (m *Memory) noteRead(z *zone, err error) {
	if (err == nil) != (z.err == nil) {
		wait.Signal(m.changed)
	}
	z.err = err
	if err == nil {
		z.failures = 0
		return
	}
	z.failures++
	z.failedAt = time.Now()
}

// readNextPage advances the zone's sweep. Only one goroutine at a time does that for a zone.
func (m *Memory) readNextPage(ctx context.Context, z *zone) (requests int, finished bool, _ error) {
	m.mu.Lock()
	query := Query{From: Position{Name: z.sweep.next}, Background: z.ready() || !z.wanted || z.account.urgent.Load() > 0}
	if query.From.Name == "" {
		z.sweepNumber++
	}
	m.mu.Unlock()

	at := time.Now()
	l, requests, err := m.read(ctx, z, query)
	if err != nil {
		return requests, false, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	wasReady := z.ready()
	z.sweep = z.sweep.after(l.next, at)
	if l.next != "" {
		return requests, false, nil
	}
	before := z.revision
	z.forgetUnmet()
	z.covered = coverage{}
	if z.revision != before || !wasReady {
		wait.Signal(m.changed)
	}
	return requests, true, nil
}

// finishSweep reads to the end of the zone.
func (m *Memory) finishSweep(ctx context.Context, z *zone) error {
	for {
		if _, finished, err := m.readNextPage(ctx, z); finished || err != nil {
			return err
		}
	}
}

// readNames reads the names afresh. Each request starts at the first name that is left and answers
// for all that its page reaches, so there are never more requests than names, nor more than pages.
func (m *Memory) readNames(ctx context.Context, z *zone, names []endpoint.Name) error {
	paging := z.account.paging
	names = slices.Compact(slices.SortedFunc(slices.Values(names), paging.order()))
	limit := 0
	m.mu.Lock()
	if len(names) <= 4 && z.count > paging.PageSize*len(names) {
		limit = paging.ShortPage // so few names are unlikely to share a full page
	}
	m.mu.Unlock()
	for len(names) > 0 {
		l, _, err := m.read(ctx, z, Query{From: Position{Name: names[0]}, Limit: limit})
		if err != nil {
			return err
		}
		names = slices.DeleteFunc(names, l.covers)
	}
	return nil
}
