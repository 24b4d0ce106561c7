# What each source lists and watches, as RESOURCE.GROUP. The chart derives its
# RBAC from this table.
service: [services, pods, nodes, endpointslices.discovery.k8s.io]
ingress: [ingresses.networking.k8s.io]
crd: [dnsendpoints.externaldns.k8s.io]
node: [nodes]
pod: [pods, nodes]
gateway: [gateways.gateway.networking.k8s.io]
gateway-httproute: [httproutes.gateway.networking.k8s.io, gateways.gateway.networking.k8s.io, namespaces]
gateway-grpcroute: [grpcroutes.gateway.networking.k8s.io, gateways.gateway.networking.k8s.io, namespaces]
gateway-tlsroute: [tlsroutes.gateway.networking.k8s.io, gateways.gateway.networking.k8s.io, namespaces]
gateway-tcproute: [tcproutes.gateway.networking.k8s.io, gateways.gateway.networking.k8s.io, namespaces]
gateway-udproute: [udproutes.gateway.networking.k8s.io, gateways.gateway.networking.k8s.io, namespaces]
istio-gateway: [gateways.networking.istio.io, services, ingresses.networking.k8s.io]
istio-virtualservice: [virtualservices.networking.istio.io, gateways.networking.istio.io, services, ingresses.networking.k8s.io]
traefik-proxy:
  - ingressroutes.traefik.io
  - ingressroutetcps.traefik.io
  - ingressrouteudps.traefik.io
  - ingressroutes.traefik.containo.us
  - ingressroutetcps.traefik.containo.us
  - ingressrouteudps.traefik.containo.us
contour-httpproxy: [httpproxies.projectcontour.io]
aws-global-accelerator: [services, ingresses.networking.k8s.io]
