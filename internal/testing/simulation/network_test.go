package simulation

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/wait"
)

const (
	// maxRequests ends a seed whose controllers go round in circles.
	maxRequests = 1500
	// longestTrip is how long a request or its reply is under way, mishaps aside.
	longestTrip = 50 * time.Millisecond
)

// mishap is what befalls one request.
type mishap string

const (
	none        mishap = ""
	crashBefore mishap = "a crash before"
	crashAfter  mishap = "a crash after"
	hang        mishap = "no answer"
	slow        mishap = "a long delay"
	throttled   mishap = "throttling"
	busy        mishap = "a prior request"
	serverError mishap = "a server error"
	forbidden   mishap = "a denial"
	lostRequest mishap = "a lost request"
	lostReply   mishap = "a lost reply"
	shortPage   mishap = "a short page"
	emptyPage   mishap = "an empty page"
)

func (m mishap) fault() emulator.Fault {
	return map[mishap]emulator.Fault{
		throttled: emulator.Throttle, busy: emulator.PriorRequest, serverError: emulator.ServerError, forbidden: emulator.Forbidden,
		lostRequest: emulator.LostRequest, lostReply: emulator.LostReply, emptyPage: emulator.EmptyPage,
	}[m]
}

// lane is the requests of one operation on one zone.
type lane struct {
	dice
	name, zone    string
	lists, writes bool
	last          mishap
}

// served is a request in the emulator's hands.
type served struct {
	by    *process
	fault emulator.Fault
	made  *batch
}

func (c *cluster) laneOf(r *http.Request) *lane {
	key := r.Method + r.URL.Path
	if c.lanes[key] == nil {
		l := &lane{dice: newDice(c.laneSeed, checksum(key)), name: "list zones"}
		if _, rest, ok := strings.Cut(r.URL.Path, "/hostedzone/"); ok {
			l.zone, _, _ = strings.Cut(rest, "/")
			l.lists, l.writes = r.Method == http.MethodGet, r.Method == http.MethodPost
			if l.name = "list " + l.zone; l.writes {
				l.name = "write " + l.zone
			}
		}
		c.lanes[key] = l
	}
	return c.lanes[key]
}

// next draws a mishap. They come in runs, or the provider's retries would hide them all.
func (l *lane) next(rate float64) mishap {
	switch {
	case l.last != none && l.last != crashBefore && l.last != crashAfter && l.chance(0.4):
	case !l.chance(rate):
		l.last = none
	case l.lists && l.chance(0.55):
		l.last = pick(l.dice, shortPage, shortPage, shortPage, emptyPage)
	case l.writes && l.chance(0.35):
		l.last = pick(l.dice, lostReply, lostReply, crashAfter, busy)
	default:
		l.last = pick(l.dice, crashBefore, crashAfter, hang, slow, throttled, throttled, serverError, serverError, forbidden, lostRequest, lostReply)
	}
	return l.last
}

// RoundTrip carries a request of the process to the emulator.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	var l *lane
	var m mishap
	var there, back time.Duration
	p.locked(func() {
		if l = p.laneOf(r); !p.calm && !p.dead {
			m = l.next(p.faultRate)
		}
		if l.writes && time.Now().Before(p.throttledUntil) {
			m = throttled
		}
		p.metMishap = p.metMishap || m != none
		if l.writes && p.leaseLost {
			p.failf("lease: %s sent a write without its Lease", p.owner)
		}
		if l.writes {
			p.checkNotFrozen()
		}
		there, back = l.upTo(longestTrip), l.upTo(longestTrip)
		switch m {
		case hang:
			there = time.Hour
			p.logf("%s: %s: %s", p.owner, l.name, m)
		case slow:
			back = l.upTo(20 * time.Second)
		default:
		}
	})
	if err := wait.Sleep(r.Context(), there); err != nil {
		return nil, err
	}
	response, made, err := p.deliver(r, l, m)
	if err == nil {
		err = wait.Sleep(r.Context(), back)
	}
	if err != nil {
		return nil, err
	}
	if made != nil {
		p.locked(func() {
			made.answered = true
			made.answeredAt = time.Now()
		})
	}
	return response, nil
}

// deliver also returns the batch, if the request has made one.
func (p *process) deliver(r *http.Request, l *lane, m mishap) (*http.Response, *batch, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calm {
		m = none
	}
	if m == crashBefore && !p.dead {
		p.crash(l.dice, "before "+l.name)
	}
	if p.dead || p.violation != "" {
		return nil, nil, io.ErrClosedPipe
	}
	if !p.calm && l.zone != "" && l.chance(p.meddleRate) {
		p.meddle(l.dice)
	}
	if m == shortPage {
		r = withPageSize(r, 1+l.IntN(5))
	} else if p.smallPages && l.lists {
		r = withPageSize(r, 4+l.IntN(5))
	}
	p.count(r, l, m)
	p.serving = served{by: p, fault: m.fault()}
	response, err := p.server.RoundTrip(r)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusOK && l.lists:
		p.listings = append(p.listings, listing{time.Now(), l.zone, p.state})
	case response.StatusCode != http.StatusOK && m.fault() == emulator.NoFault:
		p.logf("%s: %s is refused", p.owner, l.name)
		p.tally["refusals"]++
		p.metMishap = true
	}
	if m == crashAfter {
		p.crash(l.dice, "after "+l.name)
		return nil, nil, io.ErrClosedPipe
	}
	return response, p.serving.made, err
}

// meddle changes something between two pages, or between a read and its write.
func (p *process) meddle(d dice) {
	if d.chance(0.6) {
		p.scenario.editByHand(d)
	} else {
		p.changeObject(d)
	}
}

func (p *process) count(r *http.Request, l *lane, m mishap) {
	p.logf("%s: %s %s %s", p.owner, l.name, r.URL.RawQuery, m)
	if m != none {
		p.tally["faults"]++
	}
	if l.writes {
		p.tally["writes"]++
		p.sentWrites++
	}
	if p.tally["requests"]++; p.tally["requests"] > maxRequests {
		p.failf("settling: the controllers have sent more than %d requests", maxRequests)
	}
}

func withPageSize(r *http.Request, size int) *http.Request {
	r = r.Clone(r.Context())
	query := r.URL.Query()
	query.Set("maxitems", strconv.Itoa(size))
	r.URL.RawQuery = query.Encode()
	return r
}
