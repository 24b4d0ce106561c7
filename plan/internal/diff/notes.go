package diff

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// notesFor returns what the markers of a winner's records are to note.
func notesFor(d *contest.Decision, winner *contest.Candidate) ownership.Notes {
	if d.Owners.Pinned {
		return pinnedNotes(d, winner)
	}
	notes := handoverNotes(d.Owners, winner)
	notes.TakenAlone = winner.TakenAlone
	notes.Retain = asksToRetain(d.Owners, winner) || staysRetained(d, winner)
	return notes
}

// pinnedNotes leaves the notes as they are in the zone, because a restore is about values alone.
// Only a record that is gone gets those that were pinned with it.
func pinnedNotes(d *contest.Decision, winner *contest.Candidate) ownership.Notes {
	notes := ownership.NotesIn(winner.Lead().Labels)
	if records := predecessors(d, winner); len(records) > 0 {
		notes = records[0].Marker.Notes()
	}
	notes.Retain = notes.Retain || asksToRetain(d.Owners, winner)
	return notes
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

// asksToRetain reports whether a member of the winner has the retain annotation. So that the note does
// not come and go, an object counts too that is no member only for want of an address, or for a mistake.
func asksToRetain(owners *ownership.Owners, winner *contest.Candidate) bool {
	if slices.ContainsFunc(winner.Members, func(e *endpoint.Endpoint) bool { return e.Origin.Retain }) {
		return true
	}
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

// staysRetained reports whether a retained record goes on serving an object whose annotations may be unknown.
func staysRetained(d *contest.Decision, winner *contest.Candidate) bool {
	return slices.ContainsFunc(d.Records, func(r contest.Record) bool {
		return r.StillServes && r.ID() == winner.ID() && winner.Answers(r.Set.Type) && r.Marker.Notes().Retain
	})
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
