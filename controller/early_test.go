package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/ops/report"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
)

const (
	balancerAlias = "alias web.elb.us-east-1.amazonaws.com Z26RNL4JYFTOTI evaluate-health"
	balancer      = "web.elb.us-east-1.amazonaws.com"
	// listingTime is ample for the zone of [inLargeZone].
	listingTime = 2 * time.Minute
)

// inLargeZone runs a test in a zone of 40 pages, each of which takes a second to list. A read of other names takes no time.
func inLargeZone(t *testing.T, test func(r *rig.Rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t, emulator.Options{})
		r.Accounts[0].RequestsPerSecond = 100
		filler := make([]endpoint.RecordSet, 12_000)
		for i := range filler {
			name := endpoint.Name(fmt.Sprintf("n%d.b.example.com", i))
			filler[i] = endpoint.RecordSet{Name: name, Type: endpoint.A, TTL: 60, Values: []string{"203.0.113.1"}}
		}
		r.Must(r.Zone.Put(filler...))
		r.AWS.OnRequest(slowFiller)
		test(r)
	})
}

func slowFiller(request emulator.Request) emulator.Fault {
	if request.Operation == emulator.ListResourceRecordSets && request.Start.Parent() == "b.example.com" {
		time.Sleep(time.Second)
	}
	return emulator.NoFault
}

// wantBesideFiller fails the test unless the zone holds exactly these lines and those of [inLargeZone].
func wantBesideFiller(r *rig.Rig, want ...string) {
	r.Helper()
	small := r.AddZone(emulator.ZoneConfig{ID: "ZWANT", Name: "example.com"}, want...)
	r.AWS.RemoveZone("ZWANT")
	got := slices.DeleteFunc(r.Zone.Lines(), func(line string) bool { return strings.Contains(line, ".b.example.com") })
	if !slices.Equal(got, small.Lines()) {
		r.Fatalf("the zone holds\n%s\nwant\n%s\nthe log:\n%s", strings.Join(got, "\n"), strings.Join(small.Lines(), "\n"), r.Log())
	}
}

func wantStillListing(r *rig.Rig) {
	r.Helper()
	if r.Controller.Status().Zones[0].Ready {
		r.Fatal("the listing has ended, so the test shows nothing")
	}
}

func TestCreatesAndUpdatesGoAheadOfTheListingAndDeletesWait(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Options.Plan.DeleteDelay = 0
		gone := []string{"gone.example.com A 300 192.0.2.9", "a-gone.example.com TXT 300 <prod gone>"}
		r.Put(gone...)
		r.Put("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod www>")
		r.Service("www", "www.example.com", "192.0.2.2")
		r.Start()
		r.Sleep(2 * time.Second)
		r.Service("new", "new.example.com", "192.0.2.3")
		r.Sleep(3 * time.Second)

		wantStillListing(r)
		published := []string{
			"www.example.com A 300 192.0.2.2", "a-www.example.com TXT 300 <prod www>",
			"new.example.com A 300 192.0.2.3", "a-new.example.com TXT 300 <prod new>",
		}
		wantBesideFiller(r, slices.Concat(published, gone)...)
		r.WantVerdicts("new.example.com new Published", "www.example.com www Published")

		r.Sleep(listingTime)
		wantBesideFiller(r, published...)
	})
}

func TestEarlyWriteHeedsEveryMarker(t *testing.T) {
	for _, marker := range []string{"a-www", "www", "cname-www"} {
		inLargeZone(t, func(r *rig.Rig) {
			line := marker + ".example.com TXT 300 <other web>"
			r.Put(line)
			r.Service("www", "www.example.com", balancer)
			r.Start()
			r.Sleep(2 * time.Second)
			wantStillListing(r)
			wantBesideFiller(r, line)
			r.WantVerdicts("www.example.com www OwnedByOther")
		})
	}
}

func TestWhatDependsOnTheRestOfTheZoneWaitsForIt(t *testing.T) {
	for name, c := range map[string]struct {
		at          string
		zone        []string
		whenItEnded string
	}{
		"an alias needs the record that would go": {"lb.example.net", []string{
			"www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod www>", "x.c.example.com A alias www.example.com Z1",
		}, "Conflict kept"},
		"a stray marker forbids the adoption": {"192.0.2.2", []string{
			"www.example.com A 300 192.0.2.1", "b0.www.example.com A 300 192.0.2.1", "b1-www.example.com TXT 300 <other web>",
		}, "OwnedByOther"},
	} {
		t.Run(name, func(t *testing.T) {
			inLargeZone(t, func(r *rig.Rig) {
				r.Options.Plan.Ownership.Adopt = []endpoint.Name{"www.example.com"}
				r.Put(c.zone...)
				r.Service("www", "www.example.com", c.at)
				r.Start()
				r.Sleep(2 * time.Second)
				wantStillListing(r)
				r.Sleep(listingTime)
				wantBesideFiller(r, c.zone...)
				r.WantVerdicts("www.example.com www " + c.whenItEnded)
			})
		})
	}
}

