package controller_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
	"github.com/zonekeel/zonekeel/provider"
)

const (
	elb      = "web-1.elb.us-east-1.amazonaws.com"
	otherELB = "web-2.elb.us-east-1.amazonaws.com"
)

func restore(r *rig.Rig, request controller.RestoreRequest) []controller.RestoredName {
	r.Helper()
	result, err := r.Controller.Restore(r.Context(), request)
	r.Must(err)
	r.Sleep(2 * time.Second)
	return result.Names
}

func restoreWWW(r *rig.Rig) controller.RestoredName {
	r.Helper()
	return restore(r, controller.RestoreRequest{Names: []endpoint.Name{www}, Apply: true})[0]
}

func wantPinned(r *rig.Rig, want ...endpoint.Name) {
	r.Helper()
	if got := r.Controller.Status().Zones[0].Pinned; !slices.Equal(got, want) {
		r.Fatalf("%q are pinned, want %q", got, want)
	}
}

func TestRestorePutsBackExactlyWhatWasThere(t *testing.T) {
	service := func(at string, annotations ...string) func(*rig.Rig) {
		return func(r *rig.Rig) { r.Service("web", www, at, annotations...) }
	}
	entries := func(entries ...string) func(*rig.Rig) {
		return func(r *rig.Rig) { r.DNSEndpoint("web", entries...) }
	}
	gone := func(r *rig.Rig) { r.Delete("web") }
	weighted := []string{"set-identifier=one", "aws-weight=10"}
	sibling := func(r *rig.Rig) {
		r.Service("other", www, "192.0.2.9", "set-identifier=two", "aws-weight=5")
		r.Service("web", www, "192.0.2.1", weighted...)
	}
	for name, c := range map[string]struct{ before, change func(*rig.Rig) }{
		"a delete":                 {service("192.0.2.1,192.0.2.2,2001:db8::1", "ttl=60"), gone},
		"a create":                 {gone, service("192.0.2.1")},
		"a retained create":        {gone, service("192.0.2.1", "zonekeel.io/retain=true")},
		"an update":                {service("192.0.2.1", "ttl=60"), service("192.0.2.2")},
		"a deleted alias":          {service(elb, "aws-evaluate-target-health=false"), gone},
		"an alias with no AAAA":    {service(elb, "alias=A"), gone},
		"a new alias target":       {service(elb), service(otherELB)},
		"an alias for a CNAME":     {service("lb.example.net"), service(elb)},
		"an address for a CNAME":   {service("lb.example.net"), service("192.0.2.1")},
		"a lost address family":    {service("192.0.2.1,2001:db8::1"), service("192.0.2.1")},
		"a gained address family":  {service("192.0.2.1"), service("192.0.2.1,2001:db8::1")},
		"a weight":                 {service("192.0.2.1", weighted...), service("192.0.2.1", "set-identifier=one", "aws-weight=0")},
		"a routing policy":         {service("192.0.2.1"), service("192.0.2.1", weighted...)},
		"one of two weighted sets": {sibling, gone},
		"a new holder": {service("192.0.2.1"), func(r *rig.Rig) {
			r.Service("new", www, "lb.example.net", "zonekeel.io/priority=1")
		}},
		"other types": {entries(
			`{dnsName: www.example.com, recordType: TXT, targets: ['v=spf1 "x" -all', 'é']}`,
			`{dnsName: www.example.com, recordType: MX, targets: ['10 mail.example.com'], labels: {team: mail}}`,
		), gone},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				r.Options.Plan.Types = endpoint.Types()
				c.before(r)
				stop := r.Start()
				r.Sleep(2 * time.Minute)
				before := r.Zone.Lines()
				c.change(r)
				r.Sleep(2 * time.Minute)
				changed := r.Zone.Lines()
				if slices.Equal(before, changed) {
					t.Fatalf("nothing has changed; the log:\n%s", r.Log())
				}

				shown := restore(r, controller.RestoreRequest{Names: []endpoint.Name{www}})[0]
				r.Want(changed...)
				wantPinned(r)
				if got := restoreWWW(r); !got.Written || len(got.Records) != len(shown.Records) {
					t.Fatalf("got %+v after the plan %+v", got, shown)
				}
				r.Want(before...)
				if again := restoreWWW(r); again.Records != nil || again.Refusal != "" {
					t.Errorf("a second restore gives %+v", again)
				}
				crash(r, stop)
				r.Sleep(2 * time.Hour)
				r.Want(before...)
				for _, v := range r.Controller.Status().Verdicts {
					if v.Outcome != endpoint.Pinned {
						t.Errorf("the verdict %+v is not Pinned", v)
					}
				}

				released, err := r.Controller.ReleaseNamed(r.Context(), "Z1", []endpoint.Name{www})
				r.Must(err)
				r.Sleep(2 * time.Minute)
				r.Want(changed...)
				if released != 1 {
					t.Errorf("%d names were released", released)
				}
			})
		})
	}
}

