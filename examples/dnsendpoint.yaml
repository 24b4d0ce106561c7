# A DNSEndpoint asks for records by type and value. Outside the demo this one needs --source=crd,
# and MX among the --managed-record-types.
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata:
  name: mail
  namespace: content
spec:
  endpoints:
    - dnsName: news.example.com
      recordType: MX
      recordTTL: 3600
      targets:
        - 10 mail.example.net
