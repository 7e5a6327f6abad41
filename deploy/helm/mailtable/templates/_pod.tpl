{{/* What every pod has. Each template takes (list $ OWN): OWN is a service's values, or a dict. */}}

{{- define "mailtable.pod" -}}
{{- $values := (first .).Values -}}
{{- $own := last . -}}
automountServiceAccountToken: false
{{- /* Links would put variables such as MAILTABLE_CONSOLE_PORT among the settings. */}}
enableServiceLinks: false
terminationGracePeriodSeconds: {{ $values.terminationGracePeriodSeconds }}
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $own $field | default (get $values $field) }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
volumes:
  - name: scratch
    emptyDir: {sizeLimit: {{ $values.scratchSize }}}
  {{- with $values.originals.existingClaim }}
  - name: originals
    persistentVolumeClaim: {claimName: {{ quote . }}}
  {{- end }}
  {{- with $own.configMap }}
  - name: definitions
    configMap: {name: {{ quote . }}}
  {{- end }}
  {{- range $n, $secret := concat $values.secretFiles ($own.secretFiles | default list) | uniq }}
  - name: secret-{{ $n }}
    secret: {secretName: {{ quote $secret }}, defaultMode: 288} # 0440
  {{- end }}
{{- end }}

{{- define "mailtable.container" -}}
{{- $ := first . -}}
{{- $own := last . -}}
{{- with $.Values.image -}}
image: "{{ .repository }}{{ with .digest }}@{{ . }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
securityContext: {{- toYaml $.Values.securityContext | nindent 2 }}
resources: {{- $own.resources | default $.Values.jobResources | toYaml | nindent 2 }}
env: {{- include "mailtable.env" . | trim | nindent 2 }}
volumeMounts:
  - {name: scratch, mountPath: /tmp}
  {{- if $.Values.originals.existingClaim }}
  - {name: originals, mountPath: /var/lib/mailtable/originals}
  {{- end }}
  {{- if $own.configMap }}
  - {name: definitions, mountPath: /etc/mailtable/definitions, readOnly: true}
  {{- end }}
  {{- range $n, $secret := concat $.Values.secretFiles ($own.secretFiles | default list) | uniq }}
  - {name: secret-{{ $n }}, mountPath: /etc/mailtable/secrets/{{ $secret }}, readOnly: true}
  {{- end }}
{{- end }}

{{/* Inline, not in a ConfigMap: a change rolls the pods, and the migration runs before any exists. */}}
{{- define "mailtable.env" -}}
{{- $values := (first .).Values -}}
{{- $fixed := dict
  "MAILTABLE_AUTO_MIGRATE" "false"
  "MAILTABLE_HOME" "/tmp/mailtable"
  "MAILTABLE_LISTEN" "0.0.0.0:8080"
  "MAILTABLE_KAFKA_SERVERS" (join "," $values.kafka.servers)
  "MAILTABLE_ORIGINALS_URL" ($values.originals.url | default "/var/lib/mailtable/originals")
-}}
{{- if $values.ingress.enabled }}
  {{- $_ := set $fixed "MAILTABLE_PUBLIC_URL" (printf "https://%s" $values.ingress.host) }}
{{- end }}
{{- $env := dict -}}
{{- range list (dict "env" $fixed) $values (last .) }}
  {{- range $name, $value := .env }}
    {{- if or (regexMatch "(PASSWORD|SECRET|SECRET_KEYS|SECRET_ACCESS_KEY|TOKEN|DATABASE_URL)$" $name) (regexMatch "://[^/@]*:[^/]*@" (toString $value)) }}
      {{- fail (printf "%s holds a secret: move it from env to secretEnv" $name) }}
    {{- end }}
    {{- /* toString would write a large number as 1e+08. */}}
    {{- $_ := set $env $name (dict "name" $name "value" (kindIs "string" $value | ternary $value (toJson $value))) }}
  {{- end }}
  {{- range $name, $reference := .secretEnv }}
    {{- $_ := set $env $name (dict "name" $name "valueFrom" (dict "secretKeyRef" $reference)) }}
  {{- end }}
{{- end }}
{{- range keys $env | sortAlpha }}
- {{ get $env . | toJson }}
{{- end }}
{{- end }}
