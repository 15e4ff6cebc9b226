# feelwire with its servers and monitoring, on one machine. See docs/operations.md.
name: feelwire

x-service: &service
  restart: unless-stopped
  logging: {driver: local}

x-environment: &environment
  FEELWIRE_KAFKA_SERVERS: kafka:19092
  FEELWIRE_REDIS_URL: redis://redis:6379/0
  FEELWIRE_WATCHLIST: /etc/feelwire/watchlist/watchlist.toml
  FEELWIRE_METRICS_PORT: "9101"

# The folder, because a mounted file stays the old one when an editor replaces it.
x-watchlist: &watchlist ./watchlist:/etc/feelwire/watchlist:ro

x-worker: &worker
  <<: *service
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  env_file: [.env]
  environment: *environment
  volumes: [*watchlist]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9101/readyz')"]
    interval: 15s
    start_period: 60s

services:
  ingest-bluesky:
    <<: *worker
    command: [ingest, --source, bluesky]

  ingest-x:
    <<: *worker
    command: [ingest, --source, x]
    profiles: [x]

  embed:
    <<: *worker
    command: [embed]
    volumes: [*watchlist, "embed:/var/lib/feelwire"]

  scorer:
    <<: *worker
    command: [scorer]
    cpus: 1

  board:
    <<: *worker
    command: [board]
    environment:
      <<: *environment
      FEELWIRE_BOARD_HOST: 0.0.0.0
      FEELWIRE_BOARD_PORT: "8750"
      FEELWIRE_BOARD_TOKEN: ${FEELWIRE_BOARD_TOKEN:?set it in deploy/compose/.env}
    ports: ["127.0.0.1:8750:8750"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8750/readyz')"]

  kafka:
    <<: *service
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 120s

  redis:
    <<: *service
    image: redis:8.2
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/feelwire/monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    environment:
      # Anyone on this machine may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/feelwire.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/feelwire.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/feelwire.yaml:ro
      - ../helm/feelwire/monitoring/dashboard.json:/etc/grafana/dashboards/feelwire.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  embed:
  kafka:
  prometheus:
  redis:
