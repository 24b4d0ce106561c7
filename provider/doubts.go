package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/wait"
)

// maxDoubts is the number of names above which a whole zone is doubted instead.
const maxDoubts = 10000

// doubts are the names of unsure writes, which may or may not have been made. They are read again before long.
type doubts struct {
	names map[endpoint.Name]bool
	whole bool
}

func (d doubts) none() bool { return len(d.names) == 0 && !d.whole }

func (d doubts) and(other doubts) doubts {
	names := map[endpoint.Name]bool{}
	maps.Copy(names, d.names)
	maps.Copy(names, other.names)
	if d.whole || other.whole || len(names) > maxDoubts {
		return doubts{whole: true}
	}
	return doubts{names: names}
}

// Reread reads some names of a zone again, without waiting for an audit. It does nothing if the zone is no longer listed.
func (m *Memory) Reread(ctx context.Context, zoneID string, names []endpoint.Name) error {
	z := m.zone(zoneID)
	if z == nil {
		return nil
	}
	z.account.urgent.Add(1)
	defer z.account.urgent.Add(-1)
	return m.readNames(ctx, z, names)
}

// readDoubted reads what is in doubt. It leaves the zone's table of pages alone, which belongs to audits and sweeps.
func (m *Memory) readDoubted(ctx context.Context, z *zone, d doubts) error {
	if !d.whole {
		return m.readNames(ctx, z, slices.Collect(maps.Keys(d.names)))
	}
	var query Query
	for {
		l, _, err := m.read(ctx, z, query)
		if err != nil || l.next == "" {
			return err
		}
		query.From.Name = l.next
	}
}

// doubtUnsure puts in doubt the names of the unsure writes, and notes their aliases.
func (s *sender) doubtUnsure() {
	unsure := filter(s.writes, func(w *write) bool { return w.unsure })
	if len(unsure) == 0 {
		return
	}
	z := s.zone
	for _, edit := range editsOf(unsure) {
		target := z.aliasTarget(edit.New)
		if target != "" && !slices.Contains(z.unsureAliases[target], edit.New.Name) {
			z.unsureAliases[target] = append(z.unsureAliases[target], edit.New.Name)
		}
	}
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	z.doubts = z.doubts.and(doubts{names: setOf(namesOf(unsure...))})
	wait.Signal(z.account.wake)
}

// replanUnsureTargets leaves a write to a new plan if an unsure write may have made an alias to a name
// that it changes, and reads that alias. The plan may not know of the alias, and the back end would
// accept the write whether the alias exists or not.
func (s *sender) replanUnsureTargets(ctx context.Context) {
	unsure := s.zone.unsureAliases
	var targets, aliases []endpoint.Name
	for _, w := range s.writes {
		for _, edit := range w.Edits {
			if edit.Old != nil && len(unsure[edit.Old.Name]) > 0 {
				targets = append(targets, edit.Old.Name)
				aliases = append(aliases, unsure[edit.Old.Name]...)
				w.finish(endpoint.Result{Status: endpoint.Replan})
			}
		}
	}
	if s.read(ctx, s.zone, aliases) {
		for _, target := range targets {
			delete(unsure, target)
		}
	}
}
