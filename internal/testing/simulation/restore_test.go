package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
)

// restore is one order to restore names.
type restore struct {
	to *process
	controller.RestoreRequest
	// ended is zero until the answer has come.
	began, ended time.Time
	// found is what the zones held when it began.
	found state
	// stored says that the answer was no error, and that there is a store.
	stored bool
}

func (r *restore) covers(name endpoint.Name) bool {
	return len(r.Names) == 0 || slices.Contains(r.Names, name)
}

// restoreSomething undoes the last change of a name, or all changes since about the time of some batch.
func (c *cluster) restoreSomething(d dice) {
	if len(c.batches) == 0 || c.restoring() != nil {
		c.changeObject(d)
		return
	}
	b := c.batches[max(d.IntN(len(c.batches)), d.IntN(len(c.batches)))]
	r := &restore{to: c.process, began: time.Now(), found: c.state}
	r.Apply = true
	if d.chance(0.5) {
		r.Names = []endpoint.Name{pick(d, b.changedNames()...)}
		c.logf("an operator restores %v", r.Names)
	} else {
		r.Since = b.at.Add(-d.upTo(pick(d, time.Second, time.Minute)))
		c.logf("an operator restores all since %s", r.Since.Sub(c.began))
	}
	c.restores = append(c.restores, r)
	c.command(d, func(ctx context.Context) func() {
		result, err := r.to.controller.Restore(ctx, r.RestoreRequest)
		return func() {
			c.logf("the restore is answered: %v", err)
			r.ended = time.Now()
			r.stored = err == nil && c.store != nil
			if err == nil || len(result.Names) > 0 {
				r.take(result)
			}
		}
	})
}

// restoring returns the restore that awaits its answer, or nil.
func (c *cluster) restoring() *restore {
	if n := len(c.restores); n > 0 && c.restores[n-1].ended.IsZero() {
		return c.restores[n-1]
	}
	return nil
}

// restoredSince reports whether a restore may have pinned the name, and that pin may have stood after a time.
func (c *cluster) restoredSince(name endpoint.Name, t time.Time) bool {
	if r := c.restoring(); r != nil && r.covers(name) {
		return true
	}
	return slices.ContainsFunc(c.pins, func(p *pin) bool {
		if p.name != name {
			return false
		}
		end := p.end(c.process)
		return end.IsZero() || !end.Before(t)
	})
}

// take compares the answer with what the emulator has committed, and notes the pins.
func (r *restore) take(result controller.Restoration) {
	c := r.to.cluster
	for _, z := range c.zones {
		for _, name := range c.names {
			at := place{z.ID(), name}
			var answer controller.RestoredName
			if i := slices.IndexFunc(result.Names, func(n controller.RestoredName) bool { return n.Zone.ID == at.zone && n.Name == name }); i >= 0 {
				answer = result.Names[i]
				c.logf("\t%s in %s: %d edits %s", name, at.zone, len(answer.Records), answer.Refusal)
			}
			if r.covers(name) {
				r.takeName(at, answer)
			}
		}
	}
}

// hasLaterChangeElsewhere reports whether the name's last batch before the restore went to another zone,
// or one during it did.
func (r *restore) hasLaterChangeElsewhere(at place) bool {
	for _, b := range slices.Backward(r.to.batches) {
		for _, z := range r.to.zones {
			isElsewhere := z.ID() != at.zone
			if (b.at.Before(r.began) || isElsewhere) && b.changesRecordsAt(place{z.ID(), at.name}) {
				return isElsewhere
			}
		}
	}
	return false
}

func (r *restore) takeName(at place, answer controller.RestoredName) {
	c := r.to.cluster
	p := &pin{restore: r, place: at, edits: answer.Records}
	pasts := r.pastsOf(at)
	switch {
	case answer.Refusal != "":
		c.tally["restores refused"]++
	case len(pasts) == 0:
	case r.Since.IsZero() && answer.Name == "" && r.hasLaterChangeElsewhere(at):
		// The name's last change went only to another zone.
	case answer.Undoes == 0 && r.followsARestore(at):
		return // It takes the name no further back, and any edits are those of the earlier pin.
	case r.leadsTo(p, pasts):
		c.tally["restores compared"]++
	case r.Since.IsZero() && answer.CallsOffDelete && len(p.edits) == 0:
		// The delete that was to come is the last change, so the name keeps what it has.
	case slices.ContainsFunc(answer.Notes, func(note string) bool { return strings.HasPrefix(note, "The create of") }):
		// A held or retained record stays, although its create is among the changes.
	default:
		c.failf("restore: %s answers with %d edits for %s in %s, which do not bring back %v", c.owner, len(p.edits), at.name, at.zone, pasts[0])
	}
	// A restore with no edits replaces an earlier pin that has not been written yet.
	isUnwritten := func(earlier *pin) bool {
		return earlier.place == at && earlier.exact && !sameSets(earlier.records, r.found.zone(at.zone).named[at.name])
	}
	switch {
	case len(answer.Records) > 0 || answer.CallsOffDelete:
		p.noteClaims()
		c.pins = append(c.pins, p)
		c.guard().released[at.name] = r.began // To undo a create does not count towards the guard.
	case answer.Undoes > 0 && slices.ContainsFunc(c.pins, isUnwritten):
		c.pins = append(c.pins, p)
	}
}

