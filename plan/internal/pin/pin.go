// Package pin is the step of a plan that lets a restored name outweigh its claims. It puts claims of
// its own making in their place, so that the later steps write the restored records under all the usual rules.
package pin

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// Standing returns the pins that still stand in a zone that has been read. unknown reports whether
// it is unknown what an object asks for. With namespacesApart, a newcomer from another namespace ends no pin.
func Standing(view *ownership.View, pins history.Pins, unknown func(resource string) bool, namespacesApart bool) history.Pins {
	standing := maps.Clone(pins)
	maps.DeleteFunc(standing, func(name endpoint.Name, p *history.Pin) bool {
		claims := view.ClaimsOn(name)
		holdsNothing := len(p.Records)+len(p.Claims)+len(p.Unseen) == 0 && !view.MayHaveOurs(name)
		counts := func(f history.Fingerprint) bool { return !namespacesApart || !isNewcomer(p, f.Resource) }
		return holdsNothing || claimsChanged(p.Claims, claims, unknown, counts)
	})
	return standing
}

// isNewcomer reports whether the pinned records have holders, and the object's namespace had neither one of those nor a claim.
func isNewcomer(p *history.Pin, resource string) bool {
	namespace := ownership.NamespaceOf(resource)
	isHeld := func(r history.PinnedRecord) bool { return r.Holder != "" }
	isHeldThere := func(r history.PinnedRecord) bool { return ownership.NamespaceOf(r.Holder) == namespace }
	wasClaimedThere := func(f history.Fingerprint) bool { return ownership.NamespaceOf(f.Resource) == namespace }
	isKnown := slices.ContainsFunc(p.Records, isHeldThere) || slices.ContainsFunc(p.Claims, wasClaimedThere)
	return !isKnown && slices.ContainsFunc(p.Records, isHeld)
}

// claimsChanged reports whether an object asks for something new, or is known to have stopped asking.
func claimsChanged(
	pinned []history.Fingerprint, claims ownership.Claims, unknown func(resource string) bool, counts func(history.Fingerprint) bool,
) bool {
	current := fingerprints(claims)
	isNew := func(f history.Fingerprint) bool { return counts(f) && !slices.Contains(pinned, f) }
	isGone := func(f history.Fingerprint) bool {
		waits := func(e *endpoint.Endpoint) bool { return e.Pending != "" && e.Origin.Resource == f.Resource }
		return !slices.Contains(current, f) && !unknown(f.Resource) && !slices.ContainsFunc(claims.Endpoints, waits)
	}
	return slices.ContainsFunc(current, isNew) || slices.ContainsFunc(pinned, isGone)
}

// fingerprints sums up the claims that have values. Fingerprints are stored, so a change to the
// digest would end every pin at the next upgrade.
func fingerprints(claims ownership.Claims) []history.Fingerprint {
	var all []history.Fingerprint
	for _, e := range claims.Endpoints {
		if e.Pending != "" {
			continue
		}
		routing, _ := json.Marshal(e.Routing)
		evaluates, _ := json.Marshal(e.Alias.EvaluateTargetHealth)
		text := fmt.Appendf(nil, "%s %q %d %s %d %s %s", e.Type, e.Targets, e.TTL, routing, e.Alias.Mode, e.Alias.ZoneID, evaluates)
		sum := sha256.Sum256(text)
		all = append(all, history.Fingerprint{Resource: e.Origin.Resource, Digest: fmt.Sprintf("%x", sum[:8])})
	}
	return all
}

// New returns the pin that results from making the edits, in their order, to our records at a name.
// It returns nil if it cannot be known yet which records are ours.
func New(view *ownership.View, name endpoint.Name, edits []endpoint.RecordChange, now time.Time) *history.Pin {
	owners, known := ownership.Resolve(view, view.ClaimsOn(name))
	if !known {
		return nil
	}
	current := ourRecords(owners)
	records := slices.Clone(current)
	for _, edit := range edits {
		records = slices.DeleteFunc(records, func(r history.PinnedRecord) bool {
			return r.Set.SameKey(edit.Set()) || edit.New != nil && recordset.Clash(&r.Set, edit.New)
		})
		if edit.New != nil {
			records = append(records, history.PinnedRecord{Set: *edit.New, Holder: edit.Resource, Labels: labelsAfter(edit, current)})
		}
	}
	return &history.Pin{At: now.UTC(), Records: records, Claims: fingerprints(owners.Claims)}
}

func ourRecords(owners *ownership.Owners) []history.PinnedRecord {
	var records []history.PinnedRecord
	for i := range owners.Records {
		r := &owners.Records[i]
		if !owners.Managed(r) {
			continue
		}
		record := history.PinnedRecord{Set: *r.Set, Holder: r.Holder()}
		if r.Marker != nil {
			record.Labels = r.Marker.Labels
		}
		records = append(records, record)
	}
	return records
}

