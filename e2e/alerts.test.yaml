# For `promtool test rules`: each alert fires for a sick instance, and not for a healthy one.
rule_files: [../deploy/monitoring/alerts.yaml]
tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="spanform",instance="a"}', values: 1x120}
      - {series: 'spanform_spans_dropped_total{exporter="x",reason="filtered"}', values: 0+50x120}
      - {series: 'spanform_spans_dropped_total{exporter="x",reason="rejected"}', values: 7x120}
      - {series: 'spanform_requests_total{instance="a",outcome="accepted"}', values: 0+100x120}
      - {series: 'spanform_requests_total{instance="a",outcome="overloaded"}', values: 0+1x120}
      - {series: 'spanform_export_failures_total{exporter="x",reason="unavailable"}', values: 3x120}
      - {series: 'spanform_export_shortenings_total{exporter="x"}', values: 2x120}
      - {series: 'spanform_queue_stalled_seconds{exporter="x"}', values: 0x115 0+60x4}
      - {series: 'spanform_queue_repairs_total{exporter="x",reason="damaged"}', values: 1x120}
      - {series: spanform_queue_orphaned_files, values: 0x120}
      - {series: 'spanform_queue_size_bytes{exporter="x"}', values: 10x120}
      - {series: 'spanform_queue_capacity_bytes{exporter="x"}', values: 100x120}
      - {series: 'spanform_workers{instance="a"}', values: 2x120}
      - {series: 'spanform_workers_busy{instance="a"}', values: 1x120}
      - {series: 'spanform_config_last_reload_successful{instance="a"}', values: 0x60 1x60}
      - {series: 'spanform_worker_restarts_total{instance="a",reason="died"}', values: 0x110 1x10}
      - {series: 'spanform_spans_normalized_total{source="s"}', values: 0+1000x120}
      - {series: 'spanform_spans_failed_total{reason="limit"}', values: 0+1x120}
      - {series: 'spanform_log_join_spans_total{outcome="joined"}', values: 0+100x120}
      - {series: 'spanform_log_join_spans_total{outcome="missed"}', values: 0+1x120}
      - {series: 'spanform_genai_unpriced_calls_total{provider="p",model="m"}', values: 4x120}
      - {series: 'spanform_genai_calls_without_usage_total{service="s",request_model="m"}', values: 4x120}
      - {series: 'spanform_genai_cost_usd_total{team="a"}', values: 0+0.5x120}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}

  - name: sick
    interval: 1m
    input_series:
      - {series: 'up{job="spanform",instance="b"}', values: 0x120}
      - {series: 'spanform_spans_dropped_total{exporter="again",reason="rejected"}', values: 0+5x120}
      - {series: 'spanform_spans_dropped_total{exporter="first",reason="rejected"}', values: _x115 5x5}
      - {series: 'spanform_requests_total{instance="a",outcome="accepted"}', values: 0+100x120}
      - {series: 'spanform_requests_total{instance="a",outcome="overloaded"}', values: 0+10x120}
      - {series: 'spanform_export_failures_total{exporter="x",reason="unavailable"}', values: 0+1x120}
      - {series: 'spanform_export_shortenings_total{exporter="x"}', values: 0x100 1x19}
      - {series: 'spanform_queue_stalled_seconds{exporter="x"}', values: 0x100 0+60x19}
      - {series: 'spanform_queue_repairs_total{exporter="running",reason="deleted"}', values: 0x100 1x19}
      - {series: 'spanform_queue_repairs_total{exporter="starting",reason="damaged"}', values: _x115 1x5}
      - {series: spanform_queue_orphaned_files, values: 1x120}
      - {series: 'spanform_queue_size_bytes{exporter="x"}', values: 90x120}
      - {series: 'spanform_queue_capacity_bytes{exporter="x"}', values: 100x120}
      - {series: 'spanform_workers{instance="a"}', values: 2x120}
      - {series: 'spanform_workers_busy{instance="a"}', values: 2x120}
      - {series: 'spanform_config_last_reload_successful{instance="a"}', values: 1x60 0x60}
      - {series: 'spanform_worker_restarts_total{instance="a",reason="died"}', values: 0+1x120}
      - {series: 'spanform_spans_failed_total{reason="limit"}', values: 0+1x120}
      - {series: 'spanform_log_join_spans_total{outcome="joined"}', values: 0+100x120}
      - {series: 'spanform_log_join_spans_total{outcome="missed"}', values: 0+50x120}
      - {series: 'spanform_genai_unpriced_calls_total{provider="p",model="m"}', values: 0+1x120}
      - {series: 'spanform_genai_calls_without_usage_total{service="s",request_model="m"}', values: 0+1x120}
      - {series: 'spanform_genai_cost_usd_total{team="a"}', values: 0+1x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="SpanformDown"}', value: 1}
          - {labels: '{alertname="SpanformDroppingSpans"}', value: 2}
          - {labels: '{alertname="SpanformRefusingRequests"}', value: 1}
          - {labels: '{alertname="SpanformExportFailing"}', value: 1}
          - {labels: '{alertname="SpanformQueueFilling"}', value: 1}
          - {labels: '{alertname="SpanformQueueStalled"}', value: 1}
          - {labels: '{alertname="SpanformQueueRepaired"}', value: 2}
          - {labels: '{alertname="SpanformQueueOrphaned"}', value: 1}
          - {labels: '{alertname="SpanformShorteningSpans"}', value: 1}
          - {labels: '{alertname="SpanformReloadRefused"}', value: 1}
          - {labels: '{alertname="SpanformWorkersSaturated"}', value: 1}
          - {labels: '{alertname="SpanformWorkersRestarting"}', value: 1}
          - {labels: '{alertname="SpanformNormalizationFailing"}', value: 1}
          - {labels: '{alertname="SpanformLogContentMissed"}', value: 1}
          - {labels: '{alertname="SpanformUnpricedModel"}', value: 1}
          - {labels: '{alertname="SpanformCallsWithoutUsage"}', value: 1}
          - {labels: '{alertname="SpanformOverBudget"}', value: 1}
