# Grafana Cloud Traces. Set GRAFANA_REGION, such as prod-eu-west-2, and set GRAFANA_AUTH to the output of:
# printf '%s:%s' "$INSTANCE_ID" "$TOKEN" | base64 -w0
exporters:
  otlp_http/grafana:
    endpoint: https://otlp-gateway-${env:GRAFANA_REGION}.grafana.net/otlp
    headers:
      authorization: Basic ${env:GRAFANA_AUTH}
    signals: [traces]
    conventions: [genai]
    limits:
      max_attribute_size: 2048 # Tempo cuts longer values, which would leave the messages as broken JSON
      inline_media: digest
