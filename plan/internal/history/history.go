// Package history has what the plans of one zone must remember in order to be safe. It is plain
// data, and its JSON is part of the stored state's format, which every later release must read. A
// plan reads the previous history and builds a new one.
package history

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Zone is the history of one zone. The zero value is a fresh start. Each field says which parts of
// its keys are set.
type Zone struct {
	// Waiting says since when an object has had no address. The key has its resource and, if the
	// clock is for one record, that record's name and set identifier.
	Waiting Clocks `json:"waiting,omitempty"`
	// Kept says since when a name has had a record that no object vouches for.
	Kept Clocks `json:"kept,omitempty"`
	// Unclaimed says since when no object has asked for a name, set identifier and type.
	Unclaimed Clocks `json:"unclaimed,omitempty"`
	// Surplus says since when a name that stays has left a set identifier and type behind, or
	// has stopped asking to take them from another owner.
	Surplus Clocks `json:"surplus,omitempty"`
	// Vacant says since when the holder of a name, set identifier and type has been gone, where
	// another namespace waits for it. The key has that holder's resource too.
	Vacant Clocks `json:"vacant,omitempty"`
	// Deletes are the deletes that are to come, by name and set identifier.
	Deletes map[Key]Delete `json:"deletes,omitempty"`
	// Dormant are the holds of records that are not ours to delete at the moment, as under a mistaken
	// owner id or prefix. They count again if the records become so. The keys are those of Deletes.
	Dormant map[Key]Delete `json:"dormant,omitempty"`
	// Deleted are the recent deletes that have been made, by name and set identifier.
	Deleted map[Key]Deleted `json:"deleted,omitempty"`
	// OursWhileTaking has each name, set identifier and type that was ours while its object had a
	// take-from annotation. If the other owner takes it back, the same annotation does not take it again.
	OursWhileTaking map[Key]bool `json:"oursWhileTaking,omitempty"`
	// Retained has each name, set identifier and type that only its marker's retain label keeps. The
	// value says that a person has released it.
	Retained map[Key]bool `json:"retained,omitempty"`
	Pins     Pins         `json:"pins,omitempty"`
	// Early has each name whose early write matters to the first plan of the whole zone, or to later ones.
	Early map[Key]EarlyWrite `json:"early,omitempty"`
}

// EarlyWrite is what was planned at a name before the zone's listing had ended.
type EarlyWrite struct {
	// NewName says that no record was ours there. The guard must not count it among those that the zone had.
	NewName bool `json:"newName,omitempty"`
	// NewAlias says that it got an alias, which may lack a marker that the whole zone calls for.
	NewAlias bool `json:"newAlias,omitempty"`
}

// RememberedNames returns the names that have a clock, a delete, a handover, a retained record or a pin.
func (z *Zone) RememberedNames() map[endpoint.Name]bool {
	names := map[endpoint.Name]bool{}
	for _, keys := range []iter.Seq[Key]{
		maps.Keys(z.Waiting), maps.Keys(z.Kept), maps.Keys(z.Unclaimed), maps.Keys(z.Surplus), maps.Keys(z.Vacant),
		maps.Keys(z.Deletes), maps.Keys(z.Dormant), maps.Keys(z.Deleted), maps.Keys(z.OursWhileTaking), maps.Keys(z.Retained),
	} {
		for key := range keys {
			names[key.Name] = true
		}
	}
	for name := range z.Pins {
		names[name] = true
	}
	delete(names, "") // Some clocks are for an object.
	return names
}

// Key says what an entry of the history is about.
type Key struct {
	Name          endpoint.Name
	SetIdentifier string
	Type          endpoint.Type
	Resource      string
}

// CompareNames orders keys by their names.
func CompareNames(a, b Key) int { return cmp.Compare(a.Name, b.Name) }

// MarshalText lets a Key be that of a JSON object.
func (k Key) MarshalText() ([]byte, error) {
	return json.Marshal([4]string{string(k.Name), k.SetIdentifier, string(k.Type), k.Resource})
}

// UnmarshalText reverses [Key.MarshalText].
func (k *Key) UnmarshalText(text []byte) error {
	var parts [4]string
	err := json.Unmarshal(text, &parts)
	*k = Key{Name: endpoint.Name(parts[0]), SetIdentifier: parts[1], Type: endpoint.Type(parts[2]), Resource: parts[3]}
	return err
}

// Clocks say since when something has been so.
type Clocks map[Key]time.Time

// Since returns when a clock started, or now if it is not running.
func (c Clocks) Since(key Key, now time.Time) time.Time {
	if since, running := c[key]; running {
		return since
	}
	return now
}

// Next returns clocks in which those with the given keys run on or start now. All others stop.
func (c Clocks) Next(keys []Key, now time.Time) Clocks {
	next := make(Clocks, len(keys))
	for _, key := range keys {
		next[key] = c.Since(key, now)
	}
	return next
}

// Delete is the state of records that no object asks for.
type Delete struct {
	// Resource is the object that held them.
	Resource string `json:"resource,omitempty"`
	Hold     Hold   `json:"hold,omitempty"`
	// Released says that a person has approved the delete.
	Released bool `json:"released,omitempty"`
	// Planned is the type of one of the records, once its delete has been planned.
	Planned endpoint.Type `json:"planned,omitempty"`
	// HandsBack says that what has been planned is to hand the records back instead.
	HandsBack bool `json:"handsBack,omitempty"`
}

// Hold says why a delete waits for a person.
type Hold string

// The holds.
const (
	NotHeld Hold = ""
	// ByGuard means that too many names were to go at once.
	ByGuard Hold = "guard"
	// BySecondWriter means that the name came back after we had deleted it.
	BySecondWriter Hold = "second-writer"
)

// Deleted is a delete that has been made.
type Deleted struct {
	At   time.Time     `json:"at"`
	Type endpoint.Type `json:"type"`
	// Guarded says that it counts towards the guard.
	Guarded bool `json:"guarded,omitempty"`
	// Watched says that the record's return would point to a second writer.
	Watched bool `json:"watched,omitempty"`
}
