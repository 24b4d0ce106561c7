package report_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ops/report"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
)

func textOf(r *rig.Rig, write func(io.Writer, bool) error) string {
	var text bytes.Buffer
	r.Must(write(&text, false))
	return text.String()
}

// repoint publishes www.example.com, and a minute later changes its address.
func repoint(r *rig.Rig) {
	r.KeepState()
	r.Service("web", "www.example.com", "192.0.2.1")
	r.Start()
	r.Sleep(time.Minute)
	r.Service("web", "www.example.com", "192.0.2.2")
	r.Sleep(time.Minute)
}

func TestHistory(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		repoint(r)
		history := func(q state.Query) *report.History {
			found, err := r.Controller.History(r.Context(), q)
			r.Must(err)
			return report.NewHistory(found, q, false)
		}
		all := history(state.Query{})
		wantParts(t, textOf(r, all.WriteText), "create www.example.com in example.com (Z1), change "+all.Entries[0].ChangeID,
			"+ www.example.com A 300 192.0.2.1  (service/default/web)", "- 300 192.0.2.1\n      + 300 192.0.2.2")
		wantParts(t, textOf(r, history(state.Query{Limit: 1}).WriteText), "There are older writes than these 1")
		wantParts(t, textOf(r, history(state.Query{Object: "service/default/other"}).WriteText), "no such write", "The history began at")

		gone := report.NewHistory(state.Excerpt{}, state.Query{}, false)
		wantParts(t, textOf(r, gone.WriteText), "no such write", "The journal has been deleted")

		all.Notes[0] = "text"
		for i := range all.Entries {
			all.Entries[i].ChangeID = "text"
			all.Entries[i].Time = all.Entries[i].Time.Truncate(time.Minute)
		}
		wantJSON(t, all, "testdata/history.json")
	})
}

func TestRestore(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		repoint(r)
		restore := func(apply bool) *report.Restore {
			names := []endpoint.Name{"typo.example.com", "www.example.com"}
			result, err := r.Controller.Restore(r.Context(), controller.RestoreRequest{Names: names, Apply: apply})
			r.Must(err)
			return report.NewRestore(&result, apply)
		}
		planned := restore(false)
		wantParts(t, textOf(r, planned.WriteText), "undoing 1 change", "- 300 192.0.2.2\n      + 300 192.0.2.1",
			"Warning: No object advertises 192.0.2.1", "! Refused: the journal has no change", "Plan: 1 name to restore; 1 refused.\n")
		wantParts(t, textOf(r, planned.WriteText), "Note: This leaves 1 earlier change", "Note: The history began at")
		planned.Notes[0] = "text"
		planned.Names[1].Notes[0] = "text"
		planned.Names[0].Detail = "text"
		planned.Names[1].Warnings[0] = "text"
		planned.Names[1].UndoesFrom = planned.Names[1].UndoesFrom.Truncate(time.Minute)
		wantJSON(t, planned, "testdata/restore.json")

		r.Controller.Freeze()
		wantParts(t, textOf(r, restore(true).WriteText), "! Not written yet: writes are frozen", "Restored 0 names; 1 waiting, 1 refused.\n")
		r.Controller.Unfreeze()
		r.Sleep(time.Minute)
		wantParts(t, textOf(r, restore(true).WriteText), "Nothing to restore; 1 unchanged, 1 refused.\n")
	})
}

func TestPlanAndExplainShowTheStoredState(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Services(12, "192.0.2.1")
		stop := r.Start()
		r.Delete()
		r.Sleep(time.Minute)
		// The deletes that are left would not trip the guard.
		r.Services(10, "192.0.2.1")
		r.Sleep(time.Minute)
		r.Must(r.Controller.FreezeFor(r.Context(), "moving"))
		stop(nil)

		writes := store.Writes()
		r.Service("web", "www.example.com", "192.0.2.1")
		p := rehearse(r)
		const freeze = "Frozen since 2000-01-01T00:02:01Z (moving). Nothing is written until zonekeel unfreeze."
		wantParts(t, textOf(r, p.WriteText), freeze, "! Held: app-11.example.com", "1 to create", "2 held")
		wantParts(t, textOf(r, func(w io.Writer, _ bool) error { return p.WriteMarkdown(w) }), freeze)
		r.Sleep(5 * time.Minute)
		e := report.Explain(r.Controller, "prod", "app-11.example.com")
		wantParts(t, textOf(r, e.WriteText), freeze, "Held for", "as read 5 min ago")
		if store.Writes() != writes {
			t.Error("the plan has written to the store")
		}
	})
}
