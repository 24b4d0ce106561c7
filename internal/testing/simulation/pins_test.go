package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// pin is one name that a restore has answered with edits for.
type pin struct {
	*restore
	place
	edits []endpoint.RecordChange
	// records are all that the name is to hold, if exact says that this is known.
	records []*endpoint.RecordSet
	exact   bool
	// claims are those that the name had, from the claimants. hidden says that a broken watch may have kept them from the controller.
	claims    claimSum
	claimants []object
	hidden    bool
}

// claimSum stands for all that objects ask of a name. It is unknown if one of them cannot be read or has no address.
type claimSum string

const unknownClaims claimSum = ""

func (v *view) claimsOn(name endpoint.Name) claimSum {
	if sum, done := v.claimSums[name]; done {
		return sum
	}
	var claims []string
	known := true
	for _, o := range v.objects {
		if slices.Contains(o.hosts, name) {
			claims = append(claims, o.claim())
			known = known && o.speaks()
		}
	}
	slices.Sort(claims)
	if v.claimSums == nil {
		v.claimSums = map[endpoint.Name]claimSum{}
	}
	v.claimSums[name] = unknownClaims
	if known && (len(claims) > 0 || !v.mayHide(name)) {
		v.claimSums[name] = claimSum(fmt.Sprint(claims))
	}
	return v.claimSums[name]
}

// mayHide reports whether the watch is broken for a kind of object that has ever asked for the name.
func (v *view) mayHide(name endpoint.Name) bool {
	hidden := func(o object) bool { return slices.Contains(o.hosts, name) && slices.Contains(v.outages, o.kind) }
	return len(v.outages) > 0 && slices.ContainsFunc(v.by.past, func(truth *view) bool { return slices.ContainsFunc(truth.objects, hidden) })
}

// noteClaims finds out what the name's objects asked for when it was pinned.
func (p *pin) noteClaims() {
	var during []*view
	for _, v := range p.to.views {
		if v.at.Before(p.began) {
			during = during[:0]
		}
		during = append(during, v)
	}
	var sums []claimSum
	for _, v := range during {
		p.hidden = p.hidden || len(v.outages) > 0
		if _, listed := v.objectAt(p.name); !listed && v.mayHide(p.name) {
			v = p.to.truthAt(p.began)
		}
		p.claimants = slices.DeleteFunc(slices.Clone(v.objects), func(o object) bool { return !slices.Contains(o.hosts, p.name) })
		sums = append(sums, v.claimsOn(p.name))
	}
	if len(slices.Compact(sums)) == 1 {
		p.claims = sums[0]
	}
}

// mayDiffer is [pin.differs], or else reports whether that is so for some object whose claim is known.
func (p *pin) mayDiffer(v *view) bool {
	if v.claimsOn(p.name) != unknownClaims {
		return p.differs(v)
	}
	isNew := func(o object) bool {
		return o.speaks() && slices.Contains(o.hosts, p.name) && !slices.ContainsFunc(p.claimants, func(old object) bool { return old.claim() == o.claim() })
	}
	isGone := func(old object) bool {
		o, _ := v.find(old.resource())
		return !slices.Contains(o.hosts, p.name) && !slices.Contains(v.outages, old.kind)
	}
	return slices.ContainsFunc(v.objects, isNew) || slices.ContainsFunc(p.claimants, isGone)
}

func (o object) claim() string {
	return fmt.Sprint(o.resource(), o.target, o.ttl, o.routing(), o.zoneType, o.zoneID)
}

// differs reports whether the view shows other claims than the name had when it was pinned.
func (p *pin) differs(v *view) bool {
	claims := v.claimsOn(p.name)
	return claims != unknownClaims && claims != p.claims
}

// differsInZone leaves out the objects that ask for the name only in another zone, and the
// newcomers that --no-cross-namespace-pools keeps out.
func (p *pin) differsInZone(v *view) bool {
	zones := p.to.state
	claimsOf := func(objects []object) []string {
		var claims []string
		for _, o := range objects {
			isNeighbour := func(old object) bool {
				return old.namespace == o.namespace && zones.places(old, p.name, zones.zone(p.zone))
			}
			isKeptOut := p.to.rules.NoCrossNamespacePools && !slices.ContainsFunc(p.claimants, isNeighbour)
			if !isKeptOut && slices.Contains(o.hosts, p.name) && zones.places(o, p.name, zones.zone(p.zone)) {
				o.zoneType = "" // How the claim came to this zone makes no difference there.
				o.zoneID = ""
				claims = append(claims, o.claim())
			}
		}
		slices.Sort(claims)
		return claims
	}
	return !slices.Equal(claimsOf(v.objects), claimsOf(p.claimants))
}

func (c *cluster) truthAt(t time.Time) *view {
	for _, truth := range slices.Backward(c.past) {
		if !truth.at.After(t) {
			return truth
		}
	}
	return c.past[0]
}

