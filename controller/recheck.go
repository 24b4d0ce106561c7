package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan"
	"github.com/zonekeel/zonekeel/provider"
)

// planLife is how long a plan is trusted. A write that has waited longer, for rate
// budget or a retry, is compared with a new plan before it is sent.
const planLife = 250 * time.Millisecond

var errOutdated = errors.New("the cluster no longer asks for this change")

// recheck decides, before each attempt, whether the writes of one zone may still be sent. Only the
// goroutine that sends them uses it.
type recheck struct {
	*reconciler
	zoneID string
	// plannedAt is when the latest plan was made. That plan has seen each attempt at a proof that had ended by sawProofAt.
	plannedAt, sawProofAt time.Time
	// latest has that plan's changes. It is nil while the latest plan is the one being written.
	latest map[endpoint.Name]*endpoint.Change
}

// check is a [provider.Check].
func (c *recheck) check(ctx context.Context, write *endpoint.Write) error {
	// To mark a record for another owner rests on an absence in the cluster, just as to delete it does.
	isRemoval := func(record endpoint.RecordChange) bool { return record.New == nil || record.Owner != "" }
	proofIsNew := false
	if slices.ContainsFunc(write.Change.Records, isRemoval) {
		// A removal needs a fresh proof, and a plan that has seen how the latest attempt at one ended.
		renewed := c.prover.renew(ctx)
		proofIsNew = renewed || c.prover.current().ended.After(c.sawProofAt)
	}
	if proofIsNew || time.Since(c.plannedAt) > planLife {
		if !c.planAgain(ctx) {
			return fmt.Errorf("%w: %w", provider.ErrAbort, context.Cause(ctx))
		}
	}
	if c.latest != nil && !sameChange(&write.Planned, c.latest[write.Name]) {
		return errOutdated
	}
	// The Lease comes last, since all else may have taken time.
	if c.opts.MayWrite != nil {
		if err := c.opts.MayWrite(); err != nil {
			return fmt.Errorf("%w: %w", provider.ErrAbort, err)
		}
	}
	return nil
}

// planAgain plans the cluster as it is now against the records that the write was planned on. It
// reports false as soon as ctx ends, without waiting for the plan, because a freeze waits for it.
func (c *recheck) planAgain(ctx context.Context) bool {
	if !c.reader.read(ctx) {
		return false
	}
	began := time.Now()
	planned := make(chan map[endpoint.Name]*endpoint.Change, 1)
	c.workers.Go(func() { planned <- c.changesNow(c.zoneID) })
	select {
	case c.latest = <-planned:
		c.plannedAt = time.Now()
		c.sawProofAt = began
		return true
	case <-ctx.Done():
		return false
	}
}

// changesNow makes a plan that is not acted on, and returns its changes for one zone by name.
func (r *reconciler) changesNow(zoneID string) map[endpoint.Name]*endpoint.Change {
	r.mu.Lock()
	defer r.mu.Unlock()
	input := r.preparePlan(r.reader.latest.Load(), r.prover.current(), r.safety.all()).limited
	changes := map[endpoint.Name]*endpoint.Change{}
	for _, zonePlan := range plan.Calculate(&r.opts.Plan, input).Zones {
		if zonePlan.ID == zoneID {
			for i := range zonePlan.Changes {
				changes[zonePlan.Changes[i].Name] = &zonePlan.Changes[i]
			}
		}
	}
	return changes
}

// sameChange reports whether two plans on the same records came to the same change. later may be nil.
func sameChange(earlier, later *endpoint.Change) bool {
	if later == nil || !slices.Equal(earlier.Drop, later.Drop) {
		return false
	}
	return slices.EqualFunc(earlier.Records, later.Records, func(a, b endpoint.RecordChange) bool {
		sameMarker := a.Owner == b.Owner && a.Resource == b.Resource && slices.Equal(a.Labels, b.Labels)
		return a.Old.Equal(b.Old) && a.New.Equal(b.New) && sameMarker
	})
}
