package controller

import (
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/plan"
)

// scrape has the figures of one scrape. They are counted then, so that passes pay nothing for them.
type scrape struct {
	progress
	owner           string
	frozen, leading bool
	store           round
	// provenAt is when the source was last shown to be current, and keptSince when the oldest kept record was first kept.
	provenAt, keptSince time.Time
	zones               []scrapedZone

	outcomes  map[endpoint.Outcome]int
	published map[endpoint.Name]bool
	// outages and invalid are counted by source.
	outages, invalid          map[string]int
	listed, claimed, verified map[endpoint.Type]int
	blocked                   map[blockedKey]int
}

type scrapedZone struct {
	zone
	history plan.History
	held    int
}

type blockedKey struct {
	recordType endpoint.Type
	owner      string
	domain     endpoint.Name
}

func (c *Controller) scrape() *scrape {
	s := &scrape{
		owner: c.opts.Plan.Ownership.OwnerID, frozen: c.freezer.frozen(), leading: c.leading.Load(), provenAt: c.prover.provenAt(),
		store:    c.keeper.latestRound(),
		outcomes: map[endpoint.Outcome]int{}, published: map[endpoint.Name]bool{},
		outages: map[string]int{}, invalid: map[string]int{}, blocked: map[blockedKey]int{},
		listed: map[endpoint.Type]int{}, claimed: map[endpoint.Type]int{}, verified: map[endpoint.Type]int{},
	}
	c.records.RLock()
	defer c.records.RUnlock()
	published := c.published.Load()
	s.progress = published.progress
	s.countVerdicts(published.unplaced, &zone{})
	for _, listed := range c.memory.Inventory().Zones {
		z := scrapedZone{zone: *published.zone(listed.ID), history: c.safety.history(listed.ID)}
		z.held = len(c.shownHolds(listed.ID, z.history))
		z.ZoneStatus = listed
		s.countVerdicts(z.verdicts.shown, &z.zone)
		s.keptSince = wait.Earliest(s.keptSince, z.history.KeptSince())
		s.zones = append(s.zones, z)
		if z.state != nil {
			for recordType, count := range z.index.CountRecords() {
				s.listed[recordType] += count
			}
		}
	}
	s.countClaims(c.reader.latest.Load().Desired)
	return s
}

func (s *scrape) countVerdicts(verdicts shownVerdicts, z *zone) {
	for v := range verdicts.all() {
		s.outcomes[v.Outcome]++
		switch v.Outcome {
		case endpoint.Published:
			s.published[v.Name] = true
		case endpoint.Invalid:
			s.invalid[v.Origin.Source]++
		case endpoint.OwnedByOther:
			s.countBlocked(v.Name, z.at(v.Name).Markers)
		default:
		}
	}
}

func (s *scrape) countBlocked(name endpoint.Name, markers []*endpoint.Marker) {
	for _, m := range markers {
		if m.Owner != s.owner && len(m.Readings) > 0 {
			s.blocked[blockedKey{m.Readings[0].Type, m.Owner, name.Parent()}]++
			return
		}
	}
}

func (s *scrape) countClaims(desired endpoint.Desired) {
	for _, outage := range desired.Outages {
		s.outages[outage.Source]++
	}
	for _, e := range desired.Endpoints {
		if e.Pending == "" {
			s.claimed[e.Type]++
			if s.published[e.Name] {
				s.verified[e.Type]++
			}
		}
	}
}
