package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

const (
	lb1 = "one-1.elb.us-east-1.amazonaws.com"
	lb2 = "two-2.elb.us-east-1.amazonaws.com"
	www = "www.example.com"
)

func alias(recordType, target string) string {
	return fmt.Sprintf("%s %s alias %s Z26RNL4JYFTOTI evaluate-health", www, recordType, target)
}

func TestNameFollowsItsServiceThroughEveryType(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>")
		r.WantVerdicts("www.example.com web Published")

		r.Service("web", www, "192.0.2.3,192.0.2.2,2001:db8::1", "ttl=1m")
		r.Once()
		r.Want("www.example.com A 60 192.0.2.2, 192.0.2.3", "www.example.com AAAA 60 2001:db8::1",
			"a-www.example.com TXT 300 <prod web>", "aaaa-www.example.com TXT 300 <prod web>")

		r.Service("web", www, "lb.example.net")
		r.Once()
		r.Want("www.example.com CNAME 300 lb.example.net", "cname-www.example.com TXT 300 <prod web>")

		r.Service("web", www, lb1)
		r.Once()
		r.Want(alias("A", lb1), alias("AAAA", lb1), "a-www.example.com TXT 300 <prod web>", "aaaa-www.example.com TXT 300 <prod web>")

		r.Service("web", www, "192.0.2.1")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>")

		r.Delete()
		r.Once()
		r.Want()
	})
}

func TestUnsetTTLChangesOnlyWithTheRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1", "ttl=60")
		r.Once()
		r.Service("web", www, "192.0.2.1")
		r.Quiet()
		r.Service("web", www, "192.0.2.2")
		r.Once()
		r.WantRecords("www.example.com A 300 192.0.2.2")
	})
}

func TestPolicies(t *testing.T) {
	for policy, want := range map[plan.Policy]struct{ records, verdicts []string }{
		plan.Sync: {
			[]string{"moved.example.com A 300 192.0.2.11", "retyped.example.com CNAME 300 lb.example.net", "halved.example.com A 300 192.0.2.4", "new.example.com A 300 192.0.2.5"},
			[]string{"moved.example.com moved Published", "retyped.example.com retyped Published", "halved.example.com halved Published"},
		},
		plan.UpsertOnly: {
			[]string{"moved.example.com A 300 192.0.2.11", "retyped.example.com CNAME 300 lb.example.net", "gone.example.com A 300 192.0.2.3",
				"halved.example.com A 300 192.0.2.4", "halved.example.com AAAA 300 2001:db8::4", "new.example.com A 300 192.0.2.5"},
			[]string{"moved.example.com moved Published", "retyped.example.com retyped Published", "halved.example.com halved Withheld", "gone.example.com gone Withheld"},
		},
		plan.CreateOnly: {
			[]string{"moved.example.com A 300 192.0.2.1", "retyped.example.com A 300 192.0.2.2", "gone.example.com A 300 192.0.2.3",
				"halved.example.com A 300 192.0.2.4", "halved.example.com AAAA 300 2001:db8::4", "new.example.com A 300 192.0.2.5"},
			[]string{"moved.example.com moved Withheld", "retyped.example.com retyped Withheld kept", "halved.example.com halved Withheld", "gone.example.com gone Withheld"},
		},
	} {
		t.Run(string(policy), func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Options.Plan.Policy = policy
				r.Service("moved", "moved.example.com", "192.0.2.1")
				r.Service("retyped", "retyped.example.com", "192.0.2.2")
				r.Service("gone", "gone.example.com", "192.0.2.3")
				r.Service("halved", "halved.example.com", "192.0.2.4,2001:db8::4")
				r.Once()
				r.Service("moved", "moved.example.com", "192.0.2.11")
				r.Service("retyped", "retyped.example.com", "lb.example.net")
				r.Delete("gone")
				r.Service("halved", "halved.example.com", "192.0.2.4")
				r.Service("new", "new.example.com", "192.0.2.5")
				r.Once()
				r.WantRecords(want.records...)
				r.WantVerdicts(append(want.verdicts, "new.example.com new Published")...)
			})
		})
	}
}

func TestUpsertOnlyLeavesNoAliasTwinBehind(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Policy = plan.UpsertOnly
		r.Service("web", www, lb1)
		r.Once()
		r.Service("web", www, "192.0.2.1")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>")
	})
}

