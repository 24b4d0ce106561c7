package simulation

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/plan"
)

// speakers returns the objects that have targets for the name in the zone.
func (s state) speakers(v *view, zone string, name endpoint.Name) (objects []object) {
	for _, o := range v.objects {
		if o.speaks() && s.places(o, name, s.zone(zone)) {
			objects = append(objects, o)
		}
	}
	return objects
}

// hinders reports whether the zone gives the owner a reason not to publish the object at the name.
func (s state) hinders(zone string, o object, name endpoint.Name, owner string) bool {
	return slices.ContainsFunc(o.records(name), func(r endpoint.RecordSet) bool { return s.contested(zone, &r, owner) }) ||
		s.othersInTwin(s.zone(zone), o, name, owner) || s.zone(zone).mayDrain(o, name)
}

// othersInTwin reports whether the name is new to the zone, while a twin zone holds something there
// that is not surely the owner's.
func (s state) othersInTwin(z *content, o object, name endpoint.Name, owner string) bool {
	if o.zoneType != "" || len(z.at(name)) > 0 {
		return false
	}
	return slices.ContainsFunc(s, func(twin *content) bool {
		return twin.Private() != z.Private() && s.places(o, name, twin) && slices.ContainsFunc(twin.named[name], func(r *endpoint.RecordSet) bool {
			return (r.Type.IsAddress() || o.target.isCNAME()) && !s.surely(twin.ID(), r, owner)
		})
	})
}

// mayDrain reports whether the object has weight 0, and would take the place of every record set
// that carries the name's traffic without being the holder of one.
func (c *content) mayDrain(o object, name endpoint.Name) bool {
	wanted := &o.records(name)[0]
	serving := slices.DeleteFunc(c.at(name), func(r *endpoint.RecordSet) bool { return !carries(r) })
	return !carries(wanted) && len(serving) > 0 && !slices.ContainsFunc(serving, func(r *endpoint.RecordSet) bool {
		holds := slices.ContainsFunc(c.world.state.claims(c.ID(), r), func(m claim) bool { return m.resource == o.resource() })
		return !clash(r, wanted) || holds && r.Routing.ID() == o.setID
	})
}

// meanings returns values without their spelling.
func meanings(values []string) (plain []string) {
	for _, value := range values {
		if address, err := netip.ParseAddr(value); err == nil {
			value = address.String()
		}
		plain = append(plain, strings.ToLower(strings.TrimSuffix(value, ".")))
	}
	return plain
}

// serves reports whether the record is what the object asks for, pooled with the other speakers
// and perhaps with some values that are kept.
func serves(r *endpoint.RecordSet, o object, speakers []object, kept ...string) bool {
	own := o.records(r.Name)
	i := slices.IndexFunc(own, func(set endpoint.RecordSet) bool { return set.SameKey(r) })
	if i < 0 || (own[i].Alias == nil) != (r.Alias == nil) {
		return false
	}
	// Objects of one kind must pool their addresses if all else agrees, and may if it does not.
	var must []string
	may := meanings(kept)
	ttlFits, weightFits := r.Alias != nil || len(kept) > 0, r.Routing == nil || len(kept) > 0
	for _, peer := range speakers {
		for _, set := range peer.records(r.Name) {
			if peer.kind != o.kind || !set.SameKey(r) || peer.target.host != o.target.host {
				continue
			}
			if may = append(may, set.Values...); peer.weight == o.weight && (peer.ttl == o.ttl && peer.namespace == o.namespace || o.kind == "service") {
				must = append(must, set.Values...)
			}
			ttlFits = ttlFits || peer.ttl == 0 || peer.ttl == r.TTL
			weightFits = weightFits || peer.weight == r.Routing.Weight
		}
	}
	values := meanings(r.Values)
	return ttlFits && weightFits && subset(must, values) && subset(values, may) && (r.Alias == nil || *r.Alias == *own[i].Alias)
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, s) })
}

func justified(speakers []object, r *endpoint.RecordSet, kept ...string) bool {
	return slices.ContainsFunc(speakers, func(o object) bool { return serves(r, o, speakers, kept...) })
}

