// Package scene reads a cluster and its zones from a few lines of text, for the table tests of the
// steps of a plan. Our owner id is "prod", and a name stands for that name below example.com, "@"
// for example.com itself.
//
//	has www A 300 192.0.2.1                 a record set, as [emulator.Parse] reads it
//	has a-www TXT 300 <prod web>            a marker, as [ExpandMarkers] reads it
//	claim web www 192.0.2.2 ttl=60          an object, a name, its targets and options
//	claim ingress/shop/web www -            the same with a full resource and no address
//	problem web www Invalid                 an object, a name or "-", and an outcome
//	outage service
//	zone Z2 @ private                       a further zone, which the has lines after it fill
//	zone Z3 sub unread
//
// The first zone is the public example.com, "Z1". A claim's options are ttl, set, weight, priority,
// take-from, retain, alias, zone-type and, for other records than addresses, type.
package scene

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/ownership"
)

// Scene is a cluster and its zones.
type Scene struct {
	Desired endpoint.Desired
	// Zones have every claim and problem whose name they contain. Zone is the first of them.
	Zones  []*ownership.View
	Zone   *ownership.View
	Format *ownership.Format

	tb testing.TB
}

// Parse reads a scene. All record types are managed, and names may be taken from the owner "blue".
func Parse(tb testing.TB, text string) *Scene {
	tb.Helper()
	format, err := ownership.NewFormat(ownership.Options{OwnerID: "prod"})
	s := &Scene{Format: format, tb: tb}
	s.must(err)
	s.Zone = &ownership.View{
		Zone:   endpoint.Zone{ID: "Z1", Name: Name("@")},
		State:  &endpoint.ZoneState{Names: map[endpoint.Name]endpoint.NameState{}},
		Claims: map[endpoint.Name]*ownership.Claims{},
		Zones:  map[endpoint.Name][]*ownership.View{},
		Rules:  &ownership.Rules{OwnerID: "prod", AllowTakeFrom: []string{"blue"}},
		Types:  endpoint.Types(),
	}
	s.Zones = []*ownership.View{s.Zone}
	for _, line := range Lines(text) {
		s.readLine(strings.Fields(line))
	}
	for _, zone := range s.Zones {
		zone.Zones[zone.Name] = append(zone.Zones[zone.Name], zone)
		s.fillClaims(zone)
	}
	return s
}

// Name returns the full form of a name in a scene.
func Name(short string) endpoint.Name {
	switch short {
	case "-":
		return ""
	case "@":
		return "example.com"
	default:
		return endpoint.Name(short + ".example.com")
	}
}

// Resolve returns the owners of a name in the first zone.
func (s *Scene) Resolve(short string) *ownership.Owners {
	s.tb.Helper()
	owners, known := ownership.Resolve(s.Zone, s.Zone.ClaimsOn(Name(short)))
	if !known {
		s.tb.Fatalf("the owners of %s are not known", short)
	}
	return owners
}

func (s *Scene) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

func (s *Scene) readLine(words []string) {
	s.tb.Helper()
	switch words[0] {
	case "has":
		set, err := emulator.Parse(string(Name(words[1])) + " " + ExpandMarkers(strings.Join(words[2:], " ")))
		s.must(err)
		zone := s.Zones[len(s.Zones)-1]
		s.Format.Index(zone.State, zone.Name, set.Name, append(slices.Clone(zone.SetsAt(set.Name)), set), 1)
	case "claim":
		s.readClaim(originOf(words[1]), Name(words[2]), words[3], words[4:])
	case "problem":
		problem := endpoint.Problem{Origin: originOf(words[1]), Name: Name(words[2]), Outcome: endpoint.Outcome(words[3])}
		s.Desired.Problems = append(s.Desired.Problems, problem)
	case "outage":
		s.Desired.Outages = append(s.Desired.Outages, endpoint.Outage{Source: words[1], ResourcePrefix: words[1] + "/"})
	case "zone":
		zone := &ownership.View{Zones: s.Zone.Zones, Rules: s.Zone.Rules, Types: s.Zone.Types}
		zone.Zone = endpoint.Zone{ID: words[1], Name: Name(words[2]), Private: slices.Contains(words, "private")}
		zone.Claims = map[endpoint.Name]*ownership.Claims{}
		if !slices.Contains(words, "unread") {
			zone.State = &endpoint.ZoneState{Names: map[endpoint.Name]endpoint.NameState{}}
		}
		s.Zones = append(s.Zones, zone)
	default:
		s.tb.Fatalf("a line of a scene cannot start with %q", words[0])
	}
}

