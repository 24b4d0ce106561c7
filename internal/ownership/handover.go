package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
)

// These are the only two edits that write a marker in another owner's name. Neither changes a record.

// FormerOwner returns the owner to which one of our records goes back once no object asks for it, or "".
func (o *Owners) FormerOwner(r *Record) string {
	from := r.Marker.Notes().TakenFrom
	if !r.Ours || from == o.Zone.Rules.OwnerID || !endpoint.FitsInMarker(from) {
		return ""
	}
	return from
}

// HandBack returns the edit that gives a record to its [Owners.FormerOwner].
func (o *Owners) HandBack(r *Record) endpoint.RecordChange {
	notes := r.Marker.Notes()
	notes.TakenFrom = ""
	notes.TakenBackFrom = ""
	return markFor(o.FormerOwner(r), r, notes, o.OriginOf(r.Holder()))
}

// Withdrawals returns an edit for each record that its owner took back from us, and that an object
// now asks for without a take-from annotation. The edit ends [Notes.TakenBackFrom], so that the next
// such annotation counts as a new request.
func (o *Owners) Withdrawals() []endpoint.RecordChange {
	rules := o.Zone.Rules
	if o.Pinned || len(rules.AllowTakeFrom) == 0 {
		return nil
	}
	var edits []endpoint.RecordChange
	for i := range o.Records {
		r := &o.Records[i]
		notes := r.Marker.Notes()
		takenBack := r.Marker != nil && !r.Ours && !r.Carrier && notes.TakenBackFrom == rules.OwnerID
		if !takenBack || !r.Marker.Certain() || !slices.Contains(rules.AllowTakeFrom, r.Marker.Owner) {
			continue
		}
		if origin := o.withdrawer(r); origin != nil {
			// The owner may still have its own annotation, which a later takeover has to know. If it
			// has not, it drops this note.
			notes.TakenFrom = rules.OwnerID
			notes.TakenBackFrom = ""
			edits = append(edits, markFor(r.Marker.Owner, r, notes, origin))
		}
	}
	return edits
}

// withdrawer returns an object that asks for another owner's record, or nil if there is none or if
// some object still asks to take it.
func (o *Owners) withdrawer(r *Record) *endpoint.Origin {
	takes := func(p *endpoint.Problem) bool { return p.Origin.TakeFrom == r.Marker.Owner }
	if slices.ContainsFunc(o.Problems, takes) {
		return nil
	}
	var found *endpoint.Origin
	for _, e := range o.Endpoints {
		sameQuestion := recordset.SameQuestion(e.Type, r.Set.Type)
		if e.Origin.TakeFrom == r.Marker.Owner && (sameQuestion || e.Pending != "") {
			return nil
		}
		waitsForAddress := e.Pending != "" && r.Set.Type.IsAddress()
		if found == nil && (sameQuestion || waitsForAddress) {
			found = e.Origin
		}
	}
	return found
}

func markFor(owner string, r *Record, notes Notes, origin *endpoint.Origin) endpoint.RecordChange {
	return endpoint.RecordChange{
		Edit:     endpoint.Edit{Old: r.Set, New: r.Set},
		Origin:   origin,
		Owner:    owner,
		Resource: r.Holder(),
		Labels:   WithNotes(r.Marker.Labels, notes),
	}
}
