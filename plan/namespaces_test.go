package plan_test

import (
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/internal/testing/rig"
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
