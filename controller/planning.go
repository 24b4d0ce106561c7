package controller

import (
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/scope"
	"github.com/zonekeel/zonekeel/plan"
)

// planning is the input of a plan in two forms, which have to give the same result.
type planning struct {
	// full has all the claims, and covers every name.
	full plan.Input
	// limited covers only the names of the scope.
	limited plan.Input
	scope   *scope.Scope
}

// preparePlan gathers all that a plan depends on. The caller holds r.mu.
func (r *reconciler) preparePlan(desired *sourceState, proof proof, safety map[string]zoneSafety) planning {
	in := plan.Input{Now: time.Now(), Desired: desired.Desired, ZonesMissing: r.inventory.Unlisted > 0}
	in.AwaitZones = in.ZonesMissing && in.Now.Before(r.awaitZonesUntil)
	in.StateErr = r.keeper.holdsDeletes()
	// With no delete delay to wait out, Once leaves the proof to the moment of the write.
	provenByWrite := r.once && proof.err == nil
	if r.prover.source != nil && !provenByWrite {
		in.Proof = &plan.Proof{At: desired.provenAt, Err: proof.err}
	}
	added := r.takeClaims(desired, in)
	covered := r.nextScope(added, safety)

	p := planning{full: in, limited: in, scope: covered}
	p.limited.Desired.Endpoints = covered.Claims
	for _, status := range r.inventory.Zones {
		z := r.zones[status.ID]
		zone := plan.Zone{Zone: z.Zone, State: z.records(), Err: z.readErr, History: safety[z.ID].history, Scope: z.known()}
		p.full.Zones = append(p.full.Zones, zone)
		zone.Scope.Limited = true
		zone.Scope.Names = covered.In(z.Zone)
		zone.Scope.Elsewhere = r.tracker.RestOf(covered, z.Zone)
		p.limited.Zones = append(p.limited.Zones, zone)
	}
	return p
}

// takenInput is what the tracker has last been told.
type takenInput struct {
	desired                  *sourceState
	zonesMissing, awaitZones bool
}

// takeClaims opens the names whose claims have changed, and all of them if something has that bears on
// every claim. It returns the endpoints that are new since an earlier answer of the source.
func (r *reconciler) takeClaims(desired *sourceState, in plan.Input) []*endpoint.Endpoint {
	before := r.taken
	r.taken = takenInput{desired, in.ZonesMissing, in.AwaitZones}
	if in.ZonesMissing != before.zonesMissing || in.AwaitZones != before.awaitZones {
		r.tracker.OpenClaims()
	}
	if desired == before.desired {
		return nil
	}
	added := r.tracker.TakeDesired(desired.Desired)
	if before.desired == nil {
		return nil
	}
	return added
}

// nextScope returns the names to plan, and has each zone's state hold what bears on them.
func (r *reconciler) nextScope(added []*endpoint.Endpoint, safety map[string]zoneSafety) *scope.Scope {
	r.records.Lock()
	defer r.records.Unlock()
	var standing []endpoint.Name
	sources := make(map[endpoint.Name][]scope.Source, len(r.zones))
	for id, z := range r.zones {
		z.unknown = nil
		sources[z.Name] = append(sources[z.Name], z)
		standing = append(standing, safety[id].history.Names()...)
		standing = append(standing, r.pickEarlyNames(z, added)...)
	}
	return r.tracker.Next(standing, sources)
}

// Load implements [scope.Source].
func (z *zone) Load(name endpoint.Name, claims []*endpoint.Endpoint) []*endpoint.Marker {
	switch {
	case z.records() == nil:
		return nil
	case z.stopWrite != nil:
		// The writer is reading the state, so nothing can be added to it.
		if !z.index.Knows(name) {
			z.noteUnknown(name)
		}
	case z.state == nil:
		z.early.open(z.index, name)
	case len(claims) == 0 && len(z.state.Names[name].Markers) > 0:
		// The state has all that bears on the name for as long as it lists a marker there.
	default:
		z.index.Open(name)
		z.openTargets(claims)
	}
	return z.records().Names[name].Markers
}

// closeUnneeded lets the zones pack away the names that earlier plans have opened, and no later one will look at. The caller holds r.mu.
func (r *reconciler) closeUnneeded() {
	r.records.Lock()
	defer r.records.Unlock()
	for _, z := range r.zones {
		if z.state != nil && z.stopWrite == nil {
			z.index.CloseUnless(r.tracker.Follows)
		}
	}
}

func (z *zone) noteUnknown(name endpoint.Name) {
	if z.unknown == nil {
		z.unknown = map[endpoint.Name]bool{}
	}
	z.unknown[name] = true
}

// openTargets opens the names in the zone at which the claims could point an alias.
func (z *zone) openTargets(claims []*endpoint.Endpoint) {
	for _, e := range claims {
		for _, target := range e.Targets {
			if e.Type == endpoint.CNAME && endpoint.Name(target).In(z.Name) {
				z.index.Open(endpoint.Name(target))
			}
		}
	}
}

// known says how much of the zone a plan can rely on.
func (z *zone) known() scope.Zone {
	switch {
	case z.state == nil:
		return scope.Zone{Partial: true, Knows: func(name endpoint.Name) bool { return z.early.knows(name) && !z.unknown[name] }}
	case len(z.unknown) > 0:
		return scope.Zone{Complete: z.index.Completion, Knows: func(name endpoint.Name) bool { return !z.unknown[name] }}
	default:
		return scope.Zone{Complete: z.index.Completion}
	}
}
