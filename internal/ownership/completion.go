package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Completion returns the change that gives our aliases at a name the marker of a CNAME, as they would
// have got when they were created had it been known that the zone has old aliases. It reports false if
// there is nothing to add, or no room. The name must be one that the holders of those aliases claim.
func Completion(format *Format, zone endpoint.Zone, state *endpoint.ZoneState, name endpoint.Name) (endpoint.Change, bool) {
	change := endpoint.Change{Name: name}
	if format == nil {
		return change, false
	}
	owners, _ := Resolve(claimedByHolders(format, zone, state, name))
	c := &compiler{Format: format, zone: zone, state: state, hasOldAliases: func() bool { return true }}
	for _, r := range owners.Records {
		if !r.Ours || !isAliasA(r.Set) {
			continue
		}
		marker := r.Marker.Marker
		rc := endpoint.RecordChange{
			Edit:     endpoint.Edit{Old: r.Set, New: r.Set},
			Origin:   owners.OriginOf(marker.Resource),
			Resource: marker.Resource,
			// The compiler carries this label over by itself.
			Labels:    slices.DeleteFunc(slices.Clone(marker.Labels), func(l endpoint.Label) bool { return l.Key == endpoint.DualStackLabel }),
			Markers:   []*endpoint.Marker{marker},
			OldMarker: marker,
			NewAlias:  true,
		}
		write := c.compileWhole(endpoint.Change{Name: name, Records: []endpoint.RecordChange{rc}})
		if slices.ContainsFunc(write.Edits, func(edit endpoint.Edit) bool { return edit.Old == nil }) {
			change.Records = append(change.Records, rc)
		}
	}
	// Only a marker is written, so no edit would notice that the alias has gone.
	change.Assumes = []endpoint.Assumption{c.assume(name, false)}
	return change, len(change.Records) > 0
}

// claimedByHolders returns a view in which the name is claimed by each resource that our markers for it name.
func claimedByHolders(format *Format, zone endpoint.Zone, state *endpoint.ZoneState, name endpoint.Name) (*View, Claims) {
	claims := Claims{Name: name}
	for _, m := range state.Names[name].Markers {
		if m.Owner == format.owner && reads(m, name, endpoint.A) {
			claims.Endpoints = append(claims.Endpoints, &endpoint.Endpoint{Name: name, Origin: &endpoint.Origin{Resource: m.Resource}})
		}
	}
	view := &View{Zone: zone, State: state, Claims: map[endpoint.Name]*Claims{name: &claims}, Rules: &Rules{OwnerID: format.owner}}
	return view, claims
}
