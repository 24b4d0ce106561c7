package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

const (
	// guardWindow is for how long a delete counts towards the guard.
	guardWindow = 10 * time.Minute
	// guardFloor is how many names may go whatever their share of the zone.
	guardFloor = 10
	// returnWindow is for how long a deleted name is watched. It outlasts another writer's caches.
	returnWindow = 24 * time.Hour
)

// findDeleted returns the recent deletes, with a verdict for each that is new. It goes by what the
// zone holds, because a reply that was lost must not hide a delete from the guard.
func findDeleted(zone *ownership.View, previous history.Zone, rules *Rules) (map[history.Key]history.Deleted, []endpoint.Verdict) {
	deleted := map[history.Key]history.Deleted{}
	for key, d := range previous.Deleted {
		age := rules.Now.Sub(d.At)
		d.Guarded = d.Guarded && age < guardWindow
		d.Watched = d.Watched && age < returnWindow && !isClaimed(zone, key)
		if d.Guarded || d.Watched {
			deleted[key] = d
		}
	}
	var verdicts []endpoint.Verdict
	for key, d := range previous.Deletes {
		if !isMade(zone, key, d) {
			continue
		}
		isGone := !d.HandsBack && !isClaimed(zone, key)
		deleted[key] = history.Deleted{At: rules.Now, Type: d.Planned, Guarded: rules.guards(key, d), Watched: isGone}
		if isGone {
			verdicts = append(verdicts, endpoint.Verdict{
				Name: key.Name, SetIdentifier: key.SetIdentifier, Origin: &endpoint.Origin{Resource: d.Resource}, Outcome: endpoint.Deleted,
			})
		}
	}
	return deleted, verdicts
}

// isMade reports whether the zone shows that a delete, or the handing back in its place, has been made.
func isMade(zone *ownership.View, key history.Key, d history.Delete) bool {
	if !d.HandsBack {
		return d.Planned != "" && !exists(zone, key, d.Planned)
	}
	return !slices.ContainsFunc(zone.State.Names[key.Name].Markers, func(m *endpoint.Marker) bool {
		isTaken := ownership.NotesIn(m.Labels).TakenFrom != ""
		return m.Owner == zone.Rules.OwnerID && m.SetIdentifier == key.SetIdentifier && isTaken
	})
}

func isClaimed(zone *ownership.View, key history.Key) bool {
	return slices.ContainsFunc(zone.ClaimsOn(key.Name).Endpoints, func(e *endpoint.Endpoint) bool {
		return e.Routing.ID() == key.SetIdentifier
	})
}

func exists(zone *ownership.View, key history.Key, t endpoint.Type) bool {
	return slices.ContainsFunc(zone.SetsAt(key.Name), func(set endpoint.RecordSet) bool {
		return set.Type == t && set.Routing.ID() == key.SetIdentifier
	})
}

func (r *Rules) guards(key history.Key, d history.Delete) bool {
	return !d.Released && !key.Name.InAny(r.Unguarded)
}

// guardIsOn reports whether the guard has a limit.
func (r *Rules) guardIsOn() bool { return r.MaxDeletePercent < 100 || r.MaxDeletes != nil }

// KeepsHideDeletes reports whether the guard might trip if the records that a history keeps turned out to be unclaimed.
func KeepsHideDeletes(h history.Zone) bool {
	return len(h.Kept) > 0 && len(h.Kept)+len(h.Deletes)+len(h.Deleted) > guardFloor
}

// listDeletes returns the deletes that are to come, and the clocks of their delays.
func listDeletes(
	zone Zone, deleted map[history.Key]history.Deleted, retained map[history.Key]bool, rules *Rules,
) (map[history.Key]history.Delete, history.Clocks) {
	deletes := interruptedDeletes(zone)
	var clocks []history.Key
	for _, d := range zone.Decisions {
		for _, r := range d.Records {
			if r.Fate != contest.Unclaimed || isRetained(retained, r) {
				continue
			}
			key := deleteKey(r)
			entry, known := zone.Previous.Deletes[key]
			if !rules.Deletes {
				// A hold must not lapse because the policy is changed for a while.
				if entry.Hold != history.NotHeld {
					deletes[key] = entry
				}
				continue
			}
			clocks = append(clocks, clockKey(r))
			if !known {
				entry.Resource = r.Holder()
			}
			if earlier := deleted[key]; !known && earlier.Watched && exists(zone.View, key, earlier.Type) {
				entry.Hold = history.BySecondWriter
			}
			// A person has asked for these deletes by name.
			if d.Owners.Pinned || retained[clockKey(r)] {
				entry.Hold = history.NotHeld
				entry.Released = true
			}
			deletes[key] = entry
		}
	}
	// A delete that has been made is counted once, even if another record stays under its key.
	for key, d := range deletes {
		if isMade(zone.View, key, d) {
			d.Planned = ""
			d.HandsBack = false
			deletes[key] = d
		}
	}
	return deletes, zone.Previous.Unclaimed.Next(clocks, rules.Now)
}

// interruptedDeletes returns the holds and releases of the records that are kept for another reason for a while.
func interruptedDeletes(zone Zone) map[history.Key]history.Delete {
	deletes := map[history.Key]history.Delete{}
	if len(zone.Previous.Deletes) == 0 {
		return deletes
	}
	for _, v := range zone.Verdicts {
		key := history.Key{Name: v.Name, SetIdentifier: v.SetIdentifier}
		if earlier := zone.Previous.Deletes[key]; v.Kept && earlier.Hold != history.NotHeld {
			deletes[key] = earlier
		}
	}
	outOfSight := namesOutOfSight(zone)
	for key, earlier := range zone.Previous.Deletes {
		decidedOn := earlier.Released || earlier.Hold != history.NotHeld
		stillThere := !isMade(zone.View, key, earlier)
		if decidedOn && stillThere && outOfSight[key.Name] && !isClaimed(zone.View, key) {
			deletes[key] = earlier
		}
	}
	return deletes
}

// applyGuard holds every guarded delete if there are too many, or if some are held already. A hold
// therefore ends only when each of its names has been released or is claimed again, or is no longer guarded.
func applyGuard(
	zone Zone, deletes map[history.Key]history.Delete, deleted map[history.Key]history.Deleted, rules *Rules,
) map[history.Key]history.Delete {
	going := map[endpoint.Name]bool{}
	for key, d := range deleted {
		if d.Guarded {
			going[key.Name] = true
		}
	}
	// The share is that of the names which were ours before the recent deletes.
	owned := zone.Owned
	for name := range going {
		if zone.View.Claims[name] == nil {
			owned++
		}
	}
	holding := false
	for key, d := range deletes {
		if rules.guards(key, d) {
			going[key.Name] = true
			holding = holding || d.Hold == history.ByGuard
		}
	}
	overShare := len(going) > guardFloor && len(going)*100 > rules.MaxDeletePercent*owned && rules.MaxDeletePercent < 100
	overCount := rules.MaxDeletes != nil && len(going) > *rules.MaxDeletes
	trips := rules.Deletes && (overShare || overCount || holding)

	next := maps.Clone(deletes)
	for key, d := range deletes {
		guarded := rules.guardIsOn() && rules.guards(key, d)
		if guarded && trips && d.Hold == history.NotHeld {
			d.Hold = history.ByGuard
		}
		if !guarded && d.Hold == history.ByGuard {
			d.Hold = history.NotHeld
		}
		next[key] = d
	}
	return next
}
