package verify_test

import (
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/internal/verify"
	"github.com/zonekeel/zonekeel/registry"
)

const (
	www      = "www.example.com"
	simple   = "www.example.com A 300 192.0.2.1"
	blue     = "www.example.com A 300 192.0.2.1 [set=blue weight=100]"
	canary   = "www.example.com A 300 192.0.2.2 [set=green weight=0]"
	ours     = "a-www.example.com TXT 300 <prod web>"
	theirs   = "a-www.example.com TXT 300 <blue web>"
	aliasWWW = "shop.example.com A alias www.example.com Z1"
)

type testCase struct {
	zone []string
	// claim, if set, changes the claim of service/default/web on an address for www, and adds it.
	claim func(*endpoint.Endpoint)
	adopt endpoint.Name
	// writes are lists of edits. "-" and the start of a line of the zone deletes that set; "+" and a line creates one.
	writes [][]string
	// refusal is a part of the error of the last write, or "" if it is to pass.
	refusal string
}

func asks(*endpoint.Endpoint) {}

func takesFrom(owner string) func(*endpoint.Endpoint) {
	return func(e *endpoint.Endpoint) { e.Origin.TakeFrom = owner }
}

func one(edits ...string) [][]string { return [][]string{edits} }

func TestOwnership(t *testing.T) {
	update := one("-www", "+www.example.com A 300 192.0.2.2")
	run(t, map[string]testCase{
		"our record":                   {zone: []string{simple, ours}, writes: one("-www", "-a-www")},
		"our bare marker":              {zone: []string{simple, "www.example.com TXT 300 <prod>"}, writes: one("-www.example.com A")},
		"no marker":                    {zone: []string{simple}, claim: asks, writes: update, refusal: "no marker of ours"},
		"the marker of another type":   {zone: []string{simple, "aaaa-www.example.com TXT 300 <prod web>"}, writes: update, refusal: "no marker of ours"},
		"the marker of another set":    {zone: []string{blue, ours}, writes: one("-www"), refusal: "no marker of ours"},
		"another owner":                {zone: []string{simple, theirs}, claim: asks, writes: update, refusal: `belongs to owner "blue"`},
		"a typed marker beats our old": {zone: []string{simple, theirs, "www.example.com TXT 300 <prod>"}, writes: one("-www.example.com A"), refusal: `owner "blue"`},
		"taken with permission":        {zone: []string{simple, theirs}, claim: takesFrom("blue"), writes: one("-www", "-a-www", "+"+simple)},
		"taken without permission":     {zone: []string{simple, "a-www.example.com TXT 300 <red>"}, claim: takesFrom("red"), writes: update, refusal: `owner "red"`},
		"migrated":                     {zone: []string{simple, "a-www.example.com TXT 300 <old>"}, claim: asks, writes: update},
		"migrated with no claim":       {zone: []string{simple, "a-www.example.com TXT 300 <old>"}, writes: one("-www"), refusal: `owner "old"`},
		"adopted":                      {zone: []string{simple}, claim: asks, adopt: "*.example.com", writes: update},
		"adopted with no claim":        {zone: []string{simple}, adopt: www, writes: one("-www"), refusal: "no marker of ours"},
		"adopted from an owner":        {zone: []string{simple, theirs}, claim: asks, adopt: www, writes: update, refusal: `owner "blue"`},
		"another owner's marker":       {zone: []string{theirs}, writes: one("-a-www"), refusal: "the marker at a-www.example.com"},
		"a value beside our marker":    {zone: []string{ours + `, "v=spf1"`}, writes: one("-a-www"), refusal: "not a marker"},
	})
}

func TestValues(t *testing.T) {
	run(t, map[string]testCase{
		"valid":            {writes: one(`+www.example.com HTTPS 300 1 . alpn="h2"`, `+www.example.com TXT 300 "a" "b"`, "+www.example.com MX 300 0 .")},
		"a comparison key": {writes: one(`+www.example.com HTTPS 300 . 0 IN HTTPS 1 . alpn="h2"`), refusal: "not a valid value"},
		"the wrong family": {writes: one("+www.example.com A 300 2001:db8::1"), refusal: "not a valid value"},
		"unquoted text":    {writes: one("+www.example.com TXT 300 text"), refusal: "not a valid value"},
		"two hosts":        {writes: one("+www.example.com CNAME 300 a.example.net, b.example.net"), refusal: "2 values"},
	})
}

func TestAnswers(t *testing.T) {
	zone := []string{simple, ours}
	run(t, map[string]testCase{
		"claimed":            {zone: zone, claim: asks, writes: one("-www"), refusal: "would stop answering, although service/default/web"},
		"replaced":           {zone: zone, claim: asks, writes: one("-www", "+www.example.com CNAME 300 lb.example.net")},
		"claimed elsewhere":  {zone: zone, claim: func(e *endpoint.Endpoint) { e.ZoneType = endpoint.PrivateZone }, writes: one("-www")},
		"with no address":    {zone: zone, claim: func(e *endpoint.Endpoint) { e.Targets = nil }, writes: one("-www")},
		"taken by a canary":  {zone: []string{simple, theirs}, claim: takesFrom("blue"), writes: one("-www", "+"+canary), refusal: "weight is 0"},
		"left to a canary":   {zone: []string{blue, canary, ours + " [set=blue weight=100]"}, writes: one("-" + blue), refusal: `set "green"`},
		"a canary added":     {zone: []string{blue}, writes: one("+" + canary)},
		"a canary by itself": {writes: one("+" + canary)},
		"the same targets":   {zone: zone, writes: one("-www", "+"+simple+" [set=blue weight=0]")},
	})
}

