# The five services and their dependencies on one machine. See docs/how-to/run-with-docker.md.
name: mailtable

x-settings: &settings
  MAILTABLE_HOME: /tmp/mailtable
  MAILTABLE_AUTO_MIGRATE: "false"
  MAILTABLE_DATABASE_URL: postgresql://mailtable:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/mailtable?sslmode=disable
  MAILTABLE_KAFKA_SERVERS: kafka:9092
  MAILTABLE_ORIGINALS_URL: s3://originals
  MAILTABLE_S3_ENDPOINT: http://s3:8333
  MAILTABLE_S3_REGION: us-east-1
  MAILTABLE_S3_ACCESS_KEY_ID: mailtable
  MAILTABLE_S3_SECRET_ACCESS_KEY: ${S3_PASSWORD:?set it in .env}
  MAILTABLE_SECRET_KEYS: ${MAILTABLE_SECRET_KEYS:?set it in .env}
  WAREHOUSE_URL: postgresql://warehouse:${WAREHOUSE_PASSWORD:?set it in .env}@warehouse:5432/warehouse?sslmode=disable

x-container: &container
  build: ../..
  environment: *settings
  # Your own settings, and the secrets that definitions name.
  env_file: [{path: mailtable.env, required: false}]
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: [/tmp]

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    bucket: {condition: service_completed_successfully}
    kafka: {condition: service_started}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
    interval: 15s
    start_period: 1m

x-postgres: &postgres
  image: postgres:17
  restart: unless-stopped
  healthcheck:
    # Over TCP: while it initialises, the server answers on its socket alone.
    test: [CMD, pg_isready, -h, 127.0.0.1]
    interval: 3s
    retries: 40

services:
  collector: {<<: *service, command: [run, collector]}
  router: {<<: *service, command: [run, router]}
  loader: {<<: *service, command: [run, loader]}
  sla: {<<: *service, command: [run, sla]}
  console: {<<: *service, command: [run, console], ports: ["127.0.0.1:8080:8080"]}
  migrate:
    <<: *container
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    <<: *postgres
    environment:
      POSTGRES_USER: mailtable
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["state:/var/lib/postgresql/data"]

  # A destination to try feeds on.
  warehouse:
    <<: *postgres
    environment:
      POSTGRES_USER: warehouse
      POSTGRES_PASSWORD: ${WAREHOUSE_PASSWORD}
    volumes: ["warehouse:/var/lib/postgresql/data"]

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -s3
      - -ip=s3
      - -ip.bind=0.0.0.0
      - -master.volumePreallocate=false
    environment:
      AWS_ACCESS_KEY_ID: mailtable
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD}
    volumes: ["originals:/data"]
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 3s
      retries: 40
  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c, "echo 's3.bucket.create -name originals' | weed shell -master=s3:9333"]
    depends_on:
      s3: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/mailtable/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/mailtable.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/mailtable.yaml:ro
      - ../helm/mailtable/files/dashboard.json:/etc/grafana/dashboards/mailtable.json:ro

volumes:
  state:
  warehouse:
  kafka:
  originals:
  prometheus:
