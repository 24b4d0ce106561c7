//go:build e2e

package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/zonekeel/zonekeel/internal/state"
)

func configMapRule(verbs []string, prefix string, documents ...string) rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: verbs}
	for _, document := range documents {
		rule.ResourceNames = append(rule.ResourceNames, prefix+"-"+document)
	}
	return rule
}

// stateRules returns all that a controller needs for the state of that name.
func stateRules(name string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		configMapRule([]string{"create"}, name),
		configMapRule([]string{"get", "update"}, name, state.Names()...),
		configMapRule([]string{"watch"}, name, state.CommandsName),
	}
}

// configMapGrants returns the rules about ConfigMaps by namespace. Those of a ClusterRole are under "".
func configMapGrants(t *testing.T, manifests string) map[string][]rbacv1.PolicyRule {
	t.Helper()
	found := map[string][]rbacv1.PolicyRule{}
	for _, role := range slices.Concat(ofKind[rbacv1.Role](t, manifests, "ClusterRole"), ofKind[rbacv1.Role](t, manifests, "Role")) {
		for _, rule := range role.Rules {
			if slices.Contains(rule.Resources, "configmaps") {
				found[role.Namespace] = append(found[role.Namespace], rule)
			}
		}
	}
	return found
}

func stateArgs(t *testing.T, manifests string) string {
	t.Helper()
	args := only[appsv1.Deployment](t, manifests, "Deployment").Spec.Template.Spec.Containers[0].Args
	args = slices.DeleteFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "--state") })
	return strings.Join(args, " ")
}

func TestStateFlagsAndRoleAgree(t *testing.T) {
	const (
		alone    = "replicaCount: 1\nleaderElection: {enabled: false}\n"
		required = "--state=required --state-name=zonekeel"
		auto     = "--state-name=zonekeel"
	)
	// granted is NAMESPACE/NAME of the state that the roles cover, or "" if they cover none.
	for _, tc := range []struct{ values, args, granted string }{
		{"", required, "zonekeel/zonekeel"},
		{alone, required, "zonekeel/zonekeel"},
		{"namespaces: [shop, blog]", required, "zonekeel/zonekeel"},
		{"dryRun: true", required, "zonekeel/zonekeel"},
		{"leaderElection: {leaseName: shared}", required, "zonekeel/zonekeel"},
		{"{fullnameOverride: dns, namespaceOverride: infra}", "--state=required --state-name=dns", "infra/dns"},
		{"state: {name: old}", "--state=required --state-name=old", "zonekeel/old"},
		{"state: {enabled: false}", "--state=off", ""},

		{"rbac: {create: false}", auto, ""},
		{"{rbac: {create: false}, extraArgs: [--state=required]}", auto + " --state=required", ""},
		{"extraArgs: [--kubeconfig=/etc/other/config]", auto, ""},
		{"env: [{name: KUBECONFIG, value: /etc/other/config}]", auto, ""},

		{"extraArgs: [--state=off]", "--state=off", ""},
		{"extraArgs: {state: auto}", auto + " --state=auto", "zonekeel/zonekeel"},
		{"extraArgs: [--state-name=mine]", "--state=required --state-name=mine", "zonekeel/mine"},
		{alone + "extraArgs: [--leader-elect-namespace=locks]", required, "locks/zonekeel"},
	} {
		t.Run(tc.values, func(t *testing.T) {
			t.Parallel()
			manifests := render(t, tc.values)
			if got := stateArgs(t, manifests); got != tc.args {
				t.Errorf("got  %s\nwant %s", got, tc.args)
			}
			want := map[string][]rbacv1.PolicyRule{}
			if namespace, name, ok := strings.Cut(tc.granted, "/"); ok {
				want[namespace] = stateRules(name)
			}
			if diff := cmp.Diff(want, configMapGrants(t, manifests)); diff != "" {
				t.Errorf("rules about ConfigMaps (-want +got):\n%s", diff)
			}
			if made := ofKind[corev1.ConfigMap](t, manifests, "ConfigMap"); len(made) > 0 {
				t.Errorf("the chart makes the ConfigMap %s, which an upgrade would reset", made[0].Name)
			}
		})
	}
}

func TestReleasesWithLongNamesDoNotShareTheirState(t *testing.T) {
	// Helm allows 53 characters.
	common := strings.Repeat("a", 52)
	for _, release := range []string{common + "1", common + "2"} {
		manifests := mustRun(t, "helm", "template", release, "chart", "--namespace=dns", "--kube-version=1.34.0", "--set=nameOverride=external-dns")
		name := release + "-external"
		if got, want := stateArgs(t, manifests), "--state=required --state-name="+name; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if diff := cmp.Diff(stateRules(name), configMapGrants(t, manifests)["dns"]); diff != "" {
			t.Errorf("rules about ConfigMaps (-want +got):\n%s", diff)
		}
	}
}

// With --reuse-values, Helm uses the defaults of the earlier chart, which lack the newer keys. A null removes a key in the same way.
func TestValuesOfAnEarlierReleaseGetTheDefaults(t *testing.T) {
	earlier := render(t, "{state: null, freeze: null, maxDeletes: null, namespaceDomains: null, crossNamespacePools: null, adoptMatching: null}")
	if diff := cmp.Diff(render(t, ""), earlier); diff != "" {
		t.Errorf("manifests (-defaults +earlier):\n%s", diff)
	}
}

func TestNotesSayWhatBecomesOfTheState(t *testing.T) {
	for values, want := range map[string]string{
		"namespaceOverride: dns":  "stored in the ConfigMaps dns/zonekeel-*",
		"state: {enabled: false}": "The state is not stored",
		"rbac: {create: false}":   "or a restart forgets held deletes",
		"freeze: true":            "Writes are frozen",
		"{rbac: {create: false}, extraArgs: [--state=required]}": "or every delete is held",
	} {
		if got := notes(t, values); !strings.Contains(got, want) {
			t.Errorf("with %s, the notes lack %q:\n%s", values, want, got)
		}
	}
}
