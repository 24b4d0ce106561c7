package pin

import (
	"maps"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/history"
)

// Unseen returns the resource prefixes of the sources that cannot be read.
func Unseen(outages []endpoint.Outage) []string {
	var prefixes []string
	for _, outage := range outages {
		prefixes = append(prefixes, outage.ResourcePrefix)
	}
	return prefixes
}

// CatchUp returns the pins with the claims that were out of sight when they were made. To come
// into sight is no change of a claim, so it must not end a pin. unseen is the result of [Unseen].
func CatchUp(view *ownership.View, pins history.Pins, unseen []string) history.Pins {
	caughtUp := maps.Clone(pins)
	for name, p := range pins {
		next := *p
		next.Claims = slices.Concat(p.Claims, cameIntoSight(p, view.ClaimsOn(name)))
		next.Unseen = slices.DeleteFunc(slices.Clone(p.Unseen), func(prefix string) bool { return !slices.Contains(unseen, prefix) })
		if len(next.Claims) > len(p.Claims) || len(next.Unseen) < len(p.Unseen) {
			caughtUp[name] = &next
		}
	}
	return caughtUp
}

func cameIntoSight(p *history.Pin, claims ownership.Claims) []history.Fingerprint {
	if len(p.Unseen) == 0 {
		return nil
	}
	return slices.DeleteFunc(fingerprints(claims), func(f history.Fingerprint) bool {
		wasUnseen := slices.ContainsFunc(p.Unseen, func(prefix string) bool { return strings.HasPrefix(f.Resource, prefix) })
		isKnown := slices.ContainsFunc(p.Claims, func(known history.Fingerprint) bool { return known.Resource == f.Resource })
		return !wasUnseen || isKnown
	})
}
