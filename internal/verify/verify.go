// Package verify is the last check on a write. It applies the write to the remembered zone, and
// refuses it if the result would hurt:
//
//   - a record or marker would change with neither our marker nor a permission to take it;
//   - a value is not valid for its type;
//   - a claimed name would stop answering;
//   - an alias would lose its target, or be part of a loop;
//   - all of a name's traffic would go to sets of weight 0.
//
// The planner avoids all of these by itself, so a refusal means a bug. To be worth having, the check
// shares no logic with the planner. It looks at results and not at reasons, and where ownership is
// a close call it leaves the decision to the planner.
package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Facts are what the writes to one zone are checked against. They are not modified.
type Facts struct {
	Zone  endpoint.Zone
	State *endpoint.ZoneState
	// ApexMarkers are the markers that zones further up hold for this zone's apex.
	ApexMarkers []*endpoint.Marker
	// Zones are all the selected zones.
	Zones []endpoint.Zone
	// Claims are those that the domain filters let through, on each name that is written and on
	// each other name that its markers could be about.
	Claims map[endpoint.Name][]*endpoint.Endpoint
	// Types are the record types that are managed.
	Types       []endpoint.Type
	Permissions Permissions
}

// Permissions say which records may change.
type Permissions struct {
	// OwnerID is empty if there are no markers. Every record may change then.
	OwnerID string
	// MigrateFrom is an owner whose claimed names may be taken.
	MigrateFrom string
	// AllowTakeFrom are the owners from which a claim may ask to take its name.
	AllowTakeFrom []string
	// Adopt are the names and wildcard patterns whose records may be taken if they have no owner,
	// or have that of the accelerator controller of ClusterName.
	Adopt       []endpoint.Name
	ClusterName string
	// AdoptMatching is like Adopt, for records that stay as they are and hold only what claims ask for.
	AdoptMatching []endpoint.Name
}

// Checker checks the writes to one zone, in the order in which they are sent.
type Checker struct {
	facts Facts
	// written has the record sets of the names that accepted writes have changed.
	written map[endpoint.Name][]endpoint.RecordSet
	// aliasNames lists, for each target, the names that have or had an alias to it. Those that the zone
	// held at the start are added only when they are first needed, which sets zoneIndexed.
	aliasNames  map[endpoint.Name][]endpoint.Name
	zoneIndexed bool
}

// New returns a checker that has seen no write yet.
func New(facts Facts) *Checker {
	return &Checker{facts: facts, written: map[endpoint.Name][]endpoint.RecordSet{}, aliasNames: map[endpoint.Name][]endpoint.Name{}}
}

// Check returns why the write must not be sent, or nil. Later calls take an accepted write as made.
func (c *Checker) Check(w *endpoint.Write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it could not be checked: %v", cause)
		}
	}()
	if err := cmp.Or(c.checkOwnership(w), checkValues(w.Edits)); err != nil {
		return err
	}
	effects := c.effectsOf(w.Edits)
	for _, e := range effects {
		if err := cmp.Or(c.checkAnswers(e), c.checkAliases(e), c.checkWeights(e)); err != nil {
			return err
		}
	}
	for _, e := range effects {
		c.written[e.name] = e.after
		c.indexAliases(e.after)
	}
	return nil
}

// effect is what a write does to one name.
type effect struct {
	name          endpoint.Name
	before, after []endpoint.RecordSet
}

func (c *Checker) setsAt(name endpoint.Name) []endpoint.RecordSet {
	if sets, ok := c.written[name]; ok {
		return sets
	}
	return c.facts.State.Names[name].Sets
}

func (c *Checker) effectsOf(edits []endpoint.Edit) []effect {
	var effects []effect
	for _, edit := range edits {
		set := edit.Set()
		i := slices.IndexFunc(effects, func(e effect) bool { return e.name == set.Name })
		if i < 0 {
			i = len(effects)
			before := c.setsAt(set.Name)
			effects = append(effects, effect{name: set.Name, before: before, after: slices.Clone(before)})
		}
		after := slices.DeleteFunc(effects[i].after, func(other endpoint.RecordSet) bool { return other.SameKey(set) })
		if edit.New != nil {
			after = append(after, *edit.New)
		}
		effects[i].after = after
	}
	return effects
}

func hasType(sets []endpoint.RecordSet, t endpoint.Type) bool {
	return slices.ContainsFunc(sets, func(set endpoint.RecordSet) bool { return set.Type == t })
}
