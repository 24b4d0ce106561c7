package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/ops/report"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

func rehearse(r *rig.Rig) *report.Plan {
	r.Options.DryRun, r.Options.Plan.Ownership.OwnerID = true, r.Registry.OwnerID
	_ = r.TryOnce() // the plan has the errors
	return report.NewPlan(new(r.Controller.Status()), &r.Options.Plan)
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// The files in testdata hold the field names that scripts rely on.
func wantJSON[T any](t *testing.T, value T, path string) {
	t.Helper()
	var got bytes.Buffer
	if err := report.WriteJSON(&got, value); err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
		t.Errorf("%s (%v, -want +got):\n%s", path, err, diff)
	}
}

func TestJSON(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put("www.example.com A 300 192.0.2.1", "a-www.example.com TXT 300 <prod web>")
		r.Service("web", "www.example.com,www.example.net", "192.0.2.2", "ttl=soon")
		p := rehearse(r)
		p.Warnings[0].Detail, p.Unplaced[0].Detail = "text", "text"
		wantJSON(t, p, "testdata/plan.json")

		e := report.Explain(r.Controller, "prod", "www.example.com")
		e.Warnings[0].Detail, e.Verdicts[0].Detail, e.Next = "text", "text", []string{"text"}
		wantJSON(t, e, "testdata/explain.json")
	})
}

func TestPlanShowsEachKindOfChange(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Put("hand.example.com A 300 192.0.2.1", "a-lost.example.com TXT 300 <prod lost>",
			"type.example.com A 300 192.0.2.1", "a-type.example.com TXT 300 <prod type>")
		r.Options.Plan.Ownership.Adopt = []endpoint.Name{"hand.example.com"}
		r.Service("hand", "hand.example.com", "192.0.2.1")
		r.Service("type", "type.example.com", "lb.example.net")
		var plain, colored bytes.Buffer
		p := rehearse(r)
		r.Must(p.WriteText(&plain, false))
		r.Must(p.WriteText(&colored, true))
		wantParts(t, plain.String(), "~ hand.example.com A 300 192.0.2.1  (service/default/hand)  adopted: it had no owner  only its marker changes",
			"- a-lost.example.com TXT  a marker that owns nothing", "- type.example.com A 300", "+ type.example.com CNAME 300 lb.example.net",
			"Plan: 0 to create, 1 to update, 0 to delete, 2 with only markers to change.\n")
		wantParts(t, colored.String(), "\x1b[32m  + type.example.com CNAME")
		if strings.Contains(plain.String(), "\x1b") {
			t.Error("plain text has colour")
		}
	})
}

func TestPlanShowsTheGuardAndAbridgesFilteredNames(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Services(12, "192.0.2.1")
		r.Once()
		r.Delete()
		r.Options.Plan.Domains.Include = []endpoint.Domain{{Name: "example.com"}}
		for i := range 25 {
			r.Service(fmt.Sprint("other-", i), fmt.Sprintf("other-%d.example.org", i), "192.0.2.1")
		}
		var text bytes.Buffer
		p := rehearse(r)
		r.Must(p.WriteText(&text, false))
		wantParts(t, text.String(), "zonekeel release", "5 more are filtered", "No changes; 12 held, 25 skipped.")
		if len(p.Unplaced) != 25 {
			t.Errorf("the JSON has %d filtered names", len(p.Unplaced))
		}
	})
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "x\n```\n# heading \x1b[2J <b>"
	p := report.NewPlan(&controller.Status{Verdicts: []endpoint.Verdict{{Origin: &endpoint.Origin{Resource: text}, Outcome: endpoint.Invalid, Detail: text}}}, &plan.Options{})
	p.Note("%s", text)
	var terminal, markdown bytes.Buffer
	if p.WriteText(&terminal, false) != nil || p.WriteMarkdown(&markdown) != nil {
		t.Fatal("cannot write")
	}
	if both := terminal.String() + markdown.String(); strings.Contains(both, "\x1b") || strings.Contains(both, "\n# heading") {
		t.Errorf("text has left its line:\n%s", both)
	}
	if fences := strings.Count(markdown.String(), "\n```"); fences != 2 {
		t.Errorf("%d fences in:\n%s", fences, &markdown)
	}
	wantParts(t, markdown.String(), `\<b\>`)
}

func TestExplain(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.AddZone(emulator.ZoneConfig{ID: "Z2", Name: "closed.example.com"}).Deny(emulator.Denial{Reads: true})
		r.Put("hand.example.com A 300 192.0.2.9", "theirs.example.com A 300 192.0.2.8", "a-theirs.example.com TXT 300 <blue web taken-from=red>")
		r.Service("web", "www.example.com,hand.example.com,theirs.example.com,*.apps.example.com,x.closed.example.com,www.example.net", "192.0.2.1")
		r.Service("blank", "blank.example.com", "")
		r.Service("typo", "typo.example.com/", "192.0.2.1")
		r.Start()
		for name, parts := range map[endpoint.Name][]string{
			"www.example.com":      {"service/default/web: A 192.0.2.1", "holds A 300 192.0.2.1", `owned by "prod" (us)`, "Published for"},
			"hand.example.com":     {"no marker in this zone names an owner", "Unowned for", "--adopt"},
			"theirs.example.com":   {`owned by "blue" (not us) for service/default/web, by the marker at a-theirs.example.com, which says taken-from=red`, "OwnedByOther"},
			"blank.example.com":    {"no usable target", "holds nothing", "Pending for"},
			"typo.example.com":     {"Invalid for service/default/typo"},
			"www.example.net":      {"no zone that is known", "NoZone"},
			"x.closed.example.com": {"closed.example.com (Z2, public)\n  has not been read", "Error: "},
			"a.b.apps.example.com": {"no object", "The wildcard *.apps.example.com"},
			"blnak.example.com":    {"Objects ask for blank.example.com."},
			"www":                  {"Objects ask for www.example.com, www.example.net."},
		} {
			// As over the control socket.
			sent, err := json.Marshal(report.Explain(r.Controller, "prod", name))
			r.Must(err)
			var received report.Explanation
			r.Must(json.Unmarshal(sent, &received))
			var text bytes.Buffer
			r.Must(received.WriteText(&text, false))
			wantParts(t, text.String(), parts...)
		}
	})
}
