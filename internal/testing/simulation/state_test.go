package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// state is what all the zones hold at one moment.
type state []*content

// content is what one zone holds.
type content struct {
	*emulator.Zone
	world *world
	sets  []endpoint.RecordSet
	// records are the A, AAAA and CNAME sets, and data all the others.
	records, data []*endpoint.RecordSet
	markers       []marker
	// named has the record sets of each name, but for those that hold markers or came with the zone.
	named map[endpoint.Name][]*endpoint.RecordSet
	// marked finds a marker by its own name or, in zonekeel's form, by that of its record.
	marked map[endpoint.Name][]marker
}

// place is one name in one zone.
type place struct {
	zone string
	name endpoint.Name
}

// marker is one value of a TXT set.
type marker struct {
	label
	set   *endpoint.RecordSet
	value string
}

func (m marker) same(o marker) bool { return m.value == o.value && m.set.SameKey(o.set) }

type recordKey struct {
	zone, setID string
	name        endpoint.Name
	recordType  endpoint.Type
}

func keyOf(zone string, r *endpoint.RecordSet) recordKey {
	return recordKey{zone, r.Routing.ID(), r.Name, r.Type}
}

// birth is when a record was created, and by which process unless by hand.
type birth struct {
	at time.Time
	by *process
}

// reload brings the world's state up to date after a write to the zone, which is by hand if by is nil.
func (w *world) reload(z *emulator.Zone, by *process) {
	c := w.newContent(z, z.Sets())
	before := w.state.zone(z.ID())
	for _, r := range c.records {
		if before.find(r) == nil {
			w.births[keyOf(z.ID(), r)] = birth{time.Now(), by}
		}
	}
	w.noteAges(before, c)
	w.edits = append(w.edits, zoneEdit{time.Now(), z.ID(), by})
	w.state = w.state.with(c)
}

func (w *world) newContent(z *emulator.Zone, sets []endpoint.RecordSet) *content {
	c := &content{Zone: z, world: w, sets: sets, marked: map[endpoint.Name][]marker{}}
	c.named = make(map[endpoint.Name][]*endpoint.RecordSet, len(sets))
	for i := range sets {
		c.add(&sets[i])
	}
	return c
}

// with returns the state with another content for one zone.
func (s state) with(c *content) state {
	next := slices.Clone(s)
	next[slices.Index(s, s.zone(c.ID()))] = c
	return next
}

func (c *content) add(set *endpoint.RecordSet) {
	if set.Type.IsAddress() {
		c.records = append(c.records, set)
	} else {
		c.data = append(c.data, set)
	}
	isRecord := set.Type != endpoint.NS && set.Type != "SOA"
	for _, value := range set.Values {
		if set.Type == endpoint.TXT && c.world.readLabel(value).owner != "" {
			m := marker{c.world.readLabel(value), set, value}
			name := cmp.Or(m.name, set.Name)
			c.markers = append(c.markers, m)
			c.marked[name] = append(c.marked[name], m)
			isRecord = false
		}
	}
	if isRecord {
		c.named[set.Name] = append(c.named[set.Name], set)
	}
}

// noteEdit tells every process but the writer that the name is no longer as it may remember it.
func (w *world) noteEdit(zone string, name endpoint.Name, by *process) {
	for _, c := range w.clusters {
		if p := c.process; p != nil && p != by {
			p.foreignEdits[place{zone, name}] = time.Now()
		}
		if by == nil || by.cluster != c {
			c.lastForeignEdit[place{zone, name}] = time.Now()
		}
	}
}

func (s state) zone(id string) *content {
	return s[slices.IndexFunc(s, func(c *content) bool { return c.ID() == id })]
}

// places reports whether the object's name belongs in the zone: every private zone above a name
// gets it, and the longest public one.
func (s state) places(o object, name endpoint.Name, z *content) bool {
	if !slices.Contains(o.hosts, name) || !name.In(z.Name()) || o.zoneType != "" && z.Private() != (o.zoneType == endpoint.PrivateZone) {
		return false
	}
	if o.zoneID != "" && o.zoneID != z.ID() {
		return false
	}
	return z.Private() || !slices.ContainsFunc(s, func(c *content) bool { return !c.Private() && name.In(c.Name()) && c.Name().Below(z.Name()) })
}

