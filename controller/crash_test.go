package controller_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
)

func TestFreezeAndItsEndAreNotAcknowledgedBeforeTheyAreStored(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := r.Start()
		store.Slow(5 * time.Second)
		impatient, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		if r.Controller.FreezeFor(impatient, "") == nil {
			t.Error("the freeze was acknowledged")
		}
		r.Sleep(time.Minute)
		time.AfterFunc(time.Second, func() { stop(provider.ErrAbort) })
		if r.Controller.Resume(r.Context()) == nil {
			t.Error("the end of the freeze was acknowledged")
		}
	})
}

func TestDeleteOfOneAddressFamilyIsCountedOnce(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.Plan.MaxDeletes = new(2)
		r.Services(2, "192.0.2.1")
		r.Service("web", www, "192.0.2.1,2001:db8::1")
		r.Put("cdn.example.com AAAA alias www.example.com Z1")
		r.Start()
		r.Delete("web")
		r.Sleep(15 * time.Minute)
		wantCounts(r, 4, 0)
		before := store.Writes()
		r.Sleep(15 * time.Minute)
		if n := store.Writes() - before; n > 0 {
			t.Errorf("an idle controller wrote to the store %d times", n)
		}
	})
}

func TestDeleteWhoseReplyIsLostIsJournalledWhateverBecomesOfItsMarker(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Service("web", www, "192.0.2.1")
		r.Start()
		onWrites(r, emulator.LostReply)
		r.AWS.OnCommit(func(emulator.Commit) {
			r.AWS.OnCommit(nil)
			r.Put("a-www.example.com TXT 300 <other web>")
		})
		r.Delete()
		r.Sleep(20 * time.Minute)
		wantHistory(r, "create www.example.com written", "delete www.example.com written")
	})
}

func TestHoldIsShownOnceItIsStoredOrTheStoreHasFailed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.Plan.MaxDeletes = new(0)
		r.Services(2, "192.0.2.1")
		r.Start()
		r.Sleep(5 * time.Second)
		store.Slow(5 * time.Second)
		r.Delete("app-0")
		r.Sleep(2 * time.Second)
		wantCounts(r, 2, 0)
		r.WantVerdicts("app-0.example.com app-0 Pending kept", "app-1.example.com app-1 Published")
		r.Sleep(5 * time.Second)
		r.WantVerdicts("app-0.example.com app-0 Held kept", "app-1.example.com app-1 Published")

		store.Slow(0)
		store.Fail(errDown)
		r.Delete("app-1")
		r.Sleep(2 * time.Second)
		wantCounts(r, 2, 2)
	})
}

// restartWithoutStore has the next controller make passes for so long before it can read its state.
func restartWithoutStore(r *rig.Rig, store *rig.Store, stop func(error), d time.Duration) {
	store.Fail(errDown)
	crash(r, stop)
	r.Sleep(d)
	store.Fail(nil)
}

func TestReleaseAndClocksOutlastAStateThatIsReadLate(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.Plan.MaxDeletes = new(0)
		r.Options.Plan.DeleteDelay = 10 * time.Minute
		r.Service("web", www, "192.0.2.1")
		stop := r.Start()
		r.Delete()
		r.Sleep(8 * time.Minute)
		releaseAll(r)
		restartWithoutStore(r, store, stop, time.Minute)
		r.Sleep(30 * time.Second)
		wantCounts(r, 1, 0)
		r.Sleep(time.Minute)
		wantCounts(r, 0, 0)
	})
}

func TestClaimThatIsSeenBeforeTheStateOrTheZoneStopsTheDelay(t *testing.T) {
	for name, spoil := range map[string]func(*rig.Rig, *rig.Store){
		"the state": func(_ *rig.Rig, store *rig.Store) { store.Fail(errDown) },
		"the zone": func(r *rig.Rig, _ *rig.Store) {
			r.AWS.OnRequest(func(emulator.Request) emulator.Fault { return emulator.Forbidden })
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				store := r.KeepState()
				r.Options.Plan.DeleteDelay = 10 * time.Minute
				r.Service("web", www, "192.0.2.1")
				stop := r.Start()
				r.Delete()
				r.Sleep(9 * time.Minute)
				stop(provider.ErrAbort)
				spoil(r, store)
				r.Service("web", www, "192.0.2.1")
				r.Start()
				r.Sleep(time.Minute)
				r.Delete()
				r.Sleep(5 * time.Second)
				store.Fail(nil)
				r.AWS.OnRequest(nil)
				r.Sleep(9 * time.Minute)
				wantCounts(r, 1, 0)
				r.Sleep(5 * time.Minute)
				wantCounts(r, 0, 0)
			})
		})
	}
}

func TestClaimThatIsSeenBeforeTheZoneStopsTheDelayOnlyInTheZonesThatItAdmits(t *testing.T) {
	for annotation, stops := range map[string]bool{
		"zonekeel.io/zone-type=public":  true,
		"zonekeel.io/zone-type=private": false,
		"aws-hosted-zone-id=Z1":         true,
		"aws-hosted-zone-id=Z2":         false,
	} {
		t.Run(annotation, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				r.Options.Plan.DeleteDelay = 10 * time.Minute
				r.Service("web", www, "192.0.2.1")
				stop := r.Start()
				r.Delete()
				r.Sleep(9 * time.Minute)
				stop(provider.ErrAbort)
				r.AWS.OnRequest(func(emulator.Request) emulator.Fault { return emulator.Forbidden })
				r.Service("web", www, "192.0.2.1", annotation)
				r.Start()
				r.Sleep(time.Minute)
				r.Delete()
				r.Sleep(5 * time.Second)
				r.AWS.OnRequest(nil)
				r.Sleep(9 * time.Minute)
				if stays := len(r.Zone.At(www)) > 0; stays != stops {
					t.Errorf("the record stays: %t, want %t", stays, stops)
				}
				r.Sleep(5 * time.Minute)
				r.Want()
			})
		})
	}
}

