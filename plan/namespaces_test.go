package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

// In these tests the newcomer comes first both by its name and by its address, so that no tie favours the holder.
const (
	shopsRecord = "www.example.com A 300 192.0.2.5"
	shopsMarker = "a-www.example.com TXT 300 <prod service/shop/web>"
)

func publishForShop(r *rig.Rig) {
	r.Helper()
	r.Service("shop/web", www, "192.0.2.5")
	r.Once()
}

func TestPoolAcrossNamespacesWarnsBothObjects(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		publishForShop(r)
		r.Service("dev/web", www, "192.0.2.1")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1, 192.0.2.5", shopsMarker)
		r.WantLog("which service/shop/web holds in another namespace; --no-cross-namespace-pools would forbid that map[object:service/dev/web]",
			"service/dev/web adds its targets to www.example.com from another namespace", "forbid that map[object:service/shop/web]")

		r.Options.Plan.NoCrossNamespacePools = true
		r.Once()
		r.Want(shopsRecord, shopsMarker)
		r.WantVerdicts("www.example.com service/dev/web Conflict", "www.example.com service/shop/web Published")
		r.WantLog("--no-cross-namespace-pools keeps an object in another namespace from adding to it")
	})
}

func TestObjectsThatAddNothingAcrossNamespacesAreLeftAlone(t *testing.T) {
	for _, forbidden := range []bool{false, true} {
		rig.Run(t, func(r *rig.Rig) {
			r.Options.Plan.NoCrossNamespacePools = forbidden
			publishForShop(r)
			r.Service("dev/web", www, "192.0.2.5")
			r.Service("shop/one", "api.example.com", "192.0.2.1")
			r.Service("shop/two", "api.example.com", "192.0.2.2")
			r.Once()
			r.WantRecords("api.example.com A 300 192.0.2.1, 192.0.2.2", shopsRecord)
			if strings.Contains(r.Log(), "warning") {
				t.Errorf("the log has a warning:\n%s", r.Log())
			}
		})
	}
}

func TestForbiddingPoolsTakesNoNameDownOrAway(t *testing.T) {
	const pooled = "www.example.com A 300 192.0.2.1, 192.0.2.5"
	for name, c := range map[string]struct {
		change func(*rig.Rig)
		want   []string
	}{
		"the holder has no address": {func(r *rig.Rig) { r.Service("shop/web", www, "") }, []string{pooled, shopsMarker}},
		"the holder is invalid":     {func(r *rig.Rig) { r.Service("shop/web", www, "192.0.2.5", "zonekeel.io/priority=x") }, []string{pooled, shopsMarker}},
		"the holder is paused":      {func(r *rig.Rig) { r.Service("shop/web", www, "192.0.2.5", "zonekeel.io/paused=true") }, []string{pooled, shopsMarker}},
		"the holder is replaced in its namespace": {func(r *rig.Rig) {
			r.Delete("shop/web")
			r.Service("shop/next", www, "192.0.2.6")
		}, []string{"www.example.com A 300 192.0.2.6", "a-www.example.com TXT 300 <prod service/shop/next>"}},
		"the holder is gone": {
			func(r *rig.Rig) { r.Delete("shop/web") },
			[]string{"www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod service/dev/web>"},
		},
		"the newcomer has a priority":            {func(r *rig.Rig) { r.Service("dev/web", www, "192.0.2.1", "zonekeel.io/priority=9") }, []string{shopsRecord, shopsMarker}},
		"the newcomer asks for the other family": {func(r *rig.Rig) { r.Service("dev/web", www, "2001:db8::1") }, []string{shopsRecord, shopsMarker}},
		"the newcomer holds the other family": {func(r *rig.Rig) {
			r.Service("dev/web", www, "192.0.2.1,2001:db8::1")
			r.Once()
		}, []string{shopsRecord, shopsMarker, "www.example.com AAAA 300 2001:db8::1", "aaaa-www.example.com TXT 300 <prod service/dev/web>"}},
		"the marker names no holder": {func(r *rig.Rig) {
			r.Put("www.example.com A 300 192.0.2.5, 192.0.2.6", "a-www.example.com TXT 300 <prod>")
		}, []string{shopsRecord, shopsMarker}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				publishForShop(r)
				r.Service("dev/web", www, "192.0.2.1")
				r.Once()
				c.change(r)
				r.Options.Plan.NoCrossNamespacePools = true
				r.Once()
				r.Want(c.want...)
			})
		})
	}
}

const (
	devsRecord = "www.example.com A 300 192.0.2.1"
	devsMarker = "a-www.example.com TXT 300 <prod service/dev/web>"
	devsSix    = "www.example.com AAAA 300 2001:db8::1"
)

