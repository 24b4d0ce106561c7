package endpoint

import (
	_ "embed"
	"strings"
)

// The hosted zones of alias targets that have the same one in every region.
const (
	CloudFrontZoneID  = "Z2FDTNDATAQYW2"
	AcceleratorZoneID = "Z2BJ6XQ5FK7U4H"
)

// aliasZoneTable has a DNS suffix and a hosted zone id on each line. The ids are those that AWS
// publishes for its load balancers, VPC endpoints, API gateways and edges.
//
//go:embed aliaszones.tsv
var aliasZoneTable string

// AliasZones maps the DNS suffix of an AWS service to the hosted zone id that an alias to it needs.
type AliasZones map[Name]string

// DefaultAliasZones returns a new copy of the built-in table.
func DefaultAliasZones() AliasZones {
	zones := AliasZones{}
	for line := range strings.Lines(aliasZoneTable) {
		suffix, id, _ := strings.Cut(strings.TrimSpace(line), "\t")
		zones[Name(suffix)] = id
	}
	return zones
}

// Lookup returns the hosted zone id for the longest suffix of target in the table, or "".
func (z AliasZones) Lookup(target Name) string {
	for suffix := target.Parent(); suffix != ""; suffix = suffix.Parent() {
		if id, ok := z[suffix]; ok {
			return id
		}
	}
	return ""
}
