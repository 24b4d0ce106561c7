package simulation

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// A write is early if its process has not had every page of the zone. It meets all the checks that
// any other write meets, and those in this file.

// markerKey is one value of one TXT set.
type markerKey struct {
	recordKey
	value string
}

func (m marker) keyIn(zone string) markerKey { return markerKey{keyOf(zone, m.set), m.value} }

// earlyAlias is an alias that an early write has created.
type earlyAlias struct {
	set  *endpoint.RecordSet
	zone string
	birth
}

// addStrayMarker leaves a marker of any form that has no record. Only a read of its own name shows it.
func (w markerWorld) addStrayMarker(d dice, c *cluster) {
	if len(c.objects) == 0 {
		return
	}
	o, z := pick(d, c.objects...), pick(d, w.state...)
	r := o.records(pick(d, o.hosts...))[0]
	if !r.Name.Below(z.Name()) || len(z.at(r.Name)) > 0 {
		return
	}
	l := label{owner: pick(d, stranger, stranger, c.owner), resource: "service/default/gone"}
	// Only external-dns puts the marker of a child zone's apex in the parent zone.
	isApex := slices.ContainsFunc(w.state, func(child *content) bool { return child.Name() == r.Name })
	if d.chance(0.4) && !isApex {
		w.put(z.Zone, w.naming.ownFormMarker(&r, l))
		return
	}
	for _, form := range oldForms(&r, pick(d, "bare", "bare", "typed", "typed", "current")) {
		w.putMarker(z.Zone, &r, form, l)
	}
}

// ownFormMarker returns the marker in zonekeel's own form, for a record below its zone's apex.
func (n naming) ownFormMarker(r *endpoint.RecordSet, l label) endpoint.RecordSet {
	lines := []string{n.prefix + " " + n.suffix, string(r.Name), string(r.Type), r.Routing.ID()}
	hash := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	subject := fmt.Sprintf("name=%s,type=%s", r.Name, r.Type)
	if r.Routing.ID() != "" {
		subject += ",set=" + r.Routing.ID()
	}
	return endpoint.RecordSet{
		Name:   endpoint.Name(fmt.Sprintf("_zonekeel-%x.%s", hash[:10], r.Name.Parent())),
		Type:   endpoint.TXT,
		TTL:    300,
		Values: []string{fmt.Sprintf(`"heritage=zonekeel,%s,zonekeel/owner=%s,zonekeel/resource=%s"`, subject, l.owner, l.resource)},
	}
}

// addOldAlias gives the cluster an alias as external-dns v0.21 wrote it, and an object that asks for a new one.
func (w markerWorld) addOldAlias(d dice, c *cluster) {
	for _, name := range []endpoint.Name{"old.example.com", "new.example.com"} {
		o := object{kind: "service", namespace: "default", name: c.nextName(), condition: healthy, hosts: []endpoint.Name{name}}
		o.target = target{host: "lb1" + balancerSuffix}
		w.names = append(w.names, name)
		c.objects = slices.Insert(c.objects, d.IntN(len(c.objects)+1), o)
		w.logf("%s has %s", c.owner, o)
		if name == "old.example.com" {
			r := o.records(name)[0]
			w.put(w.zones[0], r)
			w.putMarker(w.zones[0], &r, endpoint.CNAME, label{owner: c.owner, resource: o.resource()})
		}
	}
}

// checkEarly judges the batch if it is early.
func (c *commit) checkEarly() {
	if c.hasListed(c.zone) {
		return
	}
	c.tally["early writes"]++
	if len(c.lives) > 1 {
		c.tally["early writes after a restart"]++
	}
	before, after := c.before.zone(c.zone), c.after.zone(c.zone)
	for _, change := range c.changes {
		stays := slices.ContainsFunc(after.sets, func(set endpoint.RecordSet) bool { return set.SameKey(&change.Set) })
		if !stays && !c.marksUpdatedName(&change.Set) {
			c.failf("listing: %s deleted %s before its first listing of %s had ended", c.owner, &change.Set, c.zone)
		}
	}
	for _, r := range after.records {
		if !c.touches(r) {
			continue
		}
		c.checkNoMarkerOverlooked(r)
		if before.find(r) != nil {
			c.tally["records updated early"]++
			continue
		}
		c.tally["records created early"]++
		if r.Alias != nil && r.Type == endpoint.A {
			c.earlyAliases = append(c.earlyAliases, earlyAlias{r, c.zone, birth{time.Now(), c.process}})
		}
	}
}

// marksUpdatedName reports whether the set was a marker for a name at which the batch updates a record
// or its marker. An update drops those of the name's markers that own nothing after it.
func (c *commit) marksUpdatedName(set *endpoint.RecordSet) bool {
	z := c.before.zone(c.zone)
	return slices.ContainsFunc(z.records, func(r *endpoint.RecordSet) bool {
		isRewritten := func(m claim) bool { return c.touches(m.set) }
		isUpdated := c.touches(r) || slices.ContainsFunc(c.after.claims(c.zone, r), isRewritten)
		return isUpdated && slices.ContainsFunc(z.markers, func(m marker) bool { return m.set.SameKey(set) && c.naming.mayMean(m, r.Name) })
	})
}

