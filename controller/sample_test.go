package controller_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

// loadSample fills a store with the documents that a release has stored. Never change a sample: add one.
func loadSample(r *rig.Rig, format int) {
	r.Helper()
	store := r.KeepState()
	directory := fmt.Sprint("../internal/state/testdata/format-", format)
	for _, name := range state.Names() {
		header, err := os.ReadFile(filepath.Join(directory, name+".header.json"))
		if os.IsNotExist(err) {
			continue
		}
		r.Must(err)
		body, _ := os.ReadFile(filepath.Join(directory, name+".body.gz")) // The freeze has none, and any other is missed later.
		_, err = store.Put(r.Context(), name, state.Document{Header: string(header), Body: body})
		r.Must(err)
	}
	zone, err := os.ReadFile(filepath.Join(directory, "zone.txt"))
	r.Must(err)
	r.Must(r.Zone.Seed(string(zone)))
}

func TestEachFormatHasASample(t *testing.T) {
	if _, err := os.Stat(fmt.Sprint("../internal/state/testdata/format-", state.Version)); err != nil {
		t.Error(err)
	}
}

// wantNoFieldLost fails the test if a sample's content does not come out of a T as it went in.
func wantNoFieldLost[T any](t *testing.T, path string) {
	t.Helper()
	sample, err := os.ReadFile("../internal/state/testdata/" + path)
	var value T
	if err := errors.Join(err, json.Unmarshal(sample, &value)); err != nil {
		t.Fatal(err)
	}
	again, err := json.MarshalIndent(value, "", "  ")
	if diff := cmp.Diff(string(sample), string(again)+"\n"); err != nil || diff != "" {
		t.Errorf("%s (%v, -sample +read):\n%s", path, err, diff)
	}
}

func TestEveryFieldOfFormat1IsRead(t *testing.T) {
	wantNoFieldLost[plan.History](t, "format-1/every-field-of-a-history.json")
	wantNoFieldLost[state.Entry](t, "format-1/every-field-of-an-entry.json")
}

// sampleCluster has the flags and objects with which the sample of format 1 was stored.
func sampleCluster(r *rig.Rig) {
	r.Options.Plan.MaxDeletes = new(2)
	r.Options.Plan.DeleteDelay = 4 * time.Minute
	r.Options.Plan.Unguarded = []endpoint.Domain{{Name: "preview.example.com"}}
	r.Service("web", www, elb, "set-identifier=one", "aws-weight=1", "aws-evaluate-target-health=false")
	r.Service("fought", "fought.example.com", "192.0.2.1")
	r.Service("blank", "blank.example.com", "")
}

func TestSampleOfFormat1(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		loadSample(r, 1)
		sampleCluster(r)
		// The sample was stored 14 minutes after the start of the fake clock.
		r.Sleep(14 * time.Minute)
		r.Start()
		status := r.Controller.Status()
		if status.Freeze.Reason != "sample" || status.Errors != nil {
			t.Fatalf("the freeze is %+v, and the errors are %v", status.Freeze, status.Errors)
		}
		if got := history(r, state.Query{Names: []endpoint.Name{www}}); len(got) != 3 || got[0] != "create www.example.com written" {
			t.Errorf("the history is %q", got)
		}
		if got := restore(r, controller.RestoreRequest{Names: []endpoint.Name{"gone.example.com"}}); len(got[0].Records) != 1 {
			t.Errorf("the restore of a delete in the journal is %+v", got)
		}

		r.Put("gone.example.com A 300 192.0.2.1", "a-gone.example.com TXT 300 <prod gone>")
		r.Controller.Unfreeze()
		// That is too short for a delete delay that starts anew.
		r.Sleep(3 * time.Minute)
		r.WantVerdicts(
			"www.example.com web Pinned kept",
			"held.example.com held Held kept",
			"gone.example.com gone Held kept",
			"retained.example.com retained Held kept",
			"fought.example.com fought Conflict",
			"blank.example.com blank Pending kept",
		)
		// The grace period began with the clock, and the delay follows it.
		r.Sleep(44 * time.Minute)
		if held := r.Controller.Status().Zones[0].Held; !slices.Contains(held, "blank.example.com") {
			t.Errorf("only %q are held", held)
		}
	})
}
