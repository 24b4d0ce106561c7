package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// outcome is one name in one zone after the faults have stopped, as one cluster wants it.
type outcome struct {
	*cluster
	view     *view
	zone     *content
	name     endpoint.Name
	speakers []object
	entries  []entry
}

func (c *cluster) outcomeAt(v *view, z *content, name endpoint.Name) *outcome {
	return &outcome{cluster: c, view: v, zone: z, name: name, speakers: c.state.speakers(v, z.ID(), name), entries: z.entries(name)}
}

func (w *trafficWorld) unsettled() string {
	for _, c := range w.clusters {
		if complaint := c.releasePins(); complaint != "" {
			return complaint
		}
		v := c.view()
		for _, z := range w.state {
			for _, name := range w.names {
				if complaint := c.outcomeAt(v, z, name).complaint(); complaint != "" {
					return fmt.Sprintf("%s, for %s in %s", complaint, c.owner, z.ID())
				}
			}
		}
	}
	return ""
}

// complaint says which object is not published, or which record is not asked for, with no reason in the manual.
func (s *outcome) complaint() string {
	for _, o := range s.speakers {
		if s.published(o) {
			continue
		}
		reason := s.reasonToWait(o)
		if reason == "" {
			return fmt.Sprintf("%s is not published at %s", o.resource(), s.name)
		}
		s.tally["claims that wait for "+reason]++
	}
	for _, e := range s.entries {
		if e.owner != s.owner {
			continue
		}
		s.tally["records compared"]++
		if s.wanted(e) {
			continue
		}
		reason := s.reasonToStay(e)
		if reason == "" {
			return fmt.Sprintf("no object asks for %s as it is, held by %s", e.RecordSet, e.holder)
		}
		s.tally["records kept for "+reason]++
	}
	return ""
}

// records returns what the object is to have here. A same-zone alias has the families of its target.
func (s *outcome) records(o object) []endpoint.RecordSet {
	return slices.DeleteFunc(o.recordsIn(s.zone, s.name), func(r endpoint.RecordSet) bool {
		if !s.zone.isInnerAlias(&r) {
			return false
		}
		// It need not gain a family that its target is about to give up.
		leaving := s.zone.entry(&r).owner != s.owner && !s.asksForType(r.Alias.Target, r.Type) && !s.targetLasts(s.state, s.view, &r)
		return leaving || !s.zone.has(r.Alias.Target, r.Type)
	})
}

// asksForType reports whether each record of a type at a name is asked for by its holder, with targets of its own.
func (s *outcome) asksForType(name endpoint.Name, t endpoint.Type) bool {
	return !slices.ContainsFunc(s.zone.entries(name), func(e entry) bool {
		return e.Type == t && (s.zone.isInnerAlias(e.RecordSet) || !s.state.wants(s.view, s.zone.ID(), e.holder, e.RecordSet))
	})
}

func (s *outcome) published(o object) bool {
	records := s.records(o)
	for _, wanted := range records {
		r := s.zone.find(&wanted)
		if !includes(r, &wanted) || s.zone.entry(r).owner != s.owner {
			return false
		}
		// Of objects that share a record, one gives it its routing.
		sharers := slices.DeleteFunc(slices.Clone(s.speakers), func(peer object) bool { return peer.setID != o.setID })
		if !slices.ContainsFunc(sharers, func(peer object) bool { return peer.routing().String() == r.Routing.String() }) {
			return false
		}
	}
	return len(records) > 0
}

// wanted reports whether the record is what the objects ask for, and its marker names one of them.
func (s *outcome) wanted(e entry) bool {
	served := slices.DeleteFunc(slices.Clone(s.speakers), func(o object) bool {
		return !slices.ContainsFunc(o.recordsIn(s.zone, s.name), func(r endpoint.RecordSet) bool { return includes(e.RecordSet, &r) })
	})
	return askedFor(s.zone, served, e.RecordSet, nil) &&
		slices.ContainsFunc(s.speakers, func(o object) bool { return o.resource() == e.holder && o.setID == e.Routing.ID() })
}

// reasonToWait returns what keeps the object from the name, or "". A pool waits as a whole.
func (s *outcome) reasonToWait(o object) string {
	for _, member := range s.speakers {
		if member.resource() != o.resource() && !member.poolsWith(o) {
			continue
		}
		if reason := s.obstacle(member); reason != "" {
			return reason
		}
	}
	return ""
}

