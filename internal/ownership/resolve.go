package ownership

import (
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Owners says who owns each record at one name.
type Owners struct {
	Zone *View
	Claims
	// Records are the name's record sets, apart from those that come with the zone.
	Records []Record
	// Markers are those that are, or may be, about the name.
	Markers []Marker

	at endpoint.NameState
}

// Record is a record set with its owner.
type Record struct {
	Set *endpoint.RecordSet
	// Marker decides whose the record is. It is nil if there is none.
	Marker *Marker
	Ours   bool
	// Carrier says that the set holds markers. It is ours if its only value is our marker for this name.
	Carrier bool
}

// Holder returns the resource that the record's marker names, or "".
func (r *Record) Holder() string {
	if r.Marker == nil {
		return ""
	}
	return r.Marker.Resource
}

// HolderNamespace returns the namespace of the record's holder, or "". The holder may be gone.
func (r *Record) HolderNamespace() string { return NamespaceOf(r.Holder()) }

// NamespaceOf returns the namespace in a resource such as "service/shop/web", or "".
func NamespaceOf(resource string) string {
	_, object, _ := strings.Cut(resource, "/")
	namespace, _, namespaced := strings.Cut(object, "/")
	if !namespaced {
		return ""
	}
	return namespace
}

// Retained reports whether the record is ours, and its marker says that it is to outlive its object.
func (r *Record) Retained() bool { return r.Ours && !r.Carrier && r.Marker.Notes().Retain }

// ID returns the set identifier.
func (r *Record) ID() string { return r.Set.Routing.ID() }

// Marker is a marker that is, or may be, about one name.
type Marker struct {
	*endpoint.Marker
	// Ambiguous says that it could just as well be about another name's record.
	Ambiguous bool
	// Parent is the zone that stores the marker, if that is not the name's own.
	Parent *View
}

// Resolve finds the owner of each record at the claims' name. It reports false if that cannot be
// known until the zone, or a parent zone, has been read.
func Resolve(zone *View, claims Claims) (*Owners, bool) {
	if !zone.HasRead(claims.Name) {
		return nil, false
	}
	o := &Owners{Zone: zone, Claims: claims, at: zone.State.Names[claims.Name]}
	markers, allRead := zone.markersAbout(claims.Name)
	o.Markers = markers
	o.Records = make([]Record, 0, len(o.at.Sets))
	for i := range o.at.Sets {
		set := &o.at.Sets[i]
		if zone.BuiltIn(set) {
			continue
		}
		r := o.resolveSet(set)
		if !allRead && set.Type.IsAddress() && r.Marker == nil && !r.Ours {
			return nil, false
		}
		o.Records = append(o.Records, r)
	}
	return o, true
}

func (v *View) markersAbout(name endpoint.Name) (markers []Marker, allRead bool) {
	listed := v.State.Names[name].Markers
	markers = make([]Marker, 0, len(listed))
	for _, m := range listed {
		if about := v.isAbout(m, name); about != certainlyNot {
			markers = append(markers, Marker{Marker: m, Ambiguous: about == perhaps})
		}
	}
	if name != v.Name {
		return markers, true
	}
	inParents, allRead := v.apexMarkers()
	return append(markers, inParents...), allRead
}

func (o *Owners) resolveSet(set *endpoint.RecordSet) Record {
	if !o.at.CarriesMarker(set) {
		m := o.MarkerFor(set)
		noMarkers := o.Zone.Rules.OwnerID == ""
		return Record{Set: set, Marker: m, Ours: noMarkers || o.IsOurs(m)}
	}
	for i := range o.Markers {
		m := &o.Markers[i]
		if m.Certain() && m.Set.SameKey(set) && len(set.Values) == 1 {
			return Record{Set: set, Marker: m, Ours: o.IsOurs(m), Carrier: true}
		}
	}
	return Record{Set: set, Carrier: true}
}

// Certain reports whether the marker is stored in the name's own zone, and is about no other name.
func (m *Marker) Certain() bool { return m.Parent == nil && !m.Ambiguous }

// IsOurs reports whether the marker, which may be nil, has our owner id.
func (o *Owners) IsOurs(m *Marker) bool { return m != nil && m.Owner == o.Zone.Rules.OwnerID }

// MarkerFor returns the marker that decides whose a record set is or would be, or nil.
func (o *Owners) MarkerFor(set *endpoint.RecordSet) *Marker {
	var best *Marker
	var bestRank rank
	for i := range o.Markers {
		m := &o.Markers[i]
		r := rankOver(m.Marker, o.at, set)
		// An ambiguous marker gives us no right to the record. A stranger's still keeps us off it.
		if r == unranked || m.Ambiguous && o.Zone.Rules.MayBecomeOurs(m.Owner) {
			continue
		}
		if !m.Certain() {
			r += unranked // This puts it behind every certain marker.
		}
		// Between equals, another owner's marker wins over ours.
		if best == nil || r < bestRank || r == bestRank && o.IsOurs(best) {
			best = m
			bestRank = r
		}
	}
	return best
}

// Record returns the record with that type and set identifier, or nil.
func (o *Owners) Record(t endpoint.Type, id string) *Record {
	for i := range o.Records {
		r := &o.Records[i]
		if !r.Carrier && r.Set.Type == t && r.ID() == id {
			return r
		}
	}
	return nil
}

// Managed reports whether the record is ours and of a managed type.
func (o *Owners) Managed(r *Record) bool {
	return r.Ours && !r.Carrier && o.Zone.Manages(r.Set.Type)
}

// PredatesAAAA reports whether the name has an A alias from the time before external-dns gave each
// an AAAA alias as well. It is owned through an old marker, and no marker speaks for an AAAA.
func (o *Owners) PredatesAAAA(id string) bool {
	a := o.Record(endpoint.A, id)
	if a == nil || a.Set.Alias == nil || a.Marker == nil || rankOver(a.Marker.Marker, o.at, a.Set) <= byOwnForm {
		return false
	}
	aaaa := *a.Set
	aaaa.Type = endpoint.AAAA
	return o.MarkerFor(&aaaa) == nil
}
