package cli

import (
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/internal/ops/doctor"
)

func TestDoctorWithoutACluster(t *testing.T) {
	w := newWorkstation(t, plannedZone)
	var levels []string
	for _, f := range decodeJSON[doctor.Report](t, w.pipe("", "doctor -o json --zone-quota=10", 1)).Findings {
		levels = append(levels, f.Check+"="+string(f.Level))
	}
	const want = "rbac=error sources=skipped state=skipped credentials=ok filters=ok zones=ok quota=warning orphans=ok kept=skipped names=skipped"
	if got := strings.Join(levels, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	w.wantNoWrites()
}
