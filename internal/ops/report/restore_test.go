package report_test

import (
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/internal/ops/report"
)

func TestACalledOffDeleteCountsAsRestored(t *testing.T) {
	restoration := &controller.Restoration{Names: []controller.RestoredName{{Name: "www.example.com", Undoes: 1, CallsOffDelete: true}}}
	for applied, summary := range map[bool]string{false: "Plan: 1 name to restore.", true: "Restored 1 name."} {
		var text strings.Builder
		if err := report.NewRestore(restoration, applied).WriteText(&text, false); err != nil {
			t.Fatal(err)
		}
		if got := text.String(); !strings.Contains(got, "is called off") || !strings.Contains(got, summary) {
			t.Errorf("got:\n%s", got)
		}
	}
}