func TestAliases(t *testing.T) {
	zone := []string{simple, ours, aliasWWW}
	const loop = "+www.example.com A alias shop.example.com Z1"
	run(t, map[string]testCase{
		"target deleted":         {zone: zone, writes: one("-www"), refusal: "alias shop.example.com would lose its target"},
		"target of another type": {zone: zone, writes: one("-www", "+www.example.com CNAME 300 lb.example.net"), refusal: "would lose its target"},
		"target updated":         {zone: zone, writes: one("-www", "+www.example.com A 300 192.0.2.2")},
		"a loop":                 {zone: zone, writes: one("-www", loop), refusal: "loop"},
		"no target":              {writes: one("+" + aliasWWW), refusal: "has no A record"},
		"target written before":  {writes: [][]string{{"+" + simple}, {"+" + aliasWWW}}},
		"alias written before":   {zone: []string{simple, ours}, writes: [][]string{{"+" + aliasWWW}, {"-www"}}, refusal: "would lose its target"},
	})
}

func run(t *testing.T, cases map[string]testCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				checker := verify.New(factsOf(r, c))
				var err error
				for _, edits := range c.writes {
					r.Must(err)
					err = checker.Check(&endpoint.Write{Name: www, Edits: editsOf(r, edits)})
				}
				if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("got %v, want %q", err, c.refusal)
				}
			})
		})
	}
}

// factsOf reads the case's zone through a real registry.
func factsOf(r *rig.Rig, c testCase) verify.Facts {
	r.Put(c.zone...)
	memory := r.Memory()
	r.Must(memory.ReadAll(r.Context(), nil))
	markers, err := registry.NewTXT(memory, r.Registry)
	r.Must(err)
	zone := memory.Inventory().Zones[0].Zone
	facts := verify.Facts{
		Zone: zone, State: markers.Records(zone), Types: endpoint.Types(),
		Permissions: verify.Permissions{OwnerID: "prod", MigrateFrom: "old", AllowTakeFrom: []string{"blue"}, Adopt: []endpoint.Name{c.adopt}},
	}
	if c.claim != nil {
		claim := &endpoint.Endpoint{Origin: &endpoint.Origin{Resource: "service/default/web"}, Name: www, Type: endpoint.A, Targets: []string{"192.0.2.2"}}
		c.claim(claim)
		facts.Claims = map[endpoint.Name][]*endpoint.Endpoint{www: {claim}}
	}
	return facts
}

func editsOf(r *rig.Rig, lines []string) []endpoint.Edit {
	var edits []endpoint.Edit
	for _, line := range lines {
		if line[0] == '+' {
			set, err := emulator.Parse(line[1:])
			r.Must(err)
			edits = append(edits, endpoint.Edit{New: &set})
			continue
		}
		for _, set := range r.Zone.Sets() {
			if strings.HasPrefix(set.String(), line[1:]) {
				edits = append(edits, endpoint.Edit{Old: &set})
			}
		}
	}
	if len(edits) != len(lines) {
		r.Fatalf("%q give %d edits", lines, len(edits))
	}
	return edits
}

// The record has the address 192.0.2.1, and the claim asks for 192.0.2.2 unless the case changes that.
func TestEditsThatOnlyMark(t *testing.T) {
	asksForIt := func(e *endpoint.Endpoint) { e.Targets = []string{"192.0.2.1"} }
	for name, c := range map[string]struct {
		marker, owner, refusal string
		matching               endpoint.Name
		claim                  func(*endpoint.Endpoint)
		ttl                    int64
	}{
		"a matching record":           {matching: "*.example.com", claim: asksForIt},
		"outside the pattern":         {matching: "shop.example.com", claim: asksForIt, refusal: "no marker of ours"},
		"with other values":           {matching: www, claim: asks, refusal: "no marker of ours"},
		"with no claim":               {matching: www, refusal: "no marker of ours"},
		"changed as it is adopted":    {matching: www, claim: asksForIt, ttl: 60, refusal: "no marker of ours"},
		"matching, of another owner":  {matching: www, claim: asksForIt, marker: "<blue web>", refusal: `owner "blue"`},
		"handed back":                 {marker: "<prod web taken-from=blue>", owner: "blue"},
		"handed to a stranger":        {marker: "<prod web taken-from=blue>", owner: "red", refusal: "has not changed hands"},
		"changed as it is handed":     {marker: "<prod web taken-from=blue>", owner: "blue", ttl: 60, refusal: "would change in the name of"},
		"a request withdrawn":         {marker: "<blue web taken-back-from=prod>", owner: "blue"},
		"another's request withdrawn": {marker: "<blue web taken-back-from=red>", owner: "blue", refusal: "has not changed hands"},
		"withdrawn with no flag":      {marker: "<red web taken-back-from=prod>", owner: "red", refusal: "has not changed hands"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				zone := []string{simple}
				if c.marker != "" {
					zone = append(zone, "a-www.example.com TXT 300 "+c.marker)
				}
				facts := factsOf(r, testCase{zone: zone, claim: c.claim})
				facts.Permissions.AdoptMatching = []endpoint.Name{c.matching}
				set := &facts.State.Names[www].Sets[0]
				record := endpoint.RecordChange{Edit: endpoint.Edit{Old: set, New: set}, Owner: c.owner}
				if c.ttl != 0 {
					record.New = new(*set)
					record.New.TTL = c.ttl
				}
				err := verify.New(facts).Check(&endpoint.Write{Name: www, Change: endpoint.Change{Records: []endpoint.RecordChange{record}}})
				if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("got %v, want %q", err, c.refusal)
				}
			})
		})
	}
}
