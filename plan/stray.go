package plan

import (
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// strayFor returns a marker that may own the name under another prefix or suffix than ours, or nil.
func (z *zonePlanner) strayFor(name endpoint.Name) *endpoint.Marker {
	if z.strays == nil {
		z.strays = z.findStrays()
	}
	head, rest, _ := strings.Cut(string(name), ".")
	for _, m := range z.strays {
		if front, ok := strings.CutSuffix(string(m.Set.Name), "."+rest); ok && holdsWord(front, head) ||
			slices.Contains(strings.Split(m.Value, ","), "name="+string(name)) {
			return m
		}
	}
	return nil
}

func (z *zonePlanner) findStrays() []*endpoint.Marker {
	strays := []*endpoint.Marker{}
	for name, at := range z.zone.State.Names {
		for _, m := range at.Markers {
			if m.Set.Name == name && m.Owner != z.Ownership.OwnerID &&
				!slices.ContainsFunc(m.Readings, func(r endpoint.Reading) bool { return z.couldOwn(m, r.Name) != nil }) {
				strays = append(strays, m)
			}
		}
	}
	slices.SortFunc(strays, func(a, b *endpoint.Marker) int { return strings.Compare(a.Set.String(), b.Set.String()) })
	return strays
}

// holdsWord reports whether word stands in text with no letter or digit next to it.
func holdsWord(text, word string) bool {
	dots := strings.NewReplacer("-", ".", "_", ".")
	return strings.Contains(dots.Replace("."+text+"."), dots.Replace("."+word+"."))
}