// labelsAfter returns the labels of a restored record. They say who may take it, which a restore does
// not change, so those of a record that is still there count before the old ones. It is retained if
// it was then, or if a record that it succeeds is now.
func labelsAfter(edit endpoint.RecordChange, current []history.PinnedRecord) []endpoint.Label {
	labels := edit.Labels
	retained := ownership.NotesIn(labels).Retain
	for _, r := range slices.Backward(current) {
		if !recordset.SameQuestion(r.Set.Type, edit.New.Type) {
			continue
		}
		if recordset.SameShare(r.Set.Routing.ID(), edit.New.Routing.ID()) {
			labels = r.Labels
		}
		succeeds := r.Set.SameKey(edit.New) || recordset.Clash(&r.Set, edit.New) || r.Holder == edit.Resource
		retained = retained || succeeds && ownership.NotesIn(r.Labels).Retain
	}
	notes := ownership.NotesIn(labels)
	notes.Retain = retained
	return ownership.WithNotes(labels, notes)
}

// Substitute returns a zone's claims, still in the order of their names, with those of the pins in
// the place of the objects' own.
func Substitute(zoneID string, claimed []ownership.Claims, pins history.Pins) []ownership.Claims {
	var result []ownership.Claims
	outweighed := map[endpoint.Name]ownership.Claims{}
	for _, c := range claimed {
		if pins[c.Name] == nil {
			result = append(result, c)
		} else {
			outweighed[c.Name] = c
		}
	}
	for name, p := range pins {
		claims := Claims(zoneID, p)
		for _, claim := range claims {
			claim.Origin.Retain = isAskedToRetain(claim, outweighed[name])
		}
		result = append(result, ownership.Claims{Name: name, Endpoints: claims, Pinned: true, Outweighed: new(outweighed[name])})
	}
	slices.SortFunc(result, func(a, b ownership.Claims) int { return cmp.Compare(a.Name, b.Name) })
	return result
}

// isAskedToRetain reports whether an object wants a pinned record retained. That cannot wait for the
// end of the pin, because it is the object's deletion that may end it.
func isAskedToRetain(pinned *endpoint.Endpoint, outweighed ownership.Claims) bool {
	holder := pinned.Origin.Resource
	asks := func(e *endpoint.Endpoint) bool {
		if e.Origin.Resource == holder {
			return e.Origin.Retain
		}
		overlaps := recordset.StandsIn(e.Type, pinned.Type) || recordset.StandsIn(pinned.Type, e.Type)
		return e.Origin.Retain && overlaps && recordset.SameShare(e.Routing.ID(), pinned.Routing.ID())
	}
	isRetainingHolder := func(p *endpoint.Problem) bool { return p.Origin.Resource == holder && p.Origin.Retain }
	return slices.ContainsFunc(outweighed.Endpoints, asks) || slices.ContainsFunc(outweighed.Problems, isRetainingHolder)
}

// Claims returns claims that ask for exactly the records of a pin, in one zone.
func Claims(zoneID string, p *history.Pin) []*endpoint.Endpoint {
	var claims []*endpoint.Endpoint
	for _, r := range p.Records {
		claim := claimFor(zoneID, r)
		i := slices.IndexFunc(claims, func(other *endpoint.Endpoint) bool { return sameAlias(other, claim) })
		if i >= 0 {
			claims[i].Alias.Mode = endpoint.AliasBoth
		} else {
			claims = append(claims, claim)
		}
	}
	slices.SortStableFunc(claims, func(a, b *endpoint.Endpoint) int { return cmp.Compare(a.Origin.Resource, b.Origin.Resource) })
	return claims
}

func claimFor(zoneID string, r history.PinnedRecord) *endpoint.Endpoint {
	claim := &endpoint.Endpoint{
		Origin:      &endpoint.Origin{Resource: r.Holder},
		Name:        r.Set.Name,
		Type:        r.Set.Type,
		Targets:     r.Set.Values,
		TTL:         r.Set.TTL,
		Routing:     r.Set.Routing,
		Alias:       endpoint.AliasRequest{Mode: endpoint.AliasNever},
		ZoneID:      zoneID,
		Labels:      r.Labels,
		PoolsAnyTTL: true,
	}
	if alias := r.Set.Alias; alias != nil && r.Set.Type.IsAddress() {
		claim.Type = endpoint.CNAME
		claim.Targets = []string{string(alias.Target)}
		claim.Alias = endpoint.AliasRequest{Mode: endpoint.AliasA, ZoneID: alias.ZoneID, EvaluateTargetHealth: &alias.EvaluateTargetHealth}
		if r.Set.Type == endpoint.AAAA {
			claim.Alias.Mode = endpoint.AliasAAAA
		}
	}
	return claim
}

// sameAlias reports whether two claims are the A and the AAAA of one alias.
func sameAlias(a, b *endpoint.Endpoint) bool {
	bothAliases := a.Alias.Mode != endpoint.AliasNever && b.Alias.Mode != endpoint.AliasNever
	return bothAliases && a.Routing.Equal(b.Routing) && slices.Equal(a.Targets, b.Targets)
}
