package controller_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
)

func TestFreezeIsReadBeforeASourceThatComesBackIsFollowed(t *testing.T) {
	for _, failure := range []error{errDown, state.ErrDenied} {
		for _, outage := range []time.Duration{2 * time.Second, 5 * time.Second, 27 * time.Second} {
			t.Run(fmt.Sprint(failure, " for ", outage), func(t *testing.T) {
				rig.Run(t, func(r *rig.Rig) {
					store := r.KeepState()
					stop := holdTen(r)
					r.Must(r.Controller.FreezeFor(r.Context(), ""))
					store.Fail(failure)
					r.Break("service")
					crash(r, stop)
					r.Sleep(outage)

					store.Fail(nil)
					r.Break("")
					r.Service("web", www, "192.0.2.66")
					r.Sleep(time.Hour)
					wantCounts(r, 15, 10)
				})
			})
		}
	}
}

func TestHoldsAreFoundWhenOnlyTheStoreWasDeniedForAMoment(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := holdTen(r)
		store.Fail(state.ErrDenied)
		crash(r, stop)
		store.Fail(nil)
		r.Sleep(time.Hour)
		wantCounts(r, 15, 10)
	})
}

func TestWhatIsInMemoryIsStoredOnceAccessIsGranted(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		store.Fail(state.ErrDenied)
		stop := holdTen(r)
		r.Must(r.Controller.FreezeFor(r.Context(), "moving"))
		r.Sleep(time.Hour)
		if n := strings.Count(r.Log(), "The state cannot be stored"); n != 1 {
			t.Errorf("the denial was logged %d times", n)
		}

		store.Fail(nil)
		r.Sleep(2 * time.Minute)
		crash(r, stop)
		wantCounts(r, 15, 10)
		history, err := r.Controller.History(r.Context(), state.Query{})
		if status := r.Controller.Status(); len(history.Entries) != 15 || status.Freeze.Reason != "moving" || status.NotStored != nil {
			t.Errorf("got %d entries (%v), the freeze %+v and %v", len(history.Entries), err, status.Freeze, status.NotStored)
		}
	})
}

func TestFreezeOutlastsDamageToItsDocumentAndACrash(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		stop := r.Start()
		r.Must(r.Controller.FreezeFor(r.Context(), "moving"))
		store.SetHeader("freeze", "{")
		r.Service("web", www, "192.0.2.66")
		stop = crash(r, stop)
		r.Sleep(time.Hour)
		r.WantRecords()

		r.Must(r.Controller.Resume(r.Context()))
		store.SetHeader("freeze", "{")
		r.Service("web", www, "192.0.2.1")
		crash(r, stop)
		r.Sleep(time.Minute)
		r.WantRecords(www + " A 300 192.0.2.1")
	})
}

func TestStandbyKnowsOfAFreezeAlthoughTheStoreFailsWhenItTakesOver(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Service("web", www, "192.0.2.66")
		standby := r.Build(r.Context())
		waiting, stopWaiting := context.WithCancel(r.Context())
		go standby.Standby(waiting)
		r.Sleep(time.Second)
		_, err := state.WriteFreeze(r.Context(), store, state.Freeze{At: time.Now()})
		r.Must(err)
		r.Sleep(2 * time.Second)
		stopWaiting()
		r.Sleep(0)

		store.Fail(errDown)
		leading, stop := context.WithCancelCause(r.Context())
		defer stop(provider.ErrAbort)
		go standby.Run(leading)
		r.Sleep(time.Hour)
		r.WantRecords()
	})
}

func TestHoldOutlastsARunWithAWrongFlag(t *testing.T) {
	for name, mistake := range map[string]func(*rig.Rig){
		"types":    func(r *rig.Rig) { r.Options.Plan.Types = []endpoint.Type{endpoint.CNAME} },
		"prefix":   func(r *rig.Rig) { r.Registry.Prefix = "typo-" },
		"owner id": func(r *rig.Rig) { r.Registry.OwnerID = "typo" },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				stop := holdTen(r)
				options := r.Options
				registry := r.Registry
				mistake(r)
				stop = crash(r, stop)
				r.Sleep(time.Hour)
				wantCounts(r, 15, 0)

				r.Options = options
				r.Registry = registry
				crash(r, stop)
				r.Sleep(time.Hour)
				wantCounts(r, 15, 10)
				releaseAll(r)
				r.Sleep(time.Minute)
				wantCounts(r, 5, 0)
			})
		})
	}
}

func TestDormantHoldOutlastsAStoreThatIsReadLate(t *testing.T) {
	for _, failure := range []error{errDown, state.ErrDenied} {
		rig.Run(t, func(r *rig.Rig) {
			store := r.KeepState()
			stop := holdTen(r)
			r.Registry.OwnerID = "typo"
			stop = crash(r, stop)
			r.Sleep(time.Minute)
			r.Registry.OwnerID = "prod"
			store.Fail(failure)
			crash(r, stop)
			r.Sleep(15 * time.Second)
			store.Fail(nil)
			r.Sleep(time.Hour)
			wantCounts(r, 15, 10)
		})
	}
}

