package provider_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
)

// setsInPage is small, so that a zone of many pages is cheap to test.
const setsInPage = 10

// smallPages is the emulator's account with small pages, and with record counts that can lag.
type smallPages struct {
	*aws.Provider
	// frozen, if set, is given in place of the zone listing.
	frozen atomic.Pointer[[]endpoint.Zone]
	// slowReply is how long the reply to a write takes after the write has been made.
	slowReply time.Duration
}

func (s *smallPages) Paging() provider.Paging {
	return provider.Paging{PageSize: setsInPage, Orders: s.Provider.Paging().Orders}
}

func (s *smallPages) Records(ctx context.Context, zoneID string, query provider.Query) (provider.Page, error) {
	query.Limit = setsInPage
	return s.Provider.Records(ctx, zoneID, query)
}

func (s *smallPages) Zones(ctx context.Context) ([]endpoint.Zone, error) {
	zones, err := s.Provider.Zones(ctx)
	if frozen := s.frozen.Load(); frozen != nil {
		return *frozen, err
	}
	return zones, err
}

func (s *smallPages) Apply(ctx context.Context, zoneID string, edits []endpoint.Edit) error {
	defer time.Sleep(s.slowReply)
	return s.Provider.Apply(ctx, zoneID, edits)
}

// drifting is a running memory of an account with small pages.
type drifting struct {
	*rig.Rig
	account  *smallPages
	memory   *provider.Memory
	schedule provider.Schedule
	// ours has our names by zone id.
	ours map[string][]endpoint.Name
}

func newDrifting(r *rig.Rig) *drifting {
	options := aws.Options{Endpoint: emulator.Endpoint, HTTPClient: r.AWS.Client(), Credentials: r.Accounts[0].Credentials, Attempts: 1}
	accounts, err := aws.New(options)
	r.Must(err)
	d := &drifting{Rig: r, account: &smallPages{Provider: accounts[0]}, ours: map[string][]endpoint.Name{}}
	d.memory = provider.NewMemory(d.account)
	d.schedule = provider.Schedule{
		Interval:      time.Minute,
		AuditRequests: 20,
		SweepRequests: 20,
		Ours:          d,
	}
	return d
}

func (d *drifting) OurNames(zoneID string) iter.Seq[endpoint.Name] {
	return slices.Values(d.ours[zoneID])
}

// hostIn returns a name whose number is also its place in the zone's order.
func hostIn(zone *emulator.Zone, i int) endpoint.Name {
	return endpoint.Name(fmt.Sprintf("h%05d.%s", i, zone.Name()))
}

// fill gives a zone so many pages, and makes a name on every step-th page ours.
func (d *drifting) fill(zone *emulator.Zone, pages, step int) {
	var lines []string
	for i := range pages*setsInPage - 5 {
		lines = append(lines, fmt.Sprint(hostIn(zone, i), " A 300 203.0.113.1"))
		if i%(step*setsInPage) == 2 {
			d.ours[zone.ID()] = append(d.ours[zone.ID()], hostIn(zone, i))
		}
	}
	d.PutIn(zone, lines...)
}

// start returns a second after an audit, with every zone read and the requests so far forgotten.
func (d *drifting) start() {
	ctx, cancel := context.WithCancel(d.Context())
	var wg sync.WaitGroup
	wg.Go(func() { d.memory.Run(ctx, d.schedule) })
	d.Cleanup(func() { cancel(); wg.Wait() })
	d.Sleep(2*time.Minute + time.Second)
	d.AWS.ResetCounts()
}

func (d *drifting) pagesRead() int { return d.AWS.Count(emulator.ListResourceRecordSets, "") }

func (d *drifting) remembered(zone *emulator.Zone, name endpoint.Name) []endpoint.RecordSet {
	for _, u := range d.memory.View(zone.ID()).Since(provider.Revision{}).Updates {
		if u.Name == name {
			return u.Sets
		}
	}
	return nil
}

