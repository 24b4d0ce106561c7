package controller_test

import (
	"context"
	"strings"
	"testing"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

// fixedClaims is a source that always hands out the same endpoints.
type fixedClaims []*endpoint.Endpoint

func (s fixedClaims) Endpoints(context.Context) (endpoint.Desired, error) {
	return endpoint.Desired{Endpoints: s}, nil
}

func (fixedClaims) Changed() <-chan struct{} { return nil }

// A source that edits an endpoint in place stands in for any change that the tracker misses.
func TestFullPlanMendsAndCountsWhatAnEventMissed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		claim := &endpoint.Endpoint{
			Origin: &endpoint.Origin{Resource: "service/default/web"}, Name: "www.example.com", Type: endpoint.A, Targets: []string{"192.0.2.1"},
		}
		var log *logtest.Hook
		r.Options.Log, log = logtest.NewNullLogger()
		c := r.Stack(fixedClaims{claim}, r.Options).Controller
		r.Must(c.Once(r.Context()))
		c.OnePass(r.Context(), true)
		if c.PlanMismatches() != 0 {
			r.Fatal("the plans differ although nothing has changed")
		}

		claim.Targets = []string{"192.0.2.2"}
		c.OnePass(r.Context(), false)
		r.WantRecords("www.example.com A 300 192.0.2.1")

		c.OnePass(r.Context(), true)
		r.WantRecords("www.example.com A 300 192.0.2.2")
		c.OnePass(r.Context(), true)
		var warnings []string
		for _, entry := range log.AllEntries() {
			if strings.Contains(entry.Message, "differs from the full plan") {
				warnings = append(warnings, entry.Message)
			}
		}
		if c.PlanMismatches() != 1 || len(warnings) != 1 || !strings.Contains(warnings[0], "their changes in zone example.com") {
			r.Errorf("%v mismatches were counted, with the warnings %q", c.PlanMismatches(), warnings)
		}
	})
}

func TestLeftoverThatPassesToAnotherOwnerIsNoLongerCounted(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Policy = plan.UpsertOnly
		r.Put("gone.example.com A 300 192.0.2.1", "a-gone.example.com TXT 300 <prod gone>")
		r.Start()
		r.Sleep(2 * r.Options.Interval)
		if z := r.Controller.Status().Zones[0]; z.Owned != 1 || z.Withheld != 1 {
			t.Fatalf("%d names are owned and %d withheld, want one of each", z.Owned, z.Withheld)
		}
		r.Put("a-gone.example.com TXT 300 <green gone>")
		r.Sleep(3 * r.Options.Interval)
		if z := r.Controller.Status().Zones[0]; z.Owned != 0 || z.Withheld != 0 {
			t.Errorf("%d names are owned and %d withheld, want none", z.Owned, z.Withheld)
		}
		if n := r.Controller.PlanMismatches(); n != 0 {
			t.Errorf("%v full plans have differed", n)
		}
	})
}

// An object that meets a record with no owner may have a mistaken prefix, and its orphan marker is then the way back.
func TestOrphanStaysForAnObjectWhoseUnownedNameIsSettled(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		unowned := "www.example.com A 300 192.0.2.9"
		orphan := "a-old.example.com TXT 300 <prod web>"
		r.Put(unowned)
		r.Service("web", "www.example.com", "192.0.2.1")
		r.Start()
		r.Put(orphan)
		r.Sleep(5 * time.Minute)
		r.Want(unowned, orphan)

		r.Delete("web")
		r.Sleep(5 * time.Second)
		r.Want(unowned)
	})
}
