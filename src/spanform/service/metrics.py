"""The service's own metrics. Only the front process has a registry; workers report through their results."""

from importlib.metadata import version
from typing import Final

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from spanform.ledger.prices.book import DATA_DATE
from spanform.ledger.tally import Tally
from spanform.otlp.signals import Signal
from spanform.service import log

ITEMS: Final[dict[Signal, str]] = {"traces": "spans", "logs": "log_records", "metrics": "data_points"}

_LATENCY_BUCKETS: Final = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        build = self._gauge("build_info", "The version, and the date of the bundled prices.", "version", "price_data")
        build.labels(version("spanform"), str(DATA_DATE)).set(1)

        self.requests = self._counter("requests", "Export requests, by answer.", "signal", "transport", "outcome")
        self.latency = Histogram(
            "spanform_request_duration_seconds",
            "Time from a request's arrival to its answer.",
            ("signal", "transport"),
            registry=self.registry,
            buckets=_LATENCY_BUCKETS,
        )
        self.in_flight = self._gauge("in_flight_bytes", "Bytes held by requests that await their answer.", "signal")

        self.received = self._items("received", "in acknowledged requests")
        self.refused = self._items("refused", "in requests that were read and then answered with an error", "reason")
        self.exported = self._items("exported", "that a backend accepted", "exporter")
        self.dropped = self._items("dropped", "that were acknowledged and will not arrive", "exporter", "reason")

        self.normalized = self._counter("spans_normalized", "GenAI spans, by the emitter family read.", "source")
        self.passed_through = self._counter("spans_passed_through", "Spans that had nothing to normalize.")
        self.failed = self._counter("spans_failed", "Spans that could not be normalized.", "reason")
        self.warnings = self._counter("span_warnings", "Codes written to spanform.warnings.", "code")

        self.export_failures = self._counter("export_failures", "Failed attempts to export.", "exporter", "reason")
        self.export_splits = self._counter("export_splits", "Requests halved for a backend's size limit.", "exporter")
        self.export_shortenings = self._counter(
            "export_shortenings", "Spans or log records shortened for a backend's size limit.", "exporter"
        )
        self.queue_requests = self._gauge("queue_requests", "Requests in a disk queue.", "exporter")
        self.queue_size = self._gauge("queue_size_bytes", "Bytes of requests in a disk queue.", "exporter")
        self.queue_capacity = self._gauge("queue_capacity_bytes", "A disk queue's max_size.", "exporter")
        self.queue_stalled = self._gauge(
            "queue_stalled_seconds", "The longest that a request in a disk queue has been failing.", "exporter"
        )
        self.queue_repairs = self._counter(
            "queue_repairs", "Times that a queue's file was written again.", "exporter", "reason"
        )
        self.queue_orphans = self._gauge("queue_orphaned_files", "Queue files with requests, but with no exporter.")

        self.workers = self._gauge("workers", "Worker processes that are ready.")
        self.workers_busy = self._gauge("workers_busy", "Worker processes that have a job.")
        self.worker_restarts = self._counter("worker_restarts", "Workers that were replaced.", "reason")

        self._reloads = self._counter("config_reloads", "Reloads of the configuration, by outcome.", "outcome")
        self._reload_ok = self._gauge(
            "config_last_reload_successful", "0 while the files differ from what is in force."
        )
        self._reload_ok.set(1)

        # A series that starts at 1 shows no increase, so alerts would miss the first event.
        for outcome in ("applied", "invalid", "needs_restart"):
            self._reloads.labels(outcome)
        for cause in ("died", "hung"):
            self.worker_restarts.labels(cause)
        for cause in ("error", "limit", "poison"):
            self.failed.labels(cause)

    def count_tally(self, tally: Tally) -> None:
        for cause, spans in tally.causes.items():
            log.warning("spans not normalized", error=cause, spans=spans)
        if tally.passed_through:
            self.passed_through.inc(tally.passed_through)
        for counter, counts in (
            (self.normalized, tally.normalized),
            (self.failed, tally.failed),
            (self.warnings, tally.warnings),
        ):
            for label, count in counts.items():
                counter.labels(label).inc(count)

    def count_reload(self, outcome: str) -> None:
        self._reloads.labels(outcome).inc()
        self._reload_ok.set(outcome == "applied")

    def count_drop(self, signal: Signal, exporter: str, reason: str, items: int) -> None:
        self.dropped[signal].labels(exporter, reason).inc(items)
        if reason not in ("filtered", "no_exporter"):  # those two were asked for
            log.warning("data dropped", exporter=exporter, reason=reason, signal=signal, items=items)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"spanform_{name}", text, labels, registry=self.registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"spanform_{name}", text, labels, registry=self.registry)

    def _items(self, verb: str, text: str, *labels: str) -> dict[Signal, Counter]:
        return {
            signal: self._counter(f"{items}_{verb}", f"{items.replace('_', ' ').capitalize()} {text}.", *labels)
            for signal, items in ITEMS.items()
        }
