{{- /* One replica at a time reports the backlog. The queries bridge a handover, and count it once. */}}
{{- $ours := printf "namespace=%q,service=\"%s-metrics\"" .Release.Namespace (include "mailtable.name" $) }}
{{- $backlogs := dict
  "router" (printf "sum(max by (topic) (last_over_time(mailtable_consumer_lag{%s,consumer=\"router\"}[1m])))" $ours)
  "loader" (printf "sum(max by (destination) (last_over_time(mailtable_deliveries_waiting{%s}[1m])))" $ours)
}}
{{- range $name, $service := .Values.services }}
{{- with .autoscaling }}
{{- if and (ne .kind "none") (or (lt (int $service.replicas) 1) (gt (int $service.replicas) (int .maxReplicas))) }}
{{- fail (printf "services.%s.replicas must be from 1 to its autoscaling.maxReplicas" $name) }}
{{- end }}
{{- $deployment := printf "%s-%s" (include "mailtable.name" $) $name }}
{{- if eq .kind "hpa" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "mailtable.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $deployment }}}
  minReplicas: {{ $service.replicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}
{{- else if eq .kind "keda" }}
{{- if not $.Values.serviceMonitor.enabled }}
{{- fail "keda reads the backlog from Prometheus, so it needs serviceMonitor.enabled" }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "mailtable.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $deployment }}}
  minReplicaCount: {{ $service.replicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "keda.prometheusUrl is required" $.Values.keda.prometheusUrl | quote }}
        query: {{ get $backlogs $name | quote }}
        threshold: {{ toJson .backlog | quote }}
        {{- with $.Values.keda.authModes }}
        authModes: {{ quote . }}
        {{- end }}
      {{- with $.Values.keda.authenticationRef }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
{{- end }}
{{- end }}
{{- end }}
