package controller_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
)

func wantCalledOff(r *rig.Rig, got controller.RestoredName) {
	r.Helper()
	if !got.CallsOffDelete || got.Refusal != "" {
		r.Fatalf("the delete is not called off: %+v", got)
	}
}

func restoreWWWTo(r *rig.Rig, ago time.Duration) controller.RestoredName {
	r.Helper()
	return restore(r, controller.RestoreRequest{Names: []endpoint.Name{www}, Since: time.Now().Add(-ago), Apply: true})[0]
}

func restoreTenMinutes(r *rig.Rig) controller.RestoredName {
	r.Helper()
	return restoreSince(r, time.Now().Add(-10*time.Minute))[0]
}

func TestRestoreCallsOffTheDeleteOfARenamedName(t *testing.T) {
	for _, why := range []string{"delayed", "frozen", "held", "held and unreadable"} {
		for _, byName := range []bool{false, true} {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				if why != "delayed" && why != "frozen" {
					r.Options.Plan.MaxDeletes = new(0)
				}
				r.Service("web", www, "192.0.2.1")
				stop := r.Start()
				r.Sleep(time.Hour)
				r.Service("web", "wwww.example.com", "192.0.2.1")
				r.Sleep(10 * time.Second)
				switch why {
				case "frozen":
					r.Controller.Freeze()
					r.Sleep(2 * time.Minute)
				case "held and unreadable":
					r.Break("service")
					r.Sleep(2 * time.Minute)
				}
				want := []string{wwwAtOne}
				command := restoreTenMinutes
				if byName {
					want = append(want, "wwww.example.com A 300 192.0.2.1")
					command = restoreWWW
				}
				wantCalledOff(r, command(r))
				r.Break("")
				crash(r, stop)
				if again := command(r); again.Undoes != 0 || again.Records != nil {
					t.Errorf("%s: a second restore gives %+v", why, again)
				}
				r.Controller.Unfreeze()
				r.Sleep(time.Hour)
				r.WantRecords(want...)
				if held := r.Controller.Status().Zones[0].Held; len(held) > 0 {
					t.Errorf("%s: %q are still held", why, held)
				}
				if writes := history(r, state.Query{Names: []endpoint.Name{www}}); len(writes) != 1 {
					t.Errorf("%s: the history has %q", why, writes)
				}
			})
		}
	}
}

func TestRestoreCallsOffADeleteAndUndoesWhatCameWithIt(t *testing.T) {
	weighted := func(id string) []string { return []string{"set-identifier=" + id, "aws-weight=1"} }
	for name, c := range map[string]struct{ before, change func(*rig.Rig) }{
		"a pool": {
			func(r *rig.Rig) { r.Service("other", www, "192.0.2.2"); r.Service("web", www, "192.0.2.1") },
			func(r *rig.Rig) { r.Delete("other"); r.Sleep(200 * time.Millisecond); r.Delete("web") },
		},
		"the older of two sets": {
			func(r *rig.Rig) {
				r.Service("web", www, "192.0.2.1", weighted("a")...)
				r.Sleep(time.Minute)
				r.Service("other", www, "192.0.2.2", weighted("b")...)
			},
			func(r *rig.Rig) { r.Delete("web") },
		},
		"a set that is left behind": {
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.1", weighted("a")...) },
			func(r *rig.Rig) {
				r.Service("web", www, "192.0.2.2", weighted("b")...)
				r.Sleep(time.Second)
				r.Controller.Freeze()
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, command := range []func(*rig.Rig) controller.RestoredName{restoreWWW, restoreTenMinutes} {
				rig.Run(t, func(r *rig.Rig) {
					r.Options.Plan.MaxDeletes = new(0)
					r.ProofTime = 3 * time.Second
					r.Start()
					c.before(r)
					r.Sleep(time.Hour)
					before := r.Zone.Lines()
					c.change(r)
					r.Sleep(time.Minute)
					wantCalledOff(r, command(r))
					r.Controller.Unfreeze()
					r.Sleep(time.Hour)
					r.Want(before...)
				})
			}
		})
	}
}

