# An AWS load balancer's host name becomes an alias record.
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  annotations:
    external-dns.kubernetes.io/hostname: www.example.com
spec:
  type: LoadBalancer
  ports:
    - port: 443
status:
  loadBalancer:
    ingress:
      - hostname: web-0123456789abcdef.elb.eu-west-1.amazonaws.com
---
# Addresses become A and AAAA records.
apiVersion: v1
kind: Service
metadata:
  name: api
  namespace: shop
  annotations:
    external-dns.kubernetes.io/hostname: api.example.com
    external-dns.kubernetes.io/ttl: "60"
spec:
  type: LoadBalancer
  ports:
    - port: 443
status:
  loadBalancer:
    ingress:
      - ip: 192.0.2.10
      - ip: 2001:db8::10
