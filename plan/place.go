package plan

import (
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// placeAll hands each claim to its zones, or gives it a verdict.
func (p *planner) placeAll() {
	var zones []*zonePlanner
	for _, e := range p.Desired.Endpoints {
		if e.Implied && !p.manages(e.Type) {
			continue
		}
		if e.Pending != "" && !e.Anonymous {
			p.unknown.blank = append(p.unknown.blank, e.Origin.Resource)
		}
		var outcome endpoint.Outcome
		var detail string
		if zones, outcome, detail = p.place(e, zones[:0]); outcome != "" {
			p.verdicts = append(p.verdicts, verdictOn(e, outcome, detail))
		}
		if outcome == endpoint.Invalid {
			p.unknown.add(&endpoint.Problem{Origin: e.Origin, Name: e.Name, Outcome: outcome, Detail: detail})
		}
		for _, z := range zones {
			z.claims = append(z.claims, e)
		}
	}
	for i := range p.Desired.Problems {
		if problem := &p.Desired.Problems[i]; problem.Outcome != "" {
			p.placeProblem(problem)
		}
	}
}

func (p *planner) placeProblem(problem *endpoint.Problem) {
	p.unknown.add(problem)
	var zones []*zonePlanner
	if problem.Name != "" {
		zones, _, _ = p.place(&endpoint.Endpoint{Origin: problem.Origin, Name: problem.Name}, nil)
	}
	if len(zones) == 0 {
		p.verdicts = append(p.verdicts, verdictOnProblem(problem))
	}
	for _, z := range zones {
		z.problems = append(z.problems, problem)
	}
}

// place appends the endpoint's zones, or says why it has none.
func (p *planner) place(e *endpoint.Endpoint, zones []*zonePlanner) ([]*zonePlanner, endpoint.Outcome, string) {
	if !p.Domains.Match(e.Name) {
		return zones, endpoint.Filtered, "the domain filters leave the name out"
	}
	if domain := p.reservedDomain(e.Origin.Namespace, e.Name); domain != "" {
		return zones, endpoint.Filtered, fmt.Sprintf("--namespace-domain does not let namespace %s publish in %s", e.Origin.Namespace, domain)
	}
	if e.Type == endpoint.NS {
		zones = p.zonesFor(e.Name, e.Name.Parent(), zones) // a delegation belongs above the zone that it leads to
	}
	if len(zones) == 0 {
		zones = p.zonesFor(e.Name, e.Name, zones)
	}
	containing := len(zones)
	zones = slices.DeleteFunc(zones, func(z *zonePlanner) bool {
		return !e.ZoneType.Admits(z.zone.Zone) || e.ZoneID != "" && e.ZoneID != z.zone.ID
	})
	switch {
	case len(zones) > 0:
		return zones, "", ""
	case containing > 0 && e.ZoneID != "":
		return zones, endpoint.Invalid, "hosted zone " + endpoint.Quote(e.ZoneID) + " is not among the zones that the name falls in"
	case p.ZonesMissing:
		return zones, endpoint.Pending, "the hosted zones of an account could not be listed yet"
	case containing > 0:
		return zones, endpoint.NoZone, "no selected " + string(e.ZoneType) + " hosted zone contains the name"
	default:
		return zones, endpoint.NoZone, "no selected hosted zone contains the name"
	}
}

// zonesFor appends, of the zones at or above from, every private one and the public ones with the
// longest name. A public zone further up is added too if it may still be the one that answers.
func (p *planner) zonesFor(name, from endpoint.Name, zones []*zonePlanner) []*zonePlanner {
	var public endpoint.Name
	for suffix := from; suffix != ""; suffix = suffix.Parent() {
		for _, z := range p.named[suffix] {
			if !z.zone.Private && public == "" {
				public = suffix
			}
			if z.zone.Private || suffix == public || z.stillAnswers(name) {
				zones = append(zones, z)
			}
		}
	}
	return zones
}

// stillAnswers reports whether a parent zone holds a record of ours for a name that it has not
// delegated. Creating a child zone moves no traffic until the NS records follow.
func (z *zonePlanner) stillAnswers(name endpoint.Name) bool {
	if z.zone.State == nil {
		return false
	}
	at := z.zone.State.Names[name]
	return slices.ContainsFunc(at.Sets, func(set endpoint.RecordSet) bool {
		return !carriesMarker(at, &set) && slices.ContainsFunc(at.Markers, func(m *endpoint.Marker) bool {
			return m.Owner == z.Ownership.OwnerID && rankOver(m, at, &set) != unranked
		})
	}) && !z.delegates(name)
}

func (z *zonePlanner) delegates(name endpoint.Name) bool {
	for ; name.Below(z.zone.Name); name = name.Parent() {
		if slices.ContainsFunc(z.zone.State.Names[name].Sets, func(set endpoint.RecordSet) bool { return set.Type == endpoint.NS }) {
			return true
		}
	}
	return false
}

func verdictOn(e *endpoint.Endpoint, outcome endpoint.Outcome, detail string) endpoint.Verdict {
	return endpoint.Verdict{Name: e.Name, SetIdentifier: e.Routing.ID(), Origin: e.Origin, Outcome: outcome, Detail: detail}
}

func verdictOnProblem(p *endpoint.Problem) endpoint.Verdict {
	return endpoint.Verdict{Name: p.Name, Origin: p.Origin, Outcome: p.Outcome, Detail: p.Detail}
}
