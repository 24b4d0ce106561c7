package controller_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/zonekeel/zonekeel/controller"
	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/manifest"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/source"
)

// BenchmarkPass makes passes over Services that are all published as aliases, four record sets each.
func BenchmarkPass(b *testing.B) {
	for _, services := range []int{1_000, 10_000, 100_000} {
		b.Run(fmt.Sprint(services), func(b *testing.B) {
			c, src := converged(b, services)
			b.Run("full", func(b *testing.B) { benchmarkFullPass(b, c, services) })
			b.Run("change", func(b *testing.B) { benchmarkChange(b, c, src) })
			// What the controller keeps is what goes when it does. The source and the emulator stay.
			with := liveMiB()
			c.DropAll()
			b.Logf("the controller keeps %.1f MiB", with-liveMiB())
			runtime.KeepAlive(src)
		})
	}
}

// benchmarkFullPass measures the pass on the interval, which plans every name from scratch.
func benchmarkFullPass(b *testing.B, c *controller.Controller, services int) {
	b.ReportAllocs()
	for b.Loop() {
		c.OnePass(b.Context(), true)
	}
	if status := c.Status(); status.LastPass.Changes > 0 || status.Zones[0].Owned != services || c.PlanMismatches() > 0 {
		b.Fatalf("%d changes, %d names and %v mismatches", status.LastPass.Changes, status.Zones[0].Owned, c.PlanMismatches())
	}
}

// benchmarkChange measures the pass after one Service has got a new address: it reads the source,
// plans, compiles and checks the write, and announces the verdict. Only the request is left out.
func benchmarkChange(b *testing.B, c *controller.Controller, src *movingSource) {
	c.SetDryRun()
	b.ReportAllocs()
	for b.Loop() {
		src.moves++
		c.OnePass(b.Context(), false)
	}
	if writes := c.Status().Zones[0].Writes; len(writes) != 1 || len(writes[0].Edits) != 2 {
		b.Fatalf("the writes are %v, want one of two edits", writes)
	}
}

// movingSource gives its last Service a new load balancer for each move.
type movingSource struct {
	source.Source
	moves int
}

func (s *movingSource) Endpoints(ctx context.Context) (endpoint.Desired, error) {
	desired, err := s.Source.Endpoints(ctx)
	if err == nil && s.moves > 0 {
		last := len(desired.Endpoints) - 1
		moved := *desired.Endpoints[last]
		moved.Targets = []string{fmt.Sprintf("k8s-moved-%016x.elb.us-east-1.amazonaws.com", s.moves)}
		desired.Endpoints[last] = &moved
	}
	return desired, err
}

func liveMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func converged(b testing.TB, services int) (*controller.Controller, *movingSource) {
	var cluster, zone strings.Builder
	for i := range services {
		host, balancer := fmt.Sprintf("app-%d.example.com", i), fmt.Sprintf("k8s-app-%016x.elb.us-east-1.amazonaws.com", i)
		fmt.Fprintf(&cluster, `{"apiVersion":"v1","kind":"Service","metadata":{"name":"app-%d","annotations":{"external-dns.kubernetes.io/hostname":%q}},`+
			`"spec":{"type":"LoadBalancer"},"status":{"loadBalancer":{"ingress":[{"hostname":%q}]}}}`+"\n", i, host, balancer)
		for _, t := range []string{"A", "AAAA"} {
			fmt.Fprintf(&zone, "%s %s alias %s Z26RNL4JYFTOTI evaluate-health\n", host, t, balancer)
			fmt.Fprintf(&zone, `%s-%s TXT 300 "heritage=external-dns,external-dns/owner=default,external-dns/resource=service/default/app-%d"`+"\n", strings.ToLower(t), host, i)
		}
	}
	r := rig.New(b, emulator.Options{})
	b.Cleanup(func() { runtime.KeepAlive(r) })
	r.Registry.OwnerID = "default"
	r.Accounts[0].RequestsPerSecond = 1e6
	r.Options.Log, _ = logtest.NewNullLogger()
	r.Must(r.Zone.Seed(zone.String()))
	objects, err := manifest.Read("cluster", strings.NewReader(cluster.String()))
	r.Must(err)
	src, err := source.FromManifests(b.Context(), source.Options{Sources: []string{"service"}}, objects...)
	r.Must(err)
	moving := &movingSource{Source: src}
	c := r.Stack(moving, r.Options).Controller
	r.Must(c.Once(b.Context()))
	return c, moving
}
