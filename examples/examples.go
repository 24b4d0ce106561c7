// Package examples holds the manifests that "zonekeel demo" publishes when it is given none.
//
// Each carries the status that a cluster's controllers would fill in, so it works without a cluster.
package examples

import "embed"

// Files are the manifests of this directory.
//
//go:embed *.yaml
var Files embed.FS
