package provider

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
)

// signs is what a zone keeps in order to tell others' changes from ours. The zone's methods in this file
// need the memory's lock.
type signs struct {
	// suspicion counts the signs of drift. A page is suspect until it has been read after the latest.
	suspicion int
	// suspectedAt and suspectedBefore are when the latest sign and the one before it were seen.
	suspectedAt     time.Time
	suspectedBefore time.Time

	tally tally
	// attempted has the latest edit of each name whose batch is on its way, or may have been made despite an error.
	attempted map[endpoint.Name]endpoint.Edit
}

func (s *signs) isSuspect(p page) bool { return p.suspicion < s.suspicion }

// suspect puts all of the zone's pages under suspicion.
func (z *zone) suspect() {
	z.suspicion++
	z.suspectedBefore = z.suspectedAt
	z.suspectedAt = time.Now()
	wait.Signal(z.account.suspected)
}

func (z *zone) hasSuspectPages() bool { return slices.ContainsFunc(z.table, z.isSuspect) }

// noteCount takes in the record count of a zone listing. Zero says that the back end gives none.
func (z *zone) noteCount(count int) {
	z.listedCount = count
	if count == 0 || z.tally.observe(count) {
		return
	}
	foundAlready := z.ready() && count == z.count && !z.hasSuspectPages()
	if !foundAlready {
		z.suspect()
	}
}

// noteAttempt notes a batch that is about to be sent, so that it is not taken for drift.
func (s *sender) noteAttempt(batch []*write) *countedBatch {
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	z := s.zone
	if z.attempted == nil || len(z.attempted) > maxDoubts {
		z.attempted = map[endpoint.Name]endpoint.Edit{}
	}
	edits := editsOf(batch)
	for _, edit := range edits {
		z.attempted[edit.Set().Name] = edit
	}
	return z.tally.expect(edits)
}

// noteFailure notes that a batch failed. If that is unsure, a read or the count may still show it.
func (s *sender) noteFailure(batch []*write, counted *countedBatch, unsure bool) {
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	if unsure {
		counted.optional = true
		return
	}
	s.zone.tally.cancel(counted)
	for _, w := range filter(batch, func(w *write) bool { return !w.unsure }) {
		for _, edit := range w.Edits {
			delete(s.zone.attempted, edit.Set().Name)
		}
	}
}

// noteMade notes edits that the back end has confirmed. Their pages are ours from now on.
func (z *zone) noteMade(edits []endpoint.Edit) {
	for _, edit := range edits {
		name := edit.Set().Name
		delete(z.attempted, name)
		z.table[z.table.indexOf(name, z.order)].ours = true
	}
}

// unchangedIn returns the names whose record sets mean the same in a listing as in the memory.
// Their spelling may differ, as it does when a back end lists our write in its own way.
func (z *zone) unchangedIn(l listing) map[endpoint.Name]bool {
	unchanged := make(map[endpoint.Name]bool, len(l.names))
	for _, name := range l.names {
		remembered := z.at(name)
		differs := func(set endpoint.RecordSet) bool { return !set.Equal(withKey(remembered, &set)) }
		unchanged[name] = len(remembered) == len(l.sets[name]) && !slices.ContainsFunc(l.sets[name], differs)
	}
	return unchanged
}

// foundDrift reports whether a read that has just been merged found a change by someone else on a page
// that was not suspect. before is the revision, and unchanged the result of [zone.unchangedIn], before the merge.
func (z *zone) foundDrift(before Revision, unchanged map[endpoint.Name]bool) bool {
	changed, logged := z.changedSince(before)
	found := !logged
	for name := range changed {
		edit, attempted := z.attempted[name]
		if attempted && z.shows([]endpoint.Edit{edit}) {
			delete(z.attempted, name)
		} else if !unchanged[name] && !z.isSuspect(z.table[z.table.indexOf(name, z.order)]) {
			found = true
		}
	}
	return found
}
