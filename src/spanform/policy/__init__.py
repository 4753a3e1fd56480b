"""The last stage: what each exporter may see."""

from collections.abc import Collection, Container
from typing import Final

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from spanform.otlp.signals import Signal
from spanform.otlp.utf8 import parse_replacing
from spanform.policy import markers
from spanform.policy.attributes import AttributeRules
from spanform.policy.logs import restrict_logs
from spanform.policy.metrics import redact_metrics
from spanform.policy.settings import Limits, Policy, Redaction, Sampling
from spanform.policy.spans import RequestRules
from spanform.reading.registry import BUILT_IN, Registry

__all__ = ["WARNINGS", "Limits", "Policy", "Redaction", "Sampling", "apply_policy"]

WARNINGS: Final = {
    markers.SHORTENED: "Content was shortened to fit a size limit.",
    markers.MEDIA_REPLACED: "Inline media was replaced by its type, size and SHA-256.",
    markers.REMOVED: "The content policy removed all that showed this to be a GenAI span.",
    markers.SAMPLED_OUT: "Content sampling did not choose this trace or session, so the content was removed.",
    markers.WITHHELD: "The content could not be checked against the content policy, so it was removed.",
}


def apply_policy(
    signal: Signal,
    payload: bytes,
    items: int,
    policy: Policy,
    unread: Collection[bytes] = (),
    registry: Registry = BUILT_IN,
    ancestors: Container[bytes] | None = None,
    span_keys: set[str] | None = None,
) -> tuple[bytes, int]:
    """The request as the exporter may see it (`payload` itself if nothing changed), and how many items it has.

    `unread` holds the trace id and span id of each span that normalization gave up on. `registry` knows
    the content keys, those of the user's own instrumentation included. `ancestors` holds the ids of the spans that
    have a GenAI span below them. Without it, a request has been through this before, and any span may be one.
    `span_keys` holds the keys of all spans' own attributes, if they are known.
    """
    if not policy.restricts_content or (signal == "metrics" and not policy.redaction):
        return payload, items
    rules = AttributeRules(policy, registry)
    if signal == "traces":
        try:
            restricted, count = RequestRules(rules, unread, ancestors).restrict(payload, span_keys)
        except DecodeError:
            valid = parse_replacing(signal, payload).SerializeToString()
            return RequestRules(rules, unread, ancestors).restrict(valid)
        return (payload, items) if restricted is payload else (restricted, count)
    request = parse_replacing(signal, payload)
    before = request.SerializeToString()  # other encoders spell the same request differently
    if isinstance(request, ExportLogsServiceRequest):
        restrict_logs(request, rules)
    elif isinstance(request, ExportMetricsServiceRequest):
        redact_metrics(request, rules.redaction_only)
    after = request.SerializeToString()
    return (payload if after == before else after), items