func (d *drifting) wantForgotten(zone *emulator.Zone, names ...endpoint.Name) {
	d.Helper()
	for _, name := range names {
		if d.remembered(zone, name) != nil {
			d.Errorf("%s is still remembered", name)
		}
	}
}

func (d *drifting) create(name endpoint.Name) {
	set := &endpoint.RecordSet{Name: name, Type: endpoint.AAAA, TTL: 300, Values: []string{"2001:db8::1"}}
	writes := []endpoint.Write{{Name: name, Edits: []endpoint.Edit{{New: set}}}}
	d.memory.Send(d.Context(), "Z1", writes, time.Now(), nil)
}

// addEveryFiveSeconds is a neighbour who keeps adding records to the first zone.
func (d *drifting) addEveryFiveSeconds(span time.Duration) {
	for range span / (5 * time.Second) {
		d.Put(fmt.Sprintf(`n%d.example.com TXT 10 "x"`, time.Now().Unix()))
		d.Sleep(5 * time.Second)
	}
}

func TestIdleCost(t *testing.T) {
	for name, c := range map[string]struct {
		pages, zones, audit, sweep int
		listings, reads            int // requests in an interval
	}{
		"a large zone":                      {pages: 134, audit: 20, sweep: 20, listings: 6, reads: 15},
		"a small zone":                      {pages: 1, audit: 20, sweep: 20, listings: 6, reads: 1},
		"a zone that one audit just covers": {pages: 19, audit: 20, sweep: 20, listings: 2, reads: 19},
		"300 zones":                         {pages: 1, zones: 299, audit: 20, sweep: 20, listings: 6, reads: 17},
		"a large budget":                    {pages: 134, audit: 40, sweep: 20, listings: 6, reads: 35},
		"no sweeps":                         {pages: 134, audit: 20, listings: 1, reads: 20},
		"no audits":                         {pages: 134, sweep: 20, listings: 1},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				d := newDrifting(r)
				d.schedule.AuditRequests = c.audit
				d.schedule.SweepRequests = c.sweep
				d.fill(r.Zone, c.pages, 1)
				for i := range c.zones {
					r.AddZone(emulator.ZoneConfig{ID: fmt.Sprint("Z0", i), Name: endpoint.Name(fmt.Sprint("other", i, ".example"))})
				}
				d.start()
				<-d.memory.Changed()
				r.Sleep(2 * time.Minute)
				if d.pagesRead() != 2*c.reads || r.Requests() != 2*(c.reads+c.listings) {
					t.Errorf("%v in two intervals, want %d listings and %d reads in each", r.AWS.Counts(), c.listings, c.reads)
				}
				if len(d.memory.Changed()) > 0 {
					t.Error("a look that found nothing would have woken a pass")
				}
			})
		})
	}
}

// The manual's bound for a sweep is the time to the next look, and a tenth of a second for each of our pages.
func TestDeletedRecordsAreFoundWithinTheBoundOfASweep(t *testing.T) {
	for _, c := range []struct{ pages, step, ours int }{{134, 1, 134}, {670, 250, 3}} {
		rig.Run(t, func(r *rig.Rig) {
			d := newDrifting(r)
			d.fill(r.Zone, c.pages, c.step)
			d.start()
			ours := d.ours["Z1"]
			lost := []endpoint.Name{ours[0], ours[c.ours/2], ours[c.ours-1]}
			for _, name := range lost {
				r.Zone.Drop(name, endpoint.A, "")
			}
			r.Sleep(10*time.Second + time.Duration(c.ours)*time.Second/10)
			d.wantForgotten(r.Zone, lost...)
			r.Sleep(30 * time.Second)
			if most := max(c.ours, 100) + 20; d.pagesRead() > most {
				t.Errorf("%d pages were read, want at most %d", d.pagesRead(), most)
			}
		})
	}
}

