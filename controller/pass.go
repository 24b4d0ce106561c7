package controller

import (
	"context"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/plan"
	"github.com/zonekeel/zonekeel/provider"
)

// pass plans the source's latest state against the zones, and starts the writes. It does
// not wait for them: [reconciler.startWrite] has the steps that follow.
func (r *reconciler) pass(ctx context.Context, began time.Time) {
	defer r.deliverNews()
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.beginPass(began)

	r.takeZones(r.memory.Inventory())
	r.report.failures(r.failures(r.snapshot()))

	r.verifyNewTakers(ctx, p.desired.Endpoints)
	if r.safety.noteClaims(p.desired.Endpoints, r.hasRead) {
		r.keeper.note()
	}
	proof := r.prover.current()
	input := r.planInput(p.desired, proof, r.safety.beginPass())
	planned := plan.Calculate(&r.opts.Plan, input)

	r.report.verdicts(r.unplaced.update(planned.Verdicts))
	for _, zonePlan := range planned.Zones {
		z := r.zones[zonePlan.ID]
		if z.stopWrite != nil {
			z.skip(zonePlan)
			p.incomplete = true
			continue
		}
		zonePlan = r.settlePins(z, zonePlan)
		r.remember(z, zonePlan.History)
		r.act(ctx, p, z, zonePlan, choose(zonePlan, r.conditionsOf(z)))
	}

	r.memory.Want(wantedZones(planned))
	r.report.warnings(r.snapshot().withWarnings(p.desired.Problems))
	r.pursueProof(ctx, proof, planned)
	r.endPlanning(p, input)
	r.publish()
}

// takeZones brings the zones up to date with the memory, except for those that are being written.
func (r *reconciler) takeZones(inventory provider.Inventory) {
	r.records.Lock()
	defer r.records.Unlock()
	r.inventory = inventory
	listed := make(map[string]bool, len(inventory.Zones))
	for _, status := range inventory.Zones {
		listed[status.ID] = true
		if r.zones[status.ID] == nil {
			r.zones[status.ID] = &zone{index: r.registry.NewIndex(status.Zone), repeats: repeats{}, unverified: map[endpoint.Name]int{}}
			r.report.backEnd(r.memory.View(status.ID).Capabilities())
		}
		z := r.zones[status.ID]
		z.ZoneStatus = status
		switch {
		case z.stopWrite != nil: // Its writer is reading the state.
		case status.Ready:
			z.index.Update()
			z.state = z.index.State()
		default:
			z.state = nil
		}
	}
	for id, z := range r.zones {
		if !listed[id] && z.stopWrite == nil {
			delete(r.zones, id)
			r.safety.forget(id)
			r.journal.forget(id)
		}
	}
}

// hasRead reports whether a plan would have the zone's records. The caller holds r.mu.
func (r *reconciler) hasRead(zoneID string) bool {
	z := r.zones[zoneID]
	return z != nil && z.state != nil
}

// planInput gathers all that a plan depends on. The caller holds r.mu.
func (r *reconciler) planInput(desired *sourceState, proof proof, safety map[string]zoneSafety) plan.Input {
	in := plan.Input{Now: time.Now(), Desired: desired.Desired, ZonesMissing: r.inventory.Unlisted > 0}
	in.AwaitZones = in.ZonesMissing && in.Now.Before(r.awaitZonesUntil)
	in.StateErr = r.keeper.holdsDeletes()
	// With no delete delay to wait out, Once leaves the proof to the moment of the write.
	provenByWrite := r.once && proof.err == nil
	if r.prover.source != nil && !provenByWrite {
		in.Proof = &plan.Proof{At: desired.provenAt, Err: proof.err}
	}
	for _, status := range r.inventory.Zones {
		z := r.zones[status.ID]
		in.Zones = append(in.Zones, plan.Zone{
			Zone: z.Zone, State: z.state, Err: z.Err, History: safety[z.ID].history, Cache: z.plan.Cache,
		})
	}
	return in
}

