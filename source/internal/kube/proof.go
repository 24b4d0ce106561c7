package kube

import (
	"bytes"
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zonekeel/zonekeel/internal/wait"
)

// auditBurst is how many audits may follow each other before [Limits.AuditSpacing] applies.
const auditBurst = 4

var (
	errBehind   = errors.New("the watch has missed changes, so they are listed again")
	errRestored = errors.New("the cluster has gone back to an earlier revision, so they are listed again")
	errAllowed  = errors.New("the fallback is no longer needed, so they are listed again")
)

// RequestProof asks for a proof as of the given time, and does not wait for it.
func (f *Follower) RequestProof(since time.Time) {
	offset := int64(since.Sub(f.started))
	for {
		old := f.requested.Load()
		if offset <= old || f.requested.CompareAndSwap(old, offset) {
			break
		}
	}
	wait.Signal(f.demand)
}

// demanded reports that a proof was requested and has not been given. The caller holds the lock.
func (f *Follower) demanded() bool {
	return f.started.Add(time.Duration(f.requested.Load())).After(f.provenAt)
}

// Prove returns nil once the store is known to hold all that had happened by the given time. It
// gives up when an attempt fails or ctx ends, and at once if the collection cannot be followed.
func (f *Follower) Prove(ctx context.Context, since time.Time) error {
	f.RequestProof(since)
	f.mu.Lock()
	attempts := f.attempts
	f.broadcast()
	f.mu.Unlock()

	var failed *failure
	f.await(ctx, func() bool {
		switch {
		case !f.provenAt.IsZero() && !f.provenAt.Before(since):
			failed = nil
			return true
		case f.failure != nil && !f.crdMissing():
			failed = f.failure
			return true
		default:
			failed = &failure{verb: verbConfirm, err: f.obstacle()}
			// An attempt that ended its session has not failed yet, because the new list is a proof.
			return f.attempts > attempts && f.unproven != nil && f.current != nil
		}
	})
	if failed == nil {
		return nil
	}
	return failed.explain(f.scope)
}

// prover makes a Follower's proofs, one at a time, so that all who wait share them.
type prover struct {
	*Follower
	audits *rate.Limiter
	// bookmarksWork says that the server's bookmarks have been seen to keep up with etcd.
	bookmarksWork bool
}

func newProver(f *Follower) *prover {
	return &prover{Follower: f, audits: rate.NewLimiter(rate.Every(f.limits.AuditSpacing), auditBurst)}
}

func (p *prover) run(ctx context.Context) {
	waits := backoff{limits: p.limits}
	for {
		s := p.awaitTurn(ctx)
		if s == nil {
			return
		}
		err := p.attempt(ctx, s)
		relist := errors.Is(err, errBehind) || errors.Is(err, errRestored) || errors.Is(err, errAllowed) ||
			apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
		p.update(ctx, func() {
			// The outcome says nothing about a session that has started since.
			if p.current != s {
				return
			}
			p.attempts++
			p.unproven = err
			if relist {
				p.current = nil
				s.stop(nil)
			}
		})
		if err == nil || relist {
			waits.reset()
		}
		_ = wait.Sleep(ctx, waits.next(err, 0))
	}
}

// awaitTurn returns the session to prove once a proof is due and possible, or nil when ctx ends.
func (p *prover) awaitTurn(ctx context.Context) *session {
	for ctx.Err() == nil {
		var s *session
		var remaining time.Duration
		p.await(ctx, func() bool {
			remaining = time.Until(p.provenAt.Add(p.limits.ProofInterval))
			if p.demanded() {
				remaining = 0
			}
			if p.failure == nil {
				s = p.current
			}
			return s != nil || p.crdMissing()
		})
		switch {
		case remaining > 0:
			wait.SleepUntilWoken(ctx, remaining, p.demand)
		case s != nil:
			return s
		default:
			// The next list shows whether the CRD is still missing.
			wait.Signal(p.retry)
			_ = wait.Sleep(ctx, 2*p.limits.MinBackoff)
		}
	}
	return nil
}

