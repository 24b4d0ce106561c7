//go:build e2e && unix

package configmap

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

// retargeted returns the entry of a Service that has got another load balancer.
func retargeted(random *rand.Rand) state.Entry {
	service := label(random, 8)
	name := endpoint.Name(service + ".example.com")
	alias := func() *endpoint.Alias {
		return &endpoint.Alias{Target: endpoint.Name(label(random, 16) + ".elb.us-east-1.amazonaws.com"), ZoneID: "Z26RNL4JYFTOTI"}
	}
	from := alias()
	to := alias()
	entry := state.Entry{
		At: time.Now(), WantedAt: time.Now(), Status: state.Written, ZoneID: "Z1", Zone: "example.com", Name: name,
		Action: endpoint.Update, ChangeID: label(random, 20), Claims: label(random, 16),
	}
	for _, t := range []endpoint.Type{endpoint.A, endpoint.AAAA} {
		entry.Records = append(entry.Records, state.Record{
			Edit:      endpoint.Edit{Old: &endpoint.RecordSet{Name: name, Type: t, Alias: from}, New: &endpoint.RecordSet{Name: name, Type: t, Alias: to}},
			Object:    "service/default/" + service,
			OldMarker: &state.Marker{Owner: "prod", Holder: "service/default/" + service},
		})
	}
	return entry
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkAppend measures what this process spends on storing one entry, in a journal that has some already.
// Run it with -benchtime 300x. The second case then works on a document that is close to its largest size.
func BenchmarkAppend(b *testing.B) {
	cluster, err := kubetest.Launch()
	if err != nil {
		b.Fatal(err)
	}
	defer cluster.Stop()
	for _, present := range []int{0, 1200} {
		b.Run(fmt.Sprint("after ", present), func(b *testing.B) {
			store, err := New(cluster.Config, "default", fmt.Sprint("after-", present))
			if err != nil {
				b.Fatal(err)
			}
			random := rand.New(rand.NewPCG(5, 6))
			var appender state.Appender
			add := func(n int) {
				entries := make([]state.Entry, n)
				for i := range entries {
					entries[i] = retargeted(random)
				}
				if _, err := appender.Append(b.Context(), store, entries, time.Now()); err != nil {
					b.Fatal(err)
				}
			}
			add(present)
			b.ReportAllocs()
			before := cpuTime(b)
			for b.Loop() {
				add(1)
			}
			b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N), "cpu-µs/op")
		})
	}
}
