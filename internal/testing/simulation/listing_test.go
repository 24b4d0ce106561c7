package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/provider"
)

// A controller writes ahead of a zone's first listing only if the zone is large. Large zones would make
// every seed slow, so in some worlds a small zone poses as one: its record count is overstated, the pages
// of its first listing are slow, and until that has ended each read returns only a few record sets.

// overstatement is added to the record count of a zone that poses as large. It makes 100 pages.
const overstatement = 30_000

// firstListing is how far one process has come with one zone.
type firstListing struct {
	// reached has each name before which the process has had all of the zone. The empty name is the start.
	reached      map[endpoint.Name]bool
	began, ended time.Time
	// after is what the zones held when it ended.
	after state
	// over is closed then.
	over chan struct{}

	// These say how the zone is served while it poses as large.
	dice
	longestPause time.Duration
}

// poseAsLarge makes the zones of a share of the seeds pose as large, and reports whether it did.
// It also gives them some records of another owner, which no object asks for.
func (w *world) poseAsLarge(d dice, share float64) bool {
	w.posesAsLarge = d.chance(share)
	if !w.posesAsLarge {
		return false
	}
	w.logf("the zones pose as large")
	for _, z := range w.zones {
		for range d.IntN(4) {
			name := endpoint.Name(fmt.Sprintf("%c%s.%s", 'a'+d.IntN(26), filler, z.Name()))
			r := object{target: randomTarget(d)}.records(name)[0]
			w.putOwned(z, r, label{owner: stranger, resource: "service/default/theirs"})
		}
	}
	return true
}

func (p *process) firstListing(zone string) *firstListing {
	if p.firstListings[zone] == nil {
		d := newDice(p.laneSeed, uint64(len(p.lives))<<32+checksum(zone))
		p.firstListings[zone] = &firstListing{
			reached:      map[endpoint.Name]bool{"": true},
			over:         make(chan struct{}),
			dice:         d,
			longestPause: pick(d, 500*time.Millisecond, 5*time.Second, 30*time.Second, time.Minute),
		}
	}
	return p.firstListings[zone]
}

// hasListed reports whether the process has had every page of the zone.
func (p *process) hasListed(zone string) bool { return !p.firstListing(zone).ended.IsZero() }

func (w watched) Zones(ctx context.Context) ([]endpoint.Zone, error) {
	zones, err := w.Provider.Zones(ctx)
	if w.p.posesAsLarge {
		for i := range zones {
			zones[i].RecordCount += overstatement
		}
	}
	return zones, err
}

func (w watched) Records(ctx context.Context, zoneID string, query provider.Query) (provider.Page, error) {
	var pause time.Duration
	var listed <-chan struct{}
	w.p.locked(func() {
		query, pause = w.p.hamper(zoneID, query)
		listed = w.p.firstListing(zoneID).over
	})
	if pause > 0 {
		select {
		case <-time.After(pause):
		case <-listed: // A direct read that starts where a page does is slow too, but only as long as the listing.
		case <-ctx.Done():
			return provider.Page{}, ctx.Err()
		}
	}
	if !query.Background {
		defer w.p.call()()
	}
	began := time.Now()
	page, err := w.Provider.Records(ctx, zoneID, query)
	if err == nil {
		w.p.locked(func() { w.p.notePage(zoneID, query.From, page.Next, began) })
	}
	return page, err
}

// hamper returns the query that is sent in the place of the controller's, and the pause before that.
func (p *process) hamper(zone string, query provider.Query) (provider.Query, time.Duration) {
	l := p.firstListing(zone)
	if !p.posesAsLarge || p.hasListed(zone) {
		return query, 0
	}
	if !l.reached[query.From.Name] {
		query.Limit = 1 + l.IntN(3)
		return query, 0
	}
	query.Limit = 3 + l.IntN(10)
	switch {
	case query.From.Type != "": // That is the rest of a page which ended within a name.
		return query, 0
	case p.calm:
		return query, l.upTo(time.Second)
	default:
		return query, l.upTo(l.longestPause)
	}
}

// notePage takes in a page that the process has got.
func (p *process) notePage(zone string, from, next provider.Position, began time.Time) {
	isFirst := from == provider.Position{}
	isLast := next == provider.Position{}
	if isFirst && isLast {
		p.wholeReads = append(p.wholeReads, wholeRead{zone, began, time.Now()})
	}
	l := p.firstListing(zone)
	if p.hasListed(zone) || !l.reached[from.Name] {
		return
	}
	if l.began.IsZero() {
		l.began = began
	}
	l.reached[next.Name] = true
	if !isLast {
		return
	}
	l.ended = time.Now()
	l.after = p.state
	close(l.over)
	if p.loaded.IsZero() {
		p.loaded = l.ended
	}
	if !isFirst {
		p.wholeReads = append(p.wholeReads, wholeRead{zone, l.began, l.ended})
	}
}
