{{/* Cut so that the longest suffix, "-definitions", still fits in 63 characters. */}}
{{- define "mailtable.name" -}}
{{- contains "mailtable" .Release.Name | ternary .Release.Name (printf "%s-mailtable" .Release.Name) | trunc 51 | trimSuffix "-" -}}
{{- end }}

{{/* The templates below take (list $ COMPONENT). An empty component means the whole release. */}}
{{- define "mailtable.selector" -}}
app.kubernetes.io/name: mailtable
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "mailtable.labels" -}}
{{- $ := first . -}}
{{ include "mailtable.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* Ends inside `labels`, so that a caller can add to them. */}}
{{- define "mailtable.metadata" -}}
{{- $ := first . -}}
name: {{ list (include "mailtable.name" $) (last .) | compact | join "-" }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "mailtable.labels" . | nindent 2 }}
{{- end }}
