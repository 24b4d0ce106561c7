package provider

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// longestLag is how long a zone's record count is given to show a write of ours. AWS states no limit.
// A count that is later than this costs a needless sweep.
const longestLag = 5 * time.Minute

// tally tells the moves of a zone's record count that our writes explain from those that they do not.
// The count may lag, but it is taken to show our batches in the order in which they were sent.
type tally struct {
	// base is what the count is without the pending batches.
	base    int
	pending []*countedBatch
}

// countedBatch is a batch of ours that the record count has not shown yet.
type countedBatch struct {
	sentAt time.Time
	// gain is the number of record sets that it creates, less those that it deletes.
	gain int
	// optional says that the count may never show it: it may not have been made, or base may include it.
	optional bool
}

// expect notes a batch just before it is sent, since a listing may show it before its reply arrives.
func (t *tally) expect(edits []endpoint.Edit) *countedBatch {
	t.expire()
	batch := &countedBatch{sentAt: time.Now()}
	for _, edit := range edits {
		if edit.New != nil {
			batch.gain++
		}
		if edit.Old != nil {
			batch.gain--
		}
	}
	if batch.gain != 0 {
		t.pending = append(t.pending, batch)
	}
	return batch
}

// cancel takes back a batch that was not made.
func (t *tally) cancel(batch *countedBatch) {
	t.pending = slices.DeleteFunc(t.pending, func(b *countedBatch) bool { return b == batch })
}

// expire stops waiting for the batches that the count should have shown by now.
func (t *tally) expire() {
	for len(t.pending) > 0 && time.Since(t.pending[0].sentAt) > longestLag {
		if !t.pending[0].optional {
			t.base += t.pending[0].gain
		}
		t.pending = t.pending[1:]
	}
}

// observe takes in a listed count, and reports whether our batches explain it.
func (t *tally) observe(count int) bool {
	t.expire()
	shown, explained := t.batchesShown(count)
	t.base = count
	if explained {
		t.pending = t.pending[shown:]
		return true
	}
	for _, batch := range t.pending {
		batch.optional = true
	}
	return false
}

// batchesShown returns the fewest of the leading pending batches that lead to a count, if any do.
func (t *tally) batchesShown(count int) (int, bool) {
	possible := map[int]bool{t.base: true}
	for i, batch := range t.pending {
		if possible[count] {
			return i, true
		}
		next := map[int]bool{}
		for before := range possible {
			next[before+batch.gain] = true
			if batch.optional {
				next[before] = true
			}
		}
		possible = next
	}
	return len(t.pending), possible[count]
}
