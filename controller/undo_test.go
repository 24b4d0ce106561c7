package controller_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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

func restoreSince(r *rig.Rig, since time.Time) []controller.RestoredName {
	r.Helper()
	return restore(r, controller.RestoreRequest{Since: since, Apply: true})
}

func wantRefusal(r *rig.Rig, got controller.RestoredName, parts ...string) {
	r.Helper()
	wantSaid(r, []string{got.Refusal}, parts...)
	if got.Records != nil || got.Written || got.Waiting != "" {
		r.Fatalf("a refused name has %+v", got)
	}
}

func wantSaid(r *rig.Rig, sentences []string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(sentences, "\n"), part) {
			r.Fatalf("%q lack %q", sentences, part)
		}
	}
}

func TestAFurtherRestoreByTimeOnlyGoesFurtherBack(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		rig.Run(t, func(r *rig.Rig) {
			r.KeepState()
			r.Service("web", www, "192.0.2.1")
			stop := r.Start()
			var before []time.Time
			for _, address := range []string{"192.0.2.2", "192.0.2.3", "192.0.2.4"} {
				before = append(before, time.Now())
				r.Service("web", www, address)
				r.Sleep(time.Minute)
			}
			before = append(before, time.Now())
			if frozen {
				r.Controller.Freeze()
			}
			restoreSince(r, before[1])
			crash(r, stop)
			for _, since := range before[1:3] {
				wantSaid(r, restoreSince(r, since)[0].Notes, "only go further back")
			}
			restoreSince(r, before[3])
			restoreWWW(r)
			r.Controller.Unfreeze()
			r.Sleep(time.Minute)
			r.WantRecords("www.example.com A 300 192.0.2.2")

			restoreSince(r, before[0])
			r.WantRecords("www.example.com A 300 192.0.2.1")
			// The pin ends, and the restore's write is still no change to undo.
			r.Service("web", www, "192.0.2.1")
			r.Sleep(time.Minute)
			restoreSince(r, before[3])
			r.WantRecords("www.example.com A 300 192.0.2.1")
			wantPinned(r)
		})
	}
}

func TestAChangeInOneTwinZoneIsUndoneOnlyThere(t *testing.T) {
	override := func(r *rig.Rig) {
		r.Service("inside", www, "10.0.0.5", "zonekeel.io/zone-type=private", "zonekeel.io/priority=10")
		r.Sleep(100 * time.Millisecond)
	}
	for name, c := range map[string]struct {
		then func(*rig.Rig, *emulator.Zone)
		want string
	}{
		"an override": {func(r *rig.Rig, _ *emulator.Zone) { override(r) }, "192.0.2.1"},
		"an override that was taken back": {func(r *rig.Rig, _ *emulator.Zone) {
			override(r)
			r.Sleep(3 * time.Second)
			r.Delete("inside")
		}, "10.0.0.5"},
		"a repair": {func(r *rig.Rig, private *emulator.Zone) { r.PutIn(private, "www.example.com A 300 10.0.0.9") }, "10.0.0.9"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Interval = 5 * time.Second
				private := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true})
				r.Service("web", www, "192.0.2.1")
				r.Start()
				c.then(r, private)
				r.Sleep(10 * time.Second)
				for range 2 {
					restoreWWW(r)
					r.WantRecords("www.example.com A 300 192.0.2.1")
					wantSaid(r, private.Lines(), "A 300 "+c.want)
				}
			})
		})
	}
}

func TestAChangeThatOneTwinZoneFollowsLateIsUndoneInBoth(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		private := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true})
		r.Service("web", www, "192.0.2.1")
		r.Start()
		before := r.Zone.Lines()
		until := time.Now().Add(20 * time.Second)
		r.AWS.OnRequest(func(request emulator.Request) emulator.Fault {
			if request.ZoneID == "Z2" && time.Now().Before(until) {
				return emulator.Forbidden
			}
			return emulator.NoFault
		})
		r.Service("web", www, "192.0.2.2")
		r.Sleep(2 * time.Minute)
		wantSaid(r, private.Lines(), "192.0.2.2")
		restoreWWW(r)
		r.Want(before...)
		r.WantIn(private, before...)
	})
}

