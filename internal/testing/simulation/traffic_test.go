package simulation

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
)

// former is an owner id that cluster blue may have had before.
const former = "former"

// theme is a feature that a seed leans towards. Each seed has a few, so that they meet.
type theme string

const (
	aliases    theme = "aliases"
	handovers  theme = "handovers"
	adoption   theme = "adoption"
	priorities theme = "priorities"
	otherTypes theme = "other types"
	twins      theme = "twins"
	routing    theme = "routing"
	namespaces theme = "namespaces"
	undoing    theme = "undoing"
)

// trafficWorld is about where a name's traffic goes. It has adoption, handovers, priorities,
// weighted and failover records, same-zone aliases, twin zones and types other than addresses.
// Its markers can be read in only one way, so the owner and the holder of a record are never in doubt.
type trafficWorld struct {
	*world
	themes []theme
	// dataType is the type, other than addresses, that objects ask for.
	dataType endpoint.Type
}

func newTrafficWorld(w *world) *trafficWorld { return &trafficWorld{world: w} }

func (w *trafficWorld) has(t theme) bool { return slices.Contains(w.themes, t) }

// leans is a chance that is p with the theme, and small without.
func (w *trafficWorld) leans(d dice, t theme, p float64) bool {
	return w.has(t) && d.chance(p) || d.chance(0.02)
}

func (w *trafficWorld) setUp(d dice) {
	for range 1 + d.IntN(3) {
		w.themes = append(w.themes, pick(d, aliases, aliases, handovers, handovers, adoption, priorities, otherTypes, twins, routing))
	}
	if w.has(handovers) && d.chance(0.5) {
		w.themes = append(w.themes, routing)
	}
	for _, t := range []theme{namespaces, undoing} {
		if d.chance(0.15) {
			w.themes = append(w.themes, t)
		}
	}
	w.rules.NoCrossNamespacePools = w.has(namespaces)
	w.dataType = pick(d, slices.Sorted(maps.Keys(dataValues))...)
	w.rules.Types = endpoint.Types()
	w.naming.prefix = pick(d, "", "", "txt.")
	w.names = []endpoint.Name{"www.shop.example.com", "api.shop.example.com", "cdn.shop.example.com"}
	if !w.has(aliases) {
		w.names = w.names[:1+d.IntN(2)]
	} else if d.chance(0.5) {
		w.names = w.names[:2]
	}
	w.logf("themes %v, markers %+v", w.themes, w.naming)
	w.addZones(d)
	w.addClusters(d)
	w.poseAsLarge(d, 0.25)
	w.populate(d)
}

func (w *trafficWorld) addZones(d dice) {
	w.addZone(emulator.ZoneConfig{ID: "MAIN", Name: "shop.example.com"})
	if w.leans(d, twins, 1) {
		w.addZone(pick(d,
			emulator.ZoneConfig{ID: "TWIN", Name: "shop.example.com", Private: true},
			emulator.ZoneConfig{ID: "TWIN", Name: "shop.example.com"},
			emulator.ZoneConfig{ID: "TWIN", Name: "example.com", Private: true},
		))
	}
}

func (w *trafficWorld) addClusters(d dice) {
	blue := w.addCluster("blue")
	if w.leans(d, handovers, 0.4) {
		blue.ownership.MigrateFrom = former
	}
	if w.leans(d, handovers, 0.9) {
		blue.ownership.AllowTakeFrom = []string{"green", stranger}
	}
	if w.leans(d, adoption, 1) {
		patterns := []endpoint.Name{pick(d, "*.example.com", w.names[0])}
		if d.chance(0.6) {
			blue.ownership.Adopt = patterns
		} else {
			blue.ownership.AdoptMatching = patterns
		}
	}
	if w.leans(d, handovers, 0.7) || d.chance(0.1) {
		green := w.addCluster("green")
		if d.chance(0.8) {
			green.ownership.AllowTakeFrom = []string{"blue"}
		}
	}
	for _, c := range w.clusters {
		w.logf("%s runs with %+v", c.owner, c.ownership)
	}
}

