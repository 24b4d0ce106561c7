//go:build e2e

package deploy

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// run returns a program's standard output. Its error holds both outputs.
func run(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("%v: `make test` installs it", err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	// Never the developer's own cluster.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none"))
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", program, err, out, &stderr)
	}
	return string(out), nil
}

func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := run(t, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tempFile avoids t.TempDir, which puts the test's name in the path: Helm splits
// paths at commas, and an error that quoted the path would match any expectation.
func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(os.TempDir(), "zonekeel-"+rand.Text()+".yaml")
	t.Cleanup(func() { _ = os.Remove(path) })
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func decode[T any](t *testing.T, document string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(document), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, document)
	}
	return value
}

// templateArgs renders the release zonekeel in the namespace zonekeel.
func templateArgs(t *testing.T, values string) []string {
	t.Helper()
	return []string{"template", "zonekeel", "chart", "--namespace=zonekeel", "--kube-version=1.34.0", "--values", tempFile(t, values)}
}

func render(t *testing.T, values string) string {
	t.Helper()
	return mustRun(t, "helm", templateArgs(t, values)...)
}

func documents(manifests string) []string {
	return strings.Split("\n"+manifests, "\n---\n")[1:]
}

func ofKind[T any](t *testing.T, manifests, kind string) []T {
	t.Helper()
	var found []T
	for _, document := range documents(manifests) {
		if decode[metav1.TypeMeta](t, document).Kind == kind {
			found = append(found, decode[T](t, document))
		}
	}
	return found
}

func only[T any](t *testing.T, manifests, kind string) T {
	t.Helper()
	found := ofKind[T](t, manifests, kind)
	if len(found) != 1 {
		t.Fatalf("got %d objects of kind %s, want 1", len(found), kind)
	}
	return found[0]
}
