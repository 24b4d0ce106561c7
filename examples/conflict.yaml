# This Ingress wants the name that the Service shop/api has. One of them gets it and keeps it, and
# the verdict of the other, Conflict, names the holder.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api-preview
  namespace: staging
spec:
  rules:
    - host: api.example.com
status:
  loadBalancer:
    ingress:
      - ip: 198.51.100.7