func (s *outcome) obstacle(o object) string {
	records := s.records(o)
	blocksInTwin := func(e entry) bool {
		return akin(e.Type, records[0].Type) || e.Type == endpoint.CNAME || records[0].Type == endpoint.CNAME
	}
	switch {
	case len(records) == 0:
		return "an alias's target"
	case o.target.inZone && s.leadsBack(endpoint.Name(o.target.host), nil):
		return "a loop to open"
	case records[0].Type == endpoint.CNAME && len(s.zone.aliasesTo(s.name)) > 0:
		return "an alias to go"
	case s.wouldDrain(o, records):
		return "a weight above 0"
	case s.twinInTheWay(s.state, s.zone, o, s.name, blocksInTwin) != nil:
		return "a twin zone"
	}
	// An alias may ask for each family that its target has, also for one that it need not gain.
	asked := slices.DeleteFunc(o.recordsIn(s.zone, s.name), func(r endpoint.RecordSet) bool {
		return s.zone.isInnerAlias(&r) && !s.zone.has(r.Alias.Target, r.Type)
	})
	for _, e := range s.entries {
		if reason := s.obstacleIn(e, o, asked); reason != "" {
			return reason
		}
	}
	if slices.ContainsFunc(s.speakers, func(rival object) bool { return s.sharesKept(rival, o) }) {
		return "a rival"
	}
	return ""
}

// sharesKept reports whether a rival that the object does not outrank has its values in a record
// that is kept for a third object, and is in this one's way there.
func (s *outcome) sharesKept(rival, o object) bool {
	if rival.resource() == o.resource() || rival.poolsWith(o) || o.outranks(rival) || !s.published(rival) {
		return false
	}
	return slices.ContainsFunc(s.records(rival), func(r endpoint.RecordSet) bool {
		holder, _ := s.view.find(s.zone.entry(&r).holder)
		isThere := holder.speaks() && s.state.places(holder, s.name, s.zone)
		return !isThere && inTheWay(&r, &s.records(o)[0])
	})
}

// leadsBack reports whether the aliases that are there or are asked for lead from a name to this one.
func (s *outcome) leadsBack(from endpoint.Name, passed []endpoint.Name) bool {
	if from == s.name || slices.Contains(passed, from) {
		return from == s.name
	}
	passed = append(passed, from)
	return slices.ContainsFunc(s.zone.named[from], func(r *endpoint.RecordSet) bool {
		return s.zone.isInnerAlias(r) && s.leadsBack(r.Alias.Target, passed)
	}) || slices.ContainsFunc(s.state.speakers(s.view, s.zone.ID(), from), func(o object) bool {
		return o.target.inZone && s.leadsBack(endpoint.Name(o.target.host), passed)
	})
}

// wouldDrain reports whether publishing the object would leave the traffic to a record set of
// weight 0 that continues none that has it now.
func (s *outcome) wouldDrain(o object, records []endpoint.RecordSet) bool {
	if !records[0].Type.IsAddress() || carries(&records[0]) || !slices.ContainsFunc(s.zone.at(s.name), carries) {
		return false
	}
	// Either a record set with traffic stays beside it, or the object only turns its own weight down.
	return !slices.ContainsFunc(s.entries, func(e entry) bool {
		if !e.Type.IsAddress() || !carries(e.RecordSet) {
			return false
		}
		if e.blocks(records) {
			return e.owner == s.owner && e.holder == o.resource() && o.sameShare(e)
		}
		if e.owner != s.owner {
			return !s.weightlessMayTake(e)
		}
		return s.wanted(e)
	})
}

// weightlessMayTake reports whether an object of weight 0 asks to take the place of another owner's record, and may.
func (s *outcome) weightlessMayTake(e entry) bool {
	return slices.ContainsFunc(s.speakers, func(o object) bool {
		records := s.records(o)
		return e.blocks(records) && !carries(&records[0]) && s.mayTake(o, e)
	})
}

