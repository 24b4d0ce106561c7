package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

const (
	balancerSuffix = ".us-east-1.elb.amazonaws.com"
	balancerZone   = "Z35SXDOTRQ7X7K"
	cloudFront     = "d111.cloudfront.net"
	cloudFrontZone = "Z2FDTNDATAQYW2"
)

// dataValues are all the values that objects and hands give records other than addresses. No two
// mean the same, and some are spelled otherwise than a zone file parser prints them.
var dataValues = map[endpoint.Type][]string{
	endpoint.TXT:   {`"one"`, `"two"`, `"v=spf1 -all"`},
	endpoint.MX:    {"10 mx1.example.net", "20 mx2.example.net", "30 mx3.example.net"},
	endpoint.CAA:   {`0 issue "ca.example.net"`, `0 issuewild ";"`, `128 issue "ca.example.org"`},
	endpoint.HTTPS: {`1 . alpn="h2,h3"`, `2 Svc.example.net. port=8443 alpn=h2`, `3 . alpn=h3`},
	endpoint.SVCB:  {`1 . alpn="h2,h3"`, `2 Svc.example.net. port=8443 alpn=h2`, `3 . alpn=h3`},
	endpoint.NAPTR: {`10 10 "S" "SIP+D2U" "" _sip._udp.example.net.`, `20 10 "S" "SIP+D2T" "" _sip._tcp.Example.net.`},
}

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

// object is a Service, an Ingress or a DNSEndpoint. It is a value whose slices are never edited.
type object struct {
	kind, namespace, name string
	condition             condition
	hosts                 []endpoint.Name
	target                target
	ttl                   int64
	// setID makes the records weighted, or failover records if they have a role.
	setID    string
	weight   int64
	role     string
	zoneType endpoint.ZoneType
	zoneID   string
	priority int
	takeFrom string
	retain   bool
	// keptApart says that the object runs under --no-cross-namespace-pools.
	keptApart bool
	// namedProblems says that the source knows the object's names even while it is invalid or paused.
	namedProblems bool
}

// target is addresses, a host name or a value of another type. An AWS name makes aliases.
type target struct {
	v4, v6, host string
	// extra is how many more addresses each family has.
	extra int
	// inZone asks for an alias to a host in the same zone.
	inZone   bool
	dataType endpoint.Type
	data     string
}

func (t target) isAlias() bool {
	return t.inZone || t.host == cloudFront || strings.HasSuffix(t.host, balancerSuffix)
}

func (t target) isCNAME() bool { return t.host != "" && !t.isAlias() }

// values returns what a source reports for each type. Any host name counts as a CNAME there.
func (t target) values(recordType endpoint.Type) (values []string) {
	var first, pattern string
	switch recordType {
	case endpoint.A:
		first, pattern = t.v4, "10.0.%d.%d"
	case endpoint.AAAA:
		first, pattern = t.v6, "2001:db8:1::%d:%d"
	case endpoint.CNAME:
		first = t.host
	case t.dataType:
		first = t.data
	default:
	}
	if first == "" {
		return nil
	}
	for i := range t.extra {
		values = append(values, fmt.Sprintf(pattern, 1+i/200, 1+i%200))
	}
	values = append(values, first)
	slices.Sort(values)
	return values
}

// types returns those for which the target has values.
func (t target) types() []endpoint.Type {
	switch {
	case t.data != "":
		return []endpoint.Type{t.dataType}
	case t.host != "":
		return []endpoint.Type{endpoint.CNAME}
	case t.v6 == "":
		return []endpoint.Type{endpoint.A}
	case t.v4 == "":
		return []endpoint.Type{endpoint.AAAA}
	default:
		return []endpoint.Type{endpoint.A, endpoint.AAAA}
	}
}

func randomTarget(d dice) target {
	n := 1 + d.IntN(9)
	v4, v6 := fmt.Sprint("192.0.2.", n), fmt.Sprint("2001:db8::a", n)
	return pick(d, target{v4: v4}, target{v4: v4}, target{v4: v4}, target{v6: v6}, target{v4: v4, v6: v6},
		target{host: fmt.Sprint("origin", n, ".example.net")}, target{host: fmt.Sprint("lb", n, balancerSuffix)})
}

func (o object) resource() string { return o.kind + "/" + o.namespace + "/" + o.name }

