# Datadog LLM Observability. Set DD_API_KEY, and DD_SITE outside US1.
exporters:
  otlp_http/datadog:
    endpoint: https://otlp.${env:DD_SITE:-datadoghq.com}
    headers:
      dd-api-key: ${env:DD_API_KEY}
      dd-otlp-source: llmobs
    compression: none
    signals: [traces]
    conventions: [datadog]
