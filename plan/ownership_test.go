package plan_test

import (
	"slices"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

func TestOthersRecordsStay(t *testing.T) {
	for name, c := range map[string]struct {
		zone    []string
		outcome string
	}{
		"hand-made":              {[]string{"www.example.com A 60 203.0.113.1"}, "Unowned"},
		"hand-made other family": {[]string{"www.example.com AAAA 60 2001:db8::1"}, "Unowned"},
		"another owner's":        {[]string{"www.example.com A 300 203.0.113.1", "a-www.example.com TXT 300 <staging web>"}, "OwnedByOther"},
		"another owner's orphan": {[]string{"a-www.example.com TXT 300 <staging web>"}, "OwnedByOther"},
		"typed marker outranks":  {[]string{"www.example.com A 300 203.0.113.1", "a-www.example.com TXT 300 <staging web>", "www.example.com TXT 300 <prod web>"}, "OwnedByOther"},
		"marker of another type": {[]string{"www.example.com A 300 203.0.113.1", "cname-www.example.com TXT 300 <prod web>"}, "Unowned"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Put(c.zone...)
				r.Service("web", www, "192.0.2.1")
				r.Quiet()
				r.WantVerdicts("www.example.com web " + c.outcome)
				r.Delete()
				r.Quiet()
			})
		})
	}
}

func TestOwnershipIsPerZone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		hand := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "example.com", Private: true}, "www.example.com A 300 10.0.0.9")
		r.Service("web", www, "192.0.2.1", "zonekeel.io/zone-type=public")
		r.Once()
		r.WantRecords("www.example.com A 300 192.0.2.1")
		r.Delete()
		r.Once()
		r.Want()
		r.WantIn(hand, "www.example.com A 300 10.0.0.9")
	})
}

// Each zone is as some release of external-dns left it.
func TestTakeover(t *testing.T) {
	const dualStack = `"heritage=external-dns,external-dns/dualstack=true,external-dns/owner=prod,external-dns/resource=service/default/web"`
	for name, c := range map[string]struct {
		at, nextAt string
		zone, next []string
	}{
		"v0.21 alias": {lb1, lb2,
			[]string{alias("A", lb1), alias("AAAA", lb1), "cname-www.example.com TXT 300 <prod web>", "aaaa-www.example.com TXT 300 <prod web>"},
			[]string{alias("A", lb2), alias("AAAA", lb2), "cname-www.example.com TXT 300 <prod web>", "aaaa-www.example.com TXT 300 <prod web>"}},
		"v0.14 alias gains no AAAA": {lb1, lb2,
			[]string{alias("A", lb1), "cname-www.example.com TXT 300 <prod web>", "www.example.com TXT 300 <prod web>"},
			[]string{alias("A", lb2), "cname-www.example.com TXT 300 <prod web>", "www.example.com TXT 300 <prod web>"}},
		"v0.14 dual stack": {lb1, lb2,
			[]string{alias("A", lb1), alias("AAAA", lb1), "cname-www.example.com TXT 300 " + dualStack},
			[]string{alias("A", lb2), alias("AAAA", lb2), "cname-www.example.com TXT 300 " + dualStack}},
		"v0.14 bare marker makes way for a CNAME": {"192.0.2.1", "lb.example.net",
			[]string{"www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>", "www.example.com TXT 300 <prod web>"},
			[]string{"www.example.com CNAME 300 lb.example.net", "cname-www.example.com TXT 300 <prod web>"}},
		"v0.11 marker gains its resource": {"192.0.2.1", "192.0.2.2",
			[]string{"www.example.com A 300 192.0.2.1", "www.example.com TXT 60 <prod>"},
			[]string{"www.example.com A 300 192.0.2.2", "www.example.com TXT 60 <prod web>"}},
		"other spellings": {"2001:db8::1", "2001:db8::2",
			[]string{"www.example.com AAAA 300 2001:0DB8:0:0:0:0:0:1", "aaaa-www.example.com TXT 300 <prod web>"},
			[]string{"www.example.com AAAA 300 2001:db8::2", "aaaa-www.example.com TXT 300 <prod web>"}},
		"dotted CNAME": {"edge.example.net", "other.example.net",
			[]string{"www.example.com CNAME 300 Edge.Example.NET.", "cname-www.example.com TXT 300 <prod web>"},
			[]string{"www.example.com CNAME 300 other.example.net", "cname-www.example.com TXT 300 <prod web>"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Put(c.zone...)
				r.Service("web", www, c.at)
				r.Quiet()
				r.WantVerdicts("www.example.com web Published")
				r.Service("web", www, c.nextAt)
				r.Once()
				r.Want(c.next...)
				r.Delete()
				r.Once()
				r.Want()
			})
		})
	}
}

