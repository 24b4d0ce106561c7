{{/*
This file decides where the stored state is, and how it is granted. The chart
never makes the ConfigMaps themselves, because an upgrade or a sync would reset them.
*/}}

{{/*
The stored state as a JSON map:

  mode       what --state comes to
  name       what the names of the ConfigMaps begin with
  namespace  where they are
  granted    whether the chart makes a Role for them

After helm upgrade --reuse-values the key state may be missing, so it has defaults here too.
*/}}
{{- define "zonekeel.state" -}}
{{- $values := .Values.state | default dict }}
{{- $extra := include "zonekeel.extraFlags" . | fromJson }}
{{- $mayGrant := and (eq .Values.rbac.create true) (not (include "zonekeel.readsAnotherCluster" .)) }}
{{- $mode := get $extra "state" | default (ternary "required" "auto" $mayGrant) }}
{{- if eq (toString $values.enabled) "false" }}{{ $mode = "off" }}{{ end }}
{{- $name := $values.name | default (dig "state-name" (include "zonekeel.fullname" .) $extra) }}
{{- $namespace := get $extra "leader-elect-namespace" | default (include "zonekeel.namespace" .) }}
{{- dict "mode" $mode "name" $name "namespace" $namespace "granted" (and $mayGrant (ne $mode "off")) | toJson }}
{{- end }}

{{/* Gives some text if the pod is told which cluster to read. The state is then there, where the chart's roles do not reach. */}}
{{- define "zonekeel.readsAnotherCluster" -}}
{{- $extra := include "zonekeel.extraFlags" . | fromJson }}
{{- if or (get $extra "kubeconfig") (get $extra "server") }}yes{{ end }}
{{- range concat (.Values.env | default list) (.Values.extraEnvVars | default list) }}
{{- if has .name (list "KUBECONFIG" "EXTERNAL_DNS_KUBECONFIG" "EXTERNAL_DNS_SERVER") }}yes{{ end }}
{{- end }}
{{- end }}

{{/* Takes the state's name. A test keeps the list of ConfigMaps equal to the program's. */}}
{{- define "zonekeel.stateRules" }}
{{- $documents := list "commands" "freeze" "state" }}
{{- range until 16 }}{{ $documents = append $documents (print "state-" (add1 .)) }}{{ end }}
{{- $documents = append $documents "journal" }}
{{- range until 15 }}{{ $documents = append $documents (print "journal-" (add1 .)) }}{{ end }}
# RBAC cannot limit create to some names.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames:
    {{- range $documents }}
    - {{ print $ "-" . | quote }}
    {{- end }}
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ print . "-commands" | quote }}]
  verbs: [watch]
{{- end }}
