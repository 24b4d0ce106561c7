package tracker

import (
	"fmt"
	"maps"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/source/internal/kube"
)

// store is a [kube.Store] with the entries that depend on it. The Tracker's lock guards it.
type store struct {
	*kube.Store
	tracker *Tracker
	// claimants is nil, and there are no entries, if the store's objects are only read by others.
	claimants *Claimants
	entries   map[kube.Key]*entry
	readers   map[topic]entrySet
	// awaitedUntil is how long Endpoints waits for the store's first answer.
	awaitedUntil time.Time
	// unconfirmed says that the store has not been proven since the latest call to [Tracker.Reconfirm].
	unconfirmed bool
}

// topic is what an entry can read from a store: one item, or a group.
type topic struct {
	key     kube.Key
	isGroup bool
}

func groupTopic(group string) topic { return topic{kube.Key{Name: group}, true} }

// open returns the store of a scope, and starts to fill it if it is new.
func (t *Tracker) open(scope kube.Scope) *store {
	s := t.stores[scope]
	if s == nil {
		s = &store{tracker: t, entries: map[kube.Key]*entry{}, readers: map[topic]entrySet{}}
		s.Store = kube.NewStore(scope, kube.Hooks{Update: t.update, ItemChanged: s.itemChanged, StatusChanged: s.statusChanged})
		t.stores[scope] = s
		s.fill()
	}
	return s
}

func (s *store) fill() {
	t := s.tracker
	s.awaitedUntil = time.Now().Add(startPatience)
	if t.served {
		s.awaitedUntil = time.Now().Add(laterPatience)
	}
	s.Fill(t.ctx, t.config.Cluster, t.config.Manifests)
}

// itemChanged marks the item's own entry as stale, or else the entries that read it.
func (s *store) itemChanged(key kube.Key, before, after kube.Trimmed, revision uint64) {
	stale := s.tracker.stale
	if s.claimants == nil {
		maps.Copy(stale, s.readers[topic{key: key}])
		for _, version := range []kube.Trimmed{before, after} {
			if version.Item != nil {
				maps.Copy(stale, s.readers[groupTopic(version.Group)])
			}
		}
		return
	}
	e := s.entries[key]
	if e == nil {
		e = &entry{home: s}
		s.entries[key] = e
	}
	e.item = after.Item
	s.tracker.edited[e] = revision
	stale[e] = struct{}{}
	if e.item == nil {
		delete(s.entries, key)
	}
}

// statusChanged marks the entries as stale that were waiting for the store, and wakes those who wait for the Tracker.
func (s *store) statusChanged(before kube.Status) {
	t := s.tracker
	if s.ProvenAt.After(before.ProvenAt) {
		t.reviewDoubts()
		t.confirm(s)
	}
	// When a store fails, its readers keep their last results. Only those that are evaluated meanwhile become Pending.
	recovered := before.Unreliable() && !s.Unreliable()
	if recovered || s.Listed != before.Listed || s.Fallback != before.Fallback {
		for _, readers := range s.readers {
			maps.Copy(t.stale, readers)
		}
	}
	if (s.Err == nil) != (before.Err == nil) {
		t.announceChange()
	}
	if s.Answered && !before.Answered {
		t.announceAnswer()
		// If Endpoints has stopped waiting, it may have reported an outage that is over now.
		if !time.Now().Before(s.awaitedUntil) {
			t.announceChange()
		}
	}
}

// outages returns an outage for each kind of claimant that depends on the store, if it is not current.
func (s *store) outages() []endpoint.Outage {
	var err error
	switch {
	case s.Err != nil:
		err = s.Err
	case !s.Listed:
		err = fmt.Errorf("cannot list %s: the API server has not answered yet", s.Scope)
	case s.unconfirmed:
		err = fmt.Errorf("the view of %s has not been shown to be current since this replica took over", s.Scope)
	default:
		return nil
	}
	affected := map[*Claimants]bool{}
	if s.claimants != nil {
		affected[s.claimants] = true
	}
	for _, readers := range s.readers {
		for e := range readers {
			affected[e.home.claimants] = true
		}
	}
	var outages []endpoint.Outage
	for claimants := range affected {
		outages = append(outages, endpoint.Outage{Source: claimants.Source, ResourcePrefix: claimants.Prefix, Err: err})
	}
	return outages
}
