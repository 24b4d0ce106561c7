package scope

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// claimIndex has the source's latest endpoints by name.
//
// It takes an endpoint to be unchanged for as long as the source hands out the same pointer. That
// works through any wrapper of a source. To compare contents would be unsafe, because a new endpoint
// may share its slices with an old one.
type claimIndex struct {
	all []*endpoint.Endpoint
	// byName has slices that are replaced, never modified, so they can be handed out.
	byName map[endpoint.Name][]*endpoint.Endpoint
}

// replace takes the next endpoints, and returns those that have gone and those that are new.
func (c *claimIndex) replace(next []*endpoint.Endpoint) (removed, added []*endpoint.Endpoint) {
	removed, added = difference(c.all, next)
	c.all = next
	if c.byName == nil {
		c.byName = make(map[endpoint.Name][]*endpoint.Endpoint, len(next))
	}
	gone := countEach(removed)
	edited := map[endpoint.Name]bool{}
	for _, e := range removed {
		if !edited[e.Name] {
			edited[e.Name] = true
			c.remove(e.Name, gone)
		}
	}
	for _, e := range added {
		// To append leaves the elements of a slice that was handed out as they are.
		c.byName[e.Name] = append(c.byName[e.Name], e)
	}
	return removed, added
}

func (c *claimIndex) remove(name endpoint.Name, gone map[*endpoint.Endpoint]int) {
	c.byName[name] = without(c.byName[name], gone)
	if len(c.byName[name]) == 0 {
		delete(c.byName, name)
	}
}

// difference returns the endpoints that are only in before, and those that are only in after. It
// takes one quick walk if the endpoints that stay keep their order and the new ones come last.
func difference(before, after []*endpoint.Endpoint) (removed, added []*endpoint.Endpoint) {
	for _, e := range before {
		if len(after) > 0 && after[0] == e {
			after = after[1:]
		} else {
			removed = append(removed, e)
		}
	}
	if len(removed) == 0 {
		return nil, after
	}
	// With any other order, some endpoints have only moved.
	return without(removed, countEach(after)), without(after, countEach(removed))
}

func countEach(endpoints []*endpoint.Endpoint) map[*endpoint.Endpoint]int {
	counts := make(map[*endpoint.Endpoint]int, len(endpoints))
	for _, e := range endpoints {
		counts[e]++
	}
	return counts
}

// without returns a new list that lacks each endpoint as often as it is counted. It uses the counts up.
func without(endpoints []*endpoint.Endpoint, counts map[*endpoint.Endpoint]int) []*endpoint.Endpoint {
	return slices.DeleteFunc(slices.Clone(endpoints), func(e *endpoint.Endpoint) bool {
		if counts[e] == 0 {
			return false
		}
		counts[e]--
		return true
	})
}
