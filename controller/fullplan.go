package controller

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/scope"
	"github.com/zonekeel/zonekeel/plan"
)

// A pass plans only the names that may have changed. A name that it wrongly left out would stay
// wrong for good, so on each interval the full state is planned from scratch as well.

// takeFullPlan takes in what a limited plan cannot say: which zones no claim needs any more, and
// where the markers of other owners are now. The caller holds r.mu.
func (r *reconciler) takeFullPlan(full plan.Plan) {
	for i := range full.Zones {
		z := r.zones[full.Zones[i].ID]
		z.wanted = full.Zones[i].Wanted
		z.othersChanged = true
	}
}

// checkAgainstFullPlan reports whether the full plan says the same as the limited one, and as the
// verdicts on the names which that left out. If not, it has the next plan start afresh. The caller holds r.mu.
func (r *reconciler) checkAgainstFullPlan(p planning, full, limited plan.Plan) bool {
	difference := verdictsDiffer(full.Verdicts, limited.Verdicts, p.scope.Names, r.unplaced.shown)
	for i := range full.Zones {
		z := r.zones[full.Zones[i].ID]
		if found := zonePlansDiffer(&full.Zones[i], &limited.Zones[i], p.scope.In(z.Zone), z.verdicts.shown); found != "" {
			difference = fmt.Sprintf("%s in zone %s", found, z.Zone)
		}
	}
	if difference == "" {
		return true
	}
	r.counters.planMismatches.Inc()
	r.opts.Log.Warnf("The plan of the changed names differs from the full plan, which is used instead. "+
		"This is a bug in zonekeel to report: they differ in %s", difference)
	r.forgetSettled()
	return false
}

// forgetSettled opens every name.
func (r *reconciler) forgetSettled() {
	r.tracker = scope.NewTracker()
	r.taken = takenInput{}
	r.openShown(r.unplaced.shown)
	for _, z := range r.zones {
		r.tracker.OpenZone(z.Zone, z.records())
		r.openShown(z.verdicts.shown)
	}
}

func (r *reconciler) openShown(shown shownVerdicts) {
	for v := range shown.all() {
		r.tracker.Open(v.Name)
	}
}

// zonePlansDiffer names a difference between two plans of a zone, or returns "".
func zonePlansDiffer(full, limited *plan.ZonePlan, covered []endpoint.Name, shown shownVerdicts) string {
	isSameChange := func(a, b endpoint.Change) bool { return a.Name == b.Name && sameChange(&a, &b) }
	switch {
	case !slices.EqualFunc(full.Changes, limited.Changes, isSameChange):
		return "their changes"
	case full.Owned != limited.Owned || full.Withheld != limited.Withheld:
		return "their counts of names"
	case full.NeedsProof != limited.NeedsProof || !full.Due.Equal(limited.Due):
		return "what they wait for"
	case !slices.Equal(full.Orphans, limited.Orphans):
		return "their orphan markers"
	case !slices.EqualFunc(full.Warnings, limited.Warnings, sameWarning):
		return "their warnings"
	case !reflect.DeepEqual(full.History, limited.History): // Each plan makes its own copy of a pin that changes.
		return "their histories"
	default:
		return verdictsDiffer(full.Verdicts, limited.Verdicts, covered, shown)
	}
}

func sameWarning(a, b endpoint.Problem) bool { return keyOfWarning(a) == keyOfWarning(b) }

// verdictsDiffer compares the full plan's verdicts with the limited plan's on the names that this has
// covered, and with those that are shown on all others. It names the first difference, or returns "".
func verdictsDiffer(full, limited []endpoint.Verdict, covered []endpoint.Name, shown shownVerdicts) string {
	shown = shown.with(slices.Collect(groupsOf(covered, limited)))
	for v := range shown.all() {
		if len(full) == 0 || !sameVerdict(&full[0], &v) {
			if len(full) > 0 {
				v.Name = min(v.Name, full[0].Name)
			}
			return "the verdicts on " + string(v.Name)
		}
		full = full[1:]
	}
	if len(full) > 0 {
		return "the verdicts on " + string(full[0].Name)
	}
	return ""
}

func sameVerdict(a, b *endpoint.Verdict) bool {
	sameText := a.Outcome == b.Outcome && a.Detail == b.Detail && a.Advice == b.Advice
	return sameText && a.Queued == b.Queued && a.Kept == b.Kept && endpoint.CompareClaims(a, b) == 0
}
