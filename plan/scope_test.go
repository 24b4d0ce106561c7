package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/scope"
	"github.com/zonekeel/zonekeel/plan"
)

// A plan of the open names, with the earlier verdicts on all others, must equal the full plan.
func TestLimitedPlanEqualsFullPlan(t *testing.T) {
	leftOut := 0
	for seed := range *seeds {
		w := newCrowdedWorld(t, seed)
		w.calm = true
		f := &follower{Tracker: scope.NewTracker(), verdicts: map[string]map[endpoint.Name][]endpoint.Verdict{}}
		for step := range 60 {
			before := w.input
			before.Zones = slices.Clone(before.Zones)
			w.disturb()
			full := plan.Calculate(&w.options, w.input)
			limited, covered := f.plan(w, before)
			for i := range limited.Zones {
				limited.Zones[i].Wanted = full.Zones[i].Wanted // A limited plan speaks only for its own claims.
			}
			if diff := cmp.Diff(wholePlanText(t, full), wholePlanText(t, limited)); diff != "" {
				t.Fatalf("seed %d, step %d, names %v (-full +limited):\n%s", seed, step, covered.Names, diff)
			}
			leftOut += len(w.input.Desired.Endpoints) - len(covered.Claims)
			w.apply(full)
		}
	}
	if leftOut < int(*seeds) {
		t.Errorf("only %d claims were left out of a plan", leftOut)
	}
}

// follower does for a crowded world what the controller does between its plans.
type follower struct {
	*scope.Tracker
	// verdicts are the latest, by zone id and name.
	verdicts map[string]map[endpoint.Name][]endpoint.Verdict
}

type stateSource struct{ state *endpoint.ZoneState }

func (s stateSource) Load(name endpoint.Name, _ []*endpoint.Endpoint) []*endpoint.Marker {
	return s.state.Names[name].Markers
}

func (f *follower) plan(w *crowdedWorld, before plan.Input) (plan.Plan, *scope.Scope) {
	in := w.input
	f.TakeDesired(in.Desired)
	f.Open(w.edited...)
	w.edited = nil
	var standing []endpoint.Name
	sources := map[endpoint.Name][]scope.Source{}
	for i, zone := range in.Zones {
		if zone.State != before.Zones[i].State {
			f.OpenZone(zone.Zone, zone.State)
		}
		standing = append(standing, zone.History.Names()...)
		sources[zone.Name] = append(sources[zone.Name], stateSource{w.states[i]})
	}
	covered := f.Next(standing, sources)

	in.Desired.Endpoints = covered.Claims
	in.Zones = slices.Clone(in.Zones)
	for i, zone := range in.Zones {
		in.Zones[i].Scope = scope.Zone{Limited: true, Names: covered.In(zone.Zone), Elsewhere: f.RestOf(covered, zone.Zone)}
	}
	planned := plan.Calculate(&w.options, in)
	var results []scope.Result
	for i, zone := range planned.Zones {
		results = append(results, scope.Result{Zone: zone.Zone, Findings: zone.Findings})
		planned.Zones[i].Verdicts = f.withEarlier(zone.ID, covered.Names, zone.Verdicts)
	}
	f.Settle(covered, results, planned.Verdicts)
	planned.Verdicts = f.withEarlier("", covered.Names, planned.Verdicts)
	return planned, covered
}

// withEarlier adds the latest verdicts on the names that a plan has left out.
func (f *follower) withEarlier(zoneID string, covered []endpoint.Name, verdicts []endpoint.Verdict) []endpoint.Verdict {
	if f.verdicts[zoneID] == nil {
		f.verdicts[zoneID] = map[endpoint.Name][]endpoint.Verdict{}
	}
	byName := f.verdicts[zoneID]
	for _, name := range covered {
		delete(byName, name)
	}
	for _, v := range verdicts {
		byName[v.Name] = append(byName[v.Name], v)
	}
	var all []endpoint.Verdict
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name]...)
	}
	return all
}

// Whatever is planned for a name before its zone's listing has ended, the whole zone would have given too.
func TestPartialPlanEqualsFullPlan(t *testing.T) {
	early := 0
	for seed := range *seeds {
		w := newCrowdedWorld(t, seed)
		for step := range 30 {
			w.disturb()
			full := plan.Calculate(&w.options, w.input)
			zone := w.IntN(len(w.states))
			partial := plan.Calculate(&w.options, withFamilyOnly(w.input, zone, pick(w.Rand, w.names...))).Zones[zone]
			for _, change := range partial.Changes {
				early++
				got := planOfName(t, partial, change.Name)
				if diff := cmp.Diff(planOfName(t, full.Zones[zone], change.Name), got); diff != "" {
					t.Fatalf("seed %d, step %d (-full +partial):\n%s", seed, step, diff)
				}
				if slices.ContainsFunc(change.Records, func(rc endpoint.RecordChange) bool { return rc.New == nil }) {
					t.Fatalf("seed %d, step %d: a record is deleted from a zone that is partly read:\n%s", seed, step, got)
				}
			}
			w.apply(full)
		}
	}
	if early < int(*seeds)/2 {
		t.Errorf("only %d changes were planned early", early)
	}
}

// withFamilyOnly returns the input as it is when one zone knows only a name and those that could share a marker with it.
func withFamilyOnly(in plan.Input, zone int, name endpoint.Name) plan.Input {
	in.Zones = slices.Clone(in.Zones)
	z := &in.Zones[zone]
	if z.State == nil {
		return in
	}
	rootOf := func(n endpoint.Name) string { return string(n[strings.LastIndexByte(string(n), '-')+1:]) }
	z.State = &endpoint.ZoneState{Names: maps.Clone(z.State.Names)}
	maps.DeleteFunc(z.State.Names, func(n endpoint.Name, _ endpoint.NameState) bool { return rootOf(n) != rootOf(name) })
	z.Scope = scope.Zone{Partial: true, Knows: func(n endpoint.Name) bool { return n == name }}
	return in
}

// planOfName returns the edits of the name's records, and the verdicts on it. An orphan marker waits for the listing.
func planOfName(t *testing.T, zone plan.ZonePlan, name endpoint.Name) string {
	changes := slices.DeleteFunc(slices.Clone(zone.Changes), func(c endpoint.Change) bool { return c.Name != name })
	verdicts := slices.DeleteFunc(slices.Clone(zone.Verdicts), func(v endpoint.Verdict) bool { return v.Name != name })
	return wholePlanText(t, plan.Plan{Zones: []plan.ZonePlan{{Changes: changes, Verdicts: verdicts}}})
}
