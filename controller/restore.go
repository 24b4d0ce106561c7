package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/wait"
	"github.com/zonekeel/zonekeel/plan"
)

const (
	// restorePatience is how long a restore waits for its zones to be read and at rest, and then for its writes.
	restorePatience = 15 * time.Second
	restorePoll     = 20 * time.Millisecond
)

// RestoreRequest says which changes to undo.
type RestoreRequest struct {
	// With no Since, the last change of each of the names is undone. With Since, all changes from
	// then on are, of the names if there are any, or else of all names.
	Names []endpoint.Name `json:"names,omitempty"`
	Since time.Time       `json:"since,omitzero"`
	// ZoneIDs, if there are any, leave the other zones out.
	ZoneIDs []string `json:"zoneIds,omitempty"`
	// Apply carries the restore out. Without it, it is only planned.
	Apply bool `json:"apply,omitempty"`
}

// Restoration is the plan of a restore and, if it was applied, its result.
type Restoration struct {
	// Names are sorted by name and zone.
	Names []RestoredName `json:"names"`
	// Gaps say where the journal lacks entries, so that changes may stay that were to be undone.
	Gaps []string `json:"gaps,omitempty"`
	// Frozen says that nothing is written until the writes are resumed.
	Frozen bool `json:"frozen,omitempty"`
}

