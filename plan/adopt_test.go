package plan_test

import (
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
)

func TestAdoptMatching(t *testing.T) {
	const one = "www.example.com A 300 192.0.2.1"
	weighted := []string{"set-identifier=a", "aws-weight=5"}
	for name, c := range map[string]struct {
		zone        []string
		at          string
		annotations []string
		// difference is a part of the verdict, or "" if the records are adopted.
		difference string
	}{
		"equal":               {zone: []string{one}, at: "192.0.2.1"},
		"any TTL":             {zone: []string{"www.example.com A 77 192.0.2.1"}, at: "192.0.2.1"},
		"in another order":    {zone: []string{"www.example.com A 300 192.0.2.2, 192.0.2.1"}, at: "192.0.2.1,192.0.2.2"},
		"in another spelling": {zone: []string{"www.example.com AAAA 300 2001:0db8:0:0:0:0:0:1"}, at: "2001:db8::1"},
		"in capitals":         {zone: []string{"www.example.com CNAME 300 LB.Example.NET."}, at: "lb.example.net"},
		"an alias":            {zone: []string{alias("A", lb1), alias("AAAA", lb1)}, at: lb1},
		"one of two sets":     {zone: []string{one + " [set=a weight=5]", "www.example.com A 300 192.0.2.2 [set=b weight=5]"}, at: "192.0.2.1", annotations: weighted},
		"another address":     {zone: []string{one}, at: "192.0.2.2", difference: "the A record has 192.0.2.1, and the object asks for 192.0.2.2"},
		"a further address":   {zone: []string{one + ", 192.0.2.2"}, at: "192.0.2.1", difference: "has 192.0.2.1, 192.0.2.2, and"},
		"another TTL":         {zone: []string{one}, at: "192.0.2.1", annotations: []string{"ttl=60"}, difference: "has TTL 300, and the object asks for TTL 60"},
		"another weight":      {zone: []string{one + " [set=a weight=9]"}, at: "192.0.2.1", annotations: weighted, difference: "the routing [set=a weight=9]"},
		"no weight":           {zone: []string{one}, at: "192.0.2.1", annotations: weighted, difference: `asks for a record of type A (weighted, set "a")`},
		"another type":        {zone: []string{one}, at: "lb.example.net", difference: "the zone has a record of type A, and the object asks for a record of type CNAME"},
		"a further family":    {zone: []string{one, "www.example.com AAAA 300 2001:db8::1"}, at: "192.0.2.1", difference: "the zone has a record of type AAAA"},
		"one family differs":  {zone: []string{one, "www.example.com AAAA 300 2001:db8::9"}, at: "192.0.2.1,2001:db8::1", difference: "has 2001:db8::9"},
		"another health setting": {
			zone: []string{alias("A", lb1)}, at: lb1, annotations: []string{"aws-evaluate-target-health=false"}, difference: "evaluate-target-health false",
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{"*.example.com"}
				r.Put(c.zone...)
				r.Service("web", www, c.at, c.annotations...)
				if c.difference == "" {
					r.Once()
					r.WantVerdicts("www.example.com web Published")
				} else {
					r.Quiet()
					r.WantVerdicts("www.example.com web Unowned")
					r.WantLog("--adopt-matching does not take it", c.difference)
				}
				r.WantRecords(c.zone...)
			})
		})
	}
}

func TestAdoptMatchingLeavesOtherNamesAndOwners(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
		r.Put("shop.example.com A 300 192.0.2.1", "www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <blue web>")
		r.Service("web", "shop.example.com,www.example.com", "192.0.2.1")
		r.Quiet()
		r.WantVerdicts("shop.example.com web Unowned", "www.example.com web OwnedByOther")
	})
}

func TestAdoptOutweighsAdoptMatching(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{"*.example.com"}
		r.Options.Plan.Ownership.Adopt = []endpoint.Name{www}
		r.Put("www.example.com A 300 192.0.2.1")
		r.Service("web", www, "192.0.2.2")
		r.Once()
		r.WantRecords("www.example.com A 300 192.0.2.2")
	})
}