func (w *trafficWorld) populate(d dice) {
	if w.has(aliases) && d.chance(0.15) {
		w.inheritLoop()
	}
	for range d.IntN(2) {
		w.addRecord(d)
	}
	if w.has(adoption) || w.has(twins) || w.has(handovers) && len(w.clusters) == 1 {
		w.addRecord(d)
	}
	for _, c := range w.clusters {
		for range 1 + d.IntN(len(w.names)+2) {
			o := w.newObject(d, c)
			c.objects = append(c.objects, o)
			w.logf("%s has %s", c.owner, o)
			if len(c.ownership.AdoptMatching) > 0 && d.chance(0.6) {
				w.publishByHand(d, o, "")
			}
		}
	}
}

func (w *trafficWorld) newObject(d dice, c *cluster) object {
	o := object{
		kind: pick(d, "service", "service", "ingress"), namespace: pick(d, "default", "default", "default", "team"), name: c.nextName(),
		condition: healthy, hosts: []endpoint.Name{pick(d, w.names...)}, namedProblems: true,
	}
	if w.leans(d, otherTypes, 0.7) {
		o.kind = "crd"
	}
	if w.has(namespaces) {
		o.namespace = pick(d, "default", "team")
		o.keptApart = true
	}
	o.target = w.randomTarget(d, o)
	if w.leans(d, routing, 0.7) {
		o = w.rerouted(d, c.owner, o)
	}
	if w.leans(d, priorities, 0.6) {
		o.priority = d.IntN(3)
	}
	if w.leans(d, handovers, 0.4) {
		o.takeFrom = w.rivalOf(d, c)
	}
	if len(w.zones) > 1 && d.chance(0.25) {
		o = w.narrowed(d, o)
	}
	return o
}

func (w *trafficWorld) randomTarget(d dice, o object) target {
	other := pick(d, w.names...)
	switch {
	case o.kind == "crd" && d.chance(0.85):
		return target{dataType: w.dataType, data: pick(d, dataValues[w.dataType]...)}
	case other != o.hosts[0] && w.leans(d, aliases, 0.7):
		return target{host: string(other), inZone: true}
	case w.leans(d, twins, 0.25):
		return target{host: cloudFront}
	case w.leans(d, aliases, 0.2):
		return target{host: "origin.example.net"}
	default:
		return randomTarget(d)
	}
}

// rerouted gives the object a weight or a failover role. A seed mostly keeps to one of the two.
func (w *trafficWorld) rerouted(d dice, owner string, o object) object {
	o.setID, o.weight, o.role = pick(d, owner, owner, "canary"), 0, ""
	if failover := w.seed%3 == 0; failover != d.chance(0.1) {
		o.role = pick(d, "PRIMARY", "SECONDARY")
	} else {
		o.weight = pick[int64](d, 0, 0, 10, 90)
	}
	return o
}

func (w *trafficWorld) narrowed(d dice, o object) object {
	o.zoneType, o.zoneID = "", ""
	switch d.IntN(3) {
	case 0:
		o.zoneID = pick(d, w.zones...).ID()
	case 1:
		o.zoneType = pick(d, endpoint.PublicZone, endpoint.PrivateZone)
	}
	return o
}

func (w *trafficWorld) rivalOf(d dice, c *cluster) string {
	switch {
	case c.owner == "green":
		return "blue"
	case len(w.clusters) > 1 && d.chance(0.85):
		return "green"
	default:
		return stranger
	}
}

