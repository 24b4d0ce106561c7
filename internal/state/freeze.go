package state

import (
	"context"
	"errors"
	"time"
)

// Freeze is a person's order to stop all writes. The zero value is no freeze.
type Freeze struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

// Active reports whether writes are frozen.
func (f Freeze) Active() bool { return !f.At.IsZero() }

// Equal reports whether both are the same order.
func (f Freeze) Equal(other Freeze) bool { return f.At.Equal(other.At) && f.Reason == other.Reason }

// Again returns the freeze after a further order to freeze. It keeps its time, and its reason
// unless there is a new one.
func (f Freeze) Again(reason string, now time.Time) Freeze {
	if !f.Active() {
		f.At = now.UTC()
	}
	if reason != "" {
		f.Reason = reason
	}
	return f
}

// ReadFreeze returns the stored freeze and its revision, which is "" if none has ever been stored.
func ReadFreeze(ctx context.Context, store Store) (Freeze, string, error) {
	d, err := get(ctx, store, freezeName)
	if err == nil && d.Reserved {
		return Freeze{}, "", nil
	}
	if err != nil || d.Freeze == nil {
		return Freeze{}, d.revision, err
	}
	return *d.Freeze, d.revision, nil
}

// conflictTries is how often a write starts over because someone else was quicker.
const conflictTries = 3

// WriteFreeze stores a freeze, or with the zero value its end, and returns the new revision. The
// latest order counts, so it replaces whatever is stored, even if that is damaged.
func WriteFreeze(ctx context.Context, store Store, f Freeze) (revision string, err error) {
	for range conflictTries {
		revision, err = writeFreeze(ctx, store, f)
		if !errors.Is(err, ErrConflict) {
			break
		}
	}
	return revision, err
}

func writeFreeze(ctx context.Context, store Store, f Freeze) (string, error) {
	stored, err := get(ctx, store, freezeName)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return "", err
	}
	next := document{revision: stored.revision}
	if f.Active() {
		next.Freeze = &f
	}
	return put(ctx, store, freezeName, next)
}