func TestPlacement(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		dev := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "dev.example.com"})
		private := r.AddZone(emulator.ZoneConfig{ID: "Z3", Name: "example.com", Private: true})
		r.Registry.OwnerID = ""
		r.Options.Plan.Domains.Exclude = []endpoint.Domain{{Name: "secret.example.com"}}
		r.Service("web", "www.example.com,x.dev.example.com,x.secret.example.com,www.example.org", "192.0.2.1")
		r.Service("out", "app.example.com", "192.0.2.2", "zonekeel.io/zone-type=public")
		r.Service("in", "app.example.com", "10.0.0.2", "aws-hosted-zone-id=/hostedzone/Z3")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1", "app.example.com A 300 192.0.2.2")
		r.WantIn(dev, "x.dev.example.com A 300 192.0.2.1")
		r.WantIn(private, "www.example.com A 300 192.0.2.1", "x.dev.example.com A 300 192.0.2.1", "app.example.com A 300 10.0.0.2")
		r.WantLog("Filtered", "x.secret.example.com", "NoZone", "www.example.org")

		r.Delete("out")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1")
	})
}

func TestMistypedZoneIDKeepsTheRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", www, "192.0.2.1", "aws-hosted-zone-id=Z1")
		r.Once()
		r.Service("web", www, "192.0.2.1", "aws-hosted-zone-id=ZTYPO")
		r.Quiet()
		r.WantLog("ZTYPO")
	})
}

func TestParentZoneAnswersUntilTheChildIsDelegated(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("web", "x.dev.example.com", "192.0.2.1")
		r.Once()
		child := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "dev.example.com"})
		r.Service("web", "x.dev.example.com", "192.0.2.2")
		r.Once()
		published := []string{"x.dev.example.com A 300 192.0.2.2", "a-x.dev.example.com TXT 300 <prod web>"}
		r.Want(published...)
		r.WantIn(child, published...)

		r.Put("dev.example.com NS 300 ns.example.net")
		r.Once()
		r.Want("dev.example.com NS 300 ns.example.net")
		r.WantIn(child, published...)
	})
}

func TestParentZoneAnswersWithoutARegistryToo(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Registry.OwnerID = ""
		r.Service("web", "x.dev.example.com", "192.0.2.1")
		r.Once()
		child := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "dev.example.com"})
		r.Service("web", "x.dev.example.com", "192.0.2.2")
		r.Once()
		r.Want("x.dev.example.com A 300 192.0.2.2")
		r.WantIn(child, "x.dev.example.com A 300 192.0.2.2")

		r.Put("dev.example.com NS 300 ns.example.net")
		r.Once()
		r.Want("dev.example.com NS 300 ns.example.net")
	})
}

func TestDelegationStaysInTheParentZone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.DNSEndpoint("dev", "{dnsName: dev.example.com, recordType: NS, targets: [ns.example.net]}")
		r.Once()
		r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "dev.example.com"})
		r.Quiet()
		r.WantVerdicts("dev.example.com crd/default/dev Published")
		r.Delete()
		r.Once()
		r.Want()
	})
}

func TestWhatRoute53WouldRefuseIsNeverSent(t *testing.T) {
	many := make([]string, 401)
	for i := range many {
		many[i] = fmt.Sprintf("10.0.%d.%d", i/256, i%256)
	}
	for reason, service := range map[string][]string{
		"apex":                 {"example.com", "lb.example.net"},
		"empty label":          {"a..example.com", "192.0.2.1"},
		"401 values":           {www, strings.Join(many, ",")},
		"one target":           {www, "a.example.net,b.example.net"},
		"itself":               {www, www},
		"health check":         {www, "192.0.2.1", "set-identifier=a", "aws-failover=PRIMARY"},
		"multivalue":           {www, lb1, "set-identifier=a", "aws-multi-value-answer="},
		"routing":              {www, "192.0.2.1", "set-identifier=a"},
		"neither a known AWS ": {www, "lb.example.net", "alias=true"},
	} {
		t.Run(reason, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Service("bad", service[0], service[1], service[2:]...)
				r.Quiet()
				r.WantLog("Invalid", "service/default/bad", reason)
			})
		})
	}
}

func TestOneWeightedSetTooMany(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		for i := range 101 {
			r.Service(fmt.Sprint("app-", i), www, "192.0.2.1", fmt.Sprint("set-identifier=", i), "aws-weight=1")
		}
		r.Once()
		wantNames(r, 100)
		r.WantLog("all that Route 53 takes")
	})
}

