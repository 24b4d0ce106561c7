package plan_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan"
)

var seeds = flag.Uint64("seeds", 60, "how many random histories to plan")

// A plan that starts from a stored history, as after a restart, must equal the plan
// of a process that has run all along. Few names and many objects make the rules meet.
func TestStorageChangesNoPlan(t *testing.T) {
	for seed := range *seeds {
		w := newCrowdedWorld(t, seed)
		for step := range 30 {
			w.disturb()
			running := plan.Calculate(&w.options, w.input)
			restarted := plan.Calculate(&w.options, afterRestart(t, w.input))
			if diff := cmp.Diff(wholePlanText(t, running), wholePlanText(t, restarted)); diff != "" {
				t.Fatalf("seed %d, step %d (-running +restarted):\n%s", seed, step, diff)
			}
			w.apply(running)
		}
	}
}

func afterRestart(t *testing.T, in plan.Input) plan.Input {
	in.Zones = slices.Clone(in.Zones)
	for i := range in.Zones {
		zone := &in.Zones[i]
		stored, err := json.Marshal(zone.History)
		if err := errors.Join(err, json.Unmarshal(stored, &zone.History)); err != nil {
			t.Fatal(err)
		}
	}
	return in
}

func wholePlanText(t *testing.T, p plan.Plan) string {
	text, err := json.MarshalIndent(p, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "[]", "null")
}

