package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan"
	"github.com/zonekeel/zonekeel/provider"
)

// zoneSafety is what the controller remembers about one zone in order to hold a write back. With the
// freeze and the journal, it is all that is stored. Whatever else the controller keeps is a cache or
// a backoff, and can be lost with no harm to a zone. A zoneSafety is never modified.
type zoneSafety struct {
	history plan.History
	// evidence has those of the zone's repeats that point to a second writer.
	evidence repeats
}

func (z zoneSafety) equal(other zoneSafety) bool {
	return z.history.Equal(other.history) && maps.Equal(z.evidence, other.evidence)
}

// safety guards the zones' safety state, which the passes, a person and the store all change.
type safety struct {
	mu sync.Mutex
	// zones has no entry for a zone with nothing to remember.
	zones map[string]zoneSafety
	// planned has the zones that this process has made a plan for.
	planned map[string]bool
	// edits are those made since the latest pass took the histories. They apply to its results too.
	edits map[string][]historyEdit
	// seen has the claims of the passes that were made before the stored state was read. It is nil from then on.
	seen map[seenClaim]*endpoint.Endpoint
	// listed has the zones that the latest pass knew of.
	listed map[string]endpoint.Zone
	// untyped has, for each zone that is not listed yet, the claims that count there only if it is of their zone type.
	untyped map[string]map[seenClaim]*endpoint.Endpoint
}

type seenClaim struct {
	claimKey
	recordType endpoint.Type
	zoneID     string
	zoneType   endpoint.ZoneType
}

func seenAs(e *endpoint.Endpoint) seenClaim {
	return seenClaim{claimKey{setKey{e.Name, e.Routing.ID()}, e.Origin.Resource}, e.Type, e.ZoneID, e.ZoneType}
}

type historyEdit func(plan.History) plan.History

func newSafety() *safety {
	return &safety{
		zones:   map[string]zoneSafety{},
		planned: map[string]bool{},
		edits:   map[string][]historyEdit{},
		seen:    map[seenClaim]*endpoint.Endpoint{},
		untyped: map[string]map[seenClaim]*endpoint.Endpoint{},
	}
}

func (s *safety) history(zoneID string) plan.History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.zones[zoneID].history
}

func (s *safety) all() map[string]zoneSafety {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.zones)
}

// beginPass returns the state from which a pass plans. The pass hands its results to [safety.keep].
func (s *safety) beginPass() map[string]zoneSafety {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.edits)
	return maps.Clone(s.zones)
}

// keep takes in the history of a pass's plan, and brings the zone's repeats and their evidence in
// line with each other. It returns the zone's state before and after.
func (s *safety) keep(zoneID string, planned plan.History, live repeats) (before, after zoneSafety) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before = s.zones[zoneID]
	for _, edit := range s.edits[zoneID] {
		planned = edit(planned)
	}
	live.takeIn(before.evidence)
	live.forgetOld(time.Now())
	after = zoneSafety{history: planned, evidence: live.evidence()}
	s.planned[zoneID] = true
	s.set(zoneID, after)
	return before, after
}

// set needs the lock.
func (s *safety) set(zoneID string, z zoneSafety) {
	s.zones[zoneID] = z
	if z.equal(zoneSafety{}) {
		delete(s.zones, zoneID)
	}
}

// edit changes a zone's history, even while a plan is being made. It returns the history before and after.
func (s *safety) edit(zoneID string, edit historyEdit) (before, after plan.History) {
	s.mu.Lock()
	defer s.mu.Unlock()
	z := s.zones[zoneID]
	before = z.history
	z.history = edit(before)
	s.set(zoneID, z)
	s.edits[zoneID] = append(s.edits[zoneID], edit)
	return before, z.history
}