// loseAnUpdate points www at 192.0.2.66 in a write that the journal never gets.
func loseAnUpdate(r *rig.Rig, store *rig.Store, stop func(error), annotations ...string) {
	r.Sleep(time.Minute)
	store.Slow(time.Hour)
	r.Service("web", www, "192.0.2.66", annotations...)
	r.Sleep(100 * time.Millisecond)
	stop(provider.ErrAbort)
	store.Slow(0)
	r.Start()
}

func TestRestoreDeletesNoRecordThatTheJournalCannotExplain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		began := time.Now()
		store := r.KeepState()
		r.Service("web", www, "192.0.2.1")
		loseAnUpdate(r, store, r.Start())
		wantRefusal(r, restoreWWW(r), "the journal lacks a change", "192.0.2.66")
		wantRefusal(r, restoreSince(r, began)[0], "the journal lacks a change")
		r.WantRecords("www.example.com A 300 192.0.2.66")
		wantPinned(r)
	})
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true})
		r.Service("web", www, "192.0.2.1", "zonekeel.io/zone-type=private")
		r.Service("outside", www, "192.0.2.7", "zonekeel.io/zone-type=public")
		loseAnUpdate(r, store, r.Start(), "zonekeel.io/zone-type=private")
		wantRefusal(r, restoreWWW(r), "the journal lacks a change", "Z2")
		r.WantRecords("www.example.com A 300 192.0.2.7")
	})
}

func TestRestoreWarnsBeforeItOverwritesARecordThatTheJournalCannotExplain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		store := r.KeepState()
		r.Service("web", www, "192.0.2.1")
		stop := r.Start()
		r.Service("web", www, "192.0.2.2")
		loseAnUpdate(r, store, stop)
		wantSaid(r, restoreWWW(r).Warnings, "overwrites A 300 192.0.2.66", "the journal lacks a change")
		r.WantRecords("www.example.com A 300 192.0.2.1")
	})
}

func TestTheWritesOfOneChangeAreUndoneTogether(t *testing.T) {
	deleteBoth := func(r *rig.Rig) {
		r.Delete("web")
		r.Sleep(500 * time.Millisecond)
		r.Delete("other")
	}
	for name, c := range map[string]struct{ before, change func(*rig.Rig) }{
		"a new address and a lost family": {
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.1,2001:db8::1") },
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.2") },
		},
		"a new set identifier": {
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.1", "set-identifier=x", "aws-weight=5") },
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.2", "set-identifier=y", "aws-weight=5") },
		},
		"a new set identifier, and then its address": {
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.1", "set-identifier=x", "aws-weight=5") },
			func(r *rig.Rig) {
				r.Service("web", www, "192.0.2.1", "set-identifier=y", "aws-weight=5")
				r.Sleep(100 * time.Millisecond)
				r.Service("web", www, "192.0.2.2", "set-identifier=y", "aws-weight=5")
			},
		},
		"a new TTL, and then the address": {
			func(r *rig.Rig) { r.Service("web", www, "192.0.2.1") },
			func(r *rig.Rig) {
				r.Service("web", www, "192.0.2.1", "ttl=60")
				r.Sleep(100 * time.Millisecond)
				r.Service("web", www, "192.0.2.2", "ttl=60")
			},
		},
		"a failover pair": {func(r *rig.Rig) {
			r.Service("web", www, elb, "set-identifier=p", "aws-failover=PRIMARY")
			r.Service("other", www, otherELB, "set-identifier=s", "aws-failover=SECONDARY")
		}, deleteBoth},
		"a pool": {func(r *rig.Rig) {
			r.Service("web", www, "192.0.2.1")
			r.Service("other", www, "192.0.2.2")
		}, deleteBoth},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				r.ProofTime = 3 * time.Second
				c.before(r)
				stop := r.Start()
				r.Sleep(time.Hour)
				before := r.Zone.Lines()
				since := time.Now()
				c.change(r)
				r.Sleep(10 * time.Second)
				crash(r, stop)
				r.Sleep(2 * time.Minute)
				if writes := history(r, state.Query{Since: since}); len(writes) < 2 {
					t.Fatalf("the change took only the writes %q", writes)
				}
				if got := restoreWWW(r); got.Undoes != 1 || got.Notes != nil {
					t.Errorf("got %+v", got)
				}
				r.Want(before...)
			})
		})
	}
}