func (s *Scene) readClaim(origin *endpoint.Origin, name endpoint.Name, targets string, options []string) {
	s.tb.Helper()
	claim := endpoint.Endpoint{Origin: origin, Name: name}
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		number, _ := strconv.ParseInt(value, 10, 64)
		switch key {
		case "ttl":
			claim.TTL = number
		case "set":
			claim.Routing = &endpoint.Routing{SetIdentifier: value, Policy: endpoint.Weighted, Weight: 1}
		case "weight":
			claim.Routing.Weight = number
		case "priority":
			origin.Priority = int(number)
		case "take-from":
			origin.TakeFrom = value
		case "retain":
			origin.Retain = true
		case "alias":
			claim.Alias.Mode = endpoint.AliasBoth
		case "zone-type":
			claim.ZoneType = endpoint.ZoneType(value)
		case "type":
			claim.Type = endpoint.Type(value)
		default:
			s.tb.Fatalf("a claim has no option %q", key)
		}
	}
	if targets == "-" {
		claim.Pending = "it has no address"
	} else {
		claim.Targets = strings.Split(targets, ",")
		addressType, _, _ := endpoint.ParseTarget(claim.Targets[0])
		claim.Type = cmp.Or(claim.Type, addressType)
	}
	s.Desired.Endpoints = append(s.Desired.Endpoints, &claim)
}

func (s *Scene) fillClaims(zone *ownership.View) {
	for _, e := range s.Desired.Endpoints {
		if claims := zone.ClaimsOn(e.Name); e.Name.In(zone.Name) {
			claims.Endpoints = append(claims.Endpoints, e)
			zone.Claims[e.Name] = &claims
		}
	}
	for _, p := range s.Problems() {
		if claims := zone.ClaimsOn(p.Name); p.Name.In(zone.Name) {
			claims.Problems = append(claims.Problems, p)
			zone.Claims[p.Name] = &claims
		}
	}
}

// Problems returns a pointer to each of the scene's problems.
func (s *Scene) Problems() []*endpoint.Problem {
	var problems []*endpoint.Problem
	for i := range s.Desired.Problems {
		problems = append(problems, &s.Desired.Problems[i])
	}
	return problems
}

func resourceOf(short string) string {
	if strings.Contains(short, "/") {
		return short
	}
	return "service/default/" + short
}

func originOf(short string) *endpoint.Origin {
	resource := resourceOf(short)
	parts := strings.Split(resource, "/")
	return &endpoint.Origin{Resource: resource, Source: parts[0], Namespace: parts[1], Name: parts[2]}
}

var shortMarker = regexp.MustCompile(`<[^<>]+>`)

// ExpandMarkers spells out the markers in a text. <prod web> is that of owner prod and
// service/default/web, <prod ingress/a/b> has that resource, <prod> has none, and
// <prod web taken-from=blue> has a further label.
func ExpandMarkers(text string) string {
	return shortMarker.ReplaceAllStringFunc(text, func(short string) string {
		words := strings.Fields(strings.Trim(short, "<>"))
		value := "heritage=external-dns,external-dns/owner=" + words[0]
		for _, word := range words[1:] {
			if !strings.Contains(word, "=") {
				word = "resource=" + resourceOf(word)
			}
			value += ",external-dns/" + word
		}
		return `"` + value + `"`
	})
}
