package plan

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan/internal/gate"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// A write that goes ahead of a zone's listing must not change what becomes of the zone. This file
// remembers such writes, and makes up for them once the zone is whole.

// withEarlyWrites returns a history that has the names which the plans make ours, or give an alias.
func (h History) withEarlyWrites(changing []*namePlan) History {
	h.zone.Early = union(h.zone.Early, nil)
	makesAlias := func(rc endpoint.RecordChange) bool {
		return rc.New.Alias != nil && (rc.Old == nil || rc.Old.Alias == nil)
	}
	for _, p := range changing {
		key := history.Key{Name: p.decision.Owners.Name}
		write := h.zone.Early[key]
		write.NewName = write.NewName || !p.isOwned()
		write.NewAlias = write.NewAlias || slices.ContainsFunc(p.Edits, makesAlias)
		if write != (history.EarlyWrite{}) {
			h.zone.Early[key] = write
		}
	}
	return h
}

// countNewNames counts those of the owned names that early writes have made ours. A wrong flag can
// create many names and leave the old ones unclaimed, and the new ones must not hide that from the guard.
func (h History) countNewNames(owned []endpoint.Name) int {
	if len(h.zone.Early) == 0 {
		return 0
	}
	count := 0
	for _, name := range owned {
		if h.zone.Early[history.Key{Name: name}].NewName {
			count++
		}
	}
	return count
}

// completeEarlyAliases returns the changes that give early aliases the markers which the whole zone
// calls for, and the names of the aliases that the next plan has to look at again.
func completeEarlyAliases(zone Zone, planned []endpoint.Change) (completions []endpoint.Change, incomplete []history.Key) {
	early := zone.History.zone.Early
	for _, key := range slices.SortedFunc(maps.Keys(early), history.CompareNames) {
		if !early[key].NewAlias || zone.Scope.Complete == nil {
			continue
		}
		if slices.ContainsFunc(planned, func(change endpoint.Change) bool { return change.Name == key.Name }) {
			incomplete = append(incomplete, key)
		} else if change, needed := zone.Scope.Complete(key.Name); needed {
			incomplete = append(incomplete, key)
			completions = append(completions, change)
		}
	}
	return completions, incomplete
}

// earlyWritesLeft returns the early writes that the next history still needs. The new names stay for as
// long as so many records are kept that the guard, had it seen them go, might have held them.
func (h History) earlyWritesLeft(next history.Zone, incomplete []history.Key) map[history.Key]history.EarlyWrite {
	left := map[history.Key]history.EarlyWrite{}
	if gate.KeepsHideDeletes(next) {
		for key, write := range h.zone.Early {
			if write.NewName {
				left[key] = history.EarlyWrite{NewName: true}
			}
		}
	}
	for _, key := range incomplete {
		left[key] = history.EarlyWrite{NewName: left[key].NewName, NewAlias: true}
	}
	return left
}
