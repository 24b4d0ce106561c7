package scope

import (
	"maps"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Result is what has become of the plan of one zone.
type Result struct {
	Zone endpoint.Zone
	Findings
	// Dropped says that the plan was not acted on, so all its names stay open.
	Dropped bool
}

// counted has the names of one zone that its [Rest] is made of, as of their latest plans.
type counted struct {
	owned, withheld nameSet
	unowned         links[string]
}

// RestOf returns the [Zone.Elsewhere] for a scope.
func (t *Tracker) RestOf(s *Scope, zone endpoint.Zone) Rest {
	names := t.counted[zone.ID]
	rest := Rest{Owned: len(names.owned), Withheld: len(names.withheld)}
	rest.MeetsUnowned = func(resource string) bool {
		if resource == "" {
			return s.leavesOutAny(maps.Keys(names.unowned.of))
		}
		return s.leavesOutAny(maps.Keys(names.unowned.to[resource]))
	}
	for _, name := range s.In(zone) {
		if names.owned[name] {
			rest.Owned--
		}
		if names.withheld[name] {
			rest.Withheld--
		}
	}
	return rest
}

// WasOurs reports whether the latest plan of a name found a record of ours there.
func (t *Tracker) WasOurs(zoneID string, name endpoint.Name) bool {
	return t.counted[zoneID].owned[name]
}

// Settle takes in the results of the plan for the latest scope, and its verdicts on the claims that
// reached no zone. No name may have been opened since [Tracker.Next].
func (t *Tracker) Settle(s *Scope, results []Result, unplaced []endpoint.Verdict) {
	t.open = nameSet{}
	// When a problem or a history ends, nothing else says that its name has changed.
	t.Open(s.standing...)
	for _, e := range s.Claims {
		// An object with no address bears on other names too, so every plan has to see it.
		if e.Pending != "" {
			t.Open(e.Name)
		}
	}
	for _, v := range unplaced {
		if v.Outcome != endpoint.NoZone && v.Outcome != endpoint.Filtered {
			t.Open(v.Name)
		}
	}
	for _, name := range s.Names {
		t.targets.forget(name)
		t.holders.forget(name)
	}
	for _, result := range results {
		if result.Dropped {
			t.Open(s.In(result.Zone)...)
		} else {
			t.takeFindings(result.Zone.ID, s.In(result.Zone), result.Findings)
		}
	}
}

func (t *Tracker) takeFindings(zoneID string, planned []endpoint.Name, found Findings) {
	t.Open(found.Unsettled...)
	names, known := t.counted[zoneID]
	if !known {
		names = counted{owned: nameSet{}, withheld: nameSet{}, unowned: newLinks[string]()}
		t.counted[zoneID] = names
	}
	for _, name := range planned {
		delete(names.owned, name)
		delete(names.withheld, name)
		names.unowned.forget(name)
	}
	for _, name := range found.Owned {
		names.owned[name] = true
	}
	for name, holders := range found.Leftovers {
		names.withheld[name] = true
		t.holders.add(name, holders)
	}
	for name, objects := range found.Unowned {
		names.unowned.add(name, objects)
	}
	for name, targets := range found.Targets {
		t.targets.add(name, targets)
	}
}
