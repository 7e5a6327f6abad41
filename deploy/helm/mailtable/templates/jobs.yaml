{{- $jobs := dict }}
{{- if .Values.migration.enabled }}
{{- $_ := set $jobs "migrate" (dict "when" "pre" "args" (list "migrate")) }}
{{- end }}
{{- with .Values.definitions }}{{ if .configMap }}
{{- $args := list "apply" (printf "/etc/mailtable/definitions/%s" .key) }}
{{- $_ := set $jobs "definitions" (dict "when" "post" "args" $args "configMap" .configMap) }}
{{- end }}{{ end }}
{{- range $name, $job := $jobs }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "mailtable.metadata" (list $ $name) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ .when }}-install,{{ .when }}-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- include "mailtable.labels" (list $ $name) | nindent 8 }}
        {{- with $.Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $.Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      restartPolicy: Never
      {{- /* The chart's own account does not exist yet before an install. */}}
      {{- with $.Values.serviceAccount.existing }}
      serviceAccountName: {{ . }}
      {{- end }}
      {{- include "mailtable.pod" (list $ $job) | nindent 6 }}
      containers:
        - name: {{ $name }}
          args: {{ toJson .args }}
          {{- include "mailtable.container" (list $ $job) | nindent 10 }}
{{- end }}
