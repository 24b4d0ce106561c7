package simulation

import (
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/plan"
)

// markerWorld is about whose a record is. It has every form of marker, names whose markers can be
// read in two ways, nested zones, grace periods, and hands that edit markers. Nothing is taken over.
type markerWorld struct{ *world }

func (w markerWorld) setUp(d dice) {
	w.naming = randomNaming(d)
	w.rules.PendingGrace = pick(d, shortGrace, shortGrace, plan.Forever)
	w.smallPages = w.seed%25 == 0
	if d.chance(0.08) {
		w.rules.Policy = plan.UpsertOnly
	}
	w.logf("policy %s, grace %s, markers %+v", w.rules.Policy, w.rules.PendingGrace, w.naming)
	w.addZones(d)
	w.addCluster("blue")
	if d.chance(0.25) {
		w.addCluster("green")
	}
	if !w.poseAsLarge(d, 0.25) {
		w.populate(d)
		return
	}
	if d.chance(0.5) {
		w.addOldAlias(d, w.clusters[0])
	}
	w.populate(d)
	for range d.IntN(5) {
		w.addStrayMarker(d, pick(d, w.clusters...))
	}
}

func (w markerWorld) addZones(d dice) {
	configs := []emulator.ZoneConfig{{ID: "PUBLIC", Name: "example.com"}}
	families := [][]endpoint.Name{
		{"www.example.com"},
		{"api.example.com", "x.api.example.com"},
		{"b.example.com", "a-b.example.com"},
		{"b.example.com", pick[endpoint.Name](d, "a-b.example.com", "cname-b.example.com", "aaaa-b.example.com")},
		{"*.example.com", wildcardStandIn + ".example.com"},
		{"example.com"},
		{endpoint.Name(strings.Repeat("l", pick(d, 58, 61, 63)) + ".example.com")},
	}
	d.Shuffle(len(families), func(i, j int) { families[i], families[j] = families[j], families[i] })
	families = families[:1+d.IntN(3)]
	if d.chance(0.15) {
		configs = append(configs, emulator.ZoneConfig{ID: "PRIVATE", Name: "example.com", Private: true})
	}
	if d.chance(0.15) {
		configs = append(configs, emulator.ZoneConfig{ID: "CHILD", Name: "sub.example.com", Private: d.chance(0.2)})
		families[0] = []endpoint.Name{"sub.example.com", "x.sub.example.com"}
	}
	w.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(families...))))
	for _, config := range configs {
		w.addZone(config)
	}
	if child := configs[len(configs)-1]; child.ID == "CHILD" && !child.Private {
		if err := w.zones[0].Seed("sub.example.com NS 300 ns.example.net."); err != nil {
			w.failf("cannot delegate the child zone: %v", err)
		}
		w.reload(w.zones[0], nil)
	}
}

func (w markerWorld) step(d dice) { w.commonStep(d) }

func (w markerWorld) newObject(d dice, c *cluster) object {
	o := object{
		kind: pick(d, "service", "service", "ingress"), namespace: pick(d, "default", "default", "default", "team"), name: c.nextName(),
		condition: healthy, hosts: c.randomHosts(d), target: randomTarget(d), ttl: pick[int64](d, 0, 0, 60),
	}
	if d.chance(0.15) || slices.ContainsFunc(c.objects, func(o object) bool { return o.setID != "" }) && d.chance(0.6) {
		o = c.reweighted(d, o)
	}
	if len(c.zones) > 1 && d.chance(0.25) {
		o.zoneType = pick(d, endpoint.PublicZone, endpoint.PrivateZone)
	}
	return o
}

func (c *cluster) randomHosts(d dice) []endpoint.Name {
	hosts := []endpoint.Name{pick(d, c.names...)}
	if other := pick(d, c.names...); other != hosts[0] && d.chance(0.3) {
		hosts = append(hosts, other)
	}
	return hosts
}

// reweighted drops the TTL, which weighted siblings have to share.
func (c *cluster) reweighted(d dice, o object) object {
	o.setID, o.weight, o.ttl = pick(d, c.owner, c.owner, "canary"), pick[int64](d, 0, 10, 10, 90), 0
	return o
}

func (w markerWorld) edited(d dice, c *cluster, o object) object {
	if o.condition != healthy && d.chance(0.5) {
		o.condition = healthy
	}
	switch n := d.IntN(100); {
	case n < 38:
		o.target = randomTarget(d)
	case n < 54:
		o.hosts = c.randomHosts(d)
	case n < 84:
		o.condition = pick(d, blank, blank, blank, nameless, invalid, invalid, flawed, paused)
	case n < 88:
		o.condition, o.hosts = flawed, c.randomHosts(d)
	case n < 93:
		o = c.reweighted(d, o)
	default:
		o.setID, o.ttl = "", pick[int64](d, 0, 60, 120)
	}
	return o
}