func TestEarlyAliasGetsTheOlderMarkerOnceTheZoneShowsOne(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		inLargeZone(t, func(r *rig.Rig) {
			r.KeepState()
			r.Options.Plan.Policy = "upsert-only"
			old := []string{"old.c.example.com A " + balancerAlias, "cname-old.c.example.com TXT 300 <prod old>"}
			r.Put(old...)
			r.Service("www", "www.example.com", balancer)
			stop := r.Start()
			r.Sleep(10 * time.Second)
			wantStillListing(r)
			early := []string{
				"www.example.com A " + balancerAlias, "a-www.example.com TXT 300 <prod www>",
				"www.example.com AAAA " + balancerAlias, "aaaa-www.example.com TXT 300 <prod www>",
			}
			wantBesideFiller(r, slices.Concat(old, early)...)
			if restarts {
				stop(provider.ErrAbort)
				r.Start()
			}
			r.Sleep(listingTime)
			wantBesideFiller(r, slices.Concat(old, early, []string{"cname-www.example.com TXT 300 <prod www>"})...)
		})
	}
}

func TestSearchGoesBackForAsLongAsItFindsNamesToWrite(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Services(30, "192.0.2.1")
		r.Start()
		r.Sleep(15 * time.Second)
		wantStillListing(r)
		if published := r.Controller.Status().Verdicts; len(published) != 30 || len(r.Zone.Sets()) < 12_060 {
			r.Fatalf("%d names have a verdict, want all 30 published; the log:\n%s", len(published), r.Log())
		}
	})
}

func TestSearchEndsSoonWhereNothingNeedsAWrite(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Services(30, "192.0.2.1")
		r.Once()
		r.Start()
		r.Sleep(15 * time.Second)
		wantStillListing(r)
		// The latest object and the oldest.
		if read := r.Controller.Status().Verdicts; len(read) != 2 || r.Writes() > 0 {
			r.Fatalf("the verdicts are %v after %d writes, want two and none", read, r.Writes())
		}
	})
}

func TestPreviewReadsOnlyWhatBearsOnTheName(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Put("theirs.example.com A 300 192.0.2.1", "a-theirs.example.com TXT 300 <other web>")
		r.Put("gone.example.com A 300 192.0.2.9", "a-gone.example.com TXT 300 <prod gone>")
		r.Service("www", "www.example.com,theirs.example.com", "192.0.2.2")
		for name, c := range map[endpoint.Name]struct {
			outcome   endpoint.Outcome
			readsZone bool
		}{
			"www.example.com":    {endpoint.Pending, false},
			"theirs.example.com": {endpoint.OwnedByOther, false},
			"gone.example.com":   {endpoint.Deleting, true},
		} {
			previewer := r.Build(r.Context())
			r.Must(previewer.Preview(r.Context(), name))
			verdicts := slices.DeleteFunc(previewer.Status().Verdicts, func(v endpoint.Verdict) bool { return v.Name != name })
			if len(verdicts) != 1 || verdicts[0].Outcome != c.outcome {
				r.Errorf("%s has the verdicts %v, want %s", name, verdicts, c.outcome)
			}
			if content := previewer.Lookup(name)[0]; !content.Read || content.ReadAt.IsZero() {
				r.Errorf("%s does not count as read, or has no time for that: %+v", name, content)
			}
			if r.Writes() > 0 || (r.Requests() > 15) != c.readsZone {
				r.Errorf("%s took %d requests, of which %d wrote", name, r.Requests(), r.Writes())
			}
		}
	})
}

func TestPreviewHasTheWarningsAboutTheObjectsOtherNames(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Put("lab.example.com NS 300 ns.elsewhere.example")
		for _, others := range []int{0, 30} {
			hosts := "www.example.com,www.lab.example.com"
			for i := range others {
				hosts += fmt.Sprintf(",www%d.example.com", i)
			}
			r.Service("www", hosts, "192.0.2.2")
			previewer := r.Build(r.Context())
			r.Must(previewer.Preview(r.Context(), "www.example.com"))
			status := previewer.Status()
			if warnings := status.Desired.Problems; len(warnings) != 1 || warnings[0].Name != "www.lab.example.com" {
				r.Errorf("with %d more names the warnings are %v, want one about the delegated name", others, warnings)
			}
			if listed := status.Zones[0].Ready; listed != (others > 0) {
				r.Errorf("with %d more names, it is %t that the zone was listed", others, listed)
			}
		}
	})
}

