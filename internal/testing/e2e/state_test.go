//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/internal/ops/report"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/state/configmap"
	"github.com/zonekeel/zonekeel/internal/testing/child"
	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

// defaultStateName is that of a controller that [scene.start] has started.
const defaultStateName = "zonekeel-e2e"

// shops returns so many Services with one name each, and the records that they ask for.
func shops(n int) (manifests, records []string) {
	for i := range n {
		name := fmt.Sprintf("shop%02d", i)
		manifests = append(manifests, service(name, name+".example.com", "192.0.2.1"))
		records = append(records, name+".example.com A 300 192.0.2.1")
	}
	return manifests, records
}

// store returns the administrator's view of the state of that name.
func (s *scene) store(name string) *configmap.Store {
	s.Helper()
	store, err := configmap.New(cluster.Config, s.namespace, name)
	s.must(err)
	return store
}

// wantOnlyReads checks the requests that have passed the proxy since it was last asked. They must
// read a ConfigMap, and write nothing but a Lease.
func (s *scene) wantOnlyReads(proxy *kubetest.Proxy) {
	s.Helper()
	readState := false
	for _, r := range proxy.TakeRequests() {
		if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") {
			s.Errorf("got the request %s %s", r.Method, r.URL.Path)
		}
		readState = readState || strings.Contains(r.URL.Path, "/configmaps/")
	}
	if !readState {
		s.Error("the stored state was not read")
	}
}

func TestHoldAndFreezeOutlastTheLeader(t *testing.T) {
	s := newScene(t)
	manifests, all := shops(20)
	s.apply(manifests...)
	// All the objects must have gone before the delay of the first runs out.
	chart := s.installChart("--delete-delay=10s")
	leader := chart.startReplica()
	s.awaitRecords(all...)
	standby := chart.startReplica()
	standby.awaitLog("Standing by")

	s.delete(manifests[5:]...)
	leader.awaitMetric(15, "zonekeel_held_deletes")
	// The ten that are left would not trip the guard by themselves.
	s.apply(manifests[5:10]...)
	leader.awaitMetric(10, "zonekeel_held_deletes")
	leader.command(0, "freeze", "--reason=incident 42")
	freeze, _, err := state.ReadFreeze(t.Context(), s.store("zonekeel"))
	s.must(err)
	leader.Kill()
	s.aws.ResetCounts()

	const late = "late.example.com A 300 192.0.2.2"
	s.apply(service("late", "late.example.com", "192.0.2.2"))
	standby.awaitMetric(1, "zonekeel_leader")
	standby.awaitMetric(10, "zonekeel_held_deletes")
	standby.awaitMetric(1, "zonekeel_frozen")
	var status struct{ Freeze report.Freeze }
	s.must(json.Unmarshal([]byte(standby.page("/status.json")), &status))
	if got := status.Freeze; !got.Since.Equal(freeze.At) || got.Reason != "incident 42" {
		t.Errorf("the new leader has the freeze %+v, and the old one stored %+v", got, freeze)
	}
	standby.awaitPasses()
	s.wantNoWrites()

	standby.command(0, "unfreeze")
	s.awaitRecords(append(all, late)...)
	standby.awaitPasses()
	s.wantRecords(append(all, late)...)

	s.wantText(standby.command(0, "release"), "Released 10 of 10")
	s.awaitRecords(append(all[:10], late)...)
	standby.awaitMetric(0, "zonekeel_held_deletes")
	for _, replica := range []*process{leader, standby} {
		replica.wantLines(0, "forbidden")
		replica.wantLines(0, "level=error")
		replica.wantLines(0, "Another process")
	}
}

