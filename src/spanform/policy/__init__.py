"""The last stage: what each exporter may see."""

from collections.abc import Collection
from typing import Final

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spanform.otlp.signals import Signal, count_items
from spanform.otlp.utf8 import parse_replacing
from spanform.policy import markers
from spanform.policy.labels import redact_labels
from spanform.policy.logs import restrict_logs
from spanform.policy.settings import Limits, Policy, Redaction
from spanform.policy.spans import restrict_spans
from spanform.reading.registry import BUILT_IN, Registry

__all__ = ["WARNINGS", "Limits", "Policy", "Redaction", "apply_policy", "redact_labels"]

WARNINGS: Final = {
    markers.SHORTENED: "Content was shortened to fit a size limit.",
    markers.MEDIA_REPLACED: "Inline media was replaced by its type, size and SHA-256.",
    markers.REMOVED: "The content policy removed all that showed this to be a GenAI span.",
    markers.WITHHELD: "The content could not be checked against the content policy, so it was removed.",
}


def apply_policy(
    signal: Signal,
    payload: bytes,
    items: int,
    policy: Policy,
    unread: Collection[bytes] = (),
    registry: Registry = BUILT_IN,
) -> tuple[bytes, int]:
    """The request as the exporter may see it (`payload` itself if nothing changed), and how many items it has.

    `unread` holds the trace id and span id of each span that normalization gave up on. `registry` knows
    the content keys, those of the user's own instrumentation included.
    """
    if not policy.restricts_content or signal == "metrics":
        return payload, items
    request = parse_replacing(signal, payload)
    before = request.SerializeToString()  # other encoders spell the same request differently
    if isinstance(request, ExportTraceServiceRequest):
        restrict_spans(request, policy, unread, registry)
    elif isinstance(request, ExportLogsServiceRequest):
        restrict_logs(request, policy, registry)
    after = request.SerializeToString()
    return (payload, items) if after == before else (after, count_items(request))
