package emulator

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// listing returns a page as "name/type/identifier" words, and then ">" and the next position.
func listing(t *testing.T, s *Server, query string) string {
	t.Helper()
	status, text := get(t, s, "hostedzone/Z1/rrset?"+query)
	var page xmlPage
	if err := xml.Unmarshal([]byte(text), &page); err != nil {
		t.Fatal(status, text, err)
	}
	var words []string
	for _, x := range page.Sets {
		r, _ := x.routing()
		words = append(words, fmt.Sprintf("%s/%s/%s", x.Name, x.Type, r.SetIdentifier))
	}
	if page.IsTruncated {
		words = append(words, fmt.Sprintf(">%s/%s/%s", page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier))
	}
	return strings.ReplaceAll(strings.Join(words, " "), ".x.com.", "")
}

func TestListing(t *testing.T) {
	const seed = weighted + `
		a.x.com TXT 60 "t"
		a0.x.com A 60 1.1.1.1
		x.a.x.com A 60 1.1.1.1
		a-b.x.com A 60 1.1.1.1
		*.x.com A 60 1.1.1.1
		0.x.com A 60 1.1.1.1`
	s, _ := newZone(t, Options{}, seed)
	for query, want := range map[string]string{
		"":                                  `x.com./NS/ x.com./SOA/ 0/A/ \052/A/ a-b/A/ a/A/b a/A/g a/TXT/ x.a/A/ a0/A/`,
		"name=A.x.com&maxitems=1":           "a/A/b >a/A/g",
		"name=a.x.com.&type=A&identifier=g": "a/A/g a/TXT/ x.a/A/ a0/A/",
		"name=a.x.com&type=MX&maxitems=1":   "a/TXT/ >x.a/A/",
		"name=y.a.x.com&type=TXT":           "a0/A/",
		"name=*.x.com&maxitems=1":           `\052/A/ >a-b/A/`,
		"name=z.x.com":                      "",
	} {
		if got := listing(t, s, query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	for _, query := range []string{"type=A", "name=a.x.com&identifier=b", "maxitems=0", "name=a..x.com"} {
		expect(t, 400, "InvalidInput")(get(t, s, "hostedzone/Z1/rrset?"+query))
	}
	s, _ = newZone(t, Options{SortUnescaped: true}, seed)
	if got := listing(t, s, "name=*.x.com&maxitems=1"); got != `\052/A/ >0/A/` {
		t.Errorf("unescaped order: %s", got)
	}
	s, _ = newZone(t, Options{}, many(400, "%03d.x.com A 60 1.1.1.1"))
	if got := listing(t, s, "maxitems=1000"); !strings.HasSuffix(got, ">298/A/") {
		t.Errorf("a page is not 300 sets: %s", got)
	}
}

func TestZonesTagsAndIdentity(t *testing.T) {
	s, z := newZone(t, Options{}, plainA)
	z.SetTags(map[string]string{"team": "dns"})
	s.AddKey("other", "222222222222")
	s.AddZone(ZoneConfig{ID: "Z2", Name: "y.com", Account: "222222222222"})
	tags := func(ids string) (int, string) {
		return ask(t, s, "key", http.MethodPost, apiVersion+"tags/hostedzone", "<R><ResourceIds>"+ids+"</ResourceIds></R>")
	}
	expect(t, 200, "<ResourceRecordSetCount>3</ResourceRecordSetCount></HostedZone></HostedZones>")(get(t, s, "hostedzone"))
	expect(t, 200, "<HostedZones><HostedZone><Id>/hostedzone/Z2</Id>")(ask(t, s, "other", http.MethodGet, apiVersion+"hostedzone", ""))
	expect(t, 200, "<NameServer>ns-1")(get(t, s, "hostedzone/Z1"))
	expect(t, 200, "<Key>team</Key><Value>dns</Value>")(tags("<ResourceId>Z1</ResourceId>"))
	expect(t, 400, "1 to 10")(tags(strings.Repeat("<ResourceId>Z1</ResourceId>", 11)))
	expect(t, 403, "AccessDenied")(get(t, s, "healthcheck"))
	expect(t, 403, "MissingAuthenticationToken")(ask(t, s, "", http.MethodGet, apiVersion+"hostedzone", ""))
	expect(t, 200, "<Account>222222222222<")(ask(t, s, "other", http.MethodPost, "/", "Action=GetCallerIdentity"))
	s.RemoveZone("Z1")
	expect(t, 404, "No hosted zone found with ID: Z1")(get(t, s, "hostedzone/Z1"))
}

func TestSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{})
		s.AddRole(Role{ARN: "arn:aws:iam::222222222222:role/dns"})
		const session = "ASIAEMULATED00000001"
		expect(t, 200, session)(ask(t, s, "key", http.MethodPost, "/", "Action=AssumeRole&DurationSeconds=900&RoleArn=arn:aws:iam::222222222222:role/dns"))
		expect(t, 200, "222222222222:assumed-role/dns")(ask(t, s, session, http.MethodPost, "/", "Action=GetCallerIdentity"))
		time.Sleep(901 * time.Second)
		expect(t, 403, "ExpiredToken")(ask(t, s, session, http.MethodPost, "/", "Action=GetCallerIdentity"))
	})
}

