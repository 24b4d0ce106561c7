package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/controller"
)

// Restore is the answer of the restore command.
type Restore struct {
	// Applied is false if the restore was only planned.
	Applied bool           `json:"applied"`
	Frozen  bool           `json:"frozen"`
	Names   []RestoredName `json:"names"`
	// Gaps say where the history lacks entries, so that changes may stay that were to be undone.
	Gaps    []string       `json:"gaps"`
	Notes   []string       `json:"notes"`
	Errors  []string       `json:"errors"`
	Summary RestoreSummary `json:"summary"`
}

// RestoredName is the restore of one name in one zone.
type RestoredName struct {
	Name string `json:"name"`
	// Zone is null if the history has no change of the name.
	Zone   *Zone         `json:"zone"`
	Result RestoreResult `json:"result"`
	// Detail says why the name is refused or waiting.
	Detail string `json:"detail,omitempty"`
	// Undoes counts the changes that are undone. The first was made at UndoesFrom.
	Undoes     int       `json:"undoes"`
	UndoesFrom time.Time `json:"undoesFrom,omitzero"`
	Edits      []Edit    `json:"edits"`
	Warnings   []string  `json:"warnings"`
	// Notes say which changes are not undone.
	Notes []string `json:"notes"`
	// CallsOffDelete says that a delete was still to come, and that the pin keeps it from being made.
	CallsOffDelete bool `json:"callsOffDelete,omitempty"`
}

// RestoreResult says what has become of a name.
type RestoreResult string

const (
	planned   RestoreResult = "planned"
	restored  RestoreResult = "restored"
	waiting   RestoreResult = "waiting"
	unchanged RestoreResult = "unchanged"
	refused   RestoreResult = "refused"
)

// RestoreSummary counts the names with each result.
type RestoreSummary struct {
	Planned   int `json:"planned"`
	Restored  int `json:"restored"`
	Waiting   int `json:"waiting"`
	Unchanged int `json:"unchanged"`
	Refused   int `json:"refused"`
}

// NewRestore converts the plan or the result of a restore.
func NewRestore(restoration *controller.Restoration, applied bool) *Restore {
	r := &Restore{
		Applied: applied,
		Frozen:  restoration.Frozen,
		Names:   []RestoredName{},
		Gaps:    append([]string{}, restoration.Gaps...),
		Notes:   append([]string{}, restoration.Notes...),
		Errors:  []string{},
	}
	counters := map[RestoreResult]*int{
		planned:   &r.Summary.Planned,
		restored:  &r.Summary.Restored,
		waiting:   &r.Summary.Waiting,
		unchanged: &r.Summary.Unchanged,
		refused:   &r.Summary.Refused,
	}
	for i := range restoration.Names {
		name := newRestoredName(&restoration.Names[i], applied)
		r.Names = append(r.Names, name)
		*counters[name.Result]++
	}
	return r
}

func newRestoredName(n *controller.RestoredName, applied bool) RestoredName {
	name := RestoredName{
		Name:       string(n.Name),
		Undoes:     n.Undoes,
		UndoesFrom: n.UndoesFrom,
		Edits:      []Edit{},
		Warnings:   append([]string{}, n.Warnings...),
		Notes:      append([]string{}, n.Notes...),

		CallsOffDelete: n.CallsOffDelete,
	}
	if n.Zone.ID != "" {
		name.Zone = new(NewZone(n.Zone))
	}
	for i := range n.Records {
		name.Edits = append(name.Edits, newRecordEdit(&n.Records[i]))
	}
	switch {
	case n.Refusal != "":
		name.Result = refused
		name.Detail = n.Refusal
	case len(n.Records) == 0 && !n.CallsOffDelete:
		name.Result = unchanged
	case !applied:
		name.Result = planned
	case n.Written || len(n.Records) == 0:
		name.Result = restored
	default:
		name.Result = waiting
		name.Detail = n.Waiting
	}
	return name
}

// WriteText writes the restore for a person. Its last line is the summary.
func (r *Restore) WriteText(w io.Writer, color bool) error {
	p := &Printer{Color: color}
	for i := range r.Names {
		r.Names[i].print(p)
	}
	p.gaps(r.Gaps)
	p.Errors(r.Errors)
	p.Notes(r.notes())
	p.Heading(r.summaryLine())
	return p.Flush(w)
}

func (n *RestoredName) print(p *Printer) {
	heading := n.Name
	if n.Zone != nil {
		heading += " in " + n.Zone.String()
	}
	if (len(n.Edits) > 0 || n.CallsOffDelete) && n.Undoes > 0 {
		heading += ", undoing " + Count(n.Undoes, "change") + " from " + formatTime(n.UndoesFrom)
	}
	p.Heading(heading)
	p.Change("  ", Change{Name: n.Name, Edits: n.Edits})
	if n.CallsOffDelete {
		p.Linef(Plain, "  Its delete, which was still to come, is called off.")
	}
	for _, warning := range n.Warnings {
		p.Linef(Yellow, "  Warning: %s", warning)
	}
	switch n.Result {
	case refused:
		p.Linef(Red, "  ! Refused: %s", n.Detail)
	case waiting:
		p.Linef(Yellow, "  ! Not written yet: %s", n.Detail)
	case unchanged:
		p.Linef(Plain, "  It stays as it is.")
	}
	for _, note := range n.Notes {
		p.Linef(Plain, "  Note: %s", note)
	}
}

func (r *Restore) notes() []string {
	notes := slices.Clone(r.Notes)
	s := r.Summary
	if s.Planned+s.Restored+s.Waiting > 0 {
		notes = append(notes, "A restored name is pinned until an object's claim on it changes, or until zonekeel release NAME.")
	}
	if r.Frozen && s.Planned+s.Waiting > 0 {
		notes = append(notes, "Writes are frozen, so a restore is written only once the freeze has ended.")
	} else if s.Waiting > 0 {
		notes = append(notes, "The controller goes on trying to write the names that wait. zonekeel explain NAME shows how far it is.")
	}
	return notes
}

func (r *Restore) summaryLine() string {
	s := r.Summary
	line := "Nothing to restore"
	switch {
	case s.Planned > 0:
		line = "Plan: " + Count(s.Planned, "name") + " to restore"
	case s.Restored+s.Waiting > 0:
		line = "Restored " + Count(s.Restored, "name")
	}
	var rest []string
	mention := func(n int, what RestoreResult) {
		if n > 0 {
			rest = append(rest, fmt.Sprintf("%d %s", n, what))
		}
	}
	mention(s.Waiting, waiting)
	mention(s.Unchanged, unchanged)
	mention(s.Refused, refused)
	if len(rest) > 0 {
		line += "; " + strings.Join(rest, ", ")
	}
	return line + "."
}
