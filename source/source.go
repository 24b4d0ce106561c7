// Package source reads which DNS records a Kubernetes cluster asks for.
//
// A [Watcher] follows a cluster, a set of manifests, or manifests laid over a cluster. Each object
// is cut down to the fields that can affect DNS as it arrives. Its endpoints are worked out by a
// pure function, one for each kind, and again only when the object or something it read changes.
//
// Each kind has a file of its own here. kind.go has what they share, and catalog.go lists them.
package source

import (
	"context"
	"net/netip"
	"time"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Source says what the cluster wants.
type Source interface {
	// Endpoints returns the full state. It waits, for a bounded time, for watches that have
	// neither synced nor failed yet. What it cannot read is reported as an outage, so the only
	// error is that of ctx. The slices are the caller's; the values they point to are shared.
	//
	// One object's endpoints are next to each other. Any order of the objects is correct, but a source
	// is planned much faster if its unchanged endpoints keep their pointers and their order from call
	// to call, and new and changed ones go to the end. The end is taken for what changed last.
	Endpoints(ctx context.Context) (endpoint.Desired, error)
	// Changed receives a value when Endpoints would answer otherwise than it last did. Changes
	// that nobody has received yet share one value.
	Changed() <-chan struct{}
}

// Prover is a [Source] that answers from a copy of the cluster, and can show that the copy is
// current. The controller removes no record set without that proof. It takes the answers of any
// other source to be current, so a source that wraps a Prover has to pass these methods on.
type Prover interface {
	// Prove returns nil once every later call to Endpoints is known to reflect all that had
	// happened in the cluster by the given time, which is not in the future. It sends no request
	// if that is known already, and calls that overlap share their requests. It makes one attempt
	// of bounded length, and its error names what could not be shown to be current.
	Prove(ctx context.Context, since time.Time) error
	// ProvenAt returns the latest time for which Prove would succeed without a request, or the
	// zero time. It also advances by itself, and Changed does not report that.
	ProvenAt() time.Time
}

// Resolver looks up the addresses of a host. [net.Resolver] is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Accelerators finds AWS Global Accelerators.
type Accelerators interface {
	// Find returns the accelerators in front of a load balancer. The resource is the object that
	// has the load balancer, as in "service/default/web". Find is called for each such object
	// every half minute, from several goroutines, so it should cache.
	Find(ctx context.Context, loadBalancerHost, resource string) ([]endpoint.Accelerator, error)
}
