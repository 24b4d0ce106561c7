//go:build e2e

package deploy

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const (
	plainManifests = "zonekeel.yaml"
	// The filter keeps a copy that is applied unedited away from real zones.
	plainValues = "{txtOwnerId: my-cluster, domainFilters: [example.com]}"
	plainHeader = `# Generated from deploy/chart by "make manifests".
# In your copy, set --txt-owner-id and --domain-filter, and give the
# ServiceAccount an IAM role: see docs/install.md.
`
)

func restrictedNamespace(name string) string {
	return `apiVersion: v1
kind: Namespace
metadata:
  name: ` + name + `
  labels:
    pod-security.kubernetes.io/enforce: restricted
`
}

func TestPlainManifestsAreInStep(t *testing.T) {
	helmOnly := regexp.MustCompile(`(?m)^(# Source: | *helm\.sh/chart: | *app\.kubernetes\.io/managed-by: ).*\n`)
	parts := []string{plainHeader + restrictedNamespace("zonekeel")}
	for _, document := range documents(helmOnly.ReplaceAllString(render(t, plainValues), "")) {
		parts = append(parts, strings.TrimSpace(document)+"\n")
	}
	wantFile(t, plainManifests, strings.Join(parts, "---\n"))
}

func TestChartCRDsAreInStep(t *testing.T) {
	paths, err := filepath.Glob("crds/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no CRDs found (%v)", err)
	}
	for _, path := range paths {
		wantFile(t, filepath.Join("chart", path), readFile(t, path))
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, readFile(t, path)); diff != "" {
		t.Errorf("%s is out of date; run `make manifests` (-want +got):\n%s", path, diff)
	}
}
