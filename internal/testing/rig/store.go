package rig

import (
	"context"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/internal/state"
)

// Store is a [state.Store] that outlasts the rig's controllers, and that can fail or be slow.
type Store struct {
	state.Memory

	mu     sync.Mutex
	err    error
	delay  time.Duration
	writes int
}

// KeepState gives the rig's controllers a store.
func (r *Rig) KeepState() *Store {
	store := &Store{}
	r.Options.State = store
	return store
}

// Fail makes each request fail with err, or none if it is nil.
func (s *Store) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

// Slow makes each request take so long.
func (s *Store) Slow(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = delay
}

// Writes counts the writes that have been asked for.
func (s *Store) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

func (s *Store) request(ctx context.Context, writes int) error {
	s.mu.Lock()
	s.writes += writes
	delay := s.delay
	err := s.err
	s.mu.Unlock()
	select {
	case <-time.After(delay):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Get implements [state.Store].
func (s *Store) Get(ctx context.Context, name string) (state.Document, error) {
	if err := s.request(ctx, 0); err != nil {
		return state.Document{}, err
	}
	return s.Memory.Get(ctx, name)
}

// Put implements [state.Store].
func (s *Store) Put(ctx context.Context, name string, d state.Document) (string, error) {
	if err := s.request(ctx, 1); err != nil {
		return "", err
	}
	return s.Memory.Put(ctx, name, d)
}

// SetHeader replaces a document's header, as a person might.
func (s *Store) SetHeader(name, header string) (old string) {
	d, _ := s.Memory.Get(context.Background(), name)
	old = d.Header
	d.Header = header
	_, _ = s.Memory.Put(context.Background(), name, d) // The revision has just been read.
	return old
}
