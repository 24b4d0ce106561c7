package state

import "testing"

func TestReserveNeitherEndsNorReplacesAFreeze(t *testing.T) {
	store := newFlaky()
	if err := Reserve(t.Context(), store); err != nil || len(store.documents) != 2 {
		t.Fatalf("got %d documents and %v", len(store.documents), err)
	}
	// A revision would tell a frozen controller that a person has ended the freeze.
	if _, revision, err := ReadFreeze(t.Context(), store); err != nil || revision != "" {
		t.Errorf("got the revision %q and %v", revision, err)
	}

	freeze := Freeze{}.Again("incident", start)
	must(WriteFreeze(t.Context(), store, freeze))
	store.writesLeft = 0
	if err := Reserve(t.Context(), store); err != nil {
		t.Errorf("a second call wrote: %v", err)
	}
	if got, revision, err := ReadFreeze(t.Context(), store); err != nil || got != freeze || revision == "" {
		t.Errorf("got %+v, the revision %q and %v", got, revision, err)
	}
}
