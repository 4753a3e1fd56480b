# A whole pipeline on one machine: `docker compose -f deploy/compose/compose.yaml up --build`.
# Nothing here asks for a password, so every port is published on loopback only.
name: spanform

services:
  collector:
    image: otel/opentelemetry-collector-contrib:0.159.0
    command: [--config=/etc/otelcol/config.yaml]
    volumes:
      - ./collector.yaml:/etc/otelcol/config.yaml:ro
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
    depends_on:
      spanform: {condition: service_healthy}

  spanform:
    build: ../..
    command: [--config, /etc/spanform/config.yaml, --workers, "2"]
    environment:
      JAEGER_ENDPOINT: jaeger:4317
    volumes:
      - ../exporters/jaeger.yaml:/etc/spanform/config.yaml:ro
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 45s
    depends_on: [jaeger]

  jaeger:
    image: jaegertracing/jaeger:2.20.0
    ports:
      - 127.0.0.1:16686:16686

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/spanform.json
    volumes:
      - ./grafana-datasources.yaml:/etc/grafana/provisioning/datasources/spanform.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/spanform.yaml:ro
      - ../monitoring/dashboard.json:/var/lib/grafana/dashboards/spanform.json:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [prometheus]
