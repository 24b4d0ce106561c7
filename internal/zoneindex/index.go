// Package zoneindex keeps, for one zone, the state that plans are made on: the names that matter to
// this owner, with their markers listed under the names that they could be about.
//
// A name is held if its record sets are decoded in the state, and packed if they are only in the
// memory's snapshot. An anchor is a name that has an entry in the state, is open, or is needed by
// another. One rule keeps the state complete: neither an anchor nor a name related to it is packed.
package zoneindex

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/provider"
)

// Index follows one zone of a [provider.Memory]. Update, Open and Close change the state in place, so
// they may not run beside any other use of the index or its state. The other methods may run at once.
type Index struct {
	memory *provider.Memory
	format *ownership.Format
	zone   endpoint.Zone
	// snapshot is what the state was made from.
	snapshot provider.Snapshot
	state    *endpoint.ZoneState
	// revision supplies each [endpoint.NameState.Revision].
	revision uint64
	// unreported is what the update that is under way is to return.
	unreported Changed

	open map[endpoint.Name]bool
	// needed counts the aliases in the state that point at a name. Until the zone is whole, it also has
	// the names above the open ones.
	needed map[endpoint.Name]int
	// oldAliases are the names with an alias of ours that has the marker of a CNAME.
	oldAliases map[endpoint.Name]bool

	// These are kept once the zone is whole. packed counts the packed names by [ownership.Format.Family].
	packed  map[uint32]int32
	records map[endpoint.Type]int

	// These are kept until then. families has that of each anchor. ownMarkers has, for the name of a
	// record, the names at which a marker in zonekeel's form for it has been seen.
	families   map[uint32]bool
	ownMarkers map[endpoint.Name][]endpoint.Name
}

// New returns an index that has taken nothing in yet. format is nil for a registry with no markers.
func New(memory *provider.Memory, format *ownership.Format, zone endpoint.Zone) *Index {
	return &Index{memory: memory, format: format, zone: zone, open: map[endpoint.Name]bool{}}
}

// Changed says for which names a plan may come out otherwise than before an update.
type Changed struct {
	// Names are those whose record sets or markers have changed, and those that share a marker with
	// one of them. They may repeat, and need not be open. Until the zone is whole, they are only
	// those that bear on an open name.
	Names []endpoint.Name
	// All stands for every name. It is set by the first update, by the one that finds the zone read to
	// its end, after a change of NS records, which bears on all the names below them, and after
	// thousands of changes.
	All bool
}

// Update brings the state up to date with the memory. It sends no request, and its cost follows what changed.
func (x *Index) Update() Changed {
	x.catchUp()
	changed := x.unreported
	x.unreported = Changed{}
	if changed.All {
		changed.Names = nil
	}
	return changed
}

// Whole reports whether the whole zone had been read by the latest update.
func (x *Index) Whole() bool { return x.snapshot.Whole }

// State returns the state as of the latest update. Once the whole zone has been read it has at least
// every name with a marker of ours, the apex, the delegations, the aliases within the zone and their
// targets, the strays, the open names, and all that bears on who owns any of those. Before then it has
// the open names and what bears on them, which does not include the strays.
func (x *Index) State() *endpoint.ZoneState { return x.state }

// Open adds to the state all that bears on a plan for the name or on its write, and later updates
// keep that current. It returns the names that the memory has to read before that is complete. Those
// reads may call for more, so the caller updates the index and opens the name again until there are none.
func (x *Index) Open(name endpoint.Name) (unread []endpoint.Name) {
	if !x.open[name] {
		x.open[name] = true
		x.revision++
		x.anchorOpen(name)
	}
	if x.snapshot.Whole {
		return nil
	}
	return x.unread(name)
}

// Close undoes [Index.Open], so that what only this name needed is packed away again.
func (x *Index) Close(name endpoint.Name) {
	if !x.open[name] {
		return
	}
	delete(x.open, name)
	if x.snapshot.Whole {
		x.release(append(x.related(name), name))
	}
}

// CloseUnless closes each open name that is no longer needed.
func (x *Index) CloseUnless(needed func(endpoint.Name) bool) {
	for name := range x.open {
		if !needed(name) {
			x.Close(name)
		}
	}
}

// Knows reports whether the state has all that [Index.Open] would put there for the name, with nothing left to read.
func (x *Index) Knows(name endpoint.Name) bool {
	if !x.snapshot.Whole {
		return x.open[name] && len(x.unread(name)) == 0
	}
	return x.isAnchor(name) || len(x.packedAround(name)) == 0
}

// Concerns reports whether a name is ours, is open, or bears on one that is. A change of any other name
// needs a plan only if an object claims it.
func (x *Index) Concerns(name endpoint.Name) bool { return x.format == nil || x.isAnchor(name) }

// Lookup returns what the zone is remembered to hold at a name, whether or not it is open.
func (x *Index) Lookup(name endpoint.Name) endpoint.NameState {
	if x.state == nil {
		return endpoint.NameState{}
	}
	if x.isAnchor(name) || !x.mayBePacked(name) {
		return x.state.Names[name]
	}
	scratch := &endpoint.ZoneState{Names: map[endpoint.Name]endpoint.NameState{}}
	for _, other := range x.around(name) {
		x.format.Index(scratch, x.zone.Name, other, x.snapshot.Names.At(other), 0)
	}
	return scratch.Names[name]
}

// NamesUs reports whether a marker that is listed under the name is ours, or bars us from taking it.
func (x *Index) NamesUs(name endpoint.Name) bool {
	owner := x.format.OwnerID()
	return slices.ContainsFunc(x.Lookup(name).Markers, func(m *endpoint.Marker) bool {
		return m.Owner == owner || ownership.NotesIn(m.Labels).Bars(owner)
	})
}

// CountRecords counts the zone's record sets by type, whoever owns them. The SOA and markers are left
// out. There are no counts until the zone is whole.
func (x *Index) CountRecords() map[endpoint.Type]int { return maps.Clone(x.records) }

// Compile returns a write for each of the changes, which were planned on the state. It sends nothing.
func (x *Index) Compile(changes []endpoint.Change) []endpoint.Write {
	fits := func(edits []endpoint.Edit) bool { return x.memory.Fits(x.zone.ID, edits) }
	return ownership.CompileWith(x.format, x.zone, x.state, changes, fits, x.hasOldAliases)
}

// Completion returns the change that adds the markers which an alias of ours lacks because it was
// created before the zone was whole. It reports false if there is nothing to add, or no room.
func (x *Index) Completion(name endpoint.Name) (endpoint.Change, bool) {
	if !x.hasOldAliases() {
		return endpoint.Change{}, false
	}
	return ownership.Completion(x.format, x.zone, x.state, name)
}

func (x *Index) hasOldAliases() bool { return len(x.oldAliases) > 0 }
