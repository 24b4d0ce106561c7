package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// History is what the plans of one zone remember: since when names have been pending or unclaimed,
// and what has been deleted or held. The zero value is a fresh start. A History is never modified.
// It can be stored as JSON, whose fields are not part of the API.
type History struct {
	zone history.Zone
}

// MarshalJSON implements [json.Marshaler].
func (h History) MarshalJSON() ([]byte, error) { return json.Marshal(h.zone) }

// UnmarshalJSON implements [json.Unmarshaler].
func (h *History) UnmarshalJSON(data []byte) error {
	h.zone = history.Zone{}
	if err := json.Unmarshal(data, &h.zone); err != nil {
		return err
	}
	for name, p := range h.zone.Pins {
		isElsewhere := func(r history.PinnedRecord) bool { return r.Set.Name != name }
		if p == nil || slices.ContainsFunc(p.Records, isElsewhere) {
			return fmt.Errorf("the pin of %s does not describe that name", name)
		}
	}
	return nil
}

// Equal reports whether a history that derives from this one remembers the same.
func (h History) Equal(other History) bool {
	a, b := &h.zone, &other.zone
	sameClocks := maps.Equal(a.Waiting, b.Waiting) && maps.Equal(a.Kept, b.Kept) &&
		maps.Equal(a.Unclaimed, b.Unclaimed) && maps.Equal(a.Surplus, b.Surplus) && maps.Equal(a.Vacant, b.Vacant)
	sameDeletes := maps.Equal(a.Deletes, b.Deletes) && maps.Equal(a.Deleted, b.Deleted) && maps.Equal(a.Retained, b.Retained)
	sameRest := maps.Equal(a.Dormant, b.Dormant) && maps.Equal(a.OursWhileTaking, b.OursWhileTaking) && maps.Equal(a.Pins, b.Pins)
	return sameClocks && sameDeletes && sameRest && maps.Equal(a.Early, b.Early)
}

// Merge returns a history that also has all that makes another, of the same zone, cautious: its
// holds, pins, recent deletes and handovers. It takes none of its releases and clocks, and undoes no release.
func (h History) Merge(other History) History {
	z := &h.zone
	z.Deletes = union(z.Deletes, nil)
	for key, d := range other.zone.Deletes {
		ours, known := z.Deletes[key]
		if d.Hold != history.NotHeld && !ours.Released || !known && d.Planned != "" && !d.Released {
			z.Deletes[key] = d
		}
	}
	z.Dormant = union(other.zone.Dormant, z.Dormant)
	z.Deleted = union(other.zone.Deleted, z.Deleted)
	z.OursWhileTaking = union(other.zone.OursWhileTaking, z.OursWhileTaking)
	z.Pins = union(other.zone.Pins, z.Pins)
	z.Early = union(other.zone.Early, z.Early)
	return h
}

// union returns a new map, in which the entries of the second replace those of the first.
func union[M ~map[K]V, K comparable, V any](first, second M) M {
	all := make(M, len(first)+len(second))
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// next returns the history after a plan. The gate has supplied the fields about deletes.
func (h History) next(fromGate history.Zone, waiting, oursWhileTaking []history.Key, verdicts []endpoint.Verdict, now time.Time) History {
	next := fromGate
	next.Waiting = h.zone.Waiting.Next(waiting, now)
	next.OursWhileTaking = map[history.Key]bool{}
	for _, key := range oursWhileTaking {
		next.OursWhileTaking[key] = true
	}
	var kept []history.Key
	for i := range verdicts {
		if verdicts[i].Kept {
			kept = append(kept, history.Key{Name: verdicts[i].Name})
		}
	}
	next.Kept = h.zone.Kept.Next(kept, now)
	return History{zone: next}
}

// Names returns the names that the history says anything about, in no order. Every plan has to cover them.
func (h History) Names() []endpoint.Name {
	names := h.zone.RememberedNames()
	for key := range h.zone.Early {
		names[key.Name] = true
	}
	return slices.Collect(maps.Keys(names))
}

// Held returns, sorted, the names whose deletes wait for [History.Release].
func (h History) Held() []endpoint.Name {
	return h.namesHeld(history.ByGuard, history.BySecondWriter)
}

// Returned returns those of the held names that came back after we had deleted them.
func (h History) Returned() []endpoint.Name {
	return h.namesHeld(history.BySecondWriter)
}

func (h History) namesHeld(by ...history.Hold) []endpoint.Name {
	var names []endpoint.Name
	for key, d := range h.zone.Deletes {
		if slices.Contains(by, d.Hold) {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Release returns a history in which those of the names that are held may be deleted.
func (h History) Release(names []endpoint.Name) History {
	names = slices.Sorted(slices.Values(names))
	h.zone.Deletes = maps.Clone(h.zone.Deletes)
	for key, d := range h.zone.Deletes {
		if _, named := slices.BinarySearch(names, key.Name); named && d.Hold != history.NotHeld {
			d.Hold = history.NotHeld
			d.Released = true
			h.zone.Deletes[key] = d
		}
	}
	return h
}

// Retained returns, sorted, the names with a record that only its marker keeps, until [History.ReleaseNamed].
func (h History) Retained() []endpoint.Name {
	var names []endpoint.Name
	for key, released := range h.zone.Retained {
		if !released {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReleaseNamed is [History.Release] for names that a person has spelt out. It also ends their pins,
// and lets go of their retained records.
func (h History) ReleaseNamed(names []endpoint.Name) History {
	h = h.Release(names)
	named := map[endpoint.Name]bool{}
	for _, name := range names {
		named[name] = true
	}
	h.zone.Retained = maps.Clone(h.zone.Retained)
	for key := range h.zone.Retained {
		h.zone.Retained[key] = h.zone.Retained[key] || named[key.Name]
	}
	h.zone.Pins = maps.Clone(h.zone.Pins)
	maps.DeleteFunc(h.zone.Pins, func(name endpoint.Name, _ *history.Pin) bool { return named[name] })
	return h
}

// KeptSince returns when the oldest record that is kept with no object to vouch for it was first
// seen so, or the zero time.
func (h History) KeptSince() time.Time {
	return wait.Earliest(slices.Collect(maps.Values(h.zone.Kept))...)
}
