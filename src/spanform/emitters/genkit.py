"""Genkit, which writes each action's whole input and output."""

from typing import Final

from spanform.dialects.core.fields import dig, is_empty
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place
from spanform.jsontext import Json, JsonObject
from spanform.model import Side
from spanform.usage.responses import read_usage

_INPUT: Final = "genkit:input"
_OUTPUT: Final = "genkit:output"
_SUBTYPE: Final = "genkit:metadata:subtype"
_KINDS: Final = {
    "model": "generation",
    "background-model": "generation",
    "embedder": "embedding",
    "tool": "tool",
    "tool.v2": "tool",
    "retriever": "retriever",
    "evaluator": "evaluator",
}


def kind(context: SpanContext) -> str | None:
    return _KINDS.get(context.text(_SUBTYPE) or "") or ("span" if context.text("genkit:type") == "util" else None)


def _find(context: SpanContext, side: Side) -> list[Copy]:
    key, field = (_INPUT, "messages") if side == "input" else (_OUTPUT, "message")
    value = context.json(key)
    if value is None:
        return []
    if not isinstance(value, dict) or context.kind == "tool":
        return [Copy(value, [key], value)]
    # A response repeats the request that it answers, and the provider's own response.
    if side == "input":
        request = context.object(_OUTPUT).get("request") if _is_response(context.object(_OUTPUT)) else None
        content, echoes = value, [request] if isinstance(request, dict) else []
    else:
        raw = [name for name in ("raw", "custom") if _is_response(value) and read_usage(value.get(name))]
        dropped = (*raw, "request") if _is_response(value) and context.object(_INPUT) else raw
        content, echoes = {k: v for k, v in value.items() if k not in dropped}, [value[name] for name in raw]
    is_part = not is_empty(value.get(field))
    own = Copy(value[field] if is_part else value, [key], content, is_part=is_part and len(value) > 1)
    echoed = [Copy(echo, [_OUTPUT], is_part=True, is_echo=True) for echo in echoes]
    # A wrapper echoes its last step's request, which is its own input and the tool turns since.
    return [*echoed, own] if side == "input" and _is_wrapper(context) else [own, *echoed]


def _is_wrapper(context: SpanContext) -> bool:
    return context.kind == "span" and _is_response(context.object(_OUTPUT))


def _is_response(output: JsonObject) -> bool:
    return "usage" in output and ("message" in output or "candidates" in output)


def _model_name(context: SpanContext) -> tuple[str, str, str]:
    """The name of a model action is `<plugin>/<model>`."""
    is_model = context.kind in ("generation", "embedding") and context.text(_SUBTYPE) in _KINDS
    name = (context.text("genkit:name") if is_model else None) or ""
    return name.partition("/") if "/" in name else ("", "", name)


def _counts(context: SpanContext) -> Counts | None:
    usage = context.object(_OUTPUT).get("usage")
    if not isinstance(usage, dict) or context.kind == "tool":
        return None
    read = count(dig(usage, "custom", "cache_read_input_tokens"))
    write = count(dig(usage, "custom", "cache_creation_input_tokens"))
    counts = Counts(
        count(usage.get("inputTokens")),
        count(usage.get("outputTokens")),
        count(usage.get("totalTokens")),
        count(usage.get("cachedContentTokens"), read),
        write,
        count(usage.get("thoughtsTokens")),
        lacks_cache=read is not None or write is not None,
    )
    counts.lacks_reasoning = counts.reasoning is not None and counts.total != (counts.input or 0) + (counts.output or 0)
    return counts


def _billed_details(context: SpanContext) -> list[Json]:
    output = context.object(_OUTPUT)
    return [output.get("raw"), output.get("custom"), {"usage": dig(output, "usage", "custom")}]


def _parameters(context: SpanContext) -> list[JsonObject]:
    config: Json = context.object(_INPUT).get("config") or dig(context.object(_OUTPUT), "request", "config")
    return [config] if isinstance(config, dict) else []


ACTION: Final = Place("genkit:input, genkit:output", "value", (_INPUT,), (_OUTPUT,), _find)

EMITTER: Final[Emitter] = Emitter(
    "genkit",
    keys=("genkit:*",),
    places=(ACTION,),
    kinds=(kind,),
    facts={
        "provider": (lambda context: _model_name(context)[0],),
        "request_model": (lambda context: _model_name(context)[2],),
        "conversation_id": ("genkit:sessionId",),
        "workflow_name": (lambda context: context.text("genkit:name") if context.text(_SUBTYPE) == "flow" else None,),
        "tool_name": ("genkit:name",),
    },
    parameters=_parameters,
    counts=_counts,
    billed_details=_billed_details,
    is_wrapper=_is_wrapper,
    name_keys=("genkit:name",),
    loggers=("genkit",),
)
