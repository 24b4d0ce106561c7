package ownership

import (
	"cmp"
	"iter"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
)

// Handing back and withdrawing are the only two edits that write a marker in another owner's name. Neither changes a record.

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
	former := o.FormerOwner(r)
	notes := r.Marker.Notes().Unbarring(former)
	notes.TakenFrom = ""
	notes.HandedBack = true
	if r.Marker.Notes().Bars(former) {
		// That owner may still have its annotation, which a later takeover has to know.
		notes.TakesFrom = o.Zone.Rules.OwnerID
	}
	return markFor(former, r, notes, o.OriginOf(r.Holder()))
}

// Withdrawals returns an edit for each record whose marker bars us, and that an object now asks for
// without a take-from annotation. The edit ends that bar, so that the next such annotation counts as
// a new request.
func (o *Owners) Withdrawals() []endpoint.RecordChange {
	rules := o.Zone.Rules
	if len(rules.AllowTakeFrom) == 0 {
		return nil
	}
	var edits []endpoint.RecordChange
	for i := range o.Records {
		r := &o.Records[i]
		barsUs := !r.Ours && !r.Carrier && r.Marker.Notes().Bars(rules.OwnerID)
		if !barsUs || !r.Marker.Certain() || !slices.Contains(rules.AllowTakeFrom, r.Marker.Owner) {
			continue
		}
		askers := slices.Collect(o.askers(r.Set.Type))
		if len(askers) == 0 || slices.ContainsFunc(askers, func(asker *endpoint.Origin) bool { return asker.TakeFrom != "" }) {
			continue
		}
		notes := r.Marker.Notes().Unbarring(rules.OwnerID)
		if !notes.OwnerAsksToTake() {
			// With an earlier release, the bar was the only sign of the owner's own annotation. An
			// owner that has none drops this note.
			notes.TakesFrom = rules.OwnerID
		}
		edits = append(edits, markFor(r.Marker.Owner, r, notes, askers[0]))
	}
	return edits
}

// TakeRequests returns the owners from which objects ask to take the name's records of a type, each once.
func (o *Owners) TakeRequests(t endpoint.Type) []string {
	var owners []string
	for asker := range o.askers(t) {
		if asker.TakeFrom != "" && !slices.Contains(owners, asker.TakeFrom) {
			owners = append(owners, asker.TakeFrom)
		}
	}
	return owners
}

// askers yields the objects that ask for the name's records of a type, or that may do so once they
// have an address or are mended. Their set identifiers may change, so those do not count. A pin hides none of them.
func (o *Owners) askers(t endpoint.Type) iter.Seq[*endpoint.Origin] {
	claims := cmp.Or(o.Outweighed, &o.Claims)
	return func(yield func(*endpoint.Origin) bool) {
		for _, e := range claims.Endpoints {
			sameQuestion := recordset.SameQuestion(e.Type, t) || e.Pending != "" && t.IsAddress()
			if sameQuestion && !yield(e.Origin) {
				return
			}
		}
		for _, p := range claims.Problems {
			if p.Origin.TakeFrom != "" && !yield(p.Origin) {
				return
			}
		}
	}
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
