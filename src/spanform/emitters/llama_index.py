"""LlamaIndex under OpenInference, which writes the arguments and the result of each traced method as they are."""

from typing import Final

from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.fields import dig
from spanform.dialects.core.parts import tool_output
from spanform.dialects.core.python_text import printed_object
from spanform.dialects.core.sides import Conversation, read_side
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, ToolValue
from spanform.emitters.core.places import Copy
from spanform.jsontext import Json, JsonObject
from spanform.model import Message, Side, Text

_SCOPE: Final = "openinference.instrumentation.llama_index"
_SPEAKER: Final = "assistant: "


def kind(context: SpanContext) -> str | None:
    """Every method of a model's class is marked as a model call, also the private ones that only build a request."""
    return "chain" if "._prepare_" in context.span.name else None


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    """A model call's values are its messages as Python prints them. Once read, they prove to be copies."""
    if context.kind != "generation":
        return
    if copy.keys == ["input.value"]:
        printed = context.object("input.value").get("messages")
        if isinstance(printed, list) and all(messages := [_printed_message(text) for text in printed]):
            conversation.messages = read_side(messages, "input", Toolbox()).messages
            conversation.is_chat = False  # the dotted messages stay the winner
            if isinstance(options := conversation.rest.get("kwargs"), dict) and context.keys.under("llm.tools."):
                conversation.rest["kwargs"] = {name: value for name, value in options.items() if name != "tools"}
    elif copy.keys == ["output.value"] and isinstance(copy.value, str) and copy.value.startswith(_SPEAKER):
        said = copy.value.removeprefix(_SPEAKER)
        conversation.messages = [] if said in ("", "None") else [Message("assistant", [Text(said)], "output")]


def _printed_message(text: Json) -> JsonObject | None:
    message = printed_object(text) or {}
    blocks, notes = message.get("blocks"), message.get("additional_kwargs")
    if not isinstance(blocks, list) or not isinstance(notes, dict):
        return None
    notes.pop("tool_calls", None)  # the blocks have them too
    return notes | {"role": message.get("role"), "content": [_part(block) for block in blocks]}


def _part(block: Json) -> Json:
    if dig(block, "block_type") == "text":
        return {"type": "text", "text": block.get("text")}
    if dig(block, "block_type") == "tool_call":
        call = {"id": block.get("tool_call_id"), "name": block.get("tool_name"), "arguments": block.get("tool_kwargs")}
        return call | {"type": "tool_call"}
    return block


def _unwrap_tool(context: SpanContext, side: Side, value: Json) -> ToolValue | None:
    if side == "input":
        return ToolValue(value["kwargs"]) if isinstance(value, dict) and value.keys() == {"kwargs"} else None
    if dig(value, "raw_output") is None or "raw_input" not in value:
        return None
    # The other fields repeat the tool's name and arguments, and the result as text.
    return ToolValue(tool_output(value["raw_output"])[0], None, {"is_error": True} if value.get("is_error") else {})


EMITTER: Final[Emitter] = Emitter(
    "llama_index",
    scopes=(_SCOPE,),
    repair=_repair,
    unwrap_tool=_unwrap_tool,
    kinds=(kind,),
    loggers=("llama_index",),
)
