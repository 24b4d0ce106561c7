package zoneindex_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/zoneindex"
	"github.com/zonekeel/zonekeel/provider"
	"github.com/zonekeel/zonekeel/registry"
)

// sight is what the steps of a plan learn about one name. It leaves out the order of record sets.
type sight struct {
	Records, Markers, Orphans, Above, Targets []string
	Stray                                     string
}

func describe(m *endpoint.Marker) string {
	if m == nil {
		return ""
	}
	return fmt.Sprint(m.Set, m.Readings)
}

func lines(sets []endpoint.RecordSet) []string {
	var lines []string
	for i := range sets {
		lines = append(lines, sets[i].String())
	}
	slices.Sort(lines)
	return lines
}

func summary(at endpoint.NameState) []string {
	summary := lines(at.Sets)
	for _, m := range at.Markers {
		summary = append(summary, describe(m))
	}
	return summary
}

func sightOf(state *endpoint.ZoneState, name endpoint.Name, whole bool) sight {
	claims := ownership.Claims{Name: name, Endpoints: []*endpoint.Endpoint{{Origin: &endpoint.Origin{Resource: "service/shop/api"}, Type: endpoint.MX}}}
	view := &ownership.View{
		Zone: zone, State: state, Rules: &ownership.Rules{OwnerID: state.OwnerID}, Types: endpoint.Types(),
		Claims: map[endpoint.Name]*ownership.Claims{name: &claims},
	}
	owners, _ := ownership.Resolve(view, claims)
	var s sight
	for _, r := range owners.Records {
		line := fmt.Sprint(r.Set, r.Ours, r.Carrier)
		if r.Marker != nil {
			line += describe(r.Marker.Marker)
		}
		s.Records = append(s.Records, line)
		if r.Set.Alias != nil && r.Set.Alias.ZoneID == zone.ID {
			s.Targets = append(s.Targets, lines(view.SetsAt(r.Set.Alias.Target))...)
		}
	}
	slices.Sort(s.Records)
	slices.Sort(s.Targets)
	for _, m := range owners.Markers {
		s.Markers = append(s.Markers, fmt.Sprint(describe(m.Marker), m.Ambiguous))
	}
	for _, m := range owners.Orphans() {
		s.Orphans = append(s.Orphans, describe(m))
	}
	for above := name.Parent(); above.In(zone.Name); above = above.Parent() {
		isNS := func(set *endpoint.RecordSet) bool { return set.Type == endpoint.NS }
		s.Above = append(s.Above, fmt.Sprint(view.HasRecord(above, isNS)))
	}
	if whole {
		s.Stray = describe(view.StrayFor(name))
	}
	return s
}

func editsOf(writes []endpoint.Write) string {
	text := fmt.Sprintln(writes[0].Err)
	for _, edit := range writes[0].Edits {
		text += fmt.Sprintln(edit.Old, edit.New)
	}
	return text
}

// trial is an index, and the back end with which it is compared.
type trial struct {
	dice
	backEnd *backEnd
	format  *ownership.Format
	memory  *provider.Memory
	index   *zoneindex.Index
	open    []endpoint.Name
}

func newTrial(t *testing.T, seed uint64) *trial {
	r := &trial{dice: newDice(t, seed)}
	r.backEnd = newBackEnd(1+r.IntN(4), r.IntN(2))
	r.format = newFormat(t, r.options)
	for range 5 + r.IntN(40) {
		r.edit(r.backEnd)
	}
	r.memory = provider.NewMemory(r.backEnd)
	r.index = zoneindex.New(r.memory, r.format, zone)
	return r
}

// everything returns the state with all of the back end's names.
func (r *trial) everything() *endpoint.ZoneState {
	full, err := registry.NewTXT(r.backEnd.read(r.t), registry.Options(r.options))
	must(r.t, err)
	return full.Records(zone)
}

func (r *trial) reread(names []endpoint.Name) {
	must(r.t, r.memory.Reread(r.t.Context(), zone.ID, names))
}

func (r *trial) openAndRead(name endpoint.Name) {
	for range 100 {
		unread := r.index.Open(name)
		if r.index.Knows(name) != (len(unread) == 0) {
			r.t.Fatalf("Knows(%s) does not agree that %v are unread", name, unread)
		}
		if len(unread) == 0 {
			r.open = append(r.open, name)
			return
		}
		r.reread(unread)
		r.index.Update()
	}
	r.t.Fatalf("the reads for %s do not end", name)
}

