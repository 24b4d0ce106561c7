// Package wait has the ways in which zonekeel's goroutines find their next deadline, wait for it and wake each other.
// It imports nothing of ours, so that every package may use it.
package wait

import (
	"context"
	"time"
)

// Sleep waits until d has passed or ctx has ended, and returns the error of ctx.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}

// SleepUntilWoken waits until d has passed, ctx has ended or wake has a value.
func SleepUntilWoken(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	case <-wake:
	}
}

// Signal leaves a value in a channel that has room for one, unless a value is there already.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Earliest returns the earliest of the times that are not zero, or else the zero time.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if t.IsZero() {
			continue
		}
		if first.IsZero() || t.Before(first) {
			first = t
		}
	}
	return first
}
