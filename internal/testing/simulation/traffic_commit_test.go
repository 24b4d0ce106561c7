package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// nameChange is what one batch did at one name.
type nameChange struct {
	*commit
	name     endpoint.Name
	old, now *content
}

func (c *commit) at(name endpoint.Name) nameChange {
	return nameChange{commit: c, name: name, old: c.before.zone(c.zone), now: c.after.zone(c.zone)}
}

func (w *trafficWorld) judge(c *commit) {
	rest := c.withoutRestored()
	for _, name := range rest.changedNames() {
		rest.at(name).check()
	}
	for _, name := range c.changedNames() {
		n := c.at(name)
		w.noteEdit(c.zone, name, c.process)
		w.noteLosses(n.old, name, c.process)
		if n.old.owns(c.owner, name) && !n.now.owns(c.owner, name) && len(n.now.named[name]) > 0 {
			c.losses[place{c.zone, name}] = time.Now()
		}
	}
	c.checkAliases()
	c.checkMarkerEdits()
}

// noteLosses tells the other owners of records at a name that they may just have lost them.
func (w *world) noteLosses(before *content, name endpoint.Name, by *process) {
	for _, c := range w.clusters {
		if c.process != by && before.owns(c.owner, name) {
			c.process.losses[place{before.ID(), name}] = time.Now()
		}
	}
}

