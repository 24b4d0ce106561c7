package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Nearly all of the heap is remembered zones and objects, and an event makes little garbage, so Go's
// default would mostly reserve room that nothing needs. A pod is sized for its peak, though, which
// comes with a listing or a full plan. Between those, the heap may use that room to be collected less often.
const (
	leastGCPercent = 30
	mostGCPercent  = 100
)

func tuneGC(env environment) {
	if env("GOGC") == "" {
		debug.SetGCPercent(leastGCPercent)
		retuneAfterGC(0)
	}
}

// retuneAfterGC sets the collector's percentage after each collection, given the largest live heap so far.
func retuneAfterGC(peak uint64) {
	// The cleanup of an object that nothing refers to runs after the next collection.
	runtime.AddCleanup(new(*byte), func(peak uint64) {
		live := liveHeap()
		peak = max(peak, live)
		debug.SetGCPercent(gcPercent(live, peak))
		retuneAfterGC(peak)
	}, peak)
}

func liveHeap() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

// gcPercent returns the percentage that lets the heap grow as far as it was let to at its peak.
func gcPercent(live, peak uint64) int {
	percentOfLive := peak * (100 + leastGCPercent) / max(live, 1)
	return min(max(int(percentOfLive)-100, leastGCPercent), mostGCPercent)
}
