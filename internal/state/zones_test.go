package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var (
	start     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	errBroken = errors.New("the store is broken")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// flaky is a store that takes only so many more writes, and refuses what a ConfigMap could not hold.
type flaky struct {
	Memory
	writesLeft int
	// beforeGet, if set, runs once before that document is read.
	beforeGet map[string]func()
}

func newFlaky() *flaky { return &flaky{writesLeft: 1 << 30} }

func (f *flaky) Get(ctx context.Context, name string) (Document, error) {
	if hook := f.beforeGet[name]; hook != nil {
		delete(f.beforeGet, name)
		hook()
	}
	return f.Memory.Get(ctx, name)
}

func (f *flaky) Put(ctx context.Context, name string, d Document) (string, error) {
	if len(d.Header)+len(d.Body) > 1<<20 {
		return "", fmt.Errorf("%s is too large", name)
	}
	if f.writesLeft <= 0 {
		return "", errBroken
	}
	f.writesLeft--
	return f.Memory.Put(ctx, name, d)
}

func edit(store Store, name string, change func(*Document)) {
	d := must(store.Get(context.Background(), name))
	change(&d)
	must(store.Put(context.Background(), name, d))
}

// noise returns zones that take about so many bytes even when they are compressed.
func noise(seed byte, size int) map[string]Zone {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(random)
	return map[string]Zone{"Z1": {History: must(json.Marshal(random))}}
}

func TestACrashLeavesTheOldStateOrTheNew(t *testing.T) {
	store := newFlaky()
	stored := must(WriteZones(t.Context(), store, Zones{ByID: noise(0, 2<<20)}))
	for round := range byte(3) {
		next := stored
		next.ByID = noise(round+1, 2<<20)
		for writes := 0; ; writes++ {
			store.writesLeft = writes
			written, err := WriteZones(t.Context(), store, next)
			if err == nil {
				stored = written
			}
			read := must(ReadZones(t.Context(), store, Zones{}))
			if !read.ByID["Z1"].Equal(stored.ByID["Z1"]) {
				t.Fatalf("round %d, after %d writes and the error %v: the store holds something else", round, writes, err)
			}
			if err == nil {
				break
			}
		}
	}
}

func TestAnOutdatedWriterDamagesNothing(t *testing.T) {
	for _, size := range []int{10, 2 << 20} {
		store := newFlaky()
		read := must(WriteZones(t.Context(), store, Zones{ByID: noise(0, size)}))
		read.ByID = noise(1, size)
		must(WriteZones(t.Context(), store, read))
		read.ByID = noise(2, size)
		if _, err := WriteZones(t.Context(), store, read); !errors.Is(err, ErrConflict) {
			t.Errorf("%d bytes: got %v, want a conflict", size, err)
		}
		if !must(ReadZones(t.Context(), store, Zones{})).ByID["Z1"].Equal(noise(1, size)["Z1"]) {
			t.Errorf("%d bytes: the first writer's state is lost", size)
		}
	}
}

func TestAReaderStartsOverWhenThePartsAreReplaced(t *testing.T) {
	store := newFlaky()
	stored := must(WriteZones(t.Context(), store, Zones{ByID: noise(0, 1<<20)}))
	store.beforeGet = map[string]func(){"state-1": func() {
		for seed := range byte(2) {
			stored.ByID = noise(seed+1, 1<<20)
			stored = must(WriteZones(t.Context(), store, stored))
		}
	}}
	if !must(ReadZones(t.Context(), store, Zones{})).ByID["Z1"].Equal(noise(2, 1<<20)["Z1"]) {
		t.Error("the reader did not get the latest state")
	}
}

func TestStateThatIsTooLargeSaysWhatToDo(t *testing.T) {
	_, err := WriteZones(t.Context(), newFlaky(), Zones{ByID: noise(0, 9<<20)})
	if err == nil || !strings.Contains(err.Error(), "--state=off") {
		t.Errorf("got %v", err)
	}
}

func TestUnreadableStateIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		document string
		change   func(*Document)
		want     string
	}{
		"no header":       {"state", func(d *Document) { d.Header = "" }, "is damaged"},
		"a cut header":    {"state", func(d *Document) { d.Header = d.Header[:20] }, "is damaged"},
		"no body":         {"state", func(d *Document) { d.Body = nil }, "checksum"},
		"only a version":  {"state", func(d *Document) { d.Header, d.Body = `{"version":1}`, nil }, "is damaged"},
		"an altered part": {"state-1", func(d *Document) { d.Body = d.Body[1:] }, "is damaged"},
		"a newer format":  {"state", func(d *Document) { d.Header = `{"version":2,"parts":7}` }, "has format 2"},
	} {
		store := newFlaky()
		must(WriteZones(t.Context(), store, Zones{ByID: noise(0, 1<<20)}))
		edit(store, c.document, c.change)
		if _, err := ReadZones(t.Context(), store, Zones{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestFreezeReplacesADamagedDocumentButNotANewerOne(t *testing.T) {
	store := newFlaky()
	freeze := Freeze{}.Again("incident", start).Again("", start.Add(time.Hour))
	must(store.Put(t.Context(), "freeze", Document{Header: "{"}))
	must(WriteFreeze(t.Context(), store, freeze))
	if got, _, err := ReadFreeze(t.Context(), store); err != nil || got != (Freeze{At: start, Reason: "incident"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	edit(store, "freeze", func(d *Document) { d.Header = `{"version":2}` })
	if _, err := WriteFreeze(t.Context(), store, Freeze{}); err == nil {
		t.Error("a newer document was overwritten")
	}
}
