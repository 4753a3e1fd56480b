"""One readable line for each GenAI span: what the service prints when it has no exporter."""

from typing import Final

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spanform import jsontext
from spanform.jsontext import Json, JsonObject
from spanform.otlp.signals import Request
from spanform.otlp.values import attributes

_FIELD_WIDTH: Final = 48
_MESSAGE_WIDTH: Final = 100
_LAST_WORD_KEYS: Final = (
    "gen_ai.output.messages",
    "gen_ai.input.messages",
    "gen_ai.tool.call.result",
    "gen_ai.tool.call.arguments",
    "gen_ai.retrieval.query.text",
)


def console_lines(request: Request) -> bytes:
    assert isinstance(request, ExportTraceServiceRequest)
    lines = []
    for resource in request.resource_spans:
        service = attributes(resource.resource.attributes).get("service.name", "unknown_service")
        for scope in resource.scope_spans:
            for span in scope.spans:
                values = attributes(span.attributes)
                if "spanform.source" in values or "gen_ai.operation.name" in values:
                    lines.append(_line(service, span, values))
    return "".join(lines).encode()


def _line(service: Json, span: Span, values: JsonObject) -> str:
    model = values.get("gen_ai.response.model") or values.get("gen_ai.request.model")
    tokens = [f"{values[key]} {way}" for way in ("in", "out") if (key := f"gen_ai.usage.{way}put_tokens") in values]
    cost = values.get("gen_ai.usage.cost")
    fields = [
        service,
        values.get("gen_ai.operation.name", span.name),
        values.get("gen_ai.tool.name") or model or values.get("gen_ai.agent.name"),
        ", ".join(tokens),
        f"${cost:.6f}" if isinstance(cost, float) else None,
    ]
    last = _error(span, values) or next((_last_message(values[key]) for key in _LAST_WORD_KEYS if key in values), None)
    shown = [_printable(field, _FIELD_WIDTH) for field in fields if field]
    return "  ".join([*shown, _printable(last, _MESSAGE_WIDTH)] if last else shown) + "\n"


def _error(span: Span, values: JsonObject) -> str | None:
    """What a failed span says went wrong, in its status or else in its last exception."""
    if span.status.code != Status.STATUS_CODE_ERROR and "error.type" not in values:
        return None
    exception = next((attributes(e.attributes) for e in reversed(span.events) if e.name == "exception"), {})
    kind = jsontext.to_text(values.get("error.type") or exception.get("exception.type") or "")
    message = span.status.message or jsontext.to_text(exception.get("exception.message") or "")
    repeated = message.startswith(kind.rpartition(".")[2])  # Python's SDK starts the status with the class's name
    return ": ".join(filter(None, ("ERROR", "" if repeated else kind, message)))


def _last_message(value: Json) -> Json:
    match jsontext.decode(value):
        case [*_, {"role": str(role), "parts": list(parts)}]:
            return f"{role}: " + " ".join(filter(None, map(_part, parts)))
    return value


def _part(part: Json) -> str:
    match part:
        case {"type": "text", "content": str(text)}:
            return text
        case {"type": "tool_call", "name": str(name)}:
            return f"{name}({jsontext.to_text(part.get('arguments', ''))})"
        case {"type": "tool_call_response", "response": response}:
            return jsontext.to_text(response)
        case {"type": str(kind)} if kind != "reasoning":
            return f"[{kind}]"
    return ""


def _printable(value: Json, width: int) -> str:
    """The start of a value on one line, with nothing in it that a terminal would obey."""
    text = " ".join(jsontext.to_text(value)[: 10 * width].split())
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
