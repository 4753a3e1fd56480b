# Hands everything to spanform. ../collector/before-sampling.yaml explains the settings.

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317", max_recv_msg_size_mib: 32}
      http: {endpoint: "0.0.0.0:4318", max_request_body_size: 33554432}

exporters:
  otlp_grpc/spanform:
    endpoint: spanform:4317
    tls: {insecure: true}
    compression: none
    timeout: 30s
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue: {block_on_overflow: true}

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_grpc/spanform]
    logs:
      receivers: [otlp]
      exporters: [otlp_grpc/spanform]
    metrics: # nothing here stores them, but SDKs would report errors if they were refused
      receivers: [otlp]
      exporters: [otlp_grpc/spanform]
