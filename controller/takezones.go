package controller

import (
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/zoneindex"
	"github.com/zonekeel/zonekeel/provider"
)

// takeZones brings the zones up to date with the memory, except for those that are being written.
func (r *reconciler) takeZones(inventory provider.Inventory) {
	r.records.Lock()
	defer r.records.Unlock()
	r.inventory = inventory
	listed := make(map[string]bool, len(inventory.Zones))
	for _, status := range inventory.Zones {
		listed[status.ID] = true
		if r.zones[status.ID] == nil {
			r.addZone(status.Zone)
		}
		z := r.zones[status.ID]
		z.ZoneStatus = status
		if !z.listed {
			z.listed = true
			r.tracker.OpenZone(z.Zone, z.records())
		}
		// The writer of a zone is reading its state.
		if z.stopWrite == nil {
			r.takeRecords(z)
		}
	}
	for id, z := range r.zones {
		if listed[id] {
			continue
		}
		if z.listed {
			z.listed = false
			r.tracker.OpenZone(z.Zone, nil)
		}
		if z.stopWrite == nil {
			delete(r.zones, id)
			r.tracker.ForgetZone(z.Zone)
			r.safety.forget(id)
			r.journal.forget(id)
		}
	}
}

func (r *reconciler) addZone(listed endpoint.Zone) {
	z := newZone(r.registry.NewIndex(listed))
	for _, name := range r.previewed {
		if !name.In(listed.Name) {
			continue
		}
		if z.early == nil {
			z.early = newEarlyReads(nil, 0)
		}
		z.early.await(name)
	}
	r.zones[listed.ID] = z
	r.report.backEnd(r.memory.View(listed.ID).Capabilities())
}

// takeRecords updates a zone's state, and opens the names that have changed in it.
func (r *reconciler) takeRecords(z *zone) {
	var changed zoneindex.Changed
	if z.Ready || z.records() != nil || z.early != nil {
		changed = z.index.Update()
	}
	// The claims go on saying why a listing has failed until one has ended.
	failedAnew := !z.index.Whole() && z.Err != nil && (z.readErr == nil || z.readErr.Error() != z.Err.Error())
	z.state = nil
	z.partial = nil
	switch {
	case z.index.Whole():
		z.state = z.index.State()
		z.early = nil
		z.readErr = nil
	case z.early != nil:
		z.partial = z.index.State()
	}
	if failedAnew {
		z.readErr = z.Err
	}
	for _, name := range changed.Names {
		// To plan a name of another owner would keep it unpacked for good. One that was ours
		// until this change needs a last plan, which takes it out of the counts and the verdicts.
		if z.index.Concerns(name) || r.tracker.WasOurs(z.ID, name) || len(r.tracker.ClaimsOn(name)) > 0 {
			r.tracker.Open(name)
		}
	}
	if changed.All || failedAnew {
		r.tracker.OpenZone(z.Zone, z.records())
	}
}

// hasRead reports whether a plan would have the zone's records. The caller holds r.mu.
func (r *reconciler) hasRead(zoneID string) bool {
	z := r.zones[zoneID]
	return z != nil && z.state != nil
}