// skip passes over a zone that is still being written. If the newer plan no longer deletes a name
// that the write does, it stops the write, which may be waiting out a throttle for minutes.
func (z *zone) skip(newer plan.ZonePlan) {
	z.skipped = true
	stillDeleted := map[endpoint.Name]bool{}
	for i := range newer.Changes {
		stillDeleted[newer.Changes[i].Name] = newer.Changes[i].Action() == endpoint.Delete
	}
	if slices.ContainsFunc(z.changes, func(c endpoint.Change) bool { return c.Action() == endpoint.Delete && !stillDeleted[c.Name] }) {
		z.stopWrite(provider.ErrAbort)
	}
	if slices.ContainsFunc(newer.Changes, func(c endpoint.Change) bool { return !deletes(c) }) {
		z.stopWaiting()
	}
}

// remember keeps the history of a zone's plan, and has it stored: at once if it has a new hold.
func (r *reconciler) remember(z *zone, planned plan.History) {
	if len(z.unverified) > 0 {
		planned = planned.WithoutNewHandovers(r.safety.history(z.ID), func(name endpoint.Name) bool { return z.unverified[name] > 0 })
	}
	before, after := r.safety.keep(z.ID, planned, z.repeats)
	if after.equal(before) {
		return
	}
	r.keeper.note()
	if len(after.history.Held()) > len(before.history.Held()) {
		wait.Signal(r.keeper.hurry)
	}
}

func (r *reconciler) conditionsOf(z *zone) conditions {
	return conditions{now: time.Now(), dryRun: r.opts.DryRun, frozen: r.freezer.why(), backoff: z.backoff, repeats: z.repeats}
}

// act takes up a zone's plan, does what was chosen for it, and announces its verdicts.
func (r *reconciler) act(ctx context.Context, p *openPass, z *zone, zonePlan plan.ZonePlan, c choice) {
	z.plan = zonePlan
	z.changes = c.changes
	z.setbacks = c.setbacks
	z.backoff = c.backoff
	r.schedule.ask(c.due, c.followUp)
	r.memory.ReadFirst(z.ID, z.ownedByOthers())
	p.Changes += len(c.changes)
	awaitsRecords := z.state == nil && zonePlan.Wanted
	if awaitsRecords || zonePlan.NeedsProof || c.step == postpone {
		p.incomplete = true
	}
	if z.state != nil && r.journal.settle(z.ID, z.state, c.toSend()) {
		r.keeper.note()
	}
	switch c.step {
	case idle:
		z.dryRunWrites = nil
		r.memory.ForgetRefusals(z.ID)
	case dryRun:
		r.dryRun(z, p.desired)
	case send:
		r.startWrite(ctx, p, z)
	case postpone:
	}
	if z.state != nil || z.Err != nil {
		r.announce(z)
	}
}

func (r *reconciler) announce(z *zone) {
	verdicts := z.setbacks.verdicts(z.plan.Verdicts, r.opts.Plan.Ownership.OwnerID)
	_, storing := r.splitHolds(z.ID, z.plan.History)
	r.report.verdicts(z.verdicts.update(withHoldsQueued(verdicts, storing)))
}

func wantedZones(planned plan.Plan) []string {
	var ids []string
	for _, zonePlan := range planned.Zones {
		if zonePlan.Wanted {
			ids = append(ids, zonePlan.ID)
		}
	}
	return ids
}

// pursueProof starts an attempt at a proof if the plan waits for one, and has a pass follow it.
func (r *reconciler) pursueProof(ctx context.Context, seen proof, planned plan.Plan) {
	needed := slices.ContainsFunc(planned.Zones, func(z plan.ZonePlan) bool { return z.NeedsProof })
	if !r.once && r.prover.pursue(seen, needed) {
		r.workers.Go(func() {
			r.prover.attempt(ctx, seen)
			r.schedule.passNow()
		})
	}
}