func TestSeparateChangesStayApart(t *testing.T) {
	east := []string{"set-identifier=a", "aws-region=us-east-1"}
	for name, c := range map[string]struct {
		first func(*rig.Rig)
		pause time.Duration
	}{
		"two deletes":            {func(r *rig.Rig) { r.Delete("other") }, 3 * time.Second},
		"an update and a delete": {func(r *rig.Rig) { r.Service("web", www, "192.0.2.3", east...) }, 100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Service("web", www, "192.0.2.1", east...)
				r.Service("other", www, "192.0.2.2", "set-identifier=b", "aws-region=us-west-2")
				r.Start()
				r.Sleep(time.Hour)
				before := r.Zone.Lines()
				c.first(r)
				r.Sleep(c.pause)
				r.Delete("web")
				r.Sleep(time.Minute)

				got := restoreWWW(r)
				if len(got.Records) != 1 || slices.Equal(before, r.Zone.Lines()) {
					t.Fatalf("got %+v", got)
				}
				wantSaid(r, got.Notes, "1 earlier change")
				_, hint, _ := strings.Cut(got.Notes[0], "--since=")
				since, err := time.Parse(time.RFC3339, strings.Fields(hint)[0])
				r.Must(err)
				restoreSince(r, since)
				r.Want(before...)
			})
		})
	}
}

func TestACreateIsNoPartOfTheChangeThatFollowsAtOnce(t *testing.T) {
	for _, target := range []string{"192.0.2.2", "lb.example.net"} {
		rig.Run(t, func(r *rig.Rig) {
			r.Start()
			r.Service("web", www, "192.0.2.1")
			r.Sleep(200 * time.Millisecond)
			r.Service("web", www, target)
			r.Sleep(time.Minute)
			restoreWWW(r)
			r.WantRecords("www.example.com A 300 192.0.2.1")
		})
	}
}

func TestRestoreLeavesNoPinOnANameThatSomeoneElseHasTaken(t *testing.T) {
	const theirs = "www.example.com A 300 203.0.113.1"
	for name, take := range map[string]func(*rig.Rig){
		"before the plan": func(r *rig.Rig) {
			r.Put(theirs, "a-www.example.com TXT 300 <other web>")
			wantRefusal(r, restore(r, controller.RestoreRequest{Names: []endpoint.Name{www}})[0], "OwnedByOther")
			wantRefusal(r, restoreWWW(r), "OwnedByOther")
			r.Zone.Drop("a-www.example.com", endpoint.TXT, "")
		},
		"just before the write": func(r *rig.Rig) {
			r.AWS.OnRequest(func(request emulator.Request) emulator.Fault {
				if request.Operation == emulator.ChangeResourceRecordSets {
					r.Put(theirs)
				}
				return emulator.NoFault
			})
			began := time.Now()
			wantRefusal(r, restoreWWW(r), "Unowned")
			r.AWS.OnRequest(nil)
			if took := time.Since(began); took > 10*time.Second {
				r.Errorf("the refusal took %s", took)
			}
		},
		"during a freeze": func(r *rig.Rig) {
			r.Controller.Freeze()
			restoreWWW(r)
			wantPinned(r, www)
			r.Put(theirs)
			r.Controller.Unfreeze()
			r.Sleep(5 * time.Second)
			r.WantLog("The restore is refused and its pin has ended")
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.Ownership.Adopt = []endpoint.Name{www}
				r.Service("web", www, "192.0.2.1")
				r.Start()
				r.Delete()
				r.Sleep(time.Minute + 10*time.Second)
				take(r)
				wantPinned(r)
				r.WantRecords(theirs)
				r.Zone.Drop(www, endpoint.A, "")
				r.Sleep(time.Hour)
				r.Want()
			})
		})
	}
}

