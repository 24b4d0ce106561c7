package packed_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/packed"
)

// fill gives every field within a value a content, so that a field which the encoding lacks is noticed.
func fill(t *testing.T, v reflect.Value, text func() string, number int64) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text())
	case reflect.Int32, reflect.Int64:
		v.SetInt(number)
	case reflect.Bool:
		v.SetBool(number%2 != 0)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), text, number)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), text, number)
		fill(t, v.Index(1), text, number)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), text, number+int64(i))
		}
	default:
		t.Fatalf("a record set has a field of type %s", v.Type())
	}
}

func FuzzEveryFieldComesBack(f *testing.F) {
	f.Add("www", `"a" "b"`, "2001:DB8::1", "lb.example.net", int64(300))
	f.Add("*", "", "aaa", "aa", int64(-1))
	f.Add("x", "abab", "ab", "\x00\xff", int64(1<<62))
	f.Fuzz(func(t *testing.T, label, a, b, c string, number int64) {
		texts := []string{a, b, c, a + b, "", c + a, b + "x"}
		next := func() string {
			texts = append(texts[1:], texts[0])
			return texts[0]
		}
		z := packed.New(endpoint.Name.Compare)
		want := map[endpoint.Name][]endpoint.RecordSet{}
		for _, name := range []endpoint.Name{"m.example.com", endpoint.Name("n" + label + ".example.com")} {
			var sets []endpoint.RecordSet
			fill(t, reflect.ValueOf(&sets).Elem(), next, number)
			sets[0].Name = name
			sets[1].Name = name
			want[name] = append(sets, endpoint.RecordSet{Name: name}, sets[1])
			z.Put(name, want[name])
		}
		for name, sets := range want {
			if got := z.At(name); !reflect.DeepEqual(got, sets) || !z.Holds(name, sets) {
				t.Errorf("got %v, want %v", got, sets)
			}
		}
	})
}

type model map[endpoint.Name][]endpoint.RecordSet

func (m model) differences(other model) []endpoint.Name {
	names := slices.AppendSeq(slices.Collect(maps.Keys(m)), maps.Keys(other))
	slices.SortFunc(names, endpoint.Name.Compare)
	return slices.DeleteFunc(slices.Compact(names), func(name endpoint.Name) bool { return reflect.DeepEqual(m[name], other[name]) })
}

func TestAZoneAndItsSnapshotsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	randomName := func() endpoint.Name {
		return endpoint.Name(fmt.Sprintf("n%d.t%d.example.com", random.IntN(200), random.IntN(3)))
	}
	z := packed.New(endpoint.Name.Compare)
	now := model{}
	readAt := map[endpoint.Name]int64{}
	for round := range int64(100) {
		before := maps.Clone(now)
		earlier := z.Snapshot()
		// The zone grows and shrinks by turns, so that blocks are split and emptied.
		shrinking := round/25%2 == 1
		for range random.IntN(300) {
			name := randomName()
			if shrinking || random.IntN(5) == 0 {
				delete(now, name)
			} else {
				now[name] = []endpoint.RecordSet{{Name: name, Type: endpoint.A, Values: []string{fmt.Sprint("192.0.2.", random.IntN(3))}}}
			}
			z.Put(name, now[name])
			z.Advance(name, packed.Stamp{ReadAt: round})
			readAt[name] = round
		}

		if got := maps.Collect(earlier.All()); len(before.differences(got)) > 0 {
			t.Fatalf("round %d changed a snapshot at %v", round, before.differences(got))
		}
		if got, want := slices.Collect(z.Snapshot().ChangedSince(earlier)), now.differences(before); !slices.Equal(got, want) {
			t.Fatalf("round %d changed %v, want %v", round, got, want)
		}
		for name, sets := range now {
			if stamp, _ := z.StampOf(name); !reflect.DeepEqual(z.At(name), sets) || stamp.ReadAt != readAt[name] {
				t.Fatalf("%s holds %v since %d, want %v since %d", name, z.At(name), stamp.ReadAt, sets, readAt[name])
			}
		}
		from := randomName()
		want := slices.DeleteFunc(now.differences(nil), func(name endpoint.Name) bool { return name.Compare(from) < 0 })
		if got := slices.Collect(z.NamesFrom(from)); !slices.Equal(got, want) || z.Len() != len(now) {
			t.Fatalf("of %d names those from %s are %v, want %v of %d", z.Len(), from, got, want, len(now))
		}
	}
}
