package scope

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

type nameSet = map[endpoint.Name]bool

// Tracker follows which names are open. It is not safe for concurrent use.
type Tracker struct {
	claims   claimIndex
	problems []endpoint.Problem
	outages  []endpoint.Outage

	open nameSet
	// counted is by zone id.
	counted map[string]counted
	// targets has the [Findings.Targets] of all zones, and holders their [Findings.Leftovers].
	targets links[endpoint.Name]
	holders links[string]
}

// NewTracker returns a tracker that has seen no claim and no zone.
func NewTracker() *Tracker {
	return &Tracker{open: nameSet{}, counted: map[string]counted{}, targets: newLinks[endpoint.Name](), holders: newLinks[string]()}
}

// TakeDesired takes the source's latest answer, which it keeps, and opens the names on which that
// differs from the last. It returns the endpoints that are new, in the source's order.
func (t *Tracker) TakeDesired(desired endpoint.Desired) []*endpoint.Endpoint {
	removed, added := t.claims.replace(desired.Endpoints)
	for _, e := range removed {
		t.open[e.Name] = true
	}
	for _, e := range added {
		t.open[e.Name] = true
	}
	// An outage keeps the records whose holders it hides, and the values of a pool's members.
	if hasOther(desired.Outages, t.outages) {
		t.Open(slices.Collect(maps.Keys(t.holders.of))...)
	}
	if hasOther(t.outages, desired.Outages) {
		t.OpenClaims()
	}
	t.problems = desired.Problems
	t.outages = desired.Outages
	return added
}

// hasOther reports whether some of the outages hide objects that none of the known ones does.
func hasOther(outages, known []endpoint.Outage) bool {
	return slices.ContainsFunc(outages, func(outage endpoint.Outage) bool {
		return !slices.ContainsFunc(known, func(k endpoint.Outage) bool { return k.ResourcePrefix == outage.ResourcePrefix })
	})
}

// ClaimsOn returns the latest endpoints on a name. They must not be modified.
func (t *Tracker) ClaimsOn(name endpoint.Name) []*endpoint.Endpoint {
	return slices.Clip(t.claims.byName[name])
}

// Follows reports whether a name is claimed or open, or a settled alias leads to it.
func (t *Tracker) Follows(name endpoint.Name) bool {
	return len(t.claims.byName[name]) > 0 || t.open[name] || len(t.targets.to[name]) > 0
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
	maps.Copy(t.open, t.counted[zone.ID].owned)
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
	delete(t.counted, zone.ID)
}

// Source is a zone as the [Tracker] needs it.
type Source interface {
	// Load makes sure, as far as it can, that the zone's state has what bears on the name and its
	// claims. It returns the markers that the state then lists under the name.
	Load(name endpoint.Name, claims []*endpoint.Endpoint) []*endpoint.Marker
}

// Next returns the scope of a plan: the open names, those with a problem, the standing ones, and all
// that depend on any of those. Names with a history are standing. zones has every zone under its name.
func (t *Tracker) Next(standing []endpoint.Name, zones map[endpoint.Name][]Source) *Scope {
	for _, problem := range t.problems {
		if problem.Outcome != "" {
			standing = append(standing, problem.Name)
			t.Open(t.holders.appendDependents(nil, problem.Origin.Resource)...)
		}
	}
	t.Open(standing...)
	names := slices.AppendSeq(make([]endpoint.Name, 0, len(t.open)), maps.Keys(t.open))
	var linked []endpoint.Name
	for i := 0; i < len(names); i++ {
		linked = t.appendLinked(linked[:0], names[i], zones)
		for _, name := range linked {
			if !t.open[name] {
				t.open[name] = true
				names = append(names, name)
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

// appendLinked appends the names that have to be planned together with a name: those whose aliases lead
// to it, those that its objects have left behind, and those that one of its markers could be about.
// The list may have repeats.
func (t *Tracker) appendLinked(linked []endpoint.Name, name endpoint.Name, zones map[endpoint.Name][]Source) []endpoint.Name {
	linked = t.targets.appendDependents(linked, name)
	claims := t.claims.byName[name]
	for _, e := range claims {
		linked = t.holders.appendDependents(linked, e.Origin.Resource)
	}
	for domain := name; domain != ""; domain = domain.Parent() {
		for _, zone := range zones[domain] {
			for _, m := range zone.Load(name, claims) {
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
