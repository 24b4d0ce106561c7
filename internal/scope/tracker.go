package scope

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

type nameSet = map[endpoint.Name]bool

// Tracker follows which names are open. It is not safe for concurrent use.
type Tracker struct {
	claims claimIndex
	open   nameSet
	// owned has, by zone id, the names at which some record was ours when they were last planned.
	owned map[string]nameSet
	// targets has the [Findings.Targets] of each settled name in all zones, and aliases is the reverse.
	targets map[endpoint.Name][]endpoint.Name
	aliases map[endpoint.Name]nameSet
}

// NewTracker returns a tracker that has seen no claim and no zone.
func NewTracker() *Tracker {
	return &Tracker{
		open:    nameSet{},
		owned:   map[string]nameSet{},
		targets: map[endpoint.Name][]endpoint.Name{},
		aliases: map[endpoint.Name]nameSet{},
	}
}

// TakeClaims takes the source's latest endpoints, which it keeps, and opens the names whose claims
// have changed. It returns the endpoints that are new, in the source's order.
func (t *Tracker) TakeClaims(endpoints []*endpoint.Endpoint) []*endpoint.Endpoint {
	removed, added := t.claims.replace(endpoints)
	for _, e := range removed {
		t.open[e.Name] = true
	}
	for _, e := range added {
		t.open[e.Name] = true
	}
	return added
}

// ClaimsOn returns the latest endpoints on a name. They must not be modified.
func (t *Tracker) ClaimsOn(name endpoint.Name) []*endpoint.Endpoint {
	return slices.Clip(t.claims.byName[name])
}

// Follows reports whether a name is claimed or open, or a settled alias leads to it.
func (t *Tracker) Follows(name endpoint.Name) bool {
	return len(t.claims.byName[name]) > 0 || t.open[name] || len(t.aliases[name]) > 0
}

// Open has the next plan cover the names.
func (t *Tracker) Open(names ...endpoint.Name) {
	for _, name := range names {
		t.open[name] = true
	}
}

// OpenClaims has the next plan cover every claimed name.
func (t *Tracker) OpenClaims() {
	for _, e := range t.claims.all {
		t.open[e.Name] = true
	}
}

// OpenZone has the next plan cover every name on which the zone could bear. Its state may be nil.
func (t *Tracker) OpenZone(zone endpoint.Zone, state *endpoint.ZoneState) {
	t.open[zone.Name] = true
	maps.Copy(t.open, t.owned[zone.ID])
	for _, e := range t.claims.all {
		if e.Name.In(zone.Name) {
			t.open[e.Name] = true
		}
	}
	if state == nil {
		return
	}
	for name, at := range state.Names {
		if !at.MarkersOnly {
			t.open[name] = true
		}
	}
}

// ForgetZone is for a zone that is no longer listed.
func (t *Tracker) ForgetZone(zone endpoint.Zone) {
	t.OpenZone(zone, nil)
	delete(t.owned, zone.ID)
}

// Source is a zone as the [Tracker] needs it.
type Source interface {
	// Load makes sure, as far as it can, that the zone's state has what bears on the name and its
	// claims. It returns the markers that the state then lists under the name.
	Load(name endpoint.Name, claims []*endpoint.Endpoint) []*endpoint.Marker
}

// Next returns the scope of a plan: the open names, the standing ones, and all that depend on any of
// those. The standing names are those with a problem or a history. zones has every zone under its name.
func (t *Tracker) Next(standing []endpoint.Name, zones map[endpoint.Name][]Source) *Scope {
	t.Open(standing...)
	names := slices.AppendSeq(make([]endpoint.Name, 0, len(t.open)), maps.Keys(t.open))
	for i := 0; i < len(names); i++ {
		for _, linked := range t.linkedTo(names[i], zones) {
			if !t.open[linked] {
				t.open[linked] = true
				names = append(names, linked)
			}
		}
	}
	slices.Sort(names)

	s := &Scope{Names: names, standing: standing, inDomain: map[endpoint.Name][]endpoint.Name{}}
	for _, name := range names {
		s.Claims = append(s.Claims, t.claims.byName[name]...)
		for domain := name; domain != ""; domain = domain.Parent() {
			if len(zones[domain]) > 0 {
				s.inDomain[domain] = append(s.inDomain[domain], name)
			}
		}
	}
	return s
}

