# Set LANGFUSE_AUTH to the output of: printf '%s:%s' "$PUBLIC_KEY" "$SECRET_KEY" | base64 -w0
exporters:
  otlp_http/langfuse:
    endpoint: ${env:LANGFUSE_HOST:-https://cloud.langfuse.com}/api/public/otel
    headers:
      authorization: Basic ${env:LANGFUSE_AUTH}
      x-langfuse-ingestion-version: "4" # without it, traces can take ten minutes to appear
    signals: [traces]
    attributes:
      # For Genkit and AI SDK spans, Langfuse takes content or cached tokens from these alone.
      keep: ["genkit:input", "genkit:output", "ai.usage.*", ai.response.providerMetadata]
      drop:
        - gen_ai.prompt.name # read as the prompt, in place of the messages
        - gen_ai.usage.text.* # added to the totals that already hold them
        - gen_ai.usage.image.*
        - gen_ai.usage.audio.*
