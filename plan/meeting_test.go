package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

// These stories are about rules that meet at one name: two address families with different holders,
// two types with different objects, or a takeover beside an alias or a twin zone.

const wwwText = "{dnsName: www.example.com, recordType: TXT, targets: [hello]}"

func TestFamilyOfAGoneObjectGoesOnlyWithProof(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("four", www, "192.0.2.1")
		r.Service("six", www, "2001:db8::1")
		r.Start()
		r.Delete("four")
		resume := r.Silence()
		r.Service("four", www, "192.0.2.1")
		r.Sleep(time.Minute)
		r.WantRecords("www.example.com A 300 192.0.2.1", "www.example.com AAAA 300 2001:db8::1")

		r.Delete("four")
		resume()
		r.Sleep(10 * time.Second)
		r.WantRecords("www.example.com AAAA 300 2001:db8::1")
	})
}

func TestUpsertOnlyLeavesTheFamilyOfAGoneObject(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Policy = plan.UpsertOnly
		r.Service("four", www, "192.0.2.1")
		r.Service("six", www, "2001:db8::1")
		r.Once()
		r.Delete("four")
		r.Quiet()
		r.WantVerdicts("www.example.com four Withheld", "www.example.com six Published")
	})
}

func TestEachTypeHasItsOwnDeleteDelay(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.Service("web", www, "192.0.2.1")
		r.DNSEndpoint("text", wwwText)
		r.Start()
		r.Delete("web")
		r.Sleep(20 * time.Second)
		r.Delete("text")
		r.Sleep(20 * time.Second)
		r.WantRecords(`www.example.com TXT 300 "hello"`)
		r.Sleep(15 * time.Second)
		r.Want()
	})
}

func TestPriorityTakesNothingFromAPoolMemberInAnotherNamespace(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("six", www, "2001:db8::1")
		r.Service("team/four", www, "192.0.2.1")
		r.Once()
		r.Service("rival", www, "2001:db8::2", "zonekeel.io/priority=1")
		r.Quiet()
		r.WantVerdicts("www.example.com rival Conflict", "www.example.com six Published", "www.example.com service/team/four Published")
	})
}

func TestAliasPlannedInACycleOfClaimsKeepsItsTarget(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const api = "api.example.com"
		r.Service("api", api, "192.0.2.1")
		r.Once()
		r.Service("api", api, "lb.example.net")
		r.Service("back", api, "192.0.2.9", aliasTo(www)...)
		r.Service("web", www, "192.0.2.9", aliasTo(api)...)
		r.Start()
		r.WantRecords("api.example.com A 300 192.0.2.1", "www.example.com A alias api.example.com Z1 evaluate-health")
		if strings.Contains(r.Log(), "the last check refused") {
			t.Errorf("the planner left it to the last check:\n%s", r.Log())
		}
	})
}

func TestFamilyThatCannotChangeItsRoutingStays(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const standby = "www.example.com AAAA 300 2001:db8::9 [set=standby failover=SECONDARY]"
		r.Put(standby)
		r.Service("web", www, "192.0.2.1,2001:db8::1", "set-identifier=main", "aws-failover=PRIMARY", "aws-health-check-id=h1")
		r.Once()
		r.Service("web", www, "192.0.2.1,2001:db8::1", "set-identifier=main", "aws-failover=SECONDARY")
		r.Service("blank", www, "", "set-identifier=main", "aws-failover=SECONDARY") // its own wait changes nothing
		r.Once()
		r.WantRecords(standby, "www.example.com A 300 192.0.2.1 [set=main failover=SECONDARY]",
			"www.example.com AAAA 300 2001:db8::1 [set=main failover=PRIMARY health-check=h1]")
		r.WantVerdicts("www.example.com web Unowned kept", "www.example.com blank Pending")
	})
}

func TestObjectsOfOneNameAreTakenOverOneAfterTheOther(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
		r.Put("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <blue web>",
			`www.example.com TXT 300 "hello"`, "txt-www.example.com TXT 300 <blue crd/default/text>")
		r.Apply(`{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, spec: {endpoints: [` + wwwText + `]},
  metadata: {name: text, namespace: default, annotations: {zonekeel.io/take-from: blue}}}`)
		r.Start()
		r.Sleep(time.Minute)
		r.Service("web", www, "192.0.2.2", "zonekeel.io/take-from=blue")
		r.Sleep(5 * time.Second)
		r.WantVerdicts("www.example.com crd/default/text Published", "www.example.com web Published")
		r.WantRecords("www.example.com A 300 192.0.2.2", `www.example.com TXT 300 "hello"`)
	})
}

