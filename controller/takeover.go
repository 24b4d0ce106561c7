package controller

import (
	"context"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/provider"
)

// A name that is ours while its object has a take-from annotation is not taken again once it is lost.
// But a cutback may come before the audit that would show the loss, and must not count as such a
// name. Nor must a bar that has left the marker meanwhile. So a name that seems to be ours, or to bar
// us, is read again when an annotation appears, and until then nothing is remembered about its handover.

// verifyNewTakers starts those reads. The caller holds r.mu.
func (r *reconciler) verifyNewTakers(ctx context.Context, claims []*endpoint.Endpoint) {
	if r.once || len(r.opts.Plan.Ownership.AllowTakeFrom) == 0 {
		return
	}
	earlier := r.takers
	r.takers = map[endpoint.Name]bool{}
	var appeared []endpoint.Name
	for _, e := range claims {
		if e.Origin.TakeFrom == "" || r.takers[e.Name] {
			continue
		}
		r.takers[e.Name] = true
		if !earlier[e.Name] {
			appeared = append(appeared, e.Name)
		}
	}
	for _, z := range r.zones {
		r.verifyMarkers(ctx, z, appeared)
	}
}

// verifyMarkers reads again those of the names whose marker is ours or bars us, and has a pass follow. The caller holds r.mu.
func (r *reconciler) verifyMarkers(ctx context.Context, z *zone, names []endpoint.Name) {
	var doubted, toRead []endpoint.Name
	for _, name := range names {
		if z.records() != nil && z.index.NamesUs(name) {
			doubted = append(doubted, name)
			toRead = append(toRead, z.withMarkers(name)...)
			z.unverified[name]++
		}
	}
	if len(doubted) == 0 {
		return
	}
	zoneID := z.ID
	r.workers.Go(func() {
		for failures := 1; r.memory.Reread(ctx, zoneID, toRead) != nil && ctx.Err() == nil; failures++ {
			_ = wait.Sleep(ctx, provider.Backoff(time.Second, max(r.opts.Interval, time.Second), failures))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, name := range doubted {
			z.unverified[name]--
			if z.unverified[name] == 0 {
				delete(z.unverified, name)
			}
		}
		r.schedule.passNow()
	})
}