// stands reports whether the process surely has to go by the pin.
func (p *pin) stands(by *process) bool {
	knows := by == p.to || p.stored && !by.gaveUpOn(zonesDocument) && by.settledState()
	changed := slices.ContainsFunc(by.viewsSince(p.began), p.mayDiffer)
	released := slices.ContainsFunc(by.releases, func(r *release) bool { return r.named && r.mayReach(p.name, p.began) })
	return p.claims != unknownClaims && knows && !changed && !released && !p.mayBeReplaced() && !p.mayBeRefused(by)
}

// mayBeRefused reports whether someone else has written the name while the process could take the pin for
// unwritten, which ends it.
func (p *pin) mayBeRefused(by *process) bool {
	c := p.to.cluster
	isWritten := slices.ContainsFunc(c.batches, func(b *batch) bool {
		isKnown := b.answered && (b.process == by || b.hasStored(b.answeredAt))
		return isKnown && b.at.After(p.began) && !b.at.After(p.ended) && b.changesRecordsAt(p.place)
	})
	return !isWritten && c.lastForeignEdit[p.place].After(p.began)
}

// settledState is false for a moment after the state was read late, in which a write that was planned without it may arrive.
func (p *process) settledState() bool {
	read := p.firstRead[zonesDocument]
	wasLate := len(p.views) > 0 && p.views[0].at.Before(read)
	return !wasLate || time.Since(read) > planLife+longestTrip
}

func (p *pin) mayBeReplaced() bool {
	c := p.to.cluster
	if r := c.restoring(); r != nil && r.covers(p.name) {
		return true
	}
	return slices.ContainsFunc(c.pins, func(later *pin) bool { return later.place == p.place && later.began.After(p.began) })
}

// end returns a time by which the pin has surely ended for the process, or the zero time.
func (p *pin) end(by *process) time.Time {
	if by != p.to && by.store == nil {
		return by.started
	}
	for _, r := range by.releases {
		hadState := by.store == nil || r.to == p.to || r.to.hasRead(zonesDocument) && r.to.firstRead[zonesDocument].Before(r.began)
		lasts := r.to == by || r.complete || r.to.hasStored(r.ended)
		if r.named && r.acknowledged && r.began.After(p.ended) && slices.Contains(r.names, p.name) && hadState && lasts {
			return r.ended
		}
	}
	if p.claims == unknownClaims || p.hidden {
		return time.Time{}
	}
	for _, v := range by.viewsSince(p.ended) {
		// Nothing says what an object that cannot be understood asks for.
		isUnknown := slices.ContainsFunc(p.claimants, func(old object) bool {
			o, _ := v.find(old.resource())
			return o.broken()
		})
		if p.differs(v) && p.differsInZone(v) && len(v.outages) == 0 && !isUnknown && by.plannedInFull(v) {
			return v.at
		}
	}
	return time.Time{}
}

