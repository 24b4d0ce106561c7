# This load balancer has no address yet, so its name is Pending. To see it published, run
# "zonekeel demo -f examples", then uncomment the status.
apiVersion: v1
kind: Service
metadata:
  name: checkout
  namespace: shop
  annotations:
    external-dns.kubernetes.io/hostname: checkout.example.com
spec:
  type: LoadBalancer
  ports:
    - port: 443
# status:
#   loadBalancer:
#     ingress:
#       - ip: 192.0.2.30