func TestAdoptMatchingTakesAnAcceleratorsRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
		r.Put(alias("A", lb1), `www.example.com TXT 300 "heritage=aws-global-accelerator-controller,cluster=default,service/default/web"`)
		r.Service("web", www, "192.0.2.1")
		r.Quiet()
		r.WantLog("--adopt-matching does not take it")
		r.Service("web", www, lb1, "alias=A")
		r.Once()
		r.Want(alias("A", lb1), "a-www.example.com TXT 300 <prod web>")
	})
}

func TestRecordThatWouldChangeOnceItIsOursIsNotAdopted(t *testing.T) {
	const (
		one    = "www.example.com A 300 192.0.2.1"
		higher = "zonekeel.io/priority=5"
		wins   = "service/default/rival would win the name, and asks for something else"
	)
	for name, c := range map[string]struct {
		rival, at   string
		annotations []string
		// change is a part of the verdict, or "" if the record is adopted.
		change string
	}{
		"another address":        {"rival", "192.0.2.2", []string{higher}, wins},
		"a CNAME":                {"rival", "lb.example.net", []string{higher}, wins},
		"the other family":       {"rival", "2001:db8::1", nil, "service/default/rival would add a record of type AAAA"},
		"a weight":               {"rival", "192.0.2.1", []string{higher, "set-identifier=a", "aws-weight=1"}, wins},
		"another TTL":            {"rival", "192.0.2.1", []string{higher, "ttl=60"}, "another object would change its TTL from 300 to 60"},
		"no higher priority":     {"rival", "192.0.2.2", nil, ""},
		"from another namespace": {"dev/rival", "192.0.2.2", []string{higher}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
				r.Put(one)
				r.Ingress("web", www, "192.0.2.1")
				r.Service(c.rival, www, c.at, c.annotations...)
				if c.change == "" {
					r.Once()
					r.Want(one, "a-www.example.com TXT 300 <prod ingress/default/web>")
					return
				}
				r.Quiet()
				r.WantVerdicts("www.example.com ingress/default/web Unowned", "www.example.com rival Unowned")
				r.WantLog("--adopt-matching does not take it, because as soon as the record was ours, " + c.change)
			})
		})
	}
}

func TestMatchingSetIsNotAdoptedIfItsSharedTTLWouldChange(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
		r.Put("www.example.com A 300 192.0.2.1 [set=a weight=1]")
		r.Service("one", www, "192.0.2.1", "set-identifier=a", "aws-weight=1")
		r.Service("two", www, "192.0.2.2", "set-identifier=b", "aws-weight=1", "ttl=60")
		r.Once()
		r.WantRecords("www.example.com A 300 192.0.2.1 [set=a weight=1]", "www.example.com A 300 192.0.2.2 [set=b weight=1]")
		r.WantVerdicts("www.example.com one Unowned", "www.example.com two Conflict")
	})
}

func TestRecordThatStopsMatchingBeforeTheWriteIsNotAdopted(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const changed = "www.example.com A 300 203.0.113.9"
		r.Registry.Prefix = "txt."
		r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
		r.Put("www.example.com A 300 192.0.2.1")
		r.Service("web", www, "192.0.2.1")
		listings := 0
		r.AWS.OnRequest(func(req emulator.Request) emulator.Fault {
			if req.Operation == emulator.ListResourceRecordSets {
				listings++
			}
			if listings > 1 {
				r.Put(changed)
			}
			return emulator.NoFault
		})
		r.Once()
		r.Want(changed)
	})
}

func TestAPoolMemberAddsNoFamilyToAMatchingRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const handMade = "www.example.com A 77 192.0.2.1"
		r.Options.Plan.Ownership.AdoptMatching = []endpoint.Name{www}
		r.Put(handMade)
		r.Service("web", www, "192.0.2.1")
		r.Service("other/v6", www, "2001:db8::1")
		r.Quiet()
		r.Want(handMade)
		r.WantLog("service/other/v6 would add a record of type AAAA")
	})
}
