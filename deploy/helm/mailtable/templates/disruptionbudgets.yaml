{{- if .Values.disruptionBudget.enabled }}
{{- range $name, $_ := .Values.services }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "mailtable.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: {{ $.Values.disruptionBudget.maxUnavailable }}
  # While the database is down no pod is ready, and that must not stop a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "mailtable.selector" (list $ $name) | nindent 6 }}
{{- end }}
{{- end }}