// losingStore has none of its earlier documents once lose is called.
type losingStore struct {
	state.Store
	suffix atomic.Pointer[string]
}

func (s *losingStore) lose() { s.suffix.Store(new("-new")) }

func (s *losingStore) Get(ctx context.Context, name string) (state.Document, error) {
	return s.Store.Get(ctx, name+*cmp.Or(s.suffix.Load(), new("")))
}

func (s *losingStore) Put(ctx context.Context, name string, d state.Document) (string, error) {
	return s.Store.Put(ctx, name+*cmp.Or(s.suffix.Load(), new("")), d)
}

func TestHistoryAndRestoreSayThatTheJournalWasLost(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		began := time.Now()
		store := &losingStore{Store: r.KeepState()}
		r.Options.State = store
		r.Service("web", www, "192.0.2.1")
		stop := r.Start()
		r.Sleep(5 * time.Second)
		store.lose()
		said := func() []string {
			result, err := r.Controller.Restore(r.Context(), controller.RestoreRequest{Since: began})
			r.Must(err)
			return append(result.Gaps, result.Notes...)
		}
		wantSaid(r, said(), "has been deleted", "missing")
		r.Sleep(time.Hour)
		if n := strings.Count(r.Log(), "The journal was deleted"); n != 1 {
			t.Errorf("the log tells of the loss %d times", n)
		}
		crash(r, stop)
		wantSaid(r, said(), "are missing, because the journal was deleted", "The history began at")
		began = time.Now()
		if got := said(); len(got) > 0 {
			t.Errorf("a restore that does not reach back to the loss says %q", got)
		}
	})
}

func TestHistoryFindsAWriteUnderEachMemberOfAPool(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		for i := range 50 {
			r.Service(fmt.Sprint("member-", 10+i), www, fmt.Sprint("192.0.2.", 10+i))
		}
		r.Start()
		since := time.Now()
		r.Service("member-59", www, "192.0.2.99")
		r.Sleep(time.Minute)
		r.Delete("member-59")
		r.Sleep(time.Minute)
		writesOf := func(member int) int {
			return len(history(r, state.Query{Object: fmt.Sprint("service/default/member-", member), Since: since}))
		}
		total := 0
		for i := range 50 {
			total += writesOf(10 + i)
		}
		// Each of the two entries has its holder and 32 others.
		if writesOf(59) != 2 || writesOf(60) != 0 || total != 2*33 {
			t.Errorf("the member behind both writes has %d, a stranger %d, and all members %d", writesOf(59), writesOf(60), total)
		}
	})
}

func TestRestoreWarnsOfMailServiceAndNameServerTargets(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.Service("mail", "mail.example.com", "192.0.2.1")
		r.DNSEndpoint("stays", `{dnsName: other.example.com, recordType: NS, targets: [ns2.example.net]}`)
		r.DNSEndpoint("goes",
			`{dnsName: example.com, recordType: MX, targets: ['10 mx.example.net', '20 mail.example.com']}`,
			`{dnsName: none.example.com, recordType: MX, targets: ['0 .']}`,
			`{dnsName: _s._tcp.example.com, recordType: SRV, targets: ['1 2 3 srv.example.net.']}`,
			`{dnsName: sub.example.com, recordType: NS, targets: [ns1.example.net, ns2.example.net]}`,
		)
		r.Start()
		since := time.Now()
		r.Delete("goes")
		r.Sleep(time.Minute)
		var warnings []string
		for _, name := range restoreSince(r, since) {
			warnings = append(warnings, name.Warnings...)
		}
		wantSaid(r, warnings, " mx.example.net ", " srv.example.net ", " ns1.example.net ", "takes over")
		if len(warnings) != 3 {
			t.Errorf("the warnings are %q", warnings)
		}
	})
}
