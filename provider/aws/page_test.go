package aws

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/provider"
)

// replying answers every request with one body, and opens no connection.
type replying struct{ body io.Reader }

func (r replying) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(r.body)}, nil
}

func clientOf(server sdk.HTTPClient) *route53.Client {
	return route53.New(route53.Options{
		Region: defaultRegion, BaseEndpoint: new(emulator.Endpoint), HTTPClient: server, Retryer: sdk.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
	})
}

func firstPage() *route53.ListResourceRecordSetsInput {
	return &route53.ListResourceRecordSetsInput{HostedZoneId: new("Z1")}
}

func withShortcut(tb testing.TB, body []byte) (provider.Page, error) {
	return listPage(tb.Context(), clientOf(replying{bytes.NewReader(body)}), firstPage())
}

func withSDKAlone(tb testing.TB, body []byte) (provider.Page, error) {
	output, err := clientOf(replying{bytes.NewReader(body)}).ListResourceRecordSets(tb.Context(), firstPage())
	if err != nil {
		return provider.Page{}, err
	}
	return decodePage(output)
}

func expectAgreement(t *testing.T, body []byte) {
	t.Helper()
	want, wantErr := withSDKAlone(t, body)
	got, gotErr := withShortcut(t, body)
	if diff := cmp.Diff(want, got); diff != "" || fmt.Sprint(wantErr) != fmt.Sprint(gotErr) {
		t.Fatalf("%q\nthe SDK's error is %v and ours is %v (-SDK +ours):\n%s", body, wantErr, gotErr, diff)
	}
}

func listingOf(sets ...string) string {
	return `<?xml version="1.0"?>` + "\n" +
		`<ListResourceRecordSetsResponse xmlns="https://route53.amazonaws.com/doc/2013-04-01/"><ResourceRecordSets><ResourceRecordSet>` +
		strings.Join(sets, "</ResourceRecordSet>\n<ResourceRecordSet>") +
		`</ResourceRecordSet></ResourceRecordSets><IsTruncated>true</IsTruncated><NextRecordName>z.x.com.</NextRecordName>` +
		`<NextRecordType>A</NextRecordType><NextRecordIdentifier>b</NextRecordIdentifier><MaxItems>300</MaxItems></ListResourceRecordSetsResponse>`
}

func textSet(name, value string) string {
	return "<Name>" + name + "</Name><Type>TXT</Type><TTL>300</TTL>" +
		"<ResourceRecords><ResourceRecord><Value>" + value + "</Value></ResourceRecord></ResourceRecords>"
}

func aliasSet(name, recordType string) string {
	return "<Name>" + name + "</Name><Type>" + recordType + "</Type><AliasTarget><HostedZoneId>Z26RNL4JYFTOTI</HostedZoneId>" +
		"<DNSName>" + name + "elb.us-east-1.amazonaws.com.</DNSName><EvaluateTargetHealth>true</EvaluateTargetHealth></AliasTarget>"
}

// everyElement has all that scanPage knows.
var everyElement = listingOf(
	aliasSet(`\052.x.com.`, "A")+"<SetIdentifier>a</SetIdentifier><Weight>0</Weight><HealthCheckId>h</HealthCheckId>",
	textSet("t.x.com.", "&quot;&amp;&lt;&gt;&apos;&#39;&#34;"),
	"<Region>eu-west-1</Region>", "<Failover>PRIMARY</Failover>", "<MultiValueAnswer>true</MultiValueAnswer>",
)