func TestACalledOffDeleteInOneTwinZoneLeavesTheOtherAlone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		private := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true})
		r.Service("web", www, "192.0.2.1")
		r.Start()
		before := r.Zone.Lines()
		r.Sleep(time.Hour)
		r.Service("web", www, "192.0.2.1", "zonekeel.io/zone-type=public")
		r.Sleep(5 * time.Second)
		wantCalledOff(r, restoreWWW(r))
		restoreWWW(r)
		r.Sleep(time.Hour)
		r.Want(before...)
		r.WantIn(private, before...)
	})
}

func TestTheCreateOfAHeldOrRetainedRecordIsUndoneOnlyByNameAndTime(t *testing.T) {
	for _, annotations := range [][]string{nil, {retainIt}} {
		for _, command := range []func(*rig.Rig) controller.RestoredName{restoreWWW, restoreTenMinutes} {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.MaxDeletes = new(0)
				r.Service("web", www, "192.0.2.1", annotations...)
				r.Start()
				r.Delete()
				r.Sleep(time.Minute)
				for range 2 {
					if got := command(r); got.Refusal != "" || got.Records != nil || got.CallsOffDelete && annotations != nil {
						t.Errorf("got %+v", got)
					}
				}
				r.Sleep(time.Minute)
				r.WantRecords(wwwAtOne)
				wantSaid(r, restoreWWWTo(r, time.Hour).Warnings, "stops answering")
				r.WantRecords()
			})
		}
	}
}

func TestWhatWasCreatedWithARetainedRecordIsNotTakenForTheLastChange(t *testing.T) {
	for _, change := range []func(*rig.Rig){
		func(r *rig.Rig) {
			r.Service("web", www, "192.0.2.1,2001:db8::1", retainIt, "zonekeel.io/zone-type=public")
		},
		func(r *rig.Rig) { r.Service("web", www, "192.0.2.1", retainIt) },
	} {
		rig.Run(t, func(r *rig.Rig) {
			r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true})
			r.Service("web", www, "192.0.2.1,2001:db8::1", retainIt)
			r.Start()
			r.Sleep(time.Hour)
			change(r)
			r.Sleep(time.Minute)
			restoreWWW(r)
			r.WantRecords(wwwAtOne, "www.example.com AAAA 300 2001:db8::1")
		})
	}
}

func TestARetainedRecordIsInTheWayOfNoRestore(t *testing.T) {
	for _, command := range []func(*rig.Rig) controller.RestoredName{restoreWWW, restoreTenMinutes} {
		rig.Run(t, func(r *rig.Rig) {
			r.Service("web", www, "192.0.2.1", retainIt)
			r.Start()
			r.Sleep(time.Hour)
			r.Service("web", www, "192.0.2.66", retainIt)
			r.Sleep(time.Minute)
			r.Delete()
			r.Sleep(time.Minute)
			command(r)
			r.Want(wwwAtOne, retainedMarker)
		})
		rig.Run(t, func(r *rig.Rig) {
			r.Service("old", www, "192.0.2.9", retainIt, "set-identifier=old", "aws-weight=1")
			r.Start()
			r.Delete("old")
			r.Sleep(time.Minute)
			before := r.Zone.Lines()
			r.Service("canary", www, "192.0.2.66", "set-identifier=canary", "aws-weight=100")
			r.Sleep(time.Minute)
			command(r)
			r.Want(before...)
		})
	}
}

func TestARepeatedRestoreChangesNothingAfterItsPinHasEnded(t *testing.T) {
	for name, change := range map[string]func(*rig.Rig){
		"a delete":         func(r *rig.Rig) { r.Delete(); r.Sleep(time.Minute) },
		"a delete to come": func(r *rig.Rig) { r.Delete(); r.Sleep(5 * time.Second) },
		"an update":        func(r *rig.Rig) { r.Service("web", www, "192.0.2.66"); r.Sleep(time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				r.Service("web", www, "192.0.2.1")
				stop := r.Start()
				r.Sleep(time.Hour)
				change(r)
				restoreWWW(r)
				r.Service("web", www, "192.0.2.1")
				r.Sleep(10 * time.Second)
				crash(r, stop)
				wantSaid(r, restoreWWW(r).Notes, "A restore has taken it back")
				r.WantRecords(wwwAtOne)
				wantPinned(r)
			})
		})
	}
}

