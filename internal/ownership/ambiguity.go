package ownership

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// certainty says whether a marker is about a name.
type certainty int

const (
	certainly certainty = iota
	// perhaps means that it could be about this name's record or another's. It then owns neither.
	perhaps
	certainlyNot
)

// isAbout decides between the names that a marker can be read as. "a-b" is both the bare marker of
// a-b and the typed marker of b, and a wildcard's replacement may be a name in its own right.
func (v *View) isAbout(m *endpoint.Marker, name endpoint.Name) certainty {
	names := namesRead(m, make([]endpoint.Name, 0, 4))
	if !slices.Contains(names, name) {
		return certainlyNot
	}
	// A resource label names an object in this cluster only if the marker is ours, or may become ours.
	names, claimed := narrow(names, func(n endpoint.Name) bool {
		return v.Rules.MayBecomeOurs(m.Owner) && v.ClaimsOn(n).mention(m.Resource) && !v.isSpeltOutForOther(m, n)
	})
	names, haveRecords := narrow(names, func(n endpoint.Name) bool { return v.recordFor(m, n) != nil })
	if haveRecords {
		// An object that claims both names has a marker for each, so this one is for the record that has no other.
		names, _ = narrow(names, func(n endpoint.Name) bool { return v.hasRecordWithoutOtherMarker(m, n, claimed) })
	}
	switch {
	case !slices.Contains(names, name):
		return certainlyNot
	case len(names) > 1 && haveRecords:
		return perhaps
	default:
		return certainly
	}
}

// isSpeltOutForOther reports whether a record that m could own at the name has another owner's marker in
// zonekeel's form. That owner chose the form because m was in the way, as the marker of another name.
func (v *View) isSpeltOutForOther(m *endpoint.Marker, name endpoint.Name) bool {
	at := v.State.Names[name]
	return slices.ContainsFunc(at.Markers, func(other *endpoint.Marker) bool {
		return other.Form == endpoint.ZonekeelForm && other.Owner != m.Owner && v.HasRecord(name, func(set *endpoint.RecordSet) bool {
			return couldOwn(m, at, set) && couldOwn(other, at, set)
		})
	})
}

// namesRead appends those names of the marker's readings that are not in the list yet.
func namesRead(m *endpoint.Marker, names []endpoint.Name) []endpoint.Name {
	for _, reading := range m.Readings {
		if !slices.Contains(names, reading.Name) {
			names = append(names, reading.Name)
		}
	}
	return names
}

// narrow keeps the names that pass. If there is only one name, or none passes, it keeps all and reports false.
func narrow(names []endpoint.Name, passes func(endpoint.Name) bool) ([]endpoint.Name, bool) {
	if len(names) < 2 || !slices.ContainsFunc(names, passes) {
		return names, false
	}
	return slices.DeleteFunc(names, func(n endpoint.Name) bool { return !passes(n) }), true
}

// hasRecordWithoutOtherMarker reports whether m could own a record at the name that no other marker
// could. A marker with m's owner and resource counts as another only if sameCounts is set.
func (v *View) hasRecordWithoutOtherMarker(m *endpoint.Marker, name endpoint.Name, sameCounts bool) bool {
	at := v.State.Names[name]
	return v.HasRecord(name, func(set *endpoint.RecordSet) bool {
		return couldOwn(m, at, set) && !slices.ContainsFunc(at.Markers, func(other *endpoint.Marker) bool {
			counts := sameCounts || other.Owner != m.Owner || other.Resource != m.Resource
			return other != m && counts && couldOwn(other, at, set)
		})
	})
}
