package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

func TestDeletedObjectHandsItsNameBack(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		blue, green := afterCutover(r, true)
		blue.halt()
		green.Delete()
		r.Sleep(10 * time.Second)
		green.WantLog(`it is handed back to owner "blue" after 30s`)
		r.Sleep(time.Minute)
		r.Want(wwwAtGreen, "a-www.example.com TXT 300 <blue web was-handed-back=true>")
		green.WantVerdicts()
		blue.Once()
		r.Want(wwwAtBlue, "a-www.example.com TXT 300 <blue web>")

		green.annotate()
		r.Sleep(2 * oneAudit)
		r.WantRecords(wwwAtGreen)
	})
}

func TestHandingBack(t *testing.T) {
	taken := []string{wwwAtGreen, "a-www.example.com TXT 300 <prod web taken-from=blue>"}
	handed := []string{wwwAtGreen, "a-www.example.com TXT 300 <blue web was-handed-back=true>"}
	const alias = "shop.example.com A alias www.example.com Z1"
	for name, c := range map[string]struct {
		prepare func(*rig.Rig)
		want    []string
	}{
		"needs no flag":                       {func(*rig.Rig) {}, handed},
		"is not what purge does":              {func(r *rig.Rig) { r.Options.Plan.IgnoreRetain = true }, nil},
		"follows the policy":                  {func(r *rig.Rig) { r.Options.Plan.Policy = plan.UpsertOnly }, taken},
		"follows the guard":                   {func(r *rig.Rig) { r.Options.Plan.MaxDeletes = new(0) }, taken},
		"waits for an outage":                 {func(r *rig.Rig) { r.Break("service") }, taken},
		"waits for an object with no address": {func(r *rig.Rig) { r.Service("web", www, "") }, taken},
		"does not wait for an alias":          {func(r *rig.Rig) { r.Put(alias) }, append([]string{alias}, handed...)},
		"leaves the name retained": {
			func(r *rig.Rig) { r.Put("a-www.example.com TXT 300 <prod web retain=true taken-from=blue>") },
			[]string{wwwAtGreen, "a-www.example.com TXT 300 <blue web retain=true was-handed-back=true>"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Put(taken...)
				c.prepare(r)
				r.Start()
				r.Sleep(5 * time.Minute)
				r.Want(c.want...)
			})
		})
	}
}

func TestThrottledHandBackNeedsAFreshProof(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		taken := []string{wwwAtGreen, "a-www.example.com TXT 300 <prod web taken-from=blue>"}
		r.Put(taken...)
		until := time.Now().Add(90 * time.Second)
		r.AWS.OnRequest(func(req emulator.Request) emulator.Fault {
			if req.Operation == emulator.ChangeResourceRecordSets && time.Now().Before(until) {
				return emulator.Throttle
			}
			return emulator.NoFault
		})
		r.Start()
		r.Sleep(40 * time.Second)
		r.Silence()
		r.Service("web", www, "192.0.2.2", "zonekeel.io/take-from=blue")
		r.Sleep(5 * time.Minute)
		r.Want(taken...)
	})
}

func TestEveryMarkerOfANameIsHandedBack(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const hosts = "example.com,www.example.com"
		blue := r.Peer("blue")
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
		blue.Service("old", hosts, "192.0.2.1")
		blue.Once()
		before := r.Zone.Lines()
		r.Service("web", hosts, elb, "zonekeel.io/take-from=blue", "set-identifier=green", "aws-weight=1")
		r.Once()
		records := r.Records()
		r.Delete()
		r.Once()
		r.WantRecords(records...)
		blue.Once()
		r.Want(before...)
	})
}

func TestNameIsDeletedOnceItsAnnotationHasGone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		blue, green := afterCutover(r, false)
		blue.halt()
		green.tidy()
		r.Sleep(oneAudit)
		green.Delete()
		r.Sleep(oneAudit)
		r.Want()
	})
}

func TestNothingOfGreenStaysUnderAnyPolicyOfBlue(t *testing.T) {
	for _, policy := range []plan.Policy{plan.Sync, plan.UpsertOnly, plan.CreateOnly} {
		for _, greens := range [][]string{{"192.0.2.2,2001:db8::2"}, {"lb.example.net"}, {elb}, {elb, "set-identifier=green", "aws-weight=1"}} {
			t.Run(fmt.Sprint(policy, greens), func(t *testing.T) {
				rig.Run(t, func(r *rig.Rig) {
					blue := r.Peer("blue")
					blue.Options.Plan.Policy = policy
					blue.Service("web", www, "192.0.2.1")
					blue.Start()
					before := r.Zone.Lines()

					r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
					r.Service("web", www, greens[0], append(greens[1:], "zonekeel.io/take-from=blue")...)
					r.Start()
					r.Sleep(oneAudit)
					r.Delete()
					r.Sleep(3 * oneAudit)
					r.Want(before...)
				})
			})
		}
	}
}

func TestHandingBackCountsTowardsTheGuard(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.MaxDeletes = new(1)
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
		for _, name := range []string{"a", "b"} {
			r.Put(name+".example.com A 300 192.0.2.1", "a-"+name+".example.com TXT 300 <blue web>")
			r.Service(name, name+".example.com", "192.0.2.2", "zonekeel.io/take-from=blue")
		}
		r.Start()
		for _, name := range []string{"a", "b"} {
			r.Delete(name)
			r.Sleep(2 * time.Minute)
		}
		r.Want("a.example.com A 300 192.0.2.2", "a-a.example.com TXT 300 <blue a was-handed-back=true>",
			"b.example.com A 300 192.0.2.2", "a-b.example.com TXT 300 <prod b taken-from=blue>")
		r.WantVerdicts("b.example.com b Held kept")
		r.WantLog(`not deleted, but handed back to owner "blue"`)
	})
}

func TestAPoolThatIsDeletedMemberByMemberIsHandedBack(t *testing.T) {
	for gap, want := range map[time.Duration][]string{200 * time.Millisecond: {www + " A 300 192.0.2.3"}, 10 * time.Second: {www + " A 300 192.0.2.3"}, time.Hour: nil} {
		rig.Run(t, func(r *rig.Rig) {
			r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
			r.Put(wwwAtBlue, "a-www.example.com TXT 300 <blue web>")
			r.Service("a", www, "192.0.2.2", "zonekeel.io/take-from=blue")
			r.Service("b", www, "192.0.2.3")
			r.Start()
			r.Sleep(time.Minute)
			r.Delete("a")
			r.Sleep(gap)
			r.Delete("b")
			r.Sleep(5 * time.Minute)
			r.WantRecords(want...)
		})
	}
}
