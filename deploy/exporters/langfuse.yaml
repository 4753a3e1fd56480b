# Set LANGFUSE_AUTH to the output of: printf '%s:%s' "$PUBLIC_KEY" "$SECRET_KEY" | base64 -w0
exporters:
  otlp_http/langfuse:
    endpoint: ${env:LANGFUSE_HOST:-https://cloud.langfuse.com}/api/public/otel
    headers:
      authorization: Basic ${env:LANGFUSE_AUTH}
      x-langfuse-ingestion-version: "4" # without it, traces can take ten minutes to appear
    signals: [traces]
    conventions: [langfuse]