// startWithNewcomer runs a controller in which shop/web holds the name before dev/web asks for it.
func startWithNewcomer(r *rig.Rig, at string, holdersAnnotations ...string) (stop func(error)) {
	r.Helper()
	r.KeepState()
	r.Options.Plan.DeleteDelay = time.Minute
	r.Service("shop/web", www, "192.0.2.5", holdersAnnotations...)
	stop = r.Start()
	r.Service("dev/web", www, at)
	r.Sleep(time.Minute)
	return stop
}

func TestPoolStaysWithItsNamespaceThroughTheGrace(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		startWithNewcomer(r, "192.0.2.1")
		r.Service("shop/web", www, "")
		r.Sleep(10 * time.Second)
		r.Want(devsRecord, shopsMarker)
		r.Service("shop/web", www, "192.0.2.5")
		r.Sleep(10 * time.Second)
		r.Want(devsRecord+", 192.0.2.5", shopsMarker)

		r.Service("shop/web", www, "")
		r.Sleep(r.Options.Plan.PendingGrace + time.Minute)
		r.Want(devsRecord, devsMarker)
	})
}

func TestNameStaysWithItsNamespaceThroughTheDeleteDelay(t *testing.T) {
	for name, c := range map[string]struct {
		at, after string
		policy    plan.Policy
	}{
		"another address":   {"192.0.2.1", devsRecord, plan.Sync},
		"the same address":  {"192.0.2.5", shopsRecord, plan.Sync},
		"the other family":  {"2001:db8::1", devsSix, plan.Sync},
		"a CNAME":           {"lb.example.net", "www.example.com CNAME 300 lb.example.net", plan.Sync},
		"under upsert-only": {"192.0.2.1", devsRecord, plan.UpsertOnly},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.NoCrossNamespacePools = true
				r.Options.Plan.Policy = c.policy
				stop := startWithNewcomer(r, c.at)
				r.Delete("shop/web")
				r.Sleep(40 * time.Second)
				r.Want(shopsRecord, shopsMarker)
				r.Service("shop/web", www, "192.0.2.5")
				r.Sleep(time.Minute)

				r.Delete("shop/web")
				r.Sleep(40 * time.Second)
				r.Want(shopsRecord, shopsMarker)
				stop(nil)
				r.Start()
				r.Sleep(30 * time.Second)
				r.WantRecords(c.after)
				if lines := strings.Join(r.Zone.Lines(), "\n"); strings.Contains(lines, "shop/web") {
					t.Errorf("the old holder is still in:\n%s", lines)
				}
			})
		})
	}
}

func TestNameWaitsForAnHeirInItsNamespace(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.NoCrossNamespacePools = true
		startWithNewcomer(r, "192.0.2.1")
		r.Service("dev/web", www, "192.0.2.1", "zonekeel.io/priority=9")
		r.Delete("shop/web")
		r.Service("shop/next", www, "")
		r.Sleep(r.Options.Plan.PendingGrace / 2)
		r.Want(shopsRecord, shopsMarker)
		r.Service("shop/next", www, "192.0.2.6")
		r.Sleep(time.Hour)
		r.Want("www.example.com A 300 192.0.2.6", "a-www.example.com TXT 300 <prod service/shop/next>")
	})
}

func TestSetIdentifierDoesNotLetANewcomerReplaceARecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.NoCrossNamespacePools = true
		startWithNewcomer(r, "192.0.2.1")
		r.Service("dev/web", www, "192.0.2.1", "set-identifier=dev", "aws-weight=1")
		r.Delete("shop/web")
		r.Sleep(40 * time.Second)
		r.Want(shopsRecord, shopsMarker)
		r.Service("shop/next", www, "192.0.2.6")
		r.Sleep(time.Hour)
		r.Want("www.example.com A 300 192.0.2.6", "a-www.example.com TXT 300 <prod service/shop/next>")
	})
}

func TestNewcomerWithASetIdentifierStandsBesideTheHolder(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.NoCrossNamespacePools = true
		r.Service("shop/web", www, "192.0.2.5", "set-identifier=shop", "aws-weight=1")
		r.Once()
		r.Service("dev/web", www, "192.0.2.1", "set-identifier=dev", "aws-weight=1")
		r.Once()
		r.WantRecords(devsRecord+" [set=dev weight=1]", shopsRecord+" [set=shop weight=1]")
		if strings.Contains(r.Log(), "warning") {
			t.Errorf("the log has a warning:\n%s", r.Log())
		}
	})
}

