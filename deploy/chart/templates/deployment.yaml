{{- include "zonekeel.checks" . -}}
{{- $v := .Values -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "zonekeel.fullname" . }}
  namespace: {{ include "zonekeel.namespace" . | quote }}
  labels: {{- include "zonekeel.labels" . | nindent 4 }}
  {{- with $v.deploymentAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- pick $v "revisionHistoryLimit" | merge (dict "replicas" $v.replicaCount) | include "zonekeel.fields" | nindent 2 }}
  strategy: {{- $v.deploymentStrategy | default (dict "type" (ternary "RollingUpdate" "Recreate" $v.leaderElection.enabled)) | toYaml | nindent 4 }}
  selector:
    matchLabels: {{- include "zonekeel.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "zonekeel.labelsWith" (list . $v.podLabels) | nindent 8 }}
      annotations: {{- merge (dict) ($v.podAnnotations | default dict) (dict "kubectl.kubernetes.io/default-container" "zonekeel") | toYaml | nindent 8 }}
    spec:
      {{- $pod := pick $v "automountServiceAccountToken" "shareProcessNamespace" "priorityClassName" "terminationGracePeriodSeconds" "dnsPolicy" "dnsConfig" "nodeSelector" "tolerations" "affinity" "initContainers" }}
      {{- $_ := set $pod "serviceAccountName" (include "zonekeel.serviceAccountName" .) }}
      {{- $_ = set $pod "securityContext" $v.podSecurityContext }}
      {{- $_ = set $pod "volumes" $v.extraVolumes }}
      {{- $_ = set $pod "imagePullSecrets" ($v.imagePullSecrets | default ($v.global | default dict).imagePullSecrets) }}
      {{- include "zonekeel.fields" $pod | nindent 6 }}
      {{- if not $v.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "zonekeel.selectorLabels" . | nindent 20 }}
      {{- end }}
      {{- with $v.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $selector := .labelSelector | default (dict "matchLabels" (include "zonekeel.selectorLabels" $ | fromYaml)) }}
        - {{ set (deepCopy .) "labelSelector" $selector | toJson }}
        {{- end }}
      {{- end }}
      containers:
        - name: zonekeel
          image: {{ printf "%s:%s" $v.image.repository ($v.image.tag | default (print "v" .Chart.AppVersion)) | quote }}
          args: {{- include "zonekeel.args" . | trim | nindent 12 }}
          ports:
            - name: http
              containerPort: 7979
          {{- $container := pick $v "env" "envFrom" "resources" "securityContext" "livenessProbe" "readinessProbe" }}
          {{- $_ = set $container "imagePullPolicy" $v.image.pullPolicy }}
          {{- $_ = set $container "volumeMounts" $v.extraVolumeMounts }}
          {{- include "zonekeel.fields" $container | nindent 10 }}
        {{- with $v.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