func (r *trial) wantSameSight(full *endpoint.ZoneState, name endpoint.Name, whole bool) {
	if got, want := sightOf(r.index.State(), name, whole), sightOf(full, name, whole); !reflect.DeepEqual(got, want) {
		r.t.Fatalf("%s is seen otherwise than in the full state of %+v:\n%s", name, r.options, cmp.Diff(want, got))
	}
	record := r.record(name)
	if record.Alias != nil && !whole {
		return // Its markers depend on the whole zone.
	}
	want := editsOf(ownership.Compile(r.format, zone, full, creation(record), alwaysFits))
	if got := editsOf(r.index.Compile(creation(record))); got != want {
		r.t.Fatalf("the write is\n%swant\n%s", got, want)
	}
}

func (r *trial) wantSameLookup(full *endpoint.ZoneState, name endpoint.Name) {
	if got, want := summary(r.index.Lookup(name)), summary(full.Names[name]); !slices.Equal(got, want) {
		r.t.Fatalf("the lookup of %s differs:\n%s", name, cmp.Diff(want, got))
	}
}

func (r *trial) wantWhole(full *endpoint.ZoneState) {
	counts := map[endpoint.Type]int{}
	aliases := map[endpoint.Name]bool{}
	for _, name := range slices.Sorted(maps.Keys(full.Names)) {
		at := full.Names[name]
		r.wantSameLookup(full, name)
		for i, set := range at.Sets {
			if !at.CarriesMarker(&at.Sets[i]) {
				counts[set.Type]++
			}
			if set.Alias != nil && set.Alias.ZoneID == zone.ID {
				aliases[name] = true
			}
		}
		isOurs := func(m *endpoint.Marker) bool { return m.Owner == "us" }
		if (slices.ContainsFunc(at.Markers, isOurs) || aliases[name] || name == zone.Name) && !r.index.Knows(name) {
			r.t.Fatalf("%s matters, but is not known", name)
		}
	}
	if !maps.Equal(counts, r.index.CountRecords()) || !maps.Equal(aliases, r.index.State().Aliases) {
		r.t.Fatalf("got %v and %v, want %v and %v", r.index.CountRecords(), r.index.State().Aliases, counts, aliases)
	}
	for _, name := range r.open {
		r.wantSameSight(full, name, true)
	}
	for range 8 {
		if name := r.name(); r.index.Knows(name) {
			r.wantSameSight(full, name, true)
		}
	}
}

// wantReported checks that a name whose record sets or markers have changed is among those reported.
func (r *trial) wantReported(changed zoneindex.Changed, before, after *endpoint.ZoneState) {
	for _, state := range []*endpoint.ZoneState{before, after} {
		for name := range state.Names {
			same := slices.Equal(summary(before.Names[name]), summary(after.Names[name]))
			if !same && !changed.All && !slices.Contains(changed.Names, name) {
				r.t.Fatalf("%s has changed, but is not among %v", name, changed.Names)
			}
		}
	}
}

func TestAnOpenNameIsSeenAsInTheFullState(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newTrial(t, seed)
			full := r.everything()
			r.backEnd.pagesLeft = r.IntN(3)
			whole := r.memory.ReadAll(t.Context(), nil) == nil
			r.backEnd.pagesLeft = -1
			r.index.Update()
			for range 3 {
				r.openAndRead(r.name())
				r.reread(append(r.edit(r.backEnd), r.name()))
				r.index.Update()
				full = r.everything()
				for _, name := range r.open {
					if r.index.Knows(name) {
						r.wantSameSight(full, name, whole)
					}
					r.wantSameLookup(full, name)
				}
			}

			must(t, r.memory.ReadAll(t.Context(), nil))
			if !r.index.Update().All && !whole {
				t.Fatal("the update that found the zone whole did not report all names")
			}
			r.wantWhole(full)
			for range 8 {
				r.index.Close(r.open[0])
				r.open = slices.DeleteFunc(slices.Clone(r.open), func(name endpoint.Name) bool { return name == r.open[0] })
				r.openAndRead(r.name())
				r.reread(append(r.edit(r.backEnd), r.edit(r.backEnd)...))
				before := full
				full = r.everything()
				r.wantReported(r.index.Update(), before, full)
				r.wantWhole(full)
			}
		})
	}
}