// replies says of each reply whether scanPage takes it.
var replies = map[string]struct {
	body  string
	taken bool
}{
	"every element":      {everyElement, true},
	"indented":           {strings.ReplaceAll(everyElement, "><", ">\r\n\t <"), true},
	"empty text":         {listingOf(textSet("", "")), true},
	"spaces in a text":   {listingOf(textSet("a.", " a  b ")), true},
	"escaped entity":     {listingOf(textSet("a.", "&amp;quot;")), true},
	"repeated elements":  {listingOf(textSet("a.", "1") + textSet("b.", "2") + aliasSet("c.", "A") + "<AliasTarget></AliasTarget>"), true},
	"nothing carried on": {listingOf(aliasSet("a.", "A"), "<AliasTarget></AliasTarget>", textSet("b.", "1"), "<ResourceRecords></ResourceRecords>"), true},
	"other entity":       {listingOf(textSet("a.", "&#x41;")), false},
	"unknown entity":     {listingOf(textSet("a.", "&nbsp;")), false},
	"line end in a text": {listingOf(textSet("a.", "a\r\nb")), false},
	"not ASCII":          {listingOf(textSet("a.", "é")), false},
	"not UTF-8":          {listingOf(textSet("a.", "\xff")), false},
	"CDATA":              {listingOf(textSet("a.", "<![CDATA[<]]>")), false},
	"end of CDATA":       {listingOf(textSet("a.", "]]>")), false},
	"comment":            {listingOf("<!-- <Name>a.</Name> -->"), false},
	"attribute":          {listingOf(`<Name id="1">a.</Name>`), false},
	"short empty tag":    {listingOf("<Name/>"), false},
	"other case":         {listingOf("<NAME>a.</NAME>"), false},
	"unknown element":    {listingOf("<New><Name>a.</Name></New>"), false},
	"rare policy":        {listingOf("<GeoLocation><CountryCode>US</CountryCode></GeoLocation>"), false},
	"wrong end tag":      {listingOf("<Name>a.</Type>"), false},
	"bad number":         {listingOf("<TTL>1h</TTL>"), false},
	"bad truth":          {listingOf("<MultiValueAnswer>yes</MultiValueAnswer>"), false},
	"no next name":       {strings.Replace(everyElement, "z.x.com.", "", 1), false},
	"other encoding":     {strings.Replace(everyElement, `"1.0"`, `"1.0" encoding="latin1"`, 1), false},
}

func TestShortcutAgreesWithTheSDK(t *testing.T) {
	for name, reply := range replies {
		t.Run(name, func(t *testing.T) {
			expectAgreement(t, []byte(reply.body))
			if _, taken := scanPage([]byte(reply.body)); taken != reply.taken {
				t.Errorf("the reply was taken: %v, want %v", taken, reply.taken)
			}
		})
	}
}

func TestShortcutAgreesWithTheSDKIfAByteIsMissing(t *testing.T) {
	for i := range len(everyElement) {
		expectAgreement(t, []byte(everyElement[:i]+everyElement[i+1:]))
	}
}

func TestReplyThatBreaksOffIsAnError(t *testing.T) {
	for length := range len(everyElement) {
		if page, err := withShortcut(t, []byte(everyElement[:length])); err == nil {
			t.Fatalf("the first %d bytes read as %v", length, page)
		}
	}
	broken := io.MultiReader(strings.NewReader(everyElement[:200]), iotest.ErrReader(io.ErrUnexpectedEOF))
	_, err := listPage(t.Context(), clientOf(replying{broken}), firstPage())
	if failure := classify(err, request{}, sdk.Credentials{}); failure == nil || failure.class != transient {
		t.Errorf("got %v, want an error that is worth another attempt", failure)
	}
}

func TestShortcutTakesTheEmulatorsReply(t *testing.T) {
	server := emulator.New(emulator.Options{})
	zone := server.AddZone(emulator.ZoneConfig{ID: "Z1", Name: "x.com"})
	if err := zone.Seed("a.x.com A alias lb.y.com ZLB\n" + `t.x.com TXT 60 "a<b"`); err != nil {
		t.Fatal(err)
	}
	shortcut := &pageShortcut{body: new(bytes.Buffer)}
	output, err := clientOf(server.Client()).ListResourceRecordSets(t.Context(), firstPage(), route53.WithAPIOptions(shortcut.install))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(zone.Sets(), shortcut.page.Sets); diff != "" || len(output.ResourceRecordSets) > 0 {
		t.Errorf("the SDK decoded %d sets, want none (-zone +shortcut):\n%s", len(output.ResourceRecordSets), diff)
	}
}

func FuzzShortcutAgreesWithTheSDK(f *testing.F) {
	for _, reply := range replies {
		f.Add([]byte(reply.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		// A reply that is declined goes to the SDK unchanged.
		if _, taken := scanPage(body); taken {
			expectAgreement(t, body)
		}
	})
}

// BenchmarkDecoding makes a whole call, for a page of aliases and markers, and for a single name.
func BenchmarkDecoding(b *testing.B) {
	for _, size := range []int{fullPage, 3} {
		var sets []string
		for i := range size / 3 {
			name := fmt.Sprintf("app-%d.example.com.", i)
			marker := "&quot;heritage=external-dns,external-dns/owner=prod,external-dns/resource=service/default/" + name + "&quot;"
			sets = append(sets, aliasSet(name, "A"), aliasSet(name, "AAAA"), textSet("a-"+name, marker))
		}
		body := []byte(listingOf(sets...))
		for name, decode := range map[string]func(testing.TB, []byte) (provider.Page, error){"SDK": withSDKAlone, "shortcut": withShortcut} {
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if page, err := decode(b, body); err != nil || len(page.Sets) != size {
						b.Fatalf("got %d sets and %v", len(page.Sets), err)
					}
				}
			})
		}
	}
}
