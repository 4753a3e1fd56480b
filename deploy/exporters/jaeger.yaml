# Jaeger shows messages and tokens in its GenAI tab from version 2.20.
# Set JAEGER_ENDPOINT to the HOST:PORT of its OTLP/gRPC receiver.
exporters:
  otlp_grpc/jaeger:
    endpoint: ${env:JAEGER_ENDPOINT}
    tls: {insecure: true}
    signals: [traces]
    conventions: [genai]
