# Kafka, Postgres and the object store are yours: the chart installs none of them.
# It holds no secret either. Each one is a reference to a Secret that you create.

image:
  repository: "" # Required: where you pushed the image built from the Dockerfile.
  tag: "" # Default: the chart's appVersion.
  digest: "" # sha256:…, used in place of the tag.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets.

kafka:
  servers: [] # Required: host:port of each broker.

originals: # Required: one of the two.
  url: "" # s3://bucket/prefix
  existingClaim: "" # A ReadWriteMany claim.

# Environment variables of every pod, such as MAILTABLE_KAFKA_TOPIC_PREFIX or MAILTABLE_S3_REGION.
env: {}

# Environment variables of every pod, taken from Secrets.
secretEnv:
  MAILTABLE_DATABASE_URL: {name: mailtable, key: database-url}
  MAILTABLE_SECRET_KEYS: {name: mailtable, key: secret-keys}

# Names of Secrets to mount in every pod, each at /etc/mailtable/secrets/NAME/.
secretFiles: []

# Besides what is shown, a service takes its own env, secretEnv, secretFiles, podAnnotations,
# nodeSelector, tolerations and affinity. Give a mailbox's password to the collector alone.
#
# With autoscaling.kind set to hpa or keda, `replicas` is the minimum.
services:
  collector:
    replicas: 2
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
    autoscaling: {kind: none, maxReplicas: 4, cpuPercent: 70}
  router:
    replicas: 2
    resources:
      requests: {cpu: 50m, memory: 192Mi}
      limits: {memory: 512Mi}
    autoscaling:
      kind: none
      maxReplicas: 6 # More than the topic has partitions would stand idle.
      cpuPercent: 70
      backlog: 1000 # For keda: unread events for each replica.
  loader:
    replicas: 2
    env: {MAILTABLE_PARSERS: 2}
    resources:
      requests: {cpu: 500m, memory: 1Gi}
      # A parser stops itself at 4 GiB, and its file is held. Under a lower limit the kernel would
      # kill the whole container first, and again each time that it took up the same file.
      limits: {memory: 13Gi} # For three parsers: one more than MAILTABLE_PARSERS serves small files.
    autoscaling:
      kind: none
      maxReplicas: 6
      cpuPercent: 70
      backlog: 100 # For keda: waiting deliveries for each replica.
  sla:
    replicas: 2
    resources:
      requests: {cpu: 50m, memory: 192Mi}
      limits: {memory: 512Mi}
    autoscaling: {kind: none, maxReplicas: 4, cpuPercent: 70}
  console:
    replicas: 2
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 5Gi} # It reads samples with one parser.
    autoscaling: {kind: none, maxReplicas: 4, cpuPercent: 70}

# A job that runs `mailtable migrate` before each install and upgrade. Off: you run it.
migration:
  enabled: true

# A job that runs `mailtable apply` after each install and upgrade, on a file in your ConfigMap.
definitions:
  configMap: ""
  key: feeds.yaml

jobResources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 512Mi}

serviceAccount:
  existing: "" # Default: the chart makes one, with no rights.
  annotations: {} # For example the cloud role that may use the bucket.

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
terminationGracePeriodSeconds: 30
scratchSize: 8Gi # /tmp, where a loader keeps downloads, and a large file's rows until they are written.

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

ingress:
  enabled: false
  className: ""
  host: "" # Links use https://HOST, unless you set MAILTABLE_PUBLIC_URL in env.
  tlsSecret: "" # Leave it empty if TLS ends at a load balancer.
  annotations: {}

networkPolicy:
  enabled: false
  consoleFrom: [] # Peers that may reach the console, such as the ingress controller. Empty: none.
  metricsFrom: [] # Peers that may scrape every service. Empty: none.
  # For feeds with `payload: link`, the loader needs egress to their hosts, usually on port 443.
  egress: [] # Rules for every pod, to which DNS is added. Empty: egress is not limited.

keda:
  prometheusUrl: "" # A Prometheus that scrapes the services.
  authenticationRef: "" # Name of a TriggerAuthentication, if it needs one.
  authModes: "" # What that holds, such as bearer or basic.

serviceMonitor:
  enabled: false
  interval: 15s # A longer one delays the alert MailtablePipelineStalled.
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard: # A ConfigMap for Grafana's sidecar.
  enabled: false
  labels: {grafana_dashboard: "1"}
