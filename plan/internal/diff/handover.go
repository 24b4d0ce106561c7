package diff

import (
	"cmp"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
)

// handoverNotes returns the notes that say how the winner took its name, and whose requests to take it are spent.
func handoverNotes(d *contest.Decision, winner *contest.Candidate) ownership.Notes {
	owners := d.Owners
	notes := ownership.Notes{TakenFrom: winner.TookFrom}
	requests := owners.TakeRequests(winner.Lead().Type)
	for _, m := range owners.Markers {
		// A simple record and a routed one may be taken for each other, and an object may change its set identifier.
		sameShare := recordset.SameShare(m.SetIdentifier, winner.ID())
		continued := owners.IsOurs(&m) && (sameShare || winner.Includes(m.Resource) && !claimsSet(owners, m.SetIdentifier))
		switch {
		case !m.MayBeFor(winner.Lead()):
		case winner.TookFrom != "":
			if sameShare && m.Owner == winner.TookFrom {
				notes = barLoser(notes, &m)
			}
		case continued && m.Parent == nil:
			notes = carryOver(notes, m.Notes(), requests)
			if m.Notes().TakenFrom == d.LingersFrom {
				notes.TakenFrom = cmp.Or(notes.TakenFrom, d.LingersFrom)
			}
		}
	}
	if notes.TakenFrom == "" {
		notes.TakesFrom = firstAllowed(requests, owners.Zone.Rules)
	}
	return notes
}

// barLoser keeps the annotations that have had their turn from taking the name again: that of the
// owner which loses it now, and those that its marker bars already.
func barLoser(notes ownership.Notes, loser *ownership.Marker) ownership.Notes {
	earlier := loser.Notes()
	if earlier.OwnerAsksToTake() {
		notes = withBars(notes, []string{loser.Owner})
	}
	return withBars(notes, earlier.TakenBackFrom)
}

func withBars(notes ownership.Notes, owners []string) ownership.Notes {
	for _, owner := range owners {
		if !notes.Bars(owner) {
			notes.TakenBackFrom = append(notes.TakenBackFrom, owner)
		}
	}
	return notes
}

// carryOver adds what an earlier marker of ours says about a handover. A barred owner alone can end
// its bar, since only it knows when its annotation has gone.
func carryOver(notes, earlier ownership.Notes, requests []string) ownership.Notes {
	notes = withBars(notes, earlier.TakenBackFrom)
	// Earlier releases wrote only the bar when they took a name back.
	for _, from := range append(slices.Clip(earlier.TakenBackFrom), earlier.TakenFrom) {
		if slices.Contains(requests, from) {
			notes.TakenFrom = from
		}
	}
	return notes
}

// firstAllowed returns the first of the owners from which a name may be taken, or "".
func firstAllowed(requests []string, rules *ownership.Rules) string {
	for _, from := range requests {
		if slices.Contains(rules.AllowTakeFrom, from) && endpoint.FitsInMarker(from) {
			return from
		}
	}
	return ""
}

func claimsSet(owners *ownership.Owners, id string) bool {
	return slices.ContainsFunc(owners.Endpoints, func(e *endpoint.Endpoint) bool { return e.Routing.ID() == id })
}

// oursWhileTaking reports whether the name is ours already while the winner asks to take it.
func oursWhileTaking(owners *ownership.Owners, winner *contest.Candidate) bool {
	if winner.Taker().TakeFrom == "" || winner.TookFrom != "" {
		return false
	}
	return slices.ContainsFunc(owners.Markers, func(m ownership.Marker) bool {
		return owners.IsOurs(&m) && m.SetIdentifier == winner.ID() && m.MayBeFor(winner.Lead())
	})
}
