package provider_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/provider/aws"
)

var errUnwanted = errors.New("no object asks for it any more")

func parse(r *rig.Rig, line string) *endpoint.RecordSet {
	r.Helper()
	set, err := emulator.Parse(line)
	r.Must(err)
	return &set
}

func create(r *rig.Rig, line string) endpoint.Write {
	set := parse(r, line)
	return endpoint.Write{Name: set.Name, Edits: []endpoint.Edit{{New: set}}, Key: line}
}

func remove(r *rig.Rig, line string) endpoint.Write {
	set := parse(r, line)
	return endpoint.Write{Name: set.Name, Edits: []endpoint.Edit{{Old: set}}, Sets: r.Zone.At(set.Name), Key: "no " + line}
}

// creates returns a write of one address for each label.
func creates(r *rig.Rig, labels ...string) (writes []endpoint.Write) {
	for _, label := range labels {
		writes = append(writes, create(r, label+".example.com A 300 192.0.2.1"))
	}
	return writes
}

func loaded(r *rig.Rig) *provider.Memory {
	r.Helper()
	memory := r.Memory()
	r.Must(memory.ReadAll(r.Context(), nil))
	r.AWS.ResetCounts()
	return memory
}

func wantApplied(r *rig.Rig, memory *provider.Memory, writes []endpoint.Write, want string) {
	r.Helper()
	wantChecked(r, memory, writes, nil, want)
}

func wantChecked(r *rig.Rig, memory *provider.Memory, writes []endpoint.Write, check provider.Check, want string) {
	r.Helper()
	var got []string
	for _, result := range memory.Send(r.Context(), "Z1", writes, time.Now(), &provider.SendOptions{Check: check}) {
		got = append(got, string(result.Status))
	}
	if strings.Join(got, " ") != want {
		r.Errorf("the results are %v, want [%s]", got, want)
	}
}

// failWrites injects a fault into the next n write requests.
func failWrites(r *rig.Rig, n int, fault emulator.Fault) {
	r.AWS.OnRequest(func(req emulator.Request) emulator.Fault {
		if len(req.Changes) == 0 || n == 0 {
			return emulator.NoFault
		}
		n--
		return fault
	})
}

// only returns a check that passes every write but one, for which it calls check.
func only(write *endpoint.Write, check func(context.Context) error) provider.Check {
	return func(ctx context.Context, checked *endpoint.Write) error {
		if checked != write {
			return nil
		}
		return check(ctx)
	}
}

// failsAfter returns a check that passes until n write requests have been made.
func failsAfter(r *rig.Rig, n int, err error) func(context.Context) error {
	return func(context.Context) error {
		if r.Writes() >= n {
			return err
		}
		return nil
	}
}

func TestWriteIsDroppedBetweenAttempts(t *testing.T) {
	for _, fault := range []emulator.Fault{emulator.Throttle, emulator.PriorRequest, emulator.ServerError, emulator.LostRequest} {
		rig.Run(t, func(r *rig.Rig) {
			memory, writes := loaded(r), creates(r, "a", "b", "c")
			failWrites(r, 2, fault)
			check := only(&writes[1], failsAfter(r, 2, errUnwanted))
			wantChecked(r, memory, writes, check, "written replan written")
			r.Want("a.example.com A 300 192.0.2.1", "c.example.com A 300 192.0.2.1")
			if r.Requests() != 3 {
				t.Errorf("fault %d: %v, want three writes", fault, r.AWS.Counts())
			}
		})
	}
}

func TestWriteThatIsDroppedAfterALostReplyIsFoundOut(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		memory, writes := r.Memory(), creates(r, "a", "z")
		r.Put(handMade("example.com", 400)...) // so that no page holds both
		run(r, memory, 0)
		failWrites(r, 1, emulator.LostReply)
		check := only(&writes[0], failsAfter(r, 1, errUnwanted))
		wantChecked(r, memory, writes, check, "replan written")
		r.Sleep(time.Second)
		new(mirror).check(r, memory)
	})
}

func TestWriteIsDroppedDuringBisection(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		memory, writes := loaded(r), creates(r, "a", "b", "c", "d")
		r.Zone.Protect("a.example.com", "")
		check := only(&writes[3], failsAfter(r, 1, errUnwanted))
		wantChecked(r, memory, writes, check, "refused written written replan")
	})
}

func TestCheckCanEndTheCall(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Accounts[0].BatchSize = 2
		memory, writes := loaded(r), creates(r, "a", "b", "c", "d", "e")
		check := only(&writes[3], failsAfter(r, 0, fmt.Errorf("the Lease ran out: %w", provider.ErrAbort)))
		wantChecked(r, memory, writes, check, "written written replan replan replan")
	})
}

func TestLastCheckComesAfterEveryWait(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		account := &r.Accounts[0]
		account.BatchSize, account.BatchInterval, account.RequestsPerSecond, account.Timeout = 2, time.Second, 0.05, time.Second
		memory, writes := loaded(r), creates(r, "a", "b", "c", "d")
		var checked time.Time
		check := func(_ context.Context, write *endpoint.Write) error {
			if write == &writes[0] || write == &writes[2] {
				time.Sleep(2 * time.Second) // longer than an attempt may take
				memory.Inventory()          // which takes the memory's lock
			} else {
				checked = time.Now()
			}
			return nil
		}
		r.AWS.OnRequest(func(emulator.Request) emulator.Fault {
			if age := time.Since(checked); age > 0 {
				t.Errorf("a request left %s after the last check", age)
			}
			return emulator.NoFault
		})
		wantChecked(r, memory, writes[:2], check, "written written")
		wantChecked(r, memory, writes[2:], check, "written written")
	})
}

