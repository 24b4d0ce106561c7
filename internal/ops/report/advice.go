package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
)

// advise says what to do next.
func (e *Explanation) advise(status *controller.Status, verdicts []endpoint.Verdict) []string {
	if status.LastPass.Began.IsZero() && !status.Leading {
		return []string{"This controller has made no pass: it is starting, or stands by. Ask the pod that holds the Lease."}
	}
	next := adviseOnVerdicts(verdicts)
	if len(e.Errors) > 0 {
		next = append(next, "Mend the errors below: while they last, this answer may be incomplete.")
	}
	switch {
	case len(e.Verdicts) > 0:
		return next
	case len(e.Claims) > 0:
		return append(next, "Ask again once the name's zone has been listed and planned. In a large zone that can take minutes.")
	default:
		return append(next, e.adviseUnclaimed(status.Desired.Endpoints)...)
	}
}

// adviseOnVerdicts returns each piece of advice once, that on the worst verdict first. A verdict
// that needs nothing gets its advice only if there is no other.
func adviseOnVerdicts(verdicts []endpoint.Verdict) []string {
	var next []string
	for _, outcome := range endpoint.Outcomes() {
		for _, v := range verdicts {
			isNeedless := SeverityOf(outcome) == Fine && len(next) > 0
			if v.Outcome != outcome || isNeedless {
				continue
			}
			advice := cmp.Or(v.Advice, outcome.Advice())
			if v.Queued {
				advice = "A controller with these flags makes the planned change, unless it is a dry run."
			}
			if !slices.Contains(next, advice) {
				next = append(next, advice)
			}
		}
	}
	return next
}

// adviseUnclaimed says what to check about a name that no object asks for.
func (e *Explanation) adviseUnclaimed(claims []*endpoint.Endpoint) []string {
	var next []string
	if wildcard := coveringWildcard(endpoint.Name(e.Name), claims); wildcard != "" {
		next = append(next, "The wildcard "+string(wildcard)+" is asked for, and may answer for it. Explain that name.")
	}
	if similar := similarNames(e.Name, claims); len(similar) > 0 {
		next = append(next, "Check the spelling. Objects ask for "+strings.Join(similar, ", ")+".")
	}
	next = append(next, "If an object should ask for the name, check its hostname annotation, "+
		"and that --source, --namespace and the label and annotation filters take it in.")
	if len(e.Zones) == 0 && len(e.Errors) == 0 {
		next = append(next, "It needs a hosted zone as well. "+endpoint.NoZone.Advice())
	}
	return next
}

// coveringWildcard returns the closest claimed wildcard above the name, or "".
func coveringWildcard(name endpoint.Name, claims []*endpoint.Endpoint) endpoint.Name {
	var closest endpoint.Name
	for _, claim := range claims {
		covers := claim.Name.IsWildcard() && name.Below(claim.Name.Parent())
		if covers && len(claim.Name) > len(closest) {
			closest = claim.Name
		}
	}
	return closest
}

// similarNames returns a few claimed names that differ from the name by one typing error, or that start with it.
func similarNames(name string, claims []*endpoint.Endpoint) []string {
	const most = 3
	var similar []string
	for _, claim := range claims {
		if claim.Name.IsWildcard() {
			continue
		}
		other := string(claim.Name)
		if oneSlipApart(name, other) || strings.HasPrefix(other, name+".") {
			similar = append(similar, other)
		}
	}
	slices.Sort(similar)
	similar = slices.Compact(similar)
	return similar[:min(len(similar), most)]
}

// oneSlipApart reports whether two texts differ at most by one character that is added, missing
// or changed, or by two neighbours that are swapped.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	if len(a) == 2 && len(b) == 2 {
		return a[0] == b[1] && a[1] == b[0]
	}
	return len(a) <= 1 && len(b) <= 1
}
