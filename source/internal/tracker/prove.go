package tracker

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zonekeel/zonekeel/endpoint"
)

// proofPatience bounds one call of Prove.
const proofPatience = 10 * time.Second

// ProvenAt returns the latest time as of which every open store is known to be current.
func (t *Tracker) ProvenAt() time.Time {
	oldest := time.Now()
	if t.config.Cluster == nil {
		return oldest
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refresh()
	for _, s := range t.stores {
		if s.ProvenAt.Before(oldest) {
			oldest = s.ProvenAt
		}
	}
	return oldest
}

// Prove returns nil once every open store is known to be current as of the given time.
func (t *Tracker) Prove(ctx context.Context, since time.Time) error {
	if t.config.Cluster == nil {
		return nil
	}
	attempt, cancel := context.WithTimeout(ctx, proofPatience)
	defer cancel()
	// What one round brings in may open further stores, which the next round proves.
	for {
		stores := t.unproven(since)
		if len(stores) == 0 {
			return nil
		}
		if t.ctx.Err() != nil {
			return errors.New("the source has stopped watching the cluster")
		}
		// The stores are proven side by side, and the first failure ends the round.
		round, roundCtx := errgroup.WithContext(attempt)
		for _, s := range stores {
			round.Go(func() error { return t.proveStore(roundCtx, s, since) })
		}
		err := round.Wait()
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if err != nil {
			return err
		}
	}
}

// unproven returns the open stores that are not known to be current as of the given time.
func (t *Tracker) unproven(since time.Time) []*store {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refresh()
	var stores []*store
	for _, s := range t.stores {
		if s.ProvenAt.Before(since) {
			stores = append(stores, s)
		}
	}
	return stores
}

func (t *Tracker) proveStore(ctx context.Context, s *store, since time.Time) error {
	t.mu.Lock()
	follower := s.Follower
	t.mu.Unlock()
	err := follower.Prove(ctx, since)

	t.mu.Lock()
	defer t.mu.Unlock()
	// A store that was closed or filled anew meanwhile is left to the next round, if it is still needed.
	replaced := t.stores[s.Scope] != s || s.Follower != follower
	if replaced && ctx.Err() == nil {
		return nil
	}
	return err
}

// Reconfirm distrusts every store until it has been proven as of now.
func (t *Tracker) Reconfirm() {
	if t.config.Cluster == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tookOverAt = time.Now()
	t.lineup.trustChanged = true
	for _, s := range t.stores {
		s.unconfirmed = true
		s.Follower.RequestProof(t.tookOverAt)
	}
}

// confirm trusts a store again, if its latest proof is as new as Reconfirm asked for.
func (t *Tracker) confirm(s *store) {
	if s.unconfirmed && !s.ProvenAt.Before(t.tookOverAt) {
		s.unconfirmed = false
		t.lineup.trustChanged = true
		t.announceChange()
		t.announceAnswer()
	}
}

// unconfirmed reports that the entry's result rests on a store that may be behind that of the previous leader.
func (e *entry) unconfirmed() bool {
	// A store that has never been listed has added nothing to the result.
	isUnconfirmed := func(r reading) bool { return r.store.unconfirmed && r.store.Listed }
	readUnconfirmed := e.view != nil && slices.ContainsFunc(e.view.readings, isUnconfirmed)
	return e.home.unconfirmed || readUnconfirmed
}

// confirmedEndpoints returns the entry's endpoints. They are Pending if the entry is unconfirmed.
func (e *entry) confirmedEndpoints() []*endpoint.Endpoint {
	if !e.unconfirmed() {
		return e.result.Endpoints
	}
	const why = "this replica has taken over, and its view of the object is not known to be current"
	var pending []*endpoint.Endpoint
	for _, known := range e.result.Endpoints {
		pending = append(pending, withoutTargets(known, why))
	}
	return pending
}
