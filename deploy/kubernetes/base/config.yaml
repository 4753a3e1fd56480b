workers: 2

exporters:
  otlp_grpc/collector:
    endpoint: collector:14317
    tls: {insecure: true}
