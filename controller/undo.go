package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/plan"
)

// sameChangeWithin is how far apart the writes of one change to a name's several zones may be.
const sameChangeWithin = time.Minute

// undo is a [RestoredName] in the making.
type undo struct {
	RestoredName
	// edits put the records back, in their order. There are none if the name is not to be pinned.
	edits []endpoint.RecordChange
	// named says that the request spells the name out, and does not only give a time.
	named bool
}

type zoneName struct {
	zoneID string
	name   endpoint.Name
}

// chooseUndos picks the entries that a restore undoes, and returns an undo for each of their names in each zone.
func chooseUndos(request RestoreRequest, entries []state.Entry, zones map[string]*zone, safety map[string]zoneSafety) []*undo {
	all := entries
	entries = slices.DeleteFunc(slices.Clone(entries), func(e state.Entry) bool {
		otherZone := len(request.ZoneIDs) > 0 && !slices.Contains(request.ZoneIDs, e.ZoneID)
		return otherZone || !e.ChangesRecords()
	})
	entries = withoutUnmade(entries, zones)
	if request.Since.IsZero() {
		entries = lastChanges(entries)
	}

	undos := map[zoneName]*undo{}
	changed := map[endpoint.Name]bool{}
	for _, e := range slices.Backward(entries) {
		at := zoneName{e.ZoneID, e.Name}
		if undos[at] == nil {
			undos[at] = newUndo(e, zones[e.ZoneID])
			undos[at].named = len(request.Names) > 0
		}
		changed[e.Name] = true
		// To give the same command twice must not undo the restore.
		isRestored := request.Since.IsZero() && e.Restore && slices.Contains(safety[e.ZoneID].history.Pinned(), e.Name)
		if u := undos[at]; u.Refusal == "" && !isRestored {
			u.edits = append(u.edits, e.Reversed()...)
			u.Undoes++
			u.UndoesFrom = e.At
		}
	}
	if !request.Since.IsZero() {
		retainAsBefore(undos, all)
	}
	for _, name := range request.Names {
		if !changed[name] {
			undos[zoneName{name: name}] = &undo{RestoredName: RestoredName{Name: name, Refusal: "the journal has no change of it to undo"}}
		}
	}
	return slices.SortedFunc(maps.Values(undos), func(a, b *undo) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Zone.ID, b.Zone.ID))
	})
}

func newUndo(e state.Entry, z *zone) *undo {
	if z == nil {
		gone := endpoint.Zone{ID: e.ZoneID, Name: e.Zone}
		return &undo{RestoredName: RestoredName{Name: e.Name, Zone: gone, Refusal: "its zone is no longer among the selected zones"}}
	}
	return &undo{RestoredName: RestoredName{Name: e.Name, Zone: z.Zone}}
}

// withoutUnmade leaves out each unconfirmed delete whose records were still there afterwards: at
// the name's next change or, if there was none, now.
func withoutUnmade(entries []state.Entry, zones map[string]*zone) []state.Entry {
	var made []state.Entry
	next := map[zoneName]*state.Entry{}
	for _, e := range slices.Backward(entries) {
		at := zoneName{e.ZoneID, e.Name}
		z := zones[e.ZoneID]
		switch {
		case e.Status != state.Unconfirmed:
		case next[at] != nil && next[at].EditsRecordOf(&e):
			continue
		case next[at] == nil && z != nil && z.state != nil && !showsRemovals(z.state, &e):
			continue
		}
		next[at] = &e
		made = append(made, e)
	}
	slices.Reverse(made)
	return made
}

func showsRemovals(records *endpoint.ZoneState, e *state.Entry) bool {
	return slices.ContainsFunc(e.Records, func(r state.Record) bool { return r.New == nil && shows(records, []endpoint.Edit{r.Edit}) })
}

// lastChanges returns each name's last change. That is one entry for each zone that the change went to.
func lastChanges(entries []state.Entry) []state.Entry {
	var last []state.Entry
	latest := map[endpoint.Name]time.Time{}
	taken := map[zoneName]bool{}
	for _, e := range slices.Backward(entries) {
		if latest[e.Name].IsZero() {
			latest[e.Name] = e.At
		}
		at := zoneName{e.ZoneID, e.Name}
		if !taken[at] && latest[e.Name].Sub(e.At) <= sameChangeWithin {
			last = append(last, e)
		}
		taken[at] = true
	}
	slices.Reverse(last)
	return last
}

