// Package verdict builds and orders the verdicts that the steps of a plan give.
package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Reason says why something does not happen. The zero value is no reason.
type Reason struct {
	Outcome endpoint.Outcome
	Detail  string
	// Advice is the [endpoint.Verdict.Advice].
	Advice string
}

// Because returns a reason with a formatted detail.
func Because(outcome endpoint.Outcome, format string, args ...any) Reason {
	return Reason{Outcome: outcome, Detail: fmt.Sprintf(format, args...)}
}

// Noting returns the reason with a further clause in its detail.
func (r Reason) Noting(clause string) Reason {
	r.Detail += "; " + clause
	return r
}

// Advise returns the reason with advice of its own, which is given without its last full stop. The
// detail ends with it too, because that is all that the log and Events show.
func (r Reason) Advise(format string, args ...any) Reason {
	advice := fmt.Sprintf(format, args...)
	r.Detail += ". " + advice
	r.Advice = advice + "."
	return r
}

// Given reports whether there is a reason.
func (r Reason) Given() bool { return r.Outcome != "" }

// On returns a verdict on a claim.
func On(e *endpoint.Endpoint, outcome endpoint.Outcome, detail string) endpoint.Verdict {
	return endpoint.Verdict{Name: e.Name, SetIdentifier: e.Routing.ID(), Origin: e.Origin, Outcome: outcome, Detail: detail}
}

// For returns the verdict that a reason gives a claim.
func For(e *endpoint.Endpoint, reason Reason) endpoint.Verdict {
	v := On(e, reason.Outcome, reason.Detail)
	v.Advice = reason.Advice
	return v
}

// Queued returns the verdict on a claim that waits for nothing but its write.
func Queued(e *endpoint.Endpoint) endpoint.Verdict {
	v := On(e, endpoint.Pending, "its write is queued")
	v.Queued = true
	return v
}

// OnProblem returns the verdict that reports a problem.
func OnProblem(p *endpoint.Problem) endpoint.Verdict {
	return endpoint.Verdict{Name: p.Name, Origin: p.Origin, Outcome: p.Outcome, Detail: p.Detail}
}

// Warning returns a warning about a claim.
func Warning(e *endpoint.Endpoint, format string, args ...any) endpoint.Problem {
	return endpoint.Problem{Origin: e.Origin, Name: e.Name, Detail: fmt.Sprintf(format, args...)}
}

// longestDetail is the length after which a verdict takes in no further reasons.
const longestDetail = 1000

// Merge puts verdicts in a zone, sorts them, and leaves one for each claim: the one that most needs
// a person. It reuses the slice.
func Merge(zoneID string, verdicts []endpoint.Verdict) []endpoint.Verdict {
	urgency := endpoint.Outcomes()
	slices.SortFunc(verdicts, func(a, b endpoint.Verdict) int {
		if c := endpoint.CompareClaims(&a, &b); c != 0 {
			return c
		}
		return cmp.Or(slices.Index(urgency, a.Outcome)-slices.Index(urgency, b.Outcome), cmp.Compare(a.Detail, b.Detail))
	})
	merged := verdicts[:0]
	for _, v := range verdicts {
		v.ZoneID = zoneID
		if len(merged) == 0 || endpoint.CompareClaims(&merged[len(merged)-1], &v) != 0 {
			merged = append(merged, v)
			continue
		}
		first := &merged[len(merged)-1]
		first.Kept = first.Kept || v.Kept
		// Verdicts with no name are each about another name of the object that does not parse.
		if v.Name == "" && v.Detail != first.Detail && len(first.Detail) < longestDetail {
			first.Detail += "; " + v.Detail
		}
	}
	return merged
}
