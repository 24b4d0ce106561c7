// Package plan decides what to change. It places each claim in its zones, settles rival claims and
// ownership there, and compares the result with what the zone holds, under a policy and a guard
// against mass deletion.
//
// [Calculate] is a pure function. It has no clock, log or I/O: the time is an argument, and what
// it needs to remember it returns as a [History].
package plan

import (
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/scope"
)

// Input is the state of the world.
type Input struct {
	Now     time.Time
	Desired endpoint.Desired
	// Zones are all the selected zones, read or not, because a name's place depends on each of them.
	Zones []Zone
	// ZonesMissing says that some account's zones are unknown, so a name with no zone may yet get one.
	ZonesMissing bool
	// AwaitZones makes new names wait for those zones, because someone else may keep the same name there.
	AwaitZones bool
	// Proof says how current Desired is known to be. If it is nil, Desired is taken to be current.
	Proof *Proof
	// StateErr says why the histories may be incomplete, or cannot be stored. It holds every removal.
	StateErr error
}

// Proof is what the cluster has shown about the desired state. A record set is removed only when
// the proof is from a moment after its delete delay ran out.
type Proof struct {
	// At is a moment whose every earlier change in the cluster is known to be in the desired state.
	At time.Time
	// Err is the failure of the latest attempt at a proof. It holds every removal.
	Err error
}

// Zone is a hosted zone with what is known of it.
type Zone struct {
	endpoint.Zone
	// State is nil if the zone has not been read. Err then says why, if it is not just a matter of time.
	State *endpoint.ZoneState
	Err   error
	// History comes from the zone's previous plan, under the same options.
	History History
	// Scope is for the controller, which plans only the names that need it. Other callers leave it as it is.
	Scope scope.Zone
	// Undo has, for each name to restore, the edits that put its records back, in their order. The
	// plan pins each such name to the result: see [History.Pinned].
	Undo map[endpoint.Name][]endpoint.RecordChange
}

// Plan is what to do, and what has become of every claim.
type Plan struct {
	// Zones has one entry for each zone of the input, in its order.
	Zones []ZonePlan
	// Verdicts are those on claims that reached no zone, in the order of [endpoint.CompareClaims].
	Verdicts []endpoint.Verdict
}

// ZonePlan is the plan for one zone.
type ZonePlan struct {
	endpoint.Zone
	// Wanted says that some claim needs the zone to be read.
	Wanted bool
	// Changes are in the order in which they have to be made.
	Changes []endpoint.Change
	// Verdicts are in the order of [endpoint.CompareClaims].
	Verdicts []endpoint.Verdict
	// Warnings are about claims that are published, but will not work as their object expects.
	Warnings []endpoint.Problem
	// NeedsProof says that some removal waits for nothing but a newer [Proof].
	NeedsProof bool
	// Owned counts the names at which some record is ours.
	Owned int
	// Withheld counts the names that the policy keeps from being deleted.
	Withheld int
	// Orphans are our markers that own nothing, whether or not the plan removes them.
	Orphans []*endpoint.Marker
	// Due is when the plan would change by the passing of time alone, or the zero time.
	Due     time.Time
	History History
	// Findings are for the controller, which works out the next [Zone.Scope] from them.
	Findings scope.Findings `json:"-"`
}