// RestoredName is the restore of one name in one zone.
type RestoredName struct {
	Name endpoint.Name `json:"name"`
	// Zone is the zero value if the journal has no change of the name.
	Zone endpoint.Zone `json:"zone,omitzero"`
	// Undoes counts the changes that are undone. The first was made at UndoesFrom.
	Undoes     int       `json:"undoes"`
	UndoesFrom time.Time `json:"undoesFrom,omitzero"`
	// Records are the edits. There are none if the name is as it is to be, or is refused.
	Records []endpoint.RecordChange `json:"records,omitempty"`
	// Refusal says why the name cannot be restored. It is then left as it is.
	Refusal  string   `json:"refusal,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Written says that the zone has the edits. If an applied restore is not written yet, Waiting says why.
	Written bool   `json:"written,omitempty"`
	Waiting string `json:"waiting,omitempty"`
}

// Restore undoes changes that the journal has. It pins each name to its earlier records, and the
// passes then write those under all the usual rules. A pin ends when an object's claim on the name
// changes, or with [Controller.ReleaseNamed].
//
// If the pins could not be stored, it returns the result as well as an error.
func (c *Controller) Restore(ctx context.Context, request RestoreRequest) (Restoration, error) {
	switch {
	case len(request.Names) == 0 && request.Since.IsZero():
		return Restoration{}, errors.New("name what is to be restored, or the time since which changes are to be undone")
	case !c.leading.Load():
		return Restoration{}, errNotLeading
	case request.Apply && c.opts.DryRun:
		return Restoration{}, errors.New("the controller runs with --dry-run, so it restores nothing")
	}
	// The writes go on while the journal is read, and until their zones are at rest.
	added, stopFollowing := c.journal.follow()
	defer stopFollowing()
	query := state.Query{Names: request.Names, Since: request.Since}
	excerpt, err := c.History(ctx, query)
	if err != nil {
		return Restoration{}, err
	}
	entries := func() []state.Entry { return excerpt.EntriesWith(added(), query) }
	names, err := c.pinWhenAtRest(ctx, request, entries)
	if err != nil {
		return Restoration{}, err
	}
	result := Restoration{Names: names, Gaps: excerpt.Gaps, Frozen: c.freezer.frozen()}
	if !request.Apply || !slices.ContainsFunc(names, func(n RestoredName) bool { return len(n.Records) > 0 }) {
		return result, nil
	}
	c.schedule.passNow()
	if err = c.keeper.await(ctx, ticket(c.pinsTicket.Load())); err != nil {
		err = fmt.Errorf("the pins are not stored yet, so a restart would undo the restore: %w", err)
	}
	c.awaitRestored(ctx, result.Names)
	return result, err
}

// pinWhenAtRest plans the restore, and applies it if asked to, as soon as its zones have been read and are not being written.
func (r *reconciler) pinWhenAtRest(ctx context.Context, request RestoreRequest, entries func() []state.Entry) ([]RestoredName, error) {
	ctx, cancel := context.WithTimeout(ctx, restorePatience)
	defer cancel()
	for {
		names, busy := r.pin(request, entries)
		if busy == nil {
			return names, nil
		}
		if wait.Sleep(ctx, restorePoll) != nil {
			return nil, fmt.Errorf("nothing was restored, because %w", busy)
		}
	}
}

// pin returns an error, and does nothing, if it is too early.
func (r *reconciler) pin(request RestoreRequest, entries func() []state.Entry) ([]RestoredName, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.progress.lastPass.Began.IsZero() {
		return nil, errors.New("the controller has not finished its first pass; try again shortly")
	}
	r.takeZones(r.memory.Inventory())
	undos := chooseUndos(request, entries(), r.zones, r.safety.all())
	for _, u := range undos {
		z := r.zones[u.Zone.ID]
		switch {
		case u.Refusal != "" || len(u.edits) == 0:
		case z.stopWrite != nil:
			return nil, fmt.Errorf("zone %s is being written all the time; run zonekeel freeze first", z.Zone)
		case z.state == nil:
			return nil, fmt.Errorf("zone %s has not been read yet; try again shortly", z.Zone)
		}
	}
	planned := r.planUndos(undos)
	if request.Apply {
		r.keepPins(undos, planned)
	}
	names := make([]RestoredName, len(undos))
	for i, u := range undos {
		names[i] = u.RestoredName
	}
	return names, nil
}

// planUndos fills in the edits, refusals and warnings, and returns the plan that has the pins. The caller holds r.mu.
func (r *reconciler) planUndos(undos []*undo) plan.Plan {
	desired := r.reader.latest.Load()
	advertised := advertisedTargets(desired.Endpoints)
	for {
		input := r.planInput(desired, proof{}, r.safety.all())
		input.Proof = nil // The passes get one.
		for i := range input.Zones {
			input.Zones[i].Undo = editsByName(undos, input.Zones[i].ID)
		}
		planned := plan.Calculate(&r.opts.Plan, input)
		// A name may have needed one that is now refused, so each refusal calls for another plan.
		if refused := takePlan(undos, planned, advertised); !refused {
			return planned
		}
	}
}

func (r *reconciler) keepPins(undos []*undo, planned plan.Plan) {
	for _, zonePlan := range planned.Zones {
		names := slices.Collect(maps.Keys(editsByName(undos, zonePlan.ID)))
		if len(names) > 0 {
			r.safety.edit(zonePlan.ID, func(h plan.History) plan.History { return h.WithPins(zonePlan.History, names) })
			r.opts.Log.WithField("zoneID", zonePlan.ID).Warnf("%d name(s) were restored and pinned", len(names))
		}
	}
	r.pinsTicket.Store(uint64(r.keeper.note()))
}

// awaitRestored waits until the zones show the edits, and says of each name that is still waiting why it is.
func (r *reconciler) awaitRestored(ctx context.Context, names []RestoredName) {
	ctx, cancel := context.WithTimeout(ctx, restorePatience)
	defer cancel()
	for !r.noteRestored(names) && !r.freezer.frozen() && wait.Sleep(ctx, 5*restorePoll) == nil {
		continue
	}
	published := r.published.Load()
	for i := range names {
		n := &names[i]
		if len(n.Records) == 0 || n.Written {
			continue
		}
		n.Waiting = "its write is queued"
		if why := r.freezer.why(); why != "" {
			n.Waiting = why
		} else if v := obstacleAt(published.zone(n.Zone.ID).verdicts.shown, n.Name); v != nil {
			n.Waiting = v.Detail
		}
	}
}

// noteRestored marks the names that have been written, and reports whether all have.
func (r *reconciler) noteRestored(names []RestoredName) bool {
	r.records.RLock()
	defer r.records.RUnlock()
	published := r.published.Load()
	all := true
	for i := range names {
		n := &names[i]
		if len(n.Records) == 0 || n.Written {
			continue
		}
		var edits []endpoint.Edit
		for _, rc := range n.Records {
			edits = append(edits, rc.Edit)
		}
		records := published.zone(n.Zone.ID).state
		n.Written = records != nil && shows(records, edits)
		all = all && n.Written
	}
	return all
}