// String tells any two different objects apart.
func (o object) String() string {
	t := o.target
	words := []string{o.resource(), string(o.condition), fmt.Sprint(o.hosts), "->", t.v4, t.v6, t.host, string(t.dataType), t.data}
	add := func(isSet bool, key string, value string) {
		if isSet {
			words = append(words, key+"="+value)
		}
	}
	add(t.extra != 0, "extra", strconv.Itoa(t.extra))
	add(t.inZone, "alias", "true")
	add(o.ttl != 0, "ttl", strconv.FormatInt(o.ttl, 10))
	add(o.priority != 0, "priority", strconv.Itoa(o.priority))
	add(o.takeFrom != "", "take-from", o.takeFrom)
	add(o.retain, "retain", "true")
	words = append(words, o.routing().String(), string(o.zoneType), o.zoneID)
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// speaks reports whether the object yields endpoints with targets.
func (o object) speaks() bool { return o.condition == healthy || o.condition == flawed }

// broken reports whether the object keeps all its records for as long as it stays so.
func (o object) broken() bool {
	return o.condition == invalid || o.condition == flawed || o.condition == paused
}

func (o object) routing() *endpoint.Routing {
	switch {
	case o.setID == "":
		return nil
	case o.role == "":
		return &endpoint.Routing{SetIdentifier: o.setID, Policy: endpoint.Weighted, Weight: o.weight}
	default:
		return &endpoint.Routing{SetIdentifier: o.setID, Policy: endpoint.Failover, Failover: o.role, HealthCheckID: "check"}
	}
}

// records returns what the object would publish at a name if it were alone. An alias to a host in
// the same zone has no zone id here.
func (o object) records(name endpoint.Name) (sets []endpoint.RecordSet) {
	if !o.target.isAlias() {
		for _, t := range o.target.types() {
			sets = append(sets, endpoint.RecordSet{Name: name, Type: t, TTL: cmp.Or(o.ttl, 300), Values: o.target.values(t), Routing: o.routing()})
		}
		return sets
	}
	alias := &endpoint.Alias{Target: endpoint.Name(o.target.host), EvaluateTargetHealth: true}
	if o.target.host == cloudFront {
		alias.ZoneID, alias.EvaluateTargetHealth = cloudFrontZone, false
	} else if !o.target.inZone {
		alias.ZoneID = balancerZone
	}
	for _, t := range []endpoint.Type{endpoint.A, endpoint.AAAA} {
		sets = append(sets, endpoint.RecordSet{Name: name, Type: t, Alias: alias, Routing: o.routing()})
	}
	return sets
}

// recordsIn is records, as far as they depend on the zone.
func (o object) recordsIn(z *content, name endpoint.Name) []endpoint.RecordSet {
	if o.target.host == cloudFront && z.Private() {
		return []endpoint.RecordSet{{Name: name, Type: endpoint.CNAME, TTL: 300, Values: []string{cloudFront}, Routing: o.routing()}}
	}
	sets := o.records(name)
	if o.target.inZone {
		sets[0].Alias.ZoneID = z.ID() // both families share the alias
	}
	return sets
}

// describe returns what a source says about the object.
func (o object) describe() (desired endpoint.Desired) {
	origin := &endpoint.Origin{Resource: o.resource(), Source: o.kind, Kind: o.kind, Namespace: o.namespace, Name: o.name}
	origin.Priority, origin.TakeFrom = o.priority, o.takeFrom
	origin.Retain = o.retain
	outcomes := map[condition]endpoint.Outcome{nameless: endpoint.Pending, invalid: endpoint.Invalid, flawed: endpoint.Invalid, paused: endpoint.Paused}
	if outcome, ok := outcomes[o.condition]; ok {
		problem := endpoint.Problem{Origin: origin, Outcome: outcome, Detail: string(o.condition)}
		if o.namedProblems {
			problem.Name = o.hosts[0]
		}
		desired.Problems = append(desired.Problems, problem)
	}
	for _, host := range o.hosts {
		base := endpoint.Endpoint{Origin: origin, Name: host, TTL: o.ttl, Routing: o.routing(), ZoneType: o.zoneType, PoolsAnyTTL: o.kind == "service"}
		base.ZoneID = o.zoneID
		if o.target.inZone {
			base.Alias.Mode = endpoint.AliasBoth
		}
		for _, t := range o.target.types() {
			if o.speaks() {
				e := base
				e.Type, e.Targets = t, o.target.values(t)
				desired.Endpoints = append(desired.Endpoints, &e)
			}
		}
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
	by      *process
	objects []object
	// outages are the kinds whose watch is broken.
	outages []string
	// idle says that no write was under way, so that the view was planned for every zone.
	idle bool
	// claimSums is a cache for [view.claimsOn].
	claimSums map[endpoint.Name]claimSum
}

// desired hands out the same endpoints for an object that has not changed, as a real source does.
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
