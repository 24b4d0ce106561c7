package plan

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// delegationWarnings warns of each claim at or below NS records. It is written, since the
// delegation may be about to go, but resolvers ask the other name servers.
func delegationWarnings(view *ownership.View, claims ownership.Claims) []endpoint.Problem {
	var warnings []endpoint.Problem
	for _, e := range claims.Endpoints {
		if name := hidingDelegation(view, e); name != "" {
			warnings = append(warnings, verdict.Warning(e,
				"nobody will be served %s from zone %s, because NS records delegate %s to other name servers", e.Name, view.Zone, name))
		}
	}
	return warnings
}

// hidingDelegation returns the name of the nearest NS records below the apex that hide the claim, or "".
func hidingDelegation(view *ownership.View, e *endpoint.Endpoint) endpoint.Name {
	for name := e.Name; name.Below(view.Name); name = name.Parent() {
		sets := view.SetsAt(name)
		for i := range sets {
			if sets[i].Type == endpoint.NS && !partOfDelegation(e, &sets[i]) {
				return name
			}
		}
	}
	return ""
}

// partOfDelegation reports whether the claim is on the NS records themselves, or on the address of one of their servers.
func partOfDelegation(e *endpoint.Endpoint, ns *endpoint.RecordSet) bool {
	if e.Type == endpoint.NS {
		return e.Name == ns.Name
	}
	return slices.ContainsFunc(ns.Values, func(server string) bool { return endpoint.Meaning(endpoint.NS, server) == string(e.Name) })
}
