package state

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/endpoint"
)

// deleteOf returns the entry of a delete, so many seconds after the start.
func deleteOf(name, value string, status Status, second int) Entry {
	old := &endpoint.RecordSet{Name: endpoint.Name(name), Type: endpoint.TXT, TTL: 300, Values: []string{value}}
	return Entry{
		At: start.Add(time.Duration(second) * time.Second), Status: status, ZoneID: "Z1", Name: old.Name, Action: endpoint.Delete,
		Records: []Record{{Edit: endpoint.Edit{Old: old}, Object: "service/default/" + name}},
	}
}

func lines(entries []Entry) []string {
	var all []string
	for _, e := range entries {
		all = append(all, fmt.Sprint(e.At.Sub(start).Seconds(), " ", e.Name, " ", e.Status))
	}
	return all
}

func TestReadJournal(t *testing.T) {
	several := []Entry{deleteOf("a", "1", Written, 1), deleteOf("b", "1", Written, 2), deleteOf("a", "2", Written, 3)}
	for name, c := range map[string]struct {
		entries []Entry
		query   Query
		want    []string
	}{
		"all":       {several, Query{}, []string{"1 a written", "2 b written", "3 a written"}},
		"by name":   {several, Query{Names: []endpoint.Name{"a"}}, []string{"1 a written", "3 a written"}},
		"by object": {several, Query{Object: "Service/default/b"}, []string{"2 b written"}},
		"since":     {several, Query{Since: start.Add(2 * time.Second)}, []string{"2 b written", "3 a written"}},
		"a limit":   {several, Query{Limit: 1}, []string{"3 a written"}},
		"repeats":   {slices.Concat(several, several), Query{}, []string{"1 a written", "2 b written", "3 a written"}},
		"too old":   {[]Entry{deleteOf("a", "1", Written, -31*24*3600)}, Query{}, nil},

		"a delete that was made":     {[]Entry{deleteOf("a", "1", Unconfirmed, 1), deleteOf("a", "1", Written, 2)}, Query{}, []string{"2 a written"}},
		"a delete that was not":      {[]Entry{deleteOf("a", "1", Unconfirmed, 1), deleteOf("a", "1", Unsent, 2)}, Query{}, nil},
		"a delete before a crash":    {[]Entry{deleteOf("a", "1", Unconfirmed, 1)}, Query{}, []string{"1 a unconfirmed"}},
		"the same delete called off": {[]Entry{deleteOf("a", "1", Unconfirmed, 1), deleteOf("a", "1", Unconfirmed, 2), deleteOf("a", "1", Unsent, 3)}, Query{}, []string{"1 a unconfirmed"}},
		"the same delete much later": {[]Entry{deleteOf("a", "1", Unconfirmed, 1), deleteOf("a", "2", Written, 2), deleteOf("a", "1", Written, 3)}, Query{}, []string{"1 a unconfirmed", "2 a written", "3 a written"}},
	} {
		store := newFlaky()
		var appender Appender
		for _, e := range c.entries {
			must(appender.Append(t.Context(), store, []Entry{e}, start))
		}
		got := must(ReadJournal(t.Context(), store, nil, c.query, start))
		if diff := cmp.Diff(c.want, lines(got.Entries)); diff != "" || got.Truncated != (c.query.Limit > 0) || got.Gaps != nil {
			t.Errorf("%s: truncated %t, gaps %q, entries (-want +got):\n%s", name, got.Truncated, got.Gaps, diff)
		}
	}
}

// bulky returns entries that take about 8 kB each, even when they are compressed.
func bulky(from, n int) []Entry {
	var entries []Entry
	for i := from; i < from+n; i++ {
		random := make([]byte, 8<<10)
		_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(random)
		entries = append(entries, deleteOf(fmt.Sprint("n", i), fmt.Sprintf("%x", random), Written, i))
	}
	return entries
}

