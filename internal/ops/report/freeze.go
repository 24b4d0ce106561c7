package report

import (
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/internal/state"
)

// Freeze says why nothing is written.
type Freeze struct {
	// Since and Reason are those of the command freeze. ByFlag is the flag --freeze. Both may be in force.
	Since  time.Time `json:"since,omitzero"`
	Reason string    `json:"reason,omitempty"`
	ByFlag bool      `json:"byFlag"`
}

// NewFreeze returns nil if the writes are not frozen.
func NewFreeze(status *controller.Status) *Freeze {
	if !status.Frozen {
		return nil
	}
	freeze := OrderedFreeze(status.Freeze)
	freeze.ByFlag = status.FrozenByFlag
	return freeze
}

// OrderedFreeze converts a freeze that a person has ordered.
func OrderedFreeze(f state.Freeze) *Freeze { return &Freeze{Since: f.At, Reason: f.Reason} }

// Sentence says since when and why the writes are frozen.
func (f *Freeze) Sentence() string {
	text := "Frozen"
	if !f.Since.IsZero() {
		text += " since " + formatTime(f.Since)
	}
	if f.Reason != "" {
		text += " (" + f.Reason + ")"
	}
	switch {
	case f.ByFlag && f.Since.IsZero():
		text += " by --freeze"
	case f.ByFlag:
		text += ", and by --freeze"
	}
	return text + "."
}

// Consequence says what the freeze does, and what ends it.
func (f *Freeze) Consequence() string {
	switch {
	case !f.ByFlag:
		return "Nothing is written until zonekeel unfreeze."
	case f.Since.IsZero():
		return "Nothing is written until that flag is removed."
	default:
		return "Nothing is written until zonekeel unfreeze, and until that flag is removed."
	}
}

// Notice returns [Freeze.Sentence] and [Freeze.Consequence].
func (f *Freeze) Notice() string { return f.Sentence() + " " + f.Consequence() }

// freeze adds a paragraph about the freeze, if there is one.
func (p *Printer) freeze(f *Freeze) {
	if f != nil {
		p.Gap()
		p.Linef(Yellow, "%s", f.Notice())
	}
}