func TestRetainedNameStaysWithItsNamespaceUntilItIsReleased(t *testing.T) {
	for _, at := range []string{"192.0.2.1", "192.0.2.5"} {
		rig.Run(t, func(r *rig.Rig) {
			r.Options.Plan.NoCrossNamespacePools = true
			startWithNewcomer(r, at, "zonekeel.io/retain=true")
			r.Delete("shop/web")
			r.Sleep(24 * time.Hour)
			r.Want(shopsRecord, "a-www.example.com TXT 300 <prod service/shop/web retain=true>")
			_, err := r.Controller.ReleaseNamed(r.Context(), "Z1", []endpoint.Name{www})
			r.Must(err)
			r.Sleep(10 * time.Second)
			r.Want("www.example.com A 300 "+at, devsMarker)
		})
	}
}

func TestNewcomerCannotAddTheOtherAddressFamily(t *testing.T) {
	for _, priority := range []string{"0", "9"} {
		rig.Run(t, func(r *rig.Rig) {
			r.Options.Plan.NoCrossNamespacePools = true
			publishForShop(r)
			r.Service("dev/web", www, "2001:db8::1", "zonekeel.io/priority="+priority)
			r.Quiet()
			r.WantVerdicts("www.example.com service/dev/web Conflict", "www.example.com service/shop/web Published")
		})
	}
}

func TestAddressFamiliesOfTwoNamespacesBothStay(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		stop := startWithNewcomer(r, "2001:db8::1")
		for _, forbidden := range []bool{false, true} {
			stop(nil)
			r.Options.Plan.NoCrossNamespacePools = forbidden
			stop = r.Start()
			r.WantRecords(shopsRecord, devsSix)
			r.WantLog("holds the A record of www.example.com, and service/dev/web in another namespace holds its AAAA record",
				"holds the AAAA record of www.example.com, and service/shop/web in another namespace holds its A record")
			if strings.Contains(r.Log(), "would forbid") {
				t.Errorf("the log promises too much:\n%s", r.Log())
			}
		}

		r.Delete("shop/web")
		r.Sleep(30 * time.Second)
		r.WantRecords(shopsRecord, devsSix)
		r.Service("shop/next", www, "192.0.2.6")
		r.Sleep(time.Hour)
		r.WantRecords("www.example.com A 300 192.0.2.6", devsSix)
	})
}

func TestSharedLoadBalancerGetsNoWarningWhileTheHolderHasNoAddress(t *testing.T) {
	for _, forbidden := range []bool{false, true} {
		rig.Run(t, func(r *rig.Rig) {
			r.Options.Plan.NoCrossNamespacePools = forbidden
			startWithNewcomer(r, "192.0.2.5")
			r.Service("shop/web", www, "")
			r.Sleep(time.Minute)
			r.Want(shopsRecord, shopsMarker)
			if strings.Contains(r.Log(), "adds its targets") {
				t.Errorf("the log has a warning:\n%s", r.Log())
			}
		})
	}
}

func TestSetIdentifierThatItsHolderGivesUpStaysInItsNamespace(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.NoCrossNamespacePools = true
		r.Service("shop/web", www, "192.0.2.1", "set-identifier=canary", "aws-weight=90")
		r.Service("test/web", www, "192.0.2.2", "set-identifier=blue", "aws-weight=10")
		r.Once()
		r.Service("shop/web", www, "192.0.2.1", "set-identifier=main", "aws-weight=90")
		r.Service("shop/heir", www, "192.0.2.3", "set-identifier=canary", "aws-weight=1")
		r.Service("test/web", www, "192.0.2.2", "set-identifier=canary", "aws-weight=10")
		r.Once()
		r.WantRecords(
			"www.example.com A 300 192.0.2.1 [set=main weight=90]",
			"www.example.com A 300 192.0.2.2 [set=blue weight=10]",
			"www.example.com A 300 192.0.2.3 [set=canary weight=1]",
		)
	})
}

// To reserve it, its record would have to go on serving an address that the holder has withdrawn.
func TestSetIdentifierThatNoNeighbourHasAnAddressForIsFree(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.NoCrossNamespacePools = true
		r.Service("shop/web", www, "192.0.2.1", "set-identifier=blue", "aws-weight=1")
		r.Once()
		r.Service("shop/web", www, "192.0.2.3", "set-identifier=green", "aws-weight=1")
		r.Service("shop/heir", www, "", "set-identifier=blue", "aws-weight=1")
		r.Service("test/web", www, "192.0.2.2", "set-identifier=blue", "aws-weight=1")
		r.Once()
		r.WantRecords("www.example.com A 300 192.0.2.2 [set=blue weight=1]", "www.example.com A 300 192.0.2.3 [set=green weight=1]")
	})
}
