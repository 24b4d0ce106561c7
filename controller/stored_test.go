package controller_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
	"github.com/zonekeel/zonekeel/provider"
)

var errDown = errors.New("the store is down")

// crash ends a controller with no chance to store anything, and starts the next.
func crash(r *rig.Rig, stop func(error)) func(error) {
	stop(provider.ErrAbort)
	return r.Start()
}

func apps(from, to int) []string {
	var names []string
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprint("app-", i))
	}
	return names
}

func wantCounts(r *rig.Rig, records, held int) {
	r.Helper()
	gotHeld := len(r.Controller.Status().Zones[0].Held)
	if len(r.Records()) != records || gotHeld != held {
		r.Fatalf("%d records and %d held, want %d and %d; the log:\n%s", len(r.Records()), gotHeld, records, held, r.Log())
	}
}

func releaseAll(r *rig.Rig) {
	r.Helper()
	_, err := r.Controller.ReleaseHeld(r.Context(), "Z1", r.Controller.Status().Zones[0].Held)
	r.Must(err)
}

// holdTen leaves a running controller that holds ten deletes, which alone would not trip the guard.
func holdTen(r *rig.Rig) func(error) {
	r.Services(15, "192.0.2.1")
	stop := r.Start()
	r.Delete()
	r.Sleep(2 * time.Second)
	r.Services(5, "192.0.2.1")
	r.Sleep(2 * time.Second)
	wantCounts(r, 15, 10)
	return stop
}

func TestHoldAndReleaseOutlastACrash(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		stop := crash(r, holdTen(r))
		r.Sleep(time.Hour)
		wantCounts(r, 15, 10)

		r.Must(r.Controller.FreezeFor(r.Context(), ""))
		releaseAll(r)
		// The next controller cannot read the cluster at first.
		r.Break("service")
		crash(r, stop)
		r.Break("")
		r.Must(r.Controller.Resume(r.Context()))
		r.Sleep(2 * time.Minute)
		wantCounts(r, 5, 0)
	})
}

func TestHoldOutlastsAnotherPolicyAndEndsWithTheGuard(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		stop := holdTen(r)
		r.Options.Plan.Policy = plan.UpsertOnly
		stop = crash(r, stop)
		r.Sleep(time.Minute)
		r.Options.Plan.Policy = plan.Sync
		stop = crash(r, stop)
		r.Sleep(time.Minute)
		wantCounts(r, 15, 10)

		stop(context.Canceled)
		r.Must(r.TryOnce())
		wantCounts(r, 15, 10)
		r.Options.Plan.MaxDeletePercent = 100
		r.Start()
		r.Sleep(time.Minute)
		wantCounts(r, 5, 0)
	})
}

func TestGuardWindowOutlastsACrashRightAfterADelete(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Options.Plan.MaxDeletes = new(2)
		r.Services(20, "192.0.2.1")
		stop := r.Start()
		committed := make(chan struct{})
		r.AWS.OnCommit(func(emulator.Commit) {
			close(committed)
			time.Sleep(time.Millisecond)
		})
		r.Delete(apps(0, 2)...)
		<-committed
		r.AWS.OnCommit(nil)
		crash(r, stop)
		r.Delete("app-2")
		r.Sleep(time.Minute)
		wantCounts(r, 18, 1)
		r.WantLog("--max-deletes=2")
	})
}

func TestClocksOutlastACrash(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Options.Plan.DeleteDelay = 10 * time.Minute
		r.Service("gone", "gone.example.com", "192.0.2.1")
		r.Service("blank", "blank.example.com", "192.0.2.2")
		stop := r.Start()
		r.Delete("gone")
		r.Service("blank", "blank.example.com", "")
		r.Sleep(9 * time.Minute)
		stop = crash(r, stop)
		wantCounts(r, 2, 0)
		r.Sleep(time.Minute + time.Second)
		r.WantRecords("blank.example.com A 300 192.0.2.2")
		crash(r, stop)
		r.Sleep(59 * time.Minute)
		wantCounts(r, 1, 0)
		r.Sleep(2 * time.Minute)
		wantCounts(r, 0, 0)
	})
}

func TestSecondWriterEvidenceOutlastsACrash(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Service("web", www, "192.0.2.1")
		r.Service("old", "old.example.com", "192.0.2.1")
		stop := r.Start()
		r.Delete("old")
		for range 3 {
			r.Put("www.example.com A 300 203.0.113.1")
			r.Sleep(time.Minute + 5*time.Second)
		}
		r.Put("www.example.com A 300 203.0.113.1", "old.example.com A 300 192.0.2.1", "a-old.example.com TXT 300 <prod old>")
		crash(r, stop)
		r.Sleep(2 * time.Minute)
		r.WantVerdicts("www.example.com web Conflict", "old.example.com old Held kept")
	})
}