func TestWithoutAccessToConfigMapsTheStateIsInMemory(t *testing.T) {
	s := newScene(t)
	manifest, held := fleet("shop", 20)
	s.apply(role("$NS", "list, watch"), manifest, service("old", "old.example.com", "192.0.2.9"))
	dns := s.account()
	dns.awaitAccess("$NS", true)
	p := s.startWith(dns.Options, everySecond)
	p.awaitVerdicts(21, "Published")

	s.delete(service("old", "", ""))
	s.awaitRecords(held...)
	s.delete(manifest)
	p.awaitMetric(20, "zonekeel_held_deletes")
	s.wantText(p.command(0, "release"), "Released 20 of 20")
	s.awaitZone()
	p.awaitReady()
	s.wantText(p.page("/"), "A restart or a change of leader forgets")
	p.stop()
	p.wantLines(1, state.Forgotten)
	p.wantLines(0, "level=error")
}

const grantConfigMaps = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: state, namespace: $NS}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [create, get, update, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: state, namespace: $NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: state}
subjects: [{kind: ServiceAccount, name: dns, namespace: $NS}]`

func stateConfigMap(document, header string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: %s-%s, namespace: $NS}
data: {header.json: %q}`, defaultStateName, document, header)
}

func TestUnusableStateHoldsOnlyDeletes(t *testing.T) {
	// With no header, the ConfigMaps are forbidden.
	for name, tc := range map[string]struct{ document, header, cause string }{
		"damaged state":   {"state", `{"version": 1, "sha256": "0"}`, "is damaged"},
		"damaged journal": {"journal", "{", "is damaged"},
		"newer state":     {"state", `{"version": 2}`, "has format 2"},
		"newer freeze":    {"freeze", `{"version": 2}`, "has format 2"},
		"forbidden":       {"state", "", "forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			const old, www = "old.example.com A 300 192.0.2.9", "www.example.com A 300 192.0.2.2"
			s.seed(old, marker("a-old.example.com", "e2e", "service/$NS/old"))
			if tc.header != "" {
				s.apply(grantConfigMaps, stateConfigMap(tc.document, tc.header))
			}
			s.apply(role("$NS", "list, watch"), service("web", "www.example.com", "192.0.2.1"))
			dns := s.account()
			dns.awaitAccess("$NS", true)

			p := s.startWith(dns.Options, everySecond, "--state=required")
			s.awaitRecords(old, "www.example.com A 300 192.0.2.1")
			s.apply(service("web", "www.example.com", "192.0.2.2"))
			s.awaitRecords(old, www)
			p.awaitLog("verdict=Held", "old.example.com", "ConfigMap $NS/"+defaultStateName+"-"+tc.document, tc.cause)
			p.awaitMetric(1, "zonekeel_state_failing")
			p.awaitReady()
			p.awaitPasses()
			s.wantRecords(old, www)
			stored, err := s.store(defaultStateName).Get(t.Context(), tc.document)
			s.must(err)
			if stored.Header != tc.header {
				t.Errorf("the header was overwritten with %s", stored.Header)
			}

			if tc.header != "" {
				s.delete(stateConfigMap(tc.document, ""))
			} else {
				s.apply(grantConfigMaps)
			}
			s.awaitRecords(www)
			p.awaitMetric(0, "zonekeel_state_failing")
		})
	}
}

// A controller that has had its store must not fall back on its memory, even with --state=auto.
func TestStateThatBecomesForbiddenHoldsDeletes(t *testing.T) {
	s := newScene(t)
	const old, www = "old.example.com A 300 192.0.2.9", "www.example.com A 300 192.0.2.1"
	s.apply(grantConfigMaps, role("$NS", "list, watch"), service("old", "old.example.com", "192.0.2.9"))
	dns := s.account()
	dns.awaitAccess("$NS", true)
	p := s.startWith(dns.Options, everySecond)
	s.awaitRecords(old)

	s.delete(grantConfigMaps)
	p.awaitMetric(1, "zonekeel_state_failing")
	s.delete(service("old", "", ""))
	s.apply(service("web", "www.example.com", "192.0.2.1"))
	p.awaitLog("verdict=Held", "old.example.com", "forbidden")
	s.awaitRecords(old, www)

	s.apply(grantConfigMaps)
	s.awaitRecords(www)
	// The create that was made meanwhile is not lost to the journal.
	s.awaitJournal(defaultStateName, "create old.example.com", "create www.example.com", "delete old.example.com")
	p.wantLines(0, state.Forgotten)
}

