"""MLflow Tracing. Every value is JSON text, plain strings too."""

from typing import Final

from spanform.dialects.core.fields import dig, is_empty
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter, kind_by, time_of_event
from spanform.emitters.core.places import Copy, Place
from spanform.emitters.otel_events import instructions_copy
from spanform.jsontext import Json, JsonObject, to_text
from spanform.model import Side

_SCOPE: Final = "mlflow.tracing.provider"
_CHUNK_EVENT: Final = "mlflow.chunk.item."
_USAGE: Final = "mlflow.chat.tokenUsage"
_PARAMETERS: Final = "invocation_params"  # under LangChain, where it alone has the tools' schemas
_KINDS: Final = {"CHAT_MODEL": "generation", "LLM": "generation", "WORKFLOW": "chain"} | {
    kind.upper(): kind
    for kind in ("agent", "chain", "tool", "retriever", "embedding", "reranker", "guardrail", "evaluator")
}


def _stream(context: SpanContext, side: Side) -> list[Copy]:
    """The response that the chunk events add up to. Chunks of any other format stay as they are."""
    events = [event for event in context.span.events if event.name.startswith(_CHUNK_EVENT)]
    if side == "input" or not events:
        return []
    last = context.decode(events[-1].attributes.get("mlflow.chunk.value"))
    if isinstance(dig(last, "response", "output"), list):  # OpenAI Responses ends with the whole of it
        response = last["response"]
    else:
        response = _joined_chat([context.decode(event.attributes.get("mlflow.chunk.value")) for event in events])
    positions = [event.position for event in events if event.position is not None]
    return [] if response is None else [Copy(response, [], events=positions)]


def _joined_chat(chunks: list[Json]) -> JsonObject | None:
    response: JsonObject = {}
    deltas: dict[str, list[JsonObject]] = {}
    reasons: dict[str, Json] = {}
    for chunk in chunks:
        if not isinstance(dig(chunk, "choices"), list):
            return None
        response |= {name: value for name, value in chunk.items() if value is not None and name != "obfuscation"}
        for choice in chunk["choices"]:
            if not isinstance(dig(choice, "delta"), dict) or choice.get("logprobs"):
                return None
            index = to_text(choice.get("index"))
            deltas.setdefault(index, []).append(choice["delta"])
            reasons[index] = choice.get("finish_reason") or reasons.get(index)
    choices = [{"message": _joined(pieces), "finish_reason": reasons[index]} for index, pieces in deltas.items()]
    return response | {"choices": choices} if choices else None


def _joined(deltas: list[JsonObject]) -> JsonObject:
    """Strings run on from chunk to chunk, and the entries of a list are continued by their `index`."""
    pieces: dict[str, list[Json]] = {}
    for delta in deltas:
        for name, value in delta.items():
            if not is_empty(value):
                pieces.setdefault(name, []).append(value)
    joined: JsonObject = {}
    for name, values in pieces.items():
        if name in ("role", "type", "id", "index"):
            joined[name] = values[0]
        elif all(isinstance(value, str) for value in values):
            joined[name] = "".join(values)
        elif all(isinstance(value, dict) for value in values):
            joined[name] = _joined(values)
        elif all(isinstance(value, list) and all(dig(item, "index") is not None for item in value) for value in values):
            entries: dict[str, list[JsonObject]] = {}
            for item in (item for value in values for item in value):
                entries.setdefault(to_text(item["index"]), []).append(item)
            joined[name] = [_joined(entry) for entry in entries.values()]
        else:
            joined[name] = values
    return joined


def _instructions(context: SpanContext, side: Side) -> list[Copy]:
    """MLflow copies each argument of the call to an attribute of that name."""
    if (
        side == "output"
        or context.scope != _SCOPE
        or context.kind != "generation"
        or context.get("instructions") is None
    ):
        return []
    return instructions_copy(context.json("instructions"), ["instructions"], [])


def _counts(context: SpanContext) -> Counts:
    """Anthropic's names, but inclusive."""
    usage = context.object(_USAGE).get
    names = ("input_tokens", "output_tokens", "total_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    input, output, total, read, write = (count(usage(name)) for name in names)
    return Counts(input, output, total, read, write, keys=[_USAGE])


kind: Final = kind_by("mlflow.spanType", _KINDS)


VALUES: Final = Place(
    "mlflow.spanInputs, mlflow.spanOutputs", "opaque", ("mlflow.spanInputs",), ("mlflow.spanOutputs",)
)
INSTRUCTIONS: Final = Place("instructions", "instructions", find=_instructions)
STREAM: Final = Place("mlflow.chunk.item events", "value", find=_stream, in_events=True)

EMITTER: Final[Emitter] = Emitter(
    "mlflow",
    scopes=(_SCOPE,),
    keys=("mlflow.*",),
    events=(f"{_CHUNK_EVENT}*",),
    places=(VALUES, INSTRUCTIONS, STREAM),
    other_content=("mlflow.chat.messages", "mlflow.chat.tools", "mlflow.chunk.value", _PARAMETERS),
    tool_carriers=(lambda context: context.object(_PARAMETERS).get("tools"), "mlflow.chat.tools"),
    kinds=(kind,),
    facts={
        "provider": ("mlflow.llm.provider",),
        "model": ("mlflow.llm.model",),
        "tool_call_id": ("tool_call_id",),
        "conversation_id": ("mlflow.trace.session",),
        "user_id": ("mlflow.trace.user",),
        "first_chunk": (time_of_event(f"{_CHUNK_EVENT}0"),),
        "cost": (lambda context: context.object("mlflow.llm.cost").get("total_cost"),),
    },
    parameters=lambda context: [context.object(_PARAMETERS)],
    counts=_counts,
    kind_keys=("mlflow.spanType",),
    identifier_keys=("mlflow.llm.model", "mlflow.llm.provider", "mlflow.message.format"),
)
