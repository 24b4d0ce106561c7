package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	stored "github.com/zonekeel/zonekeel/internal/state"
)

// longestDoubt is how far the time of an entry may be off if the reply to its write was lost.
const longestDoubt = 5 * time.Minute

// batch is what the emulator committed for a process, as the journal has to show it.
type batch struct {
	*commit
	at       time.Time
	changeID string
	// answered says that the reply reached the process.
	answered   bool
	answeredAt time.Time
	// entered has the changes for which the journal has an entry.
	entered []bool
}

// zoneEdit is one change to a zone, which is by hand if by is nil.
type zoneEdit struct {
	at   time.Time
	zone string
	by   *process
}

// journal returns what zonekeel history would show if the store were in order.
func (c *cluster) journal() []stored.Entry {
	excerpt, err := stored.ReadJournal(context.Background(), &c.store.intact, nil, stored.Query{}, time.Now())
	if err != nil || len(excerpt.Gaps) > 0 {
		c.failf("journal: that of %s cannot be read: %v %v", c.owner, err, excerpt.Gaps)
	}
	return excerpt.Entries
}

// deletedSets returns the record sets that the batch has removed with nothing in their place.
func (c *commit) deletedSets() (sets []*endpoint.RecordSet) {
	for _, change := range c.changes {
		old := c.before.zone(c.zone).find(&change.Set)
		if old != nil && c.after.zone(c.zone).find(old) == nil && !c.replaces(old) && !c.takesOver(old) {
			sets = append(sets, old)
		}
	}
	return sets
}

// takesOver reports whether the record had no marker of the writer's. Such a record goes only to make way for another.
func (c *commit) takesOver(old *endpoint.RecordSet) bool {
	isOurs := func(m claim) bool { return m.owner == c.owner }
	return c.before.zone(c.zone).entry(old).owner != c.owner && !slices.ContainsFunc(c.before.claims(c.zone, old), isOurs)
}

// checkJournalledAhead makes sure that the store had an entry for each delete before it reached the zone.
func (c *commit) checkJournalledAhead() {
	deleted := c.deletedSets()
	if c.store == nil || len(deleted) == 0 {
		return
	}
	entries := c.journal()
	for _, old := range deleted {
		c.checkStateUsable(old.String())
		announces := func(e stored.Entry) bool { return e.Status == stored.Unconfirmed && removes(e, c.zone, old) }
		if !slices.ContainsFunc(entries, announces) {
			c.failf("journal: %s deleted %s before the store had an entry for that", c.owner, old)
		}
		c.tally["deletes journalled ahead"]++
	}
}

func removes(e stored.Entry, zone string, old *endpoint.RecordSet) bool {
	return e.ZoneID == zone && slices.ContainsFunc(e.Records, func(r stored.Record) bool { return r.New == nil && sameSet(r.Old, old) })
}

func sameSet(a, b *endpoint.RecordSet) bool {
	return a.SameKey(b) && a.TTL == b.TTL && a.Routing.String() == b.Routing.String() && sameTargets(a, b)
}

// checkJournal compares the journal of a cluster that has settled with what the emulator committed.
func (c *cluster) checkJournal() {
	if c.store == nil {
		return
	}
	for _, b := range c.batches {
		b.entered = make([]bool, len(b.changes))
	}
	entries := c.journal()
	for _, e := range entries {
		if e.Status == stored.Written {
			c.checkEntry(e)
		}
	}
	for _, b := range c.batches {
		b.checkEntered(entries)
	}
}

