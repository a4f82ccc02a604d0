# CLEARWELL_TOKEN=$(openssl rand -hex 24) docker compose up --build
name: clearwell

x-clearwell: &clearwell
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Must be longer than --drain-timeout.
  stop_grace_period: 30s
  volumes: ["state:/var/lib/clearwell"]
  environment:
    CLEARWELL_TOKEN: ${CLEARWELL_TOKEN:?set CLEARWELL_TOKEN to a long random string}
    CLEARWELL_BROKER: nats://nats:4222

services:
  serve:
    <<: *clearwell
    ports: ["127.0.0.1:8080:8080"]

  consume:
    <<: *clearwell
    command: [consume, --from, raw, --to, clean]
    depends_on: [nats]

  nats:
    image: docker.io/library/nats:2.10
    command: [--jetstream, --store_dir, /data]
    restart: unless-stopped
    volumes: ["nats:/data"]
    ports: ["127.0.0.1:4222:4222"]

  prometheus:
    image: docker.io/prom/prometheus:v2.53.0
    command: [--config.file=/etc/clearwell/prometheus.yaml, --storage.tsdb.path=/prometheus]
    restart: unless-stopped
    secrets: [token]
    volumes: ["./grafana/prometheus:/etc/clearwell:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: docker.io/grafana/grafana:12.3.0
    restart: unless-stopped
    # Anonymous read-only access from this host. Login is disabled.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  token:
    environment: CLEARWELL_TOKEN

volumes:
  state:
  nats:
  prometheus:
