{{/* The container's arguments, as a YAML list. */}}
{{- define "zonekeel.args" -}}
{{- $v := .Values }}
{{- $flags := dict
  "provider" "aws"
  "source" $v.sources
  "policy" $v.policy
  "registry" $v.registry
  "txt-owner-id" $v.txtOwnerId
  "txt-prefix" $v.txtPrefix
  "txt-suffix" $v.txtSuffix
  "domain-filter" $v.domainFilters
  "exclude-domains" $v.excludeDomains
  "managed-record-types" $v.managedRecordTypes
  "label-filter" $v.labelFilter
  "annotation-filter" $v.annotationFilter
  "annotation-prefix" $v.annotationPrefix
  "namespace" (include "zonekeel.watched" . | fromJsonArray)
  "gateway-namespace" $v.gatewayNamespace
  "gateway-listener-sets" $v.enableGatewayListenerSets
  "interval" $v.interval
  "log-level" $v.logLevel
  "log-format" $v.logFormat
  "no-events" (not $v.triggerLoopOnEvent)
  "no-status-page" (not $v.statusPage)
}}
{{- if $v.leaderElection.enabled }}
{{- $_ := set $flags "leader-elect" true }}
{{- $_ = set $flags "leader-elect-lease-name" (include "zonekeel.leaseName" .) }}
{{- $_ = set $flags "leader-elect-namespace" (include "zonekeel.namespace" .) }}
{{- end }}
{{- range $name, $value := $flags }}
{{- if $value }}{{ include "zonekeel.flag" (list $ $name $value) }}{{ end }}
{{- end }}
{{- if kindIs "map" $v.extraArgs }}
{{- range $name, $value := $v.extraArgs }}{{ include "zonekeel.flag" (list $ $name $value) }}{{ end }}
{{- else }}
{{- range $v.extraArgs }}
- {{ tpl . $ | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Takes a list of the root context, a flag's name and its value. Strings in
extraArgs go through tpl, as they do in the external-dns chart.
*/}}
{{- define "zonekeel.flag" -}}
{{- $root := index . 0 }}
{{- $name := index . 1 }}
{{- $value := index . 2 }}
{{- if kindIs "slice" $value }}
{{- range $value }}{{ include "zonekeel.flag" (list $root $name .) }}{{ end }}
{{- else if kindIs "invalid" $value }}
- --{{ $name }}
{{- else if kindIs "bool" $value }}
- --{{ if not $value }}no-{{ end }}{{ $name }}
{{- else if kindIs "string" $value }}
- {{ printf "--%s=%s" $name (tpl $value $root) | quote }}
{{- else }}
- --{{ $name }}={{ toJson $value }}
{{- end }}
{{- end }}
