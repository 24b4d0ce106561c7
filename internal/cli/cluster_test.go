//go:build e2e

package cli

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/leader"
	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

func TestOnCluster(t *testing.T) {
	cluster := kubetest.Start(t)
	for name, test := range map[string]func(*testing.T, *kubetest.Cluster){
		"handover": testHandover, "lost Lease": testLostLease, "dry run": testDryRunWritesNothing, "borrow": testBorrow,
	} {
		t.Run(name, func(t *testing.T) { test(t, cluster) })
	}
}

// candidate starts a replica that wants www.example.com, and stands for election.
func candidate(t *testing.T, cluster *kubetest.Cluster, server *emulator.Server, owner string) (r *replica, stop func(), wait func() error) {
	r = newReplica(t, server, loadBalancer("web", "www.example.com"), "--kubeconfig="+cluster.Kubeconfig, "--leader-elect", "--txt-owner-id="+owner)
	var err error
	if r.elector, err = r.newElector(cluster.Config); err != nil {
		t.Fatal(err)
	}
	stop, wait = inBackground(t, func(ctx context.Context) error { return r.serve(ctx, r.assembly, nil) })
	return r, stop, wait
}

// stallWrites makes writes wait for resume. arrived is closed by the first.
func stallWrites(t *testing.T, server *emulator.Server) (arrived chan struct{}, resume func()) {
	arrived, gate := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	server.OnRequest(func(r emulator.Request) emulator.Fault {
		if r.Operation == emulator.ChangeResourceRecordSets {
			arrive()
			select {
			case <-gate:
			case <-t.Context().Done():
			}
		}
		return emulator.NoFault
	})
	return arrived, func() { close(gate) }
}

func testHandover(t *testing.T, cluster *kubetest.Cluster) {
	server, zone := newRoute53()
	arrived, resume := stallWrites(t, server)
	first, stop, wait := candidate(t, cluster, server, "handover")
	<-arrived
	second, _, _ := candidate(t, cluster, server, "handover")
	waitUntil(t, "the second stands by", func() bool {
		return second.elector.Holder() == first.elector.Identity && second.controller.Ready() == nil
	})
	if code, output := second.command(t, "release"); code != 1 || !strings.Contains(output, "standby") || !strings.Contains(output, "The leader is") {
		t.Errorf("release on the standby: exit %d: %s", code, output)
	}
	_, output := second.command(t, "freeze")
	wantText(t, output, "Frozen", "not stored", "standby")

	stop()
	time.Sleep(2500 * time.Millisecond) // the standby looks every second
	if second.controller.Status().Leading {
		t.Fatal("the standby took over while a write was in flight")
	}
	resume()
	if err := wait(); err != nil || len(zone.At("www.example.com")) == 0 {
		t.Fatalf("the shutdown gave %v, and left %q", err, zone.Lines())
	}
	waitUntil(t, "the second leads", func() bool { return second.controller.Status().Leading })
	if !second.controller.Status().Frozen {
		t.Error("the standby's freeze did not last")
	}
}

func testLostLease(t *testing.T, cluster *kubetest.Cluster) {
	for _, owner := range []string{"running", "stopping"} {
		server, _ := newRoute53()
		server.OnRequest(func(r emulator.Request) emulator.Fault {
			if r.Operation == emulator.ChangeResourceRecordSets {
				return emulator.Throttle
			}
			return emulator.NoFault
		})
		_, stop, wait := candidate(t, cluster, server, owner)
		waitUntil(t, "a write is under way", func() bool { return server.Count(emulator.ChangeResourceRecordSets, emulator.Throttled) > 0 })
		if owner == "stopping" {
			stop()
		}
		cluster.Apply(t, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: zonekeel-`+owner+`, namespace: default}, spec: {holderIdentity: other}}`)
		if err := wait(); !errors.Is(err, leader.ErrLost) {
			t.Errorf("%s: got %v", owner, err)
		}
	}
}

func testDryRunWritesNothing(t *testing.T, cluster *kubetest.Cluster) {
	cluster.Apply(t, loadBalancer("web", "www.example.com")+`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: read}, rules: [{apiGroups: [""], resources: [services], verbs: [list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: read},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read}, subjects: [{kind: ServiceAccount, name: reader, namespace: default}]}`)
	_, kubeconfig := cluster.ServiceAccount(t, "default", "reader")
	server, _ := newRoute53()
	args := []string{"--kubeconfig=" + kubeconfig, "--leader-elect", "--metrics-address="}
	if err := run(t.Context(), configureReplica(t, server, args...).invocation); err == nil || !strings.Contains(err.Error(), "get, create and update on leases") {
		t.Errorf("without RBAC for the Lease: %v", err)
	}
	r := configureReplica(t, server, append(args, "--dry-run")...)
	stop, wait := inBackground(t, func(ctx context.Context) error { return run(ctx, r.invocation) })
	waitUntil(t, "the change is logged", func() bool { return strings.Contains(r.output.String(), "www.example.com") })
	stop()
	if err := wait(); err != nil || server.Count(emulator.ChangeResourceRecordSets, emulator.Success) > 0 || strings.Contains(r.output.String(), "Event") {
		t.Errorf("the dry run gave %v, or tried to write:\n%s", err, &r.output)
	}
}

// externalDNS returns the Deployment dns/external-dns with the given list of containers.
func externalDNS(containers string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: external-dns, namespace: dns},
 spec: {selector: {matchLabels: {app: dns}}, template: {metadata: {labels: {app: dns}}, spec: {containers: ` + containers + `}}}}`
}

func testBorrow(t *testing.T, cluster *kubetest.Cluster) {
	cluster.Apply(t, `
{apiVersion: v1, kind: Secret, metadata: {name: dns, namespace: dns}, stringData: {key: `+testKey+`}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dns, namespace: dns}, data: {SOURCE: ingress}}
---
`+externalDNS(`[
  {name: proxy, image: "example.com/proxy:v0.99.0"},
  {name: main, image: "example.com/external-dns:v0.20.0",
   args: ["--txt-owner-id=$(NS)", --txt-encrypt-enabled],
   envFrom: [{prefix: EXTERNAL_DNS_, configMapRef: {name: dns}}],
   env: [
     {name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}},
     {name: EXTERNAL_DNS_TXT_ENCRYPT_AES_KEY, valueFrom: {secretKeyRef: {name: dns, key: key}}},
     {name: EXTERNAL_DNS_INTERVAL, valueFrom: {secretKeyRef: {name: dns, key: key}}}]}]`))
	server, _ := newRoute53()
	r := configureReplica(t, server, "--kubeconfig="+cluster.Kubeconfig)
	if _, err := r.borrowDeployment(t.Context(), "dns/external-dns"); err == nil || !strings.Contains(err.Error(), `--interval: "[hidden]"`) {
		t.Errorf("a Secret's value in a flag that cannot take it: %v", err)
	}
	r = configureReplica(t, server, "--kubeconfig="+cluster.Kubeconfig, "--interval=1m")
	b, err := r.borrowDeployment(t.Context(), "dns/external-dns")
	if err != nil {
		t.Fatal(err)
	}
	c := r.config
	if got, want := show(b.Release, c.source.Sources, c.registry.OwnerID, c.registry.AESKey, c.controller.Plan.Policy), "v0.20.0 [ingress] dns "+testKey+" sync"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
