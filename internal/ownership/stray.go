package ownership

import (
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// A stray is another owner's marker that owns nothing as far as we can tell. It may have been
// written with another prefix or suffix than ours, so a name that it seems to be about is not adopted.

type strayIndex struct {
	// byWord lists the strays under each word of their own name.
	byWord map[string][]*endpoint.Marker
	// byRecord has the strays in zonekeel's form under the name that their value gives.
	byRecord map[endpoint.Name]*endpoint.Marker
}

// StrayFor returns a stray that seems to be about the name, or nil.
func (v *View) StrayFor(name endpoint.Name) *endpoint.Marker {
	if v.strays == nil {
		v.strays = indexStrays(v.findStrays())
	}
	// Such a marker has every word of the name, so the rarest word leaves the fewest to look at.
	var fewest []*endpoint.Marker
	for i, word := range wordsOf(name) {
		if markers := v.strays.byWord[word]; i == 0 || len(markers) < len(fewest) {
			fewest = markers
		}
	}
	head, rest, _ := strings.Cut(string(name), ".")
	for _, m := range fewest {
		front, sameParent := strings.CutSuffix(string(m.Set.Name), "."+rest)
		if sameParent && holdsWord(front, head) {
			return m
		}
	}
	return v.strays.byRecord[name]
}

func (v *View) findStrays() []*endpoint.Marker {
	var strays []*endpoint.Marker
	for name, at := range v.State.Names {
		for _, m := range at.Markers {
			hasRecord := func(r endpoint.Reading) bool { return v.recordFor(m, r.Name) != nil }
			if m.Set.Name == name && m.Owner != v.Rules.OwnerID && !slices.ContainsFunc(m.Readings, hasRecord) {
				strays = append(strays, m)
			}
		}
	}
	slices.SortFunc(strays, compareMarkers)
	return strays
}

// OwnsNothing reports whether no record in the zone could be the marker's, as is so for a stray. It
// needs no state: setsAt returns the record sets at a name.
func (f *Format) OwnsNothing(zone endpoint.Zone, m *endpoint.Marker, setsAt func(endpoint.Name) []endpoint.RecordSet) bool {
	view := View{Zone: zone}
	for _, reading := range m.Readings {
		sets := setsAt(reading.Name)
		at := endpoint.NameState{Sets: sets, Markers: f.Markers(zone.Name, sets)}
		for i := range sets {
			if set := &sets[i]; !view.BuiltIn(set) && !at.CarriesMarker(set) && couldOwn(m, at, set) {
				return false
			}
		}
	}
	return true
}

func indexStrays(strays []*endpoint.Marker) *strayIndex {
	index := &strayIndex{byWord: map[string][]*endpoint.Marker{}, byRecord: map[endpoint.Name]*endpoint.Marker{}}
	for _, m := range strays {
		for _, word := range wordsOf(m.Set.Name) {
			index.byWord[word] = append(index.byWord[word], m)
		}
		if name := field(m.Value, "name"); name != "" {
			index.byRecord[endpoint.Name(name)] = m
		}
	}
	return index
}

func wordsOf(name endpoint.Name) []string {
	return strings.FieldsFunc(string(name), func(c rune) bool { return c == '.' || c == '-' || c == '_' })
}

var dots = strings.NewReplacer("-", ".", "_", ".")

// holdsWord reports whether word stands in text with no letter or digit next to it.
func holdsWord(text, word string) bool {
	return strings.Contains(dots.Replace("."+text+"."), dots.Replace("."+word+"."))
}
