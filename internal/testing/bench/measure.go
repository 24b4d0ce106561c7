package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
)

const (
	// samplingTime is how long a series of changes may have taken for another to begin.
	samplingTime = 2 * time.Minute
	// churnPause is the time between two changes under churn.
	churnPause = 200 * time.Millisecond
)

// newService returns a Service that the cluster does not have yet.
func (t *trial) newService(i int) service {
	return service{namespace: t.cluster.few[0].namespace, name: fmt.Sprintf("new%d", i)}
}

// add creates a Service, with no address, for the rest of the trial.
func (t *trial) add(ctx context.Context, s service) error {
	t.added = append(t.added, s.manifest())
	return t.cluster.create(ctx, "services", s.manifest())
}

// measureNew creates Services one at a time, and returns them.
func (t *trial) measureNew(ctx context.Context) ([]service, error) {
	services := make([]service, t.samples)
	for i := range services {
		services[i] = t.newService(i)
	}
	return t.measureAddresses(ctx, "New Service to Route 53", services, func(s service) error { return t.add(ctx, s) })
}

// measureMoves gives each Service another load balancer.
func (t *trial) measureMoves(ctx context.Context, services []service) error {
	moved := make([]service, len(services))
	for i, s := range services {
		moved[i] = s.moved()
	}
	_, err := t.measureAddresses(ctx, "New address to Route 53", moved, func(service) error { return nil })
	return err
}

// measureAddresses times each Service from the request that writes its status to the write in Route 53.
// It returns those for which there was time.
func (t *trial) measureAddresses(ctx context.Context, figure string, services []service, prepare func(service) error) ([]service, error) {
	if err := t.awaitRest(ctx); err != nil {
		return nil, err
	}
	var times []time.Duration
	var requests []int
	began := time.Now()
	for _, s := range services {
		if time.Since(began) > samplingTime {
			break
		}
		if err := t.awaitRest(ctx); err != nil {
			return nil, err
		}
		if err := prepare(s); err != nil {
			return nil, err
		}
		m, err := t.publish(ctx, s)
		if err != nil {
			return nil, err
		}
		times = append(times, m.took)
		requests = append(requests, m.requests)
	}
	t.record(figure, "%s", seconds(median(times)))
	t.recordDetail("requests for it", median(requests))
	return services[:len(times)], nil
}

// publish gives a Service its address, and waits for Route 53 to have that.
func (t *trial) publish(ctx context.Context, s service) (*milestone, error) {
	m := t.observer.expect(published(s))
	if err := t.cluster.setAddress(ctx, s); err != nil {
		return nil, err
	}
	return m, t.await(ctx, m, patience)
}

// measureChurn keeps moving a Service that is published. The figure counts only if the subject still follows it afterwards.
func (t *trial) measureChurn(ctx context.Context, s service) error {
	writesBefore := t.aws.Count(emulator.ChangeResourceRecordSets, emulator.Success)
	cpuBefore, err := t.cpuSeconds()
	if err != nil {
		return err
	}
	began := time.Now()
	for next := began; next.Sub(began) < t.churn; {
		s = s.moved()
		if err := t.cluster.setAddress(ctx, s); err != nil {
			return err
		}
		next = next.Add(churnPause)
		if err := t.sleep(ctx, time.Until(next)); err != nil {
			return err
		}
	}
	minutes := time.Since(began).Minutes()
	writes := t.aws.Count(emulator.ChangeResourceRecordSets, emulator.Success) - writesBefore
	cpu, err := t.cpuSeconds()
	if err != nil {
		return err
	}
	if _, err := t.publish(ctx, s.moved()); err != nil {
		return err
	}
	t.record("CPU a minute while one address changes five times a second", "%.2f s", (cpu-cpuBefore)/minutes)
	t.recordDetail("writes in that minute", int(math.Round(float64(writes)/minutes)))
	return nil
}

func (t *trial) measureIdle(ctx context.Context) error {
	if err := t.awaitRest(ctx); err != nil {
		return err
	}
	requestsBefore := t.observer.requestCount()
	cpuBefore, err := t.cpuSeconds()
	if err != nil {
		return err
	}
	if err := t.sleep(ctx, t.idle); err != nil {
		return err
	}
	requests := t.observer.requestCount()
	cpu, err := t.cpuSeconds()
	if err != nil {
		return err
	}
	t.record("Idle requests a minute", "%.0f", float64(requests-requestsBefore)/t.idle.Minutes())
	t.record("Idle CPU a minute", "%.2f s", (cpu-cpuBefore)/t.idle.Minutes())
	return nil
}
