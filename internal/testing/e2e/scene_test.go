//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/child"
)

// scene is one test's namespace and Route 53. In the text that its methods take, $NS is that namespace.
type scene struct {
	*testing.T
	namespace string
	aws       *emulator.Server
	endpoint  string
	// zone is example.com.
	zone *emulator.Zone
}

// newScene makes the test a parallel one.
func newScene(t *testing.T) *scene {
	t.Parallel()
	return newSerialScene(t)
}

func newSerialScene(t *testing.T) *scene {
	s := &scene{T: t, namespace: "test-" + strings.ToLower(rand.Text()[:10]), aws: emulator.New(emulator.Options{})}
	s.zone = s.aws.AddZone(emulator.ZoneConfig{Name: "example.com"})
	server := httptest.NewServer(s.aws)
	t.Cleanup(server.Close)
	s.endpoint = server.URL
	s.apply("apiVersion: v1\nkind: Namespace\nmetadata: {name: $NS}")
	return s
}

func (s *scene) expand(text string) string { return strings.ReplaceAll(text, "$NS", s.namespace) }

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) eventually(check func() error) {
	s.Helper()
	child.Eventually(s.T, check)
}

func (s *scene) apply(manifests ...string) {
	s.Helper()
	cluster.Apply(s.T, s.expand(strings.Join(manifests, "\n---\n")))
}

func (s *scene) delete(manifests ...string) {
	s.Helper()
	cluster.Delete(s.T, s.expand(strings.Join(manifests, "\n---\n")))
}

// seed writes record sets into example.com by hand.
func (s *scene) seed(lines ...string) {
	s.Helper()
	s.must(s.zone.Seed(s.expand(strings.Join(lines, "\n"))))
}

// marker returns the line of an ownership record.
func marker(name, owner, resource string) string {
	return fmt.Sprintf(`%s TXT 300 "heritage=external-dns,external-dns/owner=%s,external-dns/resource=%s"`, name, owner, resource)
}

func (s *scene) differ(got, want []string) error {
	sorted := make([]string, len(want))
	for i, line := range want {
		sorted[i] = s.expand(line)
	}
	if slices.Sort(sorted); !slices.Equal(got, sorted) {
		return fmt.Errorf("the zone holds\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(sorted, "\n\t"))
	}
	return nil
}

// records leaves out the markers, which are the only TXT records in these tests.
func records(zone *emulator.Zone) []string {
	return slices.DeleteFunc(zone.Lines(), func(line string) bool { return strings.Fields(line)[1] == "TXT" })
}

// wantRecords checks example.com as it is now, markers aside.
func (s *scene) wantRecords(want ...string) {
	s.Helper()
	s.must(s.differ(records(s.zone), want))
}

func (s *scene) awaitRecords(want ...string) {
	s.Helper()
	s.awaitRecordsIn(s.zone, want...)
}

func (s *scene) awaitRecordsIn(zone *emulator.Zone, want ...string) {
	s.Helper()
	s.eventually(func() error { return s.differ(records(zone), want) })
}

// awaitZone is awaitRecords with the markers.
func (s *scene) awaitZone(want ...string) {
	s.Helper()
	s.eventually(func() error { return s.differ(s.zone.Lines(), want) })
}

// wantNoWrites checks that no write was even tried since the emulator's counts were reset.
func (s *scene) wantNoWrites() {
	s.Helper()
	if n := s.aws.Count(emulator.ChangeResourceRecordSets, ""); n > 0 {
		s.Fatalf("got %d writes, want none", n)
	}
}

// gate stops one of the emulator's hooks until the test lets it go on.
type gate struct {
	reached, opened chan struct{}
	reach, open     func()
}

func (s *scene) newGate() *gate {
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	g.reach, g.open = sync.OnceFunc(func() { close(g.reached) }), sync.OnceFunc(func() { close(g.opened) })
	s.Cleanup(g.open)
	return g
}

func (g *gate) pass() {
	g.reach()
	<-g.opened
}

func (s *scene) await(what string, done <-chan struct{}) {
	s.Helper()
	select {
	case <-done:
	case <-time.After(child.Patience):
		s.Fatalf("waited %s for %s", child.Patience, what)
	}
}

func (s *scene) wantText(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, s.expand(part)) {
			s.Fatalf("%q is missing from:\n%s", s.expand(part), text)
		}
	}
}