func (w markerWorld) unsettled() string {
	for _, c := range w.clusters {
		v := c.view()
		for _, z := range w.state {
			for _, name := range w.names {
				s := &site{cluster: c, view: v, zone: z, name: name, speakers: w.state.speakers(v, z.ID(), name)}
				if complaint := s.complaint(); complaint != "" {
					return fmt.Sprintf("%s, for %s in %s", complaint, c.owner, z.ID())
				}
			}
			for _, m := range z.markers {
				if m.owner == c.owner && w.rules.Policy == plan.Sync && w.orphaned(m, z.ID(), v) && !c.mayKeepOrphan(v, z, m) {
					return fmt.Sprintf("an orphan marker is left in %s: %s", z.ID(), m.set)
				}
			}
		}
	}
	return ""
}

// mayKeepOrphan allows a marker to wait while its object is unknown, or is kept from one of its
// names. That is what a mistaken prefix looks like, and the marker is then the way back.
func (c *cluster) mayKeepOrphan(v *view, z *content, m marker) bool {
	return slices.ContainsFunc(v.objects, func(o object) bool {
		return (m.resource == "" || m.resource == o.resource()) && (o.condition != healthy || c.state.cnameAtApex(o) ||
			slices.ContainsFunc(o.hosts, func(name endpoint.Name) bool {
				return z.occupied(name) && c.state.hinders(z.ID(), o, name, c.owner) || c.state.othersInTwin(z, o, name, c.owner)
			}))
	})
}

// cnameAtApex reports a bad value that only the zones reveal.
func (s state) cnameAtApex(o object) bool {
	return o.target.isCNAME() && slices.ContainsFunc(s, func(z *content) bool { return s.places(o, z.Name(), z) })
}

// site is one name in one zone, as one cluster wants it.
type site struct {
	*cluster
	view     *view
	zone     *content
	name     endpoint.Name
	speakers []object
}

func (s *site) complaint() string {
	var kept, live []*endpoint.RecordSet
	for _, r := range s.zone.at(s.name) {
		switch {
		case !s.state.surely(s.zone.ID(), r, s.owner):
		case s.anyHolder(r, s.mayKeep), s.rules.Policy != plan.Sync && s.withheld(r):
			kept = append(kept, r)
		default:
			live = append(live, r)
		}
	}
	for _, o := range s.speakers {
		if !s.published(o) && !s.excused(o, kept) {
			return fmt.Sprintf("%s is not published at %s", o.resource(), s.name)
		}
	}
	for _, r := range live {
		s.tally["records compared"]++
		switch birth := s.births[keyOf(s.zone.ID(), r)]; {
		case s.anyHolder(r, s.stuck):
		case s.zone.shieldsZeroWeights(r, func(other *endpoint.RecordSet) bool { return !carries(other) || justified(s.speakers, other) }):
		case s.cameUnknown(birth) && s.remembersBefore(r, birth.at) && !s.anyHolder(r, s.speaks):
			// What comes back without the controller's knowledge is taken for a second writer's, and held.
		case !justified(s.speakers, r):
			return fmt.Sprint("no object asks for ", r)
		case !s.anyHolder(r, func(holder string) bool { return holder == "" || s.speaks(holder) }):
			return fmt.Sprint("no marker names an object that holds ", r)
		}
	}
	return ""
}

// cameUnknown reports whether a record was created by hand, or by a process that ended before it could store that.
func (s *site) cameUnknown(b birth) bool {
	return b.by == nil || b.by != s.process && s.store != nil && !b.by.hasStored(b.at)
}

// remembersBefore reports whether the controller may remember having read the record before a time.
func (s *site) remembersBefore(r *endpoint.RecordSet, t time.Time) bool {
	return slices.ContainsFunc(s.process.remembered(), func(p *process) bool { return t.After(p.started) && p.sawBefore(s.zone.ID(), r, t) })
}

// withheld reports whether the record would be deleted under the policy sync. That a beaten rival
// happens to ask for its values makes no difference.
func (s *site) withheld(r *endpoint.RecordSet) bool {
	if s.anyHolder(r, s.speaks) {
		return !justified(s.speakers, r)
	}
	return !justified(slices.DeleteFunc(slices.Clone(s.speakers), s.beaten), r)
}

func (s *site) anyHolder(r *endpoint.RecordSet, test func(resource string) bool) bool {
	return slices.ContainsFunc(s.state.claims(s.zone.ID(), r), func(c claim) bool { return test(c.resource) })
}