func TestRivalGetsNoHalfOfAnAliasWhoseOtherMarkerNamesNoObject(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		zone := []string{alias("A", lb1), alias("AAAA", lb1), "a-www.example.com TXT 300 <prod web>", "aaaa-www.example.com TXT 300 <prod>"}
		r.Put(zone...)
		r.Service("web", "other.example.com", lb1, "zonekeel.io/paused=true")
		r.Service("rival", www, lb2)
		r.Once()
		r.Want(zone...)
	})
}

func TestDualStackMarkerStaysWithTheHolderOfItsOwnRecord(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const dualStack = `a-www.example.com TXT 300 "heritage=external-dns,external-dns/dualstack=true,` +
			`external-dns/owner=prod,external-dns/resource=service/default/web"`
		r.Put(alias("A", lb1), alias("AAAA", lb1), dualStack, "aaaa-www.example.com TXT 300 <prod gone>")
		r.Service("web", "other.example.com", lb1, "zonekeel.io/paused=true")
		r.Service("rival", www, lb2)
		r.Once()
		r.Want(alias("A", lb1), alias("AAAA", lb2), dualStack, "aaaa-www.example.com TXT 300 <prod rival>")
	})
}

func TestOldAliasGainsItsTwinWhenAsked(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put(alias("A", lb1), "cname-www.example.com TXT 300 <prod web>")
		r.Service("web", www, lb1, "alias=true")
		r.Once()
		r.WantRecords(alias("A", lb1), alias("AAAA", lb1))
	})
}

func TestUnownedTwinDoesNotStopTheAlias(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put(alias("A", lb1), alias("AAAA", lb1), "a-www.example.com TXT 300 <prod web>")
		r.Service("web", www, lb2)
		r.Once()
		r.WantRecords(alias("A", lb2), alias("AAAA", lb1))
		r.WantVerdicts("www.example.com web Unowned")
	})
}

func TestBareMarkerLeavesOthersValuesAndRecords(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.Put("example.com A 300 192.0.2.1", "example.com MX 300 10 mx.example.net", `example.com TXT 60 "v=spf1 -all", <prod web>`)
		r.Once()
		r.Want("example.com MX 300 10 mx.example.net", `example.com TXT 60 "v=spf1 -all"`)
	})
}

func TestTXTRecordTakesThePlaceOfABareMarker(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Options.Plan.Types = endpoint.Types()
		r.Put("www.example.com A 300 192.0.2.1", "www.example.com TXT 300 <prod web>")
		r.Service("web", www, "192.0.2.1")
		r.DNSEndpoint("note", "{dnsName: www.example.com, recordType: TXT, targets: [hello]}")
		r.Once()
		r.Want("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>",
			`www.example.com TXT 300 "hello"`, "txt-www.example.com TXT 300 <prod crd/default/note>")
	})
}