func TestNameThatReturnsBeforeTheStateIsReadIsNoSecondWriters(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Service("web", www, "192.0.2.1")
		stop := r.Start()
		r.Delete()
		r.Sleep(time.Minute)
		store.Fail(errDown)
		crash(r, stop)
		r.Service("web", www, "192.0.2.1")
		r.Sleep(10 * time.Second)
		r.Break("service")
		r.Delete()
		store.Fail(nil)
		r.Sleep(time.Minute)
		r.Break("")
		r.Sleep(3 * time.Minute)
		wantCounts(r, 0, 0)
	})
}

// restoreAnUpdate leaves a running controller with www pinned to 192.0.2.1, while its object asks for 192.0.2.2.
func restoreAnUpdate(r *rig.Rig, beforeRestore func()) func(error) {
	r.Service("web", www, "192.0.2.1")
	stop := r.Start()
	r.Service("web", www, "192.0.2.2")
	r.Sleep(5 * time.Second)
	beforeRestore()
	restoreWWW(r)
	r.WantRecords("www.example.com A 300 192.0.2.1")
	return stop
}

func TestPinOutlastsTheEndOfAnOutage(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		restoreAnUpdate(r, func() {
			r.Break("service")
			r.Delete() // The source has nothing in its cache.
			r.Sleep(5 * time.Second)
		})
		r.Service("web", www, "192.0.2.2")
		r.Break("")
		r.Sleep(time.Minute)
		wantPinned(r, www)
		r.Service("web", www, "192.0.2.3")
		r.Sleep(time.Minute)
		r.WantRecords("www.example.com A 300 192.0.2.3")
	})
}

// failsOnce is a store whose first read of the zones' state fails.
type failsOnce struct {
	*rig.Store
	failed atomic.Bool
}

func (f *failsOnce) Get(ctx context.Context, name string) (state.Document, error) {
	if name == "state" && !f.failed.Swap(true) {
		return state.Document{}, errDown
	}
	return f.Store.Get(ctx, name)
}

func TestPinOutlastsOneFailedRead(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := restoreAnUpdate(r, func() {})
		r.Options.State = &failsOnce{Store: store}
		crash(r, stop)
		r.Sleep(time.Minute)
		if r.Writes() > 0 {
			t.Errorf("the restored name was written; the log:\n%s", r.Log())
		}
	})
}

func TestReleaseOutlastsALateWriteOfTheFormerLeader(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Options.Plan.MaxDeletes = new(0)
		r.Service("old", "old.example.com", "192.0.2.1")
		r.Service("web", www, "192.0.2.1")
		r.Start()
		r.Service("web", www, "192.0.2.2")
		r.Delete("old")
		r.Sleep(5 * time.Second)
		restoreWWW(r)

		// The late write has the same hold and the same pin, beside something new.
		late, err := state.ReadZones(r.Context(), store, state.Zones{})
		r.Must(err)
		z := late.ByID["Z1"]
		z.Repeats = map[endpoint.Name]state.Repeat{"other.example.com": {Count: 2, At: time.Now()}}
		late.ByID["Z1"] = z
		late.Writer = "the former leader"
		_, err = state.WriteZones(r.Context(), store, late)
		r.Must(err)

		_, err = r.Controller.ReleaseNamed(r.Context(), "Z1", []endpoint.Name{www, "old.example.com"})
		r.Must(err)
		r.Sleep(time.Minute)
		r.WantRecords("www.example.com A 300 192.0.2.2")
	})
}

func TestRestoreUndoesAWriteThatIsMadeWhileItWaits(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Service("web", www, "192.0.2.1")
		r.Start()
		since := time.Now()
		r.Service("web", www, "192.0.2.2")
		r.Sleep(5 * time.Second)
		onWrites(r, emulator.Throttle)
		r.Service("web", www, "192.0.2.2,2001:db8::2")
		r.Sleep(time.Second)
		time.AfterFunc(time.Second, func() { onWrites(r, emulator.NoFault) })
		restore(r, controller.RestoreRequest{Since: since, Apply: true})
		r.WantRecords("www.example.com A 300 192.0.2.1")
	})
}

func TestCutbackNeedNotWaitForTheAudit(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Options.Interval = time.Hour
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"green"}
		r.Service("web", www, "192.0.2.1")
		r.Start()
		green := r.Peer("green")
		green.Options.Plan.Ownership.AllowTakeFrom = []string{"prod"}
		green.Service("web", www, "192.0.2.2", "zonekeel.io/take-from=prod")
		green.Start()
		r.WantRecords("www.example.com A 300 192.0.2.2")

		r.Service("web", www, "192.0.2.1", "zonekeel.io/take-from=green")
		r.Sleep(5 * time.Second)
		r.WantRecords("www.example.com A 300 192.0.2.1")
		r.Sleep(3 * time.Hour)
		r.WantRecords("www.example.com A 300 192.0.2.1")
	})
}

func TestUndoneAdoptionKeepsItsHolder(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Ownership.Adopt = []endpoint.Name{www}
		r.Put("www.example.com A 300 203.0.113.1")
		r.Service("web", www, "192.0.2.1")
		r.Start()
		restoreWWW(r)
		r.Want("www.example.com A 300 203.0.113.1", "a-www.example.com TXT 300 <prod web>")
	})
}