// linkedTo returns the names that have to be planned together with a name: those whose aliases lead
// to it, and those that one of its markers could be about. The list may have repeats.
func (t *Tracker) linkedTo(name endpoint.Name, zones map[endpoint.Name][]Source) []endpoint.Name {
	linked := slices.Collect(maps.Keys(t.aliases[name]))
	for domain := name; domain != ""; domain = domain.Parent() {
		for _, zone := range zones[domain] {
			for _, m := range zone.Load(name, t.claims.byName[name]) {
				linked = appendOther(linked, m.Set.Name, name)
				for _, reading := range m.Readings {
					linked = appendOther(linked, reading.Name, name)
				}
			}
		}
	}
	return linked
}

func appendOther(names []endpoint.Name, name, except endpoint.Name) []endpoint.Name {
	if name == except {
		return names
	}
	return append(names, name)
}

// OwnedOutside returns the [Zone.OwnedElsewhere] for a scope.
func (t *Tracker) OwnedOutside(s *Scope, zone endpoint.Zone) int {
	owned := t.owned[zone.ID]
	count := len(owned)
	for _, name := range s.In(zone) {
		if owned[name] {
			count--
		}
	}
	return count
}

// Result is what has become of the plan of one zone.
type Result struct {
	Zone endpoint.Zone
	Findings
	// Dropped says that the plan was not acted on, so all its names stay open.
	Dropped bool
}

// Settle takes in the results of the plan for the latest scope, and its verdicts on the claims that
// reached no zone. No name may have been opened since [Tracker.Next].
func (t *Tracker) Settle(s *Scope, results []Result, unplaced []endpoint.Verdict) {
	t.open = nameSet{}
	// When a problem or a history ends, nothing else says that its name has changed.
	t.Open(s.standing...)
	for _, e := range s.Claims {
		// An object with no address bears on other names too, so every plan has to see it.
		if e.Pending != "" {
			t.Open(e.Name)
		}
	}
	for _, v := range unplaced {
		if v.Outcome != endpoint.NoZone && v.Outcome != endpoint.Filtered {
			t.Open(v.Name)
		}
	}
	for _, name := range s.Names {
		t.forgetTargets(name)
	}
	for _, result := range results {
		if result.Dropped {
			t.Open(s.In(result.Zone)...)
			continue
		}
		t.Open(result.Unsettled...)
		t.noteOwned(result.Zone.ID, s.In(result.Zone), result.Owned)
		for name, targets := range result.Targets {
			t.noteTargets(name, targets)
		}
	}
}

func (t *Tracker) noteOwned(zoneID string, planned, owned []endpoint.Name) {
	if t.owned[zoneID] == nil {
		t.owned[zoneID] = make(nameSet, len(owned))
	}
	for _, name := range planned {
		delete(t.owned[zoneID], name)
	}
	for _, name := range owned {
		t.owned[zoneID][name] = true
	}
}

func (t *Tracker) noteTargets(name endpoint.Name, targets []endpoint.Name) {
	t.targets[name] = append(t.targets[name], targets...)
	for _, target := range targets {
		if t.aliases[target] == nil {
			t.aliases[target] = nameSet{}
		}
		t.aliases[target][name] = true
	}
}

func (t *Tracker) forgetTargets(name endpoint.Name) {
	for _, target := range t.targets[name] {
		delete(t.aliases[target], name)
		if len(t.aliases[target]) == 0 {
			delete(t.aliases, target)
		}
	}
	delete(t.targets, name)
}