// awaitJournal waits until the stored journal has these confirmed writes, in any order.
func (s *scene) awaitJournal(stateName string, want ...string) {
	s.Helper()
	store := s.store(stateName)
	slices.Sort(want)
	s.eventually(func() error {
		excerpt, err := state.ReadJournal(s.Context(), store, nil, state.Query{}, time.Now())
		if err != nil {
			return err
		}
		var got []string
		for _, entry := range excerpt.Entries {
			if entry.Status == state.Written {
				got = append(got, fmt.Sprint(entry.Action, " ", entry.Name))
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			return fmt.Errorf("the journal has %q, want %q", got, want)
		}
		return nil
	})
}

func TestIdleReplicasWriteNoConfigMap(t *testing.T) {
	s := newScene(t)
	// A hold and a grace clock are both stored, and neither changes while time passes.
	s.seed("old.example.com A 300 192.0.2.9", marker("a-old.example.com", "e2e", "service/$NS/old"),
		"blank.example.com A 300 192.0.2.8", marker("a-blank.example.com", "e2e", "service/$NS/blank"))
	s.apply(service("web", "www.example.com", "192.0.2.1"), service("blank", "blank.example.com", ""))
	chart := s.installChart("--max-deletes=0", "--delete-delay=0s", "--events-emit=none")
	proxy := cluster.Proxy(t, chart.account.config)
	chart.account.Kubeconfig = proxy.Kubeconfig
	leader := chart.startReplica()
	leader.awaitMetric(1, "zonekeel_held_deletes")
	s.awaitJournal("zonekeel", "create www.example.com")
	leader.awaitPasses()

	proxy.TakeRequests()
	chart.startReplica().awaitLog("Standing by")
	leader.awaitPasses()
	s.wantOnlyReads(proxy)
}

func TestDryRunReadsTheStateAndWritesNothing(t *testing.T) {
	s := newScene(t)
	s.seed("old.example.com A 300 192.0.2.9", marker("a-old.example.com", "e2e", "service/$NS/old"))
	s.apply(service("web", "www.example.com", "192.0.2.1"))
	proxy := cluster.Proxy(t, cluster.Config)
	dryRun := func() *process {
		return s.startWith(child.Options{Kubeconfig: proxy.Kubeconfig}, everySecond, "--dry-run", "--leader-elect", "--state=required")
	}

	first := dryRun()
	first.awaitLog("delete old.example.com")
	first.awaitPasses()
	first.stop()
	s.wantOnlyReads(proxy)
	s.wantNoWrites()

	// The dry run has no --max-deletes, so it can know of this hold only from the store.
	writer := s.start("--max-deletes=0")
	writer.awaitMetric(1, "zonekeel_held_deletes")
	writer.command(0, "freeze")
	writer.stop()
	s.aws.ResetCounts()
	second := dryRun()
	second.awaitMetric(1, "zonekeel_held_deletes")
	second.awaitMetric(1, "zonekeel_frozen")
	second.awaitPasses()
	second.stop()
	s.wantOnlyReads(proxy)
	s.wantNoWrites()
}

func TestOnceKeepsItsStateBetweenRuns(t *testing.T) {
	s := newScene(t)
	manifests, all := shops(20)
	s.apply(manifests...)
	proxy := cluster.Proxy(t, cluster.Config)
	once := func(args ...string) {
		s.startWith(child.Options{Kubeconfig: proxy.Kubeconfig}, append(args, "--once", "--events-emit=none")...).awaitExit(0)
	}
	once()
	s.wantRecords(all...)
	var creates []string
	for _, record := range all {
		creates = append(creates, "create "+strings.Fields(record)[0])
	}
	s.awaitJournal(defaultStateName, creates...)

	proxy.TakeRequests()
	s.aws.ResetCounts()
	once()
	s.wantOnlyReads(proxy)

	s.delete(manifests[5:]...)
	once()
	s.apply(manifests[5:10]...)
	once()
	s.wantNoWrites()

	// Only the stored hold has kept these ten.
	once("--state=off")
	s.wantRecords(all[:10]...)
}
