package controller_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/zonekeel/zonekeel/endpoint"
)

// No input makes the planner delete a claimed name, so the test hands the controller such a plan.
func TestLastCheckStopsAWrongPlan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := converged(t, 1)
		c.ActOnWrongDelete(t.Context())

		status := c.Status()
		verdict := status.Verdicts[0]
		if verdict.Outcome != endpoint.Rejected || !strings.Contains(verdict.Detail, "app-0.example.com would stop answering") {
			t.Errorf("the verdict is %s: %s", verdict.Outcome, verdict.Detail)
		}
		if refusals := c.UnsafeWrites(); refusals != 1 || len(status.Recent) > 0 {
			t.Errorf("%v refusals were counted, and %v was written", refusals, status.Recent)
		}
	})
}
