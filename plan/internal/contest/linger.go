package contest

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// lingerResource tells the clock of a lingering handover from that of a holder, which has a slash.
const lingerResource = "taken-from"

// lingerHandovers lets a pool's name go back to its former owner for one more delete delay after the
// member with the take-from annotation has gone. The other members may be just about to follow it.
func (d *Decision) lingerHandovers(vacancies Vacancies) {
	for i := range d.Records {
		r := &d.Records[i]
		from := d.Owners.FormerOwner(r.Record)
		if from == "" || d.Owners.Pinned || len(d.Owners.Endpoints) == 0 || slices.Contains(d.Owners.TakeRequests(r.Set.Type), from) {
			continue
		}
		key := history.Key{Name: r.Set.Name, SetIdentifier: r.ID(), Type: r.Set.Type, Resource: lingerResource}
		if _, isRunning := vacancies.Clocks[key]; !isRunning && !d.hasLostMember(r.Record) {
			continue
		}
		d.Vacant = append(d.Vacant, key)
		if vacancies.lasts(key) {
			d.LingersFrom = from
		}
	}
}

// hasLostMember reports whether the record's holder, or the object behind one of its values, no longer asks for it.
func (d *Decision) hasLostMember(r *ownership.Record) bool {
	claims := d.Owners.Endpoints
	isHolder := func(e *endpoint.Endpoint) bool { return e.Origin.Resource == r.Holder() }
	isLeftBehind := func(value string) bool {
		return !slices.ContainsFunc(claims, func(e *endpoint.Endpoint) bool { return slices.Contains(e.Targets, value) })
	}
	return !slices.ContainsFunc(claims, isHolder) || slices.ContainsFunc(r.Set.Values, isLeftBehind)
}
