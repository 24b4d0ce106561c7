package simulation

import (
	"slices"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// retains reports whether a marker of the owner's at the name has the label retain.
func (c *content) retains(owner string, name endpoint.Name) bool {
	return slices.ContainsFunc(c.entries(name), func(e entry) bool { return e.owner == owner && e.retain })
}

// retainedNames returns the names that no object asks for, and that their markers keep.
func (c *cluster) retainedNames() []endpoint.Name {
	truth := c.past[len(c.past)-1]
	return slices.DeleteFunc(slices.Clone(c.names), func(name endpoint.Name) bool {
		return truth.speaksFor(name) || !c.state[0].retains(c.owner, name)
	})
}

// checkRetained makes sure that a retained name goes only after a release that names it, and that the label
// goes only for an object that does not ask for it. The cluster has one zone, and one object for each name.
func (c *commit) checkRetained() {
	for _, name := range c.changedNames() {
		if !c.before[0].retains(c.owner, name) || c.after[0].retains(c.owner, name) || c.handEdited[name] {
			continue
		}
		if len(c.after[0].named[name]) == 0 {
			c.checkRetainedDelete(name)
		} else if c.byAnyView(func(v *view) string { return v.asksToRetain(name) }) != "" {
			c.failf("retain: %s took the label off %s, although its object asks for it", c.owner, name)
		}
	}
}

func (v *view) asksToRetain(name endpoint.Name) string {
	if o, _ := v.objectAt(name); o.speaks() && !o.retain {
		return ""
	}
	return "no object asks for it without the annotation"
}

func (c *commit) checkRetainedDelete(name endpoint.Name) {
	var lastWanted time.Time
	for _, v := range c.rememberedViews() {
		if v.speaksFor(name) && c.plannedInFull(v) {
			lastWanted = v.at
		}
	}
	released := slices.ContainsFunc(c.releases, func(r *release) bool { return r.named && r.mayReach(name, lastWanted) })
	// To undo the creation of a name is to ask for its delete by name too.
	undone := c.restoredSince(name, lastWanted) && slices.ContainsFunc(c.pins, func(p *pin) bool {
		return p.name == name && !slices.ContainsFunc(p.edits, func(edit endpoint.RecordChange) bool { return edit.New != nil })
	})
	if !released && !undone {
		c.failf("retain: %s deleted %s, which is retained and has not been released by name", c.owner, name)
	}
	c.tally["retained names deleted after a release"]++
}

// unlabelled says which published name has not the label that its object asks for, or returns "".
func (c *cluster) unlabelled() string {
	for _, o := range c.objects {
		for _, e := range c.state[0].entries(o.hosts[0]) {
			if o.speaks() && e.owner == c.owner && e.retain != o.retain {
				return "the marker of " + e.String() + " does not say whether its object is to be retained"
			}
		}
	}
	return ""
}