func TestEarlyCreatesDoNotHideDeletesFromTheGuard(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		inLargeZone(t, func(r *rig.Rig) {
			r.KeepState()
			for i := range 20 {
				r.Put(fmt.Sprintf("old%d.example.com A 300 192.0.2.9", i), fmt.Sprintf("a-old%d.example.com TXT 300 <prod old%[1]d>", i))
			}
			r.Services(60, "192.0.2.1")
			stop := r.Start()
			r.Sleep(15 * time.Second)
			wantStillListing(r)
			if created := len(r.Controller.Status().Recent); created != 60 {
				r.Fatalf("%d names were created early, want 60", created)
			}
			if restarts {
				stop(provider.ErrAbort)
				r.Start()
			}
			r.Sleep(listingTime)
			if held := r.Controller.Status().Zones[0].Held; len(held) != 20 {
				r.Errorf("%d deletes are held, want 20", len(held))
			}
		})
	}
}

func TestUnclaimedNamesAreAccountedForDuringTheListing(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		wantAdvice := func(name endpoint.Name, want string) {
			t.Helper()
			wantStillListing(r)
			next := strings.Join(report.Explain(r.Controller, r.Registry.OwnerID, name).Next, "\n")
			if !strings.Contains(next, want) {
				t.Errorf("the advice on %s is %q, want %q", name, next, want)
			}
		}
		r.KeepState()
		for i := range 20 {
			r.Put(fmt.Sprintf("old%d.example.com A 300 192.0.2.9", i), fmt.Sprintf("a-old%d.example.com TXT 300 <prod old%[1]d>", i))
		}
		stop := r.Start()
		r.Sleep(listingTime)
		stop(nil)
		r.Service("web", "www.example.com", "192.0.2.1")
		r.Start()
		r.Sleep(2 * time.Second)
		r.Delete("web")
		r.Sleep(2 * time.Second)

		wantAdvice("old0.example.com", "has been listed. The name's delete is held")
		wantAdvice("www.example.com", "has been listed. The name is ours and no object asks for it")
		wantAdvice("unread.example.com", "has been listed. If the name is ours")
		if held := scrape(r)["zonekeel_held_deletes example.com Z1"]; held != 20 {
			t.Errorf("the gauge shows %v held deletes, want 20", held)
		}
	})
}

func TestFailedDirectReadStaysWithItsName(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Services(10, "192.0.2.1")
		r.Once()
		var denied atomic.Bool
		r.AWS.OnRequest(func(request emulator.Request) emulator.Fault {
			if request.Start.In("n9999x.b.example.com") && !denied.Swap(true) {
				return emulator.Forbidden
			}
			return slowFiller(request)
		})
		r.Start()
		r.Service("new", "www.n9999x.b.example.com", "192.0.2.3")
		r.Sleep(8 * time.Second)
		r.WantLog("1 name(s) could not be read ahead")
		if strings.Contains(r.Log(), "Pending") {
			r.Errorf("other names were told of the failure:\n%s", r.Log())
		}
		r.Service("new", "www.n9999x.b.example.com", "192.0.2.4")
		r.Sleep(8 * time.Second)
		wantStillListing(r)
		if len(r.Zone.At("www.n9999x.b.example.com")) != 1 {
			r.Error("the name was not read again after its object had changed")
		}
	})
}

// Each of these names lies on a page of its own, so the listing is the quickest way to read them.
func TestManyNewNamesLeaveTheRequestsToTheListing(t *testing.T) {
	for _, beforeStart := range []bool{true, false} {
		inLargeZone(t, func(r *rig.Rig) {
			var hosts []string
			for i := range 100 {
				hosts = append(hosts, fmt.Sprintf("www.n%d.b.example.com", i*120))
			}
			if !beforeStart {
				r.Service("first", "first.example.com", "192.0.2.1")
				r.Start()
			}
			r.Service("many", strings.Join(hosts, ","), "192.0.2.1")
			if beforeStart {
				r.Start()
			}
			r.Sleep(55 * time.Second)
			const pages = 41
			reads := r.AWS.Count(emulator.ListResourceRecordSets, "")
			if len(r.Zone.At(endpoint.Name(hosts[0]))) != 1 || reads > 2*pages {
				r.Errorf("%s holds %v after %d reads of a zone with %d pages", hosts[0], r.Zone.At(endpoint.Name(hosts[0])), reads, pages)
			}
		})
	}
}