func (c *content) at(name endpoint.Name) (records []*endpoint.RecordSet) {
	for _, r := range c.named[name] {
		if r.Type.IsAddress() {
			records = append(records, r)
		}
	}
	return records
}

// find returns the record with the same name, type and set identifier, or nil.
func (c *content) find(like *endpoint.RecordSet) *endpoint.RecordSet {
	if i := slices.IndexFunc(c.named[like.Name], like.SameKey); i >= 0 {
		return c.named[like.Name][i]
	}
	return nil
}

// The ways in which a marker can be read as a record's, the strongest first.
const (
	typed = iota
	oldAlias
	bare
	inParent
	unrelated
)

func (n naming) reading(m marker, r *endpoint.RecordSet) int {
	if m.name != "" {
		if m.name == r.Name && m.recordType == r.Type && m.setID == r.Routing.ID() {
			return typed
		}
		return unrelated
	}
	sharesOld := r.Type != endpoint.AAAA || r.Alias != nil && m.dualStack
	switch {
	case m.set.Routing.ID() != r.Routing.ID():
		return unrelated
	case m.set.Name == n.markerName(r.Name, r.Type):
		return typed
	case sharesOld && r.Alias != nil && (m.set.Name == n.markerName(r.Name, endpoint.CNAME) || m.set.Name == n.markerName(r.Name, endpoint.A)):
		return oldAlias
	case sharesOld && m.set.Name == n.markerName(r.Name, ""):
		return bare
	default:
		return unrelated
	}
}

// mayMean reports whether the marker could be that of some address record at the name.
func (n naming) mayMean(m marker, name endpoint.Name) bool {
	return m.name == name || slices.ContainsFunc([]endpoint.Type{endpoint.A, endpoint.AAAA, endpoint.CNAME, ""}, func(t endpoint.Type) bool {
		return m.set.Name == n.markerName(name, t)
	})
}

// diverted reports whether the marker's object has asked for another name that the marker could
// mean. It may then be taken for that name's, even if no record is there.
func (w *world) diverted(m marker, from endpoint.Name) bool {
	return slices.ContainsFunc(w.names, func(name endpoint.Name) bool {
		return name != from && w.asked[wish{m.owner, m.resource, name}] && w.naming.mayMean(m, name)
	})
}

// claim is a marker that can be read as owning a record.
type claim struct {
	marker
	rank int
	// others are the records at other names that it can be read as owning.
	others []*endpoint.RecordSet
	// clear says that it cannot be taken for the marker of anything else.
	clear bool
}

// claims returns the markers in the record's zone, and for an apex also in its parent zone.
func (s state) claims(zone string, r *endpoint.RecordSet) (claims []claim) {
	home := s.zone(zone)
	for _, z := range s {
		if z != home && (r.Name != home.Name() || !r.Name.Below(z.Name()) || z.Private() != home.Private()) {
			continue
		}
		for _, m := range z.markers {
			c := claim{marker: m, rank: z.world.naming.reading(m, r)}
			if c.rank == unrelated || z != home && m.set.Name.In(home.Name()) {
				continue
			} else if z != home {
				c.rank = inParent
			}
			for _, other := range z.records {
				if (other.Name != r.Name || z != home) && z.world.naming.reading(m, other) != unrelated {
					c.others = append(c.others, other)
				}
			}
			c.clear = len(c.others) == 0 && !z.world.diverted(m, r.Name) && !slices.ContainsFunc(z.data, func(set *endpoint.RecordSet) bool {
				return (set.Name != r.Name || z != home) && m.set.Name == z.world.naming.markerName(set.Name, "") && z.occupied(set.Name)
			})
			claims = append(claims, c)
		}
	}
	return claims
}

// marks returns the owner's claims on the record that no other owner's stronger marker overrules.
func (s state) marks(zone string, r *endpoint.RecordSet, owner string) []claim {
	claims := s.claims(zone, r)
	return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return c.owner != owner || slices.ContainsFunc(claims, func(o claim) bool { return o.owner != owner && o.rank < c.rank && len(o.others) == 0 })
	})
}

