package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/gate"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
)

// targetsFirst orders the names so that each comes after the claimed names that its aliases point
// at, and returns all their targets too. Of names that point at each other, the one met first comes last.
func targetsFirst(view *ownership.View, names []endpoint.Name, rules propose.Rules) ([]endpoint.Name, map[endpoint.Name][]endpoint.Name) {
	targets := map[endpoint.Name][]endpoint.Name{}
	// unvisited has only the names that aliases link, which are few or none.
	unvisited := map[endpoint.Name]bool{}
	for _, name := range names {
		for _, target := range propose.AliasTargets(view, view.ClaimsOn(name), rules) {
			targets[name] = append(targets[name], target)
			unvisited[name] = true
			if view.Claims[target] != nil {
				unvisited[target] = true
			}
		}
	}
	linked := maps.Clone(unvisited)
	ordered := make([]endpoint.Name, 0, len(names))
	var visit func(name endpoint.Name)
	visit = func(name endpoint.Name) {
		if !unvisited[name] {
			return
		}
		delete(unvisited, name)
		for _, target := range targets[name] {
			visit(target)
		}
		ordered = append(ordered, name)
	}
	for _, name := range names {
		if linked[name] {
			visit(name)
		} else {
			ordered = append(ordered, name)
		}
	}
	return ordered, targets
}

// depthAbove returns one more than the depth of the deepest target that changes, or else zero.
func depthAbove(targets []endpoint.Name, depths map[endpoint.Name]int) int {
	depth := 0
	for _, target := range targets {
		if below, changes := depths[target]; changes {
			depth = max(depth, below+1)
		}
	}
	return depth
}

// collectChanges returns the zone's changes, and verdicts on the names whose change met a bug. An
// alias follows its target. Otherwise neighbours in the zone stay together, so that the markers of
// one batch lie on few pages of a listing.
func collectChanges(view *ownership.View, changing []*namePlan, removals gate.Result) ([]endpoint.Change, []endpoint.Verdict) {
	var changes []endpoint.Change
	var failures []endpoint.Verdict
	ordered := slices.SortedFunc(slices.Values(changing), func(a, b *namePlan) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), a.decision.Owners.Name.Compare(b.decision.Owners.Name))
	})
	indexOf := map[endpoint.Name]int{}
	for _, p := range ordered {
		change, verdicts := changeSafely(p, removals)
		failures = append(failures, verdicts...)
		if len(change.Records) > 0 {
			indexOf[change.Name] = len(changes)
			changes = append(changes, change)
		}
	}
	for _, m := range removals.Orphans {
		name := m.Readings[0].Name
		if _, found := indexOf[name]; !found {
			indexOf[name] = len(changes)
			changes = append(changes, endpoint.Change{Name: name})
		}
		if change := &changes[indexOf[name]]; !slices.Contains(change.Drop, m) {
			change.Drop = append(change.Drop, m)
			change.Assumes = append(change.Assumes, view.AssumeOrphan(m)...)
		}
	}
	return changes, failures
}
