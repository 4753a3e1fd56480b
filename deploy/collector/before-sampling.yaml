# One Collector on both sides of spanform:
#
#   applications -> :4317, :4318 -> spanform -> :14317, :14318 -> sampling -> backend
#
# spanform sees every span before any is sampled away, so its token and cost metrics are complete.
# Start it with `--to grpc://collector:14317`.

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317", max_recv_msg_size_mib: 32}
      http: {endpoint: "0.0.0.0:4318", max_request_body_size: 33554432}
  otlp/normalized:
    protocols:
      grpc: {endpoint: "0.0.0.0:14317", max_recv_msg_size_mib: 64}
      http: {endpoint: "0.0.0.0:14318", max_request_body_size: 67108864}

processors:
  probabilistic_sampler: # tail sampling belongs in the same place
    sampling_percentage: ${env:SAMPLING_PERCENTAGE:-100}

exporters:
  otlp_grpc/spanform:
    endpoint: spanform:4317
    tls: {insecure: true}
    compression: none # or gzip. With zstd or snappy over gRPC, the Collector drops the data.
    timeout: 30s # spanform answers once its own downstream has accepted
    retry_on_failure: &retry {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue: &queue
      block_on_overflow: true
      batch: {sizer: bytes, min_size: 1048576, flush_timeout: 200ms}
  otlp_http/spanform: # to use HTTP, name this one in the pipelines
    endpoint: http://spanform:4318
    compression: none
    retry_on_failure: *retry
    sending_queue: *queue
  otlp_grpc/backend:
    endpoint: backend:4317
    tls: {insecure: true}

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_grpc/spanform]
    logs: # some instrumentations send their messages as log records
      receivers: [otlp]
      exporters: [otlp_grpc/spanform]
    traces/normalized:
      receivers: [otlp/normalized]
      processors: [probabilistic_sampler]
      exporters: [otlp_grpc/backend]
    logs/normalized:
      receivers: [otlp/normalized]
      exporters: [otlp_grpc/backend]
    metrics:
      receivers: [otlp]
      exporters: [otlp_grpc/backend]
