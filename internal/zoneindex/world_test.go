package zoneindex_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/provider"
)

var zone = endpoint.Zone{ID: "Z1", Name: "example.com"}

// backEnd has one zone, which a test edits by hand.
type backEnd struct {
	paging provider.Paging
	// order is the one of the paging's orders that the back end really has.
	order func(a, b endpoint.Name) int
	sets  []endpoint.RecordSet
	// pagesLeft is how many more pages can be read. A negative number sets no limit.
	pagesLeft int
}

func newBackEnd(pageSize, order int) *backEnd {
	paging := provider.DefaultPaging()
	paging.PageSize = pageSize
	paging.ShortPage = 0
	return &backEnd{paging: paging, order: paging.Orders[order], pagesLeft: -1}
}

func (b *backEnd) Capabilities() *endpoint.Capabilities { return endpoint.DefaultCapabilities() }
func (b *backEnd) Paging() provider.Paging              { return b.paging }
func (b *backEnd) Fit(writes [][]endpoint.Edit) int     { return len(writes) }

func (b *backEnd) Zones(context.Context) ([]endpoint.Zone, error) { return []endpoint.Zone{zone}, nil }

func (b *backEnd) find(name endpoint.Name) int {
	i, _ := slices.BinarySearchFunc(b.sets, name, func(set endpoint.RecordSet, name endpoint.Name) int { return b.order(set.Name, name) })
	return i
}

// Records ends each page at the end of a name.
func (b *backEnd) Records(_ context.Context, _ string, query provider.Query) (provider.Page, error) {
	if b.pagesLeft == 0 {
		return provider.Page{}, context.DeadlineExceeded
	}
	b.pagesLeft--
	first := b.find(query.From.Name)
	for end := first + b.paging.PageSize; end < len(b.sets); end++ {
		if next := b.sets[end].Name; next != b.sets[end-1].Name {
			return provider.Page{Sets: b.sets[first:end], Next: provider.Position{Name: next}}, nil
		}
	}
	return provider.Page{Sets: b.sets[first:]}, nil
}

func (b *backEnd) Apply(_ context.Context, _ string, edits []endpoint.Edit) error {
	for _, edit := range edits {
		if edit.New != nil {
			b.put(*edit.New)
		} else {
			b.remove(edit.Old)
		}
	}
	return nil
}

// findKey returns the place of the record set with the same key, or else the end of its name's sets.
func (b *backEnd) findKey(set *endpoint.RecordSet) (int, bool) {
	i := b.find(set.Name)
	for ; i < len(b.sets) && b.sets[i].Name == set.Name; i++ {
		if b.sets[i].SameKey(set) {
			return i, true
		}
	}
	return i, false
}

func (b *backEnd) remove(set *endpoint.RecordSet) {
	if i, found := b.findKey(set); found {
		b.sets = slices.Delete(b.sets, i, i+1)
	}
}

func (b *backEnd) put(sets ...endpoint.RecordSet) {
	for _, set := range sets {
		if i, found := b.findKey(&set); found {
			b.sets[i] = set
		} else {
			b.sets = slices.Insert(b.sets, i, set)
		}
	}
}

