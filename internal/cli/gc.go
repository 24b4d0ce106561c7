package cli

import "runtime/debug"

// gcPercent trades a little CPU for memory. Nearly all of the heap is remembered zones and objects,
// and an event makes little garbage, so Go's default would mostly reserve room that nothing needs.
const gcPercent = 30

func tuneGC(env environment) {
	if env("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