// crowdedWorld is a cluster and three zones, all about the same few names.
type crowdedWorld struct {
	*rand.Rand
	options plan.Options
	input   plan.Input
	format  *ownership.Format
	states  []*endpoint.ZoneState
	objects [7]endpoint.Desired
	names   []endpoint.Name
	// edited are the names whose record sets or markers have changed.
	edited []endpoint.Name
	// calm makes changes so rare that names come to rest between them.
	calm bool
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newCrowdedWorld(t *testing.T, seed uint64) *crowdedWorld {
	format, err := ownership.NewFormat(ownership.Options{OwnerID: "prod"})
	if err != nil {
		t.Fatal(err)
	}
	w := &crowdedWorld{Rand: rand.New(rand.NewPCG(seed, 1)), options: plan.DefaultOptions(), format: format}
	w.names = []endpoint.Name{"b.example.com", "a-b.example.com", "c.example.com", "sub.example.com", "example.com"}[:1+w.IntN(5)]
	w.options.Policy = pick(w.Rand, plan.Sync, plan.Sync, plan.Sync, plan.UpsertOnly, plan.CreateOnly)
	w.options.Types = pick(w.Rand, w.options.Types, endpoint.Types())
	w.options.Ownership = plan.Ownership{OwnerID: "prod", MigrateFrom: "old", AllowTakeFrom: []string{"blue"}}
	w.options.Ownership.Adopt = pick(w.Rand, nil, []endpoint.Name{"*.example.com"})
	w.options.PendingGrace = time.Minute
	w.input.Now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	zones := []endpoint.Zone{{ID: "Z1", Name: "example.com"}, {ID: "Z2", Name: "example.com", Private: true}, {ID: "Z3", Name: "sub.example.com"}}
	for _, zone := range zones[:1+w.IntN(3)] {
		w.input.Zones = append(w.input.Zones, plan.Zone{Zone: zone})
		w.states = append(w.states, &endpoint.ZoneState{Names: map[endpoint.Name]endpoint.NameState{}})
	}
	return w
}

func (w *crowdedWorld) disturb() {
	w.input.Now = w.input.Now.Add(time.Duration(w.IntN(40)) * time.Second)
	if w.calm && w.IntN(2) == 0 {
		return
	}
	for range w.IntN(3) {
		i := w.IntN(len(w.objects))
		w.objects[i] = w.randomObject(i)
	}
	if w.IntN(4) == 0 {
		w.editByHand(w.IntN(len(w.states)))
	}
	w.input.Desired = endpoint.Desired{}
	for _, object := range w.objects {
		w.input.Desired.Endpoints = append(w.input.Desired.Endpoints, object.Endpoints...)
		w.input.Desired.Problems = append(w.input.Desired.Problems, object.Problems...)
	}
	if w.IntN(12) == 0 {
		w.input.Desired.Outages = []endpoint.Outage{{Source: "service", ResourcePrefix: "service/"}}
	}
	w.input.Proof = pick(w.Rand, &plan.Proof{At: w.input.Now}, &plan.Proof{At: w.input.Now}, &plan.Proof{}, &plan.Proof{Err: errors.ErrUnsupported})
	for i := range w.input.Zones {
		w.input.Zones[i].State = w.states[i]
		if w.IntN(20) == 0 {
			w.input.Zones[i].State = nil
		}
	}
}

func originOf(i int) *endpoint.Origin {
	source := []string{"service", "service", "crd"}[i%3]
	namespace := []string{"a", "b"}[i/5]
	return &endpoint.Origin{Resource: fmt.Sprint(source, "/", namespace, "/", i), Source: source, Namespace: namespace, Name: fmt.Sprint(i)}
}

func (w *crowdedWorld) randomRouting() *endpoint.Routing {
	id := pick(w.Rand, "", "", "", "blue", "green")
	switch {
	case id == "":
		return nil
	case w.IntN(6) == 0:
		return &endpoint.Routing{SetIdentifier: id, Policy: endpoint.Latency, Region: pick(w.Rand, "us-east-1", "eu-west-1")}
	default:
		return &endpoint.Routing{SetIdentifier: id, Policy: endpoint.Weighted, Weight: w.Int64N(2)}
	}
}

func (w *crowdedWorld) randomObject(i int) endpoint.Desired {
	var object endpoint.Desired
	origin := originOf(i)
	origin.Priority = w.IntN(6) / 5
	origin.TakeFrom = pick(w.Rand, "", "", "", "blue")
	base := endpoint.Endpoint{Origin: origin, Name: pick(w.Rand, w.names...), Routing: w.randomRouting(), TTL: pick[int64](w.Rand, 0, 0, 60)}
	base.PoolsAnyTTL = origin.Source == "service"
	base.ZoneType = pick(w.Rand, "", "", "", endpoint.PublicZone)
	if w.IntN(6) == 0 {
		outcome := pick(w.Rand, endpoint.Invalid, endpoint.Pending, endpoint.Paused, endpoint.NoTarget)
		object.Problems = []endpoint.Problem{{Origin: origin, Name: pick(w.Rand, "", base.Name), Outcome: outcome}}
	}
	for _, target := range pick(w.Rand,
		nil, nil, nil, []string{""}, []string{"text"}, []string{"192.0.2.1"}, []string{"192.0.2.2"}, []string{"2001:db8::1"},
		[]string{"192.0.2.1", "2001:db8::1"}, []string{"192.0.2.2", lb1}, []string{lb1}, []string{lb2}, []string{"lb.example.net"},
		[]string{string(pick(w.Rand, w.names...))}, []string{string(pick(w.Rand, w.names...))},
	) {
		e := base
		e.Type, _, _ = endpoint.ParseTarget(target)
		e.Targets = []string{target}
		switch {
		case target == "":
			e.Targets = nil
			e.Pending = "it has no address"
		case target == "text":
			e.Type = endpoint.TXT
			e.Targets = []string{`"text"`}
		case endpoint.Name(target).In("example.com"):
			e.Alias.Mode = endpoint.AliasBoth
		}
		object.Endpoints = append(object.Endpoints, &e)
	}
	return object
}

// editByHand empties a name, or writes a record with a marker of some owner and form, or just one of the two.
func (w *crowdedWorld) editByHand(zone int) {
	name := pick(w.Rand, w.names...)
	record := endpoint.RecordSet{Name: name, Type: endpoint.A, TTL: 300, Values: []string{"192.0.2.1"}, Routing: w.randomRouting()}
	if w.IntN(3) == 0 {
		record = endpoint.RecordSet{Name: name, Type: endpoint.A, Alias: &endpoint.Alias{Target: pick(w.Rand, w.names...), ZoneID: "Z1"}}
	}
	labels := "heritage=external-dns,external-dns/owner=" + pick(w.Rand, "prod", "prod", "blue", "old", "other")
	labels += pick(w.Rand, "", ",external-dns/resource="+originOf(w.IntN(len(w.objects))).Resource)
	labels += pick(w.Rand, "", "", ",external-dns/taken-from=prod", ",external-dns/taken-back-from=prod")
	marker := endpoint.RecordSet{Type: endpoint.TXT, TTL: 300, Values: []string{endpoint.QuoteTXT(labels)}, Routing: record.Routing}
	marker.Name = pick[endpoint.Name](w.Rand, "a-", "a-", "cname-", "") + name
	if w.IntN(6) == 0 {
		for _, set := range w.states[zone].Names[name].Sets {
			w.edit(zone, endpoint.Edit{Old: &set})
		}
	}
	for _, set := range pick(w.Rand, nil, []*endpoint.RecordSet{&record}, []*endpoint.RecordSet{&marker}, []*endpoint.RecordSet{&record, &marker}) {
		w.edit(zone, endpoint.Edit{New: set})
	}
}

// edit makes one edit, and removes what is in its way.
func (w *crowdedWorld) edit(zone int, edit endpoint.Edit) {
	set := edit.Set()
	apex := w.input.Zones[zone].Name
	if !set.Name.In(apex) {
		return
	}
	sets := slices.DeleteFunc(slices.Clone(w.states[zone].Names[set.Name].Sets), func(other endpoint.RecordSet) bool {
		return other.SameKey(set) || edit.New != nil && recordset.Clash(&other, set)
	})
	if edit.New != nil {
		sets = append(sets, *set)
	}
	w.noteEdited(zone, set.Name)
	w.format.Index(w.states[zone], apex, set.Name, sets, 0)
	w.noteEdited(zone, set.Name)
}

func (w *crowdedWorld) noteEdited(zone int, name endpoint.Name) {
	w.edited = append(w.edited, name)
	for _, m := range w.states[zone].Names[name].Markers {
		for _, reading := range m.Readings {
			w.edited = append(w.edited, reading.Name)
		}
	}
}

// apply takes over what the plan remembers, and makes most of its writes.
func (w *crowdedWorld) apply(p plan.Plan) {
	for i, zone := range p.Zones {
		w.input.Zones[i].History = zone.History
		for _, write := range ownership.Compile(w.format, zone.Zone, w.states[i], zone.Changes, func([]endpoint.Edit) bool { return true }) {
			if write.WaitsFor != "" || w.IntN(8) == 0 {
				continue
			}
			for _, edit := range write.Edits {
				w.edit(i, edit)
			}
		}
	}
}
