package endpoint_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]endpoint.Name{
		"\tOne.Example.com.\n": "one.example.com", "Bücher.example.com": "xn--bcher-kva.example.com", "*.faß.de": "*.xn--fa-hia.de",
		"_sip._tcp.example.com": "_sip._tcp.example.com", "例え。テスト": "xn--r8jz45g.xn--zckzah", "node-1": "node-1",
	} {
		if got, err := endpoint.ParseName(text); got != want || err != nil {
			t.Errorf("ParseName(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	for text, reason := range map[string]string{
		"": "empty label", "a..example.com": "empty label", "example.com..": "empty label", "https://example.com/": "':'",
		"a.*.example.com": "wildcard", "*": "wildcard", "192.0.2.1": "number", "a b.example.com": "' '", "\xff.example.com": "Punycode",
		strings.Repeat("a", 64) + ".com": "63", strings.Repeat("abcdefg.", 32) + "com": "253",
	} {
		if got, err := endpoint.ParseName(text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("ParseName(%q) = %q, %v; want an error about %s", text, got, err, reason)
		}
	}
}

func TestNamesSortAsRoute53ListsThem(t *testing.T) {
	names := []endpoint.Name{"", "example.com", "*.example.com", "a-b.example.com", "a.example.com", "x.a.example.com", "a0.example.com", "example.org"}
	for i, a := range names {
		for j, b := range names {
			if got := a.Compare(b); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("%q.Compare(%q) = %d", a, b, got)
			}
		}
	}
}

func TestParseValue(t *testing.T) {
	long := strings.Repeat("x", 255)
	for _, c := range []struct {
		recordType endpoint.Type
		text, want string // want is empty for an error
	}{
		{endpoint.A, " 192.0.2.1 ", "192.0.2.1"}, {endpoint.A, "192.0.2.300", ""}, {endpoint.A, "2001:db8::1", ""},
		{endpoint.AAAA, "2001:0DB8:0::1", "2001:db8::1"}, {endpoint.AAAA, "fe80::1%eth0", ""},
		{endpoint.CNAME, "Edge.Example.NET.", "edge.example.net"}, {endpoint.CNAME, "192.0.2.300", ""}, {endpoint.CNAME, "*.example.net", ""},
		{endpoint.MX, "010  MX.example.net.", "10 mx.example.net"}, {endpoint.MX, "0 .", "0 ."}, {endpoint.MX, "mx.example.net", ""},
		{endpoint.SRV, "1 2 443 a.example.com", "1 2 443 a.example.com."}, {endpoint.SRV, "1 2 70000 a.example.com", ""},
		{endpoint.TXT, `say "hi" \ é`, `"say \"hi\" \\ \303\251"`}, {endpoint.TXT, `"a"   "b\052"`, `"a" "b*"`}, {endpoint.TXT, "", `""`},
		{endpoint.TXT, long + "y", `"` + long + `" "y"`}, {endpoint.TXT, `"` + long + `y"`, `"` + long + `" "y"`}, {endpoint.TXT, strings.Repeat(long, 16), ""},
		{endpoint.CAA, `0 issue "ca.example.net"`, `0 issue "ca.example.net"`}, {endpoint.CAA, "issue", ""},
		{endpoint.HTTPS, `1 . alpn="h2"`, `1 . alpn="h2"`}, {endpoint.HTTPS, "1 . alpn=h2\nevil. A 192.0.2.1", ""},
	} {
		if got, err := endpoint.ParseValue(c.recordType, c.text); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("ParseValue(%s, %q) = %q, %v; want %q", c.recordType, c.text, got, err, c.want)
		}
	}
}

func TestRecordSetsCompareByMeaning(t *testing.T) {
	for _, c := range []struct {
		recordType endpoint.Type
		a, b       string
		equal      bool
	}{
		{endpoint.A, "192.0.2.1|192.0.2.2", "192.0.2.2|192.0.2.1", true}, {endpoint.A, "192.0.2.1|192.0.2.2", "192.0.2.1", false},
		{endpoint.AAAA, "2001:db8::1", "2001:0db8:0:0:0:0:0:1", true}, {endpoint.CNAME, "a.example.net", "A.example.NET.", true},
		{endpoint.TXT, `"a*"`, `"a\052"`, true}, {endpoint.TXT, `"a"`, `"A"`, false}, {endpoint.TXT, `"a" "b"`, `"ab"`, false},
		{endpoint.HTTPS, `1 A.example.net. port=1 alpn="h2"`, "1 a.example.net alpn=h2 port=1", true}, {endpoint.HTTPS, "1 . alpn=h2", "1 . alpn=h3", false},
	} {
		a := endpoint.RecordSet{Type: c.recordType, Values: strings.Split(c.a, "|")}
		b := endpoint.RecordSet{Type: c.recordType, Values: strings.Split(c.b, "|")}
		if a.Equal(&b) != c.equal {
			t.Errorf("%s: Equal(%s, %s) is not %t", c.recordType, c.a, c.b, c.equal)
		}
	}
}

