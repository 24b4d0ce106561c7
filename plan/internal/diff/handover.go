package diff

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
)

// handoverNotes returns the notes that say how the winner took its name.
func handoverNotes(owners *ownership.Owners, winner *contest.Candidate) ownership.Notes {
	notes := ownership.Notes{TakenFrom: winner.TookFrom}
	us := owners.Zone.Rules.OwnerID
	for _, m := range owners.Markers {
		// A simple record and a routed one may be taken for each other, and an object may change its set identifier.
		sameShare := recordset.SameShare(m.SetIdentifier, winner.ID())
		continued := owners.IsOurs(&m) && (sameShare || winner.Includes(m.Resource) && !claimsSet(owners, m.SetIdentifier))
		earlier := m.Notes()
		switch {
		case !m.MayBeFor(winner.Lead()):
		case winner.TookFrom != "":
			if sameShare && m.Owner == winner.TookFrom && (earlier.TakenFrom == us || earlier.TakenBackFrom == us) {
				notes.TakenBackFrom = m.Owner
			}
		case continued && m.Parent == nil:
			notes = carryOver(notes, earlier, winner)
		}
	}
	return notes
}

// carryOver adds what an earlier marker of ours says about a handover. The other owner alone can end
// TakenBackFrom, since only it knows when its annotation has gone.
func carryOver(notes, earlier ownership.Notes, winner *contest.Candidate) ownership.Notes {
	if earlier.TakenBackFrom != "" {
		notes.TakenBackFrom = earlier.TakenBackFrom
	}
	for _, from := range []string{earlier.TakenBackFrom, earlier.TakenFrom} {
		if from != "" && slices.ContainsFunc(winner.Members, func(e *endpoint.Endpoint) bool { return e.Origin.TakeFrom == from }) {
			notes.TakenFrom = from
		}
	}
	return notes
}

func claimsSet(owners *ownership.Owners, id string) bool {
	return slices.ContainsFunc(owners.Endpoints, func(e *endpoint.Endpoint) bool { return e.Routing.ID() == id })
}

// oursWhileTaking reports whether the name is ours already while the winner asks to take it.
func oursWhileTaking(owners *ownership.Owners, winner *contest.Candidate) bool {
	if winner.Origin().TakeFrom == "" || winner.TookFrom != "" {
		return false
	}
	return slices.ContainsFunc(owners.Markers, func(m ownership.Marker) bool {
		return owners.IsOurs(&m) && m.SetIdentifier == winner.ID() && m.MayBeFor(winner.Lead())
	})
}
