package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonekeel/zonekeel/endpoint"
)

const maxALPN = 32

var (
	alpnPattern     = regexp.MustCompile(`^[\w./+-]{1,255}$`)
	protocolPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,61}$`)
)

// port is one of a Service's ports.
type port struct {
	name, appProtocol string
	// transport is "tcp", "udp" or "sctp".
	transport        string
	number, nodePort int32
	// targetPort is zero if the Service gives it by name.
	targetPort int32
}

func portsOfService(spec []corev1.ServicePort) []port {
	var ports []port
	for _, p := range spec {
		kept := port{
			name: p.Name, transport: strings.ToLower(string(cmp.Or(p.Protocol, corev1.ProtocolTCP))),
			number: p.Port, nodePort: p.NodePort,
		}
		if p.TargetPort.StrVal == "" {
			kept.targetPort = cmp.Or(p.TargetPort.IntVal, p.Port)
		}
		if p.AppProtocol != nil {
			kept.appProtocol = *p.AppProtocol
		}
		ports = append(ports, kept)
	}
	return ports
}

// derive asks for a record that goes with an address. It waits while the address does, and is
// left out if the address is.
func (c *claim) derive(name endpoint.Name, kind endpoint.Type, data string, address goal) {
	w := wish{Endpoint: c.base, goal: goal{targets: []string{data}}, derived: true}
	w.Type = kind
	if len(address.targets) == 0 {
		if address.outcome != endpoint.Pending {
			return
		}
		w.goal = address
	} else if values, err := c.catalog.Targets.parse("", address.targets); err != nil || len(c.catalog.Targets.filter(values)) == 0 {
		return
	}
	c.add(w, name)
}

// advertiseALPN adds the HTTPS records that zonekeel.io/alpn asks for.
func (c *claim) advertiseALPN(names []endpoint.Name, address goal) {
	var ids []string
	for _, id := range splitWords(strings.ToLower(c.annotations.Get(alpnKey))) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		if len(ids) > maxALPN {
			break
		}
	}
	if len(ids) == 0 || len(names) == 0 {
		return
	}
	if len(ids) > maxALPN || slices.ContainsFunc(ids, func(id string) bool { return !alpnPattern.MatchString(id) }) {
		c.invalid("", fmt.Sprintf("%s %s is not a list of up to %d protocol ids, such as h2,h3", alpnKey, endpoint.Quote(c.annotations.Get(alpnKey)), maxALPN))
		return
	}
	for _, name := range names {
		c.derive(name, endpoint.HTTPS, `1 . alpn="`+strings.Join(ids, ",")+`"`, address)
	}
}

// advertisePorts adds the SRV records that zonekeel.io/srv asks for. reached returns the number
// that clients dial for a port, or zero while that is unknown.
func (c *claim) advertisePorts(names []endpoint.Name, address goal, ports []port, reached func(port) int32) {
	if len(names) == 0 {
		return
	}
	protocols, ok := c.srvProtocols()
	if !ok {
		return
	}
	for _, p := range ports {
		label, ok := c.srvLabel(p, protocols)
		if !ok {
			continue
		}
		number, g := reached(p), address
		if number == 0 && len(g.targets) > 0 {
			g = pending(fmt.Sprintf("the number that clients reach port %d at is not known yet", p.number))
		}
		for _, name := range names {
			if name.IsWildcard() {
				c.warn("the wildcard " + string(name) + " gets no SRV records")
				continue
			}
			for _, owner := range c.names(label + "." + string(name)) {
				c.derive(owner, endpoint.SRV, srvData(number, name), g)
			}
		}
	}
}

// srvProtocols reports whether SRV records are wanted, with the annotated protocols by port name or number.
func (c *claim) srvProtocols() (map[string]string, bool) {
	wanted, err := parseSwitch(c.annotations, srvKey)
	if err != nil {
		c.invalid("", err.Error())
	}
	text := c.annotations.trimmed(appProtocolKey)
	if !wanted || text == "" {
		return nil, wanted
	}
	var protocols map[string]string
	if json.Unmarshal([]byte(strings.ToLower(text)), &protocols) != nil {
		c.invalid("", appProtocolKey+" "+endpoint.Quote(text)+" is not a JSON object of port names and protocols")
		return nil, false
	}
	return protocols, true
}

// srvLabel returns the two labels that start a port's SRV name.
func (c *claim) srvLabel(p port, annotated map[string]string) (string, bool) {
	protocol := cmp.Or(p.appProtocol, annotated[strings.ToLower(p.name)], annotated[strconv.Itoa(int(p.number))], p.name)
	// An appProtocol may carry a domain, as kubernetes.io/h2c does.
	label := strings.ToLower(protocol[strings.LastIndexByte(protocol, '/')+1:])
	switch {
	case p.transport != "tcp" && p.transport != "udp":
		c.warn(fmt.Sprintf("port %d gets no SRV record: it is neither TCP nor UDP", p.number))
	case protocol == "":
		c.warn(fmt.Sprintf("port %d gets no SRV record: it has no appProtocol and no name", p.number))
	case !protocolPattern.MatchString(label):
		c.invalid("", fmt.Sprintf("the protocol %s of port %d cannot be part of an SRV name", endpoint.Quote(protocol), p.number))
	default:
		return "_" + label + "._" + p.transport, true
	}
	return "", false
}

func srvData(number int32, host endpoint.Name) string {
	return fmt.Sprintf("0 50 %d %s.", number, host)
}