func TestJournalDropsItsOldestEntriesAndSaysSo(t *testing.T) {
	store := newFlaky()
	var appender Appender
	const total = 700
	firstDrop := 0
	for i := 0; i < total; i += 10 {
		if must(appender.Append(t.Context(), store, bulky(i, 10), start)).Dropped && firstDrop == 0 {
			firstDrop = i
		}
	}
	size := 0
	for name, d := range store.documents {
		if !slices.Contains(Names(), name) {
			t.Errorf("%s is not among the names", name)
		}
		size += len(d.Body)
	}
	if size > JournalBytes || size < JournalBytes/2 {
		t.Errorf("the journal takes %d bytes", size)
	}
	got := must(ReadJournal(t.Context(), store, nil, Query{}, start))
	kept := len(got.Entries)
	if diff := cmp.Diff(lines(bulky(total-kept, kept)), lines(got.Entries)); diff != "" || kept >= total || firstDrop < kept/2 {
		t.Errorf("%d entries are kept, and the first drop came at %d:\n%s", kept, firstDrop, diff)
	}
	oldest := got.Entries[0].At.Format(time.RFC3339)
	if len(got.Gaps) != 1 || !strings.Contains(got.Gaps[0], "before "+oldest+" were dropped") {
		t.Errorf("the gaps are %q", got.Gaps)
	}
	if recent := must(ReadJournal(t.Context(), store, nil, Query{Since: got.Entries[1].At}, start)); recent.Gaps != nil {
		t.Errorf("a query that does not reach the dropped entries has the gaps %q", recent.Gaps)
	}
	if must(appender.Append(t.Context(), store, bulky(total, 40), start.Add(2*JournalAge))).Dropped {
		t.Error("to overwrite entries that are too old counts as dropping them")
	}
}

func TestACrashWhileArchivingLosesAndRepeatsNothing(t *testing.T) {
	store := newFlaky()
	var appender Appender
	for i := 0; i < 120; i += 40 {
		for writes := 0; ; writes++ {
			store.writesLeft = writes
			_, err := appender.Append(t.Context(), store, bulky(i, 40), start)
			want := i
			if err == nil {
				want += 40
			}
			got := must(ReadJournal(t.Context(), store, nil, Query{}, start))
			if diff := cmp.Diff(lines(bulky(0, want)), lines(got.Entries)); diff != "" || got.Gaps != nil {
				t.Fatalf("after %d writes: gaps %q, entries (-want +got):\n%s", writes, got.Gaps, diff)
			}
			if err == nil {
				break
			}
		}
	}
}

func TestADamagedArchiveCostsOnlyItsOwnEntries(t *testing.T) {
	store := newFlaky()
	var appender Appender
	must(appender.Append(t.Context(), store, bulky(0, 100), start))
	edit(store, "journal-2", func(d *Document) { d.Body = d.Body[:100] })
	got := must(ReadJournal(t.Context(), store, nil, Query{}, start))
	if len(got.Gaps) != 1 || got.Entries[0].Name != "n0" || len(got.Entries) < 60 || len(got.Entries) == 100 {
		t.Errorf("%d entries, and the gaps %q", len(got.Entries), got.Gaps)
	}
}

func TestSingleEntriesAreCompressedTogether(t *testing.T) {
	store := newFlaky()
	var appender Appender
	const n = 2000
	for i := range n {
		must(appender.Append(t.Context(), store, []Entry{deleteOf(fmt.Sprint("n", i), "1", Written, i)}, start))
	}
	if got := must(ReadJournal(t.Context(), store, nil, Query{}, start)); len(got.Entries) != n || len(store.documents) != 1 {
		t.Errorf("%d entries in %d documents", len(got.Entries), len(store.documents))
	}
}

// readCounter counts the reads of a store.
type readCounter struct {
	Store
	reads int
}

func (c *readCounter) Get(ctx context.Context, name string) (Document, error) {
	c.reads++
	return c.Store.Get(ctx, name)
}

func TestFurtherEntriesNeedNoRead(t *testing.T) {
	store := &readCounter{Store: &Memory{}}
	var appender Appender
	for i := range 10 {
		must(appender.Append(t.Context(), store, bulky(i, 1), start))
	}
	if store.reads != 1 {
		t.Errorf("the journal was read %d times", store.reads)
	}
}

func TestAppendersThatTakeTurnsLoseNothing(t *testing.T) {
	store := &Memory{}
	var appenders [2]Appender
	random := rand.New(rand.NewPCG(1, 2))
	const total = 300
	// A long turn fills a document, while the other appender still remembers an earlier one.
	for i, turn := 0, 0; i < total; turn++ {
		for end := min(i+1+random.IntN(50), total); i < end; i += 5 {
			must(appenders[turn%2].Append(t.Context(), store, bulky(i, 5), start))
		}
	}
	got := must(ReadJournal(t.Context(), store, nil, Query{}, start))
	if diff := cmp.Diff(lines(bulky(0, total)), lines(got.Entries)); diff != "" || got.Gaps != nil {
		t.Errorf("gaps %q, entries (-want +got):\n%s", got.Gaps, diff)
	}
}

func TestARememberedJournalIsNotWrittenOverDamage(t *testing.T) {
	store := &Memory{}
	var appender Appender
	must(appender.Append(t.Context(), store, bulky(0, 1), start))
	d := must(store.Get(t.Context(), journalName))
	d.Header = "{"
	must(store.Put(t.Context(), journalName, d))
	if _, err := appender.Append(t.Context(), store, bulky(1, 1), start); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
