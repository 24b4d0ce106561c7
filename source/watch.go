package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	kubewatch "k8s.io/apimachinery/pkg/watch"
)

const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 4 * time.Second
	// A stream that ends sooner than this has not shown that watching works.
	healthyStream = time.Second
)

// watch keeps one store current. It stands in for client-go's Reflector, which gathers every page
// of a listing before any can be trimmed, and retries a refused connection without telling anyone.
type watch struct {
	cluster *cluster
	scope   scope
	overlay overlay
	out     sink
	listed  bool
}

// position is where a stream of events goes on from.
type position struct {
	query
	resourceVersion string
}

func (w *watch) run(ctx context.Context) {
	backoff := minBackoff
	for ctx.Err() == nil {
		began := time.Now()
		err := w.sync(ctx)
		if time.Since(began) > time.Minute {
			backoff = minBackoff
		}
		// Expiry is routine and the listing that follows mends it, unless it keeps happening.
		if !expired(err) || backoff == maxBackoff {
			w.out.fail(ctx, err)
		}
		sleep(ctx, wait.Jitter(backoff, 0.25))
		backoff = min(2*backoff, maxBackoff)
	}
}

// sync lists the objects and follows their changes for as long as it can.
func (w *watch) sync(ctx context.Context) error {
	items, at, err := w.listAny(ctx)
	if err != nil {
		// Manifests count even where the cluster lacks their CRD.
		if !w.listed && len(w.overlay.manifests) > 0 && w.scope.feed.source != "" {
			w.out.replace(ctx, w.overlay.items(), err)
		}
		return err
	}
	w.listed = true
	events, err := w.cluster.watch(ctx, at)
	if err != nil {
		err = explain("watch", w.scope, err)
	}
	w.out.replace(ctx, items, err)
	if err != nil {
		return err
	}
	return explain("watch", w.scope, w.keepFollowing(ctx, events, at))
}

// keepFollowing carries on in a new stream whenever one ends or is cut, since proxies cut idle ones.
func (w *watch) keepFollowing(ctx context.Context, events *stream, at position) error {
	for brief := 0; ; {
		began := time.Now()
		err := w.follow(ctx, events, &at)
		if _, refused := errors.AsType[*apierrors.StatusError](err); refused {
			return err
		}
		if brief++; time.Since(began) > healthyStream {
			brief = 0
		}
		if brief > 2 {
			return fmt.Errorf("the stream keeps ending: %w", err)
		}
		if events, err = w.cluster.watch(ctx, at); err != nil {
			return err
		}
	}
}

// listAny lists the feed's kind, or the one that stands in for it.
func (w *watch) listAny(ctx context.Context) (map[key]item, position, error) {
	items, at, err := w.listServed(ctx, w.scope.feed)
	if fallback := w.scope.feed.fallback; fallback != nil && apierrors.IsForbidden(err) {
		if items, at, err := w.listServed(ctx, fallback); err == nil {
			return items, at, nil
		}
	}
	if err != nil {
		return nil, at, explain("list", w.scope, err)
	}
	return items, at, nil
}

// listServed finds the version that the cluster serves by trying, which is quicker than discovery.
func (w *watch) listServed(ctx context.Context, f *feed) (items map[key]item, at position, err error) {
	at.query = query{scope: scope{f, w.scope.namespace}, selector: f.selector, protobuf: f.builtIn}
	if len(w.overlay.manifests) > 0 {
		// A manifest is merged as JSON, and may bring the very label that its live object lacks.
		at.selector, at.protobuf = nil, false
	}
	for _, at.version = range f.versions {
		items = w.overlay.items()
		at.resourceVersion, err = w.cluster.list(ctx, at.query, func(p payload) {
			if name, _, it := w.read(f, p); it != nil {
				items[name] = it
			} else {
				delete(items, name)
			}
		})
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return items, at, err
}

func (w *watch) read(f *feed, p payload) (name key, resourceVersion string, it item) {
	o, it := f.read(p)
	name = keyOf(o)
	if f == w.scope.feed && w.overlay.manifests[name] != nil {
		it = w.overlay.over(name, p.data)
	}
	return name, o.GetResourceVersion(), it
}

// follow applies events until the stream ends, and returns why it did.
func (w *watch) follow(ctx context.Context, events *stream, at *position) error {
	defer events.close()
	for {
		kind, p, err := events.next()
		if err != nil {
			return err
		}
		name, resourceVersion, it := w.read(at.feed, p)
		at.resourceVersion = resourceVersion
		switch kind {
		case kubewatch.Added, kubewatch.Modified:
			w.out.put(ctx, name, it)
		case kubewatch.Deleted:
			w.out.put(ctx, name, w.overlay.over(name, nil))
		default:
		}
	}
}

func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

func explain(verb string, s scope, err error) error {
	switch {
	case apierrors.IsNotFound(err) && !s.feed.builtIn:
		return fmt.Errorf("cannot %s %s: the CRD is not installed, or serves none of the versions %v", verb, s.feed, s.feed.versions)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("cannot %s %s, which RBAC must allow: %w", verb, s, err)
	default:
		return fmt.Errorf("cannot %s %s: %w", verb, s, err)
	}
}
