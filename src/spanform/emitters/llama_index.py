"""LlamaIndex. OpenInference writes each traced method's arguments and result, and its own exporter writes events."""

from typing import Final

from spanform.dialects.core.fields import dig
from spanform.dialects.core.parts import tool_output
from spanform.dialects.core.sides import Conversation, is_claimed
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.dotted import rebuild
from spanform.emitters.core.emitter import Emitter, ToolValue
from spanform.emitters.core.places import Copy, Place
from spanform.jsontext import Json, decode
from spanform.model import Message, Side, Text

_SCOPE: Final = "openinference.instrumentation.llama_index"
_OWN_SCOPE: Final = "llamaindex.opentelemetry.tracer"
_EVENTS: Final[dict[Side, str]] = {"input": "LLMChatStartEvent", "output": "LLMChatEndEvent"}
_BOOKKEEPING: Final = ("timestamp", "id_", "span_id", "class_name", "tags.")  # the span has the same
_SPEAKER: Final = "assistant: "


def kind(context: SpanContext) -> str | None:
    """Every method of a model's class is marked as a model call, also the private ones that only build a request."""
    if context.scope == _OWN_SCOPE:
        return "generation" if any(event.name == _EVENTS["input"] for event in context.span.events) else None
    return "chain" if "._prepare_" in context.span.name else None


def _chat_events(context: SpanContext, side: Side) -> list[Copy]:
    """Objects are flattened into dotted keys, and what is neither text nor a number is JSON text."""
    event = next((event for event in context.span.events if event.name == _EVENTS[side]), None)
    if event is None or event.position is None or context.kind != "generation":
        return []
    own = {key: decode(value) for key, value in event.attributes.items() if not key.startswith(_BOOKKEEPING)}
    fields: Json = rebuild(own, list(own), "")[0]
    if not isinstance(fields, dict):
        return []
    if side == "output":  # it repeats the input, and has the provider's response beside its own copy of the answer
        response = fields.get("response")
        raw = dig(response, "raw")
        fields = raw if isinstance(raw, dict) and is_claimed(raw, side) else response
    else:
        fields |= {"model": dig(fields, "model_dict", "model_name"), "kwargs": fields.pop("additional_kwargs", None)}
    return [Copy(fields, [], fields, [event.position])] if fields else []


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    """A model call's output is its answer's text, after the speaker's name."""
    is_answer = context.kind == "generation" and copy.keys == ["output.value"]
    if is_answer and isinstance(copy.value, str) and copy.value.startswith(_SPEAKER):
        said = copy.value.removeprefix(_SPEAKER)
        conversation.messages = [] if said in ("", "None") else [Message("assistant", [Text(said)], "output")]


def _unwrap_tool(context: SpanContext, side: Side, value: Json) -> ToolValue | None:
    if side == "input" or dig(value, "raw_output") is None or "raw_input" not in value:
        return None
    # The other fields repeat the tool's name and arguments, and the result as text.
    return ToolValue(tool_output(value["raw_output"])[0], None, {"is_error": True} if value.get("is_error") else {})


CHAT_EVENTS: Final = Place("LLMChat events", "value", find=_chat_events, in_events=True)

EMITTER: Final[Emitter] = Emitter(
    "llama_index",
    scopes=(_SCOPE,),
    events=tuple(_EVENTS.values()),
    places=(CHAT_EVENTS,),
    repair=_repair,
    unwrap_tool=_unwrap_tool,
    kinds=(kind,),
    loggers=("llama_index",),
)
