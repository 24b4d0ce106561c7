// Package simulation tests the real controller, plan, registry and Route 53 provider, with the real
// AWS SDK, against the emulator on a fake clock. It holds only tests.
//
// A seed picks the zones, the settings, what the zones hold at the start, and a short history for one
// or two owners. It is played in five kinds of world, each with its own generator and model:
//
//   - markers: every form of marker, markers that can be read in two ways, nested zones, grace
//     periods, and hands that edit markers;
//   - traffic: adoption, handovers, priorities, weights and failover, same-zone aliases, twin zones,
//     pools of TXT, MX, CAA, HTTPS, SVCB and NAPTR values, namespaces that are kept apart, and restores;
//   - incidents: holds, releases, retained names, clocks, restores and pins, on names with one object each;
//   - cutovers: one name that blue and green take from each other, as the manual describes;
//   - bulk: mass deletes, the deletion guard and its releases, zones of several pages, and a name
//     that is too large for one batch.
//
// The last three get only a share of the seeds. In each world, the zones of about a quarter of the seeds pose
// as large: their record count is overstated, their pages are short and their first listing is slow. Each
// process then starts on a partly read zone, reads names directly and writes early, before its listing has ended.
//
// The worlds have crashes, freezes, lost Leases, failing and
// throttled requests, lost replies, changes between two requests, broken watches, and watches that go stale
// without saying so. Most clusters have a state store, whose requests meet mishaps too and whose documents
// get damaged. Every batch that Route 53 accepts is checked, and a failure starts with the name of its check:
//
//   - ownership: only the writer's records change, and those that it has permission to take;
//   - atomicity: a record and its marker change together, and a wanted name never stops answering;
//   - caution: nothing is deleted or handed over while its object is unknown, or before its time;
//   - proof: nothing goes without a replacement while the true cluster wants it;
//   - lease, stale: no write to a zone or the store leaves without the Lease, or on an old answer of the source;
//   - alias, weight: no alias loses its target or joins a loop, and no traffic falls to weight 0;
//   - twin: a name that is somebody else's in one zone is not created in its twin;
//   - spelling: values are sent as their objects spell them;
//   - guard: no delete goes that the guard must hold, however many names were created early;
//   - hold: a hold that was shown stands until it is released, and none is shown without a cause;
//   - clock: no delete is late because a restart has set its grace period or its delay back;
//   - freeze: no write leaves between a freeze that was acknowledged and the order to end it;
//   - store: while the state is unusable nothing is deleted, nothing overwrites it, and creates and updates go on;
//   - journal: a delete is stored before it is made, and the entries agree with what Route 53 has committed;
//   - restore, pin: a restore brings back what was there, takes nothing from others, and stands;
//   - retain: a retained name goes only when it is released by name;
//   - namespaces: where they are kept apart, a record gains no value from another;
//   - cutover: the traffic moves only when the operator moves it, and the name is never deleted;
//   - listing: an early write deletes no record and overlooks no marker from before its process started,
//     and an early alias ends up with the cname- marker if the owner's other aliases have it;
//   - last check: the controller's own last check never has to refuse a write;
//   - full plan: the plan of the changed names never differs from the plan of the full state.
//
// Then the faults stop (settling). Within a few intervals each claim must be published and each record
// asked for, unless the manual gives a reason, and a further pass must write nothing, to a zone or a store.
//
// The checks follow the manual. They share no logic with packages plan, registry and verify, and no
// verdict or plan of the controller excuses a write. A write is judged by what its writer could
// know: what others did at a name counts once the writer has had the chance to read it. What an
// earlier process knew counts once that has acknowledged it, or has had a working store for long enough.
//
//	go test ./internal/testing/simulation                                # 300 seeds
//	go test ./internal/testing/simulation -timeout 0 -seeds 100000       # -first-seed moves the range
//	go test ./internal/testing/simulation -v -world traffic -seed 42     # one seed, with its trace and warnings
//
// A seed fixes every choice of the simulation, but not the order of goroutines that wake at the same
// instant, so a failure may take a few runs (-count) to come back.
package simulation