func TestBuckets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newZone(t, Options{Limits: AWSLimits()}, "")
		s.AddKey("other", "222222222222")
		for range 50 {
			expect(t, 200, "")(get(t, s, "hostedzone"))
		}
		expect(t, 400, "Rate exceeded")(get(t, s, "hostedzone"))
		expect(t, 200, "")(ask(t, s, "other", http.MethodGet, apiVersion+"hostedzone", ""))
		time.Sleep(time.Second)
		expect(t, 400, "not found")(change(t, s, many(1000, "DELETE %d.x.com A 60 1.1.1.1")))
		expect(t, 200, "")(change(t, s, many(500, "UPSERT %d.x.com A 60 1.1.1.1")))
		next := many(600, "CREATE b%d.x.com A 60 1.1.1.1")
		time.Sleep(990 * time.Millisecond)
		expect(t, 400, "Rate exceeded")(change(t, s, next))
		time.Sleep(11 * time.Millisecond)
		expect(t, 200, "")(change(t, s, next))
		want := map[Tally]int{
			{ListHostedZones, Success}: 51, {ListHostedZones, Throttled}: 1,
			{ChangeResourceRecordSets, Success}: 2, {ChangeResourceRecordSets, Throttled}: 1, {ChangeResourceRecordSets, Refused}: 1,
		}
		if diff := cmp.Diff(want, s.Counts()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOverlappingWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newZone(t, Options{Latency: 50 * time.Millisecond}, "")
		start := time.Now()
		go func() { expect(t, 200, "")(change(t, s, "CREATE "+plainA)) }()
		time.Sleep(time.Millisecond)
		expect(t, 400, "PriorRequestNotComplete")(change(t, s, "CREATE b"+plainA))
		expect(t, 200, "")(change(t, s, "CREATE b"+plainA))
		if took := time.Since(start); took != 101*time.Millisecond {
			t.Errorf("took %s", took)
		}
	})
}

func TestFaultsAndCommitHook(t *testing.T) {
	for fault, want := range map[Fault]struct{ status, commits int }{
		NoFault: {200, 1}, Throttle: {400, 0}, PriorRequest: {400, 0}, ServerError: {503, 0}, Forbidden: {403, 0}, LostRequest: {0, 0}, LostReply: {0, 1},
	} {
		s, z := newZone(t, Options{}, "")
		commits := 0
		s.OnRequest(func(Request) Fault { return fault })
		s.OnCommit(func(c Commit) {
			commits++
			c.Zone.Drop("a.x.com", "A", "")
			if c.Changes[0].String() != "CREATE "+plainA || c.Before.Len() != 2 || len(c.After.At("a.x.com")) != 1 {
				t.Errorf("commit of %v from %v to %v", c.Changes, c.Before.Lines(), c.After.Lines())
			}
		})
		if status, _ := change(t, s, "CREATE "+plainA); status != want.status || commits != want.commits || len(z.Lines()) != 0 {
			t.Errorf("fault %d: status %d, %d commits, zone %v", fault, status, commits, z.Lines())
		}
	}
	for fault, want := range map[Fault]string{ShortPage: "x.com./NS/ >x.com./SOA/", EmptyPage: ">x.com./NS/"} {
		s, _ := newZone(t, Options{}, "")
		s.OnRequest(func(Request) Fault { return fault })
		if got := listing(t, s, ""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestHangEndsWithTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{})
		s.OnRequest(func(Request) Fault { return Hang })
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		r, _ := http.NewRequestWithContext(ctx, http.MethodGet, Endpoint, nil)
		if _, err := s.Client().Do(r); !errors.Is(err, context.DeadlineExceeded) { //nolint:bodyclose // there is no response
			t.Error(err)
		}
	})
}

func TestTextForm(t *testing.T) {
	for _, line := range []string{
		plainA + ", 2.2.2.2",
		`a.x.com TXT 0 "a, b [c]" "\", ", "d" [set=two words weight=0 health-check=h]`,
		"*.x.com AAAA alias b.x.com Z1 evaluate-health [set=b failover=PRIMARY]",
		"a.x.com HTTPS 60 1 . alpn=h2,h3 [set=b multivalue]",
		plainA + " [set=b bias=-3 latitude=1.5 longitude=-2]",
		plainA + " [set=b country=US subdivision=WA]",
		plainA + " [unsupported]",
	} {
		if _, z := newZone(t, Options{}, "# note\n"+line); !cmp.Equal(z.Lines(), []string{line}) {
			t.Errorf("got %q, want %s", z.Lines(), line)
		}
	}
	for _, line := range []string{"a.x.com", "a.x.com A 60", "a.x.com A x 1.1.1.1", "a.x.com A alias b", plainA + " [set=b", plainA + " [x=1]", plainA + " [set=b weight=x]"} {
		if _, err := Parse(line); err == nil {
			t.Errorf("parsed %q", line)
		}
	}
}

func TestHandEditsAreAtomicAndCopied(t *testing.T) {
	_, z := newZone(t, Options{}, plainA)
	if err := z.Seed("b" + plainA + "\na.x.com CNAME 60 y.com"); err == nil {
		t.Error("put a CNAME beside an A")
	}
	z.Sets()[2].Values[0] = "changed"
	if !cmp.Equal(z.Lines(), []string{plainA}) || z.Drop("a.x.com", "A", "b") || !z.Drop("a.x.com", "A", "") {
		t.Errorf("zone holds %v", z.Lines())
	}
}