// The manual's bounds for the rotation, with 15 pages in an audit, of which ours get 7.
func TestPagesAreReadWithinTheBoundsOfTheRotation(t *testing.T) {
	for name, c := range map[string]struct{ pages, step, oursWithin, allWithin int }{
		"3 of 200 are ours":   {pages: 200, step: 70, oursWithin: 1, allWithin: 17}, // 200 / (15 - 3)
		"20 of 200 are ours":  {pages: 200, step: 10, oursWithin: 3, allWithin: 25}, // 20 / 7, and 200 / (15 - 7)
		"all of 134 are ours": {pages: 134, step: 1, oursWithin: 9, allWithin: 9},   // 134 / 15
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				d := newDrifting(r)
				d.fill(r.Zone, c.pages, c.step)
				d.start()
				view := d.memory.View("Z1")
				for range 2 * c.allWithin {
					r.Sleep(time.Minute)
					for _, name := range d.ours["Z1"] {
						if age := time.Since(view.ReadAt(name)); age > time.Duration(c.oursWithin)*time.Minute {
							t.Fatalf("%s was read %s ago", name, age)
						}
					}
					oldest := time.Now()
					for i := range c.pages*setsInPage - 5 {
						if at := view.ReadAt(hostIn(r.Zone, i)); at.Before(oldest) {
							oldest = at
						}
					}
					reported := d.memory.Inventory().Zones[0].Oldest
					if !reported.Equal(oldest) || time.Since(oldest) > time.Duration(c.allWithin)*time.Minute {
						t.Fatalf("the oldest name is %s old, and the zone is said to be %s old", time.Since(oldest), time.Since(reported))
					}
				}
			})
		})
	}
}

func TestDriftThatAReadFindsStartsASweep(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		d := newDrifting(r)
		d.fill(r.Zone, 60, 1)
		d.start()
		for _, i := range []int{2, 302, 592} { // an edit does not move the count
			r.Put(fmt.Sprint(hostIn(r.Zone, i), " A 300 203.0.113.2"))
		}
		r.Must(d.memory.Reread(r.Context(), "Z1", []endpoint.Name{hostIn(r.Zone, 302)}))
		r.Sleep(50 * time.Second)
		new(mirror).check(r, d.memory)
		if d.pagesRead() != 1+60 {
			t.Errorf("%d pages were read, want the one and a single sweep", d.pagesRead())
		}
	})
}

func TestOurOwnWritesStartNoSweep(t *testing.T) {
	for name, write := range map[string]func(d *drifting){
		"the count lags": func(d *drifting) {
			for _, name := range []endpoint.Name{"a.example.com", "b.example.com", "c.example.com"} {
				zones, err := d.account.Provider.Zones(d.Context())
				d.Must(err)
				d.account.frozen.Store(&zones)
				d.create(name)
				d.Sleep(15 * time.Second)
			}
			d.account.frozen.Store(nil)
		},
		"a listing and a read cross the write": func(d *drifting) {
			d.account.slowReply = 15 * time.Second
			time.AfterFunc(time.Second, func() { _ = d.memory.Reread(d.Context(), "Z1", []endpoint.Name{www}) })
			d.create(www)
		},
		"the reply is lost": func(d *drifting) {
			d.AWS.OnRequest(func(req emulator.Request) emulator.Fault {
				if len(req.Changes) > 0 {
					return emulator.LostReply
				}
				return emulator.NoFault
			})
			d.create(www)
		},
		"the write is refused": func(d *drifting) {
			d.Zone.Protect(www, "")
			d.create(www)
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				d := newDrifting(r)
				d.fill(r.Zone, 60, 1)
				d.start()
				began := time.Now()
				write(d)
				r.Sleep(7*time.Minute - time.Since(began))
				new(mirror).check(r, d.memory)
				if r.Writes() == 0 || d.pagesRead() > 7*15+1 {
					t.Errorf("%v, want a write, seven audits and at most one more read", r.AWS.Counts())
				}
			})
		})
	}
}