func TestANameAndATimeMoveARestoredNameForward(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		rig.Run(t, func(r *rig.Rig) {
			r.Service("web", www, "192.0.2.1")
			r.Start()
			r.Sleep(5 * time.Minute)
			r.Service("web", www, "192.0.2.66")
			r.Sleep(time.Minute)
			if frozen {
				r.Controller.Freeze()
			}
			restoreTenMinutes(r)
			wantSaid(r, restoreWWW(r).Notes, "both the name and a different --since", "zonekeel release www.example.com")
			restoreWWWTo(r, 2*time.Minute)
			r.Controller.Unfreeze()
			// The two minutes come to begin after the bad change, and then after the restore.
			for range 6 {
				r.Sleep(25 * time.Second)
				r.WantRecords(wwwAtOne)
				restoreWWWTo(r, 2*time.Minute)
			}
			r.WantRecords(wwwAtOne)
			wantPinned(r, www)
		})
	}
}

func TestRestoreOfAWeightedAliasBesideASimpleRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put("www.example.com A "+balancerAlias+" [set=a weight=0]", "a-www.example.com TXT 300 <prod service/default/a> [set=a weight=0]",
			"www.example.com AAAA 300 2001:db8::1", "aaaa-www.example.com TXT 300 <prod service/default/b>")
		before := r.Records()
		r.Start()
		r.Sleep(2 * time.Minute)
		r.Want()
		restoreTenMinutes(r)
		r.WantRecords(before...)
	})
}

func TestRestoreOfAnAliasIsRefusedIfItsTargetHasLostAFamily(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put("api.example.com A 300 192.0.2.1", "api.example.com AAAA 300 2001:db8::1")
		r.Service("web", www, "api.example.com", "alias=true")
		r.Start()
		r.Sleep(time.Minute)
		r.Service("web", www, "192.0.2.2,2001:db8::2")
		r.Sleep(time.Minute)
		r.Zone.Drop("api.example.com", endpoint.A, "")
		r.Sleep(2 * time.Minute)
		before := r.Records()

		result, err := r.Controller.Restore(r.Context(), controller.RestoreRequest{Names: []endpoint.Name{www}, Apply: true})
		r.Must(err)
		r.Sleep(time.Minute)
		r.WantRecords(before...)
		if refusal := result.Names[0].Refusal; !strings.Contains(refusal, "alias target api.example.com has no A record") {
			r.Errorf("the refusal is %q", refusal)
		}
	})
}

func TestASwapOfWeightsIsOneChange(t *testing.T) {
	for _, gap := range []time.Duration{20 * time.Millisecond, 300 * time.Millisecond, 900 * time.Millisecond, 5 * time.Second} {
		rig.Run(t, func(r *rig.Rig) {
			r.Service("a", www, "192.0.2.1", "set-identifier=a", "aws-weight=100")
			r.Service("b", www, "192.0.2.2", "set-identifier=b", "aws-weight=0")
			r.Start()
			r.Sleep(time.Hour)
			before := r.Zone.Lines()
			r.Service("a", www, "192.0.2.1", "set-identifier=a", "aws-weight=0")
			r.Sleep(gap)
			r.Service("b", www, "192.0.2.2", "set-identifier=b", "aws-weight=100")
			r.Sleep(time.Minute)
			got := restoreWWW(r)
			if gap > time.Second {
				wantSaid(r, got.Warnings, "every weight at 0")
			} else if got.Warnings != nil || !slices.Equal(before, r.Zone.Lines()) {
				t.Errorf("with a gap of %s, got %+v and %q", gap, got, r.Zone.Lines())
			}
		})
	}
}