func TestOrphanInTheWayOfAMarkerWaitsForTheListing(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Put("a-www.example.com TXT 300 <prod gone>")
		r.Service("www", "www.example.com", "192.0.2.1", "set-identifier=one", "aws-weight=1")
		r.Start()
		r.Sleep(listingTime)
		if markers := r.Zone.At("a-www.example.com"); len(markers) != 1 || markers[0].Routing.ID() != "one" {
			r.Errorf("the markers at a-www are %v, want that of set one", markers)
		}
	})
}

func TestEarlyCreatesDoNotHideDeletesThatAnOutageHasPutOff(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		for i := range 20 {
			r.Put(fmt.Sprintf("old%d.example.com A 300 192.0.2.9", i), fmt.Sprintf("a-old%d.example.com TXT 300 <prod old%[1]d>", i))
		}
		r.Services(60, "192.0.2.1")
		r.Start()
		r.Sleep(15 * time.Second)
		wantStillListing(r)
		if created := len(r.Controller.Status().Recent); created != 60 {
			r.Fatalf("%d names were created early, want 60", created)
		}
		r.Break("service")
		r.Sleep(listingTime)
		r.Break("")
		r.Sleep(2 * time.Minute)
		if held := r.Controller.Status().Zones[0].Held; len(held) != 20 {
			r.Errorf("%d deletes are held, want 20", len(held))
		}
	})
}

func TestParentThatStillAnswersIsWrittenEarly(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		published := []string{"www.sub.example.com A 300 192.0.2.1", "a-www.sub.example.com TXT 300 <prod web>"}
		r.Put(published...)
		r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "sub.example.com"}, published...)
		r.Service("web", "www.sub.example.com", "192.0.2.2")
		r.Start()
		r.Sleep(5 * time.Second)
		wantStillListing(r)
		wantBesideFiller(r, "www.sub.example.com A 300 192.0.2.2", published[1])
	})
}

func TestParentIsNotSearchedForNamesThatItDelegates(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Put("sub.example.com NS 300 ns.example.net")
		r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "sub.example.com"})
		r.Service("first", "first.sub.example.com", "192.0.2.1")
		r.Start()
		r.Sleep(5 * time.Second)
		before := r.Controller.Status().Zones[0].DirectReads
		r.Service("second", "x.second.sub.example.com", "192.0.2.1")
		r.Sleep(5 * time.Second)
		wantStillListing(r)
		if after := r.Controller.Status().Zones[0].DirectReads; before == 0 || after != before {
			r.Errorf("the parent had %d direct reads for the first name and %d for the second, want some and none", before, after-before)
		}
	})
}

func TestNewAliasWithinTheZoneSaysThatItWaitsForTheListing(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Service("web", "www.example.com", "origin.example.com", "alias=true")
		r.Start()
		r.Sleep(5 * time.Second)
		verdicts := r.Controller.Status().Verdicts
		if len(verdicts) != 1 || verdicts[0].Outcome != endpoint.Pending || !strings.Contains(verdicts[0].Detail, "still being listed") {
			r.Errorf("the verdicts are %v, want one that names the listing", verdicts)
		}
	})
}

// unordered is a back end that has pages, and does not say in which order they list the names.
type unordered struct{ provider.Provider }

func (unordered) Capabilities() *endpoint.Capabilities { return endpoint.DefaultCapabilities() }
func (unordered) Paging() provider.Paging              { return provider.Paging{PageSize: 300} }

func TestDirectReadsThatShowNothingAreNotRepeated(t *testing.T) {
	inLargeZone(t, func(r *rig.Rig) {
		r.Wrap = func(p provider.Provider) provider.Provider { return unordered{p} }
		r.Service("web", "www.example.com", "192.0.2.1")
		ctx, cancel := context.WithTimeout(r.Context(), listingTime)
		defer cancel()
		r.Must(r.Build(ctx).Preview(ctx, "www.example.com"))
		r.WantVerdicts("www.example.com web Pending")

		r.Start()
		r.Sleep(50 * time.Second)
		r.WantVerdicts("www.example.com web Published")
		if r.Requests() > 80 {
			r.Errorf("a listing of 41 pages and one name took %d requests", r.Requests())
		}
	})
}
