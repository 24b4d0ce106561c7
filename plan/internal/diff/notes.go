package diff

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// notesFor returns what the markers of a winner's records are to note, apart from [isRetained].
func notesFor(d *contest.Decision, winner *contest.Candidate) ownership.Notes {
	if d.Owners.Pinned {
		return pinnedNotes(d, winner)
	}
	notes := handoverNotes(d, winner)
	notes.TakenAlone = winner.TakenAlone
	return notes
}

// pinnedNotes leaves the notes as they are in the zone, because a restore is about values alone.
// Only a record that is gone gets those that were pinned with it.
func pinnedNotes(d *contest.Decision, winner *contest.Candidate) ownership.Notes {
	if records := predecessors(d, winner); len(records) > 0 {
		return records[0].Marker.Notes()
	}
	return ownership.NotesIn(winner.Lead().Labels)
}

// predecessors returns our records that answer for the winner's share of the name now.
func predecessors(d *contest.Decision, winner *contest.Candidate) []contest.Record {
	var records []contest.Record
	for _, r := range d.Records {
		if r.Ours && !r.Carrier && winner.Answers(r.Set.Type) && recordset.SameShare(r.ID(), winner.ID()) {
			records = append(records, r)
		}
	}
	return records
}

// isRetained reports whether the markers of one of a winner's record sets are to retain it. Each set
// goes by the objects that have values in it, so that none outlives its object for another's sake.
func isRetained(d *contest.Decision, winner *contest.Candidate, set *propose.Set) bool {
	asks := func(e *endpoint.Endpoint) bool { return e.Origin.Retain && recordset.StandsIn(e.Type, set.Type) }
	wasRetained := set.Old != nil && set.Old.Retained()
	switch {
	case set.Old != nil && d.Find(set.Old).KeepsHolder:
		return wasRetained // The marker speaks for another namespace than the winner's.
	case slices.ContainsFunc(winner.Members, asks):
		return true
	case d.Owners.Pinned:
		return wasRetained || ownership.NotesIn(set.Lead.Labels).Retain
	case wasRetained && d.Find(set.Old).StillServes:
		return true // The annotations of the object that it serves may be unknown.
	default:
		return wasRetained && absentMemberRetains(d.Owners, winner)
	}
}

// absentMemberRetains reports whether an object has the retain annotation that is no member of the
// winner only for want of an address, or for a mistake. The note must not come and go with that.
func absentMemberRetains(owners *ownership.Owners, winner *contest.Candidate) bool {
	mayPool := func(o *endpoint.Origin) bool { return o.Retain && o.Source == winner.Origin().Source }
	waits := func(e *endpoint.Endpoint) bool {
		return e.Pending != "" && mayPool(e.Origin) && e.Routing.ID() == winner.ID()
	}
	// A problem does not say which set identifier it is about.
	troubled := func(p *endpoint.Problem) bool {
		return ownership.KeepsRecords(p) && mayPool(p.Origin) && winner.ID() == ""
	}
	return winner.Answers(endpoint.A) && (slices.ContainsFunc(owners.Endpoints, waits) || slices.ContainsFunc(owners.Problems, troubled))
}

// unmarkedRetainWarnings warns of the retain annotation where there is no marker to record it in.
func unmarkedRetainWarnings(d *contest.Decision) []endpoint.Problem {
	if d.Owners.Zone.Rules.OwnerID != "" {
		return nil
	}
	var warnings []endpoint.Problem
	for _, e := range d.Owners.Endpoints {
		if e.Origin.Retain {
			warnings = append(warnings, verdict.Warning(e,
				"zonekeel.io/retain does not protect %s: it is recorded in the marker, and --registry=noop writes none", e.Name))
		}
	}
	return warnings
}
