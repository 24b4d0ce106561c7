package endpoint

// Accelerator is an AWS Global Accelerator in front of a load balancer.
type Accelerator struct {
	// DNSName answers with IPv4 addresses only. DualStackDNSName answers with IPv4 and IPv6
	// addresses, and is empty unless the accelerator is dual-stack.
	DNSName, DualStackDNSName Name
}
