{{- with .Values.serviceMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "mailtable.metadata" (list $ "") | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "mailtable.selector" (list $ "metrics") | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .interval }}}
{{- end }}{{ end }}
{{- with .Values.prometheusRule }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "mailtable.metadata" (list $ "") | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}{{ end }}
{{- with .Values.dashboard }}{{ if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "mailtable.metadata" (list $ "dashboard") | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  mailtable.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}{{ end }}
