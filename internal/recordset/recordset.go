// Package recordset has the facts about record sets that the steps of a plan and the rules of
// ownership both rely on. The last check does not use it, so that one mistake cannot fool both.
package recordset

import (
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Clash reports whether a zone cannot hold both record sets at one name.
func Clash(a, b *endpoint.RecordSet) bool {
	if a.Type == b.Type {
		return a.Routing.Excludes(b.Routing)
	}
	return a.Type == endpoint.CNAME || b.Type == endpoint.CNAME
}

// SameQuestion reports whether two types answer the same question. A, AAAA and CNAME all say where
// a name's traffic goes, and every other type stands alone.
func SameQuestion(a, b endpoint.Type) bool {
	return a == b || a.IsAddress() && b.IsAddress()
}

// StandsIn reports whether a record of one type can take the place of an old one. One address family
// cannot stand in for the other, and an AAAA record would leave most clients of a CNAME with no answer.
func StandsIn(t, old endpoint.Type) bool {
	return t == old || t == endpoint.CNAME && old.IsAddress() || t == endpoint.A && old == endpoint.CNAME
}

// SameShare reports whether record sets with these identifiers answer for the same part of a
// name's traffic. A set with no identifier answers for all of it.
func SameShare(id, other string) bool {
	return id == other || id == "" || other == ""
}

// SameButTTL reports whether two record sets of one type have the same targets and routing.
func SameButTTL(a, b *endpoint.RecordSet) bool {
	return a.SameTargets(b) && a.Routing.Equal(b.Routing)
}

// Poolable reports whether several objects can put their values in the record set.
func Poolable(set *endpoint.RecordSet) bool {
	return set.Alias == nil && set.Type != endpoint.CNAME
}

// Weightless reports whether the record set has weight 0.
func Weightless(set *endpoint.RecordSet) bool {
	return set.Routing.Kind() == endpoint.Weighted && set.Routing.Weight == 0
}

// CarriesTraffic reports whether the record set is an address to which clients are sent.
func CarriesTraffic(set *endpoint.RecordSet) bool {
	return set.Type.IsAddress() && !Weightless(set)
}

// Targets returns the values of a record set, or the target of an alias.
func Targets(set *endpoint.RecordSet) []string {
	if set.Alias != nil {
		return []string{string(set.Alias.Target)}
	}
	return set.Values
}

// ShareTarget reports whether two record sets of one type have a target in common.
func ShareTarget(a, b *endpoint.RecordSet) bool {
	inA := map[string]bool{}
	for _, target := range Targets(a) {
		inA[endpoint.Meaning(a.Type, target)] = true
	}
	return slices.ContainsFunc(Targets(b), func(target string) bool { return inA[endpoint.Meaning(b.Type, target)] })
}

// Distinct returns the values in order and without repeats. Of two spellings it keeps the first.
func Distinct(t endpoint.Type, values []string) []string {
	seen := make(map[string]bool, len(values))
	var distinct []string
	for _, value := range values {
		meaning := endpoint.Meaning(t, value)
		if !seen[meaning] {
			seen[meaning] = true
			distinct = append(distinct, value)
		}
	}
	slices.Sort(distinct)
	return distinct
}

// Describe names a record set for a verdict. It leaves the values out, because the verdict would
// otherwise change, and be logged again, with each of them.
func Describe(set *endpoint.RecordSet) string {
	text := "a record of type " + string(set.Type)
	if set.Alias != nil {
		text = "an alias of type " + string(set.Type)
	}
	if id := set.Routing.ID(); id != "" {
		text += fmt.Sprintf(" (%s, set %s)", set.Routing.Kind(), endpoint.Quote(id))
	}
	return text
}

// TrueFirst is a comparison that sorts true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
