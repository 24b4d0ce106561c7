package main

// This file has the scenarios in which someone else writes to the zone.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// neighbourPause is the time between two writes of a busy neighbour.
const neighbourPause = 5 * time.Second

// startAtRest runs the subject on all the Services until it has read the zone. Trials that run
// together take turns at that, so that each meets its drift as early in its interval as it would alone.
func (t *trial) startAtRest(ctx context.Context) error {
	t.starting.Lock()
	defer t.starting.Unlock()
	if _, err := t.startLarge(ctx); err != nil {
		return err
	}
	return t.awaitRest(ctx)
}

// spread returns Services whose names lie all over the zone.
func (c *cluster) spread() []service {
	var chosen []service
	for _, services := range [][]service{c.few, c.bulk, c.rest} {
		chosen = append(chosen, services[0], services[len(services)/2], services[len(services)-1])
	}
	return chosen
}

// handEdits is the worst case: names are edited just after the zone was read, and its count of
// record sets does not give them away.
func handEdits(ctx context.Context, t *trial) error {
	if err := t.startAtRest(ctx); err != nil {
		return err
	}
	victims := t.cluster.spread()
	var edited []service
	for _, s := range victims {
		edited = append(edited, s.moved())
	}
	m := t.observer.expect(published(victims...))
	if err := t.zone.Seed(recordSets(edited...)); err != nil {
		return err
	}
	return t.measureRepair(ctx, "Hand edits all repaired", m)
}

// handDeletes takes the A record from the same names, which lowers the zone's count.
func handDeletes(ctx context.Context, t *trial) error {
	if err := t.startAtRest(ctx); err != nil {
		return err
	}
	victims := t.cluster.spread()
	m := t.observer.expect(published(victims...))
	for _, s := range victims {
		t.zone.Drop(s.hostname(), endpoint.A, "")
	}
	return t.measureRepair(ctx, "Deleted records all back", m)
}

func (t *trial) measureRepair(ctx context.Context, figure string, m *milestone) error {
	err := t.await(ctx, m, t.drift)
	switch {
	case errors.Is(err, errLate):
		t.record(figure, "not in %.0f s", t.drift.Seconds())
	case err != nil:
		return err
	default:
		t.record(figure, "%s", seconds(m.took))
	}
	return nil
}

// busyNeighbour keeps raising the zone's count with records that are no concern of the subject's.
func busyNeighbour(ctx context.Context, t *trial) error {
	if err := t.startAtRest(ctx); err != nil {
		return err
	}
	before := t.observer.requestCount()
	began := time.Now()
	for i := 0; time.Since(began) < t.neighbour; i++ {
		if err := t.zone.Seed(fmt.Sprintf(`_acme-challenge.site%d.%s TXT 60 "token"`, i, domain)); err != nil {
			return err
		}
		if err := t.sleep(ctx, min(neighbourPause, t.neighbour)); err != nil {
			return err
		}
	}
	requests := t.observer.requestCount() - before
	t.record("Requests a minute beside a neighbour who writes every 5 s", "%.0f", float64(requests)/time.Since(began).Minutes())
	return nil
}