func TestCNAMEGivesWayToOtherData(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put("mail.example.com MX 300 10 mx.example.net")
		r.Service("mail", "mail.example.com", "lb.example.net")
		r.Service("both", www, "192.0.2.1,lb.example.net")
		r.Once()
		r.WantRecords("mail.example.com MX 300 10 mx.example.net", "www.example.com A 300 192.0.2.1")
		r.WantVerdicts("mail.example.com mail Unowned", "www.example.com both Published")
	})
}

func TestUnmanagedTypes(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = []endpoint.Type{endpoint.A}
		stays := []string{"old.example.com AAAA 300 2001:db8::1", "aaaa-old.example.com TXT 300 <prod old>"}
		r.Put(stays...)
		r.Service("web", www, lb1)
		r.Service("db", "db.example.com", "db.example.net")
		r.Once()
		r.Want(append(stays, alias("A", lb1), "a-www.example.com TXT 300 <prod web>")...)
		r.WantVerdicts("www.example.com web Published", "db.example.com db Filtered")
	})
}

func TestHTTPSRecordCannotDisplaceItsCNAME(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.Service("web", www, "lb.example.net", "zonekeel.io/alpn=h2")
		r.Once()
		r.WantRecords("www.example.com CNAME 300 lb.example.net")
		r.WantVerdicts("www.example.com web Conflict")
	})
}

func TestEveryTypeSettlesAndGoes(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.DNSEndpoint("all",
			`{dnsName: example.com, recordType: MX, targets: [10 mx.example.net.]}`,
			`{dnsName: example.com, recordType: CAA, targets: ['0 issue "ca.example.net"']}`,
			`{dnsName: example.com, recordType: TXT, targets: ['v=spf1 include:"x" -all']}`,
			`{dnsName: example.com, recordType: NS, targets: [ns.example.net]}`,
			`{dnsName: sub.example.com, recordType: NS, targets: [ns.example.net]}`,
			`{dnsName: _sip._tcp.example.com, recordType: SRV, targets: [1 2 5060 sip.example.com]}`,
			`{dnsName: n.example.com, recordType: NAPTR, targets: ['100 10 "S" "SIP+D2U" "" _sip._udp.example.com.']}`,
			`{dnsName: h.example.com, recordType: HTTPS, targets: ['1 . alpn="h2,h3"']}`,
			`{dnsName: h.example.com, recordType: SVCB, targets: [1 svc.example.net. port=8443]}`)
		r.Once()
		r.WantRecords("example.com MX 300 10 mx.example.net", `example.com CAA 300 0 issue "ca.example.net"`,
			`example.com TXT 300 "v=spf1 include:\"x\" -all"`, "sub.example.com NS 300 ns.example.net",
			"_sip._tcp.example.com SRV 300 1 2 5060 sip.example.com.", `n.example.com NAPTR 300 100 10 "S" "SIP+D2U" "" _sip._udp.example.com.`,
			`h.example.com HTTPS 300 1 . alpn="h2,h3"`, "h.example.com SVCB 300 1 svc.example.net. port=8443")
		r.WantLog("own name servers")
		r.Delete()
		r.Once()
		r.Want()
	})
}

func TestAliasOptions(t *testing.T) {
	const edge = "d111.cloudfront.net"
	for name, c := range map[string]struct {
		at, annotation string
		aliases        func(*plan.Aliases)
		want           []string
	}{
		"prefer CNAME":      {lb1, "ttl=300", func(a *plan.Aliases) { a.PreferCNAME = true }, []string{"www.example.com CNAME 300 " + lb1}},
		"asked despite it":  {lb1, "alias=A", func(a *plan.Aliases) { a.PreferCNAME = true }, []string{alias("A", lb1)}},
		"AAAA alone":        {lb1, "alias=AAAA", func(*plan.Aliases) {}, []string{alias("AAAA", lb1)}},
		"no alias possible": {"lb.example.net", "ttl=300", func(a *plan.Aliases) { a.PreferAlias = true }, []string{"www.example.com CNAME 300 lb.example.net"}},
		"CloudFront":        {edge, "alias=A", func(*plan.Aliases) {}, []string{"www.example.com A alias " + edge + " Z2FDTNDATAQYW2"}},
		"new region": {"x.elb.moon-1.amazonaws.com", "alias=A", func(a *plan.Aliases) { a.Zones["elb.moon-1.amazonaws.com"] = "ZMOON" },
			[]string{"www.example.com A alias x.elb.moon-1.amazonaws.com ZMOON evaluate-health"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				c.aliases(&r.Options.Plan.Aliases)
				r.Service("web", www, c.at, c.annotation)
				r.Once()
				r.WantRecords(c.want...)
			})
		})
	}
}

