package diff

import (
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/contest"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

func appendWinnerVerdicts(verdicts []endpoint.Verdict, winner *contest.Candidate, refusal verdict.Reason, writes bool) []endpoint.Verdict {
	for _, e := range winner.Members {
		v := verdict.On(e, endpoint.Published, "")
		if refusal.Given() {
			v = verdict.For(e, refusal)
		} else if writes {
			v = verdict.Queued(e)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// appendLoserVerdicts gives each loser's claims its refusal. An object with both addresses and a host name
// has two candidates, though, and gets only a warning if the other one has won.
func appendLoserVerdicts(verdicts []endpoint.Verdict, d *contest.Decision) ([]endpoint.Verdict, []endpoint.Problem) {
	var warnings []endpoint.Problem
	for _, loser := range d.Losers {
		for _, e := range loser.Members {
			wonOtherwise := e.Type.IsAddress() && slices.ContainsFunc(d.Winners, func(winner *contest.Candidate) bool {
				return winner.ID() == loser.ID() && winner.Answers(e.Type) && winner.Includes(e.Origin.Resource)
			})
			if !wonOtherwise {
				verdicts = append(verdicts, verdict.For(e, loser.Refusal))
			} else if loser.Refusal.Outcome != endpoint.Filtered {
				warnings = append(warnings, verdict.Warning(e,
					"%s is published without the target %s, since a name cannot point at both addresses and a host name",
					e.Name, strings.Join(e.Targets, ", ")))
			}
		}
	}
	return verdicts, warnings
}

// appendTroubleVerdicts adds the verdicts on claims with no address, on kept records, and on problems.
func appendTroubleVerdicts(verdicts []endpoint.Verdict, d *contest.Decision) []endpoint.Verdict {
	for _, e := range d.Owners.Endpoints {
		if e.Pending != "" {
			verdicts = append(verdicts, verdict.On(e, endpoint.Pending, e.Pending))
		}
	}
	// A problem has no set identifier. If it keeps a record that has one, that verdict stands for the problem.
	keepsRoutedSet := map[string]bool{}
	for _, r := range d.Records {
		if r.Keep == nil || r.Fate != contest.Stays && !r.StillServes {
			continue
		}
		verdicts = append(verdicts, endpoint.Verdict{
			Name: r.Set.Name, SetIdentifier: r.ID(), Origin: r.Keep.Origin,
			Outcome: r.Keep.Outcome, Detail: r.Keep.Detail, Advice: r.Keep.Advice, Kept: true,
		})
		if r.ID() != "" {
			keepsRoutedSet[r.Keep.Origin.Resource] = true
		}
	}
	for _, p := range d.Owners.Problems {
		if !keepsRoutedSet[p.Origin.Resource] {
			verdicts = append(verdicts, verdict.OnProblem(p))
		}
	}
	return verdicts
}

// unusedHostWarnings names the host names that an alias does not point at, since it can have only one.
func unusedHostWarnings(d *contest.Decision) []endpoint.Problem {
	var warnings []endpoint.Problem
	for _, winner := range d.Winners {
		alias := winner.Sets[0].Alias
		for _, e := range winner.Members {
			if alias == nil || len(e.Targets) < 2 {
				continue
			}
			unused := slices.DeleteFunc(slices.Clone(e.Targets), func(host string) bool { return host == string(alias.Target) })
			warnings = append(warnings, verdict.Warning(e,
				"%s points at %s and not at %s, since an alias has one target; "+
					"to choose, set the target annotation, or give a route one parent",
				e.Name, alias.Target, strings.Join(unused, ", ")))
		}
	}
	return warnings
}

// weightlessFamilyWarnings warns where one address family has only sets of weight 0 and the other
// has traffic. Each type is weighed by itself, so those sets get all the clients of their family.
func weightlessFamilyWarnings(d *contest.Decision) []endpoint.Problem {
	if !slices.ContainsFunc(d.Winners, func(c *contest.Candidate) bool { return c.Lead().Routing.Kind() == endpoint.Weighted }) {
		return nil
	}
	// A type has an entry if the name will have a set of it.
	hasTraffic := map[endpoint.Type]bool{}
	for _, set := range d.SetsWithout(nil) {
		hasTraffic[set.Type] = hasTraffic[set.Type] || recordset.CarriesTraffic(set)
	}
	weightless := endpoint.A
	if hasTraffic[endpoint.A] {
		weightless = endpoint.AAAA
	}
	if _, present := hasTraffic[weightless]; !present || hasTraffic[endpoint.A] == hasTraffic[endpoint.AAAA] {
		return nil
	}
	var warnings []endpoint.Problem
	for _, winner := range d.Winners {
		if winner.Answers(endpoint.A) {
			warnings = append(warnings, verdict.Warning(winner.Lead(), "every %s record of %s has weight 0, so those sets get all clients "+
				"that ask for that type; give all sets the same address families", weightless, d.Owners.Name))
		}
	}
	return warnings
}
