"""Monocle. Content and counts are in span events, and the model is one of the span's numbered entities."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter, FactSource, kind_by
from spanform.emitters.core.places import Copy, Place
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Side

_EVENTS: Final = {"input": ("data.input", "input"), "output": ("data.output", "response")}
_MAX_ENTITIES: Final = 4

kind: Final = kind_by(
    "span.type",
    {
        **dict.fromkeys(("inference", "inference.framework"), "generation"),
        "agentic.tool.invocation": "tool",
        "agentic.invocation": "agent",
    },
)


def _find(context: SpanContext, side: Side) -> list[Copy]:
    name, field = _EVENTS[side]
    for event in context.span.events:
        if event.name == name and event.position is not None and (value := event.attributes.get(field)):
            is_call = context.kind == "generation"
            content = list(map(_message, value if isinstance(value, list) else [value])) if is_call else None
            return [Copy(value, [], content, [event.position], keeps_events=len(event.attributes) > 1)]
    return []


def _message(item: Json) -> Json:
    """From `{"user": "Hi"}`, or `{"assistant": [CALLS]}`."""
    pair = decode(item)
    if not isinstance(pair, dict) or len(pair) != 1:
        return item
    ((role, said),) = pair.items()
    return {"role": role, "content": list(map(_block, said)) if isinstance(said, list) else said}


def _block(item: Json) -> Json:
    call = decode(item)
    if not isinstance(call, dict) or "tool_function" not in call:
        return item
    return {"tool_name" if name == "tool_function" else name: value for name, value in call.items()}


def _details(context: SpanContext) -> JsonObject:
    return next((event.attributes for event in context.span.events if event.name == "metadata"), {})


def _counts(context: SpanContext) -> Counts | None:
    names = ("prompt_tokens", "completion_tokens", "total_tokens", "cache_read_input_tokens")
    input, output, total, read = map(count, map(_details(context).get, names))
    return Counts(input, output, total, read) if context.kind == "generation" and input is not None else None


def _entity(prefix: str) -> FactSource:
    """The name of the first entity whose type begins so."""

    def name(context: SpanContext) -> str | None:
        for number in range(1, _MAX_ENTITIES + 1):
            if (context.text(f"entity.{number}.type") or "").startswith(prefix):
                return context.text(f"entity.{number}.name")
        return None

    return name


DATA_EVENTS: Final = Place("data events", "value", find=_find, in_events=True)

EMITTER: Final[Emitter] = Emitter(
    "monocle",
    scopes=("monocle_apptrace",),
    places=(DATA_EVENTS,),
    kinds=(kind,),
    facts={
        "model": (_entity("model."),),
        "tool_name": (_entity("tool."),),
        "agent_name": (_entity("agent."),),
        "finish_reasons": (lambda context: _details(context).get("finish_reason"),),
    },
    counts=_counts,
)
