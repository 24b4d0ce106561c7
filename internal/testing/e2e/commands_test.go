//go:build e2e

package e2e

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/ops/report"
	"github.com/zonekeel/zonekeel/internal/testing/child"
)

// deploy makes the Deployment $NS/dns, which no node runs, and returns the flags that it has.
func (s *scene) deploy(more ...string) []string {
	args := append([]string{"--source=service", "--namespace=$NS", "--policy=sync", "--txt-owner-id=e2e", "--leader-elect"}, more...)
	s.apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns, namespace: $NS}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec: {containers: [{name: zonekeel, image: "example.com/zonekeel:v1", args: ["` + strings.Join(args, `", "`) + `"]}]}`)
	return append(args, "--leader-elect-namespace=$NS")
}

// fromLaptop runs a command that has only the cluster and the Deployment's name to go by.
func (s *scene) fromLaptop(wantCode int, args ...string) string {
	s.Helper()
	return s.startExactly(child.Options{AccessKey: "laptop"}, append(args, "--from-deployment=$NS/dns")...).awaitExit(wantCode)
}

// configMapVersions returns the resource version of each ConfigMap in the scene's namespace.
func (s *scene) configMapVersions() map[string]string {
	versions := map[string]string{}
	for _, object := range list[metav1.PartialObjectMetadata](s, schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}) {
		versions[object.Name] = object.ResourceVersion
	}
	return versions
}

func TestCommandsReachTheLeader(t *testing.T) {
	for _, way := range []string{"standby", "laptop"} {
		t.Run(way, func(t *testing.T) {
			s := newScene(t)
			args := s.deploy()
			const before, after = "www.example.com A 300 192.0.2.1", "www.example.com A 300 192.0.2.2"
			manifest, many := fleet("web", 15)
			s.apply(manifest, service("www", "www.example.com", "192.0.2.1"))
			leader := s.start(args...)
			leader.awaitVerdicts(16, "Published")
			command := s.fromLaptop
			if way == "standby" {
				standby := s.start(args...)
				standby.awaitLog("Standing by")
				command = standby.command
			}

			s.delete(manifest)
			leader.awaitMetric(15, "zonekeel_held_deletes")
			s.wantText(command(0, "freeze", "--reason=moving the shop"), "Frozen since", "No write is in flight")
			leader.awaitMetric(1, "zonekeel_frozen")
			s.wantText(command(0, "explain", "web03.example.com"), "Held", "(moving the shop)", "as read")
			s.wantText(command(0, "release", "web14.example.com"), "Released 1 of 1", "Writes are frozen")
			command(0, "unfreeze")
			s.awaitRecords(append(many[:14], before)...)
			s.wantText(command(0, "release"), "Released 14 of 14")
			s.apply(service("www", "www.example.com", "192.0.2.2"))
			s.awaitRecords(after)

			s.wantText(command(1, "restore", "www.example.com"), "No object advertises 192.0.2.1", "add --yes")
			s.wantRecords(after)
			s.wantText(command(0, "restore", "www.example.com", "web03.example.com", "--yes"), "Restored 2 names")
			s.wantRecords(before, many[3])
			s.wantText(command(0, "explain", "www.example.com"), "Pinned")

			var history report.History
			s.eventually(func() error {
				s.must(json.Unmarshal([]byte(command(0, "history", "--object=service/$NS/www", "-o", "json")), &history))
				var actions []string
				for _, e := range history.Entries {
					actions = append(actions, string(e.Action))
				}
				return s.differ(actions, []string{"create", "update", "update"})
			})
			if last := history.Entries[2]; !last.Restore || last.ChangeID == "" {
				t.Errorf("the restore's entry is %+v", last)
			}
		})
	}
}

func TestReadOnlyCommandsShowTheStateAndWriteNothing(t *testing.T) {
	s := newScene(t)
	manifest, _ := fleet("app", 15)
	s.apply(manifest)
	p := s.start(s.deploy("--state-name=blue")...)
	p.awaitVerdicts(15, "Published")
	s.delete(manifest)
	p.awaitMetric(15, "zonekeel_held_deletes")
	// The two deletes that are left would not trip the guard.
	manifest, _ = fleet("app", 13)
	s.apply(manifest)
	p.awaitMetric(2, "zonekeel_held_deletes")
	p.command(0, "freeze", "--reason=moving")
	p.stop()

	before := s.configMapVersions()
	s.aws.ResetCounts()
	s.wantText(s.fromLaptop(0, "plan"), "Held: app14.example.com", "2 held", "(moving)")
	s.wantText(s.fromLaptop(0, "explain", "app14.example.com"), "Held", "(moving)")
	s.wantText(s.fromLaptop(0, "doctor"), "The state is stored in ConfigMap $NS/blue-*", "(moving)")
	s.wantText(s.fromLaptop(0, "history", "app14.example.com"), "create app14.example.com")
	s.wantNoWrites()
	if after := s.configMapVersions(); !maps.Equal(before, after) {
		t.Errorf("the ConfigMaps went from %v to %v", before, after)
	}
}

func TestExplainFromALaptopWithNoAccessToAWS(t *testing.T) {
	s := newScene(t)
	s.aws.OnRequest(func(r emulator.Request) emulator.Fault {
		if r.AccessKey == "laptop" {
			return emulator.Forbidden
		}
		return emulator.NoFault
	})
	s.apply(service("web", "www.example.com", "192.0.2.1"))
	s.start(s.deploy()...).awaitVerdicts(1, "Published")
	s.wantText(s.fromLaptop(0, "explain", "www.example.com"), "Published for", "the Deployment's leader gave it")
}

func TestALaptopLeavesNoOrderWhereNoControllerLooks(t *testing.T) {
	s := newScene(t)
	s.deploy()
	before := s.configMapVersions()
	s.wantText(s.fromLaptop(1, "freeze"), "has stored no state in ConfigMap $NS/zonekeel-e2e-*", "kubectl exec")
	s.wantText(s.fromLaptop(0, "doctor"), "The Deployment has stored no state", "A restart or a change of leader forgets")
	if after := s.configMapVersions(); !maps.Equal(before, after) {
		t.Errorf("the ConfigMaps went from %v to %v", before, after)
	}
	s.deploy("--state=off")
	s.wantText(s.fromLaptop(1, "release"), "--state=off", "kubectl exec")
}

func TestDoctorSaysWhatARestartForgets(t *testing.T) {
	s := newScene(t)
	s.apply(role("$NS", "list, watch"))
	dns := s.account()
	dns.awaitAccess("$NS", true)
	doctor := func(wantCode int, mode string) string {
		return s.startExactly(dns.Options, "doctor", "--source=service", "--namespace=$NS", "--leader-elect-namespace=$NS", mode).awaitExit(wantCode)
	}
	s.wantText(doctor(0, "--state=auto"), "The state cannot be stored. A restart or a change of leader forgets",
		"create on configmaps, in namespace $NS", "get, update, watch on configmaps zonekeel-default-commands,", "zonekeel-default-state-1 and 31 more")
	s.wantText(doctor(1, "--state=required"), "every delete is held")
	s.wantText(doctor(0, "--state=off"), "With --state=off the state is not stored. A restart")
}