// followsARestore reports whether an earlier restore may have taken the name back as far as this one would.
func (r *restore) followsARestore(at place) bool {
	c := r.to.cluster
	return slices.ContainsFunc(c.pins, func(p *pin) bool {
		undoesMore := func(b *batch) bool {
			return b.answered && b.changesRecordsAt(at) && !b.at.Before(r.Since) && b.answeredAt.Before(p.Since) && r.isSureOf(b)
		}
		return p.place == at && (r.Since.IsZero() || !slices.ContainsFunc(c.batches, undoesMore))
	})
}

// pastsOf returns what the name may have to hold after the restore. There is more than one answer if
// it was written meanwhile, and none if the journal need not know its changes, or others had a part in them.
func (r *restore) pastsOf(at place) (pasts [][]*endpoint.RecordSet) {
	c := r.to.cluster
	changes := slices.DeleteFunc(slices.Clone(c.batches), func(b *batch) bool { return !b.changesRecordsAt(at) })
	first := slices.IndexFunc(changes, func(b *batch) bool { return !b.at.Before(r.Since) })
	if r.Since.IsZero() {
		for i, b := range changes {
			if b.answered && b.answeredAt.Before(r.began) {
				first = i
			}
		}
		for first > 0 && changes[first].mayComplete(changes[first-1], at) {
			first--
		}
	}
	if first < 0 || c.lastForeignEdit[at].After(c.began) || slices.ContainsFunc(changes, func(b *batch) bool { return !r.isSureOf(b) }) {
		return nil
	}
	for i, b := range changes[first:] {
		if i == 0 || r.Since.IsZero() {
			pasts = append(pasts, b.before.zone(at.zone).named[at.name])
		}
	}
	// To restore a restored name again changes nothing, and nor does a restore that comes before the first change.
	repeats := r.Since.IsZero() && c.restoredSince(at.name, r.began)
	if repeats || !changes[first].answeredAt.Before(r.began) {
		pasts = append(pasts, r.found.zone(at.zone).named[at.name], c.state.zone(at.zone).named[at.name])
	}
	return pasts
}

// isSureOf reports whether the journal must have the batch, and on the right side of the restore's time.
func (r *restore) isSureOf(b *batch) bool {
	straddles := b.at.Before(r.Since) && !b.answeredAt.Before(r.Since)
	return b.answered && !straddles && (b.process == r.to || b.hasStored(b.answeredAt.Add(entryLag-storeLag)))
}

// mayComplete reports whether one change may have led to both batches: if they came at once, or the later only removes.
func (b *batch) mayComplete(earlier *batch, at place) bool {
	isNew := func(r *endpoint.RecordSet) bool { return !hasSet(b.before.zone(at.zone).named[at.name], r) }
	atOnce := b.at.Sub(earlier.at) <= 2*time.Second || b.at.Sub(earlier.answeredAt) <= 2*time.Second
	return atOnce || !slices.ContainsFunc(b.after.zone(at.zone).named[at.name], isNew)
}

func (b *batch) changesRecordsAt(at place) bool {
	return !sameSets(b.before.zone(at.zone).named[at.name], b.after.zone(at.zone).named[at.name])
}

func sameSets(a, b []*endpoint.RecordSet) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(r *endpoint.RecordSet) bool { return !hasSet(b, r) })
}

func hasSet(sets []*endpoint.RecordSet, r *endpoint.RecordSet) bool {
	return slices.ContainsFunc(sets, func(other *endpoint.RecordSet) bool { return sameSet(other, r) })
}

// leadsTo reports whether the pin's edits turn something that the name held during the restore into
// one of the pasts. If only one is possible, the pin keeps it.
func (r *restore) leadsTo(p *pin, pasts [][]*endpoint.RecordSet) bool {
	states := []state{r.found}
	for _, b := range r.to.batches {
		if !b.answeredAt.Before(r.began) {
			states = append(states, b.before, b.after)
		}
	}
	for _, s := range states {
		result := slices.Clone(s.zone(p.zone).named[p.name])
		for _, edit := range p.edits {
			result = slices.DeleteFunc(result, edit.Set().SameKey)
			if edit.New != nil {
				result = append(result, edit.New)
			}
		}
		if slices.ContainsFunc(pasts, func(past []*endpoint.RecordSet) bool { return sameSets(past, result) }) {
			p.exact = len(pasts) == 1
			p.records = result
			return true
		}
	}
	return false
}