// settles reports whether a marker that may be read as owning several records owns r.
func (s state) settles(zone string, c claim, r *endpoint.RecordSet, v *view) bool {
	// Another owner's marker in zonekeel's form outweighs what the marker's object asks for.
	asks := func(record *endpoint.RecordSet) bool {
		isSpeltOut := slices.ContainsFunc(s.claims(zone, record), func(o claim) bool { return o.name != "" && o.owner != c.owner })
		return v.asks(c.resource, record.Name) && !isSpeltOut
	}
	if len(c.others) == 0 || asks(r) {
		return true
	}
	return !slices.ContainsFunc(c.others, func(other *endpoint.RecordSet) bool {
		ruledOut := slices.ContainsFunc(s.claims(zone, other), func(o claim) bool {
			return !o.same(c.marker) && (o.owner != c.owner || o.resource != c.resource)
		})
		// external-dns gives nested private zones a copy each of one record, under one marker.
		isCopy := c.rank == inParent && s.zone(zone).Private() && other.Name == r.Name && sameTargets(other, r)
		return !isCopy && (asks(other) || !ruledOut)
	})
}

// surely reports whether the record is the owner's beyond any doubt.
func (s state) surely(zone string, r *endpoint.RecordSet, owner string) bool {
	claims := s.claims(zone, r)
	return slices.ContainsFunc(claims, func(c claim) bool { return c.clear }) &&
		!slices.ContainsFunc(claims, func(c claim) bool { return c.owner != owner })
}

// explained reports whether some record, in any zone, can be read as the marker's.
func (s state) explained(zone string, m marker) bool {
	for _, z := range s {
		for _, r := range z.records {
			if (z.ID() == zone || r.Name == z.Name()) && z.world.naming.reading(m, r) != unrelated {
				return true
			}
		}
	}
	return false
}

// orphaned reports whether every name that the marker can be read as owning is empty and unwanted.
func (w *world) orphaned(m marker, zone string, v *view) bool {
	for _, name := range w.names {
		wanted := slices.ContainsFunc(v.objects, func(o object) bool { return slices.Contains(o.hosts, name) })
		for _, z := range w.state {
			if w.naming.mayMean(m, name) && (z.ID() == zone || z.Name() == name) && (wanted || z.occupied(name)) {
				return false
			}
		}
	}
	return true
}

// occupied reports whether the name holds anything but markers.
func (c *content) occupied(name endpoint.Name) bool {
	return len(c.at(name)) > 0 || slices.ContainsFunc(c.data, func(set *endpoint.RecordSet) bool {
		return set.Name == name && !slices.ContainsFunc(c.markers, func(m marker) bool { return m.set == set })
	})
}

// clash reports whether two records of one name cannot have different owners or holders.
func clash(a, b *endpoint.RecordSet) bool {
	x, y := a.Routing.ID(), b.Routing.ID()
	return x == y || x == "" || y == "" || (a.Type == endpoint.CNAME) != (b.Type == endpoint.CNAME)
}

// contested reports whether anything that is not surely the owner's may stand in the record's way.
func (s state) contested(zone string, wanted *endpoint.RecordSet, owner string) bool {
	z := s.zone(zone)
	if slices.ContainsFunc(z.at(wanted.Name), func(r *endpoint.RecordSet) bool { return clash(r, wanted) && !s.surely(zone, r, owner) }) {
		return true
	}
	// Nothing can stand beside a CNAME, so only a bare marker that goes with its record is no obstacle.
	if wanted.Type == endpoint.CNAME && slices.ContainsFunc(z.data, func(set *endpoint.RecordSet) bool {
		return set.Name == wanted.Name && !slices.ContainsFunc(z.at(set.Name), func(r *endpoint.RecordSet) bool {
			return len(set.Values) == 1 && slices.ContainsFunc(s.marks(zone, r, owner), func(c claim) bool { return c.set == set && c.clear })
		})
	}) {
		return true
	}
	return slices.ContainsFunc(s.claims(zone, wanted), func(c claim) bool { return c.owner != owner })
}