func TestFreezeOutlastsACrashAndTheLossOfItsDocument(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := r.Start()
		r.Must(r.Controller.FreezeFor(r.Context(), "incident 7"))
		frozen := r.Controller.Status().Freeze
		r.Service("web", www, "192.0.2.1")
		store.SetHeader("state", "damaged")
		stop = crash(r, stop)
		r.Sleep(time.Hour)
		r.Want()
		if got := r.Controller.Status().Freeze; got != frozen || got.Reason != "incident 7" {
			t.Errorf("the freeze is %+v, want %+v", got, frozen)
		}
		r.Must(r.Controller.Resume(r.Context()))
		crash(r, stop)
		r.WantRecords("www.example.com A 300 192.0.2.1")
	})
}

func TestFreezeThatAnotherProcessStoresIsFollowed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Start()
		_, err := state.WriteFreeze(r.Context(), store, state.Freeze{At: time.Now()})
		r.Must(err)
		r.Sleep(time.Minute)
		r.Service("web", www, "192.0.2.1")
		r.Sleep(time.Hour)
		r.Want()
		_, err = state.WriteFreeze(r.Context(), store, state.Freeze{})
		r.Must(err)
		r.Sleep(time.Minute)
		wantCounts(r, 1, 0)
	})
}

func TestFreezeThatCannotBeStoredSaysSoAndIsStoredLater(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := r.Start()
		store.Fail(errDown)
		if err := r.Controller.FreezeFor(r.Context(), ""); !errors.Is(err, errDown) || !r.Controller.Status().Frozen {
			t.Errorf("got %v", err)
		}
		store.Fail(nil)
		r.Sleep(11 * time.Second)
		crash(r, stop)
		if !r.Controller.Status().Frozen {
			t.Error("the freeze was not stored")
		}
	})
}

func TestFrozenByOption(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Options.Frozen = true
		r.Service("web", www, "192.0.2.1")
		stop := r.Start()
		if err := r.Controller.Resume(r.Context()); err == nil || !strings.Contains(err.Error(), "--freeze") {
			t.Errorf("got %v", err)
		}
		r.Sleep(time.Hour)
		r.Want()
		r.Options.Frozen = false
		crash(r, stop)
		wantCounts(r, 1, 0)
	})
}

func TestUnusableStateHoldsDeletesAndNothingElse(t *testing.T) {
	header := func(document, text string) func(*rig.Store) func() {
		return func(s *rig.Store) func() {
			old := s.SetHeader(document, text)
			return func() { s.SetHeader(document, old) }
		}
	}
	failing := func(err error) func(*rig.Store) func() {
		return func(s *rig.Store) func() {
			s.Fail(err)
			return func() { s.Fail(nil) }
		}
	}
	for name, c := range map[string]struct {
		spoil func(*rig.Store) (mend func())
		says  string
	}{
		"damaged":           {header("state", "{"), "is damaged"},
		"newer":             {header("state", `{"version":2}`), "has format 2"},
		"a damaged journal": {header("journal", "{"), "is damaged"},
		"unreachable":       {failing(errDown), "the store is down"},
		"denied":            {failing(state.ErrDenied), "access is denied"},
		"hanging": {func(s *rig.Store) func() {
			s.Slow(time.Hour)
			return func() { s.Slow(0) }
		}, "deadline exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				store := r.KeepState()
				r.Options.StateRequired = true
				stop := holdTen(r)
				stop(provider.ErrAbort)
				mend := c.spoil(store)
				r.Service("web", www, "192.0.2.1")
				r.Service("app-0", "app-0.example.com", "lb.example.net")
				r.Start()
				r.Sleep(10 * time.Second)
				if !strings.Contains(strings.Join(r.Records(), "\n"), "app-0.example.com CNAME") || len(r.Records()) != 16 {
					t.Fatalf("the create and the update did not go on: %q", r.Records())
				}
				r.Sleep(time.Hour)
				r.WantLog("deletes are held, because the stored state cannot be used", c.says)
				if got := scrape(r)["zonekeel_state_failing"]; got != 1 || len(r.Records()) != 16 {
					t.Fatalf("%d records, and the metric is %v", len(r.Records()), got)
				}

				mend()
				r.Sleep(2 * time.Minute)
				wantCounts(r, 16, 10)
				releaseAll(r)
				r.Sleep(time.Minute)
				wantCounts(r, 6, 0)
			})
		})
	}
}

