package plan

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

// maxValues is the most that Route 53 takes in one record set.
const maxValues = 400

// offer is a way to fill a name: the address records, or those of one other type, that one object
// or one pool of objects wants under one set identifier. It wins or loses as a whole.
type offer struct {
	// members are sorted by resource, but for those that merely agree, which come last.
	members []*endpoint.Endpoint
	wants   []want

	// outcome is empty until the offer has been judged.
	outcome  endpoint.Outcome
	detail   string
	accepted bool
	// writes says that the zone does not hold the offer yet.
	writes bool
	// tookFrom is the owner from which the offer takes the name by its annotation.
	tookFrom string
	standing standing
}

// want is one record set of an offer.
type want struct {
	set endpoint.RecordSet
	// lead is the member that supplies all but the values.
	lead *endpoint.Endpoint
	old  *record
	// What the markers are to say, and whether they or the record have to be written.
	holder *endpoint.Endpoint
	labels []endpoint.Label
	write  endpoint.Action
}

func (o *offer) lead() *endpoint.Endpoint { return o.members[0] }
func (o *offer) origin() *endpoint.Origin { return o.members[0].Origin }
func (o *offer) id() string               { return o.members[0].Routing.ID() }

func (o *offer) includes(resource string) bool {
	return slices.ContainsFunc(o.members, func(e *endpoint.Endpoint) bool { return e.Origin.Resource == resource })
}

func (o *offer) refuse(outcome endpoint.Outcome, detail string) {
	o.outcome, o.detail = outcome, detail
}

func poolable(set *endpoint.RecordSet) bool { return set.Alias == nil && set.Type != endpoint.CNAME }

// pools reports whether two endpoints put their values in one record set, or in an A and an AAAA.
func pools(a, b *endpoint.Endpoint) bool {
	return a.Type != endpoint.CNAME && b.Type != endpoint.CNAME && akin(a.Type, b.Type) &&
		a.Origin.Source == b.Origin.Source && a.Routing.ID() == b.Routing.ID() &&
		a.Origin.Priority == b.Origin.Priority && (a.TTL == b.TTL || a.PoolsAnyTTL && b.PoolsAnyTTL)
}

// offers turns the name's claims into offers. Those that cannot be published come back refused.
func (d *decision) offers() []*offer {
	var offers []*offer
	for i, e := range d.group.claims {
		if e.Pending != "" {
			continue
		}
		if at := slices.IndexFunc(offers, func(o *offer) bool { return pools(o.lead(), e) }); at >= 0 {
			offers[at].members = append(offers[at].members, e)
		} else {
			offers = append(offers, &offer{members: d.group.claims[i : i+1 : i+1]})
		}
	}
	for _, o := range offers {
		if o.lead().Type == endpoint.CNAME {
			d.wantHost(o)
		} else {
			d.wantValues(o)
		}
		if o.outcome == "" {
			d.check(o)
		}
	}
	return foldYielding(offers)
}

// wantValues gives a pool one record set for each type that its members have.
func (d *decision) wantValues(o *offer) {
	for _, e := range o.members {
		if at := slices.IndexFunc(o.wants, func(w want) bool { return w.set.Type == e.Type }); at >= 0 {
			o.wants[at].set.Values = append(o.wants[at].set.Values, e.Targets...)
		} else {
			o.wants = append(o.wants, want{lead: e, set: endpoint.RecordSet{Name: e.Name, Type: e.Type, Values: slices.Clip(e.Targets), Routing: e.Routing}})
		}
	}
	for i := range o.wants {
		if w := &o.wants[i]; len(w.set.Values) > len(w.lead.Targets) {
			slices.Sort(w.set.Values)
			w.set.Values = slices.Compact(w.set.Values)
		}
	}
}

// check drops the types that are not managed, and refuses what Route 53 would.
func (d *decision) check(o *offer) {
	asked := o.wants[0].set.Type
	if o.wants = slices.DeleteFunc(o.wants, func(w want) bool { return !d.manages(w.set.Type) }); len(o.wants) == 0 {
		o.refuse(endpoint.Filtered, fmt.Sprintf("type %s is not managed; see --managed-record-types", asked))
	}
	for i := range o.wants {
		w := &o.wants[i]
		if w.old = d.withKey(&w.set); w.old != nil && w.old.set.SameTargets(&w.set) && w.old.set.Routing.Equal(w.set.Routing) && !d.builtIn(&w.set) {
			continue // Route 53 has taken it before
		}
		if err := d.validate(&w.set, w.lead.TTL); err != nil {
			o.refuse(endpoint.Invalid, err.Error())
		}
	}
}

func (d *decision) validate(set *endpoint.RecordSet, ttl int64) error {
	if _, err := endpoint.ParseName(string(set.Name)); err != nil {
		return err
	}
	if err := set.Routing.Validate(); err != nil {
		return err
	}
	if reason := d.forbidden(set, ttl); reason != "" {
		return fmt.Errorf("%s record: %s", set.Type, reason)
	}
	for _, value := range set.Values {
		if _, err := endpoint.ParseValue(set.Type, value); err != nil {
			return err
		}
	}
	return nil
}

