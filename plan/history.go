package plan

import (
	"encoding/json"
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
	return json.Unmarshal(data, &h.zone)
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

// KeptSince returns when the oldest record that is kept with no object to vouch for it was first
// seen so, or the zero time.
func (h History) KeptSince() time.Time {
	return wait.Earliest(slices.Collect(maps.Values(h.zone.Kept))...)
}
