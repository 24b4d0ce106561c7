package tracker

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/source/internal/claims"
)

// An object's targets often come from several stores, and one of them may be behind without saying
// so. An EndpointSlice then names Pods that seem not to exist, and the name would shrink to the few
// that both stores know. So a name keeps its targets until the stores are proven to be current.

// keepDoubted returns the next result of an entry, with the present endpoints in place of those
// that may have shrunk only because a store is behind. It asks for the proofs that would tell.
func (t *Tracker) keepDoubted(e *entry, next claims.Result) claims.Result {
	since, doubted := t.doubted[e]
	delete(t.doubted, e)
	stores := e.stores()
	_, edited := t.edited[e]
	switch {
	case t.config.Cluster == nil, len(stores) == 0, e.view.Finding == StoresAgree:
		return next
	case doubted && provenAsOf(stores, since):
		return next
	case !doubted && !edited && len(stores) == 1:
		// A change in one store can mislead only when it is joined with older data from elsewhere.
		return next
	}
	shrunk := shrunkNames(e.result, next)
	var postponed map[endpoint.Name]bool
	switch {
	case !t.served:
		// The first call of Endpoints has every store fresh from its list.
	case e.view.Finding == LeavesPool:
		postponed = pendingNames(next)
	case e.view.Finding == ObjectMissing:
		postponed = newlyPointedNames(e.result, next)
	}
	if len(shrunk) == 0 && len(postponed) == 0 {
		return next
	}
	if !doubted {
		since = time.Now()
	}
	t.doubted[e] = since
	for _, s := range stores {
		s.Follower.RequestProof(since)
	}
	return postponeNames(keepNames(e.result, next, shrunk), postponed)
}

// reviewDoubts marks the doubted entries as stale whose stores have been proven.
func (t *Tracker) reviewDoubts() {
	for e, since := range t.doubted {
		if provenAsOf(e.stores(), since) {
			t.stale[e] = struct{}{}
		}
	}
}

func provenAsOf(stores []*store, since time.Time) bool {
	return !slices.ContainsFunc(stores, func(s *store) bool { return s.ProvenAt.Before(since) })
}

// stores returns the stores that could have taken a target from the entry by being behind.
func (e *entry) stores() []*store {
	if e.view == nil {
		return nil
	}
	var stores []*store
	if e.view.Finding == LeavesPool {
		stores = append(stores, e.home)
	}
	for _, r := range e.view.readings {
		if !slices.Contains(stores, r.store) {
			stores = append(stores, r.store)
		}
	}
	return stores
}

// withoutTargets returns a copy of the endpoint whose targets are unknown, for the given reason.
func withoutTargets(e *endpoint.Endpoint, why string) *endpoint.Endpoint {
	waiting := *e
	waiting.Type = ""
	waiting.Targets = nil
	waiting.Pending = why
	waiting.Unknown = true
	return &waiting
}

// shrunkNames returns the names that are still asked for but have fewer targets, each with its new
// origin. A name that is no longer asked for is a delete, which the controller proves.
func shrunkNames(present, next claims.Result) map[endpoint.Name]*endpoint.Origin {
	lost := map[endpoint.Name]int{}
	for _, e := range present.Endpoints {
		lost[e.Name] += len(e.Targets)
	}
	for _, e := range next.Endpoints {
		lost[e.Name] -= len(e.Targets)
	}
	shrunk := map[endpoint.Name]*endpoint.Origin{}
	for _, e := range next.Endpoints {
		if lost[e.Name] > 0 && e.Pending == "" {
			shrunk[e.Name] = e.Origin
		}
	}
	for _, p := range next.Problems {
		if lost[p.Name] > 0 && p.Outcome == endpoint.NoTarget {
			shrunk[p.Name] = p.Origin
		}
	}
	return shrunk
}

func pendingNames(r claims.Result) map[endpoint.Name]bool {
	names := map[endpoint.Name]bool{}
	for _, e := range r.Endpoints {
		if e.Pending != "" {
			names[e.Name] = true
		}
	}
	return names
}

// newlyPointedNames returns the names that have targets only in the next result. Their records may
// exist all the same, as when a Service is made anew, and may have more targets.
func newlyPointedNames(present, next claims.Result) map[endpoint.Name]bool {
	names := map[endpoint.Name]bool{}
	for _, e := range next.Endpoints {
		if e.Type.IsAddress() {
			names[e.Name] = true
		}
	}
	for _, e := range present.Endpoints {
		if len(e.Targets) > 0 {
			delete(names, e.Name)
		}
	}
	return names
}

// postponeNames returns the result with the given names Pending.
func postponeNames(r claims.Result, names map[endpoint.Name]bool) claims.Result {
	var endpoints []*endpoint.Endpoint
	for _, e := range r.Endpoints {
		if !names[e.Name] {
			endpoints = append(endpoints, e)
		} else if e.Type.IsAddress() || e.Pending != "" {
			endpoints = append(endpoints, withoutTargets(e, "waiting for proof that the Pods and nodes that seem to be missing do not exist"))
		}
	}
	r.Endpoints = claims.MergeDuplicates(endpoints)
	return r
}

// keepNames returns the next result with the present endpoints of the given names.
func keepNames(present, next claims.Result, names map[endpoint.Name]*endpoint.Origin) claims.Result {
	next.Endpoints = slices.DeleteFunc(next.Endpoints, func(e *endpoint.Endpoint) bool { return names[e.Name] != nil })
	next.Problems = slices.DeleteFunc(next.Problems, func(p endpoint.Problem) bool {
		return names[p.Name] != nil && p.Outcome == endpoint.NoTarget
	})
	for _, e := range present.Endpoints {
		if origin := names[e.Name]; origin != nil {
			kept := *e
			kept.Origin = origin
			next.Endpoints = append(next.Endpoints, &kept)
		}
	}
	return next
}
