package pin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/scene"
	"github.com/zonekeel/zonekeel/plan/internal/history"
	"github.com/zonekeel/zonekeel/plan/internal/pin"
	"github.com/zonekeel/zonekeel/plan/internal/retain"
)

const (
	www       = "www.example.com"
	heldByWeb = "has www A 300 192.0.2.2\n has a-www TXT 300 <prod web>\n"
)

// editsOf reads lines such as "put A 300 192.0.2.1" and "drop A 300 192.0.2.2". The holder is "old".
func editsOf(t *testing.T, text string) []endpoint.RecordChange {
	var edits []endpoint.RecordChange
	for _, line := range scene.Lines(text) {
		verb, rest, _ := strings.Cut(line, " ")
		set, err := emulator.Parse(www + " " + rest)
		if err != nil {
			t.Fatal(err)
		}
		edit := endpoint.RecordChange{Edit: endpoint.Edit{New: &set}, Resource: "old", Labels: []endpoint.Label{{Key: "was", Value: "so"}}}
		if verb == "drop" {
			edit.Edit = endpoint.Edit{Old: &set}
		}
		edits = append(edits, edit)
	}
	return edits
}

func TestNew(t *testing.T) {
	for _, c := range []struct{ name, scene, edits, want string }{
		{"a deleted record comes back with its old marker", "", "put A 60 192.0.2.1", "A 60 192.0.2.1 for old [{was so}]"},
		{"a create is undone", heldByWeb, "drop A 300 192.0.2.2", ""},
		{"the last edit counts", heldByWeb, "put A 300 192.0.2.3\n put A 300 192.0.2.1", "A 300 192.0.2.1 for old []"},
		{"a record that is in the way goes", heldByWeb, "put CNAME 300 example.net", "CNAME 300 example.net for old []"},
		{"our other records stay", heldByWeb, "put MX 300 1 example.net", "A 300 192.0.2.2 for service/default/web []; MX 300 1 example.net for old [{was so}]"},
		{"those of others are left out", "has www A 300 192.0.2.2", "put MX 300 1 example.net", "MX 300 1 example.net for old [{was so}]"},
		{"a handover stands", "has www A 300 192.0.2.2\n has a-www TXT 300 <prod web taken-from=blue>", "put A 300 192.0.2.1", "A 300 192.0.2.1 for old [{taken-from blue}]"},
	} {
		var lines []string
		for _, r := range pin.New(scene.Parse(t, c.scene).Zone, www, editsOf(t, c.edits), time.Now()).Records {
			lines = append(lines, fmt.Sprintf("%s %s for %s %v", r.Set.Type, r.Set.Data(), r.Holder, r.Labels))
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestStanding(t *testing.T) {
	const claimed = "claim web www 192.0.2.2\n"
	for _, c := range []struct {
		name, then, now string
		stands          bool
	}{
		{"the same claim", claimed, claimed, true},
		{"still no claim", "", "", true},
		{"a first claim", "", claimed, false},
		{"a first claim with no address", "", "claim web www -", true},
		{"another target", claimed, "claim web www 192.0.2.3", false},
		{"another TTL", claimed, "claim web www 192.0.2.2 ttl=60", false},
		{"another object", claimed, "claim new www 192.0.2.2", false},
		{"a claim that is gone", claimed, "", false},
		{"a claim that has lost its address", claimed, "claim web www -", true},
		{"an invalid object", claimed, "problem web - Invalid", true},
		{"an outage", claimed, "outage service", true},
	} {
		pins := history.Pins{www: pin.New(scene.Parse(t, c.then).Zone, www, editsOf(t, "put A 300 192.0.2.1"), time.Now())}
		now := scene.Parse(t, c.now)
		unknown := retain.FindUnknown(now.Problems(), nil, now.Desired.Outages)
		if stands := len(pin.Standing(now.Zone, pins, unknown.Includes, false)) == 1; stands != c.stands {
			t.Errorf("%s: the pin stands: %t", c.name, stands)
		}
	}
}