// possiblyPinned returns the names whose pins may still stand.
func (c *cluster) possiblyPinned() (names []endpoint.Name) {
	for _, p := range c.pins {
		if p.end(c.process).IsZero() && !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// withoutRestored judges what the batch did at restored names, and returns the rest of it.
func (c *commit) withoutRestored() *commit {
	var restored []endpoint.Name
	for _, name := range c.changedNames() {
		n := c.at(name)
		n.checkPins()
		if c.restoredSince(name, time.Now().Add(-planLife-longestTrip-n.delaySpared())) && n.goesBack() && n.notOurs() == nil {
			c.tally["names written by a restore"]++
			c.guard().released[name] = time.Now()
			restored = append(restored, name)
		}
	}
	if len(restored) == 0 {
		return c
	}
	isRestored := func(set *endpoint.RecordSet) bool {
		name, _ := c.subject(set)
		return slices.Contains(restored, name)
	}
	// The rest is judged as if the restored names had been written before.
	sets := slices.DeleteFunc(slices.Clone(c.before.zone(c.zone).sets), func(set endpoint.RecordSet) bool { return isRestored(&set) })
	for _, set := range c.after.zone(c.zone).sets {
		if isRestored(&set) {
			sets = append(sets, set)
		}
	}
	rest := *c
	rest.changes = slices.DeleteFunc(slices.Clone(c.changes), func(change emulator.Change) bool { return isRestored(&change.Set) })
	rest.before = c.before.with(c.newContent(c.before.zone(c.zone).Zone, sets))
	rest.read = append([]state{rest.before}, c.read[1:]...)
	return &rest
}

// delaySpared is the delete delay if the batch makes a delete that a restore has asked for, and otherwise zero.
// Such a delete does not wait again because its object has gone meanwhile.
func (n nameChange) delaySpared() time.Duration {
	creates := func(e endpoint.RecordChange) bool { return e.New != nil }
	asksForIt := func(p *pin) bool {
		return p.place == place{n.zone, n.name} && len(p.edits) > 0 && !slices.ContainsFunc(p.edits, creates)
	}
	if len(n.now.named[n.name]) == 0 && slices.ContainsFunc(n.pins, asksForIt) {
		return deleteDelay
	}
	return 0
}

// goesBack reports whether each record that the batch wrote at the name was there before or after an
// earlier batch, or when a restore pinned the name, as one whose delete it called off. A hand may have
// been quicker than a delete that is in the journal.
func (n nameChange) goesBack() bool {
	return !slices.ContainsFunc(n.now.named[n.name], func(r *endpoint.RecordSet) bool {
		wasPinned := slices.ContainsFunc(n.pins, func(p *pin) bool {
			return p.place == place{n.zone, n.name} && hasSet(p.found.zone(n.zone).named[n.name], r) && len(p.edits) == 0
		})
		return n.touches(r) && !wasPinned && !n.droppedByHand(r) && !slices.ContainsFunc(n.batches, func(b *batch) bool {
			return hasSet(b.before.zone(n.zone).named[n.name], r) || b.at.Before(time.Now()) && hasSet(b.after.zone(n.zone).named[n.name], r)
		})
	})
}

// droppedByHand reports whether the writer has read the record, and a hand has changed the name since.
func (n nameChange) droppedByHand(r *endpoint.RecordSet) bool {
	return slices.ContainsFunc(n.listings, func(l listing) bool {
		return hasSet(l.state.zone(n.zone).named[n.name], r) && n.lastForeignEdit[place{n.zone, n.name}].After(l.at)
	})
}

// notOurs returns a record that the batch has changed although it was not the writer's, or has written
// without the writer's marker. It returns nil if there is none.
func (n nameChange) notOurs() *endpoint.RecordSet {
	ownedWhenRead := func(r *endpoint.RecordSet) bool {
		return slices.ContainsFunc(n.read, func(s state) bool { return s.zone(n.zone).entry(r).owner == n.owner })
	}
	for _, was := range n.old.entries(n.name) {
		changed := n.touches(was.RecordSet) || n.now.entry(was.RecordSet).owner != was.owner
		if changed && !ownedWhenRead(was.RecordSet) {
			return was.RecordSet
		}
	}
	for _, is := range n.now.entries(n.name) {
		if n.touches(is.RecordSet) && is.owner != n.owner && !ownedWhenRead(is.RecordSet) {
			return is.RecordSet
		}
	}
	return nil
}

// checkPins makes sure that the batch does not lead a name away from a pin that stands, and takes nothing for it.
func (n nameChange) checkPins() {
	for _, p := range n.pins {
		if p.place != (place{n.zone, n.name}) || !p.stands(n.process) {
			continue
		}
		if r := n.notOurs(); r != nil {
			n.failf("restore: %s changed a record that is not its own: %s", n.owner, r)
		}
		for _, change := range n.changes {
			if change.Set.Name == n.name && p.forbids(change, n.now) {
				n.failf("pin: %s went against the restore at %s: %s", n.owner, p.began.Sub(n.began), change)
			}
		}
	}
}

func (p *pin) forbids(change emulator.Change, after *content) bool {
	set := &change.Set
	stays := hasSet(after.named[p.name], set)
	if p.exact {
		return stays != hasSet(p.records, set)
	}
	return slices.ContainsFunc(p.edits, func(edit endpoint.RecordChange) bool {
		return edit.Set().SameKey(set) && stays != (edit.New != nil && sameSet(edit.New, set))
	})
}

// changedSince reports whether anyone has changed a name's records since a time.
func (c *cluster) changedSince(at place, t time.Time) bool {
	return c.lastForeignEdit[at].After(t) || slices.ContainsFunc(c.batches, func(b *batch) bool { return b.at.After(t) && b.changesRecordsAt(at) })
}

// releasePins says which name does not hold what a standing pin has for it. If all do, it releases the
// pins. It returns "" only if there is none left.
func (c *cluster) releasePins() string {
	for _, p := range c.pins {
		if !p.exact || !p.stands(c.process) || c.lastForeignEdit[p.place].After(c.began) {
			continue
		}
		z := c.state.zone(p.zone)
		// A restore does not take away the target of an alias.
		keptForAlias := len(p.records) == 0 && len(z.aliasesTo(p.name)) > 0
		lostTarget := slices.ContainsFunc(p.records, func(r *endpoint.RecordSet) bool {
			return z.isInnerAlias(r) && !z.has(r.Alias.Target, r.Type) && c.changedSince(place{p.zone, r.Alias.Target}, p.began)
		})
		if !sameSets(z.named[p.name], p.records) && !keptForAlias && !lostTarget {
			return fmt.Sprintf("%s in %s does not hold what was restored: %v", p.name, p.zone, p.records)
		}
		if p.to != c.process {
			c.tally["pins that stood through a restart"]++
		}
	}
	pinned := c.possiblyPinned()
	if len(pinned) == 0 {
		return ""
	}
	c.releaseNamed(c.dice, pinned...)
	return fmt.Sprint(pinned, " may still be pinned")
}
