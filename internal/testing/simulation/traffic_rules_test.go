package simulation

import (
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// entry is a record set with what its marker says. It has no owner if there is no marker.
type entry struct {
	*endpoint.RecordSet
	owner, holder, takenBackFrom string
	takenAlone, retain           bool
}

func (c *content) markersOf(r *endpoint.RecordSet) (markers []marker) {
	n := c.world.naming
	candidates := [][]marker{c.marked[n.markerName(r.Name, r.Type)], c.marked[r.Name], nil}
	if r.Alias != nil { // an alias may carry on the marker of a CNAME
		candidates[2] = c.marked[n.markerName(r.Name, endpoint.CNAME)]
	}
	for _, list := range candidates {
		for _, m := range list {
			if n.reading(m, r) <= oldAlias {
				markers = append(markers, m)
			}
		}
	}
	return markers
}

func (c *content) entry(r *endpoint.RecordSet) entry {
	e := entry{RecordSet: r}
	if markers := c.markersOf(r); len(markers) > 0 {
		e.owner, e.holder, e.takenBackFrom = markers[0].owner, markers[0].resource, markers[0].takenBackFrom
		e.takenAlone = markers[0].takenAlone
		e.retain = markers[0].retain
	}
	return e
}

func (c *content) entries(name endpoint.Name) (entries []entry) {
	for _, r := range c.named[name] {
		entries = append(entries, c.entry(r))
	}
	return entries
}

func (c *content) owns(owner string, name endpoint.Name) bool {
	return slices.ContainsFunc(c.entries(name), func(e entry) bool { return e.owner == owner })
}

func listed(patterns []endpoint.Name, name endpoint.Name) bool {
	return slices.ContainsFunc(patterns, func(pattern endpoint.Name) bool { return pattern == name || pattern == "*.example.com" })
}

// adoptsOnlyMatching reports whether the record has no owner, and only --adopt-matching lists its name.
func (c *cluster) adoptsOnlyMatching(e entry) bool {
	return e.owner == "" && !listed(c.ownership.Adopt, e.Name) && listed(c.ownership.AdoptMatching, e.Name)
}

// mayTake reports whether the manual lets an object take over a record that is not its cluster's.
func (c *cluster) mayTake(o object, e entry) bool {
	switch {
	case !akin(o.target.types()[0], e.Type):
		return false
	case e.owner == "":
		return listed(c.ownership.Adopt, e.Name) || listed(c.ownership.AdoptMatching, e.Name)
	case e.owner == c.ownership.MigrateFrom:
		return o.sameShare(e)
	default:
		return o.sameShare(e) && e.owner == o.takeFrom && slices.Contains(c.ownership.AllowTakeFrom, e.owner) && e.takenBackFrom != c.owner
	}
}

// sameShare reports whether the object and the record answer for one share of a name's traffic.
func (o object) sameShare(e entry) bool {
	return e.Routing.ID() == o.setID || e.Routing.ID() == "" || o.setID == ""
}

// twinInTheWay returns a zone whose record keeps the object from creating the name in z, or nil.
// The record is somebody else's, or was taken over in that zone alone. blocks says which sorts do so.
func (c *cluster) twinInTheWay(s state, z *content, o object, name endpoint.Name, blocks func(entry) bool) *content {
	sort := o.recordsIn(z, name)[0].Type
	occupied := slices.ContainsFunc(z.entries(name), func(e entry) bool {
		return akin(e.Type, sort) || e.owner != c.owner && (e.Type == endpoint.CNAME || sort == endpoint.CNAME)
	})
	if occupied || o.namesZone() {
		return nil
	}
	for _, twin := range s {
		blocked := slices.ContainsFunc(twin.entries(name), func(e entry) bool { return (e.owner != c.owner || e.takenAlone) && blocks(e) })
		if twin.ID() != z.ID() && s.places(o, name, twin) && blocked {
			return twin
		}
	}
	return nil
}

func (o object) namesZone() bool { return o.zoneID != "" || o.zoneType != "" }

// targetLasts reports whether a same-zone alias's target has a record of the alias's type that
// is sure to stay. An alias gives up an address family before its target can.
func (c *cluster) targetLasts(s state, v *view, alias *endpoint.RecordSet) bool {
	zone, name := alias.Alias.ZoneID, alias.Alias.Target
	speakers := s.speakers(v, zone, name)
	return slices.ContainsFunc(s.zone(zone).entries(name), func(e entry) bool {
		undisputed := len(speakers) == 1 && !speakers[0].target.inZone
		return e.Type == alias.Type && (e.owner != c.owner || undisputed && s.wants(v, zone, e.holder, e.RecordSet))
	})
}

// outranks reports whether one object may take a name from another.
func (o object) outranks(holder object) bool {
	return o.namespace == holder.namespace && o.priority > holder.priority
}

// poolsWith reports whether two objects put their values in one record set, or in an A and an AAAA.
func (o object) poolsWith(peer object) bool {
	return o.mayPoolIn(peer.namespace) && o.kind == peer.kind && o.setID == peer.setID && o.priority == peer.priority &&
		o.target.host == "" && peer.target.host == "" && akin(o.target.types()[0], peer.target.types()[0])
}

func (o object) mayPoolIn(namespace string) bool { return !o.keptApart || o.namespace == namespace }

func namespaceOf(resource string) string {
	_, rest, _ := strings.Cut(resource, "/")
	namespace, _, _ := strings.Cut(rest, "/")
	return namespace
}

// mayJoin reports whether the object may add its values to a record that is kept for another of its kind.
func (o object) mayJoin(e entry) bool {
	return o.mayPoolIn(namespaceOf(e.holder)) && kindOf(e.holder) == o.kind && o.setID == e.Routing.ID() && o.target.host == "" &&
		e.Alias == nil && e.Type != endpoint.CNAME && akin(o.target.types()[0], e.Type)
}

// includes reports whether the record gives all the answers of the wanted one.
func includes(r, wanted *endpoint.RecordSet) bool {
	return r != nil && r.SameKey(wanted) && keepsTargets(wanted, r)
}

// inTheWay reports whether a record and a wanted one cannot be there for different objects.
func inTheWay(r, wanted *endpoint.RecordSet) bool {
	if !akin(r.Type, wanted.Type) {
		return r.Type == endpoint.CNAME || wanted.Type == endpoint.CNAME
	}
	return clash(r, wanted) || r.Type == wanted.Type && excludes(r.Routing, wanted.Routing)
}

func (e entry) blocks(wanted []endpoint.RecordSet) bool {
	return slices.ContainsFunc(wanted, func(r endpoint.RecordSet) bool { return inTheWay(e.RecordSet, &r) })
}

// askedFor reports whether the speakers ask for the record's routing, and for its alias or for
// each of its values but those that are kept.
func askedFor(z *content, speakers []object, r *endpoint.RecordSet, kept []string) bool {
	var values []string
	fits := false
	for _, o := range speakers {
		for _, wanted := range o.recordsIn(z, r.Name) {
			if !wanted.SameKey(r) || (wanted.Alias == nil) != (r.Alias == nil) {
				continue
			}
			values = append(values, wanted.Values...)
			fits = fits || wanted.Routing.String() == r.Routing.String() && (r.Alias == nil || *r.Alias == *wanted.Alias)
		}
	}
	return fits && subset(r.Values, append(values, kept...))
}
