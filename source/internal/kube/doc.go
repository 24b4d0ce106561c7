// Package kube keeps stores of trimmed Kubernetes objects, and knows how current each store is.
//
// A [Collection] says which kind to read and what to keep of each object. A [Store] holds one
// collection in one namespace or in all. It is filled from manifests, from a cluster, or from both.
//
// A [Follower] fills a store from a cluster. It runs client-go's Reflector over a ListWatch that
// trims each page and each event before the Reflector sees it, so only one whole object is
// decoded at a time. It needs no scheme or clientset. The ListWatch departs from the Reflector's
// defaults in these ways:
//
//   - Every list asks for the latest state, in pages. The Reflector asks for resource version 0,
//     which may be out of date and comes in one piece, and it drops the limit once a continue token
//     has expired. Streamed lists are off, because a silent stream would look like a slow list.
//   - Every failure is reported. The Reflector retries a refused connection without telling anyone.
//   - A watch is resumed after any failure that leaves its place valid. The Reflector lists again
//     after a 503 or a stream that ends at once, which adds to the load of a server in trouble.
//
// A silent watch may be a broken one, so the Follower also asks the API server whether the store is
// current. docs/watches.md describes that proof and its cost.
package kube
