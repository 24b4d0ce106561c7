package controller

import (
	"time"

	"github.com/zonekeel/zonekeel/internal/wait"
)

// eventDelay is how long the first event waits for those that follow it, as a status follows its object.
const eventDelay = 10 * time.Millisecond

// schedule decides when the next pass begins. It is safe for concurrent use.
type schedule struct {
	locked[timetable]
	// wake tells the loop to look at the schedule again.
	wake chan struct{}
}

// ask adds reasons for a pass, as [timetable] describes them. Either may be the zero time.
func (s *schedule) ask(due, followUp time.Time) {
	s.change(func(t *timetable) {
		t.due = wait.Earliest(t.due, due)
		t.followUp = wait.Earliest(t.followUp, followUp)
	})
}

// passNow has a pass begin at once, or as soon as the one under way has ended.
func (s *schedule) passNow() {
	s.ask(time.Now(), time.Time{})
	wait.Signal(s.wake)
}

// timetable holds the reasons for another pass. A zero time is no reason.
type timetable struct {
	// tick is the interval's next pass, and due the time at which a plan or a person asks for one.
	tick, due time.Time
	// followUp is when to plan again because a zone has changed.
	followUp time.Time
	// event is when the cluster changed. It does not move with further events, so churn cannot starve the loop.
	event time.Time
	// An event waits for quietUntil, which follows a pass that sent a request, and for cooldownUntil, which follows any pass.
	quietUntil, cooldownUntil time.Time
}

// next returns when the next pass is due.
func (t timetable) next() time.Time {
	event := t.event
	for _, notBefore := range []time.Time{t.quietUntil, t.cooldownUntil} {
		if !event.IsZero() && notBefore.After(event) {
			event = notBefore
		}
	}
	return wait.Earliest(t.tick, t.due, t.followUp, event)
}

// begin clears the reasons that a pass starting now meets, and reports whether it reads the source.
// A follow-up within the quiet time does not, or writes would chase events with no pause.
func (t *timetable) begin(now time.Time, interval time.Duration) bool {
	reached := func(at time.Time) bool { return !at.IsZero() && !now.Before(at) }
	readsSource := !now.Before(t.quietUntil)
	if reached(t.tick) {
		t.tick = now.Add(interval)
		readsSource = true
	}
	if reached(t.due) {
		t.due = time.Time{}
		readsSource = true
	}
	if readsSource {
		t.event = time.Time{}
	}
	t.followUp = time.Time{}
	return readsSource
}
