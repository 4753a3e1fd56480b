"""LlamaIndex under OpenInference, which writes the arguments and the result of each traced method as they are."""

import ast
import re
import warnings
from typing import Any, Final

from spanform.extraction.context import SpanContext
from spanform.extraction.emitter import Emitter, Found, ToolValue
from spanform.jsontext import Json, JsonObject
from spanform.model import Message, Side, Text
from spanform.normalizer.definitions import Toolbox
from spanform.normalizer.fields import dig
from spanform.normalizer.parts import tool_output
from spanform.normalizer.sides import Conversation, read_side

_SCOPE: Final = "openinference.instrumentation.llama_index"
_SPEAKER: Final = "assistant: "
_NOTES: Final = "additional_kwargs"
_PRINTED_HEAD: Final = re.compile(r"ChatMessage\(role=<MessageRole\.\w+: '(\w+)'>, ")
_MAX_PRINTED_LENGTH: Final = 100_000


def _kind(context: SpanContext) -> str | None:
    """Every method of a model's class is marked as a model call, also the private ones that only build a request."""
    return "chain" if "._prepare_" in context.span.name else None


def _repair(context: SpanContext, found: Found, conversation: Conversation) -> None:
    """A model call's values are its messages as Python prints them. Once read, they prove to be copies."""
    if context.kind != "generation":
        return
    if found.keys == ["input.value"]:
        printed = context.object("input.value").get("messages")
        if isinstance(printed, list) and all(messages := [_printed_message(text) for text in printed]):
            conversation.messages = read_side(messages, "input", Toolbox()).messages
            conversation.is_chat = False  # the dotted messages stay the winner
            if isinstance(options := conversation.rest.get("kwargs"), dict) and context.under("llm.tools."):
                conversation.rest["kwargs"] = {name: value for name, value in options.items() if name != "tools"}
    elif found.keys == ["output.value"] and isinstance(found.value, str) and found.value.startswith(_SPEAKER):
        said = found.value.removeprefix(_SPEAKER)
        conversation.messages = [] if said in ("", "None") else [Message("assistant", [Text(said)], "output")]


def _printed_message(text: Json) -> JsonObject | None:
    """From `ChatMessage(role=<MessageRole.USER: 'user'>, additional_kwargs={...}, blocks=[TextBlock(...)])`."""
    head = _PRINTED_HEAD.match(text) if isinstance(text, str) and len(text) <= _MAX_PRINTED_LENGTH else None
    if head is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # they would quote the text
            fields = _fields(ast.parse(f"ChatMessage({text[head.end() :]}", mode="eval").body)
        parts = [_part(_fields(block)) for block in fields["blocks"].elts]
        notes = dict(zip(map(ast.literal_eval, fields[_NOTES].keys), fields[_NOTES].values, strict=True))
        notes.pop("tool_calls", None)  # the blocks have them too
        return {name: ast.literal_eval(value) for name, value in notes.items()} | {"role": head[1], "content": parts}
    except (SyntaxError, ValueError, TypeError, KeyError, AttributeError, MemoryError, RecursionError):
        return None


def _fields(call: Any) -> dict[str, Any]:
    return {field.arg: field.value for field in call.keywords}


def _part(fields: dict[str, Any]) -> JsonObject:
    block = {name: ast.literal_eval(value) for name, value in fields.items()}
    if block["block_type"] == "text":
        return {"type": "text", "text": block["text"]}
    return {
        "type": "tool_call",
        "id": block["tool_call_id"],
        "name": block["tool_name"],
        "arguments": block["tool_kwargs"],
    }


def _unwrap_tool(context: SpanContext, side: Side, value: Json) -> ToolValue | None:
    if side == "input":
        return ToolValue(value["kwargs"]) if isinstance(value, dict) and value.keys() == {"kwargs"} else None
    if dig(value, "raw_output") is None or "raw_input" not in value:
        return None
    # The other fields repeat the tool's name and arguments, and the result as text.
    return ToolValue(tool_output(value["raw_output"])[0], None, {"is_error": True} if value.get("is_error") else {})


EMITTER: Final = Emitter(
    "llama_index", scopes=(_SCOPE,), repair=_repair, unwrap_tool=_unwrap_tool, kinds=((1.5, _kind),)
)
