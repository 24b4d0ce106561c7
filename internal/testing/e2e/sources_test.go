//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonekeel/zonekeel/endpoint"
	"github.com/zonekeel/zonekeel/internal/emulator"
	"github.com/zonekeel/zonekeel/internal/testing/kubetest"
)

func gateway(address string) string {
	return `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: $NS, annotations: {zonekeel.io/ignore-listeners: admin}}
spec:
  gatewayClassName: example
  listeners:
    - {name: shop, port: 80, protocol: HTTP, hostname: shop.example.com}
    - {name: admin, port: 80, protocol: HTTP, hostname: admin.example.com}
status: {addresses: [{type: IPAddress, value: ` + address + `}]}`
}

const route = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: $NS}
spec: {parentRefs: [{name: edge}], hostnames: [shop.example.com]}
status:
  parents:
    - parentRef: {name: edge}
      controllerName: example.com/gateway
      conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2025-01-01T00:00:00Z"}]`

func TestGatewayListenerAndRouteAgree(t *testing.T) {
	s := newScene(t)
	cluster.ApplyFiles(t, slices.DeleteFunc(kubetest.GatewayCRDs(t, "standard"), func(path string) bool {
		return !strings.HasSuffix(path, "_gateways.yaml") && !strings.HasSuffix(path, "_httproutes.yaml")
	})...)
	s.apply(gateway("192.0.2.1"))
	p := s.start("--source=gateway", "--source=gateway-httproute")
	awaitShop := func(address, holder string) {
		t.Helper()
		s.awaitZone("shop.example.com A 300 "+address, marker("a-shop.example.com", "e2e", holder))
	}
	awaitShop("192.0.2.1", "gateway-listeners/$NS/edge")
	s.aws.OnCommit(func(c emulator.Commit) {
		if len(c.After.At("shop.example.com")) == 0 {
			t.Errorf("%v left the name with no record", c.Changes)
		}
	})

	s.aws.ResetCounts()
	s.apply(route)
	p.awaitVerdicts(2, "Published")
	s.wantNoWrites()
	s.apply(gateway("192.0.2.2"))
	awaitShop("192.0.2.2", "httproute/$NS/shop")
	s.delete(route)
	awaitShop("192.0.2.2", "gateway-listeners/$NS/edge")
	p.wantLines(0, "Conflict")

	s.aws.OnCommit(nil)
	s.delete(gateway("192.0.2.2"))
	s.awaitZone()
}

func TestGlobalAccelerator(t *testing.T) {
	s := newScene(t)
	const webHost, shopHost = "web-1.elb.us-east-1.amazonaws.com", "shop-1.us-east-1.elb.amazonaws.com"
	const ingress = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: $NS, annotations: {aws-global-accelerator-controller.h3poteto.dev/route53-hostname: shop.example.com}}
spec: {rules: [{host: origin.example.com}]}
status: {loadBalancer: {ingress: [{hostname: ` + shopHost + `}]}}`
	put := func(name, cluster, resource, host string, dualStack bool) endpoint.Accelerator {
		return s.aws.PutAccelerator(emulator.Accelerator{Name: name, DualStack: dualStack, Tags: emulator.ControllerTags(cluster, s.expand(resource), host)})
	}
	alias := func(nameAndType string, target endpoint.Name) string {
		return fmt.Sprintf("%s alias %s %s evaluate-health", nameAndType, target, endpoint.AcceleratorZoneID)
	}
	shop := alias("shop.example.com A", put("shop", "prod", "ingress/$NS/shop", shopHost, false).DNSName)
	put("elsewhere", "staging", "service/$NS/web", webHost, false)
	s.apply(ingress, balancer("web", "zonekeel.io/accelerator-hostname: www.example.com", "{hostname: "+webHost+"}"))

	p := s.start("--source=aws-global-accelerator", "--cluster-name=prod")
	p.awaitLog("verdict=Pending", "www.example.com", "no accelerator")
	s.awaitRecords(shop)

	web := put("web", "prod", "service/$NS/web", webHost, true).DualStackDNSName
	s.awaitRecords(shop, alias("www.example.com A", web), alias("www.example.com AAAA", web))

	s.apply(balancer("web", "", "{hostname: "+webHost+"}"))
	s.awaitRecords(shop)
	s.delete(ingress)
	s.awaitZone()
}

func TestServiceDiscoveryFromPorts(t *testing.T) {
	s := newScene(t)
	chat := func(annotations string, port int) string {
		return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: chat, namespace: $NS, annotations: {external-dns.kubernetes.io/hostname: chat.example.com, %s}}
spec:
  type: LoadBalancer
  ports:
    - {name: https, port: 443}
    - {name: clients, port: %d, appProtocol: XMPP-Client}
    - {name: stun, port: 3478, protocol: UDP}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`, annotations, port)
	}
	const both = `zonekeel.io/srv: "true", zonekeel.io/alpn: "h2,h3"`
	const address = "chat.example.com A 300 192.0.2.1"
	all := func(port int) []string {
		return []string{
			address,
			`chat.example.com HTTPS 300 1 . alpn="h2,h3"`,
			"_https._tcp.chat.example.com SRV 300 0 50 443 chat.example.com.",
			"_stun._udp.chat.example.com SRV 300 0 50 3478 chat.example.com.",
			fmt.Sprintf("_xmpp-client._tcp.chat.example.com SRV 300 0 50 %d chat.example.com.", port),
		}
	}
	s.apply(chat(both, 5222))
	s.wantText(s.start("--once").awaitExit(0), "verdict=Filtered", "--managed-record-types")
	s.wantRecords(address)

	s.start("--managed-record-types=A", "--managed-record-types=SRV", "--managed-record-types=HTTPS")
	s.awaitRecords(all(5222)...)
	s.apply(chat(both, 5223))
	s.awaitRecords(all(5223)...)
	s.apply(chat("", 5223))
	s.awaitZone(address, marker("a-chat.example.com", "e2e", "service/$NS/chat"))
}

func TestMissingCRDAppearsLater(t *testing.T) {
	s := newScene(t)
	const old, www = "old.example.com A 300 192.0.2.9", "www.example.com A 300 192.0.2.1"
	s.seed(old, marker("a-old.example.com", "e2e", "crd/$NS/old"))
	s.apply(service("web", "www.example.com", "192.0.2.1"))
	p := s.start("--source=service", "--source=crd", "--crd-source-apiversion=$NS.example.com/v1", everySecond)
	p.awaitLog("dnsendpoints.$NS.example.com", "the CRD is not installed")
	p.awaitUnready("the CRD is not installed")
	p.awaitMetric(1, "zonekeel_source_outages", `source="crd"`)
	s.awaitRecords(old, www)
	p.awaitPasses()
	s.wantRecords(old, www)

	s.apply(kubetest.DNSEndpointCRD("$NS.example.com", "{type: object, x-kubernetes-preserve-unknown-fields: true}"),
		strings.Replace(dnsEndpoint("new", "new.example.com", "192.0.2.2"), "externaldns.k8s.io/v1alpha1", "$NS.example.com/v1", 1))
	s.awaitRecords("new.example.com A 300 192.0.2.2", www)
	p.awaitReady()
}
