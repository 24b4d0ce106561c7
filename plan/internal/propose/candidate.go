package propose

import (
	"maps"
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/ownership"
	"github.com/zonekeel/zonekeel/internal/recordset"
	"github.com/zonekeel/zonekeel/plan/internal/verdict"
)

// Candidate is what one claim, or one pool of claims, would put at a name under one set identifier:
// either its address records, or its record of one other type.
type Candidate struct {
	// Members are its claims. The first is the lead.
	Members []*endpoint.Endpoint
	Sets    []Set
	// Refusal says why the candidate does not get all that it asks for.
	Refusal verdict.Reason

	// resources are those of the members, if there are more than a few.
	resources map[string]bool
}

// Set is one record set of a candidate. It has no TTL yet.
type Set struct {
	endpoint.RecordSet
	// Lead is the member that supplies all but the values.
	Lead *endpoint.Endpoint
	// Old is the record with the same type and set identifier, or nil.
	Old *ownership.Record
}

// Lead returns the first member.
func (c *Candidate) Lead() *endpoint.Endpoint { return c.Members[0] }

// Origin returns the object of the first member.
func (c *Candidate) Origin() *endpoint.Origin { return c.Members[0].Origin }

// Taker returns the first object with a take-from annotation, or else the lead's. It takes a name for the whole pool.
func (c *Candidate) Taker() *endpoint.Origin {
	for _, e := range c.Members {
		if e.Origin.TakeFrom != "" {
			return e.Origin
		}
	}
	return c.Origin()
}

// ID returns the set identifier.
func (c *Candidate) ID() string { return c.Members[0].Routing.ID() }

// Clone returns a copy that members can join without changing c. Its Sets are those of c, so they
// may be replaced but not modified.
func (c *Candidate) Clone() Candidate {
	return Candidate{Members: slices.Clip(c.Members), Sets: c.Sets, Refusal: c.Refusal, resources: maps.Clone(c.resources)}
}

// fewMembers is the size up to which a search of the members is quicker than an index.
const fewMembers = 8

// Join adds members.
func (c *Candidate) Join(members ...*endpoint.Endpoint) {
	c.Members = append(c.Members, members...)
	if len(c.Members) <= fewMembers {
		return
	}
	if c.resources == nil {
		c.resources = map[string]bool{}
		members = c.Members
	}
	for _, e := range members {
		c.resources[e.Origin.Resource] = true
	}
}

// Includes reports whether the resource is that of a member.
func (c *Candidate) Includes(resource string) bool {
	if c.resources != nil {
		return c.resources[resource]
	}
	return slices.ContainsFunc(c.Members, func(e *endpoint.Endpoint) bool { return e.Origin.Resource == resource })
}

// Member returns the member with that resource, or else the fallback. A member that yields is
// never preferred to a fallback that does not.
func (c *Candidate) Member(resource string, fallback *endpoint.Endpoint) *endpoint.Endpoint {
	for _, e := range c.Members {
		if e.Origin.Resource == resource && (!e.Yields || fallback.Yields) {
			return e
		}
	}
	return fallback
}

// Has reports whether one of the record sets matches.
func (c *Candidate) Has(matches func(*Set) bool) bool {
	for i := range c.Sets {
		if matches(&c.Sets[i]) {
			return true
		}
	}
	return false
}

// HasType reports whether one of the record sets has the type.
func (c *Candidate) HasType(t endpoint.Type) bool {
	return c.Has(func(s *Set) bool { return s.Type == t })
}

// Clashes reports whether a zone cannot hold the record set beside the candidate's.
func (c *Candidate) Clashes(set *endpoint.RecordSet) bool {
	return c.Has(func(s *Set) bool { return recordset.Clash(&s.RecordSet, set) })
}

// Answers reports whether the candidate answers the same question as records of the type.
func (c *Candidate) Answers(t endpoint.Type) bool { return recordset.SameQuestion(c.Lead().Type, t) }
