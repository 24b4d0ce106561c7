// Package source reads which DNS records a Kubernetes cluster asks for.
//
// A [Watcher] follows a cluster, a set of manifests, or manifests laid over a cluster. Each object
// is cut down to the fields that can affect DNS as it arrives. Its endpoints are worked out by a
// pure function, one for each kind, and again only when the object or something it read changes.
package source

import (
	"context"
	"net/netip"

	"github.com/zonekeel/zonekeel/endpoint"
)

// Source says what the cluster wants.
type Source interface {
	// Endpoints returns the full state. It waits, for a bounded time, for watches that have
	// neither synced nor failed yet. What it cannot read is reported as an outage, so the only
	// error is that of ctx. The slices are the caller's; the values they point to are shared.
	Endpoints(ctx context.Context) (endpoint.Desired, error)
	// Changed receives a value when Endpoints would answer otherwise than it last did. Changes
	// that nobody has received yet share one value.
	Changed() <-chan struct{}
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
