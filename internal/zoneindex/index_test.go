package zoneindex_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/verify"
	"github.com/zonekeel/zonekeel/internal/zoneindex"
	"github.com/zonekeel/zonekeel/provider"
)

var us = ownership.Options{OwnerID: "us"}

func serviceName(owner string, i int) endpoint.Name {
	return host(fmt.Sprintf("svc-%d.%s-%d", i, owner, i%50))
}

// addServices gives an owner some names, each with an alias to a load balancer of its own and a marker.
func (b *backEnd) addServices(owner string, count int) []endpoint.Name {
	var names []endpoint.Name
	for i := range count {
		name := serviceName(owner, i)
		sum := sha256.Sum256([]byte(name))
		balancer := endpoint.Name(fmt.Sprintf("%x-%x.elb.us-east-1.amazonaws.com", sum[:16], sum[24:]))
		b.sets = append(b.sets, aliasSet(name, balancer, "ZLB"), markerSet("a-"+name, owner, fmt.Sprint("service/shop/svc-", i)))
		names = append(names, name, "a-"+name)
	}
	slices.SortFunc(b.sets, func(x, y endpoint.RecordSet) int { return b.order(x.Name, y.Name) })
	return names
}

func indexOf(t testing.TB, memory *provider.Memory) *zoneindex.Index {
	index := zoneindex.New(memory, newFormat(t, us), zone)
	index.Update()
	return index
}

func wantEntries(t *testing.T, index *zoneindex.Index, want ...endpoint.Name) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(index.State().Names)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the state has %v, want %v", got, want)
	}
}

func TestTheRecordsOfOthersStayPacked(t *testing.T) {
	b := newBackEnd(300, 0)
	b.addServices("other", 100)
	ours := b.addServices("us", 2)
	memory := b.read(t)
	index := indexOf(t, memory)
	wantEntries(t, index, ours...)

	theirs := serviceName("other", 7)
	if index.Knows(theirs) || len(index.Lookup(theirs).Markers) != 1 {
		t.Errorf("a packed name counts as known, or has the markers %v", index.Lookup(theirs).Markers)
	}
	if index.Concerns(theirs) || !index.Concerns(ours[0]) {
		t.Error("a name of another owner concerns us, or one of ours does not")
	}
	index.Open(theirs)
	wantEntries(t, index, append(ours, theirs, "a-"+theirs)...)
	index.Close(theirs)
	wantEntries(t, index, ours...)

	// A marker that is read before its record is a stray for that long.
	for _, step := range []struct {
		set  endpoint.RecordSet
		held []endpoint.Name
	}{
		{markerSet(host("a-new"), "other", "service/shop/new"), []endpoint.Name{host("a-new"), host("new")}},
		{aliasSet(host("new"), "lb.example.net", "ZLB"), nil},
	} {
		b.put(step.set)
		must(t, memory.Reread(t.Context(), zone.ID, []endpoint.Name{step.set.Name}))
		if changed := index.Update(); changed.All || !slices.Contains(changed.Names, host("new")) {
			t.Errorf("the update reports %+v", changed)
		}
		wantEntries(t, index, append(step.held, ours...)...)
	}

	must(t, memory.Reread(t.Context(), zone.ID, b.addServices("third", 3000)))
	index.Update()
	wantEntries(t, index, ours...)
	if got := index.CountRecords()[endpoint.A]; got != 3103 {
		t.Errorf("%d A records are counted", got)
	}
}

func TestPagesOfAListingAddNothingToTheState(t *testing.T) {
	b := newBackEnd(10, 0)
	b.addServices("other", 100)
	b.pagesLeft = 15
	memory := provider.NewMemory(b)
	if memory.ReadAll(t.Context(), nil) == nil {
		t.Fatal("the listing has ended")
	}
	index := indexOf(t, memory)
	wantEntries(t, index)

	b.pagesLeft = -1
	name := serviceName("other", 9)
	for unread := index.Open(name); len(unread) > 0; unread = index.Open(name) {
		must(t, memory.Reread(t.Context(), zone.ID, unread))
		index.Update()
	}
	wantEntries(t, index, name, "a-"+name)
}

func TestARecordInTheWayOfOurOwnFormIsSeen(t *testing.T) {
	for _, pages := range []int{0, -1} {
		b := newBackEnd(1, 0)
		apex := creation(aliasSet(zone.Name, "lb.example.net", "ZLB"))
		marker := indexOf(t, b.read(t)).Compile(apex)[0].Edits[1].New
		b.put(endpoint.RecordSet{Name: marker.Name, Type: endpoint.CNAME, TTL: 300, Values: []string{"example.net"}})
		b.addServices("other", 10)

		b.pagesLeft = pages
		memory := provider.NewMemory(b)
		whole := memory.ReadAll(t.Context(), nil) == nil
		b.pagesLeft = -1
		index := indexOf(t, memory)
		for unread := index.Open(zone.Name); len(unread) > 0; unread = index.Open(zone.Name) {
			must(t, memory.Reread(t.Context(), zone.ID, unread))
			index.Update()
		}
		if index.Compile(apex)[0].Err == nil {
			t.Errorf("the marker is written beside a CNAME; the zone is whole: %t", whole)
		}
	}
}

