exporters:
  otlp_http/phoenix:
    endpoint: ${env:PHOENIX_COLLECTOR_ENDPOINT:-http://localhost:6006}
    headers:
      x-project-name: ${env:PHOENIX_PROJECT_NAME:-default}
      # authorization: Bearer ${env:PHOENIX_API_KEY}
    signals: [traces]
    conventions: [openinference]
