package provider

import "context"

// A lost reply or an outdated memory explains most refusals, and only a read can show either. But
// in a large zone the names of one batch may lie on a hundred pages, while halving it finds one bad
// write in a dozen requests. This file decides when a read is worth its cost.

// explain reads the names that the writes touch, and reports whether any write turns out to be outdated.
func (s *sender) explain(ctx context.Context, writes []*write) bool {
	if !s.read(ctx, s.zone, namesOf(writes...)) {
		return false
	}
	for _, w := range writes {
		w.unsure = false
		w.history.readAfter = w.history.refusal
	}
	return s.finishOutdated(writes)
}

// readIfUnsure finds out whether an earlier request has made a batch that was then refused. If a
// batch is made whole or not at all, one of its writes tells.
func (s *sender) readIfUnsure(ctx context.Context, batch []*write) {
	unsure := filter(batch, func(w *write) bool { return w.unsure && w.open() })
	switch {
	case len(unsure) == 0:
	case !s.zone.account.capabilities.Atomic:
		s.explain(ctx, unsure)
	case s.pagesOf(unsure) == s.pagesOf(unsure[:1]): // reading all costs no more than reading one
		s.explain(ctx, unsure)
	case s.explain(ctx, unsure[:1]):
		s.explain(ctx, unsure[1:])
	case s.mayContinue(ctx):
		for _, w := range unsure {
			w.unsure = false
		}
	}
}

// readIfCheaper counts a refusal, and reads the names of all refused groups as soon as that takes
// no more requests than the refusals have. In a small zone that is after the first.
func (s *sender) readIfCheaper(ctx context.Context) {
	s.zone.refusals.sinceRead++
	writes := s.unexplained()
	if s.pagesOf(writes) <= s.zone.refusals.sinceRead {
		s.zone.refusals.sinceRead = 0
		s.explain(ctx, writes)
	}
}

// unexplained returns the open writes that were in a refused group and have not been read since.
func (s *sender) unexplained() []*write {
	return filter(s.writes, func(w *write) bool { return w.open() && w.history.refusal != nil && w.history.readAfter == nil })
}

// blameRefusedAlone blames the writes that were refused by themselves, unless a read explains that.
// The read is saved if one has followed the very same refusal before.
func (s *sender) blameRefusedAlone(ctx context.Context) {
	needsRead := func(w *write) bool {
		return w.history.readAfter == nil || w.history.readAfter.Error() != w.history.refusal.Error()
	}
	s.explain(ctx, filter(inState(s.writes, refusedAlone), needsRead))
	for _, w := range inState(s.writes, refusedAlone) {
		if !needsRead(w) {
			w.blame(w.history.refusal)
		}
	}
}

// pagesOf estimates how many requests it takes to read the names that the writes touch.
func (s *sender) pagesOf(writes []*write) int {
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	pages := map[int]bool{}
	for _, w := range writes {
		if w.pages == nil {
			for _, name := range namesOf(w) {
				w.pages = append(w.pages, s.zone.pageOf(name))
			}
		}
		for _, page := range w.pages {
			pages[page] = true
		}
	}
	return len(pages)
}
