# Values as written for the external-dns chart, with keys that mean nothing here.
enabled: true
global:
  imagePullSecrets: [{name: pull}]
provider:
  name: aws
  webhook: {image: {repository: null}}
secretConfiguration: {enabled: false}
sources: [service, crd, gateway-httproute]
policy: sync
txtOwnerId: prod
txtPrefix: "%{record_type}-"
txtSuffix: null
domainFilters: [example.com, example.org]
excludeDomains: [internal.example.com]
managedRecordTypes: [A, MX]
labelFilter: tier in (web, api)
annotationFilter: null
annotationPrefix: dns.example.com/
gatewayNamespace: edge
enableGatewayListenerSets: true
interval: 5m
triggerLoopOnEvent: false
logFormat: json
extraArgs:
  aws-evaluate-target-health: false
  aws-batch-change-size-bytes: 1000000
  aws-zone-tags: [team=dns, public]
  dry-run: true
  fqdn-template: '{{ "{{.Name}}" }}.example.com'
commonLabels: {team: dns}
podLabels: {tier: system}
podAnnotations: {example.com/scrape: "true"}
deploymentAnnotations: {example.com/reload: "true"}
deploymentStrategy: {type: Recreate}
revisionHistoryLimit: 0
terminationGracePeriodSeconds: 60
dnsPolicy: null
serviceAccount:
  name: external-dns
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/{{ .Release.Name }}
rbac:
  additionalPermissions:
    - {apiGroups: [""], resources: [configmaps], verbs: [get]}
service:
  port: 80
  ipFamilyPolicy: PreferDualStack
env: [{name: AWS_REGION, value: eu-west-1}]
extraVolumes: [{name: aws, secret: {secretName: aws}}]
extraVolumeMounts: [{name: aws, mountPath: /aws}]
extraContainers: {}
resources:
  limits: {memory: 256Mi}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
