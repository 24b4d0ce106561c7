package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// chooseTTL gives a wanted record set its TTL. One that asks for none keeps what it has until it
// changes for another reason, as with external-dns.
func (w *want) chooseTTL() {
	switch {
	case w.set.Alias != nil:
	case w.lead.TTL == 0 && w.old != nil && w.old.set.SameTargets(&w.set) && w.old.set.Routing.Equal(w.set.Routing):
		w.set.TTL = w.old.set.TTL
	default:
		w.set.TTL = cmp.Or(w.lead.TTL, endpoint.DefaultTTL)
	}
}

func sharesTTL(set *endpoint.RecordSet) bool {
	return set.Routing.Kind() == endpoint.Weighted && set.Alias == nil
}

// chooseTTLs sets every TTL. Route 53 wants one TTL for all the weighted record sets of a name and
// type, so those change together or not at all.
func (d *decision) chooseTTLs() {
	for _, o := range d.accepted {
		for i := range o.wants {
			w := &o.wants[i]
			if w.chooseTTL(); !sharesTTL(&w.set) {
				continue
			}
			var reason obstacle
			if w.set.TTL, reason = d.weightedTTL(w.set.Type); w.lead.TTL != 0 && w.lead.TTL != w.set.TTL && o.outcome == endpoint.Published {
				o.refuse(reason.outcome, fmt.Sprintf("it is published with TTL %d, not %d: weighted records share one TTL, and %s", w.set.TTL, w.lead.TTL, reason.detail))
			}
		}
	}
}

// weightedTTL returns the TTL of the name's weighted record sets of a type, and who insists on it.
func (d *decision) weightedTTL(t endpoint.Type) (int64, obstacle) {
	var current int64
	for i := range d.records {
		r := &d.records[i]
		if r.set.Type != t || !sharesTTL(r.set) || r.fate == replaced {
			continue
		}
		if current = r.set.TTL; r.fate == rewritten && d.Policy != CreateOnly {
			continue
		}
		if !r.ours && r.marker != nil {
			return current, obstacle{endpoint.OwnedByOther, fmt.Sprintf("set %s belongs to owner %s", endpoint.Quote(r.id()), endpoint.Quote(r.marker.Owner))}
		}
		return current, obstacle{endpoint.Conflict, fmt.Sprintf("set %s stays as it is", endpoint.Quote(r.id()))}
	}
	var asking []*endpoint.Endpoint
	for _, o := range d.accepted {
		for _, w := range o.wants {
			if w.set.Type == t && sharesTTL(&w.set) && w.lead.TTL != 0 {
				asking = append(asking, w.lead)
			}
		}
	}
	if len(asking) == 0 {
		return cmp.Or(current, endpoint.DefaultTTL), obstacle{}
	}
	e := slices.MinFunc(asking, func(a, b *endpoint.Endpoint) int {
		return cmp.Or(trueFirst(a.TTL == current, b.TTL == current), cmp.Compare(a.TTL, b.TTL))
	})
	return e.TTL, obstacle{endpoint.Conflict, e.Origin.Resource + " asks for that one"}
}
