package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonekeel/zonekeel/endpoint"
)

const workerLabel = "node-role.kubernetes.io/node"

func nodeAPI() api {
	a := coreAPI("Node", "nodes")
	a.clusterScoped = true
	return a
}

// machine is a Node. It is the subject of the node source, and read by Services and Pods.
type machine struct {
	meta
	external, internal []string
	cordoned, worker   bool
}

func nodeFeeds(c *catalog) []*feed {
	return []*feed{newSubjects(c, nodeAPI(), "node/", func(o *corev1.Node, m meta) subject { return trimNode(o, m) })}
}

func machineFeed(c *catalog) *feed {
	return newFeed(c, nodeAPI(), func(o *corev1.Node) item { return trimNode(o, meta{key: keyOf(o)}) })
}

func trimNode(o *corev1.Node, m meta) *machine {
	n := &machine{meta: m, cordoned: o.Spec.Unschedulable}
	_, n.worker = o.Labels[workerLabel]
	for _, a := range o.Status.Addresses {
		switch a.Type {
		case corev1.NodeExternalIP:
			n.external = append(n.external, a.Address)
		case corev1.NodeInternalIP:
			n.internal = append(n.internal, a.Address)
		default:
		}
	}
	return n
}

// public returns the external addresses, perhaps with the internal IPv6 ones, which are often
// routable too. A node that does not exist has none.
func (n *machine) public(withInternalIPv6 bool) []string {
	if n == nil {
		return nil
	}
	addresses := slices.Clip(n.external)
	for _, address := range n.internal {
		if withInternalIPv6 && isIPv6(address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (n *machine) publish(c *claim) {
	c.readTTL()
	names := c.templated()
	if o := c.catalog.Templates; o.Combine || len(nonEmpty(slices.Concat(o.FQDN, o.FQDNTarget)...)) == 0 {
		names = append(names, c.names(n.name)...)
	}
	if n.cordoned && !c.catalog.Node.IncludeUnschedulable {
		c.point(names, goal{outcome: endpoint.Filtered, why: "the node is cordoned, and --exclude-unschedulable is on"})
		return
	}
	addresses := n.internal
	if len(n.external) > 0 {
		addresses = n.public(c.catalog.Node.ExposeInternalIPv6)
	}
	c.point(names, c.targetsOr(at(addresses, "the node has no address yet")))
	c.pointPairs()
}
