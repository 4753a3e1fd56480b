# Several spanform replicas. All spans and logs of one process go to the same replica, so that log
# records meet their spans, and the two spans of one model call are counted once.
#
#   applications -> :4317, :4318 -> one replica for each instance of a service -> the replicas' exporters

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317", max_recv_msg_size_mib: 32}
      http: {endpoint: "0.0.0.0:4318", max_request_body_size: 33554432}

exporters:
  load_balancing:
    # A service whose SDK sets no instance id stays on one replica. Not `routing_key: traceID`: the two
    # spans of one call are often in different traces.
    routing_key: attributes
    routing_attributes: [service.name, service.instance.id]
    resolver:
      dns: {hostname: spanform} # the headless service of ../kubernetes
    # Queueing and retrying out here lets a request move to another replica when its own has gone.
    # Do not batch before this: a request for several replicas is retried whole if one of them fails.
    timeout: 30s
    retry_on_failure: {enabled: true, initial_interval: 1s, max_elapsed_time: 0}
    sending_queue: {enabled: true, block_on_overflow: true}
    protocol:
      otlp:
        tls: {insecure: true}
        compression: none
        timeout: 30s
        retry_on_failure: {enabled: false}
        sending_queue: {enabled: false}

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [load_balancing]
    logs:
      receivers: [otlp]
      exporters: [load_balancing]
    metrics:
      receivers: [otlp]
      exporters: [load_balancing]