func TestPinEndsOnlyWhenAClaimIsKnownToHaveChanged(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*rig.Rig)
		want []string
	}{
		"a new address":  {func(r *rig.Rig) { r.Service("web", www, "192.0.2.3") }, []string{"www.example.com A 300 192.0.2.3"}},
		"a new member":   {func(r *rig.Rig) { r.Service("two", www, "192.0.2.3") }, []string{"www.example.com A 300 192.0.2.2, 192.0.2.3"}},
		"a delete":       {func(r *rig.Rig) { r.Delete() }, []string{}},
		"no address":     {func(r *rig.Rig) { r.Service("web", www, "") }, nil},
		"a mistake":      {func(r *rig.Rig) { r.Service("web", www, "192.0.2.2", "aws-weight=900", "set-identifier=a") }, nil},
		"another name":   {func(r *rig.Rig) { r.Service("web", www+",www.example.org", "192.0.2.2") }, nil},
		"a hand edit":    {func(r *rig.Rig) { r.Put("www.example.com A 300 203.0.113.1") }, nil},
		"a broken watch": {func(r *rig.Rig) { r.Break("service"); r.Delete() }, nil},
		"a bare release": {func(r *rig.Rig) { r.Controller.Release("Z1", []endpoint.Name{www}) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Service("web", www, "192.0.2.1")
				r.Start()
				r.Service("web", www, "192.0.2.2")
				r.Sleep(time.Minute)
				restoreWWW(r)
				c.then(r)
				r.Sleep(2 * time.Hour)
				if c.want == nil {
					r.WantRecords("www.example.com A 300 192.0.2.1")
					wantPinned(r, www)
				} else {
					r.WantRecords(c.want...)
					wantPinned(r)
				}
			})
		})
	}
}

func TestRestoreSinceUndoesEveryChangeWithNoHold(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1")
		r.Service("alias", "alias.example.com", "192.0.2.1", "target="+www, "alias=true")
		r.Service("back", "back.example.com", "192.0.2.1")
		r.Start()
		r.Sleep(time.Minute)
		before := r.Zone.Lines()
		since := time.Now()

		r.Services(30, "192.0.2.5")
		r.Service("web", www, "192.0.2.2")
		r.Service("back", "back.example.com", "192.0.2.2")
		r.Sleep(time.Minute)
		r.Delete("web", "alias")
		r.Service("back", "back.example.com", "192.0.2.1")
		r.Sleep(2 * time.Minute)

		for range 2 {
			restore(r, controller.RestoreRequest{Since: since, Apply: true})
			r.Want(before...)
		}
		if pinned := r.Controller.Status().Zones[0].Pinned; len(pinned) != 32 || slices.Contains(pinned, "back.example.com") {
			t.Errorf("%q are pinned", pinned)
		}
		// With neither a claim nor a record, there is nothing left to pin.
		r.Delete(apps(0, 30)...)
		r.Sleep(time.Minute)
		wantPinned(r, "alias.example.com", www)
	})
}

func TestRestoreRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*rig.Rig)
		want string
	}{
		"another owner's record": {func(r *rig.Rig) {
			r.Put("www.example.com A 300 203.0.113.1", "a-www.example.com TXT 300 <old web>")
		}, "OwnedByOther"},
		"a hand-made record": {func(r *rig.Rig) { r.Put("www.example.com CNAME 300 example.net") }, "Unowned"},
		"a filtered name": {func(r *rig.Rig) {
			r.Options.Plan.Domains.Exclude = []endpoint.Domain{{Name: www}}
		}, "domain filters"},
		"a zone that is gone": {func(r *rig.Rig) { r.AWS.RemoveZone("Z1") }, "no longer among"},
		"a lost journal":      {func(r *rig.Rig) { r.KeepState() }, "no change of it"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.KeepState()
				r.Options.Plan.Ownership.MigrateFrom = "old"
				r.Options.Plan.Ownership.Adopt = []endpoint.Name{www}
				r.Service("web", www, "192.0.2.1")
				stop := r.Start()
				r.Delete()
				r.Sleep(time.Minute)
				c.then(r)
				crash(r, stop)
				if got := restoreWWW(r); !strings.Contains(got.Refusal, c.want) || got.Records != nil || r.Writes() > 0 {
					t.Errorf("got %+v and %d writes, want %q", got, r.Writes(), c.want)
				}
			})
		})
	}
}

func TestRestoreFollowsThePolicy(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Policy = plan.UpsertOnly
		r.Service("web", www, "192.0.2.1")
		r.Start()
		if got := restoreWWW(r); !strings.Contains(got.Refusal, "upsert-only") {
			t.Errorf("got %+v", got)
		}
		wantPinned(r)
	})
}

func TestRestoreWarnsOfATargetThatNoObjectAdvertises(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1,192.0.2.2")
		r.Service("other", "other.example.com", "192.0.2.2")
		r.Start()
		r.Delete("web")
		r.Sleep(time.Minute)
		if got := restoreWWW(r).Warnings; len(got) != 1 || !strings.Contains(got[0], "192.0.2.1") {
			t.Errorf("the warnings are %q", got)
		}
	})
}

func TestRestoreWaitsForAFreeze(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.KeepState()
		r.Service("web", www, "192.0.2.1")
		stop := r.Start()
		r.Service("web", www, "192.0.2.2")
		r.Sleep(time.Minute)
		r.Controller.Freeze()
		if got := restoreWWW(r); got.Written || !strings.Contains(got.Waiting, "frozen") {
			t.Errorf("got %+v", got)
		}
		crash(r, stop)
		r.WantRecords("www.example.com A 300 192.0.2.2")
		r.Controller.Unfreeze()
		r.Sleep(time.Second)
		r.WantRecords("www.example.com A 300 192.0.2.1")
	})
}

func TestRestoreCoversEachZoneOfTheNameUnlessOneIsChosen(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		private := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true})
		r.Service("web", www, "192.0.2.1")
		r.Start()
		before := r.Zone.Lines()
		r.Delete()
		r.Sleep(time.Minute)
		restore(r, controller.RestoreRequest{Names: []endpoint.Name{www}, ZoneIDs: []string{"Z2"}, Apply: true})
		r.Want()
		r.WantIn(private, before...)
		r.Sleep(time.Hour)
		restoreWWW(r)
		r.Want(before...)
		r.WantIn(private, before...)
	})
}

func TestRestoreAfterACrashInTheMiddleOfADelete(t *testing.T) {
	for _, made := range []bool{true, false} {
		rig.Run(t, func(r *rig.Rig) {
			r.KeepState()
			r.Service("web", www, "192.0.2.1")
			stop := r.Start()
			r.Service("web", www, "192.0.2.2")
			r.Sleep(time.Minute)
			onWrites(r, emulator.Hang)
			r.Delete()
			r.Sleep(35 * time.Second)
			r.Controller.Freeze()
			if made {
				r.Zone.Drop(www, endpoint.A, "")
			}
			r.AWS.OnRequest(nil)
			stop(provider.ErrAbort)
			r.Start()
			got := restoreWWW(r)
			r.Controller.Unfreeze()
			r.Sleep(time.Hour)
			if made {
				r.WantRecords("www.example.com A 300 192.0.2.2")
			} else {
				wantCalledOff(r, got)
				r.WantRecords("www.example.com A 300 192.0.2.2")
			}
		})
	}
}
