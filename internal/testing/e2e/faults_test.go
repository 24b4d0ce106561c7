//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonekeel/zonekeel/internal/emulator"
)

func TestKillDuringABulkWrite(t *testing.T) {
	s := newScene(t)
	manifest, want := fleet("web", 60)
	s.apply(manifest)
	var commits atomic.Int32
	reply := s.newGate()
	s.aws.OnCommit(func(c emulator.Commit) {
		if slices.ContainsFunc(c.Changes, func(c emulator.Change) bool { return c.Action != emulator.Create }) {
			t.Errorf("a batch does more than create: %v", c.Changes)
		}
		if commits.Add(1) == 2 {
			reply.pass()
		}
	})
	withMarkers := func(records []string) []string {
		lines := slices.Clone(records)
		for _, record := range records {
			lines = append(lines, marker("a-"+strings.Fields(record)[0], "e2e", "service/$NS/web"))
		}
		return lines
	}

	// The batch size is odd, so that a careless split would part a record from its marker.
	p := s.start("--aws-batch-change-size=21")
	s.await("the second batch", reply.reached)
	p.Kill()
	reply.open()
	written := records(s.zone)
	if len(written) == 0 || len(written) >= len(want) {
		t.Fatalf("%d of %d names are written, so the kill did not interrupt the write", len(written), len(want))
	}
	s.must(s.differ(s.zone.Lines(), withMarkers(written)))

	p = s.start()
	s.awaitZone(withMarkers(want)...)
	p.stop()
	p.wantLines(0, "level=error")
	s.aws.ResetCounts()
	s.start("--once").awaitExit(0)
	s.wantNoWrites()
}

// The restart disturbs every watch, so this test runs alone. Kubernetes checks RBAC only when a
// watch opens, so the same restart is what makes a withdrawn permission bite.
func TestAPIServerRestartAndWithdrawnRBAC(t *testing.T) {
	const a, b, c = "a.example.com A 300 192.0.2.1", "b.example.com A 300 192.0.2.2", "c.example.com A 300 192.0.2.3"
	prepare := func() (*scene, account, *process) {
		s := newSerialScene(t)
		s.apply(role("$NS", "list, watch"), service("a", "a.example.com", "192.0.2.1"), service("b", "b.example.com", "192.0.2.2"))
		dns := s.account()
		dns.awaitAccess("$NS", true)
		p := s.startWith(dns.Options, everySecond)
		s.awaitRecords(a, b)
		p.awaitVerdicts(2, "Published")
		s.aws.ResetCounts()
		return s, dns, p
	}
	edit := func(s *scene) {
		s.delete(service("a", "", ""))
		s.apply(service("c", "c.example.com", "192.0.2.3"))
	}
	allowed, _, survivor := prepare()
	denied, dns, blind := prepare()
	denied.delete(role("$NS", "list"))
	dns.awaitAccess("$NS", false)

	// A quick restart may be over before the watch's next attempt, and would then show no outage.
	cluster.RestartAfter(t, func() { survivor.awaitAbove(0, "external_dns_source_errors_total") })
	survivor.awaitReady()
	allowed.wantNoWrites()
	edit(allowed)
	allowed.awaitRecords(b, c)

	blind.awaitUnready("which RBAC must allow")
	edit(denied)
	blind.awaitPasses()
	denied.wantNoWrites()
	denied.apply(role("$NS", "list, watch"))
	denied.awaitRecords(b, c)
	blind.awaitReady()
}

func TestOneOfTwoAccountsFails(t *testing.T) {
	s := newScene(t)
	const one, two = "111111111111", "222222222222"
	arn := func(account string) string { return "arn:aws:iam::" + account + ":role/dns" }
	first := s.aws.AddZone(emulator.ZoneConfig{Name: "one.example", Account: one})
	second := s.aws.AddZone(emulator.ZoneConfig{Name: "two.example", Account: two})
	s.aws.AddRole(emulator.Role{ARN: arn(one), ExternalID: "handshake"})
	point := func(address string) {
		s.apply(service("web", "www.one.example,www.two.example,www.example.com", address))
	}
	point("192.0.2.1")
	args := []string{"--aws-assume-role=" + arn(one), "--aws-assume-role=" + arn(two), "--aws-assume-role-external-id=handshake", everySecond}

	// The second role does not exist yet.
	s.wantText(s.start(append(args, "--once")...).awaitExit(1), two)
	s.awaitRecordsIn(first, "www.one.example A 300 192.0.2.1")
	p := s.start(args...)
	p.awaitLog("level=error", two)
	point("192.0.2.2")
	s.awaitRecordsIn(first, "www.one.example A 300 192.0.2.2")
	s.aws.AddRole(emulator.Role{ARN: arn(two), ExternalID: "handshake"})
	s.awaitRecordsIn(second, "www.two.example A 300 192.0.2.2")

	// Now the first account is throttled without end.
	s.aws.OnRequest(func(r emulator.Request) emulator.Fault {
		if r.Account == one {
			return emulator.Throttle
		}
		return emulator.NoFault
	})
	for _, address := range []string{"192.0.2.3", "192.0.2.4"} {
		point(address)
		s.awaitRecordsIn(second, "www.two.example A 300 "+address)
	}
	p.awaitAbove(0, "zonekeel_api_requests_total", `account="`+one+`/dns"`, `outcome="throttled"`)
	s.aws.OnRequest(nil)
	s.awaitRecordsIn(first, "www.one.example A 300 192.0.2.4")
	s.wantRecords() // example.com is in the account that assumes the roles
}
