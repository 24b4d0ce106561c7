package zoneindex

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/packed"
)

// mostUnpacked is how many changed names of a whole zone an update may hold beyond the size of the
// state. With more than that it starts over, which never has the records of others decoded all at once.
const mostUnpacked = 5000

// catchUp takes a new snapshot, and makes the state agree with it.
func (x *Index) catchUp() {
	earlier := x.snapshot
	x.snapshot = x.memory.View(x.zone.ID).Snapshot()
	x.revision++
	switch {
	case x.state == nil || !x.snapshot.Continues(earlier) || x.snapshot.Whole != earlier.Whole:
		x.startOver()
	case x.snapshot.Whole:
		x.takeChanges(earlier.Names)
	default:
		x.takeListed(earlier.Names)
	}
}

// startOver makes the state anew. It keeps the state's address, and the names that are open.
func (x *Index) startOver() {
	if x.state == nil {
		x.state = &endpoint.ZoneState{}
	}
	*x.state = endpoint.ZoneState{
		Names:        map[endpoint.Name]endpoint.NameState{},
		OwnerID:      x.format.OwnerID(),
		Capabilities: x.memory.View(x.zone.ID).Capabilities(),
		Aliases:      map[endpoint.Name]bool{},
	}
	x.unreported = Changed{All: true}
	x.needed = map[endpoint.Name]int{}
	x.oldAliases = map[endpoint.Name]bool{}
	if x.snapshot.Whole {
		x.takeWhole()
	} else {
		x.takePart()
	}
}

// takeWhole goes through the zone once, and keeps only what matters.
func (x *Index) takeWhole() {
	x.families = nil
	x.ownMarkers = nil
	x.packed = map[uint32]int32{}
	x.records = map[endpoint.Type]int{}
	var touched []endpoint.Name
	held := sharedValues{}
	for name, sets := range x.snapshot.Names.All() {
		held.share(sets)
		c := x.contentOf(name, sets)
		x.countRecords(c, 1)
		if x.isAnchor(name) || x.matters(c) {
			touched = x.store(c, touched[:0])
			held.add(c.markers)
		} else {
			x.countPacked(name, 1)
		}
	}
	if len(x.packed) == 0 {
		return
	}
	anchors := slices.Collect(maps.Keys(x.state.Names))
	anchors = slices.AppendSeq(anchors, maps.Keys(x.open))
	anchors = slices.AppendSeq(anchors, maps.Keys(x.needed))
	x.anchor(anchors)
	x.packed = maps.Collect(maps.All(x.packed)) // A map never shrinks by itself.
}

// sharedValues lets equal markers share one string, as those for the A and AAAA records of a name do.
type sharedValues map[string]string

func (s sharedValues) add(markers []*endpoint.Marker) {
	for _, m := range markers {
		s[m.Value] = m.Value
	}
}

func (s sharedValues) share(sets []endpoint.RecordSet) {
	for _, set := range sets {
		for i, value := range set.Values {
			if shared, found := s[value]; found {
				set.Values[i] = shared
			}
		}
	}
}

// takeChanges takes in what has changed in a whole zone. Whether a name matters can depend on the
// names around it, so it holds them all at first, and then releases those that do not.
func (x *Index) takeChanges(earlier packed.Snapshot) {
	var changed []endpoint.Name
	for name := range x.snapshot.Names.ChangedSince(earlier) {
		changed = append(changed, name)
		if len(changed) > mostUnpacked+len(x.state.Names) {
			x.startOver()
			return
		}
	}
	var touched []endpoint.Name
	var besideGone []endpoint.Name
	for _, name := range changed {
		before := x.contentOf(name, earlier.At(name))
		after := x.contentOf(name, x.snapshot.Names.At(name))
		x.countRecords(before, -1)
		x.countRecords(after, 1)
		if len(before.sets) > 0 && !x.isHeld(name) {
			x.countPacked(name, -1)
		}
		if len(after.sets) == 0 {
			notHeld := func(other endpoint.Name) bool { return !x.isHeld(other) }
			besideGone = append(besideGone, slices.DeleteFunc(x.related(name), notHeld)...)
		}
		touched = x.take(before, after, touched)
	}
	held := x.anchor(touched)
	x.reportLinked(changed)
	x.release(slices.Concat(touched, held, besideGone))
}

// take stores a change, and reports the names that its markers were about. It appends to touched as [Index.store] does.
func (x *Index) take(before, after content, touched []endpoint.Name) []endpoint.Name {
	if after.name != x.zone.Name && (delegates(before.sets) || delegates(after.sets)) {
		x.unreported.All = true
	}
	x.reportMarkers(before.markers)
	return x.store(after, touched)
}

// reportLinked reports the names, and those with which they share a marker.
func (x *Index) reportLinked(names []endpoint.Name) {
	for _, name := range names {
		x.unreported.Names = append(x.unreported.Names, name)
		x.reportMarkers(x.state.Names[name].Markers)
	}
}

func (x *Index) reportMarkers(markers []*endpoint.Marker) {
	for _, m := range markers {
		x.unreported.Names = appendReadings(append(x.unreported.Names, m.Set.Name), m)
	}
}

func (x *Index) countRecords(c content, change int) {
	for i := range c.sets {
		set := &c.sets[i]
		if set.Type == "SOA" || slices.ContainsFunc(c.markers, func(m *endpoint.Marker) bool { return m.Set == set }) {
			continue
		}
		x.records[set.Type] += change
		if x.records[set.Type] == 0 {
			delete(x.records, set.Type)
		}
	}
}
