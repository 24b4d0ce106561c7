package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Rules say which records are ours, and which may become ours. plan.Ownership explains the fields.
type Rules struct {
	OwnerID       string
	MigrateFrom   string
	AllowTakeFrom []string
	Adopt         []endpoint.Name
	ClusterName   string
	AdoptMatching []endpoint.Name
}

// Adopts reports whether records with no owner may be taken at the name.
func (r *Rules) Adopts(name endpoint.Name) bool { return isListed(name, r.Adopt) }

// AdoptsOnlyMatching reports whether they may be taken there only if they equal what is asked for.
func (r *Rules) AdoptsOnlyMatching(name endpoint.Name) bool {
	return isListed(name, r.AdoptMatching) && !r.Adopts(name)
}

func isListed(name endpoint.Name, patterns []endpoint.Name) bool {
	return slices.ContainsFunc(patterns, func(pattern endpoint.Name) bool {
		return name == pattern || pattern.IsWildcard() && name.Below(pattern.Parent())
	})
}

// MayBecomeOurs reports whether the owner is us, or one whose records we may take.
func (r *Rules) MayBecomeOurs(owner string) bool {
	if owner == r.OwnerID {
		return true
	}
	return owner != "" && (owner == r.MigrateFrom || slices.Contains(r.AllowTakeFrom, owner))
}

// Claims is all that objects say about one name in one zone. Both lists are sorted by resource.
type Claims struct {
	Name      endpoint.Name
	Endpoints []*endpoint.Endpoint
	Problems  []*endpoint.Problem
	// Pinned says that the name has been restored, and that the endpoints stand for its restored
	// records. Such claims take nothing over, and leave the notes in their markers as they are.
	Pinned bool
	// Outweighed are then the objects' own claims.
	Outweighed *Claims
}

// OriginOf returns the object with that resource. If it has no claim here, only Resource is set.
func (c Claims) OriginOf(resource string) *endpoint.Origin {
	for _, e := range c.Endpoints {
		if e.Origin.Resource == resource {
			return e.Origin
		}
	}
	return &endpoint.Origin{Resource: resource}
}

func (c Claims) mention(resource string) bool {
	return slices.ContainsFunc(c.Endpoints, func(e *endpoint.Endpoint) bool { return e.Origin.Resource == resource }) ||
		slices.ContainsFunc(c.Problems, func(p *endpoint.Problem) bool { return p.Origin.Resource == resource })
}

// KeepsRecords reports whether a problem makes it unknown what its object asks for.
func KeepsRecords(p *endpoint.Problem) bool {
	return p.Outcome == endpoint.Invalid || p.Outcome == endpoint.Pending || p.Outcome == endpoint.Paused
}

// View is one zone, with all that decides who owns its records.
type View struct {
	endpoint.Zone
	// State is nil if the zone has not been read.
	State *endpoint.ZoneState
	// Knows, if set, reports whether the state has all that bears on a name.
	Knows func(endpoint.Name) bool
	// Claims has an entry for each name that objects ask for in this zone.
	Claims map[endpoint.Name]*Claims
	// Zones has every selected zone under its name, this one included.
	Zones map[endpoint.Name][]*View
	Rules *Rules
	// Types are the record types that are managed.
	Types []endpoint.Type

	// strays is built when it is first needed.
	strays *strayIndex
}

// HasRead reports whether it is known what the zone holds at the name, and who owns that.
func (v *View) HasRead(name endpoint.Name) bool {
	return v.State != nil && (v.Knows == nil || v.Knows(name))
}

// Manages reports whether records of the type may be changed.
func (v *View) Manages(t endpoint.Type) bool { return slices.Contains(v.Types, t) }

// SetsAt returns the record sets at a name of a zone that has been read.
func (v *View) SetsAt(name endpoint.Name) []endpoint.RecordSet { return v.State.Names[name].Sets }

// ClaimsOn returns what objects say about the name, which may be nothing.
func (v *View) ClaimsOn(name endpoint.Name) Claims {
	if claims := v.Claims[name]; claims != nil {
		return *claims
	}
	return Claims{Name: name}
}

// BuiltIn reports whether the record set comes with the zone. Nobody owns such a set.
func (v *View) BuiltIn(set *endpoint.RecordSet) bool {
	return set.Name == v.Name && (set.Type == endpoint.NS || set.Type == "SOA")
}

// HasRecord reports whether the name has a record that matches. Built-in sets and markers are not records.
func (v *View) HasRecord(name endpoint.Name, matches func(*endpoint.RecordSet) bool) bool {
	return v.findRecord(name, matches) != nil
}

func (v *View) findRecord(name endpoint.Name, matches func(*endpoint.RecordSet) bool) *endpoint.RecordSet {
	at := v.State.Names[name]
	for i := range at.Sets {
		set := &at.Sets[i]
		if !v.BuiltIn(set) && !at.CarriesMarker(set) && matches(set) {
			return set
		}
	}
	return nil
}

// MayHaveOurs reports whether a marker of ours could own a record at the name. Where there are no
// markers, every record of a managed type is ours.
func (v *View) MayHaveOurs(name endpoint.Name) bool {
	if v.Rules.OwnerID == "" {
		return v.HasRecord(name, func(set *endpoint.RecordSet) bool { return v.Manages(set.Type) })
	}
	return slices.ContainsFunc(v.State.Names[name].Markers, func(m *endpoint.Marker) bool {
		return m.Owner == v.Rules.OwnerID && v.recordFor(m, name) != nil
	})
}

// recordFor returns a record at the name that the marker could own, or nil.
func (v *View) recordFor(m *endpoint.Marker, name endpoint.Name) *endpoint.RecordSet {
	at := v.State.Names[name]
	return v.findRecord(name, func(set *endpoint.RecordSet) bool { return couldOwn(m, at, set) })
}

// Assume returns the assumption that a name still holds what it holds now.
func (v *View) Assume(name endpoint.Name, reread bool) endpoint.Assumption {
	return endpoint.Assumption{ZoneID: v.ID, Name: name, Sets: v.SetsAt(name), Reread: reread}
}
