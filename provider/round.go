package provider

import (
	"context"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/internal/wait"
)

// A round of a zone lasts until each of its pages has been read, in any order. The content's
// roundNumber counts the rounds. The first round is the zone's first listing.

// readPage reads one page of the zone's table, and reports whether that finished a round. Only one
// goroutine at a time does that for a zone: its loader until it is ready, and then whoever has the account's turn.
func (m *Memory) readPage(ctx context.Context, z *zone, index int) (requests int, finished bool, _ error) {
	m.mu.Lock()
	if z.roundBegan.IsZero() {
		z.roundBegan = time.Now()
		z.roundNumber++
	}
	fresh := page{readAt: time.Now(), round: z.roundNumber, suspicion: z.suspicion}
	givesWay := z.ready() || !z.wanted || z.account.urgent.Load() > 0
	query := Query{From: Position{Name: z.table[index].from}, Background: givesWay}
	m.mu.Unlock()

	l, outcome, err := m.read(ctx, z, query)

	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() == nil && z.isBeingListed() {
		m.noteRead(z, err)
	}
	if err != nil {
		return outcome.requests, false, err
	}
	if outcome.raisedSuspicion {
		fresh.suspicion++ // what a page has shown is no reason to read that page again
	}
	z.table = z.table.afterRead(index, l, fresh)
	if z.nextInRound() >= 0 {
		return outcome.requests, false, nil
	}
	m.finishRound(z)
	return outcome.requests, true, nil
}

// nextInRound returns the first page that the latest round has not read, or -1 if it has read them all.
func (z *zone) nextInRound() int {
	return slices.IndexFunc(z.table, func(p page) bool { return p.round < z.roundNumber })
}

// finishRound needs the lock.
func (m *Memory) finishRound(z *zone) {
	wasReady := z.ready()
	before := z.revision
	z.wholeSince = z.roundBegan
	z.roundBegan = time.Time{}
	z.forgetUnmet()
	z.covered = coverage{}
	if z.revision != before || !wasReady {
		wait.Signal(m.changed)
	}
	if !wasReady {
		wait.Signal(z.account.suspected) // the count may have moved during the listing
	}
}

// readRound reads the pages that the current round lacks, or all of them if none is under way.
func (m *Memory) readRound(ctx context.Context, z *zone) error {
	for {
		m.mu.Lock()
		index := max(z.nextInRound(), 0)
		m.mu.Unlock()
		if _, finished, err := m.readPage(ctx, z, index); finished || err != nil {
			return err
		}
	}
}
