package gate

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// withDormant returns the earlier deletes and the dormant holds, so that any of those may wake.
func withDormant(previous history.Zone) map[history.Key]history.Delete {
	if len(previous.Dormant) == 0 {
		return previous.Deletes
	}
	all := maps.Clone(previous.Dormant)
	for key, d := range previous.Deletes {
		// A plan that was made before the stored state was read has listed the delete with no hold.
		if _, isDormant := all[key]; !isDormant || d.Released {
			all[key] = d
		}
	}
	return all
}

// dormantHolds returns the earlier holds that are not among the deletes any more, although their
// records are still there and still unclaimed. A short run with a wrong flag must not end a hold.
func dormantHolds(zone Zone, deletes map[history.Key]history.Delete) map[history.Key]history.Delete {
	dormant := map[history.Key]history.Delete{}
	for key, earlier := range zone.Previous.Deletes {
		_, isListed := deletes[key]
		if isListed || earlier.Hold == history.NotHeld || isClaimed(zone.View, key) {
			continue
		}
		hasKey := func(set endpoint.RecordSet) bool { return set.Routing.ID() == key.SetIdentifier }
		if slices.ContainsFunc(zone.View.SetsAt(key.Name), hasKey) {
			dormant[key] = earlier
		}
	}
	return dormant
}
