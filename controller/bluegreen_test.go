package controller_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

const (
	wwwAtBlue  = "www.example.com A 300 192.0.2.1"
	wwwAtGreen = "www.example.com A 300 192.0.2.2"
	// oneAudit is long enough for a controller to notice what the other has written.
	oneAudit = 70 * time.Second
)

// side is one of two clusters that both have a Service for www.
type side struct {
	*rig.Rig
	address, other string
	stop           func(error)
}

func (s *side) start()    { s.stop = s.Start() }
func (s *side) halt()     { s.stop(nil) }
func (s *side) annotate() { s.Service("web", www, s.address, "zonekeel.io/take-from="+s.other) }
func (s *side) tidy()     { s.Service("web", www, s.address) }

func (s *side) restart() {
	s.halt()
	s.start()
}

// afterCutover returns two running clusters, of which green has taken www from blue.
func afterCutover(r *rig.Rig, stored bool) (blue, green *side) {
	r.Helper()
	blue = &side{Rig: r.Peer("blue"), address: "192.0.2.1", other: "green"}
	green = &side{Rig: r.Peer("green"), address: "192.0.2.2", other: "blue"}
	for _, s := range []*side{blue, green} {
		s.Options.Plan.Ownership.AllowTakeFrom = []string{s.other}
		if stored {
			s.KeepState()
		}
		s.tidy()
		s.start()
	}
	green.annotate()
	r.Sleep(oneAudit)
	r.Want(wwwAtGreen, "a-www.example.com TXT 300 <green web taken-from=blue>")
	return blue, green
}

func afterCutback(r *rig.Rig, stored bool) (blue, green *side) {
	r.Helper()
	blue, green = afterCutover(r, stored)
	blue.annotate()
	r.Sleep(oneAudit)
	r.Want(wwwAtBlue, "a-www.example.com TXT 300 <blue web taken-back-from=green taken-from=green>")
	return blue, green
}

// countWWWEdits counts, from now on, the writes that touch a record of www and not just its markers.
func countWWWEdits(r *rig.Rig) *atomic.Int64 {
	var count atomic.Int64
	r.AWS.OnCommit(func(c emulator.Commit) {
		for _, change := range c.Changes {
			if change.Set.Name == www {
				count.Add(1)
				return
			}
		}
	})
	return &count
}

// orders returns every order of the steps in which each cluster stops before it starts.
func orders(steps []string) [][]string {
	if len(steps) == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for i, first := range steps {
		if cluster, starts := strings.CutSuffix(first, " starts"); starts && slices.Contains(steps, cluster+" stops") {
			continue
		}
		for _, rest := range orders(slices.Delete(slices.Clone(steps), i, i+1)) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

func TestNoOrderOfTidyingUpMovesTraffic(t *testing.T) {
	restarts := []string{"blue tidies", "blue restarts", "green tidies", "green restarts"}
	downtimes := []string{"blue tidies", "blue stops", "blue starts", "green tidies", "green stops", "green starts"}
	for name, c := range map[string]struct {
		steps               []string
		stored, olderMarker bool
	}{
		"in memory":                     {steps: downtimes},
		"in memory, with an old marker": {steps: restarts, olderMarker: true},
		"stored":                        {steps: restarts, stored: true},
		"stored, with an old marker":    {steps: restarts, stored: true, olderMarker: true},
	} {
		for _, order := range orders(c.steps) {
			t.Run(name+": "+strings.Join(order, ", "), func(t *testing.T) {
				rig.Run(t, func(r *rig.Rig) { tidyUp(r, order, c.stored, c.olderMarker) })
			})
		}
	}
}

func tidyUp(r *rig.Rig, order []string, stored, olderMarker bool) {
	blue, green := afterCutback(r, stored)
	if olderMarker {
		r.Put("a-www.example.com TXT 300 <blue web taken-back-from=green>") // Earlier releases wrote just this label.
	}
	edits := countWWWEdits(r)
	actions := map[string]func(){
		"blue tidies": blue.tidy, "blue stops": blue.halt, "blue starts": blue.start, "blue restarts": blue.restart,
		"green tidies": green.tidy, "green stops": green.halt, "green starts": green.start, "green restarts": green.restart,
	}
	for _, step := range order {
		actions[step]()
		r.Sleep(oneAudit)
	}
	r.Sleep(oneAudit)
	if edits.Load() > 0 {
		r.Fatalf("the record was written %d time(s)", edits.Load())
	}
	r.Want(wwwAtBlue, "a-www.example.com TXT 300 <blue web>")
	green.annotate()
	r.Sleep(10 * time.Second)
	r.WantRecords(wwwAtGreen)
}

func TestEachNewAnnotationMovesTheNameOnce(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		holder, other := afterCutback(r, false)
		edits := countWWWEdits(r)
		for round := range int64(4) {
			other.tidy()
			r.Sleep(oneAudit)
			other.annotate()
			r.Sleep(oneAudit)
			holder.restart()
			r.Sleep(oneAudit)
			r.WantRecords("www.example.com A 300 " + other.address)
			if edits.Load() != round+1 {
				t.Fatalf("%d moves after %d requests", edits.Load(), round+1)
			}
			holder, other = other, holder
		}
	})
}

func TestCutbackOutlastsChangesOfTheRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		blue, green := afterCutback(r, false)
		blue.halt()
		green.halt()
		for _, change := range [][]string{{"192.0.2.9"}, {"lb.example.net"}, {elb, "set-identifier=a", "aws-weight=1"}, {elb, "set-identifier=b", "aws-weight=1"}} {
			blue.Service("web", www, change[0], change[1:]...)
			blue.Once()
			green.Quiet()
		}
		green.Delete()
		green.Quiet()
		green.annotate()
		green.Quiet()
		green.WantLog("Remove zonekeel.io/take-from from service/default/web")
	})
}

func TestRequestIsWithdrawnOnlyOnACurrentView(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const marker = "a-www.example.com TXT 300 <blue web taken-back-from=prod>"
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
		r.Put("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <blue web>")
		r.Service("web", www, "192.0.2.2")
		r.Start()
		resume := r.Silence()
		r.Service("web", www, "192.0.2.2", "zonekeel.io/take-from=blue")
		r.Put(marker) // Another replica has taken the name, and blue has taken it back.
		r.Sleep(5 * time.Minute)
		resume()
		r.Sleep(5 * time.Minute)
		r.Want(wwwAtBlue, marker)
	})
}

func TestDeletedObjectHandsItsNameBack(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		blue, green := afterCutover(r, true)
		blue.halt()
		green.Delete()
		r.Sleep(10 * time.Second)
		green.WantLog(`it is handed back to owner "blue" after 30s`)
		r.Sleep(time.Minute)
		r.Want(wwwAtGreen, "a-www.example.com TXT 300 <blue web>")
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
	handed := []string{wwwAtGreen, "a-www.example.com TXT 300 <blue web>"}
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
			[]string{wwwAtGreen, "a-www.example.com TXT 300 <blue web retain=true>"},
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

func TestPinKeepsTheHandoverAndTakesNothing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		blue, green := afterCutover(r, true)
		green.Service("web", www, "192.0.2.3", "zonekeel.io/take-from=blue")
		r.Sleep(2 * oneAudit)
		restoreWWW(green.Rig)
		r.Want(wwwAtGreen, "a-www.example.com TXT 300 <green web taken-from=blue>")

		blue.annotate()
		r.Sleep(3 * oneAudit)
		wantPinned(green.Rig, www)
		r.Want(wwwAtBlue, "a-www.example.com TXT 300 <blue web taken-back-from=green taken-from=green>")

		// The name comes back with other labels than those that were pinned.
		blue.Delete()
		r.Sleep(3 * oneAudit)
		r.Want(wwwAtGreen, "a-www.example.com TXT 300 <green web>")
	})
}

func TestPinAdoptsAndMigratesNothing(t *testing.T) {
	for name, marker := range map[string][]string{"no owner": nil, "our former id": {"a-www.example.com TXT 300 <old web>"}} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.Ownership.Adopt = []endpoint.Name{www}
				r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
				r.Options.Plan.Ownership.MigrateFrom = "old"
				r.Service("web", www, "192.0.2.1")
				r.Start()
				r.Service("web", www, "192.0.2.2")
				r.Sleep(time.Minute)
				restoreWWW(r)
				r.Zone.Drop("a-www.example.com", endpoint.TXT, "")
				r.Put(marker...)
				r.Sleep(5 * time.Minute)
				r.Want(append(marker, wwwAtBlue)...)
			})
		})
	}
}
