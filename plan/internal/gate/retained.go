package gate

import (
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/history"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// listRetained returns the unclaimed records that their markers retain, and whether a person has released each.
func listRetained(zone Zone, rules *Rules) map[history.Key]bool {
	retained := map[history.Key]bool{}
	if rules.IgnoreRetain || !rules.Deletes {
		return retained
	}
	outOfSight := namesOutOfSight(zone)
	for key, released := range zone.Previous.Retained {
		if outOfSight[key.Name] {
			retained[key] = released
		}
	}
	for _, d := range zone.Decisions {
		for _, r := range d.Records {
			if r.Fate == contest.Unclaimed && r.Marker.Notes().Retain && handsBackTo(d, r, rules) == "" {
				// To undo the creation of a name is to ask for its delete.
				retained[clockKey(r)] = zone.Previous.Retained[clockKey(r)] || d.Owners.Pinned
			}
		}
	}
	return retained
}

// isRetained reports whether the record's marker still keeps it from being deleted.
func isRetained(retained map[history.Key]bool, r contest.Record) bool {
	released, listed := retained[clockKey(r)]
	return listed && !released && r.Fate == contest.Unclaimed
}

// namesOutOfSight returns the names at which a record stays only because it cannot be told whether
// an object asks for it. What a person has decided about their deletes must outlast that.
func namesOutOfSight(zone Zone) map[endpoint.Name]bool {
	names := map[endpoint.Name]bool{}
	for _, name := range zone.Undecided {
		names[name] = true
	}
	for i := range zone.Verdicts {
		if v := &zone.Verdicts[i]; v.Kept && v.Outcome == endpoint.Held {
			names[v.Name] = true
		}
	}
	return names
}

func retainReason(name endpoint.Name) verdict.Reason {
	return verdict.Because(endpoint.Held, "no object asks for it, but its object had zonekeel.io/retain").
		Advise("If it is no longer needed, run zonekeel release %s to delete it", name)
}