func TestDomainFilter(t *testing.T) {
	domains := func(texts ...string) (parsed []endpoint.Domain) {
		for _, text := range texts {
			domain, err := endpoint.ParseDomain(text)
			if err != nil {
				t.Fatal(err)
			}
			parsed = append(parsed, domain)
		}
		return parsed
	}
	names := []endpoint.Name{"x.com", "a.x.com", "b.a.x.com", "notx.com", "xn--bcher-kva.org"}
	for _, c := range []struct {
		filter endpoint.DomainFilter
		want   []endpoint.Name
	}{
		{endpoint.DomainFilter{}, names},
		{endpoint.DomainFilter{Include: domains(" X.com. ")}, names[:3]},
		{endpoint.DomainFilter{Include: domains(".x.com")}, names[1:3]},
		{endpoint.DomainFilter{Include: domains("x.com"), Exclude: domains("a.x.com")}, names[:1]},
		{endpoint.DomainFilter{Include: domains("bücher.org")}, names[4:]},
		{endpoint.DomainFilter{Include: domains("x.com"), IncludeRegexp: regexp.MustCompile("ü")}, names[4:]},
		{endpoint.DomainFilter{Exclude: domains("org"), ExcludeRegexp: regexp.MustCompile(`com$`)}, names[4:]},
	} {
		if got := slices.DeleteFunc(slices.Clone(names), func(n endpoint.Name) bool { return !c.filter.Match(n) }); !slices.Equal(got, c.want) {
			t.Errorf("%+v admits %q, want %q", c.filter, got, c.want)
		}
	}
	filter := endpoint.DomainFilter{Include: domains("a.x.com")}
	if filter.Match("x.com") || !filter.MatchParent("x.com") || filter.MatchParent("notx.com") {
		t.Error("a parent zone must pass MatchParent alone")
	}
}

func TestAliasZones(t *testing.T) {
	zones := endpoint.DefaultAliasZones()
	for target, want := range map[endpoint.Name]string{
		"a-1.elb.us-east-1.amazonaws.com": "Z26RNL4JYFTOTI", "dualstack.a-1.us-east-1.elb.amazonaws.com": "Z35SXDOTRQ7X7K",
		"d1.cloudfront.net": endpoint.CloudFrontZoneID, "a1.awsglobalaccelerator.com": endpoint.AcceleratorZoneID, "a.notcloudfront.net": "",
	} {
		if got := zones.Lookup(target); got != want {
			t.Errorf("Lookup(%s) = %q, want %q", target, got, want)
		}
	}
}

func FuzzParseName(f *testing.F) {
	for _, seed := range []string{"www.example.com", " *.Bücher.example. ", "a..b", "xn--.com"} {
		f.Add(seed)
	}
	valid := regexp.MustCompile(`^(\*\.)?([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}$`)
	f.Fuzz(func(t *testing.T, text string) {
		name, err := endpoint.ParseName(text)
		if err != nil {
			return
		}
		if again, err := endpoint.ParseName(string(name)); again != name || err != nil || !valid.MatchString(string(name)) {
			t.Fatalf("%q gives %q, and that %q, %v", text, name, again, err)
		}
	})
}

func FuzzQuoteTXT(f *testing.F) {
	for _, seed := range []string{"", `a "b" \ c`, "\x00\xff", `\052`, strings.Repeat(`"`, 300)} {
		f.Add(seed)
	}
	valid := regexp.MustCompile(`^("(\\[0-3][0-7]{2}|\\["\\]|[ !#-\[\]-~]){0,255}"( |$))+$`)
	f.Fuzz(func(t *testing.T, text string) {
		quoted := endpoint.QuoteTXT(text)
		if back, ok := endpoint.UnquoteTXT(quoted); back != text || !ok || !valid.MatchString(quoted) {
			t.Fatalf("%q is quoted as %s, which reads as %q", text, quoted, back)
		}
	})
}

func FuzzParseValue(f *testing.F) {
	for i, seed := range []string{"192.0.2.1", "::1", `0 issue "a"`, "a.example", "1 . alpn=h2", "1 a.example", `1 1 "S" "x" "" .`, "a.example", "1 1 1 .", "0 a.", `"a" "\1"`} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		recordType := endpoint.Types()[int(index)%len(endpoint.Types())]
		value, err := endpoint.ParseValue(recordType, text)
		if err != nil {
			return
		}
		if again, err := endpoint.ParseValue(recordType, value); again != value || err != nil {
			t.Fatalf("%s %q gives %q, and that %q, %v", recordType, text, value, again, err)
		}
	})
}
