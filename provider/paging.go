package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Paging says how a back end lists a zone.
type Paging struct {
	// PageSize is the number of record sets in a full page. Zero says that there are no pages:
	// [Reader.Records] returns the whole zone, in any order, whatever the query.
	PageSize int
	// ShortPage, unless it is zero, is a [Query.Limit] that is enough for one name and is answered sooner.
	ShortPage int
	// Orders compare two names by their place in the listing. If the order is not certain, there is
	// one for each possibility, and a page shows that a name is absent only if all of them agree.
	Orders []func(a, b endpoint.Name) int
}

// DefaultPaging returns the paging of a back end that states none. It is that of Route 53, the only
// service that such a back end can have been written for. AWS does not say whether "*" sorts as
// itself or as its escape, so there are two orders.
func DefaultPaging() Paging {
	compareEscaped := func(a, b endpoint.Name) int { return escape(a).Compare(escape(b)) }
	return Paging{
		PageSize:  300,
		ShortPage: 25,
		Orders:    []func(a, b endpoint.Name) int{endpoint.Name.Compare, compareEscaped},
	}
}

// describe returns what a back end states, or else the defaults.
func describe(p Provider) (*endpoint.Capabilities, Paging) {
	if d, ok := p.(Describer); ok {
		return d.Capabilities(), d.Paging()
	}
	return endpoint.DefaultCapabilities(), DefaultPaging()
}

// escape spells the unusual bytes of a name in octal. A backslash stays, because in a name it
// starts an escape that was never decoded.
func escape(name endpoint.Name) endpoint.Name {
	if !strings.ContainsFunc(string(name), needsEscape) {
		return name
	}
	var b strings.Builder
	for _, c := range []byte(name) {
		if !needsEscape(rune(c)) {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	return endpoint.Name(b.String())
}

func needsEscape(c rune) bool {
	isPlain := c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_' || c == '.' || c == '\\'
	return !isPlain
}

// order returns the order in which the memory keeps names: the first that the back end states, if any.
func (p Paging) order() func(a, b endpoint.Name) int {
	if len(p.Orders) == 0 {
		return endpoint.Name.Compare
	}
	return p.Orders[0]
}

// covers reports whether a listing of the range is sure to show the name if it exists.
func (p Paging) covers(r nameRange, name endpoint.Name) bool {
	if name == r.from || r == wholeZone {
		return true
	}
	for _, order := range p.Orders {
		if !r.contains(name, order) {
			return false
		}
	}
	return len(p.Orders) > 0
}

// nameRange is the names from one up to, but not including, the next. An empty from is the start of
// the zone, and an empty next is its end.
type nameRange struct{ from, next endpoint.Name }

var wholeZone nameRange

func (r nameRange) contains(name endpoint.Name, order func(a, b endpoint.Name) int) bool {
	if r.from != "" && order(name, r.from) < 0 {
		return false
	}
	return r.next == "" || order(name, r.next) < 0
}

// listing is all that a zone held in a range of names when it was read.
type listing struct {
	nameRange
	paging Paging
	sets   map[endpoint.Name][]endpoint.RecordSet
	names  []endpoint.Name // the keys of sets, in the memory's order
}

// covers reports whether the listing tells what the name holds.
func (l listing) covers(name endpoint.Name) bool {
	return l.sets[name] != nil || l.paging.covers(l.nameRange, name)
}

// mostPagesInListing ends a listing that makes no headway.
const mostPagesInListing = 200

// list reads pages until it has all of the name at which the query starts, which usually takes one.
// From a back end without pages it reads the whole zone.
func list(ctx context.Context, r Reader, paging Paging, zoneID string, query Query) (_ listing, requests int, _ error) {
	paged := paging.PageSize > 0
	if !paged {
		query = Query{Background: query.Background}
	}
	from := query.From.Name
	var sets []endpoint.RecordSet
	for requests < mostPagesInListing {
		requests++
		page, err := r.Records(ctx, zoneID, query)
		if err != nil {
			return listing{}, requests, err
		}
		sets = append(sets, page.Sets...)
		next := page.Next.Name
		if next == "" || paged && next != from {
			return newListing(nameRange{from, next}, paging, sets), requests, nil
		}
		query = Query{From: page.Next, Background: query.Background}
	}
	return listing{}, requests, errors.New("the listing does not advance")
}

func newListing(r nameRange, paging Paging, sets []endpoint.RecordSet) listing {
	l := listing{nameRange: r, paging: paging, sets: make(map[endpoint.Name][]endpoint.RecordSet, len(sets))}
	for _, set := range sets {
		if set.Name == r.next {
			continue // the rest of that name is on the next page
		}
		if l.sets[set.Name] == nil {
			l.names = append(l.names, set.Name)
		}
		l.sets[set.Name] = append(l.sets[set.Name], set)
	}
	slices.SortFunc(l.names, paging.order())
	return l
}