// obstacleIn says why a record does not make way for the object.
func (s *outcome) obstacleIn(e entry, o object, records []endpoint.RecordSet) string {
	blocks := e.blocks(records)
	if e.owner != s.owner {
		// Nothing new goes beside another owner's records of the same set identifier, of whatever type.
		beside := e.owner != "" && e.Routing.ID() == o.setID
		if (blocks || beside) && !s.mustTake(o, e) {
			return "a record that is not ours"
		}
		return ""
	}
	holder, _ := s.view.find(e.holder)
	present := s.state.places(holder, s.name, s.zone)
	switch {
	case !blocks:
		return ""
	case holder.condition == paused || s.frozenByPeer(e):
		return "a paused object"
	case e.holder == o.resource() || o.outranks(holder) && !s.hasThirdParty(o, holder):
		return ""
	case holder.condition == invalid && !o.mayJoin(e), holder.condition == blank && present && !o.mayJoin(e):
		return "a holder in trouble"
	case holder.speaks() && present && !holder.poolsWith(o):
		return "a rival"
	case !present && s.staysInNamespace(e, o):
		return "an object in the last holder's namespace"
	default:
		return ""
	}
}

// staysInNamespace reports whether --no-cross-namespace-pools keeps a record whose holder has gone from
// a newcomer, since an object in the holder's namespace asks for the name or waits for its address.
func (s *outcome) staysInNamespace(e entry, newcomer object) bool {
	home := namespaceOf(e.holder)
	return !newcomer.mayPoolIn(home) && slices.ContainsFunc(s.view.objects, func(o object) bool {
		return o.namespace == home && o.sameShare(e) && s.state.places(o, s.name, s.zone) && (o.speaks() || o.condition == blank)
	})
}

// hasThirdParty reports whether the holder shares the name with an object that o does not outrank.
func (s *outcome) hasThirdParty(o, holder object) bool {
	return slices.ContainsFunc(s.speakers, func(peer object) bool {
		return peer.resource() != o.resource() && peer.resource() != holder.resource() && !o.outranks(peer)
	})
}

// frozenByPeer reports whether a paused object may have values in the record.
func (s *outcome) frozenByPeer(e entry) bool {
	return slices.ContainsFunc(s.view.objects, func(peer object) bool {
		mayPool := peer.kind == kindOf(e.holder) && e.Alias == nil && e.Type != endpoint.CNAME
		// A marker that names no holder could be any object's.
		return peer.condition == paused && slices.Contains(peer.hosts, s.name) && (mayPool || e.holder == "")
	})
}

// mustTake is mayTake, less the cases in which the manual lets a takeover wait.
func (s *outcome) mustTake(o object, e entry) bool {
	switch {
	case !s.mayTake(o, e):
		return false
	case s.adoptsOnlyMatching(e):
		return s.matchesAlone(o)
	case e.owner == "":
		// An object that has a record set there does not put it in the place of another.
		return e.Routing.ID() == o.setID || !slices.ContainsFunc(s.entries, func(own entry) bool { return own.Routing.ID() == o.setID && akin(own.Type, e.Type) })
	case e.owner == s.ownership.MigrateFrom:
		return e.Routing.ID() == o.setID
	default:
		return !s.holdsOwn(o) && !s.lostWhileTaking() && !s.sawTakenBack()
	}
}

// matchesAlone reports whether the object is the only one at the name, and asks for all its records just as they are.
func (s *outcome) matchesAlone(o object) bool {
	wanted := s.records(o)
	return len(s.speakers) == 1 && !slices.ContainsFunc(s.entries, func(e entry) bool {
		return !slices.ContainsFunc(wanted, func(r endpoint.RecordSet) bool { return sameSet(&r, e.RecordSet) })
	})
}

// holdsOwn reports whether the cluster has a record here of the object's sort and set identifier.
func (s *outcome) holdsOwn(o object) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool {
		return e.owner == s.owner && e.Routing.ID() == o.setID && akin(e.Type, o.target.types()[0])
	})
}

// lostWhileTaking reports whether an object asked to take the name while the process could still
// believe that it held it. Such a name is not traded back and forth.
func (s *outcome) lostWhileTaking() bool {
	takes := func(o object) bool { return o.takeFrom != "" && slices.Contains(o.hosts, s.name) }
	return slices.ContainsFunc(s.process.remembered(), func(p *process) bool {
		lost, ok := p.losses[place{s.zone.ID(), s.name}]
		noticed := p.readAfter(s.zone.ID(), lost).Add(5 * time.Minute) // a write in flight may put off the next plan
		return ok && slices.ContainsFunc(p.rememberedViews(), func(v *view) bool { return v.at.Before(noticed) && slices.ContainsFunc(v.objects, takes) })
	})
}

