package simulation

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// commit is a batch that Route 53 has accepted, with all that its writer may have gone by.
type commit struct {
	*process
	zone          string
	changes       []emulator.Change
	before, after state
	// read is before, and each state in which the writer has read the zone during its pass. What
	// changed since such a read is the one window that a conditional write leaves open.
	read []state
	// recent are the source's answers that the pass may have planned.
	recent []*view
}

// requested checks the values of every write, since Route 53 refuses some that are spelled wrongly.
func (w *world) requested(r emulator.Request) emulator.Fault {
	for _, change := range r.Changes {
		if change.Action == emulator.Upsert {
			w.failf("ownership: %s is not conditional", change)
		}
		spellings, isData := dataValues[change.Set.Type]
		if isData && change.Set.Type != endpoint.TXT && !subset(change.Set.Values, spellings) {
			w.failf("spelling: %s sent a value as no object spells it: %q", w.serving.by.owner, change)
		}
	}
	return w.serving.fault
}

func (w *world) committed(made emulator.Commit) {
	p := w.serving.by
	c := &commit{process: p, zone: made.Zone.ID(), changes: made.Changes, before: w.state, recent: p.recentViews()}
	w.reload(made.Zone, p)
	c.after, c.read = w.state, []state{c.before}
	for _, z := range w.zones {
		if z == made.Zone || z.Name() != made.Zone.Name() {
			c.read = append(c.read, p.statesSince(p.busySince, z.ID())...)
		}
	}
	for _, change := range made.Changes {
		w.logf("\t%s", change)
	}
	if len(c.recent) == 0 {
		w.failf("stale: %s sent a write more than %s after it last read the source", p.owner, planLife)
		return
	}
	c.checkEarly()
	w.scenario.judge(c)
	c.checkJournalledAhead()
	w.serving.made = &batch{commit: c, at: time.Now(), changeID: made.ChangeID}
	p.batches = append(p.batches, w.serving.made)
	// What the writer has written it remembers, but that is no read.
	p.listings = append(p.listings, listing{zone: c.zone, state: c.after})
}

func (c *commit) touches(set *endpoint.RecordSet) bool {
	return slices.ContainsFunc(c.changes, func(change emulator.Change) bool { return change.Set.SameKey(set) })
}

// byAnyView returns "" if the test has no objection by one of the recent views, and else the last objection.
func (c *commit) byAnyView(test func(*view) string) (objection string) {
	for _, v := range c.recent {
		objection = test(v)
		if objection == "" {
			break
		}
	}
	return objection
}

// knows reports whether the writer had the chance to see, before it planned, the last that others
// did at the name. Route 53 cannot make a write conditional on records that it does not touch.
func (c *commit) knows(zone string, name endpoint.Name) bool {
	edited := c.foreignEdits[place{zone, name}]
	return edited.IsZero() || c.readAfter(zone, edited).Before(c.busySince)
}

// readAfter returns when the process had first read the whole zone after a time, or a time far ahead.
func (p *process) readAfter(zone string, t time.Time) time.Time {
	for _, read := range p.wholeReads {
		if read.zone == zone && read.began.After(t) {
			return read.ended
		}
	}
	return time.Now().AddDate(1, 0, 0)
}