func TestSlowStoreDelaysNoCreate(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.Plan.DeleteDelay = 0
		r.Service("old", "old.example.com", "192.0.2.1")
		r.Start()
		r.Sleep(5 * time.Second)
		store.Slow(4 * time.Second)
		r.Delete("old")
		r.Sleep(2 * time.Second)
		r.Service("web", www, "192.0.2.2")
		r.Sleep(time.Second)
		r.WantRecords("old.example.com A 300 192.0.2.1", "www.example.com A 300 192.0.2.2")
		r.Sleep(time.Minute)
		r.WantRecords("www.example.com A 300 192.0.2.2")
	})
}

func TestStoreThatDeniesAccessIsDoneWithout(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState().Fail(state.ErrDenied)
		r.Service("web", www, "192.0.2.1")
		r.Start()
		r.Delete()
		r.Sleep(time.Hour)
		r.Want()
		status := r.Controller.Status()
		if n := strings.Count(r.Log(), state.Forgotten); n != 1 || !errors.Is(status.NotStored, state.ErrDenied) || status.Errors != nil {
			t.Errorf("said %d times; %v; %v", n, status.NotStored, status.Errors)
		}
		if got := history(r, state.Query{}); len(got) != 2 {
			t.Errorf("the history in memory is %q", got)
		}
	})
}

func TestIdleControllerAndDryRunWriteNothingToTheStore(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := holdTen(r)
		r.Service("blank", "blank.example.com", "")
		r.Must(r.Controller.FreezeFor(r.Context(), ""))
		r.Sleep(time.Minute)
		before := store.Writes()
		r.Sleep(30 * time.Minute)
		stop = crash(r, stop)
		r.Sleep(10 * time.Minute)
		stop(context.Canceled)

		r.Options.DryRun = true
		r.Delete("app-0")
		r.Must(r.TryOnce())
		wantCounts(r, 15, 11)
		if store.Writes() != before || !r.Controller.Status().Frozen {
			t.Errorf("%d writes; frozen is %t", store.Writes()-before, r.Controller.Status().Frozen)
		}
	})
}

func TestNothingIsStoredWithoutTheLease(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.MayWrite = func() error { return errors.New("the Lease is lost") }
		stop := r.Start()
		r.Controller.Abort()
		stop(context.Canceled)
		if store.Writes() > 0 {
			t.Errorf("%d writes", store.Writes())
		}
	})
}

func TestDeploymentsThatShareAStoreKeepEachOthersHolds(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		other := rig.New(r.TB, emulator.Options{})
		other.AWS.RemoveZone("Z1")
		other.Zone = other.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com"})
		other.Options.State = store
		stopOther := holdTen(other)
		stop := holdTen(r)
		_, err := other.Controller.ReleaseHeld(r.Context(), "Z2", []endpoint.Name{"app-14.example.com"})
		r.Must(err)
		r.Sleep(2 * time.Minute)
		r.WantLog("--state-name")
		crash(r, stop)
		crash(other, stopOther)
		r.Sleep(time.Hour)
		wantCounts(r, 15, 10)
		wantCounts(other, 14, 9)
	})
}

func TestAnAnnotationThatComesAndGoesIsNoSecondWriter(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1")
		r.Start()
		for i := range 7 {
			r.Service("web", www, "192.0.2.1", fmt.Sprint("zonekeel.io/retain=", i%2 == 0))
			r.Sleep(time.Minute)
			r.WantVerdicts(www + " web Published")
		}
	})
}

func TestAClaimThatIsKeptOutEndsNoPin(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.NoCrossNamespacePools = true
		r.Service("shop/web", www, "192.0.2.1")
		r.Start()
		r.Sleep(time.Minute)
		r.Service("shop/web", www, "192.0.2.66")
		r.Sleep(time.Minute)
		restoreWWW(r)
		r.Service("other/web", www, "192.0.2.9")
		r.Sleep(time.Minute)
		r.WantRecords(www + " A 300 192.0.2.1")

		r.Service("shop/web", www, "192.0.2.2")
		r.Sleep(time.Minute)
		r.WantRecords(www + " A 300 192.0.2.2")
	})
}

func TestSlowStoreDelaysNoUpdateThatSharesItsWriteWithADelete(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Service("web", www, "192.0.2.1,2001:db8::1")
		r.Start()
		r.Controller.Freeze()
		r.Service("web", www, "192.0.2.2")
		r.Sleep(time.Minute)
		store.Slow(4 * time.Second)
		go r.Controller.Unfreeze()
		r.Sleep(3 * time.Second)
		r.WantRecords(www+" A 300 192.0.2.2", www+" AAAA 300 2001:db8::1")

		r.Sleep(3 * time.Minute)
		r.WantRecords(www + " A 300 192.0.2.2")
	})
}