// checkNoMarkerOverlooked holds a record that is written against the markers which have stood since before the writer started.
func (c *commit) checkNoMarkerOverlooked(r *endpoint.RecordSet) {
	claims := c.before.claims(c.zone, r)
	// An alias that becomes a plain record may have been ours by a marker that only an alias can have.
	old := cmp.Or(c.before.zone(c.zone).find(r), r)
	for _, m := range claims {
		since, inZone := c.markedSince[m.keyIn(c.zone)]
		// A record at another name may have gone since the writer read it.
		seemedUnclear := c.everSeen(func(s state) bool {
			return slices.ContainsFunc(s.claims(c.zone, r), func(o claim) bool { return o.same(m.marker) && !o.clear })
		})
		if !inZone || since.After(c.started) || seemedUnclear {
			continue
		}
		c.tally["markers held against an early write"]++
		overruled := c.everSeen(func(s state) bool {
			outranks := func(o claim) bool { return o.owner == c.owner && o.rank <= m.rank }
			return slices.ContainsFunc(s.claims(c.zone, r), outranks) || slices.ContainsFunc(s.claims(c.zone, old), outranks)
		})
		if m.owner != c.owner && !overruled {
			c.failf("listing: %s wrote %s early, and overlooked the marker %s", c.owner, r, m.set)
		}
		// When a record gets another holder, all of its markers say so.
		outdated := slices.ContainsFunc(c.after.claims(c.zone, r), func(o claim) bool {
			return o.owner == c.owner && o.clear && c.touches(o.set) && o.resource != m.resource
		})
		// One that was written for a CNAME does not pass to a new alias.
		forCNAME := m.rank == oldAlias && c.before.zone(c.zone).find(r) == nil
		if m.owner == c.owner && outdated && !forCNAME && !c.touches(m.set) {
			c.failf("listing: %s wrote %s early, and overlooked its own marker %s", c.owner, r, m.set)
		}
	}
}

// checkEarlyAliases makes sure that early aliases have got the marker which v0.21 reads, where a full view would have given it.
func (w *world) checkEarlyAliases() {
	for _, a := range w.earlyAliases {
		z := w.state.zone(a.zone)
		r := z.find(a.set)
		stands := r != nil && r.Alias != nil && w.births[keyOf(a.zone, r)] == a.birth && w.state.surely(a.zone, r, a.by.owner)
		remembered := !a.by.dead || a.by.store != nil && a.by.hasStored(a.at)
		name := w.naming.markerName(a.set.Name, endpoint.CNAME)
		undisturbed := a.by.lastForeignEdit[place{a.zone, a.set.Name}].Before(a.at) && a.by.lastForeignEdit[place{a.zone, name}].Before(a.by.started)
		if !stands || !remembered || !undisturbed || !w.hasRoomFor(z, name, r.Routing) || !w.hadOldAliasSince(z, a.by.cluster, a.by.started) {
			continue
		}
		w.tally["early aliases compared"]++
		i := slices.IndexFunc(z.marked[name], func(m marker) bool { return w.naming.reading(m, r) == oldAlias })
		switch {
		case i < 0:
			w.failf("listing: %s created %s early, and never gave it the marker that its other aliases have", a.by.owner, r)
		case w.markedSince[z.marked[name][i].keyIn(a.zone)].After(a.at):
			w.tally["early aliases completed after the listing"]++
		}
	}
}

// hasRoomFor reports whether Route 53 would take a marker with that routing at a name, and it would not be
// taken for that of a record elsewhere.
func (w *world) hasRoomFor(z *content, name endpoint.Name, routing *endpoint.Routing) bool {
	tooLong := slices.ContainsFunc(strings.Split(string(name), "."), func(label string) bool { return len(label) > 63 })
	inUse := slices.ContainsFunc(w.names, func(other endpoint.Name) bool { return other == name || w.naming.markerName(other, "") == name })
	excluded := slices.ContainsFunc(z.sets, func(set endpoint.RecordSet) bool {
		return set.Name == name && set.Type == endpoint.TXT && set.Routing.Kind() != routing.Kind()
	})
	return name.In(z.Name()) && !tooLong && !inUse && !excluded
}

// hadOldAliasSince reports whether one of the cluster's aliases has had the marker of a CNAME all the time.
func (w *world) hadOldAliasSince(z *content, c *cluster, t time.Time) bool {
	return slices.ContainsFunc(z.records, func(r *endpoint.RecordSet) bool {
		since, isAlias := w.aliasSince[keyOf(z.ID(), r)]
		if !isAlias || since.After(t) || r.Type != endpoint.A {
			return false
		}
		return slices.ContainsFunc(z.marked[w.naming.markerName(r.Name, endpoint.CNAME)], func(m marker) bool {
			return m.owner == c.owner && w.naming.reading(m, r) == oldAlias && !w.markedSince[m.keyIn(z.ID())].After(t)
		})
	})
}

// noteAges keeps track of how long the markers and aliases of a zone have stood.
func (w *world) noteAges(before, after *content) {
	for _, m := range after.markers {
		if !slices.ContainsFunc(before.marked[cmp.Or(m.name, m.set.Name)], m.same) {
			w.markedSince[m.keyIn(after.ID())] = time.Now()
		}
	}
	for _, r := range after.records {
		if r.Alias == nil {
			delete(w.aliasSince, keyOf(after.ID(), r))
		} else if old := before.find(r); old == nil || old.Alias == nil {
			w.aliasSince[keyOf(after.ID(), r)] = time.Now()
		}
	}
}
