{{- with .Values.networkPolicy }}{{ if .enabled }}
{{- /* A rule whose `from` is empty admits everyone, so with no peers there is no rule. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "mailtable.metadata" (list $ "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "mailtable.selector" (list $ "") | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- with .metricsFrom }}
  ingress:
    - ports: [{port: http}]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- with .consoleFrom }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "mailtable.metadata" (list $ "console") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "mailtable.selector" (list $ "console") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      from: {{- toYaml . | nindent 8 }}
{{- end }}
{{- end }}{{ end }}
