package source

import (
	"context"
	"maps"
	"reflect"
	"time"
)

// scope is a feed in one namespace, or in all if that is empty.
type scope struct {
	feed      *feed
	namespace string
}

func (s scope) String() string {
	if s.namespace == "" {
		return s.feed.String()
	}
	return s.feed.String() + " in namespace " + s.namespace
}

// topic is what a subject can read from a store: one item, or a group.
type topic struct {
	key
	group bool
}

func groupTopic(group string) topic { return topic{key{name: group}, true} }

// store holds the last known items of a scope. The Watcher's lock guards it.
type store struct {
	scope
	items map[key]item
	// entries is nil unless the items are subjects.
	entries map[key]*entry
	groups  map[string]map[key]item
	readers map[topic]entrySet

	// known says that the items were complete at some time, and err why they may be out of date.
	known bool
	err   error
	// awaitedUntil is zero once the watch has synced or failed.
	awaitedUntil time.Time
	stop         context.CancelFunc
}

// open returns the store of a scope, and starts to fill it if it is new.
func (w *Watcher) open(sc scope) *store {
	s := w.stores[sc]
	if s == nil {
		s = &store{scope: sc, items: map[key]item{}, groups: map[string]map[key]item{}, readers: map[topic]entrySet{}}
		if sc.feed.source != "" {
			s.entries = map[key]*entry{}
		}
		w.stores[sc] = s
		w.fill(s)
	}
	return s
}

func (w *Watcher) fill(s *store) {
	s.awaitedUntil = time.Now().Add(startPatience)
	if w.served {
		s.awaitedUntil = time.Now().Add(laterPatience)
	}
	manifests := w.manifests
	s.stop = w.spawn(func(ctx context.Context) {
		out, overlay := sink{w, s}, newOverlay(w.catalog, s.scope, manifests)
		if w.cluster == nil {
			out.replace(ctx, overlay.items(), nil)
			return
		}
		(&watch{cluster: w.cluster, scope: s.scope, overlay: overlay, out: out}).run(ctx)
	})
}

// sink is how a watch writes to its store.
type sink struct {
	w *Watcher
	s *store
}

// replace takes a complete listing, and the reason why it will not be kept current, if there is one.
func (k sink) replace(ctx context.Context, items map[key]item, err error) {
	k.w.update(ctx, func() {
		for name := range k.s.items {
			if items[name] == nil {
				k.s.put(name, nil, k.w.stale)
			}
		}
		for name, it := range items {
			k.s.put(name, it, k.w.stale)
		}
		if !k.s.known {
			k.s.known = true
			for _, readers := range k.s.readers {
				maps.Copy(k.w.stale, readers)
			}
		}
		k.setError(err)
	})
}

// put takes one object's new state, which is nil if it is gone.
func (k sink) put(ctx context.Context, name key, it item) {
	k.w.update(ctx, func() { k.s.put(name, it, k.w.stale) })
}

func (k sink) fail(ctx context.Context, err error) {
	k.w.update(ctx, func() { k.setError(err) })
}

func (k sink) setError(err error) {
	awaited := !k.s.awaitedUntil.IsZero()
	overdue := awaited && !time.Now().Before(k.s.awaitedUntil)
	if overdue || (err == nil) != (k.s.err == nil) {
		k.w.announceChange()
	}
	k.s.err, k.s.awaitedUntil = err, time.Time{}
	if awaited {
		k.w.announceAnswer()
	}
}

// put stores or removes an item, and adds the entries that this may change to stale.
func (s *store) put(name key, it item, stale entrySet) {
	old := s.items[name]
	if reflect.DeepEqual(old, it) {
		return
	}
	if it == nil {
		delete(s.items, name)
	} else {
		s.items[name] = it
	}
	if s.entries != nil {
		stale[s.enter(name, it)] = struct{}{}
		return
	}
	maps.Copy(stale, s.readers[topic{key: name}])
	if old != nil {
		group := old.metadata().group
		removeFrom(s.groups, group, name)
		maps.Copy(stale, s.readers[groupTopic(group)])
	}
	if it != nil {
		group := it.metadata().group
		addTo(s.groups, group, name, it)
		maps.Copy(stale, s.readers[groupTopic(group)])
	}
}

func (s *store) enter(name key, it item) *entry {
	e := s.entries[name]
	if e == nil {
		e = &entry{feed: s.feed}
		s.entries[name] = e
	}
	if e.subject, _ = it.(subject); e.subject == nil {
		delete(s.entries, name)
	}
	return e
}

func addTo[G, K comparable, V any](index map[G]map[K]V, group G, k K, v V) {
	if index[group] == nil {
		index[group] = map[K]V{}
	}
	index[group][k] = v
}

func removeFrom[G, K comparable, V any](index map[G]map[K]V, group G, k K) {
	if delete(index[group], k); len(index[group]) == 0 {
		delete(index, group)
	}
}
