package contest

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/aliases"
	"github.com/zonekeel/zonekeel/plan/internal/history"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/retain"
)

// Decision is what one name is to hold.
type Decision struct {
	Owners *ownership.Owners
	// Records are the name's records, each with its fate.
	Records []Record
	// Winners get at least one of their record sets. A candidate that agrees with a winner has joined it.
	Winners, Losers []*Candidate
	// TakenBack has the keys of the records that we do not take, because their owner took them from us.
	TakenBack []history.Key
	// Vacant has the keys of the clocks of [Vacancies] that run at the name.
	Vacant []history.Key
	// LingersFrom is the former owner to which the name still goes back, although no object asks to take it any more.
	LingersFrom string
}

// Candidate is a candidate with its result. A winner has only the record sets that it gets.
type Candidate struct {
	propose.Candidate
	// TookFrom is the owner from which its take-from annotation takes the name.
	TookFrom string
	// TakenAlone says that its markers have to keep the name out of a twin zone.
	TakenAlone bool

	standing standing
	judged   bool
	// takesOver says that it takes the place of a record that is not ours.
	takesOver bool
	// keptByTwin says that it is refused because of a twin zone, or until one has been read.
	keptByTwin bool
	// starts says that it starts the name in this zone for others too, and so ranks as its holder.
	starts bool
}

// Record is a record with its fate.
type Record struct {
	*ownership.Record
	Fate Fate
	// Keep is why a record of ours must stay, or nil.
	Keep *retain.Keep
	// StillServes says that the record is rewritten, but goes on serving the object that it is kept for.
	StillServes bool
	// KeepsHolder says that the record is rewritten for another namespace, but is not to pass to it yet.
	KeepsHolder bool
	// Obstructs says that the record is retained, and that a claim depends on its release.
	Obstructs bool
	// blocked says that its holder asks for it in a form that it cannot have.
	blocked  bool
	reserved reservation
}

// Fate is what becomes of a record.
type Fate string

// The fates.
const (
	// Stays means that nothing touches the record.
	Stays Fate = "stays"
	// Rewritten means that a winner has a record set with its type and identifier, which may be equal to it.
	Rewritten Fate = "rewritten"
	// Replaced means that it goes in the write that brings its successor.
	Replaced Fate = "replaced"
	// Surplus means that its name goes on without it. It may go with no delay.
	Surplus Fate = "surplus"
	// Unclaimed means that no object asks for it. It may go after the delete delay.
	Unclaimed Fate = "unclaimed"
)

// Leaving reports whether the record is to be removed, if the gate lets it.
func (r Record) Leaving() bool { return r.Fate == Surplus || r.Fate == Unclaimed }

func newDecision(owners *ownership.Owners, keeps retain.Keeps) *Decision {
	d := &Decision{Owners: owners, Records: make([]Record, len(owners.Records))}
	for i := range owners.Records {
		r := &owners.Records[i]
		d.Records[i] = Record{Record: r, Fate: Stays, Keep: keeps[r]}
	}
	return d
}

// Find returns the decision's entry for one of the name's records.
func (d *Decision) Find(record *ownership.Record) *Record {
	return &d.Records[slices.IndexFunc(d.Records, func(r Record) bool { return r.Record == record })]
}

// Successor returns the winner that answers in the record's stead, or nil.
func (d *Decision) Successor(r *ownership.Record) *Candidate {
	for _, winner := range d.Winners {
		if winner.Answers(r.Set.Type) && (winner.ID() == r.ID() || winner.Includes(r.Holder())) {
			return winner
		}
	}
	return nil
}

// Withdrawals returns the [ownership.Owners.Withdrawals] for the records that no winner takes.
func (d *Decision) Withdrawals() []endpoint.RecordChange {
	return slices.DeleteFunc(d.Owners.Withdrawals(), func(edit endpoint.RecordChange) bool {
		return slices.ContainsFunc(d.Records, func(r Record) bool { return r.Set == edit.Old && r.Fate != Stays })
	})
}

// StrandedAlias returns an alias that would lose its target if the record went, or "".
func (d *Decision) StrandedAlias(r *ownership.Record, graph *aliases.Graph) endpoint.Name {
	if slices.ContainsFunc(d.Winners, func(c *Candidate) bool { return c.HasType(r.Set.Type) }) {
		return ""
	}
	return graph.UserOf(r.Set)
}

// SetsWithout returns the record sets that the name will hold if, of those that are leaving, just the given ones go.
func (d *Decision) SetsWithout(gone []*ownership.Record) []*endpoint.RecordSet {
	var sets []*endpoint.RecordSet
	for _, r := range d.Records {
		if !r.Carrier && (r.Fate == Stays || r.Leaving()) && !slices.Contains(gone, r.Record) {
			sets = append(sets, r.Set)
		}
	}
	return append(sets, d.WinningSets()...)
}

// WinningSets returns the record sets of the winners.
func (d *Decision) WinningSets() []*endpoint.RecordSet {
	var sets []*endpoint.RecordSet
	for _, winner := range d.Winners {
		for i := range winner.Sets {
			sets = append(sets, &winner.Sets[i].RecordSet)
		}
	}
	return sets
}

// ForAliases returns what aliases to the name can count on. An unclaimed record counts, because it
// stays while an alias points at it. So does a surplus one, unless the policy deletes.
func (d *Decision) ForAliases(policyDeletes bool) aliases.Planned {
	planned := aliases.Planned{Sets: d.WinningSets()}
	for _, set := range planned.Sets {
		planned.Types = append(planned.Types, set.Type)
	}
	for _, r := range d.Records {
		goes := r.Fate == Replaced || r.Fate == Surplus && policyDeletes
		if !goes {
			planned.Types = append(planned.Types, r.Set.Type)
		}
	}
	return planned
}
