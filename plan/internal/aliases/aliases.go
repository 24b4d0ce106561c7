// Package aliases follows the aliases that point at names in their own zone, both those that exist
// and those that a plan is adding. Such an alias answers only while its target has a record of the
// alias's type, and nothing but the plan stops that record from being deleted.
package aliases

import (
	"maps"
	"slices"
	"sync"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
)

// Graph has the aliases within one zone.
type Graph struct {
	zone *ownership.View
	// existing returns the sorted names of the aliases that point at each target.
	existing func() map[target][]endpoint.Name
	planned  map[endpoint.Name]Planned
	// plannedUsers has one of the aliases that are to point at each target.
	plannedUsers map[target]endpoint.Name
}

type target struct {
	name       endpoint.Name
	recordType endpoint.Type
}

// Planned is what a name that changes is to hold.
type Planned struct {
	// Sets are the record sets that its claims ask for.
	Sets []*endpoint.RecordSet
	// Types are the types that an alias can count on there.
	Types []endpoint.Type
}

// New returns the graph of a zone that has been read.
func New(zone *ownership.View) *Graph {
	g := &Graph{zone: zone, planned: map[endpoint.Name]Planned{}, plannedUsers: map[target]endpoint.Name{}}
	g.existing = sync.OnceValue(g.findExisting)
	return g
}

func (g *Graph) findExisting() map[target][]endpoint.Name {
	users := map[target][]endpoint.Name{}
	holders := maps.Keys(g.zone.State.Aliases)
	if g.zone.State.Aliases == nil {
		holders = maps.Keys(g.zone.State.Names)
	}
	for name := range holders {
		sets := g.zone.SetsAt(name)
		for i := range sets {
			if set := &sets[i]; g.Within(set) {
				key := target{set.Alias.Target, set.Type}
				users[key] = append(users[key], set.Name)
			}
		}
	}
	for _, names := range users {
		slices.Sort(names)
	}
	return users
}

// Add takes in a name that is going to change.
func (g *Graph) Add(name endpoint.Name, planned Planned) {
	g.planned[name] = planned
	for _, set := range planned.Sets {
		if g.Within(set) {
			g.plannedUsers[target{set.Alias.Target, set.Type}] = name
		}
	}
}

// Within reports whether the record set is an alias to a name in this zone.
func (g *Graph) Within(set *endpoint.RecordSet) bool {
	return set.Alias != nil && set.Alias.ZoneID == g.zone.ID
}

// WillHave reports whether an alias can count on a record of the type at the name.
func (g *Graph) WillHave(name endpoint.Name, t endpoint.Type) bool {
	if planned, changes := g.planned[name]; changes {
		return slices.Contains(planned.Types, t)
	}
	return slices.ContainsFunc(g.zone.SetsAt(name), func(set endpoint.RecordSet) bool { return set.Type == t })
}

// UserOf returns an alias that needs the record set's name to have a record of that type, or "".
func (g *Graph) UserOf(set *endpoint.RecordSet) endpoint.Name {
	key := target{set.Name, set.Type}
	for _, user := range g.existing()[key] {
		// Aliases in a loop have no answer to lose, and would otherwise keep each other for good.
		if !g.LeadsTo(set, user) {
			return user
		}
	}
	// Where claims point at each other, an alias is planned before its target has been decided.
	return g.plannedUsers[key]
}

// LeadsTo reports whether the record set is an alias that leads to the name, directly or through
// other aliases. Both existing and planned ones count, because any write may fail.
func (g *Graph) LeadsTo(set *endpoint.RecordSet, name endpoint.Name) bool {
	if !g.Within(set) {
		return false
	}
	reached := g.follow([]endpoint.Name{set.Alias.Target}, func(at endpoint.Name) []*endpoint.RecordSet {
		sets := slices.Concat(g.planned[at].Sets, g.setsNow(at))
		return slices.DeleteFunc(sets, func(next *endpoint.RecordSet) bool { return next.Type != set.Type })
	})
	return slices.Contains(reached, name)
}

// Reached returns the names, and all others to which the aliases that exist at them lead.
func (g *Graph) Reached(names []endpoint.Name) []endpoint.Name {
	return g.follow(names, g.setsNow)
}

// follow returns the names, and all others to which the aliases among some record sets lead from them.
func (g *Graph) follow(names []endpoint.Name, setsAt func(endpoint.Name) []*endpoint.RecordSet) []endpoint.Name {
	reached := slices.Clone(names)
	seen := map[endpoint.Name]bool{}
	for _, name := range names {
		seen[name] = true
	}
	for i := 0; i < len(reached); i++ {
		for _, set := range setsAt(reached[i]) {
			if g.Within(set) && !seen[set.Alias.Target] {
				seen[set.Alias.Target] = true
				reached = append(reached, set.Alias.Target)
			}
		}
	}
	return reached
}

func (g *Graph) setsNow(name endpoint.Name) []*endpoint.RecordSet {
	now := g.zone.SetsAt(name)
	sets := make([]*endpoint.RecordSet, len(now))
	for i := range now {
		sets[i] = &now[i]
	}
	return sets
}
