package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
)

// bench is what all trials share.
type bench struct {
	options
	dir     string
	cluster *cluster
	results *table
	// starting is held by the one trial that is starting, of those that run together.
	starting sync.Mutex
}

// runAll goes on after a failed trial, since the others may have taken long.
func (b *bench) runAll(ctx context.Context, scenarios []scenario) error {
	var errs []error
	for _, trials := range b.schedule(scenarios) {
		if ctx.Err() != nil {
			return errors.Join(append(errs, context.Cause(ctx))...)
		}
		errs = append(errs, b.runTogether(ctx, trials))
	}
	return errors.Join(errs...)
}

// pairing is a trial that is yet to be made.
type pairing struct {
	scenario scenario
	subject  subject
}

// schedule returns the groups of trials that run together. Most have one trial.
func (b *bench) schedule(scenarios []scenario) [][]pairing {
	var groups [][]pairing
	lastWaits := false
	for _, scenario := range scenarios {
		for _, subject := range b.results.subjects {
			if !scenario.onlyWaits || !lastWaits {
				groups = append(groups, nil)
			}
			last := len(groups) - 1
			groups[last] = append(groups[last], pairing{scenario, subject})
			lastWaits = scenario.onlyWaits
		}
	}
	return groups
}

// runTogether adds the trials' figures to the table in their order, whichever ends first.
func (b *bench) runTogether(ctx context.Context, pairings []pairing) error {
	trials := make([]*trial, len(pairings))
	errs := make([]error, len(pairings))
	var running sync.WaitGroup
	for i, p := range pairings {
		log.Printf("%s: %s", p.scenario.name, p.subject.name)
		t := newTrial(b, p)
		trials[i] = t
		running.Go(func() {
			if err := t.finish(ctx, p.scenario.run(ctx, t)); err != nil {
				log.Printf("%s failed for %s: %v", p.scenario.name, p.subject.name, err)
				errs[i] = fmt.Errorf("scenario %s failed for %s", p.scenario.name, p.subject.name)
			}
		})
	}
	running.Wait()
	for _, t := range trials {
		for _, r := range t.readings {
			b.results.add(t.subject.name, r)
		}
	}
	return errors.Join(errs...)
}