func TestWritesThatDependOnADroppedOneStayBehind(t *testing.T) {
	const target, alias = "t.example.com A 300 192.0.2.1", "a.example.com A alias t.example.com Z1"
	rig.Run(t, func(r *rig.Rig) {
		r.Accounts[0].BatchSize = 2
		writes := []endpoint.Write{create(r, target), create(r, alias), create(r, "b.example.com A alias a.example.com Z1"), creates(r, "c")[0]}
		check := only(&writes[0], failsAfter(r, 0, errUnwanted))
		wantChecked(r, loaded(r), writes, check, "replan replan replan written")
	})
	rig.Run(t, func(r *rig.Rig) {
		r.Put(target, alias)
		writes := []endpoint.Write{remove(r, target), remove(r, alias)}
		check := only(&writes[1], failsAfter(r, 0, errUnwanted))
		wantChecked(r, loaded(r), writes, check, "replan replan")
	})
}

// unaware is a back end that does not call BeforeAttempt.
type unaware struct{ provider.Provider }

func (u unaware) Apply(_ context.Context, zoneID string, edits []endpoint.Edit) error {
	return u.Provider.Apply(context.Background(), zoneID, edits)
}

func account(r *rig.Rig, options aws.Options) *aws.Provider {
	r.Helper()
	if options.Endpoint == "" {
		options.Endpoint, options.HTTPClient = emulator.Endpoint, r.AWS.Client()
	}
	options.Credentials = r.Accounts[0].Credentials
	accounts, err := aws.New(options)
	r.Must(err)
	return accounts[0]
}

func TestChecksRunForABackEndThatDoesNotKnowOfThem(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		memory, writes := provider.NewMemory(unaware{account(r, aws.Options{})}), creates(r, "a", "b")
		r.Must(memory.ReadAll(r.Context(), nil))
		check := only(&writes[0], failsAfter(r, 0, errUnwanted))
		wantChecked(r, memory, writes, check, "replan written")
	})
}

func TestAttemptThatIsNotMadeCostsNothing(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		metrics := prometheus.NewRegistry()
		backEnd := account(r, aws.Options{Metrics: metrics})
		memory, writes := provider.NewMemory(backEnd), creates(r, "a")
		r.Must(memory.ReadAll(r.Context(), nil))
		r.Sleep(time.Minute)
		calls := 0
		check := func(context.Context, *endpoint.Write) error {
			calls++
			return []error{nil, errUnwanted}[calls-1] // the second call is the back end's
		}
		wantChecked(r, memory, writes, check, "replan")
		if requests, changes := backEnd.BudgetUsed(); requests+changes > 0 {
			t.Errorf("%v of the requests and %v of the changes are spent", requests, changes)
		}
		families, err := metrics.Gather()
		r.Must(err)
		counted := 0.0
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				counted += metric.GetCounter().GetValue()
			}
		}
		if counted != 2 {
			t.Errorf("%v requests were counted, want the two listings", counted)
		}
	})
}

// This one uses a socket, because net/http repeats some requests when a reused connection breaks.
func TestNothingBelowTheChecksRepeatsAWrite(t *testing.T) {
	for _, fault := range []emulator.Fault{emulator.LostRequest, emulator.ServerError, emulator.Throttle} {
		r := rig.New(t, emulator.Options{})
		server := httptest.NewServer(r.AWS)
		t.Cleanup(server.Close)
		memory, writes := provider.NewMemory(account(r, aws.Options{Endpoint: server.URL})), creates(r, "a")
		r.Must(memory.ReadAll(r.Context(), nil))
		failWrites(r, 1, fault)
		check := only(&writes[0], failsAfter(r, 1, errUnwanted))
		wantChecked(r, memory, writes, check, "replan")
		r.Want()
	}
}

func TestBatchSizeIsAPreference(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Accounts[0].BatchSize = 3
		r.Service("web", www, "one-1.elb.us-east-1.amazonaws.com")
		r.Once()
		if got := len(r.Records()); got != 2 {
			t.Errorf("%d records, want both aliases", got)
		}
		edit := creates(r, "a")[0].Edits
		if memory := loaded(r); !memory.Fits("Z1", slices.Repeat(edit, 1000)) || memory.Fits("Z1", slices.Repeat(edit, 1001)) {
			t.Error("Fits does not draw the line at 1,000 values")
		}
	})
}

func TestBackoffEndsForNamesThatAreNotSent(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		memory, writes := loaded(r), creates(r, "a", "b")
		r.Zone.Deny(emulator.Denial{Writes: true})
		wantApplied(r, memory, writes, "refused refused")
		r.Zone.Deny(emulator.Denial{})
		wantApplied(r, memory, writes[1:], "backing-off")
		wantApplied(r, memory, writes, "written backing-off")
		memory.ForgetRefusals("Z1")
		wantApplied(r, memory, writes[1:], "written")
	})
}