func (d *decision) forbidden(set *endpoint.RecordSet, ttl int64) string {
	cname := set.Type == endpoint.CNAME
	switch {
	case set.Alias == nil && len(set.Values) == 0:
		return "it has no target"
	case len(set.Values) > maxValues:
		return fmt.Sprintf("it has %d values, and Route 53 takes %d", len(set.Values), maxValues)
	case ttl < 0 || ttl > math.MaxInt32:
		return fmt.Sprintf("TTL %d is out of range", ttl)
	case cname && set.Name == d.zone.Name:
		return "it cannot be at the apex of a zone; point the name at an address or at an AWS alias target"
	case cname && len(set.Values) > 1:
		return fmt.Sprintf("it can have one target, not %v", set.Values)
	case cname && endpoint.Name(set.Values[0]) == set.Name:
		return "it points at itself"
	case d.builtIn(set):
		return "the zone's own name servers are not managed"
	case set.Type == endpoint.NS && (set.Name.IsWildcard() || set.Routing.Kind() != endpoint.Simple):
		return "it can have neither a wildcard nor a routing policy"
	case set.Routing.Kind() == endpoint.MultiValue && !poolable(set):
		return "multivalue routing takes neither a CNAME nor an alias"
	case set.Routing.UncheckedPrimary() && (set.Alias == nil || !set.Alias.EvaluateTargetHealth):
		return "a failover primary needs a health check, or must be an alias that evaluates its target's health"
	default:
		return ""
	}
}

// foldYielding makes an offer that yields a silent member of one that shares a target with it.
func foldYielding(offers []*offer) []*offer {
	if len(offers) < 2 {
		return offers
	}
	all := slices.Clone(offers)
	return slices.DeleteFunc(offers, func(o *offer) bool {
		at := slices.IndexFunc(all, func(other *offer) bool {
			return o.lead().Yields && !other.lead().Yields && other.outcome == "" && shareTarget(o, other)
		})
		if at >= 0 {
			all[at].members = append(all[at].members, o.members...)
		}
		return at >= 0
	})
}

func shareTarget(a, b *offer) bool {
	for _, e := range a.members {
		for _, f := range b.members {
			if e.Type == f.Type && slices.ContainsFunc(e.Targets, func(t string) bool { return slices.Contains(f.Targets, t) }) {
				return true
			}
		}
	}
	return false
}

// standing is how strong an offer's claim is, strongest field first.
type standing struct {
	priority int
	// holdsKey and holdsName say that a member holds a record with the offer's set identifier, or with any.
	holdsKey, holdsName bool
	// fitsPolicy and fitsTargets say that the zone has such a record already.
	fitsPolicy, fitsTargets bool
}

// rank sorts the offers, strongest first. After the standing, the order is external-dns's.
func (d *decision) rank(offers []*offer) {
	if len(offers) < 2 {
		return
	}
	for _, o := range offers {
		d.findStanding(o)
	}
	for _, o := range offers {
		// Priority counts only against holders in the same namespace.
		if !o.standing.holdsName && slices.ContainsFunc(offers, func(holder *offer) bool {
			return holder.standing.holdsName && holder.origin().Namespace != o.origin().Namespace && offersClash(o, holder)
		}) {
			o.standing.priority = math.MinInt
		}
	}
	slices.SortStableFunc(offers, func(a, b *offer) int {
		if a.outcome != "" || b.outcome != "" {
			return trueFirst(a.outcome != "", b.outcome != "") // they say which records to keep
		}
		s, t := &a.standing, &b.standing
		return cmp.Or(cmp.Compare(t.priority, s.priority), trueFirst(s.holdsKey, t.holdsKey), trueFirst(s.holdsName, t.holdsName),
			trueFirst(s.fitsPolicy, t.fitsPolicy), trueFirst(s.fitsTargets, t.fitsTargets),
			cmp.Compare(typeOrder(a), typeOrder(b)), compareTargets(a, b))
	})
}

func (d *decision) findStanding(o *offer) {
	s := &o.standing
	s.priority = o.origin().Priority
	for _, w := range o.wants {
		for i := range d.records {
			r := &d.records[i]
			if r.carrier || !akin(r.set.Type, w.set.Type) {
				continue
			}
			if r.marker != nil && d.Ownership.mayBecomeOurs(r.marker.Owner) && o.includes(r.holder()) {
				s.holdsName, s.holdsKey = true, s.holdsKey || r.id() == o.id()
			}
			s.fitsPolicy = s.fitsPolicy || r.set.Routing.Kind() == w.set.Routing.Kind()
			s.fitsTargets = s.fitsTargets || r == w.old && r.set.SameTargets(&w.set)
		}
	}
}

// typeOrder lets other data win over a CNAME, unless it only describes the CNAME's own service.
func typeOrder(o *offer) int {
	switch o.wants[0].set.Type {
	case endpoint.HTTPS, endpoint.SVCB:
		return 2
	case endpoint.CNAME:
		return 1
	default:
		return 0
	}
}

// compareTargets prefers fewer targets, then addresses to host names, then the lower.
func compareTargets(a, b *offer) int {
	x, y := a.wants[0].targets(), b.wants[0].targets()
	return cmp.Or(cmp.Compare(len(x), len(y)), slices.CompareFunc(x, y, func(s, t string) int {
		ip, errS := netip.ParseAddr(s)
		other, errT := netip.ParseAddr(t)
		return cmp.Or(trueFirst(errS == nil, errT == nil), ip.Compare(other), cmp.Compare(s, t))
	}))
}

func (w *want) targets() []string {
	if w.set.Alias != nil {
		return []string{string(w.set.Alias.Target)}
	}
	return w.set.Values
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
