package mailbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/wait"
)

const (
	version = 1
	// partBytes is the most that a letter carries, and documentBytes the most that all may come to in JSON.
	partBytes     = 192 << 10
	documentBytes = 900 << 10
)

var (
	errMoved = errors.New("someone else has changed the letter")
	errFull  = errors.New("too many commands are on their way")
)

// stage says how far a letter has come. The package's documentation explains each.
type stage string

const (
	absent      stage = ""
	asked       stage = "asked"
	offered     stage = "offered"
	confirmed   stage = "confirmed"
	taken       stage = "taken"
	answered    stage = "answered"
	collected   stage = "collected"
	interrupted stage = "interrupted"
)

// letter is one request on its way. The zero value stands for one that the document does not have.
type letter struct {
	Stage stage `json:"stage"`
	// Turn counts the writes of the letter.
	Turn int `json:"turn"`
	// Leader is the process that has made the latest offer.
	Leader string `json:"leader,omitempty"`
	// Data is the request until it is taken, and then a part of the answer. More says that a further part follows.
	Data []byte `json:"data,omitempty"`
	More bool   `json:"more,omitempty"`
}

// next returns the letter at a further stage.
func (l letter) next(s stage, data []byte) letter {
	return letter{Stage: s, Turn: l.Turn + 1, Leader: l.Leader, Data: data}
}

func (l letter) is(other letter) bool {
	return l.Stage == other.Stage && l.Turn == other.Turn && l.Leader == other.Leader
}

// isOpen reports whether the letter waits to be taken.
func (l letter) isOpen() bool { return l.Stage == asked || l.Stage == offered || l.Stage == confirmed }

// document has the letters by their ids.
type document struct {
	Version  int               `json:"version"`
	Letters  map[string]letter `json:"letters"`
	revision string
}

func read(ctx context.Context, store state.Store) (document, error) {
	stored, err := store.Get(ctx, state.CommandsName)
	if err != nil {
		return document{}, err
	}
	var d document
	err = json.Unmarshal([]byte(stored.Header), &d)
	if err != nil || d.Version != version || d.Letters == nil {
		d = document{Version: version, Letters: map[string]letter{}}
	}
	d.revision = stored.Revision
	return d, nil
}

// slot is the place of one letter in the document.
type slot struct {
	store state.Store
	id    string
}

func (s slot) read(ctx context.Context) (letter, error) {
	d, err := read(ctx, s.store)
	return d.Letters[s.id], err
}

// move replaces a letter, or removes it if to is the zero value. It fails with [errMoved] if the
// letter is no longer from. Other failures are tried again until ctx ends, unless access is denied.
func (s slot) move(ctx context.Context, from, to letter) error {
	began := time.Now()
	var failure error
	for {
		err := s.tryMove(ctx, from, to)
		if err == nil || errors.Is(err, errMoved) || errors.Is(err, state.ErrDenied) {
			return err
		}
		// An attempt that the end of ctx cut short says less about the cause than an earlier one.
		if failure == nil || ctx.Err() == nil {
			failure = err
		}
		if pause(ctx, began) != nil {
			return failure
		}
	}
}

func (s slot) tryMove(ctx context.Context, from, to letter) error {
	d, err := read(ctx, s.store)
	if err != nil {
		return err
	}
	current := d.Letters[s.id]
	switch {
	case to.Stage != absent && current.is(to):
		return nil // The reply to an earlier attempt was lost.
	case !current.is(from):
		return errMoved
	case to.Stage == absent:
		delete(d.Letters, s.id)
	default:
		d.Letters[s.id] = to
	}
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	if len(text) > documentBytes && len(to.Data) > len(from.Data) {
		return fmt.Errorf("%s is full: %w", s.store.Describe(state.CommandsName), errFull)
	}
	_, err = s.store.Put(ctx, state.CommandsName, state.Document{Revision: d.revision, Header: string(text)})
	return err
}

// awaitChange returns the letter once it is no longer last. It waits out failures until ctx ends, unless access is denied.
func (s slot) awaitChange(ctx context.Context, last letter) (letter, error) {
	began := time.Now()
	var failure error
	for pause(ctx, began) == nil {
		current, err := s.read(ctx)
		switch {
		case errors.Is(err, state.ErrDenied):
			return last, err
		case err == nil && !current.is(last):
			return current, nil
		case ctx.Err() == nil:
			failure = err
		}
	}
	if failure != nil {
		return last, failure
	}
	return last, ctx.Err()
}

// pause waits between two requests, the longer the more time has passed since the first. Its
// random part keeps two writers from colliding again.
func pause(ctx context.Context, began time.Time) error {
	d := min(10*time.Millisecond+time.Since(began)/4, 400*time.Millisecond)
	return wait.Sleep(ctx, d+rand.N(d/2))
}
