package controller

import (
	"slices"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/provider"
)

const (
	// One name takes usualRequests to read, and at worst about mostRequests.
	usualRequests = 5
	mostRequests  = 15
	// mostNamesAtOnce is how many names may be on their way at a time.
	mostNamesAtOnce = 50
	// The search among older claims may take one request for each pagesPerSearchRequest of the listing,
	// beside those for one name. It ends sooner after some names in a row that need no write: one for
	// each pagesPerMiss, and at most mostMisses.
	pagesPerSearchRequest = 4
	pagesPerMiss          = 25
	mostMisses            = 10
)

// picker chooses the names that are read ahead of a zone's listing: those of the objects that change
// during it, and of those that changed last before it. Nothing says how many changed while no
// controller ran, so the search goes back for as long as it finds names to write.
type picker struct {
	// changed and older are the claims that have not been picked, the most urgent last.
	changed, older []*endpoint.Endpoint
	// searched has the names of the older claims that are being tried.
	searched map[endpoint.Name]bool

	tried, hits, misses            int
	allowedMisses, allowedRequests int
}

func newPicker(older []*endpoint.Endpoint, pages int) picker {
	return picker{
		older:           older,
		searched:        map[endpoint.Name]bool{},
		allowedMisses:   min(max(pages/pagesPerMiss, 1), mostMisses),
		allowedRequests: mostRequests + pages/pagesPerSearchRequest,
	}
}

// noteChanged takes in the zone's new claims. If there are so many that the listing will end
// sooner than their reads would, they take the place of the older claims.
func (p *picker) noteChanged(added []*endpoint.Endpoint, zone provider.ZoneStatus, awaited int) {
	p.changed = append(p.changed, added...)
	if len(p.changed) > 1 && (len(p.changed)+awaited)*usualRequests > zone.PagesLeft {
		p.older = p.changed
		p.changed = nil
	}
}

// maySearch reports whether further older claims are to be tried now.
func (p *picker) maySearch(zone provider.ZoneStatus) bool {
	return len(p.searched) == 0 && len(p.older) > 0 && p.misses < p.allowedMisses && zone.DirectReads < p.allowedRequests
}

// next returns the names to read now, given how many are still on their way.
func (p *picker) next(zone provider.ZoneStatus, awaited int, wanted func(*endpoint.Endpoint) bool) []endpoint.Name {
	var names []endpoint.Name
	names, p.changed = takeNames(p.changed, mostNamesAtOnce-awaited, wanted)
	if awaited+len(names) > 0 || !p.maySearch(zone) {
		return names
	}
	requestsPerName := zone.DirectReads/max(p.tried, 1) + 1
	affordable := max((p.allowedRequests-zone.DirectReads)/requestsPerName, 1)
	names, p.older = takeNames(p.older, min(p.hits+1, affordable, mostNamesAtOnce), wanted)
	for _, name := range names {
		p.searched[name] = true
	}
	isFirst := p.tried == 0
	p.tried += len(names)
	if !isFirst {
		return names
	}
	// The oldest claim shows best whether our aliases carry the older marker. If so, a new alias gets that at once.
	if oldest := slices.IndexFunc(p.older, wanted); oldest >= 0 {
		names = append(names, p.older[oldest].Name)
	}
	return names
}

// takeNames takes up to some number of names from the end of a list, and returns them with the rest of the list.
func takeNames(claims []*endpoint.Endpoint, most int, wanted func(*endpoint.Endpoint) bool) ([]endpoint.Name, []*endpoint.Endpoint) {
	var names []endpoint.Name
	for len(claims) > 0 && len(names) < most {
		claim := claims[len(claims)-1]
		claims = claims[:len(claims)-1]
		if wanted(claim) && !slices.Contains(names, claim.Name) {
			names = append(names, claim.Name)
		}
	}
	return names, claims
}

// noteTried takes in the verdicts of the first plan that knows a name of the search. A name with none
// says nothing, since it may belong in another zone.
func (p *picker) noteTried(name endpoint.Name, verdicts []endpoint.Verdict) {
	delete(p.searched, name)
	switch {
	case slices.ContainsFunc(verdicts, func(v endpoint.Verdict) bool { return v.Outcome == endpoint.Pending }):
		p.hits++
		p.misses = 0
	case len(verdicts) > 0:
		p.misses++
	}
}
