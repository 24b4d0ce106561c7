package plan

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// Resume is [History.Merge] for a history that was begun afresh, because an earlier one could not be
// read at first. The earlier one's clocks run on, and its releases stand.
func (h History) Resume(earlier History) History {
	h = h.Merge(earlier)
	z := &h.zone
	z.Waiting = union(z.Waiting, earlier.zone.Waiting)
	z.Kept = union(z.Kept, earlier.zone.Kept)
	z.Unclaimed = union(z.Unclaimed, earlier.zone.Unclaimed)
	z.Vacant = union(z.Vacant, earlier.zone.Vacant)
	for key, d := range earlier.zone.Deletes {
		if d.Released {
			z.Deletes[key] = d
		}
	}
	z.Retained = union(z.Retained, nil)
	for key, released := range earlier.zone.Retained {
		z.Retained[key] = z.Retained[key] || released
	}
	return h
}

// Interrupt returns a history without what claims put an end to: clocks, releases, and the watch for a
// second writer. A plan does that by itself, so it is for claims that were seen while the zone or its
// history could not be read. It leaves to the caller to drop the claims that ask for another zone.
func (h History) Interrupt(claims []*endpoint.Endpoint) History {
	z := &h.zone
	if len(z.Waiting)+len(z.Unclaimed)+len(z.Vacant)+len(z.Deletes)+len(z.Deleted)+len(z.Retained) == 0 {
		return h
	}
	asked := askedBy(claims)
	z.Waiting = without(z.Waiting, asked.hasAddress)
	z.Unclaimed = without(z.Unclaimed, asked.wants)
	z.Vacant = without(z.Vacant, asked.wants)
	z.Retained = without(z.Retained, asked.wantsType)
	z.Deletes = maps.Clone(z.Deletes)
	for key, d := range z.Deletes {
		if d.Released && asked.wants(key) {
			d.Released = false
			z.Deletes[key] = d
		}
	}
	z.Deleted = maps.Clone(z.Deleted)
	for key, d := range z.Deleted {
		if d.Watched && asked.wants(key) {
			d.Watched = false
			z.Deleted[key] = d
		}
	}
	return h
}

// WithoutNewHandovers returns a history that has learnt nothing about the handover of some names since an earlier one.
func (h History) WithoutNewHandovers(earlier History, concerns func(endpoint.Name) bool) History {
	isNew := func(key history.Key) bool { return concerns(key.Name) && !earlier.zone.OursWhileTaking[key] }
	h.zone.OursWhileTaking = without(h.zone.OursWhileTaking, isNew)
	return h
}

// asked has the claims with values.
type asked struct {
	byName    map[endpoint.Name][]*endpoint.Endpoint
	resources map[string]bool
}

func askedBy(claims []*endpoint.Endpoint) asked {
	a := asked{byName: map[endpoint.Name][]*endpoint.Endpoint{}, resources: map[string]bool{}}
	for _, e := range claims {
		if e.Pending == "" {
			a.byName[e.Name] = append(a.byName[e.Name], e)
			a.resources[e.Origin.Resource] = true
		}
	}
	return a
}

// wants reports whether a claim fits all the parts that the key has.
func (a asked) wants(key history.Key) bool {
	for _, e := range a.byName[key.Name] {
		sameType := key.Type == "" || recordset.SameQuestion(e.Type, key.Type)
		if sameType && e.Routing.ID() == key.SetIdentifier && (key.Resource == "" || key.Resource == e.Origin.Resource) {
			return true
		}
	}
	return false
}

// wantsType reports whether a claim may ask for the very record of the key, and not only for its other address family.
func (a asked) wantsType(key history.Key) bool {
	return slices.ContainsFunc(a.byName[key.Name], func(e *endpoint.Endpoint) bool {
		return e.Routing.ID() == key.SetIdentifier && recordset.StandsIn(e.Type, key.Type)
	})
}

// hasAddress reports whether the object of a grace period has values.
func (a asked) hasAddress(key history.Key) bool {
	if key.Name == "" {
		return a.resources[key.Resource]
	}
	return a.wants(key)
}

func without[M ~map[history.Key]V, V any](m M, ends func(history.Key) bool) M {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(key history.Key, _ V) bool { return ends(key) })
	return m
}
