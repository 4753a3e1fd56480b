"""The whole core as one function without I/O. The service's workers and the command line both call it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from spanform.ledger.tally import Tally
from spanform.otlp.signals import REQUEST_TYPES, Signal, count_items
from spanform.policy import Policy, apply_policy, redact_labels
from spanform.reading.logs import ContentRecord, JoinedLogs, content_records
from spanform.reading.request import Enrichment
from spanform.settings import CoreSettings, registry_for


class Output(NamedTuple):
    payload: bytes  # the very object that came in, if nothing changed
    items: int


@dataclass(slots=True)
class Processed:
    items: int  # spans, log records or data points received
    outputs: list[Output]  # one for each policy, in order
    tally: Tally = field(default_factory=Tally)
    content_records: list[ContentRecord] = field(default_factory=list)


def process(
    signal: Signal, payload: bytes, settings: CoreSettings, policies: Sequence[Policy], logs: JoinedLogs
) -> Processed:
    """Normalize a serialized request once and restrict it for each policy. Raises protobuf's DecodeError."""
    if signal == "traces":
        return _process_traces(payload, settings, policies, logs)
    request = REQUEST_TYPES[signal].FromString(payload)
    items = count_items(request)
    registry = registry_for(settings.sources)
    outputs = {policy: Output(*apply_policy(signal, payload, items, policy, (), registry)) for policy in set(policies)}
    processed = Processed(items, [outputs[policy] for policy in policies])
    if isinstance(request, ExportLogsServiceRequest):
        processed.content_records = [r for r in content_records(request) if settings.covers(r.origin.service)]
    return processed


def _process_traces(payload: bytes, settings: CoreSettings, policies: Sequence[Policy], logs: JoinedLogs) -> Processed:
    enrichment = Enrichment(payload, settings, logs)
    items = enrichment.span_count
    written = {keep: enrichment.encode(keep) for keep in {policy.keep for policy in policies}}
    registry = registry_for(settings.sources)
    outputs = {
        policy: Output(*apply_policy("traces", written[policy.keep], items, policy, enrichment.unread, registry))
        for policy in set(policies)
    }
    enrichment.tally.calls = redact_labels(enrichment.tally.calls, policies)
    return Processed(items, [outputs[policy] for policy in policies], enrichment.tally)
