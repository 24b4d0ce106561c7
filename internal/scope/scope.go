// Package scope lets an event cost what it changed. It finds the names that the next plan has to
// cover, so that the plan can leave out all the others.
//
// A name is settled if its plan needed no change, and would come out the same for as long as its
// claims, its records and the names that it depends on stay as they are. The plan says which names
// are not settled. The [Tracker] keeps those open, and opens a settled name again when something
// that bears on it changes. A name is open or settled in all the zones that contain it together,
// because twin zones and parent zones look at each other's records of the same name.
package scope

import (
	"iter"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Zone says how much of one zone a plan covers, and how much of it is known. With the zero value
// the plan covers all of the zone, and the zone's state has all that matters.
type Zone struct {
	// Limited says that the plan covers only Names, which are sorted. It is then given only the
	// claims on those. Elsewhere sums up the other names.
	Limited   bool
	Names     []endpoint.Name
	Elsewhere Rest

	// Knows, if set, reports whether the zone's state has all that bears on a name.
	Knows func(endpoint.Name) bool
	// Partial says that the zone's listing has not ended. Whatever depends on the rest of the zone waits.
	Partial bool
	// Complete, if set, returns the change of markers that a name needs because it got an alias while the zone was partial.
	Complete func(endpoint.Name) (endpoint.Change, bool)
}

// Rest sums up the names of a zone that a plan leaves out.
type Rest struct {
	// Owned and Withheld add to the counts of plan.ZonePlan.
	Owned, Withheld int
	// MeetsUnowned, if set, reports whether an object has the verdict Unowned on one of them. The empty resource stands for any object.
	MeetsUnowned func(resource string) bool
}

// Findings are what the plan of one zone has found out about the names that it covered.
type Findings struct {
	// Unsettled are the names that the next plan has to cover again.
	Unsettled []endpoint.Name
	// Owned are the names at which some record is ours.
	Owned []endpoint.Name
	// Targets has, for each settled name with an alias within the zone, the names to which that leads.
	Targets map[endpoint.Name][]endpoint.Name
	// Leftovers has each settled name whose delete the policy withholds, with the holders of its records.
	Leftovers map[endpoint.Name][]string
	// Unowned has each settled name at which objects meet a record with no owner, with those objects.
	Unowned map[endpoint.Name][]string
	// Waiting are the known names of a partial zone whose plan depends on the rest of it.
	Waiting []endpoint.Name
}

// Scope is the names that one plan covers.
type Scope struct {
	// Names are sorted.
	Names []endpoint.Name
	// Claims are all those on the names.
	Claims []*endpoint.Endpoint

	// inDomain has the names, still sorted, under the name of each zone that contains them.
	inDomain map[endpoint.Name][]endpoint.Name
	// standing are the names with a problem or a history.
	standing []endpoint.Name
}

// In returns, sorted, the names that a zone contains.
func (s *Scope) In(zone endpoint.Zone) []endpoint.Name { return s.inDomain[zone.Name] }

func (s *Scope) leavesOutAny(names iter.Seq[endpoint.Name]) bool {
	for name := range names {
		if _, covered := slices.BinarySearch(s.Names, name); !covered {
			return true
		}
	}
	return false
}