func TestAmbiguousMarkers(t *testing.T) {
	const handMade = "b.example.com A 300 203.0.113.1"
	t.Run("the resource asks for one", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Put(handMade, "a-b.example.com A 300 192.0.2.1", "a-b.example.com TXT 300 <prod web>")
			r.Service("web", "a-b.example.com", "192.0.2.2")
			r.Once()
			r.WantRecords(handMade, "a-b.example.com A 300 192.0.2.2")
			r.Zone.Drop("a-b.example.com", endpoint.A, "")
			r.Once()
			r.WantRecords(handMade, "a-b.example.com A 300 192.0.2.2")
		})
	})
	t.Run("the resource asks for a name that another owner has marked in our form", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Put("a-b.example.com A 300 192.0.2.1", "a-b.example.com TXT 300 <prod web>")
			green := r.Peer("green")
			green.Service("web", "b.example.com", "203.0.113.1")
			green.Once()
			r.Service("web", "b.example.com", "192.0.2.1")
			r.Once()
			r.WantRecords("b.example.com A 300 203.0.113.1")
			r.WantVerdicts("b.example.com web OwnedByOther")
			green.Quiet()
		})
	})
	t.Run("nothing settles it", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Put(handMade, "a-b.example.com A 300 192.0.2.1", "a-b.example.com TXT 300 <prod web>")
			r.Quiet()
			r.Put("a-a-b.example.com TXT 300 <prod web>")
			r.Once()
			r.Want(handMade)
		})
	})
	t.Run("we write none beside a hand-made record", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Put(handMade)
			r.Registry.WildcardReplacement = "b"
			r.Service("web", "*.example.com", "192.0.2.1")
			r.Once()
			r.Service("web", "b.example.com", "192.0.2.1")
			r.Once()
			r.Want(handMade)
		})
	})
	t.Run("another marker rules one out", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Service("one", "b.example.com", "192.0.2.1")
			r.Service("two", "a-b.example.com", "192.0.2.2")
			r.Once()
			r.Delete("one")
			r.Once()
			r.Want("a-b.example.com A 300 192.0.2.2", "a-a-b.example.com TXT 300 <prod two>")
		})
	})
	t.Run("another marker rules out only some of its records", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Put("a-b.example.com A 300 203.0.113.1", "b.example.com A alias "+lb1+" Z26RNL4JYFTOTI", "b.example.com AAAA alias "+lb1+" Z26RNL4JYFTOTI",
				`a-b.example.com TXT 300 "heritage=external-dns,external-dns/dualstack=true,external-dns/owner=prod"`, "aaaa-b.example.com TXT 300 <staging web>")
			r.Quiet()
		})
	})
	t.Run("the resource asks for both", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			for _, at := range []string{"192.0.2.1", "192.0.2.2"} {
				r.Service("web", "b.example.com,a-b.example.com", at)
				r.Once()
				r.WantRecords("b.example.com A 300 "+at, "a-b.example.com A 300 "+at)
			}
		})
	})
	t.Run("a wildcard's replacement is a name too", func(t *testing.T) {
		rig.Run(t, func(r *rig.Rig) {
			r.Registry.WildcardReplacement = "any"
			r.Service("star", "*.example.com", "192.0.2.1")
			r.Service("any", "any.example.com", "192.0.2.2")
			r.Once()
			r.Delete("star")
			r.Once()
			r.WantRecords("any.example.com A 300 192.0.2.2")
			r.Delete()
			r.Once()
			r.Want()
		})
	})
}

func TestApexMarkerInTheParentZone(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const marker = "a-dev.example.com TXT 300 <prod web>"
		r.Put(marker)
		child := r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "dev.example.com"}, "dev.example.com A 300 192.0.2.1")
		r.Service("web", "dev.example.com", "192.0.2.1")
		r.Quiet()
		r.WantVerdicts("dev.example.com web Published")

		r.Service("web", "dev.example.com", "192.0.2.2")
		r.Once()
		r.Want(marker)
		if !slices.Contains(child.Lines(), "dev.example.com A 300 192.0.2.2") {
			t.Fatalf("the child zone holds %q", child.Lines())
		}

		r.Delete()
		child.Deny(emulator.Denial{Writes: true})
		if r.TryOnce() == nil {
			t.Error("the denied delete is no error")
		}
		r.Want(marker)
		child.Deny(emulator.Denial{})
		r.Once()
		r.Want()
		r.WantIn(child)
	})
}

func TestOrphanMarkers(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		stay := []string{"a-theirs.example.com TXT 300 <staging gone>", "mx-mail.example.com TXT 300 <prod gone>",
			"a-sub.example.com TXT 300 <prod gone>", "sub.example.com NS 300 ns.example.net"}
		r.Put(stay...)
		r.Put("a-www.example.com TXT 300 <prod old>", "a-gone.example.com TXT 300 <prod gone>", "gone.example.com TXT 300 <prod gone>")
		r.Options.Plan.Policy = plan.UpsertOnly
		r.Quiet()
		r.Options.Plan.Policy = plan.Sync
		r.Service("web", www, "192.0.2.1")
		r.Once()
		r.Want(append(stay, "www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>")...)
	})
}

func TestOrphanIsReadAgainBeforeItGoes(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put("a-www.example.com TXT 300 <prod web>")
		r.Options.Plan.Domains.Include = []endpoint.Domain{{Name: "example.com"}}
		r.AWS.OnRequest(func(req emulator.Request) emulator.Fault {
			if req.Start != "" {
				r.Put("www.example.com CNAME 300 lb.example.net")
			}
			return emulator.NoFault
		})
		r.Quiet()
	})
}

func TestForgottenPrefixCostsNoMarker(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Registry.Prefix = "txt."
		r.Service("web", www, "192.0.2.1")
		r.Once()
		r.Registry.Prefix = ""
		r.Quiet()
		r.WantVerdicts("www.example.com web Unowned")
	})
}
