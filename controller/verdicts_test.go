package controller

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
)

// verdictsOf reads verdicts such as "www Published", "www Pending queued" and "www Deleting gone".
// One that is gone has an origin with no UID.
func verdictsOf(text string) []endpoint.Verdict {
	var verdicts []endpoint.Verdict
	for line := range strings.SplitSeq(text, ", ") {
		words := strings.Fields(line)
		v := endpoint.Verdict{
			Name: endpoint.Name(words[0]), Outcome: endpoint.Outcome(words[1]),
			Origin: &endpoint.Origin{Resource: "web", UID: "1"}, Queued: slices.Contains(words, "queued"),
		}
		if slices.Contains(words, "gone") {
			v.Origin.UID = ""
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func textOf(verdicts []endpoint.Verdict) string {
	var lines []string
	for _, v := range verdicts {
		line := string(v.Name) + " " + string(v.Outcome)
		if v.Queued {
			line += " queued"
		}
		if v.Origin.UID == "" {
			line += " gone"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestVerdictsFollowTheFateOfTheWrites(t *testing.T) {
	const planned = "a Published, b Pending queued, c Deleting queued"
	result := func(status endpoint.WriteStatus) map[endpoint.Name]endpoint.Result {
		return map[endpoint.Name]endpoint.Result{"a": {Status: status, Err: errFailed}, "c": {Status: status, Err: errFailed}}
	}
	undone := map[endpoint.Name]bool{"c": true}
	for name, c := range map[string]struct {
		setbacks         setbacks
		want, lastDetail string
	}{
		"on their way": {setbacks{}, planned, ""},
		"refused":      {setbacks{failed: result(endpoint.Refused)}, "a Published, b Pending queued, c Rejected", "failed"},
		"backing off":  {setbacks{failed: result(endpoint.BackingOff)}, "a Published, b Pending queued, c Rejected", "failed"},
		"failed":       {setbacks{failed: result(endpoint.Failed)}, "a Published, b Pending queued, c Pending", "failed"},
		"frozen":       {setbacks{postponed: "frozen"}, "a Published, b Pending, c Pending", "frozen"},
		"undone and frozen": {
			setbacks{undone: undone, postponed: "frozen"}, "a Published, b Pending, c Conflict", secondWriterDetail("prod"),
		},
	} {
		verdicts := verdictsOf(planned)
		got := c.setbacks.verdicts(verdicts, "prod")
		if textOf(got) != c.want || got[2].Detail != c.lastDetail {
			t.Errorf("%s: got %s (%s), want %s (%s)", name, textOf(got), got[2].Detail, c.want, c.lastDetail)
		}
		if textOf(verdicts) != planned {
			t.Errorf("%s: the plan's verdicts were edited", name)
		}
	}
}

func TestAnnouncer(t *testing.T) {
	// The news and the verdicts shown are those after the last step. "write" is a write of www.
	for name, c := range map[string]struct {
		steps       []string
		news, shown string
	}{
		"the first look":        {[]string{"a Invalid, www Published"}, "a Invalid, www Published", "a Invalid, www Published"},
		"one of two changes":    {[]string{"a Invalid, www Held", "a Invalid, www Published"}, "www Published", "a Invalid, www Published"},
		"queued":                {[]string{"www Published", "www Pending queued"}, "", "www Pending queued"},
		"queued and called off": {[]string{"www Published", "www Pending queued", "www Pending queued", "www Published"}, "", "www Published"},
		"queued and written":    {[]string{"www Published", "www Pending queued", "write", "www Published"}, "www Published", "www Published"},
		"written, and told":     {[]string{"www Pending queued", "write", "www Published", "www Published"}, "", "www Published"},
		"rejected, and queued":  {[]string{"www Rejected", "www Pending queued"}, "", "www Rejected"},
		"rejected again":        {[]string{"www Rejected", "www Pending queued", "www Rejected"}, "", "www Rejected"},
		"no longer asked for":   {[]string{"www Published", "www Deleting gone"}, "www Deleting", "www Deleting"},
		"back after an absence": {[]string{"www Published", "a Invalid", "www Published"}, "www Published", "www Published"},
	} {
		var a announcer
		var news []endpoint.Verdict
		for i, step := range c.steps {
			if step == "write" {
				a.noteWritten(changeOf("", "192.0.2.1"))
				continue
			}
			news = nil
			next := verdictsOf(step)
			for _, transition := range a.update([]endpoint.Name{"a", "www"}, next) {
				news = append(news, transition.Verdict)
				if transition.Initial != (i == 0) {
					t.Errorf("%s: Initial is %t in step %d", name, transition.Initial, i)
				}
			}
			a.started = true
			if textOf(next) != step {
				t.Errorf("%s: %s was edited into %s", name, step, textOf(next))
			}
		}
		shown := textOf(slices.Collect(a.shown.all()))
		if textOf(news) != c.news || shown != c.shown {
			t.Errorf("%s: the news is %q and %q is shown, want %q and %q", name, textOf(news), shown, c.news, c.shown)
		}
	}
}
