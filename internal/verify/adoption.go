package verify

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
)

func (c *Checker) mayAdopt(name endpoint.Name) bool {
	return len(c.facts.Claims[name]) > 0 && matchesAny(name, c.facts.Permissions.Adopt)
}

// mayAdoptAsItIs reports whether the edit leaves a record as it is, at a name where such records may
// be adopted, and whether claims ask for everything that the record points at.
func (c *Checker) mayAdoptAsItIs(edit endpoint.Edit) bool {
	set := edit.Old
	if set == nil || !set.Equal(edit.New) || !matchesAny(set.Name, c.facts.Permissions.AdoptMatching) {
		return false
	}
	claimedType := set.Type
	targets := set.Values
	if set.Alias != nil {
		claimedType = endpoint.CNAME
		targets = []string{string(set.Alias.Target)}
	}
	asked := map[string]bool{}
	for _, claim := range c.facts.Claims[set.Name] {
		if claim.Type != claimedType || claim.Routing.ID() != set.Routing.ID() {
			continue
		}
		for _, target := range claim.Targets {
			asked[endpoint.Meaning(claimedType, target)] = true
		}
	}
	return !slices.ContainsFunc(targets, func(target string) bool { return !asked[endpoint.Meaning(claimedType, target)] })
}

// isAccelerators reports whether the marker is that of this cluster's accelerator controller.
func (c *Checker) isAccelerators(m *endpoint.Marker) bool {
	return m.Owner == endpoint.AcceleratorOwner(c.facts.Permissions.ClusterName)
}

func matchesAny(name endpoint.Name, patterns []endpoint.Name) bool {
	return slices.ContainsFunc(patterns, func(pattern endpoint.Name) bool {
		return pattern == name || pattern.IsWildcard() && name.Below(pattern.Parent())
	})
}
