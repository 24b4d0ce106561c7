//go:build e2e

package deploy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/internal/testing/child"
)

// prometheus is a real server that scrapes the replicas.
type prometheus struct{ *child.Process }

// startPrometheus labels the replicas as the ServiceMonitor of a release named zonekeel would.
func startPrometheus(t *testing.T, replicas []*child.Process) prometheus {
	t.Helper()
	var targets []string
	for _, replica := range replicas {
		address, err := replica.Address()
		if err != nil {
			t.Fatal(err)
		}
		targets = append(targets, `"`+address+`"`)
	}
	config := tempFile(t, `
global: {scrape_interval: 1s}
scrape_configs:
  - job_name: zonekeel
    static_configs: [{targets: [`+strings.Join(targets, ", ")+`], labels: {namespace: zonekeel}}]`)
	return prometheus{child.StartIn(t, child.Options{
		Path: "prometheus", Endpoint: replicas[0].Options.Endpoint,
		Args: []string{"--config.file=" + config, "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"},
	})}
}

// want checks whether a query gives any series, and that each has the labels.
func (p prometheus) want(t *testing.T, query string, some bool, labels ...string) error {
	body, err := p.Get(t.Context(), "/api/v1/query?query="+url.QueryEscape(query))
	if err != nil {
		return err
	}
	var reply struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if err := json.Unmarshal([]byte(body), &reply); err != nil {
		return err
	}
	if n := len(reply.Data.Result); n > 0 != some {
		return fmt.Errorf("%s gives %d series", query, n)
	}
	for _, series := range reply.Data.Result {
		for _, label := range labels {
			if series.Metric[label] == "" {
				return fmt.Errorf("%s gives %v, with no label %s", query, series.Metric, label)
			}
		}
	}
	return nil
}

var (
	selector  = regexp.MustCompile(`\b((?:zonekeel|external_dns)_\w+(?:\{[^}]*\})?)`)
	grouping  = regexp.MustCompile(`\bby \(([^)]*)\)`)
	threshold = regexp.MustCompile(`\s(>|==) [\d.]+$`)
	// shownLabel finds a label in an alert's text or a panel's legend.
	shownLabel = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
)

func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// awaitData waits until each metric of a query has series, and the query gives some with the labels
// that it groups by and that the text shows. Prometheus takes a wrong name for an empty result.
func (p prometheus) awaitData(t *testing.T, query, text string) {
	t.Helper()
	selectors := captures(selector, query)
	if len(selectors) == 0 {
		t.Fatalf("%s reads none of our metrics", query)
	}
	for _, s := range selectors {
		child.Eventually(t, func() error { return p.want(t, s, true) })
	}
	labels := captures(shownLabel, text)
	for _, list := range captures(grouping, query) {
		labels = append(labels, strings.Split(list, ", ")...)
	}
	labels = slices.DeleteFunc(labels, func(label string) bool { return label == "le" }) // histogram_quantile drops it
	child.Eventually(t, func() error { return p.want(t, query, true, labels...) })
}

type alerts struct {
	Groups []struct {
		Rules []struct {
			Alert, Expr string
			Annotations struct{ Summary, Description string }
		}
	}
}

func checkAlerts(t *testing.T, p prometheus, file alerts) {
	// Whether each condition holds, given a healthy standby and the troubles that the test has made.
	// Those that depend on a window of time are left out.
	holds := map[string]bool{
		"ZonekeelErrors": true, "ZonekeelSourceOutage": true, "ZonekeelDeletesWithheld": true, "ZonekeelNamesRejected": true,
		"ZonekeelDown": false, "ZonekeelNoLeader": false, "ZonekeelNoRecentSync": false, "ZonekeelDeletesHeld": false,
		"ZonekeelSecondWriter": false, "ZonekeelRecordKeptTooLong": false, "ZonekeelZoneStale": false, "ZonekeelFrozen": false,
		"ZonekeelStateFailing": false,
	}
	for _, rule := range file.Groups[0].Rules {
		expr := strings.TrimSpace(rule.Expr)
		value := strings.TrimPrefix(threshold.ReplaceAllString(expr, ""), "absent")
		p.awaitData(t, value, rule.Annotations.Summary+rule.Annotations.Description)
		if want, ok := holds[rule.Alert]; ok {
			child.Eventually(t, func() error { return p.want(t, expr, want) })
		}
		delete(holds, rule.Alert)
	}
	if len(holds) > 0 {
		t.Errorf("these alerts are missing: %v", holds)
	}
}

var labelValues = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)

func checkDashboard(t *testing.T, p prometheus) {
	dashboard := decode[struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}](t, readFile(t, "grafana-dashboard.json"))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	fill := strings.NewReplacer("$job", "zonekeel", "$namespace", "zonekeel", "$__rate_interval", "5m")
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			p.awaitData(t, labelValues.ReplaceAllString(fill.Replace(variable.Query), "count by ($2) ($1)"), "")
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			p.awaitData(t, fill.Replace(target.Expr), target.LegendFormat)
		}
	}
}