func TestSameZoneAliasFollowsItsTarget(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("front", "a.example.com", "m.example.com", "alias=true")
		r.Service("middle", "m.example.com", "z.example.com", "alias=true")
		r.Quiet()
		r.WantVerdicts("a.example.com front Pending", "m.example.com middle Pending")

		r.Service("back", "z.example.com", "192.0.2.1")
		r.Once()
		chain := []string{"a.example.com A alias m.example.com Z1 evaluate-health", "m.example.com A alias z.example.com Z1 evaluate-health", "z.example.com A 300 192.0.2.1"}
		r.WantRecords(chain...)

		r.Delete("back")
		r.Quiet()
		r.WantLog("the alias m.example.com points at it")

		r.Delete()
		r.Once()
		r.Want()
	})
}

func TestWeightedSiblingsShareOneTTL(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		weighted := func(name, at string, more ...string) {
			r.Service(name, www, at, append(more, "set-identifier="+name, "aws-weight=1")...)
		}
		weighted("a", "192.0.2.1", "ttl=300")
		weighted("b", "192.0.2.2", "ttl=300")
		r.Once()
		weighted("a", "192.0.2.1", "ttl=60")
		r.Quiet()
		r.WantVerdicts("www.example.com a Conflict", "www.example.com b Published")
		weighted("b", "192.0.2.2")
		r.Once()
		r.WantRecords("www.example.com A 60 192.0.2.1 [set=a weight=1]", "www.example.com A 60 192.0.2.2 [set=b weight=1]")

		r.Put("www.example.com A 60 192.0.2.3 [set=c weight=1]", "a-www.example.com TXT 300 <green c> [set=c weight=1]")
		weighted("a", "192.0.2.9", "ttl=30")
		r.Once()
		r.WantRecords("www.example.com A 60 192.0.2.9 [set=a weight=1]", "www.example.com A 60 192.0.2.2 [set=b weight=1]", "www.example.com A 60 192.0.2.3 [set=c weight=1]")
		r.WantLog(`belongs to owner "green"`)
	})
}

func TestWeightedCNAMEsChangeTypeTogether(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		point := func(a, b string) {
			r.Service("a", www, a, "set-identifier=a", "aws-weight=1")
			r.Service("b", www, b, "set-identifier=b", "aws-weight=1")
			r.Once()
		}
		point("a.example.net", "b.example.net")
		point("192.0.2.1", "b2.example.net")
		r.WantRecords("www.example.com CNAME 300 a.example.net [set=a weight=1]", "www.example.com CNAME 300 b2.example.net [set=b weight=1]")
		point("192.0.2.1", "192.0.2.2")
		r.WantRecords("www.example.com A 300 192.0.2.1 [set=a weight=1]", "www.example.com A 300 192.0.2.2 [set=b weight=1]")
	})
}

func TestRoutingPolicyChangesInOneBatch(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Service("a", www, "192.0.2.1")
		r.Once()
		r.Service("a", www, "192.0.2.1", "set-identifier=a", "aws-weight=1")
		r.Service("b", www, "192.0.2.2", "set-identifier=b", "aws-weight=2")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1 [set=a weight=1]", "a-www.example.com TXT 300 <prod a> [set=a weight=1]",
			"www.example.com A 300 192.0.2.2 [set=b weight=2]", "a-www.example.com TXT 300 <prod b> [set=b weight=2]")

		r.Service("a", www, "192.0.2.1", "set-identifier=a", "aws-region=eu-west-1")
		r.Quiet()
		r.WantVerdicts("www.example.com a Conflict kept", "www.example.com b Published")

		r.Service("b", www, "192.0.2.2", "set-identifier=b", "aws-region=us-east-1")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1 [set=a region=eu-west-1]", "a-www.example.com TXT 300 <prod a> [set=a region=eu-west-1]",
			"www.example.com A 300 192.0.2.2 [set=b region=us-east-1]", "a-www.example.com TXT 300 <prod b> [set=b region=us-east-1]")

		r.Put("www.example.com A 300 192.0.2.3 [set=c region=eu-north-1]", "a-www.example.com TXT 300 <green c> [set=c region=eu-north-1]")
		r.Delete("b")
		r.Service("a", www, "192.0.2.1")
		r.Options.Plan.Policy = plan.UpsertOnly
		r.Quiet()
		r.WantLog(`owner "green"`)
	})
}
