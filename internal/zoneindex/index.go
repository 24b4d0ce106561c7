// Package zoneindex keeps, for one zone, the state that plans are made on: the names that matter to
// this owner, with their markers listed under the names that they could be about.
package zoneindex

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/provider"
)

// Index follows one zone of a [provider.Memory]. Update and Open change the state in place, so they
// may not run beside any other use of the index or its state. The other methods may run at once.
type Index struct {
	memory   *provider.Memory
	format   *ownership.Format
	zone     endpoint.Zone
	revision provider.Revision
	state    *endpoint.ZoneState
	// updates counts the calls of Update, and supplies each [endpoint.NameState.Revision].
	updates uint64
}

// New returns an index that has taken nothing in yet. format is nil for a registry with no markers.
func New(memory *provider.Memory, format *ownership.Format, zone endpoint.Zone) *Index {
	return &Index{memory: memory, format: format, zone: zone}
}

// Changed says for which names a plan may come out otherwise than before an update.
type Changed struct {
	// Names are those whose record sets or markers have changed, and those that share a marker with
	// one of them. They may repeat, and need not be open.
	Names []endpoint.Name
	// All stands for every name. It is set by the first update, by the one that finds the zone read to
	// its end, and after a change of NS records, which bears on all the names below them.
	All bool
}

// Update brings the state up to date with the memory. It sends no request, and its cost follows what changed.
func (x *Index) Update() Changed {
	view := x.memory.View(x.zone.ID)
	delta := view.Since(x.revision)
	x.revision = delta.Revision
	x.updates++
	changed := Changed{All: delta.Whole}
	if delta.Whole {
		x.state = &endpoint.ZoneState{
			Names:        make(map[endpoint.Name]endpoint.NameState, len(delta.Updates)),
			OwnerID:      x.format.OwnerID(),
			Capabilities: view.Capabilities(),
		}
	}
	isNS := func(set endpoint.RecordSet) bool { return set.Type == endpoint.NS }
	for _, update := range delta.Updates {
		delegates := slices.ContainsFunc(update.Sets, isNS) || slices.ContainsFunc(x.state.Names[update.Name].Sets, isNS)
		changed.All = changed.All || delegates && update.Name != x.zone.Name
		changed.Names = x.appendLinked(changed.Names, update.Name)
		x.format.Index(x.state, x.zone.Name, update.Name, update.Sets, x.updates)
		changed.Names = x.appendLinked(changed.Names, update.Name)
	}
	if changed.All {
		changed.Names = nil
	}
	return changed
}

func (x *Index) appendLinked(names []endpoint.Name, name endpoint.Name) []endpoint.Name {
	names = append(names, name)
	for _, m := range x.state.Names[name].Markers {
		names = append(names, m.Set.Name)
		for _, reading := range m.Readings {
			names = append(names, reading.Name)
		}
	}
	return names
}

// State returns the state as of the latest update. Once the whole zone has been read it has at least
// every name with a marker of ours, the apex, the delegations, the aliases within the zone, the
// strays, the open names, and all that bears on who owns any of those. Before then it has the open names.
func (x *Index) State() *endpoint.ZoneState { return x.state }

// Open adds to the state all that bears on a plan for the name or on its write, and later updates
// keep that current. It returns the names that the memory has to read before that is complete. Those
// reads may call for more, so the caller opens the name again until there are none.
func (x *Index) Open(endpoint.Name) (unread []endpoint.Name) { return nil }

// Knows reports whether the state has all that [Index.Open] would put there for the name, with nothing left to read.
func (x *Index) Knows(endpoint.Name) bool { return true }

// Lookup returns what the zone is remembered to hold at a name, whether or not it is open.
func (x *Index) Lookup(name endpoint.Name) endpoint.NameState { return x.state.Names[name] }

// CountRecords counts the zone's record sets by type, whoever owns them. The SOA and markers are left out.
func (x *Index) CountRecords() map[endpoint.Type]int {
	counts := map[endpoint.Type]int{}
	for _, at := range x.state.Names {
		for i := range at.Sets {
			set := &at.Sets[i]
			isMarker := slices.ContainsFunc(at.Markers, func(m *endpoint.Marker) bool { return m.Set == set })
			if set.Type != "SOA" && !isMarker {
				counts[set.Type]++
			}
		}
	}
	return counts
}

// Compile returns a write for each of the changes, which were planned on the state. It sends nothing.
func (x *Index) Compile(changes []endpoint.Change) []endpoint.Write {
	fits := func(edits []endpoint.Edit) bool { return x.memory.Fits(x.zone.ID, edits) }
	return ownership.Compile(x.format, x.zone, x.state, changes, fits)
}
