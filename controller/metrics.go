package controller

import (
	"github.com/prometheus/client_golang/prometheus"
)

// counters are the metrics that events move. The others are worked out for each scrape, in gauges.go.
type counters struct {
	all                          []prometheus.Collector
	passes, changes              *prometheus.CounterVec
	duration                     prometheus.Histogram
	noOps, unsafeWrites          prometheus.Counter
	planMismatches               prometheus.Counter
	lastReconcile                prometheus.Gauge
	registryErrors, sourceErrors counterPair
}

// counterPair counts under external-dns's name and under the unprefixed one of its older releases.
type counterPair [2]prometheus.Counter

func (p counterPair) Inc() {
	p[0].Inc()
	p[1].Inc()
}

func newCounters() *counters {
	c := &counters{}
	c.passes = c.counter("zonekeel_passes_total", "Passes, by whether a source, a listing or a write was failing.", "result")
	c.passes.WithLabelValues("success")
	c.passes.WithLabelValues("failure")
	c.changes = c.counter("zonekeel_changes_total", "Names written. The action mark changes only markers.",
		"zone", "zone_id", "action")
	c.noOps = c.counter("external_dns_controller_no_op_runs_total", "Passes that planned no change.").WithLabelValues()
	c.unsafeWrites = c.counter("zonekeel_unsafe_writes_total",
		"Writes that the last check refused. Each is a bug in zonekeel.").WithLabelValues()
	c.planMismatches = c.counter("zonekeel_plan_mismatches_total",
		"Full plans that differed from the plan of the changed names, and were used instead. Each is a bug in zonekeel.").WithLabelValues()
	c.registryErrors = c.pair("registry_errors_total",
		"Passes with a failed listing, and writes that failed or in which a name was refused.")
	c.sourceErrors = c.pair("source_errors_total", "Passes in which a source could not be read.")
	c.duration = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "zonekeel_pass_duration_seconds", Help: "Time from the start of a pass to the end of its writes.",
		Buckets: prometheus.ExponentialBuckets(0.005, 3, 10),
	})
	c.lastReconcile = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "external_dns_controller_last_reconcile_timestamp_seconds", Help: "When the latest pass began.",
	})
	c.all = append(c.all, c.duration, c.lastReconcile)
	return c
}

func (c *counters) counter(name, help string, labels ...string) *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	c.all = append(c.all, counter)
	return counter
}

func (c *counters) pair(name, help string) counterPair {
	return counterPair{
		c.counter("external_dns_"+name, help).WithLabelValues(),
		c.counter(name, "The same as external_dns_"+name+".").WithLabelValues(),
	}
}

func (c *counters) countPass(p Pass, sourceFailed, listingFailed bool) {
	result := "success"
	if p.Err != nil {
		result = "failure"
	} else if p.Changes == 0 {
		c.noOps.Inc()
	}
	c.passes.WithLabelValues(result).Inc()
	c.duration.Observe(p.Duration.Seconds())
	if sourceFailed {
		c.sourceErrors.Inc()
	}
	if listingFailed {
		c.registryErrors.Inc()
	}
}

// Collector returns the controller's metrics.
func (c *Controller) Collector() prometheus.Collector { return collector{c} }

type collector struct{ controller *Controller }

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, counter := range c.controller.counters.all {
		counter.Describe(out)
	}
	for _, desc := range gaugesOf(&scrape{}).descs {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, counter := range c.controller.counters.all {
		counter.Collect(out)
	}
	for _, metric := range gaugesOf(c.controller.scrape()).values {
		out <- metric
	}
}
