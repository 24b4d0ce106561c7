package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	balancerSuffix = ".us-east-1.elb.amazonaws.com"
	balancerZone   = "Z35SXDOTRQ7X7K"
)

// condition is how far an object can be understood.
type condition string

const (
	healthy condition = "healthy"
	// blank has its names but no address.
	blank condition = "blank"
	// nameless has no address, and its names depend on one.
	nameless condition = "nameless"
	// invalid has a bad value that stops all its names, and flawed a bad name beside good ones.
	invalid condition = "invalid"
	flawed  condition = "flawed"
	paused  condition = "paused"
)

// object is a Service or an Ingress. It is a value whose slices are never edited.
type object struct {
	kind, namespace, name string
	condition             condition
	hosts                 []endpoint.Name
	target                target
	ttl                   int64
	// setID makes the records weighted.
	setID    string
	weight   int64
	zoneType endpoint.ZoneType
}

// target is addresses or a host name. A load balancer's name makes aliases.
type target struct{ v4, v6, host string }

func (t target) isAlias() bool { return strings.HasSuffix(t.host, balancerSuffix) }

func (t target) isCNAME() bool { return t.host != "" && !t.isAlias() }

func randomTarget(d dice) target {
	n := 1 + d.IntN(9)
	v4, v6 := fmt.Sprint("192.0.2.", n), fmt.Sprint("2001:db8::a", n)
	return pick(d, target{v4: v4}, target{v4: v4}, target{v4: v4}, target{v6: v6}, target{v4: v4, v6: v6},
		target{host: fmt.Sprint("origin", n, ".example.net")}, target{host: fmt.Sprint("lb", n, balancerSuffix)})
}

func (o object) resource() string { return o.kind + "/" + o.namespace + "/" + o.name }

func (o object) String() string {
	text := fmt.Sprint(o.resource(), " ", o.condition, " ", o.hosts, " -> ", strings.Fields(o.target.v4+" "+o.target.v6+" "+o.target.host))
	if o.ttl != 0 {
		text += fmt.Sprint(" ttl=", o.ttl)
	}
	if o.setID != "" {
		text += fmt.Sprint(" set=", o.setID, " weight=", o.weight)
	}
	return strings.TrimSpace(text + " " + string(o.zoneType))
}

// speaks reports whether the object yields endpoints with targets.
func (o object) speaks() bool { return o.condition == healthy || o.condition == flawed }

// broken reports whether the object keeps all its records for as long as it stays so.
func (o object) broken() bool {
	return o.condition == invalid || o.condition == flawed || o.condition == paused
}

func (o object) routing() *endpoint.Routing {
	if o.setID == "" {
		return nil
	}
	return &endpoint.Routing{SetIdentifier: o.setID, Policy: endpoint.Weighted, Weight: o.weight}
}

// records returns what the object would publish at a name if it were alone.
func (o object) records(name endpoint.Name) (sets []endpoint.RecordSet) {
	add := func(t endpoint.Type, value string) {
		set := endpoint.RecordSet{Name: name, Type: t, Routing: o.routing()}
		if o.target.isAlias() {
			set.Alias = &endpoint.Alias{Target: endpoint.Name(value), ZoneID: balancerZone, EvaluateTargetHealth: true}
		} else if set.Values, set.TTL = []string{value}, o.ttl; o.ttl == 0 {
			set.TTL = 300
		}
		if value != "" {
			sets = append(sets, set)
		}
	}
	if o.target.isCNAME() {
		add(endpoint.CNAME, o.target.host)
	} else {
		add(endpoint.A, o.target.v4+o.target.host)
		add(endpoint.AAAA, o.target.v6+o.target.host)
	}
	return sets
}

// describe returns what a source says about the object.
func (o object) describe() (desired endpoint.Desired) {
	origin := &endpoint.Origin{Resource: o.resource(), Source: o.kind, Kind: o.kind, Namespace: o.namespace, Name: o.name}
	outcomes := map[condition]endpoint.Outcome{nameless: endpoint.Pending, invalid: endpoint.Invalid, flawed: endpoint.Invalid, paused: endpoint.Paused}
	if outcome, ok := outcomes[o.condition]; ok {
		desired.Problems = append(desired.Problems, endpoint.Problem{Origin: origin, Outcome: outcome, Detail: string(o.condition)})
	}
	for _, host := range o.hosts {
		base := endpoint.Endpoint{Origin: origin, Name: host, TTL: o.ttl, Routing: o.routing(), ZoneType: o.zoneType, PoolsAnyTTL: o.kind == "service"}
		add := func(t endpoint.Type, value string) {
			if e := base; value != "" && o.speaks() {
				e.Type, e.Targets = t, []string{value}
				desired.Endpoints = append(desired.Endpoints, &e)
			}
		}
		add(endpoint.A, o.target.v4)
		add(endpoint.AAAA, o.target.v6)
		add(endpoint.CNAME, o.target.host)
		if o.condition == blank {
			base.Pending = "the status is blank"
			desired.Endpoints = append(desired.Endpoints, &base)
		}
	}
	return desired
}

// view is one answer of a cluster's source.
type view struct {
	at      time.Time
	objects []object
	// outages are the kinds whose watch is broken.
	outages []string
	// idle says that no write was under way, so that the view was planned for every zone.
	idle bool
}

// desired hands out the same pointers for an object that has not changed, as a real source does.
// The plan takes that as leave to skip its names.
func (v *view) desired(cache map[string]endpoint.Desired) (desired endpoint.Desired) {
	for _, o := range v.objects {
		key := o.String()
		if _, ok := cache[key]; !ok {
			cache[key] = o.describe()
		}
		desired.Endpoints = append(desired.Endpoints, cache[key].Endpoints...)
		desired.Problems = append(desired.Problems, cache[key].Problems...)
	}
	for _, kind := range v.outages {
		desired.Outages = append(desired.Outages, endpoint.Outage{Source: kind, ResourcePrefix: kind + "/", Err: errors.New("the watch is broken")})
	}
	return desired
}

func (v *view) find(resource string) (object, bool) {
	for _, o := range v.objects {
		if o.resource() == resource {
			return o, true
		}
	}
	return object{}, false
}

// asks reports whether the object lists the name, with or without an address for it.
func (v *view) asks(resource string, name endpoint.Name) bool {
	o, ok := v.find(resource)
	return ok && (o.speaks() || o.condition == blank) && slices.Contains(o.hosts, name)
}
