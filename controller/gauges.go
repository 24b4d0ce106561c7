package controller

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zonekeel/zonekeel/endpoint"
)

// gauges are the descriptions of the gauges, and their values in one scrape.
type gauges struct {
	descs  []*prometheus.Desc
	values []prometheus.Metric
}

func gaugesOf(s *scrape) *gauges {
	g := &gauges{}
	g.addOurs(s)
	g.addCompatible(s)
	return g
}

func (g *gauges) addOurs(s *scrape) {
	names := g.labelled("zonekeel_names", "Claims on a name in a zone, by verdict.", "verdict")
	for _, outcome := range endpoint.Outcomes() {
		names(float64(s.outcomes[outcome]), string(outcome))
	}

	perZone := func(name, help string, value func(z scrapedZone) float64) {
		set := g.labelled(name, help, "zone", "zone_id")
		for _, z := range s.zones {
			if z.state != nil {
				set(value(z), string(z.Name), z.ID)
			}
		}
	}
	// What the stored state says of a zone is known before the zone has been read.
	storedPerZone := func(name, help string, value func(z scrapedZone) float64) {
		set := g.labelled(name, help, "zone", "zone_id")
		for _, z := range s.zones {
			if count := value(z); z.state != nil || count > 0 {
				set(count, string(z.Name), z.ID)
			}
		}
	}
	perZone("zonekeel_withheld_deletes", "Names that --policy=sync would delete.",
		func(z scrapedZone) float64 { return float64(z.plan.Withheld) })
	storedPerZone("zonekeel_held_deletes", "Names whose deletes wait for zonekeel release.",
		func(z scrapedZone) float64 { return float64(z.held) })
	storedPerZone("zonekeel_second_writer_names", "Held names that came back after they were deleted.",
		func(z scrapedZone) float64 { return float64(len(z.history.Returned())) })
	storedPerZone("zonekeel_retained_names", "Names that zonekeel.io/retain keeps although no object asks for them.",
		func(z scrapedZone) float64 { return float64(len(z.history.Retained())) })
	storedPerZone("zonekeel_pinned_names", "Names that have been restored, and do not follow their claims.",
		func(z scrapedZone) float64 { return float64(len(z.history.Pinned())) })
	perZone("zonekeel_contested_names", "Names whose change waits because something keeps undoing it.",
		func(z scrapedZone) float64 { return float64(len(z.setbacks.undone)) })
	perZone("zonekeel_zone_record_sets", "Record sets in the zone, markers included.",
		func(z scrapedZone) float64 { return float64(z.Sets) })
	perZone("zonekeel_zone_data_age_seconds", "Time since the least recently read page of the zone was read.",
		func(z scrapedZone) float64 { return age(z.Oldest) })

	g.single("zonekeel_oldest_kept_record_age_seconds",
		"For how long the oldest record that no object vouches for has been kept.", age(s.keptSince))
	g.bySource("zonekeel_source_outages", "Watches that are unsynced, broken or forbidden, and missing CRDs.", "source", s.outages)
	g.single("zonekeel_source_view_age_seconds",
		"Time since the view of the cluster was last shown to be current, or since the start.", age(s.provenAt))
	g.single("zonekeel_frozen", "1 while zonekeel freeze or --freeze stops all writes.", oneIf(s.frozen))
	g.single("zonekeel_state_stored", "0 if holds, the freeze and the journal are kept only in memory.", oneIf(s.store.notStored == nil))
	g.single("zonekeel_state_failing", "1 while deletes are held because the stored state cannot be read or written.",
		oneIf(s.leading && s.store.err != nil))
	g.single("zonekeel_leader", "1 on the pod that makes passes, 0 on a standby.", oneIf(s.leading))
}

// addCompatible adds the gauges that dashboards and alerts for external-dns expect.
func (g *gauges) addCompatible(s *scrape) {
	g.single("external_dns_controller_last_sync_timestamp_seconds",
		"When the latest pass ended that left every zone as planned, refused names aside.", unixSeconds(s.lastSync))
	g.single("external_dns_controller_consecutive_soft_errors", "Passes that failed in a row.", float64(s.failedPasses))
	g.single("external_dns_registry_endpoints_total", "Record sets in the zones, whoever owns them, less markers.", total(s.listed))
	g.single("external_dns_source_endpoints_total", "Records that objects ask for, before aliases and filters.", total(s.claimed))
	g.bySource("external_dns_source_invalid_endpoints", "Invalid verdicts, by source.", "source_type", s.invalid)
	blocked := g.labelled("external_dns_registry_skipped_records_owner_mismatch_per_sync",
		"Claims that another owner's marker blocks.", "record_type", "owner", "foreign_owner", "domain")
	for key, n := range s.blocked {
		blocked(float64(n), lower(key.recordType), s.owner, key.owner, string(key.domain))
	}
	g.byType("external_dns_registry", "Record sets in the zones", s.listed)
	g.byType("external_dns_source", "Records that objects ask for", s.claimed)
	g.byType("external_dns_controller_verified", "Records that objects ask for and that are published", s.verified)
}

// labelled describes a gauge, and returns the function that adds its value for one set of labels.
func (g *gauges) labelled(name, help string, labelNames ...string) func(value float64, labels ...string) {
	desc := prometheus.NewDesc(name, help, labelNames, nil)
	g.descs = append(g.descs, desc)
	return func(value float64, labels ...string) {
		for i, label := range labels {
			labels[i] = strings.ToValidUTF8(label, "?") // An owner id is whatever a TXT record says.
		}
		g.values = append(g.values, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
	}
}

func (g *gauges) single(name, help string, value float64) { g.labelled(name, help)(value) }

func (g *gauges) bySource(name, help, label string, counts map[string]int) {
	set := g.labelled(name, help, label)
	for source, n := range counts {
		set(float64(n), source)
	}
}

// byType adds a gauge with a label for the type, and the two that stood for it up to external-dns v0.17.
func (g *gauges) byType(prefix, help string, counts map[endpoint.Type]int) {
	set := g.labelled(prefix+"_records", help+", by type.", "record_type")
	for _, t := range endpoint.Types() {
		set(float64(counts[t]), lower(t))
	}
	g.single(prefix+"_a_records", help+", of type A.", float64(counts[endpoint.A]))
	g.single(prefix+"_aaaa_records", help+", of type AAAA.", float64(counts[endpoint.AAAA]))
}

func lower(t endpoint.Type) string { return strings.ToLower(string(t)) }

func total(counts map[endpoint.Type]int) float64 {
	sum := 0
	for _, n := range counts {
		sum += n
	}
	return float64(sum)
}

func age(since time.Time) float64 {
	if since.IsZero() {
		return 0
	}
	return time.Since(since).Seconds()
}

func unixSeconds(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