// read returns a memory that has read the whole zone.
func (b *backEnd) read(t testing.TB) *provider.Memory {
	t.Helper()
	memory := provider.NewMemory(b)
	must(t, memory.ReadAll(t.Context(), nil))
	return memory
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFormat(t testing.TB, options ownership.Options) *ownership.Format {
	t.Helper()
	format, err := ownership.NewFormat(options)
	must(t, err)
	return format
}

func host(label string) endpoint.Name { return endpoint.Name(label) + "." + zone.Name }

func aliasSet(name, target endpoint.Name, zoneID string) endpoint.RecordSet {
	return endpoint.RecordSet{Name: name, Type: endpoint.A, Alias: &endpoint.Alias{Target: target, ZoneID: zoneID}}
}

func markerSet(name endpoint.Name, owner, resource string) endpoint.RecordSet {
	value := fmt.Sprintf(`"heritage=external-dns,external-dns/owner=%s,external-dns/resource=%s"`, owner, resource)
	return endpoint.RecordSet{Name: name, Type: endpoint.TXT, TTL: 300, Values: []string{value}}
}

func creation(set endpoint.RecordSet) []endpoint.Change {
	rc := endpoint.RecordChange{Edit: endpoint.Edit{New: &set}, Resource: "service/shop/web"}
	return []endpoint.Change{{Name: set.Name, Records: []endpoint.RecordChange{rc}}}
}

func alwaysFits([]endpoint.Edit) bool { return true }

// dice makes random names and record sets, so few that they often meet.
type dice struct {
	*rand.Rand
	t       testing.TB
	options ownership.Options
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func newDice(t testing.TB, seed uint64) dice {
	d := dice{Rand: rand.New(rand.NewPCG(seed, 1)), t: t}
	d.options = pick(d, ownership.Options{}, ownership.Options{}, ownership.Options{Prefix: "p-"}, ownership.Options{Prefix: "txt."},
		ownership.Options{Prefix: "%{record_type}"}, ownership.Options{Prefix: "%{record_type}."},
		ownership.Options{Suffix: "-s"}, ownership.Options{Suffix: ".s"}, ownership.Options{Suffix: "-%{record_type}"})
	d.options.WildcardReplacement = pick(d, "", "any")
	d.options.OwnerID = "us"
	return d
}

func (d dice) name() endpoint.Name {
	if d.IntN(20) == 0 {
		return zone.Name
	}
	label := pick(d, "b", "b", "a-b", "a-a-b", "cname-b", "p-a-b", "b-s", "ab", "*", "any", "a-any", "w1", "w2", "sub")
	return host(label + pick(d, "", "", ".sub", ".b"))
}

func (d dice) record(name endpoint.Name) endpoint.RecordSet {
	set := endpoint.RecordSet{Name: name, TTL: 300, Values: []string{fmt.Sprint("192.0.2.", d.IntN(3))}}
	set.Type = pick(d, endpoint.A, endpoint.A, endpoint.A, endpoint.AAAA, endpoint.CNAME, endpoint.TXT, endpoint.MX)
	switch d.IntN(20) {
	case 0:
		set.Type = endpoint.NS
	case 1:
		set = aliasSet(name, d.name(), zone.ID)
	case 2, 3, 4, 5, 6:
		set = aliasSet(name, "lb.example.net", "ZLB")
	}
	if d.IntN(5) == 0 {
		set.Routing = &endpoint.Routing{SetIdentifier: pick(d, "blue", "green"), Policy: endpoint.Weighted}
	}
	return set
}

// markerName spells the name of a marker as external-dns does, now and then without the wildcard's replacement.
func (d dice) markerName(name endpoint.Name, recordType endpoint.Type) endpoint.Name {
	head, rest, _ := strings.Cut(string(name), ".")
	if head == "*" && d.options.WildcardReplacement != "" && d.IntN(4) > 0 {
		head = d.options.WildcardReplacement
	}
	lower := strings.ToLower(string(recordType))
	if lower != "" && !strings.Contains(d.options.Prefix+d.options.Suffix, "%") {
		head = lower + "-" + head
	}
	return endpoint.Name(strings.ReplaceAll(d.options.Prefix+head+d.options.Suffix, "%{record_type}", lower) + "." + rest)
}

func (d dice) marker(record endpoint.RecordSet) endpoint.RecordSet {
	owner := pick(d, "us", "other", "other", "other")
	name := d.markerName(record.Name, pick(d, record.Type, record.Type, record.Type, endpoint.CNAME, ""))
	set := markerSet(name, owner, pick(d, "service/shop/web", "service/shop/api"))
	set.Routing = record.Routing
	switch kind := d.IntN(15); {
	case kind < 2 || !name.In(zone.Name) || name.CheckLength() != nil:
		return d.ownMarker(record, owner)
	case kind == 2:
		set.Name = "elsewhere-" + record.Name.Parent() + "." + zone.Name
	case kind == 3:
		set.Name = record.Name
		set.Values = []string{`"heritage=aws-global-accelerator-controller,cluster=c,service/shop/web"`}
	}
	return set
}

// ownMarker has the compiler write a marker in zonekeel's form, which it does for a primary with no health check.
func (d dice) ownMarker(record endpoint.RecordSet, owner string) endpoint.RecordSet {
	options := d.options
	options.OwnerID = owner
	record.Routing = &endpoint.Routing{SetIdentifier: record.Routing.ID(), Policy: endpoint.Failover, Failover: "PRIMARY"}
	write := ownership.Compile(newFormat(d.t, options), zone, &endpoint.ZoneState{}, creation(record), alwaysFits)[0]
	must(d.t, write.Err)
	return *write.Edits[1].New
}

// edit makes a random change, and returns the names that it is at.
func (d dice) edit(b *backEnd) []endpoint.Name {
	if len(b.sets) > 0 && d.IntN(3) == 0 {
		set := pick(d, b.sets...)
		b.remove(&set)
		return []endpoint.Name{set.Name}
	}
	record := d.record(d.name())
	marker := d.marker(record)
	switch d.IntN(8) {
	case 0:
		b.put(record)
	case 1:
		b.put(marker)
	default:
		b.put(record, marker)
	}
	return []endpoint.Name{record.Name, marker.Name}
}