func TestSetThatATakeoverLeavesKeepsTheNameOutOfTheTwin(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"blue"}
		r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true},
			"www.example.com A 300 10.0.0.1 [set=blue weight=9]", "a-www.example.com TXT 300 <blue web> [set=blue weight=9]")
		r.Service("web", www, "10.0.0.2", "set-identifier=green", "aws-weight=1", "zonekeel.io/take-from=blue")
		r.Once()
		r.Want()
		r.WantVerdicts("www.example.com web OwnedByOther", "www.example.com web Published")
	})
}

func TestHolderMayDrainItselfBesideARivalOfWeightZero(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1", "set-identifier=blue", "aws-weight=10")
		r.Once()
		r.Service("web", www, "192.0.2.1", "set-identifier=blue", "aws-weight=0")
		r.Service("next", www, "192.0.2.2", "set-identifier=blue", "aws-weight=0", "zonekeel.io/priority=1")
		r.Start()
		r.Sleep(5 * time.Second)
		r.WantRecords("www.example.com A 300 192.0.2.2 [set=blue weight=0]")
	})
}

func TestAmbiguousMarkerGoesWithTheAliasThatItCouldOwn(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		// cname-b's TXT is the old marker of the alias b, or the bare marker of the record beside it.
		const handMade = "cname-b.example.com A 300 192.0.2.9"
		r.Put("b.example.com A alias "+lb1+" Z35SXDOTRQ7X7K", "b.example.com TXT 300 <prod gone>", handMade, "cname-b.example.com TXT 300 <prod gone>")
		r.Service("web", "b.example.com", "192.0.2.1")
		r.Once()
		r.WantRecords("b.example.com A 300 192.0.2.1", handMade)
	})
}

func TestSimpleAndRoutedRecordsAreNotTradedBackAndForth(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		green := r.Peer("green")
		r.Options.Plan.Ownership.AllowTakeFrom = []string{"green"}
		green.Options.Plan.Ownership.AllowTakeFrom = []string{"prod"}
		r.Service("web", www, "192.0.2.1", "zonekeel.io/take-from=green")
		r.Once()
		green.Service("web", www, "192.0.2.2", "set-identifier=green", "aws-weight=1", "zonekeel.io/take-from=prod")
		green.Once()
		r.Quiet()
		green.Quiet()
		r.WantRecords("www.example.com A 300 192.0.2.2 [set=green weight=1]")
	})
}

func TestRefusedHolderKeepsItsRecordBesideAnObjectWithNoAddress(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1")
		r.Service("api", "api.example.com", "192.0.2.9", aliasTo(www)...)
		r.Once()
		r.Service("web", www, "lb.example.net")
		r.Ingress("rival", www, "192.0.2.2")
		r.Service("blank", www, "")
		r.Quiet()
	})
}

func TestSettledNameIsDecidedAgainOnceItsMarkerIsClear(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		// The marker is that of the wildcard, or that of the name that stands in for it.
		const set = " [set=old weight=1]"
		r.Registry.WildcardReplacement = "any"
		r.Put("any.example.com A 300 192.0.2.8"+set, "*.example.com A 300 192.0.2.9"+set, "a-any.example.com TXT 300 <prod gone>"+set)
		r.Service("web", "any.example.com", "192.0.2.1", "set-identifier=new", "aws-weight=1")
		r.Start()
		r.Sleep(2 * time.Minute)
		r.Zone.Drop("*.example.com", endpoint.A, "old")
		r.Sleep(2 * time.Minute)
		r.WantRecords("any.example.com A 300 192.0.2.1 [set=new weight=1]")
	})
}

func TestAliasesPlannedTogetherMakeNoLoop(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const api, cdn = "api.example.com", "cdn.example.com"
		r.Service("api", api, "192.0.2.1")
		r.Service("cdn", cdn, "192.0.2.2")
		r.Once()
		r.Put("www.example.com A alias cdn.example.com Z1")
		r.Service("api", api, "192.0.2.9", aliasTo(www)...)
		r.Service("rival", api, "192.0.2.9", aliasTo(cdn)...)
		r.Service("cdn", cdn, "192.0.2.9", aliasTo(api)...)
		r.Start()
		r.WantVerdicts("api.example.com api Conflict kept", "api.example.com rival Conflict", "cdn.example.com cdn Published")
		if strings.Contains(r.Log(), "the last check refused") {
			t.Errorf("the planner left it to the last check:\n%s", r.Log())
		}
	})
}

func TestRenamedObjectWithAMistakeKeepsBothAddressFamilies(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, lb1)
		r.Once()
		r.Delete()
		r.Service("new", www, "mistyped.example.com", "alias=true")
		r.Quiet()
		r.WantRecords(alias("A", lb1), alias("AAAA", lb1))
	})
}