func (w *trafficWorld) edited(d dice, c *cluster, o object) object {
	if o.condition != healthy && d.chance(0.5) {
		o.condition = healthy
	}
	switch {
	case w.leans(d, handovers, 0.4):
		if o.takeFrom == "" {
			o.takeFrom = w.rivalOf(d, c)
		} else {
			o.takeFrom = ""
		}
	case w.leans(d, priorities, 0.4):
		o.priority = d.IntN(4)
	case w.leans(d, routing, 0.3):
		o = w.rerouted(d, c.owner, o)
	case o.setID != "" && d.chance(0.15):
		o.setID = ""
	case len(w.zones) > 1 && d.chance(0.15):
		o = w.narrowed(d, o)
	case o.kind == "crd" && d.chance(0.35):
		o.condition = pick(d, invalid, invalid, invalid, paused)
	case o.kind != "crd" && d.chance(0.2):
		o.condition = pick(d, blank, blank, invalid, paused)
	case d.chance(0.1):
		o.hosts = []endpoint.Name{pick(d, w.names...)}
		o.target = w.randomTarget(d, o)
	default:
		o.target = w.randomTarget(d, o)
	}
	return o
}

// editByHand adds, changes or drops a record, always together with its marker.
func (w *trafficWorld) editByHand(d dice) {
	w.tally["hand edits"]++
	z := pick(d, w.state...)
	entries := z.entries(pick(d, w.names...))
	if len(entries) == 0 || d.chance(0.5) {
		w.addRecord(d)
		return
	}
	e := pick(d, entries...)
	if set := *e.RecordSet; set.Type == endpoint.A && set.Alias == nil && d.chance(0.5) {
		set.Values = []string{"198.51.100.1"}
		w.put(z.Zone, set)
		return
	}
	w.noteLosses(z, e.Name, nil)
	w.drop(z.Zone, e.RecordSet)
	for _, m := range z.markersOf(e.RecordSet) {
		w.drop(z.Zone, m.set)
	}
}

// addRecord publishes what an object might ask for, with no owner or with one that has no controller.
func (w *trafficWorld) addRecord(d dice) {
	owner := pick(d, "", "", stranger)
	if w.leans(d, handovers, 0.7) {
		owner = pick(d, former, stranger)
	}
	o := object{name: "o1", kind: "service", namespace: "default", hosts: []endpoint.Name{pick(d, w.names...)}}
	if w.leans(d, otherTypes, 0.5) {
		o.kind = "crd"
	}
	o.target = w.randomTarget(d, o)
	if w.leans(d, routing, 0.6) {
		o = w.rerouted(d, pick(d, "blue", "other"), o)
	}
	w.publishByHand(d, o, owner)
}

func (w *trafficWorld) publishByHand(d dice, o object, owner string) {
	z := pick(d, w.state...)
	for _, r := range o.recordsIn(z, o.hosts[0]) {
		if z.find(&r) == nil && (!z.isInnerAlias(&r) || z.has(r.Alias.Target, r.Type) && z.loop(&r) == nil) {
			w.putOwned(z.Zone, r, label{owner: owner, resource: o.resource()})
		}
	}
}

// inheritLoop gives blue two aliases that point at each other, and that no object holds.
func (w *trafficWorld) inheritLoop() {
	w.tally["alias loops inherited"]++
	for i, name := range w.names[:2] {
		o := object{target: target{host: string(w.names[1-i]), inZone: true}}
		w.putOwned(w.zones[0], o.recordsIn(w.state[0], name)[0], label{owner: "blue", resource: "service/default/gone"})
	}
}

// putOwned adds a record and, if the label has an owner, its marker. It adds both or neither.
func (w *world) putOwned(z *emulator.Zone, r endpoint.RecordSet, l label) {
	sets := []endpoint.RecordSet{r}
	if l.owner != "" {
		sets = append(sets, w.markerFor(&r, l))
	}
	if z.Put(sets...) != nil {
		return
	}
	w.logf("a hand puts in %s: %s, owner %q", z.ID(), &r, l.owner)
	w.reload(z, nil)
	w.noteEdit(z.ID(), r.Name, nil)
}

func (w *world) markerFor(r *endpoint.RecordSet, l label) endpoint.RecordSet {
	return endpoint.RecordSet{Name: w.naming.markerName(r.Name, r.Type), Type: endpoint.TXT, TTL: 300, Values: []string{l.value()}, Routing: r.Routing}
}
