package kubetest

import "fmt"

// DNSEndpointCRD returns, for Apply, a CRD that serves the kind DNSEndpoint as
// version v1 of a group. The schema is an openAPIV3Schema in YAML's flow style.
func DNSEndpointCRD(group, schema string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dnsendpoints.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: DNSEndpoint, plural: dnsendpoints}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: %[2]s}`, group, schema)
}
