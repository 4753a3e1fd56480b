# spanform serve --config config.yaml
# The values shown are the defaults. Every key is in docs/configuration.md.

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:SPANFORM_HOST:-localhost}:4317
      http:
        endpoint: ${env:SPANFORM_HOST:-localhost}:4318

admin:
  endpoint: ${env:SPANFORM_HOST:-localhost}:9464 # /metrics, /healthz, /readyz

# With no exporter, one line is printed for each GenAI span.
exporters:
#  otlp_http/llm: # conversations, for an LLM backend
#    endpoint: https://llm.example.com/otel
#    headers:
#      authorization: Bearer ${env:LLM_BACKEND_TOKEN}
#    signals: [traces]
#    spans: genai
#    sending_queue: # acknowledge once on disk, and ride out an outage
#      directory: ./queue
#
#  otlp_grpc/apm: # everything, with models, tokens and cost but no prompts
#    endpoint: localhost:14317
#    tls:
#      insecure: true
#    content: none
#    on_failure: drop

# redaction:
#   detectors: [email, api_key]
