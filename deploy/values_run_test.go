//go:build e2e

package deploy

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/child"
	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

const scopedWorkload = `
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec: {clusterIP: 10.96.0.80, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: posts, namespace: blog}
spec: {clusterIP: 10.96.0.81, ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: admin, namespace: shop}
spec: {ingressClassName: internal, rules: [{host: admin.example.com}, {host: secret.example.com}], tls: [{hosts: [tls.example.com]}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: www, namespace: shop}
spec: {ingressClassName: public, rules: [{host: www.example.com}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}`

// TestRenderedArgumentsRun gives the real binary the arguments that the chart renders.
func TestRenderedArgumentsRun(t *testing.T) {
	binary, err := child.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const account = "444455556666"
	aws := emulator.New(emulator.Options{})
	aws.AddRole(emulator.Role{ARN: "arn:aws:iam::" + account + ":role/zones"})
	aws.AddRole(emulator.Role{ARN: "arn:aws:iam::" + account + ":role/a"})
	server := httptest.NewServer(aws)
	t.Cleanup(server.Close)
	runToEnd := func(t *testing.T, kubeconfig string, args []string) {
		t.Helper()
		key := "EXTERNAL_DNS_TXT_ENCRYPT_AES_KEY=" + strings.Repeat("k", 32)
		process := child.StartIn(t, child.Options{Path: binary, Args: args, Env: []string{key}, Endpoint: server.URL, Kubeconfig: kubeconfig})
		if code := process.ExitCode(); code != 0 {
			t.Fatalf("zonekeel exited with %d", code)
		}
	}
	plan := []string{"plan", "--manifests-only", "--file", tempFile(t, scopedWorkload)}

	t.Run("every translation is accepted", func(t *testing.T) {
		for _, tc := range translations {
			runToEnd(t, "", slices.Concat(plan, podOf(t, tc.values).Containers[0].Args))
		}
	})
	t.Run("every switch takes no value", func(t *testing.T) {
		for _, name := range readKeyTable(t).Switches {
			// Only a switch has a negative form.
			runToEnd(t, "", slices.Concat(plan, []string{"--no-" + name}))
		}
	})
	t.Run("Bitnami's values keep names out of the other zones", func(t *testing.T) {
		tags := map[string]string{"team": "shop"}
		zones := map[string]*emulator.Zone{
			"wanted":          aws.AddZone(emulator.ZoneConfig{Name: "example.com", Account: account, Private: true, Tags: tags}),
			"public":          aws.AddZone(emulator.ZoneConfig{Name: "example.com", Account: account, Tags: tags}),
			"untagged":        aws.AddZone(emulator.ZoneConfig{Name: "example.com", Account: account, Private: true}),
			"another account": aws.AddZone(emulator.ZoneConfig{Name: "example.com", Private: true, Tags: tags}),
		}
		cluster := kubetest.Start(t)
		cluster.Apply(t, restrictedNamespace("zonekeel"))
		cluster.Apply(t, scopedWorkload)
		runToEnd(t, cluster.Kubeconfig, append(podOf(t, readFile(t, bitnamiValues)).Containers[0].Args, "--once"))

		got := map[string][]string{}
		for name, zone := range zones {
			for _, line := range zone.Lines() {
				if strings.Contains(line, " A ") {
					got[name] = append(got[name], line)
				}
			}
		}
		want := map[string][]string{"wanted": {"admin.example.com A 300 192.0.2.1", "cart.example.com A 300 10.96.0.80"}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("addresses by zone (-want +got):\n%s", diff)
		}
	})
}
