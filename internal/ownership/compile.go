package ownership

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Compile returns one write for each change: the edits of its records and markers. The changes
// were planned on the given state. fits reports whether edits can travel in one request.
func Compile(
	format *Format, zone endpoint.Zone, state *endpoint.ZoneState, changes []endpoint.Change, fits func([]endpoint.Edit) bool,
) []endpoint.Write {
	hasOldAliases := sync.OnceValue(func() bool {
		for _, at := range state.Names {
			if format.HasOldAlias(at) {
				return true
			}
		}
		return false
	})
	return CompileWith(format, zone, state, changes, fits, hasOldAliases)
}

// CompileWith is [Compile] for a caller that knows whether [Format.HasOldAlias] holds for any name of the zone.
func CompileWith(
	format *Format, zone endpoint.Zone, state *endpoint.ZoneState, changes []endpoint.Change,
	fits func([]endpoint.Edit) bool, hasOldAliases func() bool,
) []endpoint.Write {
	c := &compiler{Format: format, zone: zone, state: state, fits: fits, incoming: incomingSets(changes), hasOldAliases: hasOldAliases}
	editors := map[setKey]endpoint.Name{}
	writes := make([]endpoint.Write, len(changes))
	for i, change := range changes {
		write := c.compile(change)
		write.Planned = change
		write.WaitsFor = earlierEditor(write, editors)
		if write.WaitsFor == "" {
			c.reserve(write, editors)
		}
		writes[i] = write
	}
	return writes
}

// compiler has what the writes of one zone have in common.
type compiler struct {
	*Format
	zone  endpoint.Zone
	state *endpoint.ZoneState
	fits  func([]endpoint.Edit) bool
	// incoming are the record sets that these changes create and that could stand in a marker's way.
	incoming map[endpoint.Name][]*endpoint.RecordSet
	// hasOldAliases reports whether an alias of ours in the zone has the marker of a CNAME.
	hasOldAliases func() bool
}

// setKey identifies a TXT record set.
type setKey struct {
	name endpoint.Name
	id   string
}

func keyOf(set *endpoint.RecordSet) setKey { return setKey{set.Name, set.Routing.ID()} }

func incomingSets(changes []endpoint.Change) map[endpoint.Name][]*endpoint.RecordSet {
	incoming := map[endpoint.Name][]*endpoint.RecordSet{}
	for _, change := range changes {
		for _, rc := range change.Records {
			if rc.Old == nil && (rc.New.Type == endpoint.CNAME || rc.New.Type == endpoint.TXT) {
				incoming[change.Name] = append(incoming[change.Name], rc.New)
			}
		}
	}
	return incoming
}

// HasOldAlias reports whether a name has an alias of ours with the marker of a CNAME.
func (f *Format) HasOldAlias(at endpoint.NameState) bool {
	for i := range at.Sets {
		set := &at.Sets[i]
		for _, m := range at.Markers {
			if isAliasA(set) && m.Owner == f.owner && m.SetIdentifier == set.Routing.ID() && reads(m, set.Name, endpoint.CNAME) {
				return true
			}
		}
	}
	return false
}

// earlierEditor returns the name of an earlier write that edits one of the same TXT sets, or "".
func earlierEditor(write endpoint.Write, editors map[setKey]endpoint.Name) endpoint.Name {
	for _, edit := range write.Edits {
		if editor := editors[keyOf(edit.Set())]; editor != "" && edit.Set().Type == endpoint.TXT {
			return editor
		}
	}
	return ""
}

// reserve notes the TXT sets that a write edits, so that later writes keep out of their way.
func (c *compiler) reserve(write endpoint.Write, editors map[setKey]endpoint.Name) {
	for _, edit := range write.Edits {
		if edit.Set().Type != endpoint.TXT {
			continue
		}
		editors[keyOf(edit.Set())] = write.Name
		if edit.New != nil {
			c.incoming[edit.New.Name] = append(c.incoming[edit.New.Name], edit.New)
		}
	}
}

// compile returns the write for a change, or for as much of it as fits. A panic costs only that change.
func (c *compiler) compile(change endpoint.Change) (write endpoint.Write) {
	defer func() {
		if cause := recover(); cause != nil {
			write = unwritable(change, errors.New(BugDetail(fmt.Sprint(cause))))
		}
	}()
	write = c.compileWhole(change)
	if write.Err != nil || c.fits(write.Edits) {
		return write
	}
	return c.compilePart(change)
}

// BugDetail tells the user of a panic that was contained.
func BugDetail(cause string) string {
	return "zonekeel met a bug here and leaves the records as they are; please report it: " + cause
}

func unwritable(change endpoint.Change, err error) endpoint.Write {
	return endpoint.Write{Name: change.Name, Change: change, Err: err}
}

func (c *compiler) compileWhole(change endpoint.Change) endpoint.Write {
	write := endpoint.Write{Name: change.Name, Change: change, Sets: c.state.Names[change.Name].Sets}
	for _, rc := range change.Records {
		if rc.New != nil && c.readsAsMarker(rc.New) {
			return unwritable(change, errors.New("its TXT value would be read as a marker, and could lay claim to another record"))
		}
		if rc.Action() != endpoint.Mark {
			write.Edits = append(write.Edits, rc.Edit)
		}
	}
	markerEdits, assumes, err := c.editMarkers(change)
	if err != nil {
		return unwritable(change, err)
	}
	for _, edit := range markerEdits {
		write.Edits = withEdit(write.Edits, edit)
	}
	write.Assumes = slices.Concat(change.Assumes, assumes)
	write.Key = writeKey(change, markerEdits)
	return write
}

func (c *compiler) readsAsMarker(set *endpoint.RecordSet) bool {
	return endpoint.NameState{Markers: c.markers(c.zone.Name, set)}.CarriesMarker(set)
}

// withEdit adds a marker's edit. If a TXT record is taking the place of a bare marker, the two become one edit.
func withEdit(edits []endpoint.Edit, edit endpoint.Edit) []endpoint.Edit {
	for i := range edits {
		if edits[i].Set().SameKey(edit.Set()) {
			edits[i].Old = edit.Old
			return edits
		}
	}
	return append(edits, edit)
}

// writeKey returns the [endpoint.Write.Key].
func writeKey(change endpoint.Change, markerEdits []endpoint.Edit) string {
	var key strings.Builder
	for _, rc := range change.Records {
		fmt.Fprintln(&key, rc.Old, rc.New, rc.Resource, rc.Labels, rc.Owner)
		if rc.Origin != nil {
			// A new object does not inherit the backoff of an old one.
			fmt.Fprintln(&key, rc.Origin.UID)
		}
	}
	for _, edit := range markerEdits {
		// A marker's new value stays out of the key, because encryption makes it differ each time.
		fmt.Fprintln(&key, edit.Set().Name, edit.Old)
	}
	return key.String()
}
