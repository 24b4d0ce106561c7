package kube

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Scope is a collection in one namespace, or in all if that is empty.
type Scope struct {
	Collection *Collection
	Namespace  string
}

// String names the scope in messages.
func (s Scope) String() string {
	if s.Namespace == "" {
		return s.Collection.String()
	}
	return s.Collection.String() + " in namespace " + s.Namespace
}

// Status says how far a store can be trusted.
type Status struct {
	// Listed says that the store has held a complete list at some time.
	Listed bool
	// Answered is false until the first list and the first watch have succeeded or failed.
	Answered bool
	// Err says why the store is not kept current. It is nil if nothing is known to be wrong.
	Err error
	// JustListed says that the list succeeded, and that Err is about the watch that followed it.
	JustListed bool
	// ProvenAt is the latest time as of which the store is known to be current, or the zero time.
	ProvenAt time.Time
	// Fallback says that the items come from [Collection.Fallback].
	Fallback bool
}

// Unreliable reports that the store has failed, so nothing may be concluded from its items.
func (s Status) Unreliable() bool { return s.Err != nil && !s.JustListed }

// Hooks tie a store to the code that reads it.
type Hooks struct {
	// Update makes a change to the store under the lock that guards it, unless ctx has ended.
	Update func(ctx context.Context, change func())
	// ItemChanged and StatusChanged are called during such a change. They may call no method of the
	// Follower except [Follower.RequestProof]. The revision is the object's resource version as a
	// number, or 0 if it has none. It is only a hint at which objects changed last.
	ItemChanged   func(key Key, before, after Trimmed, revision uint64)
	StatusChanged func(before Status)
}

// Store holds the last known items of a scope. Every use of it needs the lock that [Hooks.Update] takes.
type Store struct {
	Scope
	Status
	// Follower is nil if there are only manifests.
	Follower *Follower
	// Stop ends the filling of the store.
	Stop context.CancelFunc

	hooks Hooks
	items map[Key]Trimmed
	// groups is empty unless the collection has a GroupOf.
	groups map[string]map[Key]Trimmed
}

// NewStore returns an empty store.
func NewStore(scope Scope, hooks Hooks) *Store {
	return &Store{Scope: scope, Stop: func() {}, hooks: hooks, items: map[Key]Trimmed{}, groups: map[string]map[Key]Trimmed{}}
}

// Fill starts to fill the store in the background, in place of any earlier Fill, until ctx ends. It
// lays the manifests over the cluster, or reads them alone if cluster is nil.
func (s *Store) Fill(ctx context.Context, cluster *Client, manifests Manifests) {
	s.Stop()
	ctx, s.Stop = context.WithCancel(ctx)
	s.Answered = false
	f := &filler{ctx: ctx, store: s, overlay: newOverlay(s.Scope, manifests)}
	if cluster != nil {
		s.Follower = follow(ctx, cluster, f)
		return
	}
	go func() {
		f.replace(nil)
		f.report(Status{Answered: true})
	}()
}

// Get returns an item, or nil.
func (s *Store) Get(key Key) Item { return s.items[key].Item }

// Group returns the items of a group, sorted by name. If the collection has no groups, it returns all items.
func (s *Store) Group(group string) []Item {
	members := s.items
	if s.Collection.GroupOf != nil {
		members = s.groups[group]
	}
	keys := slices.AppendSeq(make([]Key, 0, len(members)), maps.Keys(members))
	slices.SortFunc(keys, func(a, b Key) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Namespace, b.Namespace))
	})
	items := make([]Item, len(keys))
	for i, key := range keys {
		items[i] = members[key].Item
	}
	return items
}

// put stores or removes an item.
func (s *Store) put(o keyed) {
	key, after := o.key, o.trimmed
	before := s.items[key]
	if before.Group == after.Group && reflect.DeepEqual(before.Item, after.Item) {
		return
	}
	delete(s.items, key)
	delete(s.groups[before.Group], key)
	if len(s.groups[before.Group]) == 0 {
		delete(s.groups, before.Group)
	}
	if after.Item != nil {
		s.items[key] = after
	}
	if after.Item != nil && s.Collection.GroupOf != nil {
		if s.groups[after.Group] == nil {
			s.groups[after.Group] = map[Key]Trimmed{}
		}
		s.groups[after.Group][key] = after
	}
	s.hooks.ItemChanged(key, before, after, o.revision)
}

// filler makes the writes of one call of [Store.Fill]. Its methods are called one at a time.
type filler struct {
	// ctx ends when the store is stopped or filled anew. Nothing is written after that.
	ctx     context.Context
	store   *Store
	overlay overlay
	// replaced says that replace has been called.
	replaced bool
}

// keyed is a trimmed object with its key.
type keyed struct {
	key     Key
	trimmed Trimmed
	// revision is for [Hooks.ItemChanged].
	revision uint64
}

// replace makes the store hold the objects in the pages of a list, and the manifests that are not among them.
func (f *filler) replace(pages [][]keyed) {
	size := len(f.overlay.manifests)
	for _, page := range pages {
		size += len(page)
	}
	items := make(map[Key]keyed, size)
	for key := range f.overlay.manifests {
		items[key] = keyed{key: key, trimmed: f.overlay.over(key, nil)}
	}
	for _, page := range pages {
		for _, o := range page {
			if o.trimmed.Item != nil {
				items[o.key] = o
			} else {
				delete(items, o.key)
			}
		}
	}
	f.replaced = true
	s := f.store
	s.hooks.Update(f.ctx, func() {
		for key := range s.items {
			if items[key].trimmed.Item == nil {
				s.put(keyed{key: key})
			}
		}
		for _, o := range items {
			s.put(o)
		}
		before := s.Status
		s.Listed = true
		s.hooks.StatusChanged(before)
	})
}

func (f *filler) put(o keyed) {
	f.store.hooks.Update(f.ctx, func() { f.store.put(o) })
}

// report takes a Follower's status. A store that is filled anew keeps its proof until there is a
// newer one, and its error until there is an answer.
func (f *filler) report(status Status) {
	s := f.store
	if status.Err != nil && !f.replaced && len(f.overlay.manifests) > 0 && s.Collection.ManifestsSuffice {
		f.replace(nil)
	}
	s.hooks.Update(f.ctx, func() {
		before := s.Status
		s.Fallback = status.Fallback
		if status.ProvenAt.After(s.ProvenAt) {
			s.ProvenAt = status.ProvenAt
		}
		if status.Answered {
			s.Answered = true
			s.Err = status.Err
			s.JustListed = status.JustListed
		}
		s.hooks.StatusChanged(before)
	})
}
