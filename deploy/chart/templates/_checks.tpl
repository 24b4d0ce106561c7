{{/* Refuses values that the schema cannot judge one at a time. */}}
{{- define "zonekeel.checks" -}}
{{- $v := .Values }}
{{- if and (gt (int $v.replicaCount) 1) (not $v.leaderElection.enabled) }}
{{- fail "replicaCount above 1 needs leaderElection.enabled: two writers would race" }}
{{- end }}
{{- if and $v.txtPrefix $v.txtSuffix }}
{{- fail "set txtPrefix or txtSuffix, not both" }}
{{- end }}
{{- if and $v.sourceNamespace (or $v.namespaces (not $v.namespaced)) }}
{{- fail "sourceNamespace needs namespaced: true, and cannot be combined with namespaces" }}
{{- end }}
{{- if and $v.rbac.create (has "node" $v.sources) (or $v.namespaced $v.namespaces) }}
{{- fail "the node source needs a ClusterRole: unset namespaced and namespaces, or set rbac.create to false" }}
{{- end }}
{{- if and $v.serviceMonitor.enabled (not $v.service.enabled) }}
{{- fail "serviceMonitor.enabled needs service.enabled" }}
{{- end }}
{{- if contains "external-dns" (base $v.image.repository) }}
{{- fail "image.repository names an external-dns image: remove image.repository and image.tag from your values" }}
{{- end }}
{{- if ($v.secretConfiguration | default dict).enabled }}
{{- fail "secretConfiguration is not supported: mount a Secret with extraVolumes and extraVolumeMounts" }}
{{- end }}
{{- /* Unknown keys are ignored, but ignoring these would widen what gets written. */}}
{{- range $key, $instead := dict
  "domainFilter" "domainFilters"
  "txtOwnerID" "txtOwnerId"
  "dryRun" "--dry-run in extraArgs"
  "zoneIdFilters" "--zone-id-filter in extraArgs"
  "regexDomainFilter" "--regex-domain-filter in extraArgs"
}}
{{- if get $v $key }}{{ fail (printf "%s is not a value of this chart: use %s" $key $instead) }}{{ end }}
{{- end }}
{{- end }}
