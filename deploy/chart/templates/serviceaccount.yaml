{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "zonekeel.serviceAccountName" . }}
  namespace: {{ include "zonekeel.namespace" . | quote }}
  labels: {{- include "zonekeel.labelsWith" (list . .Values.serviceAccount.labels) | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- range $key, $value := . }}
    {{ tpl $key $ | quote }}: {{ tpl $value $ | quote }}
    {{- end }}
  {{- end }}
automountServiceAccountToken: {{ ne (toString .Values.serviceAccount.automountServiceAccountToken) "false" }}
{{- end }}
