# An Ingress needs no annotation: the hosts of its rules are published.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
  namespace: content
spec:
  rules:
    - host: blog.example.com
status:
  loadBalancer:
    ingress:
      - ip: 192.0.2.20
