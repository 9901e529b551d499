# A fleet on one host. Start it with: docker compose up -d --wait --scale worker=3
name: probanda

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    stop_grace_period: 60s
    ports:
      - "127.0.0.1:${KAFKA_PORT:-9092}:9092"
    environment:
      CLUSTER_ID: cHJvYmFuZGEtY29tcG9zZQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      # Workers come in through INTERNAL, and programs on the host through HOST.
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:${KAFKA_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A topic made by a publisher's first write would have one partition, and would expire.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_RETENTION_MS: -1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s
      retries: 5

  postgres:
    image: postgres:15
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256mb
    command: [postgres, -c, max_connections=200]
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    environment:
      POSTGRES_USER: probanda
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-probanda}
      POSTGRES_DB: probanda
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's set-up server answers on the socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, probanda, -d, probanda]
      interval: 5s
      timeout: 5s
      start_period: 30s
      retries: 5

  # No volume and no published port: a worker's state is in Kafka and Postgres, so any number can run.
  # The health check is the image's own. Other containers of this network can scrape worker:9464/metrics.
  worker:
    build: .
    command: [worker, --metrics-port, "9464", --metrics-host, 0.0.0.0]
    expose: ["9464"]
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment: &store
      PROBANDA_BROKER: kafka:19092
      PROBANDA_DATABASE: postgresql+psycopg://probanda@postgres:5432/probanda
      PROBANDA_NAMESPACE: ${PROBANDA_NAMESPACE:-probanda}
      PROBANDA_PARTITIONS: ${PROBANDA_PARTITIONS:-}
      # Outside the URL, where a password would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:-probanda}
      PROBANDA_CONFIG: /etc/probanda/config.toml
    configs: &config
      - { source: probanda, target: /etc/probanda/config.toml }
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }

  # Every request needs a token:
  #   docker compose exec serve probanda token create
  # It does not wait for Kafka or Postgres, and answers 503 until they are there.
  serve:
    build: .
    command: [serve, --host, 0.0.0.0, --port, "8470", --require-tokens]
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - "127.0.0.1:${SERVE_PORT:-8470}:8470"
    environment:
      <<: *store
      PROBANDA_WEBHOOK_URL: ${PROBANDA_WEBHOOK_URL:-}
      PROBANDA_WEBHOOK_SECRET: ${PROBANDA_WEBHOOK_SECRET:-}
    configs: *config
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8470/healthz', timeout=3)
      interval: 10s
      timeout: 5s
      start_period: 90s
      retries: 3
    depends_on: [kafka, postgres]

configs:
  probanda:
    file: ${PROBANDA_CONFIG:-./deploy/config.toml}

volumes:
  kafka:
  postgres:
