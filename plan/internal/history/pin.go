package history

import (
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Pins has the names that have been restored.
type Pins map[endpoint.Name]*Pin

// Pin is what a restored name is to hold, whatever its claims ask for. It is never modified.
type Pin struct {
	At time.Time `json:"at"`
	// UndoesFrom is the time of the earliest write that it undoes.
	UndoesFrom time.Time `json:"undoesFrom,omitzero"`
	// Unwritten says that no plan has found its records in the zone yet.
	Unwritten bool `json:"unwritten,omitempty"`
	// Records are all of our records at the name. There are none if its creation was undone.
	Records []PinnedRecord `json:"records,omitempty"`
	// Claims are those that the name had when it was restored. The pin ends when they change.
	Claims []Fingerprint `json:"claims,omitempty"`
	// Unseen are the resource prefixes of the sources that have been unreadable ever since, so that
	// their claims may be missing.
	Unseen []string `json:"unseen,omitempty"`
}

// PinnedRecord is a record set, with what its marker is to say.
type PinnedRecord struct {
	Set    endpoint.RecordSet `json:"set"`
	Holder string             `json:"holder,omitempty"`
	Labels []endpoint.Label   `json:"labels,omitempty"`
}

// Fingerprint stands for all that one claim asks for.
type Fingerprint struct {
	Resource string `json:"resource"`
	Digest   string `json:"digest"`
}
