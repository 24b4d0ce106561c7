package zoneindex

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/packed"
)

// takePart fills an empty state from a zone that has been read in part.
func (x *Index) takePart() {
	x.packed = nil
	x.records = nil
	x.families = map[uint32]bool{}
	x.ownMarkers = map[endpoint.Name][]endpoint.Name{}
	x.takeListed(packed.Snapshot{})
	for name := range x.open {
		x.anchorOpen(name)
	}
}

// anchorOpen holds what bears on a name that has just been opened. The delegations of a whole zone
// are held anyway. Until then, any name above could turn out to be one.
func (x *Index) anchorOpen(name endpoint.Name) {
	names := []endpoint.Name{name}
	if !x.snapshot.Whole {
		for above := name.Parent(); above.In(x.zone.Name); above = above.Parent() {
			if x.needed[above] == 0 {
				names = append(names, above)
			}
			x.needed[above]++
		}
	}
	x.anchor(names)
}

// takeListed takes in what has been read or written in a zone that is not whole yet. It decodes only
// the markers in zonekeel's form, and what bears on an anchor.
func (x *Index) takeListed(earlier packed.Snapshot) {
	var changed []endpoint.Name
	var touched []endpoint.Name
	for name := range x.snapshot.Names.ChangedSince(earlier) {
		mayBear := ownership.IsOwnName(name) && x.noteOwnName(name)
		if mayBear || x.bearsOnAnchor(name) {
			changed = append(changed, name)
			touched = x.take(x.contentOf(name, earlier.At(name)), x.contentOf(name, x.snapshot.Names.At(name)), touched)
		}
	}
	x.anchor(touched)
	x.reportLinked(changed)
}

func (x *Index) bearsOnAnchor(name endpoint.Name) bool {
	if x.isAnchor(name) {
		return true
	}
	return x.families[x.format.Family(name)] && slices.ContainsFunc(x.related(name), x.isAnchor)
}

// noteOwnName notes which records the markers in zonekeel's form at a name are for. It reports whether
// one of those is an anchor, or there is none: the name then holds something that may be in a marker's way.
func (x *Index) noteOwnName(name endpoint.Name) bool {
	var records []endpoint.Name
	for _, m := range x.contentOf(name, x.snapshot.Names.At(name)).markers {
		if m.Form == endpoint.ZonekeelForm {
			records = appendReadings(records, m)
		}
	}
	for _, record := range records {
		if !slices.Contains(x.ownMarkers[record], name) {
			x.ownMarkers[record] = append(x.ownMarkers[record], name)
		}
	}
	return len(records) == 0 || slices.ContainsFunc(records, x.isAnchor)
}

// unread returns the names that bear on an open name and have not been read, as far as what has been read shows.
func (x *Index) unread(name endpoint.Name) []endpoint.Name {
	var unread []endpoint.Name
	need := func(name endpoint.Name) {
		canExist := name.In(x.zone.Name) && name.CheckLength() == nil
		if canExist && !x.snapshot.HasRead(name) {
			unread = append(unread, name)
		}
	}
	for above := name.Parent(); above.In(x.zone.Name); above = above.Parent() {
		need(above)
	}
	for _, target := range x.aliasChain(name) {
		need(target)
	}
	// Only a record has an owner, so the markers for any other name around need not be known.
	records := []endpoint.Name{name}
	for i := 0; i < len(records); i++ {
		for _, other := range x.around(records[i]) {
			need(other)
			if hasRecord(x.state.Names[other]) && !slices.Contains(records, other) {
				records = append(records, other)
			}
		}
		if gap := x.ownMarkersGap(records[i]); gap != "" {
			unread = append(unread, gap)
		}
	}
	slices.Sort(unread)
	return slices.Compact(unread)
}

// ownMarkersGap returns where to read on for the markers in zonekeel's form beside a name, or "".
func (x *Index) ownMarkersGap(name endpoint.Name) endpoint.Name {
	if x.format == nil {
		return ""
	}
	from, next := x.format.OwnRange(x.zone.Name, name)
	if from.CheckLength() != nil {
		return ""
	}
	return x.snapshot.FirstUnread(from, next)
}

// aliasChain returns the name, and those to which its aliases lead, directly or through others.
func (x *Index) aliasChain(name endpoint.Name) []endpoint.Name {
	chain := []endpoint.Name{name}
	for i := 0; i < len(chain); i++ {
		for _, target := range x.aliasTargets(x.state.Names[chain[i]].Sets) {
			if !slices.Contains(chain, target) {
				chain = append(chain, target)
			}
		}
	}
	return chain
}

func hasRecord(at endpoint.NameState) bool {
	return slices.ContainsFunc(at.Sets, func(set endpoint.RecordSet) bool { return !at.CarriesMarker(&set) })
}
