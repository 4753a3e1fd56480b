# For a scrape job named spanform.
groups:
  - name: spanform
    rules:
      - alert: SpanformDown
        expr: up{job="spanform"} == 0 or absent(up{job="spanform"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: spanform cannot be scraped.

      - alert: SpanformDroppingSpans
        # A series appears with its first drop, which increase() cannot see.
        expr: |
          sum by (exporter, reason) (
            increase(spanform_spans_dropped_total{reason!~"filtered|no_exporter"}[10m]) > 0
            or spanform_spans_dropped_total{reason!~"filtered|no_exporter"} > 0
              unless last_over_time(spanform_spans_dropped_total[1h] offset 10m)
          )
        labels: {severity: critical}
        annotations:
          summary: Acknowledged spans will not reach {{ $labels.exporter }} ({{ $labels.reason }}).

      - alert: SpanformRefusingRequests
        expr: |
          sum by (instance) (rate(spanform_requests_total{outcome!="accepted"}[5m]))
          / sum by (instance) (rate(spanform_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses {{ $value | humanizePercentage }} of requests."

      - alert: SpanformExportFailing
        expr: sum by (exporter, reason) (rate(spanform_export_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Exports to {{ $labels.exporter }} keep failing ({{ $labels.reason }}).

      - alert: SpanformQueueFilling
        expr: spanform_queue_size_bytes / spanform_queue_capacity_bytes > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The disk queue of {{ $labels.exporter }} is {{ $value | humanizePercentage }} full.

      - alert: SpanformQueueStalled
        expr: spanform_queue_stalled_seconds > 600
        labels: {severity: critical}
        annotations:
          summary: A request in the queue of {{ $labels.exporter }} has been failing for {{ $value | humanizeDuration }}.

      - alert: SpanformQueueRepaired
        # A repair at the start comes before the first scrape, which increase() cannot see.
        expr: |
          increase(spanform_queue_repairs_total[1h]) > 0
          or spanform_queue_repairs_total > 0 unless spanform_queue_repairs_total offset 1h
        labels: {severity: warning}
        annotations:
          summary: The queue file of {{ $labels.exporter }} was {{ $labels.reason }}. Check the volume.

      - alert: SpanformQueueOrphaned
        expr: spanform_queue_orphaned_files > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has queued requests that no exporter will deliver. Its log says what to do."

      - alert: SpanformShorteningSpans
        expr: sum by (exporter) (increase(spanform_export_shortenings_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: Spans are too large for {{ $labels.exporter }}, and arrive with less content.

      - alert: SpanformReloadRefused
        expr: spanform_config_last_reload_successful == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} still runs with its old settings. The log's `reload refused` says why."

      - alert: SpanformWorkersSaturated
        expr: avg_over_time(spanform_workers_busy[10m]) / spanform_workers > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The workers of {{ $labels.instance }} are rarely idle. Add workers or replicas.

      - alert: SpanformWorkersRestarting
        expr: sum by (instance, reason) (increase(spanform_worker_restarts_total[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: Workers of {{ $labels.instance }} keep being replaced ({{ $labels.reason }}).

      - alert: SpanformNormalizationFailing
        expr: sum(rate(spanform_spans_failed_total[10m])) > 0.01 * (sum(rate(spanform_spans_normalized_total[10m])) or vector(0))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than 1% of GenAI spans cannot be normalized.

      - alert: SpanformLogContentMissed
        expr: |
          sum(rate(spanform_log_join_spans_total{outcome="missed"}[10m]))
          / sum(rate(spanform_log_join_spans_total[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the spans whose messages are sent as logs leave without them."

      - alert: SpanformUnpricedModel
        expr: sum by (provider, model) (rate(spanform_genai_unpriced_calls_total[1h])) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The cost figures leave out {{ $labels.model }}. Give its price under `prices`.

      - alert: SpanformCallsWithoutUsage
        expr: sum by (service, request_model) (rate(spanform_genai_calls_without_usage_total[1h])) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Calls of {{ $labels.service }} to {{ $labels.request_model }} have no token counts, so the cost leaves them out.

      # An example. Put in your own budget, and the label of one of your `dimensions`.
      - alert: SpanformOverBudget
        expr: sum by (team) (increase(spanform_genai_cost_usd_total{team!=""}[1d])) > 100
        labels: {severity: warning}
        annotations:
          summary: Team {{ $labels.team }} has spent ${{ $value | printf "%.0f" }} within a day.