// noteClaims takes in the claims of a pass that has no way to plan them against a history, because that
// or its zone has not been read. It reports whether they have changed any.
func (s *safety) noteClaims(claims []*endpoint.Endpoint, zones []provider.ZoneStatus, isRead func(zoneID string) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = map[string]endpoint.Zone{}
	for _, z := range zones {
		s.listed[z.ID] = z.Zone
	}
	if s.seen != nil {
		for _, e := range claims {
			if e.Pending == "" {
				s.seen[seenAs(e)] = e
			}
		}
	}
	changed := false
	for id, z := range s.zones {
		unplanned := s.takeUntyped(id)
		if !isRead(id) {
			unplanned = append(unplanned, s.claimsIn(id, claims)...)
		}
		if len(unplanned) > 0 {
			next := zoneSafety{history: z.history.Interrupt(unplanned), evidence: z.evidence}
			changed = changed || !next.equal(z)
			s.set(id, next)
		}
	}
	return changed
}

// claimsIn returns the claims that admit a zone. It keeps those that depend on the type of a zone which is
// not listed yet for [safety.takeUntyped]. It needs the lock.
func (s *safety) claimsIn(zoneID string, claims []*endpoint.Endpoint) []*endpoint.Endpoint {
	zone, isListed := s.listed[zoneID]
	var admitting []*endpoint.Endpoint
	for _, e := range claims {
		switch {
		case e.Pending != "" || e.ZoneID != "" && e.ZoneID != zoneID:
		case e.ZoneType != "" && !isListed:
			if s.untyped[zoneID] == nil {
				s.untyped[zoneID] = map[seenClaim]*endpoint.Endpoint{}
			}
			s.untyped[zoneID][seenAs(e)] = e
		case e.ZoneType.Admits(zone):
			admitting = append(admitting, e)
		}
	}
	return admitting
}

// takeUntyped returns, once a zone is listed, those of the claims kept for it that admit it. It needs the lock.
func (s *safety) takeUntyped(zoneID string) []*endpoint.Endpoint {
	if _, isListed := s.listed[zoneID]; !isListed {
		return nil
	}
	kept := slices.Collect(maps.Values(s.untyped[zoneID]))
	delete(s.untyped, zoneID)
	return s.claimsIn(zoneID, kept)
}

// load takes in the stored state when it is first read, which may be after some passes.
func (s *safety) load(stored map[string]zoneSafety) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := slices.Collect(maps.Values(s.seen))
	s.seen = nil
	for id, z := range stored {
		z.history = z.history.Interrupt(s.claimsIn(id, seen))
		s.join(id, z, func(h plan.History) plan.History { return h.Resume(z.history) }, false)
	}
}

// takeStored takes in what another process has stored for a zone, in the place of known. That replaces our state if
// replace is set, or if we have made no plan for the zone. Otherwise it can only make ours more cautious.
func (s *safety) takeStored(zoneID string, stored, known zoneSafety, replace bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The other process has only handed on the pins that have ended here in the meantime.
	pinned := s.zones[zoneID].history.Pinned()
	ended := slices.DeleteFunc(known.history.Pinned(), func(name endpoint.Name) bool {
		_, stands := slices.BinarySearch(pinned, name)
		return stands
	})
	news := stored.history.ReleaseNamed(ended)
	s.join(zoneID, stored, func(h plan.History) plan.History { return h.Merge(news) }, replace)
}

// join needs the lock.
func (s *safety) join(zoneID string, stored zoneSafety, merge historyEdit, replace bool) {
	s.edits[zoneID] = append(s.edits[zoneID], merge)
	if replace || !s.planned[zoneID] {
		s.set(zoneID, stored)
		return
	}
	evidence := repeats{}
	evidence.takeIn(s.zones[zoneID].evidence)
	evidence.takeIn(stored.evidence)
	s.set(zoneID, zoneSafety{history: merge(s.zones[zoneID].history), evidence: evidence})
}

// forget drops the state of a zone that is no longer listed, unless it has a hold or a pin. The
// zone may be hidden only for a while, by a filter or a permission.
func (s *safety) forget(zoneID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.planned, zoneID)
	if h := s.zones[zoneID].history; len(h.Held())+len(h.Pinned()) == 0 {
		delete(s.zones, zoneID)
	}
}