// sawTakenBack reports whether the process has read that the name was taken back from its cluster.
// It goes by that even if the marker loses its label.
func (s *outcome) sawTakenBack() bool {
	shows := func(seen state) bool {
		return slices.ContainsFunc(seen.zone(s.zone.ID()).entries(s.name), func(e entry) bool { return e.takenBackFrom == s.owner })
	}
	return slices.ContainsFunc(s.process.remembered(), func(p *process) bool {
		return slices.ContainsFunc(p.statesSince(time.Time{}, s.zone.ID()), shows)
	})
}

// reasonToStay returns what keeps a record of ours that is not as the objects ask, or "".
func (s *outcome) reasonToStay(e entry) string {
	holder, _ := s.view.find(e.holder)
	troubled := slices.ContainsFunc(s.view.objects, func(o object) bool { return !o.speaks() && slices.Contains(o.hosts, s.name) })
	stays := func(r *endpoint.RecordSet) bool {
		other := s.zone.entry(r)
		return other.owner != s.owner || !carries(r) || s.wanted(other)
	}
	switch {
	case holder.broken() || troubled:
		return "an object in trouble"
	case holder.speaks() && s.state.places(holder, s.name, s.zone) && s.waits(holder):
		return "a holder that waits"
	case s.pointedAt(e):
		return "an alias"
	case s.zone.shieldsZeroWeights(e.RecordSet, stays):
		return "a record set of weight 0"
	case s.lastToAnswer(e):
		return "a claim that waits"
	default:
		return ""
	}
}

// waits reports whether the object does not have all that it asks for. A record with its values
// may be a rival's, or have another routing.
func (s *outcome) waits(o object) bool {
	return !s.published(o) || slices.ContainsFunc(s.records(o), func(wanted endpoint.RecordSet) bool {
		e := s.zone.entry(s.zone.find(&wanted))
		rival, _ := s.view.find(e.holder)
		rivalWaits := rival.speaks() && e.holder != o.resource() && !rival.poolsWith(o) && !s.published(rival)
		return rivalWaits || e.Routing.String() != wanted.Routing.String() && s.reasonToWait(o) != ""
	})
}

// lastToAnswer reports whether a name that an object asks for would stop answering without the record.
func (s *outcome) lastToAnswer(e entry) bool {
	others := slices.ContainsFunc(s.entries, func(other entry) bool {
		goesWithIt := other.owner == s.owner && other.Routing.ID() == e.Routing.ID() && !s.wanted(other)
		return other.RecordSet != e.RecordSet && akin(other.Type, e.Type) && !goesWithIt
	})
	return !others && slices.ContainsFunc(s.speakers, func(o object) bool { return akin(o.target.types()[0], e.Type) })
}

// pointedAt reports whether an alias needs the record. Aliases in a loop that no object wants need nothing.
func (s *outcome) pointedAt(e entry) bool {
	if slices.ContainsFunc(s.entries, func(other entry) bool { return other.Type == e.Type && other.owner == s.owner && s.wanted(other) }) {
		return false
	}
	return s.neededFromOutside(e.RecordSet, []endpoint.Name{s.name})
}

// neededFromOutside reports whether some chain of aliases to the record starts at one that is not about to go.
func (s *outcome) neededFromOutside(r *endpoint.RecordSet, passed []endpoint.Name) bool {
	return slices.ContainsFunc(s.zone.aliasesTo(r.Name), func(alias *endpoint.RecordSet) bool {
		if alias.Type != r.Type || slices.Contains(passed, alias.Name) {
			return false
		}
		e := s.zone.entry(alias)
		_, held := s.view.find(e.holder)
		asked := slices.ContainsFunc(s.view.objects, func(o object) bool { return slices.Contains(o.hosts, alias.Name) })
		return e.owner != s.owner || held || asked || s.zone.loop(alias) == nil || s.neededFromOutside(alias, append(passed, alias.Name))
	})
}