func TestBusyNeighbourIsRationedAndStarvesNoOtherZone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		d := newDrifting(r)
		quiet := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.org"})
		d.fill(r.Zone, 134, 1)
		d.fill(quiet, 40, 1)
		d.start()
		d.addEveryFiveSeconds(5 * time.Minute)
		r.AWS.ResetCounts()
		d.addEveryFiveSeconds(5 * time.Minute)
		if r.Requests() > 5*(21+20)+1 {
			t.Errorf("%v in five intervals", r.AWS.Counts())
		}
		for _, name := range d.ours["Z2"] {
			quiet.Drop(name, endpoint.A, "")
		}
		d.addEveryFiveSeconds(15 * time.Second)
		d.wantForgotten(quiet, d.ours["Z2"]...)
	})
}

func TestOthersPagesLeaveTheRationThatOursNeed(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		d := newDrifting(r)
		d.fill(r.Zone, 300, 10)
		d.start()
		d.addEveryFiveSeconds(5 * time.Second)
		r.Sleep(15 * time.Second)
		for _, name := range d.ours["Z1"] {
			r.Zone.Drop(name, endpoint.A, "")
		}
		r.Sleep(15 * time.Second)
		d.wantForgotten(r.Zone, d.ours["Z1"]...)
	})
}

func TestPagesStayWholeAsAZoneGrowsAndShrinks(t *testing.T) {
	labels := []string{"*.h%05d", "h%05d", "0.h%05d", "-.h%05d", "*%d", "%d"}
	for seed := range uint64(6) {
		synctest.Test(t, func(t *testing.T) {
			r := rig.New(t, emulator.Options{SortUnescaped: seed%2 == 0})
			rng := rand.New(rand.NewPCG(seed, 0))
			d := newDrifting(r)
			d.schedule.AuditRequests = 8
			d.schedule.SweepRequests = 2
			d.fill(r.Zone, 20, 4)
			d.start()
			for minute := range 30 {
				around := rng.IntN(180)
				for range 30 {
					name := fmt.Sprintf(labels[rng.IntN(len(labels))]+".example.com", around+rng.IntN(20))
					if minute/10 == 1 || rng.IntN(4) == 0 {
						r.Zone.Drop(endpoint.Name(name), endpoint.A, "")
					} else {
						r.Put(name + " A 300 203.0.113.2")
					}
				}
				r.Sleep(time.Minute)
			}
			r.Sleep(40 * time.Minute)
			new(mirror).check(r, d.memory)

			full := len(r.Zone.Sets())/setsInPage + 1
			if pages := d.memory.PagesOf("Z1"); pages > full+full/4 {
				t.Errorf("seed %d: the zone has %d pages, and its table has %d", seed, full, pages)
			}
		})
	}
}

func TestFirstListingGivesWayToDirectReads(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		d := newDrifting(r)
		d.fill(r.Zone, 200, 1)
		var wg sync.WaitGroup
		ctx, cancel := context.WithCancel(r.Context())
		wg.Go(func() { d.memory.Run(ctx, d.schedule) })
		r.Cleanup(func() { cancel(); wg.Wait() })
		r.Sleep(time.Millisecond)
		d.memory.Want([]string{"Z1"})
		r.Sleep(5 * time.Second)
		if left := d.memory.Inventory().Zones[0].PagesLeft; left != 200-d.pagesRead() {
			t.Errorf("%d pages are said to be left after %d of 200", left, d.pagesRead())
		}
		r.AWS.ResetCounts()
		r.Must(d.memory.Reread(r.Context(), "Z1", d.ours["Z1"][180:]))
		if d.pagesRead() > 20+1 {
			t.Errorf("%d pages were read in the time of 20 direct reads", d.pagesRead())
		}
		r.Sleep(time.Minute)
		if status := d.memory.Inventory().Zones[0]; !status.Ready || status.PagesLeft != 0 {
			t.Errorf("the listing has not ended: %+v", status)
		}
	})
}