func TestADeniedStoreIsAskedAgainBeforeEachDelete(t *testing.T) {
	for _, denial := range []time.Duration{20 * time.Second, 24 * time.Second, 27 * time.Second} {
		rig.Run(t, func(r *rig.Rig) {
			store := r.KeepState()
			stop := holdTen(r)
			store.Fail(state.ErrDenied)
			crash(r, stop)
			r.Sleep(denial - time.Second)
			r.Service("web", www, "192.0.2.1")
			r.Sleep(1500 * time.Millisecond)
			store.Fail(nil)
			r.Sleep(time.Hour)
			wantCounts(r, 16, 10)
		})
	}
}

func TestFreezeAroundAPassingDenial(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		store.Fail(state.ErrDenied)
		stop := r.Start()
		r.Sleep(2 * time.Minute)
		store.Fail(nil)
		r.Must(r.Controller.FreezeFor(r.Context(), ""))

		store.Fail(state.ErrDenied)
		crash(r, stop)
		store.Fail(nil)
		r.Sleep(10 * time.Second)
		r.Service("web", www, "192.0.2.66")
		r.Sleep(time.Hour)
		r.WantRecords()
	})
}

func TestOnlyAPassingDenialLeavesAPin(t *testing.T) {
	for denial, want := range map[time.Duration]string{time.Minute: "192.0.2.1", 24 * time.Hour: "192.0.2.2"} {
		rig.Run(t, func(r *rig.Rig) {
			store := r.KeepState()
			r.Service("web", www, "192.0.2.1")
			stop := r.Start()
			r.Sleep(time.Minute)
			r.Service("web", www, "192.0.2.2")
			r.Sleep(time.Minute)
			restoreWWW(r)
			store.Fail(state.ErrDenied)
			crash(r, stop)
			r.Sleep(denial)
			store.Fail(nil)
			r.Sleep(5 * time.Minute)
			r.WantRecords(www + " A 300 " + want)
		})
	}
}

func TestRepeatedRestoreIsRecognisedAfterAccessIsGranted(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		store.Fail(state.ErrDenied)
		r.Service("web", www, "192.0.2.1")
		r.Start()
		r.Sleep(time.Hour)
		r.Delete()
		r.Sleep(10 * time.Second)
		wantCalledOff(r, restoreWWW(r))
		r.Service("web", www, "192.0.2.1")
		r.Sleep(time.Minute)

		store.Fail(nil)
		r.Sleep(2 * time.Minute)
		r.WantLog("Access to the stored state has been granted")
		if again := restoreWWW(r); again.Undoes != 0 || again.Records != nil {
			t.Errorf("a second restore gives %+v", again)
		}
		r.Sleep(time.Hour)
		r.WantRecords(wwwAtOne)
	})
}

// countedStore counts the reads of a store. Each attempt to use a store begins with one.
type countedStore struct {
	state.Store
	reads atomic.Int64
}

func (c *countedStore) Get(ctx context.Context, name string) (state.Document, error) {
	c.reads.Add(1)
	return c.Store.Get(ctx, name)
}

func TestWritesDoNotMakeADeniedStoreBeAskedMoreOften(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		store.Fail(state.ErrDenied)
		counted := &countedStore{Store: store}
		r.Options.State = counted
		r.Options.Plan.MaxDeletePercent = 100
		r.Start()
		// churn makes a change every two seconds for five minutes, and returns the requests to the store.
		churn := func(change func(i int)) int64 {
			counted.reads.Store(0)
			r.AWS.ResetCounts()
			for i := range 150 {
				change(i)
				r.Sleep(2 * time.Second)
			}
			if r.Writes() < 50 {
				t.Fatalf("there were only %d writes", r.Writes())
			}
			return counted.reads.Load()
		}
		create := func(i int) { r.Service(fmt.Sprint("app-", i), fmt.Sprintf("app-%d.example.com", i), "192.0.2.1") }
		if n := churn(create); n > 10 {
			t.Errorf("the store was asked %d times in the first five minutes", n)
		}
		if n := churn(func(i int) { r.Delete(fmt.Sprint("app-", i)) }); n < 4 || n > 5 {
			t.Errorf("the store was asked %d times in the next five minutes, want once a minute", n)
		}

		store.Fail(nil)
		r.Must(r.Controller.FreezeFor(r.Context(), ""))
		if err := r.Controller.Status().NotStored; err != nil {
			t.Errorf("a freeze did not find that access has been granted: %v", err)
		}
	})
}
