# The whole stack on one machine, watching the demo's search service. Ports are on loopback only.
name: retrieval-monitor

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-ours: &ours
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  read_only: true
  tmpfs: [/tmp]

services:
  monitor:
    <<: *ours
    command: [run, /project/deploy/compose/monitor.yaml]
    environment:
      MONITOR_PASSWORD: ${MONITOR_PASSWORD:?set it in deploy/.env}
      PGPASSWORD: ${MONITOR_DATABASE_PASSWORD:?set it in deploy/.env}
    ports: ["127.0.0.1:9873:9873"]
    # Folders, because a mounted file stops following edits once an editor replaces it.
    volumes:
      - ./compose:/project/deploy/compose:ro
      - ../monitor/demo:/project/monitor/demo:ro
    stop_grace_period: 30s
    depends_on:
      postgres: {condition: service_healthy}
      search: {condition: service_started}

  search:
    <<: *ours
    command: [demo, --service-only, --host, 0.0.0.0, --port, "8080"]
    healthcheck: {disable: true}

  postgres:
    <<: *confined
    image: postgres:18
    user: postgres
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      MONITOR_DATABASE_PASSWORD: ${MONITOR_DATABASE_PASSWORD:?set it in deploy/.env}
      GRAFANA_DATABASE_PASSWORD: ${GRAFANA_DATABASE_PASSWORD:?set it in deploy/.env}
    volumes:
      - ./postgres:/docker-entrypoint-initdb.d:ro
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, which stays closed until the roles exist.
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 5s
      retries: 20

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.13.1
    command:
      - --config.file=/project/deploy/compose/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    secrets: [monitor_password]
    volumes:
      - ./compose:/project/deploy/compose:ro
      - ./prometheus:/project/deploy/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *confined
    image: prom/alertmanager:v0.34.1
    command:
      - --config.file=/project/deploy/compose/alertmanager.yaml
      - --storage.path=/alertmanager
      - --web.external-url=http://127.0.0.1:9093
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./compose:/project/deploy/compose:ro
      - alertmanager:/alertmanager

  grafana:
    <<: *confined
    image: grafana/grafana:13.2.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      GRAFANA_DATABASE_PASSWORD: ${GRAFANA_DATABASE_PASSWORD:?set it in deploy/.env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  monitor_password: {environment: MONITOR_PASSWORD}

volumes:
  alertmanager:
  grafana:
  postgres:
  prometheus:
