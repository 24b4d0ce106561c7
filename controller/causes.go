package controller

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/plan"
)

// mostClaimants is how many objects an entry of the journal names beside those of its records.
const mostClaimants = 32

// causes is what the journal has to say about why the writes of one zone and pass are made.
type causes struct {
	plannedAt time.Time
	history   plan.History
	zones     []endpoint.Zone
	// claims are the objects' own, on the names that change.
	claims map[endpoint.Name][]*endpoint.Endpoint
	// before are the zone's verdicts from before the pass.
	before shownVerdicts
}

// newCauses needs the reconciler's lock. The result does not.
func (r *reconciler) newCauses(z *zone, p *openPass, zones []endpoint.Zone) *causes {
	claims := make(map[endpoint.Name][]*endpoint.Endpoint, len(z.changes))
	for _, change := range z.changes {
		claims[change.Name] = r.tracker.ClaimsOn(change.Name)
	}
	return &causes{plannedAt: p.Began, history: z.plan.History, zones: zones, claims: claims, before: z.verdicts.shown}
}

// enter adds the causes of a change to its entry.
func (c *causes) enter(entry *state.Entry, change endpoint.Change) {
	entry.UndoesFrom, entry.Restore = c.history.RestoredTo(change.Name)
	entry.WantedAt = c.wantedAt(change).UTC()
	entry.Claims = c.digest(change.Name)
	for _, object := range c.claimants(change) {
		if len(entry.Claimants) == mostClaimants {
			break
		}
		if object != "" && !entry.Concerns(object) {
			entry.Claimants = append(entry.Claimants, object)
		}
	}
}

// wantedAt returns when the last of a change's edits became wanted. A removal may have waited since an earlier pass.
func (c *causes) wantedAt(change endpoint.Change) time.Time {
	var latest time.Time
	for _, rc := range change.Records {
		if rc.Action() == endpoint.Mark {
			continue
		}
		since, _ := c.history.Leaving(rc.Set())
		if rc.New != nil || since.IsZero() {
			return c.plannedAt
		}
		if since.After(latest) {
			latest = since
		}
	}
	return latest
}

// digest sums up the claims on a name, and the zones that they could go to.
func (c *causes) digest(name endpoint.Name) string {
	var lines []string
	for _, e := range c.claims[name] {
		asked := *e
		asked.Origin = &endpoint.Origin{Resource: e.Origin.Resource, Priority: e.Origin.Priority, TakeFrom: e.Origin.TakeFrom}
		line, _ := json.Marshal(asked) // A claim holds nothing that JSON cannot.
		lines = append(lines, string(line))
	}
	for _, z := range c.zones {
		if name.In(z.Name) {
			lines = append(lines, z.ID)
		}
	}
	slices.Sort(lines)
	sum := sha256.Sum256(fmt.Append(nil, lines))
	return fmt.Sprintf("%x", sum[:4])
}

// claimants returns the objects that ask for the name, or did until now. Those that bring a new
// target or have just left come first, since they are most likely behind the change.
func (c *causes) claimants(change endpoint.Change) []string {
	known := map[string]bool{}
	for _, rc := range change.Records {
		if rc.Old != nil {
			for _, target := range targetsOf(rc.Old) {
				known[target] = true
			}
		}
	}
	var likely, others []string
	claiming := map[string]bool{}
	for _, e := range c.claims[change.Name] {
		claiming[e.Origin.Resource] = true
		if slices.ContainsFunc(e.Targets, func(target string) bool { return !known[target] }) {
			likely = append(likely, e.Origin.Resource)
		} else {
			others = append(others, e.Origin.Resource)
		}
	}
	for _, v := range c.before.at(change.Name) {
		if !claiming[v.Origin.Resource] {
			likely = append(likely, v.Origin.Resource)
		}
	}
	return append(likely, others...)
}
