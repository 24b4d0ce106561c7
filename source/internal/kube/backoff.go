package kube

import (
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiwait "k8s.io/apimachinery/pkg/util/wait"
)

// backoff gives the waits between attempts that fail.
type backoff struct {
	limits Limits
	last   time.Duration
}

// next returns the wait after a failed attempt that read the given number of pages. A Retry-After is
// obeyed up to the longest wait, because one wrong header must not stop DNS updates for an hour.
func (b *backoff) next(err error, pages int) time.Duration {
	ceiling := min(b.limits.CheapBackoff*time.Duration(max(pages, 1)), b.limits.MaxBackoff)
	if overloaded(err) {
		ceiling = b.limits.MaxBackoff
	}
	b.last = min(max(2*b.last, b.limits.MinBackoff), ceiling)
	return apiwait.Jitter(min(max(b.last, retryAfter(err)), b.limits.MaxBackoff), 0.25)
}

func (b *backoff) reset() { b.last = 0 }

func retryAfter(err error) time.Duration {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return time.Duration(seconds) * time.Second
}

// overloaded reports that the server, or a proxy before it, sheds load.
func overloaded(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && (status.ErrStatus.Code == http.StatusTooManyRequests || status.ErrStatus.Code >= http.StatusInternalServerError)
}

// expired reports that a watch or a list cannot go on from its resource version.
func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
}