// changedNames returns the names whose records or markers the batch touches.
func (c *commit) changedNames() (names []endpoint.Name) {
	for _, change := range c.changes {
		name, _ := c.subject(&change.Set)
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// subject returns the name and type of a record, or of the record that a marker is for.
func (w *world) subject(set *endpoint.RecordSet) (endpoint.Name, endpoint.Type) {
	if set.Type != endpoint.TXT {
		return set.Name, set.Type
	}
	switch l := w.readLabel(set.Values[0]); {
	case l.owner == "":
		return set.Name, set.Type
	case l.name != "":
		return l.name, l.recordType
	default:
		word, name, _ := strings.Cut(strings.TrimPrefix(string(set.Name), w.naming.prefix), "-")
		return endpoint.Name(name), endpoint.Type(strings.ToUpper(word))
	}
}

// checkMarkerEdits makes sure that the batch leaves no marker without its record.
func (c *commit) checkMarkerEdits() {
	before, after := c.before.zone(c.zone), c.after.zone(c.zone)
	for _, change := range c.changes {
		name, t := c.subject(&change.Set)
		r := &endpoint.RecordSet{Name: name, Type: t, Routing: change.Set.Routing}
		if change.Set.Type == endpoint.TXT && c.readLabel(change.Set.Values[0]).setID != "" {
			// A marker in zonekeel's form has no routing of its own.
			r.Routing = &endpoint.Routing{SetIdentifier: c.readLabel(change.Set.Values[0]).setID}
		}
		if t == endpoint.CNAME && slices.ContainsFunc(after.at(name), func(alias *endpoint.RecordSet) bool { return alias.Alias != nil }) {
			continue // that is the old form of an alias's marker
		}
		if after.find(r) == nil && len(after.markersOf(r)) > 0 && (before.find(r) != nil || c.knows(c.zone, name)) {
			c.failf("atomicity: %s left a marker without its record at %s: %s", c.owner, name, change)
		}
	}
}

func (n nameChange) check() {
	for _, was := range n.old.entries(n.name) {
		r := n.now.find(was.RecordSet)
		switch {
		case r == nil:
			n.tally["records deleted"]++
			n.checkRight(was, nil)
			if was.owner == n.owner { // another's record goes only with a takeover, which checkRight has seen to
				n.checkRemoval(was.RecordSet, []string{was.holder})
			}
		case n.handsBack(was, n.now.entry(r)):
			// That is in the place of a delete, and has to meet the same conditions.
			n.tally["records handed back"]++
			n.checkRight(was, nil)
			n.checkRemoval(was.RecordSet, []string{was.holder})
		case n.rewrites(was, n.now.entry(r)):
			n.tally["records updated"]++
			n.checkRight(was, r)
			n.checkWritten(was.RecordSet, n.now.entry(r))
		}
	}
	for _, is := range n.now.entries(n.name) {
		if n.old.find(is.RecordSet) == nil {
			n.tally["records created"]++
			n.checkWritten(nil, is)
			n.checkTwins(is)
		}
	}
	n.checkWeights(n.name)
	n.checkStillAnswers()
}

// handsBack reports whether the batch gives a record, as it is, to the owner from which the writer took it.
func (n nameChange) handsBack(was, is entry) bool {
	if was.owner != n.owner || is.owner == "" || n.touches(was.RecordSet) {
		return false
	}
	return n.old.markersOf(was.RecordSet)[0].takenFrom == is.owner
}

func (n nameChange) rewrites(was, is entry) bool {
	return n.touches(was.RecordSet) || was.owner != is.owner || was.holder != is.holder
}

func (n nameChange) speakers(v *view) []object { return n.after.speakers(v, n.zone, n.name) }

// checkRight makes sure that the writer was free to change a record, or to delete it if now is nil.
// It may go by the marker as it read it during its pass.
func (n nameChange) checkRight(was entry, now *endpoint.RecordSet) {
	var objection string
	for _, s := range n.read {
		e := s.zone(n.zone).entry(was.RecordSet)
		objection = n.byAnyView(func(v *view) string {
			if e.owner == n.owner {
				return n.holderObjects(v, e, now)
			}
			return n.ownerObjects(v, e)
		})
		if objection == "" {
			n.countChange(e, now)
			return
		}
	}
	check := "ownership"
	if was.owner == n.owner {
		check = "caution"
	}
	n.failf("%s: %s changed or deleted %s although %s", check, n.owner, was.RecordSet, objection)
}

func (n nameChange) countChange(was entry, now *endpoint.RecordSet) {
	switch was.owner {
	case n.owner:
		holder, _ := n.recent[0].find(was.holder)
		if now != nil && n.now.entry(now).holder != was.holder && n.outranked(n.recent[0], holder) {
			n.tally["records taken by priority"]++
		}
	case "":
		n.tally["records adopted"]++
		if n.adoptsOnlyMatching(was) {
			n.tally["records adopted because they match"]++
		}
	case n.ownership.MigrateFrom:
		n.tally["records migrated"]++
	default:
		n.tally["records taken from another owner"]++
		if now != nil && n.now.entry(now).takenBackFrom != "" {
			n.tally["records taken back"]++
		}
	}
}

// ownerObjects says why a record that is not the writer's should have been left alone.
func (n nameChange) ownerObjects(v *view, was entry) string {
	takers := slices.DeleteFunc(n.speakers(v), func(o object) bool { return !n.mayTake(o, was) })
	if len(takers) == 0 {
		return "it is not its own, and no object may take it"
	}
	if n.adoptsOnlyMatching(was) && !hasSet(n.now.named[n.name], was.RecordSet) {
		return "it may be adopted only as it is"
	}
	for _, is := range n.now.entries(n.name) {
		takes := slices.ContainsFunc(takers, func(o object) bool { return o.setID == is.Routing.ID() })
		if !takes || is.owner != n.owner || !akin(is.Type, was.Type) {
			continue
		}
		heldAlready := n.old.find(is.RecordSet) != nil && n.old.entry(is.RecordSet).owner == n.owner
		if was.owner != "" || !heldAlready || is.Routing.ID() == was.Routing.ID() {
			return ""
		}
	}
	return "it is not its own, and no new record takes its place"
}

func (n nameChange) outranked(v *view, holder object) bool {
	return slices.ContainsFunc(n.speakers(v), func(o object) bool { return o.outranks(holder) })
}

func kindOf(resource string) string {
	kind, _, _ := strings.Cut(resource, "/")
	return kind
}

// holderObjects says why, by one view, a record of the writer's should not have become now.
func (n nameChange) holderObjects(v *view, was entry, now *endpoint.RecordSet) string {
	holder, exists := v.find(was.holder)
	keeps := now != nil && keepsTargets(was.RecordSet, now)
	asks := holder.speaks() && n.after.places(holder, n.name, n.now)
	inOutage := slices.Contains(v.outages, kindOf(was.holder))
	joined := slices.ContainsFunc(n.speakers(v), func(o object) bool { return o.mayJoin(was) })
	switch {
	case holder.condition == paused:
		return "its object is paused"
	case exists && n.outranked(v, holder):
		return ""
	case inOutage && !keeps && now != nil && now.Alias == nil && n.blankMember(v, was):
		return "a member of its pool has no address, by a source that cannot be read"
	case asks:
		return n.stillWanted(v, holder, was, now)
	case keeps:
		return ""
	case inOutage:
		return "the " + kindOf(was.holder) + " watch is broken"
	case holder.condition == invalid:
		return "its object is invalid"
	case holder.condition == blank && n.after.places(holder, n.name, n.now) && !joined:
		return "its object waits for an address"
	default:
		return ""
	}
}

// blankMember reports whether an object with no address would otherwise have values in the record,
// beside a holder that has some.
func (n nameChange) blankMember(v *view, e entry) bool {
	holder, _ := v.find(e.holder)
	return holder.mayJoin(e) && n.after.asksFor(holder, n.zone, e.RecordSet) && slices.ContainsFunc(v.objects, func(o object) bool {
		return o.condition == blank && o.kind == holder.kind && o.setID == holder.setID && n.after.places(o, n.name, n.now)
	})
}

// stillWanted says what a holder that asks for the name has lost.
func (n nameChange) stillWanted(v *view, holder object, was entry, now *endpoint.RecordSet) string {
	for _, wanted := range holder.recordsIn(n.now, n.name) {
		followsTarget := n.now.isInnerAlias(&wanted) && (!n.knows(n.zone, wanted.Alias.Target) || !n.targetLasts(n.after, v, &wanted))
		if wanted.SameKey(was.RecordSet) && !includes(now, &wanted) && !followsTarget && (now == nil || !keepsTargets(was.RecordSet, now)) {
			return "its object still asks for it"
		}
	}
	if now == nil && slices.Contains(v.outages, holder.kind) && !n.replaces(was.RecordSet) {
		return "the " + holder.kind + " watch is broken"
	}
	return ""
}

// checkWritten makes sure that a new or changed record is asked for, and marked for the writer.
func (n nameChange) checkWritten(old *endpoint.RecordSet, is entry) {
	ownedWhenRead := slices.ContainsFunc(n.read, func(s state) bool { return s.zone(n.zone).entry(is.RecordSet).owner == n.owner })
	if is.owner != n.owner && !ownedWhenRead {
		n.failf("atomicity: %s wrote a record without a marker that owns it: %s", n.owner, is.RecordSet)
	}
	objection := n.byAnyView(func(v *view) string {
		var kept []string
		if old != nil && (v.doubt("") != "" || n.keptForHolder(v, is)) {
			kept = old.Values
		}
		if !askedFor(n.now, n.speakers(v), is.RecordSet, kept) && (n.touches(is.RecordSet) || n.knows(n.zone, n.name)) {
			return "no object asks for"
		}
		return ""
	})
	if objection != "" {
		n.failf("caution: %s wrote a record that %s: %s", n.owner, objection, is.RecordSet)
	}
	n.checkNamespaces(old, is)
	switch {
	case n.now.isInnerAlias(is.RecordSet):
		n.tally["same-zone aliases written"]++
	case is.Type == endpoint.CNAME && is.Values[0] == cloudFront:
		n.tally["CloudFront names in a private zone"]++
	case !is.Type.IsAddress() && len(is.Values) > 1:
		n.tally["pools of other types written"]++
	case old != nil && len(is.Values) > 1 && n.blankMember(n.recent[0], is):
		n.tally["pools written beside a member with no address"]++
	}
}

// checkNamespaces makes sure that under --no-cross-namespace-pools a record gains values only from its holder's namespace.
func (n nameChange) checkNamespaces(old *endpoint.RecordSet, is entry) {
	if !n.rules.NoCrossNamespacePools || !n.touches(is.RecordSet) || is.owner != n.owner {
		return
	}
	var kept []string
	if old != nil {
		kept = old.Values
	}
	objection := n.byAnyView(func(v *view) string {
		neighbours := slices.DeleteFunc(n.speakers(v), func(o object) bool { return o.namespace != namespaceOf(is.holder) })
		if !askedFor(n.now, neighbours, is.RecordSet, kept) {
			return "another namespace"
		}
		return ""
	})
	if objection != "" {
		n.failf("namespaces: %s wrote %s, which %s holds, for %s", n.owner, is.RecordSet, is.holder, objection)
	}
	n.tally["records written with namespaces kept apart"]++
}

// keptForHolder reports whether the record's holder asks for the name in another form. Until it gets
// that, it keeps the values that it had.
func (n nameChange) keptForHolder(v *view, is entry) bool {
	holder, _ := v.find(is.holder)
	return holder.speaks() && n.after.places(holder, n.name, n.now) && !n.after.asksFor(holder, n.zone, is.RecordSet)
}

// checkTwins makes sure that a name that is somebody else's in one zone is not created in its twin.
func (n nameChange) checkTwins(is entry) {
	objection := n.byAnyView(func(v *view) (objection string) {
		for _, o := range n.speakers(v) {
			if o.namesZone() && akin(o.target.types()[0], is.Type) {
				return "" // It starts the name for all.
			}
			if !akin(o.target.types()[0], is.Type) || o.setID != is.Routing.ID() {
				continue
			}
			twin := n.twinInTheWay(n.before, n.old, o, n.name, func(e entry) bool { return akin(e.Type, is.Type) && !n.bornInThisPass(e) })
			if twin == nil || !n.knows(twin.ID(), n.name) || !n.knows(n.zone, n.name) {
				return ""
			}
			objection = twin.ID()
		}
		return objection
	})
	if objection != "" {
		n.failf("twin: %s created %s in %s although the name is not its own in %s", n.owner, is.RecordSet, n.zone, objection)
	}
}

// bornInThisPass reports whether the writer has put the record in some zone since it planned this batch.
func (n nameChange) bornInThisPass(e entry) bool {
	return slices.ContainsFunc(n.batches, func(b *batch) bool {
		created := b.before.zone(b.zone).find(e.RecordSet) == nil && b.after.zone(b.zone).find(e.RecordSet) != nil
		return created && b.process == n.process && !b.at.Before(n.busySince)
	})
}

// checkStillAnswers makes sure that a name whose holder still asks for an address is left with one.
func (n nameChange) checkStillAnswers() {
	if len(n.now.named[n.name]) > 0 || !n.knows(n.zone, n.name) {
		return
	}
	for _, was := range n.old.entries(n.name) {
		objection := n.byAnyView(func(v *view) string {
			if slices.ContainsFunc(n.speakers(v), func(o object) bool { return o.resource() == was.holder && akin(o.target.types()[0], was.Type) }) {
				return "its holder asks for it"
			}
			return ""
		})
		if objection != "" {
			n.failf("atomicity: %s left %s with no record although %s", n.owner, n.name, objection)
		}
	}
}
