package contest

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/propose"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// A twin is another zone that gets the same claims, such as the private zone beside a public one.
// Whoever keeps a name in only one of them may mean to, so the name is not started in the other
// unless its object names that zone.

const nameTheZone = "; to publish the name in this zone all the same, set zonekeel.io/zone-type or aws-hosted-zone-id"

// keptInTwin refuses to start a name in this zone while someone else keeps it in a twin.
func keptInTwin(owners *ownership.Owners, c *Candidate, around *Surroundings) verdict.Reason {
	noMarkers := owners.Zone.Rules.OwnerID == ""
	if noMarkers || startedHere(owners, c) || askedForByName(owners, c) {
		return verdict.Reason{}
	}
	for _, twin := range around.Twins(owners.Zone, c.Lead()) {
		if refusal := keptIn(twin, c); refusal.Given() {
			return refusal
		}
	}
	if around.AwaitZones {
		return verdict.Because(endpoint.Pending,
			"an account has not listed its zones yet, and someone else may keep the name in one of them"+nameTheZone)
	}
	return verdict.Reason{}
}

// KeptOut returns the claims that a twin keeps out, at a name where it may let others in because an
// object names this zone. They must not pool their values with those.
func KeptOut(owners *ownership.Owners, around *Surroundings) map[*endpoint.Endpoint]bool {
	if len(owners.Problems) == 0 && !slices.ContainsFunc(owners.Endpoints, namesItsZone) {
		return nil
	}
	keptOut := map[*endpoint.Endpoint]bool{}
	for _, e := range owners.Endpoints {
		if e.Pending == "" && e.Type != endpoint.CNAME && !namesItsZone(e) {
			alone := &Candidate{Candidate: propose.Alone(owners, e)}
			keptOut[e] = keptInTwin(owners, alone, around).Given()
		}
	}
	return keptOut
}

// waitsBehindStronger refuses a candidate that would take the place of a stronger one, which waits for
// a twin. It would become the holder, and so keep the name only because a zone was slow to be read.
func (j judge) waitsBehindStronger(c *Candidate) verdict.Reason {
	for _, stronger := range j.Losers {
		if stronger.awaitsTwin && !c.standing.holdsName && (clash(c, stronger) || splitsFamilies(c, stronger)) {
			return verdict.Because(endpoint.Pending,
				"%s has a stronger claim on the name, and waits for its other zones to be read", stronger.Origin().Resource)
		}
	}
	return verdict.Reason{}
}

func namesItsZone(e *endpoint.Endpoint) bool { return e.ZoneID != "" || e.ZoneType != "" }

// startedHere reports whether the zone has records of the candidate's sort at the name already, or had
// them from us. Those of an object that names this zone count only for objects with the same targets.
func startedHere(owners *ownership.Owners, c *Candidate) bool {
	isRecord := func(r ownership.Record) bool {
		if r.Carrier || !c.competesWith(r.Set) {
			return false
		}
		return !r.Ours || !mayNameZone(owners, r.Holder()) || c.asksForOneOf(recordset.Targets(r.Set))
	}
	isOurMarker := func(m ownership.Marker) bool {
		return owners.IsOurs(&m) && m.Certain() && m.MayBeFor(c.Lead()) && !mayNameZone(owners, m.Resource)
	}
	return slices.ContainsFunc(owners.Records, isRecord) || slices.ContainsFunc(owners.Markers, isOurMarker)
}

// mayNameZone reports whether the object with that resource has a claim on the name that names the zone,
// or is there with no claim to tell by.
func mayNameZone(owners *ownership.Owners, resource string) bool {
	isItsClaim := func(e *endpoint.Endpoint) bool { return e.Origin.Resource == resource }
	if slices.ContainsFunc(owners.Endpoints, isItsClaim) {
		return slices.ContainsFunc(owners.Endpoints, func(e *endpoint.Endpoint) bool { return isItsClaim(e) && namesItsZone(e) })
	}
	return slices.ContainsFunc(owners.Problems, func(p *endpoint.Problem) bool {
		return p.Origin.Resource == resource && (p.Outcome == endpoint.Invalid || p.Outcome == endpoint.Paused)
	})
}

// askedForByName reports whether a claim that names the zone is one of the candidate's, or has one of its targets.
func askedForByName(owners *ownership.Owners, c *Candidate) bool {
	return slices.ContainsFunc(c.Members, namesItsZone) || slices.ContainsFunc(owners.Endpoints, func(e *endpoint.Endpoint) bool {
		return namesItsZone(e) && c.asksForOneOf(e.Targets)
	})
}

// asksForOneOf reports whether a member has one of the targets.
func (c *Candidate) asksForOneOf(targets []string) bool {
	isListed := func(target string) bool { return slices.Contains(targets, target) }
	return slices.ContainsFunc(c.Members, func(e *endpoint.Endpoint) bool { return slices.ContainsFunc(e.Targets, isListed) })
}

// competesWith reports whether a record set answers the same question as the candidate, or excludes it.
func (c *Candidate) competesWith(set *endpoint.RecordSet) bool {
	return c.Answers(set.Type) || c.Clashes(set)
}

// keptIn says whose record in the twin keeps the candidate out of the other zones.
func keptIn(twin *ownership.View, c *Candidate) verdict.Reason {
	there, known := ownership.Resolve(twin, ownership.Claims{Name: c.Lead().Name})
	if !known {
		return verdict.Because(endpoint.Pending, "zone %s, where someone else may keep the name, has not been read"+nameTheZone, twin.Zone)
	}
	for _, r := range there.Records {
		switch {
		case r.Ours || r.Carrier || !c.competesWith(r.Set):
		case r.Marker == nil:
			return verdict.Because(endpoint.Unowned,
				"in zone %s, %s is there, and no marker says who owns it"+nameTheZone, twin.Zone, recordset.Describe(r.Set))
		default:
			return verdict.Because(endpoint.OwnedByOther,
				"in zone %s, %s belongs to owner %s"+nameTheZone, twin.Zone, recordset.Describe(r.Set), endpoint.Quote(r.Marker.Owner))
		}
	}
	if markedTakenAlone(there, c) {
		return verdict.Because(endpoint.Conflict, "the name was taken over in zone %s, and its former owner kept it out of this one; "+
			"to leave it so, set zonekeel.io/zone-type or aws-hosted-zone-id to that zone. "+
			"To publish in both, remove that annotation again once the name is Published", twin.Zone)
	}
	return verdict.Reason{}
}

// takenAlone reports whether a winner's markers are to say that the name was taken over while a
// twin lacked it. That ends once all the winner's objects name their zone, or every twin has the name.
func takenAlone(owners *ownership.Owners, c *Candidate, around *Surroundings) bool {
	marked := markedTakenAlone(owners, c)
	if !marked && !c.takesOver {
		return false
	}
	if !slices.ContainsFunc(c.Members, func(e *endpoint.Endpoint) bool { return !namesItsZone(e) }) {
		return false
	}
	twins := around.Twins(owners.Zone, c.Lead())
	if len(twins) == 0 {
		return marked // The twin may be out of sight only for a while.
	}
	return slices.ContainsFunc(twins, func(twin *ownership.View) bool {
		return !twin.HasRead(owners.Name) || !twin.HasRecord(owners.Name, c.competesWith)
	})
}

// markedTakenAlone looks at our markers under any set identifier, whether or not their record is there.
func markedTakenAlone(owners *ownership.Owners, c *Candidate) bool {
	return slices.ContainsFunc(owners.Markers, func(m ownership.Marker) bool {
		return m.Notes().TakenAlone && owners.IsOurs(&m) && m.MayBeFor(c.Lead())
	})
}
