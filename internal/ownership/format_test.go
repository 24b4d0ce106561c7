package ownership

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	testKey = "0123456789abcdef0123456789abcdef"
	// sealedByExternalDNS is a marker that external-dns v0.22.0 wrote with testKey.
	sealedByExternalDNS = "fBjdEmi/U//dVf2Dy+eKH4zUEYy8jy8duR988USnv7BMWaNEXQMklrGuXj0bky8LytY8BeZxey14zw7s2FWdcxm39OsCIyLCJUv0XNxkve5pq1mxgQ2i+EMHDBFVRBb2/uLNgLynyRKYeHdXHnUsv/D0bC8ZQzQ="
)

func testFormat(t *testing.T, opts Options) *Format {
	t.Helper()
	opts.OwnerID, opts.AESKey = "prod", testKey
	format, err := NewFormat(opts)
	if err != nil {
		t.Fatal(err)
	}
	return format
}

// external-dns can delete an encrypted marker only if compressing its text gives the same bytes.
func TestCompressionIsExternalDNSs(t *testing.T) {
	s := testFormat(t, Options{}).sealer
	text, ok := s.open(sealedByExternalDNS)
	if !ok || text != "heritage=external-dns,external-dns/owner=prod,external-dns/resource=service/default/web" {
		t.Fatalf("the marker reads %q", text)
	}
	raw, _ := base64.StdEncoding.DecodeString(sealedByExternalDNS)
	theirs, _ := s.aead.Open(nil, nil, raw, nil)
	for range 2 {
		if ours := s.compress(text); !slices.Equal(ours, theirs) {
			t.Fatalf("got %x, want %x", ours, theirs)
		}
	}
}

func TestDecompressionIsBounded(t *testing.T) {
	s := testFormat(t, Options{}).sealer
	for size, want := range map[int]bool{maxPlaintext: true, maxPlaintext + 1: false} {
		if _, ok := s.open(s.seal(strings.Repeat("x", size))); ok != want {
			t.Errorf("%d bytes: opened is %t", size, ok)
		}
	}
}

func FuzzMarkerRoundTrip(f *testing.F) {
	f.Add("www", "blue", "team", "x,external-dns/owner=x", "", false, false)
	f.Add("*", `a,"b"`, "owner", "x", "%{record_type}.", true, true)
	f.Add("a-b", "", "k=v", `\"`, "txt-", true, false)
	f.Fuzz(func(t *testing.T, label, id, key, value, prefix string, encrypt, own bool) {
		name, err := endpoint.ParseName(label + ".example.com")
		if _, badPrefix := newNaming(Options{Prefix: prefix}); err != nil || badPrefix != nil || len(key+value) > 4000 {
			return
		}
		c, zone := testFormat(t, Options{Prefix: prefix, Encrypt: encrypt}), endpoint.Zone{Name: "example.com"}
		record := &endpoint.RecordSet{Name: name, Type: endpoint.A, Routing: &endpoint.Routing{SetIdentifier: id}}
		form, set := endpoint.ExternalDNSForm, endpoint.RecordSet{Name: c.markerName(name, endpoint.A), Type: endpoint.TXT, Routing: record.Routing}
		if own {
			form, set.Name, set.Routing = endpoint.ZonekeelForm, c.ownName(zone.Name, record), nil
		}
		set.Values = []string{c.value(form, endpoint.RecordChange{Edit: endpoint.Edit{New: record}, Resource: "service/a/b"}, []endpoint.Label{{Key: key, Value: value}})}
		found := c.markers(zone.Name, &set)
		if len(found) != 1 || found[0].Owner != "prod" || found[0].Resource != "service/a/b" || found[0].SetIdentifier != id || !reads(found[0], name, endpoint.A) {
			t.Fatalf("%s reads as %+v", &set, found)
		}
	})
}

func FuzzReadMarker(f *testing.F) {
	f.Add("a-www", `"heritage=external-dns,external-dns/owner=prod"`, "")
	f.Add("a-www-x", `"`+sealedByExternalDNS+`"`, "-x")
	f.Add("_zonekeel-0", `"heritage=zonekeel,name=example.org,type=A,set=%,sealed=x"`, ".x")
	f.Fuzz(func(t *testing.T, label, value, suffix string) {
		if _, err := newNaming(Options{Suffix: suffix}); err != nil {
			return
		}
		c := testFormat(t, Options{Suffix: suffix, WildcardReplacement: "any"})
		set := endpoint.RecordSet{Name: endpoint.Name(label + ".example.com"), Type: endpoint.TXT, Values: []string{value}}
		for _, m := range c.markers("example.com", &set) {
			for _, reading := range m.Readings {
				byName := m.Form == endpoint.ExternalDNSForm && !reading.Name.IsWildcard()
				if !reading.Name.In("example.com") || byName && c.markerName(reading.Name, reading.Type) != set.Name {
					t.Fatalf("%s reads as the marker of %+v", &set, reading)
				}
			}
		}
	})
}

func TestMarkerThatCausesAPanicIsAnUnknownOwners(t *testing.T) {
	c := testFormat(t, Options{})
	c.sealer.aead = nil
	set := &endpoint.RecordSet{Name: "a-www.example.com", Type: endpoint.TXT, Values: []string{endpoint.QuoteTXT(sealedByExternalDNS)}}
	markers := c.markers("example.com", set)
	if len(markers) != 1 || !strings.Contains(markers[0].Owner, "nil pointer") || !reads(markers[0], "www.example.com", endpoint.A) {
		t.Errorf("got %+v", markers)
	}
}