// checkEntry makes sure that an entry tells of a write that was made, and that no other entry tells of.
func (c *cluster) checkEntry(e stored.Entry) {
	var nearest *batch
	for _, b := range c.batches {
		if b.fits(e) && (nearest == nil || e.At.Sub(b.at).Abs() < e.At.Sub(nearest.at).Abs()) {
			nearest = b
		}
	}
	switch {
	case nearest != nil:
		for _, i := range nearest.positions(e) {
			nearest.entered[i] = true
		}
		c.tally["entries of the journal compared"]++
		if e.ChangeID == "" {
			c.tally["entries for a lost reply"]++
		}
	case e.ChangeID == "" && c.editedByOthers(e.ZoneID, e.At.Add(-2*interval), e.At.Add(2*interval)):
		// With no reply, the same change by someone else looks like the writer's own. So does a part of it.
		for _, b := range c.batches {
			b.enterPartOf(e)
		}
	default:
		c.failf("journal: that of %s has a write of %s in %s at %s, with change id %q, that was not made so: %v",
			c.owner, e.Name, e.ZoneID, e.At.Sub(c.began), e.ChangeID, e.Edits())
	}
}

// enterPartOf notes those changes of an unanswered batch that a larger entry has.
func (b *batch) enterPartOf(e stored.Entry) {
	if b.answered || e.ZoneID != b.zone || e.At.Sub(b.at).Abs() > longestDoubt {
		return
	}
	for _, i := range b.positions(e) {
		if i >= 0 {
			b.entered[i] = true
		}
	}
}

// fits reports whether the entry has the batch's zone, time and change id, and only changes that the batch made.
func (b *batch) fits(e stored.Entry) bool {
	late := e.At.Sub(b.at)
	switch {
	case e.ZoneID != b.zone:
		return false
	case b.answered && (e.ChangeID != b.changeID || late < 0 || late > slowTrip):
		return false
	case !b.answered && (e.ChangeID != "" || late.Abs() > longestDoubt):
		return false
	default:
		return !slices.ContainsFunc(b.positions(e), func(i int) bool { return i < 0 || b.entered[i] })
	}
}

// positions returns where the batch has each old and new record set of an entry, or -1.
func (b *batch) positions(e stored.Entry) (positions []int) {
	find := func(action emulator.Action, set *endpoint.RecordSet) {
		if set != nil {
			positions = append(positions, slices.IndexFunc(b.changes, func(c emulator.Change) bool { return c.Action == action && sameSet(&c.Set, set) }))
		}
	}
	for _, edit := range e.Edits() {
		if edit.Old == nil || edit.New == nil || !edit.Old.Equal(edit.New) {
			find(emulator.Delete, edit.Old)
			find(emulator.Create, edit.New)
		}
	}
	return positions
}

// checkEntered makes sure that the journal has all of a batch, if its writer had the time, and its deletes in any case.
func (b *batch) checkEntered(entries []stored.Entry) {
	if missing := slices.Index(b.entered, false); missing >= 0 && b.mustBeEntered() {
		b.failf("journal: that of %s lacks what it wrote at %s: %s", b.owner, b.at.Sub(b.began), b.changes[missing])
	}
	for _, old := range b.deletedSets() {
		if !slices.ContainsFunc(entries, func(e stored.Entry) bool { return removes(e, b.zone, old) }) && !b.mayBeHidden() {
			b.failf("journal: that of %s has lost the delete of %s at %s", b.owner, old, b.at.Sub(b.began))
		}
	}
}

// mustBeEntered reports whether the writer has learnt that the batch was made, and has had the time to store that.
func (b *batch) mustBeEntered() bool {
	if b.answered {
		return b.hasStored(b.at.Add(slowTrip))
	}
	return !b.mayBeHidden() && b.hasStored(b.readAfter(b.zone, b.at).Add(longestDoubt))
}

// mayBeHidden reports whether the reply was lost, and others changed the zone before the writer had read it again.
func (b *batch) mayBeHidden() bool {
	return !b.answered && b.editedByOthers(b.zone, b.at, b.readAfter(b.zone, b.at))
}

func (c *cluster) editedByOthers(zone string, from, to time.Time) bool {
	return slices.ContainsFunc(c.edits, func(e zoneEdit) bool {
		return e.zone == zone && (e.by == nil || e.by.cluster != c) && e.at.After(c.began) && !e.at.Before(from) && !e.at.After(to)
	})
}