// attempt shows that the store is current as of now, in the cheapest way that works.
func (p *prover) attempt(ctx context.Context, s *session) error {
	if s.usesFallback() {
		preferred := p.scope.Collection
		if _, err := p.client.revision(ctx, p.query(preferred, preferred.Versions[0])); err == nil {
			return errAllowed
		}
	}
	p.mu.Lock()
	pages := p.limits.pagesFor(len(p.ledger.versions))
	trusted := p.audited.breaks == p.breaks && time.Since(p.audited.at) < p.limits.AuditInterval
	p.mu.Unlock()

	mayAuditAt := time.Now().Add(p.auditDelay(pages))
	// The audit of a single page is one request, and so is quicker than any other proof.
	if pages > 1 && trusted {
		done, err := p.catchUp(ctx, s, mayAuditAt)
		if done || err != nil {
			return err
		}
	}
	_ = wait.Sleep(ctx, time.Until(mayAuditAt))
	p.audits.Allow()
	return p.audit(ctx, s)
}

// auditDelay returns how long the next audit has to wait, given its number of pages, to spare the API server.
func (p *prover) auditDelay(pages int) time.Duration {
	each := p.limits.AuditSpacing * time.Duration(pages)
	p.audits.SetLimit(rate.Every(each))
	lacking := 1 - p.audits.Tokens()
	return min(time.Duration(lacking*float64(each)), p.limits.MaxAuditSpacing)
}

// catchUp reads the cluster's revision, and reports whether the watch was then seen to reach it.
// It keeps trying at least until the given time, before which no audit may run.
func (p *prover) catchUp(ctx context.Context, s *session, mayAuditAt time.Time) (bool, error) {
	began := time.Now()
	p.mu.Lock()
	from := p.position
	breaks := p.audited.breaks
	patience := p.limits.MinBackoff
	// Under churn the next event is a proof that costs nothing.
	if time.Since(p.movedAt) < p.limits.Lag {
		patience = p.limits.Lag / 3
	}
	p.mu.Unlock()

	// With a selector, the server might read many objects to find one.
	everything := s.query
	everything.selector = nil
	revision, err := p.client.revision(ctx, everything)
	if err != nil {
		return false, err
	}
	if precedes(revision, from) {
		return false, errRestored
	}

	// The watch has to reach the needed version. A probe lowers that to the last change before the
	// revision, since the watch of a quiet collection gets no further by itself.
	needed := revision
	probed := false
	probeCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !reached(from, revision) {
		go func() {
			last, ok := p.client.probe(probeCtx, s.query, from, revision)
			p.update(probeCtx, func() {
				if ok {
					needed = last
					probed = true
				}
			})
		}()
	}

	arrived := func() bool { return reached(p.position, needed) }
	p.awaitFor(ctx, max(time.Until(mayAuditAt), patience), arrived)
	// Where bookmarks have not worked so far, a requested proof does not wait for them, and an audit gives it.
	auditInstead := func() bool { return !p.bookmarksWork && p.demanded() }
	p.awaitFor(ctx, p.limits.BookmarkWait, func() bool { return arrived() || auditInstead() })

	done := false
	p.update(ctx, func() {
		done = arrived() && p.current == s && p.breaks == breaks
		if probed || !arrived() {
			p.bookmarksWork = probed
		}
		if done {
			p.proven(began)
		}
	})
	return done, nil
}

// audit lists the version of every object, and waits for the store to hold exactly those. Under
// churn the store passes through that state, so each state that it has meanwhile is remembered.
func (p *prover) audit(ctx context.Context, s *session) error {
	p.mu.Lock()
	began := checkpoint{time.Now(), p.breaks}
	from := p.position
	p.ledger.history = map[uint64]bool{p.ledger.sum: true}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.ledger.history = nil
	}()

	sum, revision, err := p.listVersions(ctx, s.query)
	if err != nil {
		return err
	}
	if precedes(revision, from) {
		return errRestored
	}
	if !p.awaitFor(ctx, p.limits.Lag, func() bool { return p.ledger.history[sum] }) {
		return errBehind
	}
	p.update(ctx, func() {
		p.audited = began
		p.proven(began.at)
	})
	return nil
}

// listVersions returns the sum that a current ledger has, and the revision at which it has it.
func (p *prover) listVersions(ctx context.Context, q query) (uint64, string, error) {
	var sum uint64
	var buffer bytes.Buffer
	at := p.limits.firstPage()
	for {
		list, err := p.client.metadata(ctx, &buffer, q, at)
		if err != nil {
			return 0, "", err
		}
		for _, item := range list.items {
			version, err := list.version(item)
			if err != nil {
				return 0, "", err
			}
			sum += stampOf(p.seed, version).version
		}
		if list.Continue == "" {
			return sum, list.ResourceVersion, nil
		}
		at = p.limits.pageAfter(list)
	}
}
