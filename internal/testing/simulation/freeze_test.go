package simulation

import (
	"context"
	"time"
)

// freeze is what the operator of one cluster knows about its freeze.
type freeze struct {
	// promised says that a freeze was acknowledged as stored, and that nobody has tried to end it since.
	promised bool
	// possible says that a freeze was ordered, and that no end of it has been acknowledged since.
	possible bool
	// ordering says that an order awaits its answer.
	ordering bool
}

// command is an operator who asks the current process for something, and may run out of patience.
// ask runs without the world's lock, and the function that it returns with it.
func (c *cluster) command(d dice, ask func(ctx context.Context) (answered func())) {
	patience := time.Minute
	if !c.calm && d.chance(0.2) {
		patience = d.upTo(2 * time.Second)
	}
	c.running.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		c.locked(ask(ctx))
	})
}

func (c *cluster) toggleFreeze(d dice) {
	if c.freeze.possible {
		c.orderUnfreeze(d)
	} else {
		c.orderFreeze(d)
	}
}

// orderFreeze also changes an object, so that there is something to write.
func (c *cluster) orderFreeze(d dice) {
	if c.freeze.ordering {
		return
	}
	p := c.process
	c.logf("an operator freezes %s", c.owner)
	c.freeze.ordering = true
	c.freeze.possible = true
	c.command(d, func(ctx context.Context) func() {
		err := p.controller.FreezeFor(ctx, "an incident")
		return func() {
			c.logf("the freeze of %s is answered: %v", c.owner, err)
			c.freeze.ordering = false
			p.frozen = true
			if err == nil && c.store != nil {
				c.freeze.promised = true
				c.tally["freezes acknowledged"]++
			}
		}
	})
	c.changeObject(d)
}

func (c *cluster) orderUnfreeze(d dice) {
	if c.freeze.ordering {
		return
	}
	p := c.process
	c.logf("an operator unfreezes %s", c.owner)
	c.freeze.ordering = true
	c.freeze.promised = false
	p.frozen = false
	c.command(d, func(ctx context.Context) func() {
		err := p.controller.Resume(ctx)
		return func() {
			c.logf("the unfreeze of %s is answered: %v", c.owner, err)
			c.freeze.ordering = false
			c.freeze.possible = err != nil
			c.lastFrozen = time.Now()
		}
	})
}

// thaw gives the order to unfreeze until it is acknowledged.
func (c *cluster) thaw() {
	if c.freeze.possible && !c.over {
		c.orderUnfreeze(c.dice)
		c.later(5*time.Second, c.thaw)
	}
}

// checkNotFrozen judges a write that is about to leave. A process cannot know of a freeze that it
// has failed to read, and the manual has its creates and updates go on.
func (p *process) checkNotFrozen() {
	switch {
	case p.dead:
	case p.frozen:
		p.failf("freeze: %s sent a write although it has been frozen", p.owner)
	case p.freeze.promised && !p.gaveUpOn(freezeDocument):
		p.failf("freeze: %s sent a write although an earlier process acknowledged a freeze", p.owner)
	}
}
