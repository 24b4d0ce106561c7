// Package registry records ownership in TXT records, called markers, that external-dns can read
// and write too.
//
// It joins a provider's view of the zones to the rules about markers. [Registry.Records] gives a
// plan each zone with its markers, and [Registry.Compile] turns the plan's changes into writes in
// which a record and its marker travel together.
package registry

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/zoneindex"
	"github.com/zonekeel/zonekeel/provider"
)

// Options configure the markers. They mean what external-dns's --txt-* flags mean.
type Options struct {
	OwnerID string
	// Prefix or Suffix goes around the first label of a marker's name, and may hold "%{record_type}".
	Prefix, Suffix string
	// WildcardReplacement stands for "*" in a marker's name.
	WildcardReplacement string
	// AESKey is 32 bytes, raw or in base64. With a key, encrypted markers are read.
	AESKey string
	// Encrypt makes new markers encrypted.
	Encrypt bool
}

// Registry is a view of a [provider.Memory] that knows about markers. Calls for different zones may
// run at once; those for one zone may not.
type Registry struct {
	memory *provider.Memory
	format *ownership.Format
	// revisions supplies each [endpoint.NameState.Revision].
	revisions atomic.Uint64

	mu      sync.Mutex
	indexes map[string]index
}

// index is the memory's view of a zone at one revision, with its markers listed by name. It shares
// the memory's record sets.
type index struct {
	revision provider.Revision
	state    *endpoint.ZoneState
}

// NewTXT returns a registry that keeps ownership in TXT records.
func NewTXT(memory *provider.Memory, opts Options) (*Registry, error) {
	format, err := ownership.NewFormat(ownership.Options(opts))
	if err != nil {
		return nil, err
	}
	return &Registry{memory: memory, format: format, indexes: map[string]index{}}, nil
}

// NewNoop returns a registry that neither reads nor writes markers.
func NewNoop(memory *provider.Memory) *Registry {
	return &Registry{memory: memory, indexes: map[string]index{}}
}

// OwnerID returns the owner that the registry's markers name, or "" if it has no markers.
func (r *Registry) OwnerID() string { return r.format.OwnerID() }

// NewIndex returns an index of the zone for a controller. Unlike [Registry.Records], it holds only the names that matter to a plan.
func (r *Registry) NewIndex(zone endpoint.Zone) *zoneindex.Index {
	return zoneindex.New(r.memory, r.format, zone)
}

// Records returns what a ready zone is remembered to hold. It sends no request, and its cost
// follows what changed. The state is valid until the next call for that zone.
func (r *Registry) Records(zone endpoint.Zone) *endpoint.ZoneState {
	view := r.memory.View(zone.ID)
	previous := r.indexOf(zone.ID)
	delta := view.Since(previous.revision)
	state := previous.state
	if delta.Whole {
		state = &endpoint.ZoneState{
			Names:        make(map[endpoint.Name]endpoint.NameState, len(delta.Updates)),
			OwnerID:      r.OwnerID(),
			Capabilities: view.Capabilities(),
		}
	}
	for _, update := range delta.Updates {
		r.format.Index(state, zone.Name, update.Name, update.Sets, r.revisions.Add(1))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.indexes[zone.ID] = index{revision: delta.Revision, state: state}
	return state
}

func (r *Registry) indexOf(zoneID string) index {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.indexes[zoneID]
}

// Forget frees what is kept for a zone that is gone.
func (r *Registry) Forget(zoneID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.indexes, zoneID)
}

// Compile returns a write for each of the changes, which were planned on the zone's latest
// [Registry.Records]. It sends nothing.
func (r *Registry) Compile(zone endpoint.Zone, changes []endpoint.Change) []endpoint.Write {
	fits := func(edits []endpoint.Edit) bool { return r.memory.Fits(zone.ID, edits) }
	return ownership.Compile(r.format, zone, r.indexOf(zone.ID).state, changes, fits)
}

// Apply compiles the changes, sends them, and returns a result for each. passBegan is the start of the pass.
func (r *Registry) Apply(ctx context.Context, zone endpoint.Zone, changes []endpoint.Change, passBegan time.Time) []endpoint.Result {
	return r.memory.Send(ctx, zone.ID, r.Compile(zone, changes), passBegan, nil)
}
