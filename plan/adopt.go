package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/diff"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/retain"
)

// settle decides a name, and lets --adopt-matching take no record that the next plan would change.
func settle(rules nameRules, owners *ownership.Owners, keeps retain.Keeps, candidates []*propose.Candidate) *contest.Decision {
	decision := contest.Settle(owners, keeps, candidates, rules.around)
	if !slices.ContainsFunc(decision.Records, decision.AdoptedAsItIs) {
		return decision
	}
	around := *rules.around
	around.WouldChange = map[*endpoint.RecordSet]string{}
	// Each refusal may let another candidate win, and so calls for another look.
	for {
		refused := len(around.WouldChange)
		maps.Copy(around.WouldChange, changesAfterAdoption(rules, decision))
		if len(around.WouldChange) == refused {
			return decision
		}
		decision = contest.Settle(owners, keeps, candidates, &around)
	}
}

// changesAfterAdoption plans the name as if the decision had been carried out. It says of each
// record that is adopted as it is, and would not stay so, what would happen to it.
func changesAfterAdoption(rules nameRules, decision *contest.Decision) map[*endpoint.RecordSet]string {
	owners := decision.OnceTaken()
	keeps, _ := retain.Records(owners, rules.around.Unknown)
	next := contest.Settle(owners, keeps, propose.Candidates(owners, rules.around.Aliases, rules.propose), rules.around)
	edits := diff.Compare(next, rules.around.CreateOnly).Edits

	changes := map[*endpoint.RecordSet]string{}
	for i, r := range next.Records {
		if !decision.AdoptedAsItIs(decision.Records[i]) {
			continue
		}
		if change := cmp.Or(describeChange(next, r, edits), describeAddition(decision, r, edits)); change != "" {
			changes[r.Set] = change
		}
	}
	return changes
}

// describeChange says what a decision and its edits do to a record, or returns "" if they leave it as it is.
func describeChange(d *contest.Decision, r contest.Record, edits []endpoint.RecordChange) string {
	i := slices.IndexFunc(edits, func(rc endpoint.RecordChange) bool { return rc.Old == r.Set && rc.Action() == endpoint.Update })
	winner := d.Displacer(r.Record)
	switch {
	case i < 0 && r.Fate != contest.Replaced && !r.Leaving():
		return ""
	case i >= 0 && recordset.SameButTTL(r.Set, edits[i].New):
		return fmt.Sprintf("another object would change its TTL from %d to %d", r.Set.TTL, edits[i].New.TTL)
	case winner != nil:
		return winner.Origin().Resource + " would win the name, and asks for something else"
	default:
		return "it would be deleted"
	}
}

// describeAddition says which object would draw off some of a record's clients with edits that only
// its adoption makes possible, or returns "". An object that the record serves may add its own other family.
func describeAddition(adoption *contest.Decision, r contest.Record, edits []endpoint.RecordChange) string {
	for _, rc := range edits {
		sameClients := recordset.SameQuestion(rc.New.Type, r.Set.Type) && recordset.SameShare(rc.New.Routing.ID(), r.ID())
		isServed := func(e *endpoint.Endpoint) bool {
			return e.Origin.Resource == rc.Origin.Resource && (e.Type == r.Set.Type || e.Type == endpoint.CNAME)
		}
		isOwnFamily := slices.ContainsFunc(adoption.WinningSets(), rc.New.SameKey) && slices.ContainsFunc(adoption.Owners.Endpoints, isServed)
		if rc.Old == nil && sameClients && !isOwnFamily {
			return fmt.Sprintf("%s would add %s", rc.Origin.Resource, recordset.Describe(rc.New))
		}
	}
	return ""
}
