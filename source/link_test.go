//go:build e2e

package source_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
	"github.com/zonekeel/zonekeel/source"
	"github.com/zonekeel/zonekeel/source/internal/kube"
)

// link is one test's namespace, and a proxy to the API server that the test can break.
type link struct {
	*testing.T
	*kubetest.Proxy
	cluster   *kubetest.Cluster
	namespace string
	limits    kube.Limits
}

// newLink has short waits and small pages. Nothing is proven in the background unless the test
// calls proveInBackground.
func newLink(t *testing.T, c *kubetest.Cluster) *link {
	limits := kube.DefaultLimits()
	limits.PageSize = 2
	limits.MaxPageSize = 2
	limits.MinBackoff = 20 * time.Millisecond
	limits.CheapBackoff = 200 * time.Millisecond
	limits.MaxBackoff = 500 * time.Millisecond
	limits.Lag = 500 * time.Millisecond
	limits.AuditSpacing = 10 * time.Millisecond
	limits.ProofInterval = time.Hour
	limits.MaxAge = 2 * time.Hour
	_, name, _ := strings.Cut(t.Name(), "/")
	namespace := strings.NewReplacer("_", "-", "/", "-").Replace(strings.ToLower(name))
	return &link{T: t, Proxy: c.Proxy(t, c.Config), cluster: c, namespace: namespace, limits: limits}
}

func (l *link) proveInBackground() {
	l.limits.ProofInterval = 300 * time.Millisecond
	l.limits.BookmarkWait = 100 * time.Millisecond
	l.limits.MaxAge = 3 * time.Second
}

func (l *link) watch(sources ...string) *source.Watcher {
	l.Helper()
	w, err := source.FromClusterWithLimits(l.Context(), l.Config, l.limits, in(l.namespace, sources...))
	if err != nil {
		l.Fatal(err)
	}
	desired(l, w)
	return w
}

func (l *link) apply(manifests string) {
	l.Helper()
	l.cluster.Apply(l.T, strings.ReplaceAll(manifests, "NS", l.namespace))
}

func (l *link) delete(manifests string) {
	l.Helper()
	l.cluster.Delete(l.T, strings.ReplaceAll(manifests, "NS", l.namespace))
}

func (l *link) expect(w *source.Watcher, want string) {
	l.Helper()
	expect(l.T, w, strings.ReplaceAll(want, "NS", l.namespace))
}

func (l *link) await(w *source.Watcher, want string) {
	l.Helper()
	await(l.T, w, strings.ReplaceAll(want, "NS", l.namespace))
}

// prove tries again after a failure, as the controller does.
func (l *link) prove(w *source.Watcher) {
	l.Helper()
	since := time.Now()
	eventually(l.T, func() string {
		if err := w.Prove(l.Context(), since); err != nil {
			return err.Error()
		}
		return ""
	})
}

// awaitProof waits for a proof that nobody has asked for.
func (l *link) awaitProof(w *source.Watcher) {
	l.Helper()
	since := time.Now()
	eventually(l.T, func() string {
		if w.ProvenAt().Before(since) {
			return "the view was not proven in the background"
		}
		return ""
	})
}

func (l *link) wantNoProof(w *source.Watcher, cause string) {
	l.Helper()
	ctx, cancel := context.WithTimeout(l.Context(), time.Second)
	defer cancel()
	since := time.Now()
	if err := w.Prove(ctx, since); err == nil || !strings.Contains(err.Error(), cause) || !w.ProvenAt().Before(since) {
		l.Fatalf("got %v, want no proof and an error about %q", err, cause)
	}
}

// fill gives the namespace several pages of Services that ask for no name.
func (l *link) fill() {
	l.Helper()
	for i := range 5 {
		l.apply(service(fmt.Sprint("NS/plain-", i), "", "clusterIP: None"))
	}
}

// cost counts the requests since it was last called.
type cost struct{ lists, audits, revisions, watches int }

func (l *link) cost() cost {
	var c cost
	for _, r := range l.TakeRequests() {
		switch {
		case kubetest.IsWatch(r):
			c.watches++
		case r.URL.Query().Has("continue"):
		case r.URL.Query().Get("limit") == "1":
			c.revisions++
		case strings.Contains(r.Header.Get("Accept"), "Metadata"):
			c.audits++
		default:
			c.lists++
		}
	}
	return c
}

const webLine = "service/NS/web a.test A 192.0.2.1\n"

func web() string { return balancer("NS/web", "@hostname: a.test", "192.0.2.1") }