func TestWithNoRegistryEveryNameIsHeld(t *testing.T) {
	b := newBackEnd(300, 0)
	names := b.addServices("other", 3)
	index := zoneindex.New(b.read(t), nil, zone)
	index.Update()
	wantEntries(t, index, names...)
}

func TestCompletionLeavesTheMarkersOfACreateOnTheWholeZone(t *testing.T) {
	old := []endpoint.RecordSet{aliasSet(host("old"), "lb.example.net", "ZLB"), markerSet(host("cname-old"), "us", "service/shop/old")}
	obstacle := endpoint.RecordSet{Name: host("cname-www"), Type: endpoint.CNAME, TTL: 300, Values: []string{"example.net"}}
	for name, c := range map[string]struct {
		sets   []endpoint.RecordSet
		needed bool
	}{
		"an old alias": {old, true},
		"no old alias": {nil, false},
		"no room":      {append(old, obstacle), false},
	} {
		t.Run(name, func(t *testing.T) {
			www := creation(aliasSet(host("www"), "lb.example.net", "ZLB"))
			www[0].Records[0].Labels = []endpoint.Label{{Key: "team", Value: "shop"}}
			create := func(b *backEnd) {
				index := indexOf(t, b.read(t))
				index.Open(host("www"))
				must(t, b.Apply(t.Context(), zone.ID, index.Compile(www)[0].Edits))
			}
			whole := newBackEnd(1, 0)
			whole.put(c.sets...)
			create(whole)

			early := newBackEnd(1, 0)
			create(early)
			early.put(c.sets...)
			memory := early.read(t)
			index := indexOf(t, memory)
			change, needed := index.Completion(host("www"))
			if needed != c.needed || change.Action() != endpoint.Mark {
				t.Fatalf("got %+v, %t", change, needed)
			}
			if needed {
				writes := index.Compile([]endpoint.Change{change})
				facts := verify.Facts{Zone: zone, State: index.State(), Permissions: verify.Permissions{OwnerID: "us"}}
				must(t, verify.New(facts).Check(&writes[0]))
				memory.Send(t.Context(), zone.ID, writes, time.Now(), nil)
			}
			if !slices.Equal(lines(early.sets), lines(whole.sets)) {
				t.Errorf("the zone has %q, want %q", lines(early.sets), lines(whole.sets))
			}
			index.Update()
			if _, needed := index.Completion(host("www")); needed {
				t.Error("a second completion is asked for")
			}
		})
	}
}

func sharedZone() *backEnd {
	b := newBackEnd(300, 0)
	b.addServices("other", 100_000)
	b.addServices("us", 200)
	return b
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkLoad reads and indexes a zone, and reports the memory that stays in use once the listing is gone.
func BenchmarkLoad(b *testing.B) {
	ownZone := func() *backEnd {
		backEnd := newBackEnd(300, 0)
		backEnd.addServices("us", 20_000)
		return backEnd
	}
	for name, build := range map[string]func() *backEnd{"shared": sharedZone, "ours": ownZone} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				before := liveHeap()
				backEnd := build()
				b.StartTimer()
				index := indexOf(b, backEnd.read(b))
				b.StopTimer()
				backEnd.sets = nil
				b.ReportMetric(liveHeap()-before, "MiB-live")
				runtime.KeepAlive(index)
				b.StartTimer()
			}
		})
	}
}

func BenchmarkSharedZone(b *testing.B) {
	backEnd := sharedZone()
	memory := backEnd.read(b)
	index := indexOf(b, memory)
	b.Run("first update", func(b *testing.B) {
		for b.Loop() {
			indexOf(b, memory)
		}
	})
	b.Run("unchanged page", func(b *testing.B) {
		for b.Loop() {
			must(b, memory.Reread(b.Context(), zone.ID, []endpoint.Name{serviceName("other", 7)}))
			index.Update()
		}
	})
	b.Run("write of one name", func(b *testing.B) {
		name := serviceName("us", 7)
		for b.Loop() {
			sets := index.State().Names[name].Sets
			next := aliasSet(name, sets[0].Alias.Target, "ZLB")
			next.Alias.EvaluateTargetHealth = !sets[0].Alias.EvaluateTargetHealth
			writes := []endpoint.Write{{Name: name, Sets: sets, Edits: []endpoint.Edit{{Old: &sets[0], New: &next}}}}
			if result := memory.Send(b.Context(), zone.ID, writes, time.Time{}, nil)[0]; result.Status != endpoint.Written {
				b.Fatal(result)
			}
			index.Update()
		}
	})
	b.Run("open", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			index.Open(serviceName("new", i))
		}
	})
}