func editsByName(undos []*undo, zoneID string) map[endpoint.Name][]endpoint.RecordChange {
	edits := map[endpoint.Name][]endpoint.RecordChange{}
	for _, u := range undos {
		if u.Zone.ID == zoneID && len(u.edits) > 0 {
			edits[u.Name] = u.edits
		}
	}
	return edits
}

// takePlan enters what a plan makes of each undo. It reports whether it has taken any out of the restore.
func takePlan(undos []*undo, planned plan.Plan, advertised map[string]bool) bool {
	zones := map[string]*plan.ZonePlan{}
	changes := map[zoneName][]endpoint.RecordChange{}
	for i := range planned.Zones {
		z := &planned.Zones[i]
		zones[z.ID] = z
		for _, change := range z.Changes {
			changes[zoneName{z.ID, change.Name}] = slices.DeleteFunc(slices.Clone(change.Records), func(rc endpoint.RecordChange) bool {
				return rc.Action() == endpoint.Mark
			})
		}
	}
	takenOut := false
	for _, u := range undos {
		if len(u.edits) == 0 {
			continue
		}
		u.Records = nil
		u.Warnings = nil
		u.Refusal = refusalOf(zones[u.Zone.ID], u.Name)
		if u.Refusal == "" {
			u.take(changes[zoneName{u.Zone.ID, u.Name}], zones[u.Zone.ID], advertised)
		}
		if len(u.Records) == 0 {
			u.edits = nil
			takenOut = true
		}
	}
	return takenOut
}

// take enters the planned edits, unless they delete a retained record that the request does not name.
func (u *undo) take(records []endpoint.RecordChange, z *plan.ZonePlan, advertised map[string]bool) {
	pinned, _ := z.PinnedClaims(u.Name)
	lost := retainedDeletes(records, pinned)
	if len(lost) > 0 && !u.named {
		u.Refusal = fmt.Sprintf("that would delete %s, which zonekeel.io/retain keeps; to restore it all the same, "+
			"give the command the name %s", recordset.Describe(lost[0]), u.Name)
		return
	}
	u.Records = records
	u.Warnings = unadvertised(records, advertised)
	for _, set := range lost {
		u.Warnings = append(u.Warnings, fmt.Sprintf("This deletes %s, although zonekeel.io/retain keeps it.", recordset.Describe(set)))
	}
}

func refusalOf(z *plan.ZonePlan, name endpoint.Name) string {
	if _, pinned := z.PinnedClaims(name); !pinned {
		return "the domain filters leave the name out, or a zone that may hold its marker has not been read"
	}
	if v := obstacleAt(z.Verdicts, name); v != nil {
		return fmt.Sprintf("%s: %s", v.Outcome, v.Detail)
	}
	return ""
}

// obstacleAt returns the verdict that keeps a pinned name from its records, or nil. The verdicts are those of one zone.
func obstacleAt(verdicts []endpoint.Verdict, name endpoint.Name) *endpoint.Verdict {
	first, _ := slices.BinarySearchFunc(verdicts, name, func(v endpoint.Verdict, name endpoint.Name) int { return cmp.Compare(v.Name, name) })
	for i := first; i < len(verdicts) && verdicts[i].Name == name; i++ {
		if v := &verdicts[i]; !v.Queued && v.Outcome != endpoint.Pinned && v.Outcome != endpoint.Deleted {
			return v
		}
	}
	return nil
}

// advertisedTargets returns the addresses and host names at which some object asks for a name to point.
func advertisedTargets(claims []*endpoint.Endpoint) map[string]bool {
	advertised := map[string]bool{}
	for _, e := range claims {
		if !e.Type.IsAddress() {
			continue
		}
		advertised[string(e.Name)] = true
		for _, target := range e.Targets {
			advertised[endpoint.Meaning(e.Type, target)] = true
		}
	}
	return advertised
}

func unadvertised(records []endpoint.RecordChange, advertised map[string]bool) []string {
	var targets []string
	for _, rc := range records {
		if rc.New == nil || !rc.New.Type.IsAddress() {
			continue
		}
		if rc.New.Alias != nil {
			targets = append(targets, string(rc.New.Alias.Target))
		}
		for _, value := range rc.New.Values {
			targets = append(targets, endpoint.Meaning(rc.New.Type, value))
		}
	}
	slices.Sort(targets)
	var warnings []string
	for _, target := range slices.Compact(targets) {
		if !advertised[target] {
			warnings = append(warnings, fmt.Sprintf("No object advertises %s any more, so it may be gone, or be someone else's by now.", target))
		}
	}
	return warnings
}
