package state

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
)

// Store holds the documents of one deployment. It is safe for concurrent use.
type Store interface {
	// Get returns a document. One that does not exist is the zero value, and no error.
	Get(ctx context.Context, name string) (Document, error)
	// Put replaces the document whose revision d has, or creates one if d has none. It returns the
	// new revision. If the store holds another revision, the error wraps [ErrConflict].
	Put(ctx context.Context, name string, d Document) (revision string, err error)
	// Describe tells a person where a document is, as in "ConfigMap dns/zonekeel-state".
	Describe(name string) string
}

// Document is one stored value. Header and Body together must stay below 1 MB.
type Document struct {
	Revision string
	Header   string
	Body     []byte
}

// Exists reports whether the store had the document.
func (d Document) Exists() bool { return d.Revision != "" }

var (
	// ErrConflict says that a document has changed since it was read.
	ErrConflict = errors.New("someone else has changed it")
	// ErrDenied says that the store cannot be used until a person grants a permission, or creates its namespace.
	ErrDenied = errors.New("access is denied")
)

// The names of the documents.
const (
	freezeName  = "freeze"
	zonesName   = "state"
	journalName = "journal"
	// CommandsName is the document through which commands reach the leader.
	CommandsName = "commands"
)

// Names lists every document that a store may be asked for.
func Names() []string {
	names := []string{CommandsName, freezeName, zonesName}
	for i := range 2 * partsPerBank {
		names = append(names, numbered(zonesName, i))
	}
	names = append(names, journalName)
	for i := range archives {
		names = append(names, numbered(journalName, i))
	}
	return names
}

// InUse reports whether a controller has ever stored its state in the store.
func InUse(ctx context.Context, store Store) (bool, error) {
	stored, err := store.Get(ctx, zonesName)
	return stored.Exists(), err
}

func numbered(name string, index int) string { return name + "-" + strconv.Itoa(index+1) }

// Forgotten says what is lost where the only store is a [Memory].
const Forgotten = "A restart or a change of leader forgets held deletes, releases, pins, the freeze, " +
	"the guard's window, the grace and delay clocks, signs of a second writer, and the history."

// Memory is a [Store] that ends with its process. The zero value is empty.
type Memory struct {
	mu        sync.Mutex
	documents map[string]Document
	writes    int
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, name string) (Document, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.documents[name], nil
}

// Put implements [Store].
func (m *Memory) Put(_ context.Context, name string, d Document) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if d.Revision != m.documents[name].Revision {
		return "", fmt.Errorf("write %s: %w", m.Describe(name), ErrConflict)
	}
	if m.documents == nil {
		m.documents = map[string]Document{}
	}
	m.writes++
	d.Revision = strconv.Itoa(m.writes)
	m.documents[name] = d
	return d.Revision, nil
}

// Describe implements [Store].
func (*Memory) Describe(name string) string { return "the " + name + " in memory" }
