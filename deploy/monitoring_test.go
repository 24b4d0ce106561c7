//go:build e2e

package deploy

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

const (
	alertsFile = "chart/files/alerts.yaml"
	alertCases = "testdata/alerts_test.yaml"
)

type ruleFile struct {
	Groups []struct {
		Name  string `json:"name"`
		Rules []struct {
			Alert string `json:"alert"`
			Expr  string `json:"expr"`
		} `json:"rules"`
	} `json:"groups"`
}

func TestAlerts(t *testing.T) {
	mustRun(t, "promtool", "test", "rules", alertCases)

	cases, manual := readFile(t, alertCases), readFile(t, "../docs/install.md")
	for _, rule := range decode[ruleFile](t, readFile(t, alertsFile)).Groups[0].Rules {
		if !strings.Contains(cases, fmt.Sprintf("alertname=%q", rule.Alert)) {
			t.Errorf("no case makes %s fire", rule.Alert)
		}
		if !strings.Contains(manual, rule.Alert) {
			t.Errorf("the manual does not list %s", rule.Alert)
		}
	}
}

func TestPrometheusRuleWatchesItsOwnRelease(t *testing.T) {
	manifests := render(t, "{fullnameOverride: dns, serviceMonitor: {enabled: true}, prometheusRule: {enabled: true, disabled: [ZonekeelFrozen]}}")
	spec := only[struct{ Spec ruleFile }](t, manifests, "PrometheusRule").Spec
	rules := spec.Groups[0].Rules
	if all := decode[ruleFile](t, readFile(t, alertsFile)).Groups[0].Rules; len(rules) != len(all)-1 {
		t.Errorf("got %d of %d alerts, want all but one", len(rules), len(all))
	}
	for _, rule := range rules {
		if rule.Alert == "ZonekeelFrozen" || !strings.Contains(rule.Expr, `job="dns", namespace="zonekeel"`) {
			t.Errorf("unexpected alert %s: %s", rule.Alert, rule.Expr)
		}
	}
	document, err := yaml.Marshal(spec)
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t, "promtool", "check", "rules", tempFile(t, string(document)))
}

func TestServiceMonitorFindsTheService(t *testing.T) {
	type endpoint struct{ Port, Path, Interval string }
	manifests := render(t, "serviceMonitor: {enabled: true, interval: 20s}")
	service := only[corev1.Service](t, manifests, "Service")
	monitor := only[struct {
		Spec struct {
			Selector  metav1.LabelSelector
			Endpoints []endpoint
		}
	}](t, manifests, "ServiceMonitor").Spec
	if selector := monitor.Selector.MatchLabels; len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(service.Labels)) {
		t.Errorf("selector %v does not pick out %v", selector, service.Labels)
	}
	if want := (endpoint{service.Spec.Ports[0].Name, "/metrics", "20s"}); monitor.Endpoints[0] != want {
		t.Errorf("got %+v, want %+v", monitor.Endpoints[0], want)
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	dashboard := decode[struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}](t, readFile(t, "grafana-dashboard.json"))
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("panel %q has no query", panel.Title)
		}
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel_%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	if out := mustRun(t, "promtool", "check", "rules", tempFile(t, rules)); strings.Contains(out, " 0 rules") {
		t.Error("the dashboard has no queries")
	}
}
