package emulator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	plainA   = "a.x.com A 60 1.1.1.1"
	weighted = "a.x.com A 60 1.1.1.1 [set=b weight=1]\na.x.com A 60 2.2.2.2 [set=g weight=2]"
)

func addresses(n int) string {
	return repeat(n, ", ", func(i int) string { return fmt.Sprintf("10.0.%d.%d", i/256, i%256) })
}

func many(n int, format string) string {
	return repeat(n, "\n", func(i int) string { return fmt.Sprintf(format, i) })
}

func TestRefusedBatchChangesNothing(t *testing.T) {
	long := strings.Repeat("l", 63)
	text := `"` + strings.Repeat("t", 198) + `"`
	for name, c := range map[string]struct{ seed, batch, want string }{
		"exists":               {plainA, "CREATE " + plainA, "[Tried to create resource record set [name='a.x.com.', type='A'] but it already exists]"},
		"not found":            {"", "DELETE " + plainA + " [set=b weight=1]", "set-identifier='b'] but it was not found"},
		"delete other TTL":     {plainA, "DELETE a.x.com A 61 1.1.1.1", "do not match"},
		"delete subset":        {plainA + ", 2.2.2.2", "DELETE " + plainA, "do not match"},
		"delete without check": {plainA + " [health-check=h]", "DELETE " + plainA, "do not match"},
		"delete other weight":  {weighted, "DELETE " + plainA + " [set=b weight=2]", "do not match"},
		"delete other health":  {"a.x.com A alias b.x.com Z1", "DELETE a.x.com A alias b.x.com Z1 evaluate-health", "do not match"},
		"delete other case":    {`a.x.com TXT 60 "a"`, `DELETE a.x.com TXT 60 "A"`, "do not match"},
		"delete respelled":     {"a.x.com CNAME 60 y.com", "DELETE a.x.com CNAME 60 y.com.", "do not match"},
		"delete bad data":      {plainA, "DELETE a.x.com A 60 one", "rdata provided is invalid"},
		"delete twice":         {plainA, "DELETE " + plainA + "\nDELETE " + plainA, "invalid set of changes for a resource record set 'A a.x.com.'"},
		"create then delete":   {"", "CREATE " + plainA + "\nDELETE " + plainA, "invalid set of changes"},
		"delete then upsert":   {plainA, "DELETE " + plainA + "\nUPSERT " + plainA, "invalid set of changes"},
		"CNAME before delete":  {plainA, "CREATE a.x.com CNAME 60 y.com\nDELETE " + plainA, "conflicts with other records"},
		"data over CNAME":      {"a.x.com CNAME 60 y.com", `CREATE a.x.com TXT 60 "a"`, "a conflicting RRSet of type CNAME"},
		"apex CNAME":           {"", "CREATE x.com CNAME 60 y.com", "not permitted at apex"},
		"CNAME loop":           {"b.x.com CNAME 60 A.x.com.", "CREATE a.x.com CNAME 60 b.x.com", "CNAME loop"},
		"two CNAME values":     {"", "CREATE a.x.com CNAME 60 y.com, z.com", "exactly one resource record"},
		"outside":              {"", "CREATE ax.com A 60 1.1.1.1", "not permitted in zone x.com."},
		"long label":           {"", "CREATE l" + long + ".x.com A 60 1.1.1.1", "<Message>FATAL problem: DomainLabelTooLong"},
		"long name":            {"", "CREATE " + strings.Repeat(long+".", 4) + "x.com A 60 1.1.1.1", "DomainNameTooLong"},
		"empty label":          {"", "CREATE a..x.com A 60 1.1.1.1", "DomainLabelEmpty"},
		"wildcard NS":          {"", "CREATE *.x.com NS 60 y.com", "cannot be wildcards"},
		"bad A":                {"", "CREATE a.x.com A 60 ::1", "ARRDATAIllegalIPv4Address"},
		"bad AAAA":             {"", "CREATE a.x.com AAAA 60 1.1.1.1", "IllegalIPv6Address"},
		"unquoted TXT":         {"", "CREATE a.x.com TXT 60 bare", "InvalidCharacterString"},
		"long TXT string":      {"", `CREATE a.x.com TXT 60 "` + strings.Repeat("t", 256) + `"`, "CharacterStringTooLong"},
		"long value":           {"", "CREATE a.x.com TXT 60 " + strings.Repeat(text+" ", 20), "at most 4000"},
		"bad MX":               {"", "CREATE a.x.com MX 60 y.com", "MXRRDATANotTwoFields"},
		"bad SRV":              {"", "CREATE a.x.com SRV 60 1 2 y.com", "SRVRRDATANotFourFields"},
		"bad CAA":              {"", "CREATE a.x.com CAA 60 issue", "InvalidRDATA"},
		"bad type":             {"", "CREATE a.x.com DNAME 60 y.com", "InvalidInput"},
		"bad TTL":              {"", "CREATE a.x.com A 2147483648 1.1.1.1", "TTL must be"},
		"duplicate value":      {"", "CREATE a.x.com AAAA 60 ::1, 0::1", "Duplicate Resource Record: '0::1'"},
		"alias before target":  {"", "CREATE b.x.com A alias a.x.com Z1\nCREATE " + plainA, "target was not found"},
		"alias to other type":  {plainA, "CREATE b.x.com AAAA alias a.x.com Z1", "target was not found"},
		"target upserted late": {plainA, "CREATE b.x.com A alias a.x.com Z1\nUPSERT a.x.com A 9 1.1.1.1", "target was not found"},
		"alias out of zone":    {"", "CREATE b.x.com A alias y.com Z1", "does not lie within"},
		"alias with wrong id":  {"", "CREATE b.x.com A alias lb.us-east-1.elb.amazonaws.com ZWRONG", "does not lie within"},
		"NS alias":             {"", "CREATE b.x.com NS alias x.com Z1", "cannot be an alias"},
		"CloudFront health":    {"", "CREATE b.x.com A alias d.cloudfront.net Z2FDTNDATAQYW2 evaluate-health", "cannot evaluate"},
		"weighted over simple": {plainA, "UPSERT " + plainA + " [set=b weight=1]", "non-weighted set exists"},
		"upsert other policy":  {plainA + " [set=b region=us-east-1]", "UPSERT " + plainA + " [set=b weight=1]", "non-weighted set exists"},
		"multivalue mixed":     {weighted, "CREATE " + plainA + " [set=m multivalue]", "non multivalue answer rrset"},
		"simple over routed":   {weighted, "CREATE " + plainA, "other RRSets exist"},
		"weighted TTL":         {weighted, "CREATE a.x.com A 61 1.1.1.1 [set=n weight=1]", "same TTL"},
		"one sibling's TTL":    {weighted, "UPSERT a.x.com A 61 1.1.1.1 [set=b weight=1]", "same TTL"},
		"same place":           {plainA + " [set=b country=JP]", "CREATE " + plainA + " [set=g country=JP]", "same name, type and routing"},
		"same region":          {plainA + " [set=b region=us-east-1]", "CREATE " + plainA + " [set=g region=us-east-1]", "same name, type and routing"},
		"two secondaries":      {plainA + " [set=b failover=SECONDARY]", "CREATE " + plainA + " [set=g failover=SECONDARY]", "same name, type and routing"},
		"unknown region":       {"", "CREATE " + plainA + " [set=b region=moon-1]", "Cannot find region 'moon-1'"},
		"unchecked primary":    {"", "CREATE " + plainA + " [set=b failover=PRIMARY]", "non-alias primary"},
		"unchecked alias":      {plainA, "CREATE b.x.com A alias a.x.com Z1 [set=b failover=PRIMARY]", "cannot be a primary"},
		"multivalue alias":     {plainA, "CREATE b.x.com A alias a.x.com Z1 [set=b multivalue]", "should not be an alias"},
		"multivalue CNAME":     {"", "CREATE b.x.com CNAME 60 y.com [set=b multivalue]", "not supported"},
		"no identifier":        {"", "CREATE " + plainA + " [weight=1]", "Missing field 'SetIdentifier' in Change with [Action=CREATE, Name=a.x.com., Type=A, SetIdentifier=null]"},
		"no policy":            {"", "CREATE " + plainA + " [set=b]", "AZAffinity], but found none"},
		"heavy":                {"", "CREATE " + plainA + " [set=b weight=256]", "Weight must be"},
		"bad location":         {"", "CREATE " + plainA + " [set=b continent=EU country=DE]", "GeoLocation needs"},
		"bad coordinates":      {"", "CREATE " + plainA + " [set=b bias=0 latitude=91 longitude=0]", "GeoProximityLocation needs"},
		"401 values":           {"", "CREATE a.x.com A 60 " + addresses(401), "more than 400"},
		"101 siblings":         {"", many(101, "CREATE "+plainA+" [set=%d weight=1]"), "Exceeded limit"},
		"31 by proximity":      {"", many(31, "CREATE "+plainA+" [set=%d bias=0 region=us-east-1]"), "Exceeded limit"},
		"1001 elements":        {"", many(1001, "CREATE %d.x.com A 60 1.1.1.1"), "limit of 1000"},
		"501 upserts":          {"", many(501, "UPSERT %d.x.com A 60 1.1.1.1"), "limit of 1000"},
		"too many characters":  {"", many(160, "CREATE %d.x.com TXT 60 "+text) + "\nCREATE b.x.com A 60 1.1.1.1", "limit of 32000"},
		"the SOA":              {"x.com SOA 9 a. b. 1 1 1 1 1", "DELETE x.com SOA 9 a. b. 1 1 1 1 1", "exactly one SOA"},
		"the apex NS":          {"x.com NS 9 y.com", "DELETE x.com NS 9 y.com", "at least one NS"},
	} {
		t.Run(name, func(t *testing.T) {
			s, z := newZone(t, Options{}, c.seed)
			before := z.Sets()
			expect(t, 400, c.want)(change(t, s, "CREATE good.x.com A 60 9.9.9.9\n"+c.batch))
			if diff := cmp.Diff(before, z.Sets()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAliasTargetsCountAsCharactersOnlyOnRequest(t *testing.T) {
	batch := many(600, "CREATE %d.x.com A alias "+strings.Repeat("a", 60)+".y.com ZOTHER")
	s, _ := newZone(t, Options{}, "")
	expect(t, 200, "PENDING")(change(t, s, batch))
	s, _ = newZone(t, Options{CountAliasTargets: true}, "")
	expect(t, 400, "limit of 32000")(change(t, s, batch))
}

func TestAcceptedBatch(t *testing.T) {
	for name, c := range map[string]struct{ seed, batch, want string }{
		"change of type":      {plainA, "DELETE " + plainA + "\nCREATE a.x.com CNAME 60 y.com", "a.x.com CNAME 60 y.com"},
		"replace":             {plainA, "DELETE " + plainA + "\nCREATE a.x.com A 60 2.2.2.2", "a.x.com A 60 2.2.2.2"},
		"values in any order": {plainA + ", 2.2.2.2", "DELETE a.x.com A 60 2.2.2.2, 1.1.1.1", ""},
		"target then alias":   {"", "UPSERT " + plainA + "\nCREATE b.x.com A alias a.x.com Z1", plainA + "\nb.x.com A alias a.x.com Z1"},
		"change of policy":    {plainA, "DELETE " + plainA + "\nCREATE " + plainA + " [set=b weight=0]", plainA + " [set=b weight=0]"},
		"all siblings' TTL":   {weighted, "UPSERT a.x.com A 9 1.1.1.1 [set=b weight=1]\nUPSERT a.x.com A 9 2.2.2.2 [set=g weight=2]", strings.ReplaceAll(weighted, "60", "9")},
		"TTLs by location":    {plainA + " [set=b country=JP]", "CREATE a.x.com A 9 1.1.1.1 [set=g country=*]", plainA + " [set=b country=JP]\na.x.com A 9 1.1.1.1 [set=g country=*]"},
		"added dot dropped":   {"a.x.com CNAME 60 y.com", "DELETE a.x.com CNAME 60 y.com\nCREATE a.x.com CNAME 60 y.com.", "a.x.com CNAME 60 y.com"},
		"respelling dropped":  {"a.x.com AAAA 60 0::1, ::2", "UPSERT a.x.com AAAA 60 ::2, ::1", "a.x.com AAAA 60 0::1, ::2"},
	} {
		t.Run(name, func(t *testing.T) {
			s, z := newZone(t, Options{}, c.seed)
			expect(t, 200, "PENDING")(change(t, s, c.batch))
			if got := strings.Join(z.Lines(), "\n"); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestBatchesAtTheLimits(t *testing.T) {
	for _, batch := range []string{
		many(1000, "CREATE %d.x.com A 60 1.1.1.1"),
		many(500, "UPSERT %d.x.com A 60 1.1.1.1"),
		many(160, `CREATE %d.x.com TXT 60 "`+strings.Repeat("t", 198)+`"`),
		many(100, "CREATE "+plainA+" [set=%d weight=1]"),
		"CREATE a.x.com A 60 " + addresses(400),
		`CREATE a.x.com TXT 60 "` + strings.Repeat(`\351`, 255) + `" "\""`,
	} {
		s, _ := newZone(t, Options{}, "")
		expect(t, 200, "PENDING")(change(t, s, batch))
	}
}

func TestWireForms(t *testing.T) {
	const values = "<ResourceRecords><ResourceRecord><Value>1.1.1.1</Value></ResourceRecord></ResourceRecords>"
	s, z := newZone(t, Options{}, "*.x.com A 60 1.1.1.1")
	post := func(action, fields string) (int, string) {
		return postChanges(t, s, "<Change><Action>"+action+"</Action><ResourceRecordSet><Name>*.X.com</Name><Type>A</Type>"+fields+"</ResourceRecordSet></Change>")
	}
	expect(t, 400, "TrafficPolicyInstanceId], but found none")(post("UPSERT", values))
	expect(t, 400, "TrafficPolicyInstanceId], but found none")(post("UPSERT", "<TTL>60</TTL>"))
	expect(t, 400, "TrafficPolicyInstanceId], but found more")(post("UPSERT", "<TTL>0</TTL><AliasTarget><HostedZoneId>Z</HostedZoneId><DNSName>y.com</DNSName></AliasTarget>"))
	expect(t, 400, "AZAffinity], but found more")(post("UPSERT", "<SetIdentifier>b</SetIdentifier><Weight>1</Weight><Region>us-east-1</Region><TTL>60</TTL>"+values))
	expect(t, 400, "the action is not")(post("MOVE", "<TTL>60</TTL>"+values))
	expect(t, 400, "at least one change")(postChanges(t, s, ""))
	expect(t, 400, "Invalid XML")(postChanges(t, s, "<"))
	expect(t, 200, "PENDING")(post("DELETE", "<TTL>60</TTL>"+values))
	if lines := z.Lines(); len(lines) != 0 {
		t.Errorf("left %v", lines)
	}
}

func TestOptionsForWhatIsUnknown(t *testing.T) {
	const twoErrors = "DELETE a.x.com A 60 1.1.1.1\nDELETE b.x.com A 60 1.1.1.1"
	for want, options := range map[string]Options{
		"not found, Tried to delete":                  {},
		"'a.x.com.', type='A'] but it was not found]": {FirstErrorOnly: true},
		"not found</Message><Message>Tried":           {MessagesEnvelope: true},
	} {
		s, _ := newZone(t, options, "")
		expect(t, 400, want)(change(t, s, twoErrors))
	}
	s, _ := newZone(t, Options{LenientDeletes: true}, "a.x.com CNAME 60 y.com")
	expect(t, 200, "PENDING")(change(t, s, "DELETE a.x.com CNAME 60 Y.com."))
}

func TestZoneSettings(t *testing.T) {
	for _, c := range []struct {
		config      ZoneConfig
		batch, want string
		status      int
	}{
		{ZoneConfig{Private: true}, plainA + " [set=b unsupported]", "CIDR RRSet is not supported", 400},
		{ZoneConfig{Private: true}, "a.x.com A alias d.cloudfront.net Z2FDTNDATAQYW2", "private hosted zone", 400},
		{ZoneConfig{Quota: 2}, plainA, "more than 2", 400},
		{ZoneConfig{Quota: 3}, plainA, "PENDING", 200},
		{ZoneConfig{LinkedService: "servicediscovery.amazonaws.com"}, plainA, "AccessDenied", 403},
		{ZoneConfig{Account: "222222222222"}, plainA, "AccessDenied", 403},
	} {
		s := New(Options{})
		c.config.ID, c.config.Name = "Z1", "x.com"
		s.AddZone(c.config)
		expect(t, c.status, c.want)(change(t, s, "CREATE "+c.batch))
	}
}

func TestProtectionsAndDenialsNameNoRecord(t *testing.T) {
	s, z := newZone(t, Options{}, "secret.x.com A 60 1.1.1.1")
	check := func(wantStatus int) {
		t.Helper()
		status, text := change(t, s, "DELETE secret.x.com A 60 1.1.1.1")
		if status != wantStatus || strings.Contains(text, "secret") {
			t.Errorf("got %d %s, want %d", status, text, wantStatus)
		}
	}
	for _, recordType := range []endpoint.Type{"", endpoint.A} {
		z.Protect("secret.x.com", recordType)
		check(400)
		z.Unprotect("secret.x.com", recordType)
	}
	for _, denial := range []Denial{{Writes: true}, {Names: []endpoint.Name{"secret.x.com"}}, {Types: []endpoint.Type{endpoint.A}}, {Actions: []Action{Delete}}} {
		z.Deny(denial)
		check(403)
	}
	z.Deny(Denial{Reads: true, Actions: []Action{Upsert}})
	z.Protect("secret.x.com", endpoint.TXT)
	expect(t, 403, "route53:ListResourceRecordSets")(get(t, s, "hostedzone/Z1/rrset"))
	check(200)
}

func BenchmarkWriteToLargeZone(b *testing.B) {
	s, _ := newZone(b, Options{}, many(40000, "%d.x.com A 60 1.1.1.1"))
	for i := 0; b.Loop(); i++ {
		expect(b, 200, "PENDING")(change(b, s, fmt.Sprintf("UPSERT a.x.com A %d 1.1.1.1", i)))
	}
}
