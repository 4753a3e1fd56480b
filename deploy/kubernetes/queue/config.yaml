workers: 2

exporters:
  otlp_grpc/collector:
    endpoint: collector:14317
    tls: {insecure: true}
    sending_queue:
      directory: /var/lib/spanform
      max_size: 8GiB # the volume has 10 GiB
