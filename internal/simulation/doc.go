// Package simulation tests the real controller, plan, registry and Route 53 provider, with the real
// AWS SDK, against the emulator on a fake clock. It holds only tests.
//
// A seed picks the zones, the marker settings, what the zones hold at the start, and a short history
// of objects, hand edits, broken watches, crashes and failing requests, for one or two owners.
// Every batch that Route 53 accepts is checked:
//
//   - ownership: only the writer's records and markers change;
//   - atomicity: a record and its marker change together, and a wanted name never stops answering;
//   - caution: nothing is deleted or handed over while its object is unknown, or before its time.
//
// Then the faults stop, and within a few intervals the zones must hold what the objects ask for,
// and a further pass must write nothing. The checks share no logic with packages plan and registry.
//
//	go test ./internal/simulation                             # a few hundred seeds
//	go test ./internal/simulation -timeout 0 -seeds 100000    # -first-seed moves the range
//	go test ./internal/simulation -v -seed 42                 # one seed, with its trace
//
// A seed fixes every choice of the simulation, but not the order of goroutines that wake at the same
// instant, so a failure may take a few runs (-count) to come back.
package simulation
