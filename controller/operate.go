package controller

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/provider"
)

// Ready returns nil if every watch is in sync and a pass, or a standby's read of the source, is recent.
func (c *Controller) Ready() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.desired == nil {
		return errors.New("the sources have not been read yet")
	}
	var errs []error
	for _, outage := range c.desired.Outages {
		errs = append(errs, outageError(outage))
	}
	if c.lastPlanned.IsZero() {
		errs = append(errs, errors.New("no pass has been made yet: the hosted zones are not known"))
	} else if age := time.Since(c.lastPlanned); age > 2*c.opts.Interval+time.Minute {
		errs = append(errs, fmt.Errorf("the last pass began %s ago", age.Round(time.Second)))
	}
	return errors.Join(errs...)
}

// Release lets those of the names go whose deletes are held in the zone, and returns how many those are.
func (c *Controller) Release(zoneID string, names []endpoint.Name) int {
	defer c.poke()
	c.mu.Lock()
	defer c.mu.Unlock()
	z := c.zones[zoneID]
	if z == nil {
		return 0
	}
	held := len(z.plan.History.Held())
	z.plan.History = z.plan.History.Release(names)
	released := held - len(z.plan.History.Held())
	c.opts.Log.WithField("zoneID", zoneID).Warnf("The deletes of %d name(s) were released", released)
	c.schedule.due = time.Now()
	return released
}

// Freeze stops all writes until [Controller.Unfreeze], and returns when none is in flight. A
// request that Route 53 has already received may still take effect.
func (c *Controller) Freeze() {
	for _, w := range c.setFrozen(true) {
		w.stop(provider.ErrAbort)
		<-w.done
	}
}

// Unfreeze resumes the writes.
func (c *Controller) Unfreeze() { c.setFrozen(false) }

func (c *Controller) setFrozen(frozen bool) (inFlight []*write) {
	defer c.poke()
	c.mu.Lock()
	defer c.mu.Unlock()
	if frozen != c.frozen {
		c.opts.Log.WithField("frozen", frozen).Warn("Writes were frozen or resumed")
	}
	c.frozen, c.schedule.due = frozen, time.Now()
	for _, z := range c.zones {
		inFlight = append(inFlight, z.writing)
	}
	return slices.DeleteFunc(inFlight, func(w *write) bool { return w == nil })
}
