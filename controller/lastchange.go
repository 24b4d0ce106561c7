package controller

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/state"
)

// One change in the cluster can lead to several writes of a name: one in each of its zones, and a
// removal that has waited for its proof or its delay. This file finds the entries that belong together.

const (
	// together is how far apart the parts of one change may become wanted, as when one command deletes two objects.
	together = time.Second
	// longestLag is how long one zone may be behind another in following the same claims.
	longestLag = time.Minute
)

// splitLastChange divides the entries of one name, of which there is at least one, into the earlier
// ones and those of its last change. quiet is for how long after a write the cluster is not looked at.
func splitLastChange(entries []state.Entry, quiet time.Duration) (earlier, last []state.Entry) {
	earlier, last = splitLastCause(entries, quiet)
	if len(earlier) == 0 {
		return earlier, last
	}
	if rest, previous := splitLastCause(earlier, quiet); isSpecThenStatus(previous, last, quiet) {
		return rest, slices.Concat(previous, last)
	}
	return earlier, last
}

// isSpecThenStatus reports whether the first writes only gave a name's targets another form, such as a
// new set identifier, and a new target followed at once. An object's spec and status change one after the other.
func isSpecThenStatus(first, second []state.Entry, quiet time.Duration) bool {
	from := &first[0]
	if from.Restore || second[0].Restore || wantedAt(&second[0]).Sub(wantedAt(from)) > together+quiet {
		return false
	}
	had := targetsBefore(slices.Concat(first, second), from.ZoneID)
	bringsTarget := func(e state.Entry) bool {
		return slices.ContainsFunc(e.Records, func(r state.Record) bool {
			return r.New != nil && slices.ContainsFunc(targetsOf(r.New), func(target string) bool { return !had[target] })
		})
	}
	return !takesAway(from) && !slices.ContainsFunc(first, bringsTarget) && slices.ContainsFunc(second, bringsTarget)
}

// targetsBefore returns the targets of the record sets that the entries found in a zone, and had not written themselves.
func targetsBefore(entries []state.Entry, zoneID string) map[string]bool {
	targets := map[string]bool{}
	var written []*endpoint.RecordSet
	for _, e := range entries {
		if e.ZoneID != zoneID {
			continue
		}
		for _, r := range e.Records {
			if r.Old != nil && !slices.ContainsFunc(written, r.Old.SameKey) {
				for _, target := range targetsOf(r.Old) {
					targets[target] = true
				}
			}
			written = append(written, r.Set())
		}
	}
	return targets
}

// splitLastCause is [splitLastChange] for the writes that became wanted together.
func splitLastCause(entries []state.Entry, quiet time.Duration) (earlier, last []state.Entry) {
	newest := &entries[len(entries)-1]
	last = []state.Entry{*newest}
	// ended has the zones in which a write of another change has been met.
	ended := map[string]bool{}
	mayLag := !isRepair(entries)
	for _, e := range slices.Backward(entries[:len(entries)-1]) {
		next := &last[len(last)-1]
		belongs := wantedTogether(&e, next, quiet) || mayLag && len(ended) == 0 && lagsBehind(next, &e)
		if belongs && e.Restore == newest.Restore && !ended[e.ZoneID] {
			last = append(last, e)
		} else {
			earlier = append(earlier, e)
			ended[e.ZoneID] = true
		}
	}
	slices.Reverse(earlier)
	slices.Reverse(last)
	return earlier, last
}

// countChanges returns how many changes the entries of one name stand for.
func countChanges(entries []state.Entry, quiet time.Duration) int {
	n := 0
	for ; len(entries) > 0; n++ {
		// Only neighbours can belong together, and a busy name may have thousands of entries.
		const neighbours = 50
		from := max(len(entries)-neighbours, 0)
		_, last := splitLastChange(entries[from:], quiet)
		entries = entries[:len(entries)-len(last)]
	}
	return n
}

// wantedTogether reports whether two writes became wanted at the same moment, and for the same reason.
func wantedTogether(earlier, later *state.Entry, quiet time.Duration) bool {
	apart := wantedAt(later).Sub(wantedAt(earlier))
	switch {
	case sameClaims(earlier, later) && apart.Abs() <= together:
		return true
	case shiftsWeights(earlier, later) && apart.Abs() <= together:
		return true
	case shiftsWeights(earlier, later) && !editsSameSet(earlier, later) && apart >= 0 && apart <= quiet+together/2:
		// The first write keeps the next object's change from being seen.
		return true
	case !takesAway(earlier) || !takesAway(later):
		return false
	case earlier.Action == endpoint.Delete:
		return apart.Abs() <= together
	default:
		// A pool shrinks as soon as its first member goes, and that write keeps the next one from being seen.
		return apart >= -together && apart <= max(together, quiet+together/2)
	}
}

// shiftsWeights reports whether two writes only edit weighted sets, as when traffic moves from one object
// to another. The earlier must create none, or a name could be deleted for a change that followed its create.
func shiftsWeights(earlier, later *state.Entry) bool {
	creates := func(r state.Record) bool { return r.Old == nil }
	return editsOnlyWeighted(earlier) && editsOnlyWeighted(later) && !slices.ContainsFunc(earlier.Records, creates)
}

func editsOnlyWeighted(e *state.Entry) bool {
	isOther := func(r state.Record) bool { return !r.New.Equal(r.Old) && r.Set().Routing.Kind() != endpoint.Weighted }
	return len(e.Records) > 0 && !slices.ContainsFunc(e.Records, isOther)
}

func editsSameSet(a, b *state.Entry) bool {
	return slices.ContainsFunc(a.Records, func(r state.Record) bool { return editsKey(b, r.Set()) })
}

// lagsBehind reports whether the later write only catches up with the claims that led to the earlier one.
func lagsBehind(later, earlier *state.Entry) bool {
	apart := wantedAt(later).Sub(wantedAt(earlier))
	return sameClaims(earlier, later) && earlier.Action != endpoint.Delete && apart >= 0 && apart <= longestLag
}

// isRepair reports whether the last entry writes a record again for the same claims, as after an edit by hand.
func isRepair(entries []state.Entry) bool {
	last := &entries[len(entries)-1]
	for _, e := range slices.Backward(entries[:len(entries)-1]) {
		if e.ZoneID == last.ZoneID {
			return editsSameSet(last, &e) && sameClaims(&e, last) && e.Restore == last.Restore
		}
	}
	return false
}

func editsKey(e *state.Entry, set *endpoint.RecordSet) bool {
	return slices.ContainsFunc(e.Records, func(r state.Record) bool { return r.Set().SameKey(set) })
}

func sameClaims(a, b *state.Entry) bool { return a.Claims != "" && a.Claims == b.Claims }

func wantedAt(e *state.Entry) time.Time {
	if e.WantedAt.IsZero() {
		return e.At
	}
	return e.WantedAt
}

// takesAway reports whether a write only removed record sets, or values from them.
func takesAway(e *state.Entry) bool {
	return !slices.ContainsFunc(e.Records, func(r state.Record) bool {
		if r.New == nil || r.New.Equal(r.Old) {
			return false
		}
		if r.Old == nil {
			return true
		}
		had := targetsOf(r.Old)
		has := targetsOf(r.New)
		return len(has) >= len(had) || slices.ContainsFunc(has, func(target string) bool { return !slices.Contains(had, target) })
	})
}