func (s *site) speaks(resource string) bool {
	return slices.ContainsFunc(s.speakers, func(o object) bool { return o.resource() == resource })
}

// stuck reports whether the object cannot have what it asks for, and so keeps what it had. That a
// rival's record happens to have its values makes no difference.
func (s *site) stuck(resource string) bool {
	if resource == "" { // the record could be any object's
		return slices.ContainsFunc(s.speakers, func(o object) bool { return s.stuck(o.resource()) })
	}
	o, _ := s.view.find(resource)
	return s.speaks(resource) && (!s.published(o) || slices.ContainsFunc(o.records(s.name), func(r endpoint.RecordSet) bool {
		return s.anyHolder(&r, func(holder string) bool {
			rival, _ := s.view.find(holder)
			isRival := s.speaks(holder) && (o.kind != "service" || rival.kind != "service")
			return holder != resource && (isRival || rival.condition == paused)
		})
	}))
}

// beaten reports whether a rival has the name, or holds one address family of it.
func (s *site) beaten(o object) bool {
	wanted := &o.records(s.name)[0]
	return slices.ContainsFunc(s.speakers, func(rival object) bool {
		holds := slices.ContainsFunc(s.zone.at(s.name), func(r *endpoint.RecordSet) bool {
			return clash(r, wanted) && !serves(r, o, s.speakers) && s.anyHolder(r, func(holder string) bool { return holder == rival.resource() })
		})
		return rival.resource() != o.resource() && (holds || clash(&rival.records(s.name)[0], wanted) && s.published(rival))
	})
}

// mayKeep reports whether the record may stay as it is, whether or not anything asks for it.
func (s *site) mayKeep(holder string) bool {
	return s.view.doubt(holder) != "" || slices.ContainsFunc(s.view.objects, func(o object) bool {
		held, placed := holder == "" || o.resource() == holder, s.state.places(o, s.name, s.zone)
		switch {
		case o.condition == paused:
			return held
		case o.condition == nameless:
			return held && s.rules.PendingGrace == plan.Forever
		case o.condition == blank:
			return (placed || holder == "") && s.rules.PendingGrace == plan.Forever
		case !o.speaks():
			return false
		case placed && s.state.hinders(s.zone.ID(), o, s.name, s.owner):
			return true
		default:
			return held && s.state.cnameAtApex(o)
		}
	})
}

func (s *site) published(o object) bool {
	for _, wanted := range o.records(s.name) {
		r := s.zone.find(&wanted)
		if r == nil && wanted.Type == endpoint.AAAA && wanted.Alias != nil && s.hasOldAlias(wanted) {
			continue
		}
		if r == nil || !serves(r, o, s.speakers) || len(s.state.marks(s.zone.ID(), r, s.owner)) == 0 {
			return false
		}
	}
	return true
}

// hasOldAlias reports an A alias from before external-dns wrote an AAAA beside each. It gains none.
func (s *site) hasOldAlias(twin endpoint.RecordSet) bool {
	twin.Type = endpoint.A
	return slices.ContainsFunc(s.state.claims(s.zone.ID(), &twin), func(c claim) bool { return s.naming.reading(c.marker, &twin) != typed })
}

// mayPool reports whether both may be of one pool, which stands or falls as a whole.
func (o object) mayPool(other object) bool { return o.kind == other.kind && o.setID == other.setID }

// excused reports whether something that may stay stands in the object's way.
func (s *site) excused(o object, kept []*endpoint.RecordSet) bool {
	wanted := &o.records(s.name)[0]
	return slices.ContainsFunc(s.speakers, func(peer object) bool {
		return peer.mayPool(o) && s.state.hinders(s.zone.ID(), peer, s.name, s.owner)
	}) ||
		slices.ContainsFunc(kept, func(r *endpoint.RecordSet) bool { return clash(r, wanted) && !s.updatable(r, o) }) ||
		s.beaten(o)
}

// updatable reports whether the record is the object's own and alone wanted by it, so that being
// kept is no reason to leave it outdated.
func (s *site) updatable(r *endpoint.RecordSet, o object) bool {
	return len(s.speakers) == 1 && r.Routing.ID() == o.setID &&
		!slices.ContainsFunc(s.state.claims(s.zone.ID(), r), func(c claim) bool { return c.resource != o.resource() })
}
