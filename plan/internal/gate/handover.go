package gate

import (
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// handsBackTo returns the owner that gets a leaving record instead of its being deleted, or "". That
// moves the name's traffic, so it waits for all that a delete waits for.
func handsBackTo(d *contest.Decision, r contest.Record, rules *Rules) string {
	if r.Fate != contest.Unclaimed || rules.IgnoreRetain || d.Owners.Pinned || d.Successor(r.Record) != nil {
		return ""
	}
	return d.Owners.FormerOwner(r.Record)
}

// enterWithdrawal lets a withdrawal through once the view of the cluster is shown to be current. A
// view from before the annotation was added lacks it too, and would take the name on catching up.
func (result *Result) enterWithdrawal(edit endpoint.RecordChange, zone Zone, rules *Rules) {
	if zone.Unknown.OutageOf("") != nil {
		return
	}
	set := edit.Set()
	key := history.Key{Name: set.Name, SetIdentifier: set.Routing.ID(), Type: set.Type}
	since := zone.Previous.Surplus.Since(key, rules.Now)
	result.History.Surplus[key] = since
	if proof := rules.Proof; proof != nil && (proof.Err != nil || proof.At.Before(since)) {
		result.NeedsProof = true
		return
	}
	result.Marks[set.Name] = append(result.Marks[set.Name], edit)
}
