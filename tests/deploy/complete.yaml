# Values that switch on every part of the chart.
image: {pullSecrets: [registry]}
env: {MAILTABLE_KAFKA_TOPIC_PREFIX: prod., MAILTABLE_MAX_MESSAGE_BYTES: 100000000}
secretFiles: [kafka-tls]
originals: {url: "", existingClaim: originals}
services:
  collector:
    secretEnv: {REPORTS_PASSWORD: {name: mailboxes, key: reports}}
    secretFiles: [mailboxes, kafka-tls]
    podAnnotations: {example.com/team: mail}
  router: {autoscaling: {kind: keda}}
  loader:
    autoscaling: {kind: keda}
    nodeSelector: {pool: large}
    tolerations: [{key: large, operator: Exists}]
  console: {autoscaling: {kind: hpa}}
definitions: {configMap: feeds}
serviceAccount: {annotations: {example.com/role: mailtable}}
podLabels: {team: data}
podAnnotations: {example.com/team: data}
priorityClassName: system-cluster-critical
ingress: {enabled: true, className: traefik, host: mailtable.example.com, tlsSecret: console-tls}
networkPolicy:
  enabled: true
  consoleFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{ports: [{port: 993}, {port: 443}, {port: 5432}, {port: 9092}]}]
keda: {prometheusUrl: "http://prometheus.monitoring:9090", authenticationRef: token, authModes: bearer}
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}}
dashboard: {enabled: true}
