"""The content policy for a call's names and dimensions: they fare as the attributes of a forwarded span would."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Final

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spanform import names
from spanform.calls.model_call import ModelCall
from spanform.jsontext import to_text
from spanform.ledger.dimensions import attribute_of
from spanform.otlp.values import attributes, key_values
from spanform.policy import Policy, apply_policy

_ATTRIBUTES: Final = {
    "response_id": "gen_ai.response.id",
    "service": "service.name",
    "provider": "gen_ai.provider.name",
    "model": "gen_ai.response.model",
    "request_model": "gen_ai.request.model",
    "operation": "gen_ai.operation.name",
    "error_type": "error.type",
    "user": attribute_of("user"),
    "session": attribute_of("session"),
}


def with_allowed_labels(calls: Iterable[ModelCall], policy: Policy) -> Iterator[ModelCall]:
    allowed = lru_cache(4096)(partial(_allowed, policy))
    for call in calls:
        for field, key in _ATTRIBUTES.items():
            setattr(call, field, allowed(key, getattr(call, field)))
        call.dimensions = {name: allowed(name, value) for name, value in call.dimensions.items()}
        if call.usage:
            call.usage = replace(call.usage, provider=call.provider, model=call.model)
        yield call


def _allowed(policy: Policy, key: str, value: str | None) -> str | None:
    if value is None:
        return None
    request = ExportTraceServiceRequest()
    given = {names.SOURCE: "otel", "gen_ai.operation.name": "chat", key: value.encode(errors="replace").decode()}
    request.resource_spans.add().scope_spans.add().spans.add(attributes=key_values(given))
    request.ParseFromString(apply_policy("traces", request.SerializeToString(), 1, policy)[0])
    spans = (span for resource in request.resource_spans for scope in resource.scope_spans for span in scope.spans)
    return next((to_text(left) for span in spans if (left := attributes(span.attributes).get(key))), None)
