# Only the services that call models go through spanform. All others go straight to the backend.
#
#   applications -> :4317, :4318 -+-> spanform -> :14317 -+-> backend
#                                 +-----------------------+
#
# Name your services in the condition. Start spanform with `--to grpc://collector:14317`.

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317", max_recv_msg_size_mib: 32}
      http: {endpoint: "0.0.0.0:4318", max_request_body_size: 33554432}
  otlp/normalized:
    protocols:
      grpc: {endpoint: "0.0.0.0:14317", max_recv_msg_size_mib: 64}

connectors:
  routing/traces:
    table:
      - condition: &calls-models IsMatch(resource.attributes["service.name"], "^(chatbot|agent-.*)$")
        pipelines: [traces/spanform]
    default_pipelines: [traces/backend]
  routing/logs: # some instrumentations send their messages as log records
    table:
      - condition: *calls-models
        pipelines: [logs/spanform]
    default_pipelines: [logs/backend]

exporters:
  otlp_grpc/spanform: # before-sampling.yaml explains these settings
    endpoint: spanform:4317
    tls: {insecure: true}
    compression: none
    timeout: 30s
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue:
      block_on_overflow: true
      batch: {sizer: bytes, min_size: 1048576, flush_timeout: 200ms}
  otlp_grpc/backend:
    endpoint: backend:4317
    tls: {insecure: true}

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [routing/traces]
    traces/spanform:
      receivers: [routing/traces]
      exporters: [otlp_grpc/spanform]
    traces/backend:
      receivers: [routing/traces, otlp/normalized]
      exporters: [otlp_grpc/backend]
    logs:
      receivers: [otlp]
      exporters: [routing/logs]
    logs/spanform:
      receivers: [routing/logs]
      exporters: [otlp_grpc/spanform]
    logs/backend:
      receivers: [routing/logs, otlp/normalized]
      exporters: [otlp_grpc/backend]
    metrics:
      receivers: [otlp]
      exporters: [otlp_grpc/backend]
