package controller

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/zonekeel/zonekeel/endpoint"
)

// The tests that use these methods build their controller on the rig. That imports this package,
// so they cannot be part of it.

// OnePass reads the source and makes one pass, as after an event or on the interval, and waits for its writes.
func (c *Controller) OnePass(ctx context.Context, onInterval bool) {
	c.reader.read(ctx)
	c.pass(ctx, time.Now(), onInterval)
	c.workers.Wait()
}

// SetDryRun has later passes compile and check their writes, and send none.
func (c *Controller) SetDryRun() { c.opts.DryRun = true }

// DropAll lets go of all that the controller holds, so that the benchmark can measure it.
func (c *Controller) DropAll() { c.reconciler = nil }

// ActOnWrongDelete hands the controller a plan that deletes the first claimed name, and waits for the result.
func (c *Controller) ActOnWrongDelete(ctx context.Context) {
	z := c.zones[c.Status().Zones[0].ID]
	wrong := z.plan
	name := wrong.Verdicts[0].Name
	wrong.Verdicts = []endpoint.Verdict{{Name: name, Origin: wrong.Verdicts[0].Origin, Outcome: endpoint.Deleting, Queued: true}}
	wrong.Changes = []endpoint.Change{{Name: name}}
	for _, set := range z.state.Names[name].Sets {
		wrong.Changes[0].Records = append(wrong.Changes[0].Records, endpoint.RecordChange{Edit: endpoint.Edit{Old: &set}})
	}

	r := c.reconciler
	r.mu.Lock()
	r.act(ctx, r.beginPass(time.Now()), z, wrong, choose(wrong, r.conditionsOf(z)))
	r.mu.Unlock()
	r.workers.Wait()
}

// UnsafeWrites counts the writes that the last check has refused.
func (c *Controller) UnsafeWrites() float64 { return testutil.ToFloat64(c.counters.unsafeWrites) }

// PlanMismatches counts the full plans that have differed from the plan of the changed names.
func (c *Controller) PlanMismatches() float64 { return testutil.ToFloat64(c.counters.planMismatches) }
