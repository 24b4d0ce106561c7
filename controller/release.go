package controller

import (
	"context"
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan"
)

// Release lets those of the names go whose deletes are held in the zone, and returns how many those are.
func (c *Controller) Release(zoneID string, names []endpoint.Name) int {
	released, _ := c.ReleaseHeld(context.Background(), zoneID, names)
	return released
}

// ReleaseHeld is [Controller.Release]. It fails if the release could not be stored. The deletes then
// wait until it is.
func (c *Controller) ReleaseHeld(ctx context.Context, zoneID string, names []endpoint.Name) (int, error) {
	return c.release(ctx, zoneID, func(h plan.History) plan.History { return h.Release(names) })
}

// ReleaseNamed is [Controller.ReleaseHeld] for names that a person has spelt out. It also ends their
// pins, and lets go of the records that zonekeel.io/retain keeps there.
func (c *Controller) ReleaseNamed(ctx context.Context, zoneID string, names []endpoint.Name) (int, error) {
	return c.release(ctx, zoneID, func(h plan.History) plan.History { return h.ReleaseNamed(names) })
}

func (c *Controller) release(ctx context.Context, zoneID string, edit historyEdit) (int, error) {
	before, after := c.safety.edit(zoneID, edit)
	released := len(awaitingRelease(before)) - len(awaitingRelease(after))
	if released == 0 {
		return 0, nil
	}
	c.opts.Log.WithField("zoneID", zoneID).Warnf("%d name(s) were released", released)
	err := c.keeper.await(ctx, c.keeper.note())
	c.schedule.passNow()
	if err != nil {
		return released, fmt.Errorf("the release is not stored yet, so a restart would forget it: %w", err)
	}
	return released, nil
}

func awaitingRelease(h plan.History) []endpoint.Name {
	names := slices.Concat(h.Held(), h.Retained(), h.Pinned())
	slices.Sort(names)
	return slices.Compact(names)
}
