package zoneindex

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
)

// content is what one name holds.
type content struct {
	name endpoint.Name
	sets []endpoint.RecordSet
	// markers are those that are stored in the sets.
	markers []*endpoint.Marker
}

func (x *Index) contentOf(name endpoint.Name, sets []endpoint.RecordSet) content {
	return content{name, sets, x.format.Markers(x.zone.Name, sets)}
}

func (x *Index) related(name endpoint.Name) []endpoint.Name {
	return x.format.Related(x.zone.Name, name)
}

// around returns the name and those that bear directly on it. Once the zone is whole that leaves out
// the markers in zonekeel's form, which are all held.
func (x *Index) around(name endpoint.Name) []endpoint.Name {
	return append(append(x.related(name), name), x.ownMarkers[name]...)
}

func (x *Index) isHeld(name endpoint.Name) bool { return len(x.state.Names[name].Sets) > 0 }

func (x *Index) isAnchor(name endpoint.Name) bool {
	_, listed := x.state.Names[name]
	return listed || x.isWanted(name)
}

func (x *Index) isWanted(name endpoint.Name) bool { return x.open[name] || x.needed[name] > 0 }

// mayBePacked reports false if it is certain that neither the name nor any that is related to it is packed.
func (x *Index) mayBePacked(name endpoint.Name) bool {
	return !x.snapshot.Whole || len(x.packed) > 0 && x.packed[x.format.Family(name)] > 0
}

func (x *Index) packedAround(name endpoint.Name) []endpoint.Name {
	if !x.mayBePacked(name) {
		return nil
	}
	return slices.DeleteFunc(x.around(name), func(other endpoint.Name) bool { return x.isHeld(other) || !x.snapshot.Names.Has(other) })
}

func (x *Index) countPacked(name endpoint.Name, change int32) {
	if !x.snapshot.Whole {
		return
	}
	family := x.format.Family(name)
	x.packed[family] += change
	if x.packed[family] == 0 {
		delete(x.packed, family)
	}
}

// anchor holds all that is packed around the names, and around the anchors that this adds. It
// returns the names that it has come to hold.
func (x *Index) anchor(names []endpoint.Name) (held []endpoint.Name) {
	for len(names) > 0 {
		var next []endpoint.Name
		unpack := func(name endpoint.Name) {
			if !x.mayBePacked(name) || x.isHeld(name) {
				return
			}
			if sets := x.snapshot.Names.At(name); sets != nil {
				x.countPacked(name, -1)
				next = x.store(x.contentOf(name, sets), next)
				held = append(held, name)
			}
		}
		// The names themselves come first. After that, most have nothing packed left in their family.
		for _, name := range names {
			unpack(name)
		}
		for _, name := range names {
			if !x.snapshot.Whole {
				x.families[x.format.Family(name)] = true
			}
			for _, other := range x.packedAround(name) {
				unpack(other)
			}
		}
		names = next
	}
	return held
}

// store replaces what the state has at a name. It appends to touched the name, and those that its
// markers and aliases are about, before and after.
func (x *Index) store(c content, touched []endpoint.Name) []endpoint.Name {
	first := len(touched)
	before := x.state.Names[c.name]
	touched = append(touched, c.name)
	for _, m := range before.Markers {
		if m.Set.Name == c.name {
			touched = appendReadings(touched, m)
		}
	}
	for _, m := range c.markers {
		touched = appendReadings(touched, m)
	}
	ownership.Store(x.state, c.name, c.sets, c.markers, x.revision)
	for _, name := range touched[first:] {
		setMember(x.oldAliases, name, x.format.HasOldAlias(x.state.Names[name]))
	}

	oldTargets := x.aliasTargets(before.Sets)
	newTargets := x.aliasTargets(c.sets)
	for _, target := range newTargets {
		x.needed[target]++
	}
	for _, target := range oldTargets {
		x.needed[target]--
		if x.needed[target] == 0 {
			delete(x.needed, target)
		}
	}
	setMember(x.state.Aliases, c.name, len(newTargets) > 0)
	return append(append(touched, oldTargets...), newTargets...)
}

// appendReadings appends the names that a marker could be about, apart from its own.
func appendReadings(names []endpoint.Name, m *endpoint.Marker) []endpoint.Name {
	for _, reading := range m.Readings {
		if reading.Name != m.Set.Name {
			names = append(names, reading.Name)
		}
	}
	return names
}

func setMember(set map[endpoint.Name]bool, name endpoint.Name, isMember bool) {
	if isMember {
		set[name] = true
	} else {
		delete(set, name)
	}
}

// aliasTargets returns the target of each alias within the zone.
func (x *Index) aliasTargets(sets []endpoint.RecordSet) []endpoint.Name {
	var targets []endpoint.Name
	for i := range sets {
		if alias := sets[i].Alias; alias != nil && alias.ZoneID == x.zone.ID {
			targets = append(targets, alias.Target)
		}
	}
	return targets
}

// matters reports whether a name of a whole zone is held for its own sake, open or not.
func (x *Index) matters(c content) bool {
	if x.format == nil || c.name == x.zone.Name || delegates(c.sets) || len(x.aliasTargets(c.sets)) > 0 {
		return true
	}
	// Whatever is at such a name may stand in the way of a marker of ours.
	if ownership.IsOwnName(c.name) {
		return true
	}
	return slices.ContainsFunc(c.markers, func(m *endpoint.Marker) bool {
		return m.Owner == x.state.OwnerID || m.Form == endpoint.ZonekeelForm || x.format.OwnsNothing(x.zone, m, x.snapshot.Names.At)
	})
}

func delegates(sets []endpoint.RecordSet) bool {
	return slices.ContainsFunc(sets, func(set endpoint.RecordSet) bool { return set.Type == endpoint.NS })
}

// release packs away each of the names, with all that is related to it, unless one of those matters or is wanted.
func (x *Index) release(names []endpoint.Name) {
	for _, name := range names {
		for _, member := range x.idleGroup(name) {
			if x.isHeld(member) {
				x.store(content{name: member}, nil)
				x.countPacked(member, 1)
			}
		}
	}
}

// idleGroup returns the entries of the state that are related to the name, directly or through
// others. It returns none if there is a reason to hold any of them.
func (x *Index) idleGroup(name endpoint.Name) []endpoint.Name {
	if _, listed := x.state.Names[name]; !listed {
		return nil
	}
	group := []endpoint.Name{name}
	for i := 0; i < len(group); i++ {
		member := group[i]
		// A marker that matters is also a reason to hold the names under which it is listed.
		at := x.state.Names[member]
		if x.isWanted(member) || x.matters(content{member, at.Sets, at.Markers}) {
			return nil
		}
		for _, other := range x.related(member) {
			if x.isAnchor(other) && !slices.Contains(group, other) {
				group = append(group, other)
			}
		}
	}
	return group
}
