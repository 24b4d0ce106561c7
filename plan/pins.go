package plan

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/plan/internal/history"
	"github.com/zonekeel/zonekeel/plan/internal/pin"
)

// pinning is what the pins of one zone do to its plan.
type pinning struct {
	// stored are the pins for the next history, and applied those of them that the domain filters let through.
	stored, applied history.Pins
	// claimed are the claims to plan, and outweighed the objects' own.
	claimed    []ownership.Claims
	outweighed map[endpoint.Name]*ownership.Claims
}

// applyPins finds the pins that stand, adds those that [Zone.Undo] asks for, and lets them take the place of their names' claims.
func applyPins(all *common, zone Zone, view *ownership.View, claimed []ownership.Claims) pinning {
	p := pinning{stored: zone.History.zone.Pins, claimed: claimed, outweighed: view.Claims}
	if len(p.stored)+len(zone.Undo) == 0 {
		return p
	}
	p.applied = union(p.stored, nil)
	maps.DeleteFunc(p.applied, func(name endpoint.Name, _ *history.Pin) bool { return !all.Domains.Match(name) })
	if zone.State != nil {
		p.applied = pin.CatchUp(view, p.applied, all.unseen)
		p.applied = pin.Standing(view, p.applied, all.unknown.Includes)
		for name, edits := range zone.Undo {
			if added := pin.New(view, name, edits, all.gate.Now); added != nil && all.Domains.Match(name) {
				added.Unseen = all.unseen
				p.applied[name] = added
			}
		}
	}
	// A filter hides a name's claims too, so its pin waits untouched for the filter to go.
	p.stored = maps.Clone(p.applied)
	for name, filtered := range zone.History.zone.Pins {
		if !all.Domains.Match(name) {
			p.stored[name] = filtered
		}
	}
	p.claimed = pin.Substitute(view.ID, claimed, p.applied)
	return p
}

// Pinned returns, sorted, the names that have been restored and do not follow their claims.
func (h History) Pinned() []endpoint.Name { return slices.Sorted(maps.Keys(h.zone.Pins)) }

// PinnedClaims returns what a plan took for the claims on a pinned name, and false if the name is not pinned.
func (z *ZonePlan) PinnedClaims(name endpoint.Name) ([]*endpoint.Endpoint, bool) {
	p := z.History.zone.Pins[name]
	if p == nil {
		return nil, false
	}
	return pin.Claims(z.ID, p), true
}

// WithPins returns a history that has the pins which another has for the names.
func (h History) WithPins(from History, names []endpoint.Name) History {
	pins := union(h.zone.Pins, nil)
	for _, name := range names {
		if p := from.zone.Pins[name]; p != nil {
			pins[name] = p
		}
	}
	h.zone.Pins = pins
	return h
}
