//go:build e2e

package configmap

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/state"
	"github.com/zonekeel/zonekeel/internal/testing/rig"
	"github.com/zonekeel/zonekeel/plan"
)

// label returns a DNS label that hardly compresses.
func label(random *rand.Rand, length int) string {
	const characters = "abcdefghijklmnopqrstuvwxyz0123456789"
	text := make([]byte, length)
	for i := range text {
		text[i] = characters[random.IntN(len(characters))]
	}
	return string(text)
}

// longName returns a name of 251 characters. That of its marker has 253, the most that DNS allows.
func longName(random *rand.Rand) endpoint.Name {
	labels := []string{label(random, 47), label(random, 63), label(random, 63), label(random, 63), "example.com"}
	return endpoint.Name(strings.Join(labels, "."))
}

// storedBytes returns the size of all bodies, and checks that RBAC by [state.Names] covers each ConfigMap.
func (p *place) storedBytes() int {
	p.Helper()
	size := 0
	for _, object := range p.configMaps() {
		if !slices.Contains(state.Names(), strings.TrimPrefix(object.Name, "dns-")) {
			p.Errorf("%s is not among the names", object.Name)
		}
		size += len(object.BinaryData[bodyKey])
	}
	return size
}

// manyHeldNames has a real controller find 10,000 names of ours whose objects have all gone.
func manyHeldNames(p *place) {
	const marker = `a-%s TXT 300 "heritage=external-dns,external-dns/owner=prod,external-dns/resource=service/%s/%s"`
	random := rand.New(rand.NewPCG(1, 2))
	var names []endpoint.Name
	var lines []string
	for range 10_000 {
		name := longName(random)
		names = append(names, name)
		lines = append(lines, string(name)+" A 300 192.0.2.1", fmt.Sprintf(marker, name, label(random, 63), label(random, 63)))
	}
	r := rig.New(p.T, emulator.Options{})
	p.must(r.Zone.Seed(strings.Join(lines, "\n")))
	r.Accounts[0].RequestsPerSecond = 1000
	r.Options.State = p.store
	r.Options.StateRequired = true
	r.Quiet()

	zones, err := state.ReadZones(p.Context(), p.open(p.cluster.Config), state.Zones{})
	p.must(err)
	var history plan.History
	p.must(json.Unmarshal(zones.ByID[r.Zone.ID()].History, &history))
	held := history.Held()
	slices.Sort(held)
	slices.Sort(names)
	if !slices.Equal(held, names) {
		p.Errorf("%d names were read back as held, want the %d of the zone", len(held), len(names))
	}
	size := p.storedBytes()
	p.Logf("the state takes %d kB", size/1000)
	if size <= 1<<20 {
		p.Error("the state fits in one ConfigMap, so its parts were not tested")
	}
}

func fullJournal(p *place) {
	random := rand.New(rand.NewPCG(3, 4))
	now := time.Now().UTC()
	var written []endpoint.Name
	for dropped := false; !dropped; {
		var entries []state.Entry
		for range 500 {
			set := &endpoint.RecordSet{Name: longName(random), Type: endpoint.TXT, TTL: 300, Values: []string{label(random, 250)}}
			entry := state.Entry{At: now, Status: state.Written, ZoneID: "Z1", Name: set.Name, Action: endpoint.Delete}
			entry.Records = []state.Record{{Edit: endpoint.Edit{Old: set}}}
			entries = append(entries, entry)
			written = append(written, set.Name)
		}
		appended, err := new(state.Appender).Append(p.Context(), p.store, entries, now)
		p.must(err)
		dropped = appended.Dropped
		if len(written) > 100_000 {
			p.Fatal("the journal never says that it is full")
		}
	}
	if size := p.storedBytes(); size > state.JournalBytes || size < state.JournalBytes/2 {
		p.Errorf("the full journal takes %d bytes, want most of %d", size, state.JournalBytes)
	}

	excerpt, err := state.ReadJournal(p.Context(), p.open(p.cluster.Config), nil, state.Query{}, now)
	p.must(err)
	var kept []endpoint.Name
	for _, entry := range excerpt.Entries {
		kept = append(kept, entry.Name)
	}
	lost := len(written) - len(kept)
	if lost <= 0 || lost > len(written)/8 || !slices.Equal(kept, written[lost:]) {
		p.Errorf("%d of %d entries are kept, want all but the oldest, in their order", len(kept), len(written))
	}
	if len(excerpt.Gaps) != 1 || !strings.Contains(excerpt.Gaps[0], "were dropped") {
		p.Errorf("the gaps are %q", excerpt.Gaps)
	}
}
