{{- range $name, $service := .Values.services }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "mailtable.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if eq .autoscaling.kind "none" }}
  replicas: {{ .replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "mailtable.selector" (list $ $name) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "mailtable.labels" (list $ $name) | nindent 8 }}
        {{- with $.Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with merge dict (.podAnnotations | default dict) $.Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $.Values.serviceAccount.existing | default (include "mailtable.name" $) }}
      {{- include "mailtable.pod" (list $ $service) | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "mailtable.selector" (list $ $name) | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $name }}
          args: [run, {{ $name }}]
          {{- include "mailtable.container" (list $ $service) | nindent 10 }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
          {{- if eq $name "console" }}
          # Requests still come for a moment after a pod is told to stop.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
{{- end }}
