package cli

import (
	"math"
	"runtime/debug"
)

// The garbage collector's settings, unless GOGC and GOMEMLIMIT give others.
const (
	gcPercent   = 100
	memoryLimit = math.MaxInt64
)

func tuneGC(env environment) {
	if env("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if env("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
