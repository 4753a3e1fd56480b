"""LangChain and LangGraph, in Python and JavaScript."""

from itertools import groupby
from typing import Final

from spanform.dialects.core.dialect import Claim, Dialect
from spanform.dialects.core.fields import (
    MESSAGE_FIELDS,
    Fields,
    answer,
    dig,
    merged,
    stated_finish,
    string,
    without,
    without_finish,
)
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import by_provider, failed_status, tool_arguments, tool_call, tool_output, tool_result
from spanform.jsontext import Json, JsonObject
from spanform.model import FileKind, Message, Part, Role

_TYPES: Final[dict[str, Role]] = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}
_CLASS_ROLES: Final = {
    "SystemMessage": "system",
    "HumanMessage": "user",
    "AIMessage": "assistant",
    "AIMessageChunk": "assistant",
    "ToolMessage": "tool",
    "FunctionMessage": "function",
}
_PAYLOADS: Final[dict[str, FileKind]] = {"url": "url", "base64": "base64", "file_id": "reference"}


def _claim_output(root: JsonObject) -> Claim | None:
    batches = root.get("generations")
    if not isinstance(batches, list):
        return None
    generations = [item for batch in batches for item in (batch if isinstance(batch, list) else [batch])]
    items: list[Json] = []
    unread: list[JsonObject] = []
    for generation in generations:
        message = dig(generation, "message")
        if not isinstance(message, dict) and not isinstance(message := dig(generation, "text"), str):
            return None
        fields = Fields(generation).open("generation_info").open("generationInfo")
        reason = dig(message, "kwargs", "response_metadata", "incomplete_details", "reason") or stated_finish(
            fields.left
        )
        items.append(answer(message, reason))
        # Beside a message, `text` is a copy of its text.
        read = ("message", "text") if isinstance(message, dict) else ("text",)
        unread.append(without_finish(fields.left, *read))
    return Claim("generations", items, "choices", unread=unread if any(unread) else None) if items else None


def _serialized(item: JsonObject) -> list[JsonObject] | None:
    kwargs, path = item.get("kwargs"), item.get("id")
    if not isinstance(kwargs, dict):
        return None
    name = (string(path[-1]) if isinstance(path, list) and path else None) or ""
    message = merged(kwargs, without(item, "lc", "type", "id", "kwargs"))
    if name in _CLASS_ROLES and message.get("role") is None:
        message["role"] = _CLASS_ROLES[name]
    if name == "AIMessageChunk" and isinstance(message.get("content"), list):
        message["content"] = join_text_chunks(message["content"])
    return [message]


def join_text_chunks(blocks: list[Json]) -> list[Json]:
    """A streamed message has one text block for each chunk."""
    joined: list[Json] = []
    for is_chunk, run in groupby(blocks, _is_text_chunk):
        if is_chunk:
            joined.append({"type": "text", "text": "".join(block["text"] for block in run)})
        else:
            joined += run
    return joined


def _is_text_chunk(block: Json) -> bool:
    return (
        dig(block, "type") == "text"
        and isinstance(block.get("text"), str)
        and block.keys() <= {"type", "text", "index"}
    )


def _dict_form(item: JsonObject) -> list[JsonObject] | None:
    kind, data = string(item.get("type")), item["data"]
    if (
        (kind in _TYPES or kind in ("system", "tool"))
        and isinstance(data, dict)
        and not MESSAGE_FIELDS.isdisjoint(data)
    ):
        return [merged({"type": kind}, merged(data, without(item, "type", "data")))]
    return None


def _server_call(block: JsonObject) -> list[Part] | None:
    if "server_tool_call" in block:
        return None  # the OTel dialect's block of the same type
    fields = Fields(block)
    return tool_call(
        fields.take_id("id"), fields.take("name"), fields.take("args"), fields, block["type"], executed=True
    )


def _server_result(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    return tool_result(fields.take_id("tool_call_id"), fields.take("output"), fields, None, failed_status(fields))


def _media(block: JsonObject) -> list[Part] | None:
    if "modality" in block or "mediaType" in block or "mimeType" in block:
        return None  # the same type names, in the OTel and AI SDK dialects
    fields = Fields(block)
    payloads = dict(_PAYLOADS)
    if block.get("source_type") in ("base64", "url") and fields.take("source_type") == "base64":
        payloads["data"] = "base64"
    return first_file(
        fields, payloads, fields.take_string("mime_type"), None if block["type"] == "file" else block["type"]
    )


def unserialized(item: JsonObject) -> JsonObject:
    """The fields of an object such as a document, which may be in LangChain's serialized form."""
    fields = item.get("kwargs")
    return fields if "lc" in item and isinstance(fields, dict) else item


def response_id(answer: Message) -> str | None:
    return string(dig(answer.metadata, "response_metadata", "id"))


def tool_start(value: Json) -> tuple[Json, JsonObject] | None:
    """The arguments and the other fields of what a callback handler is given when a tool starts."""
    if not isinstance(dig(value, "input_str"), str):
        return None
    rest = dict(value)
    as_text, arguments = rest.pop("input_str"), rest.pop("inputs", None)
    return tool_arguments(as_text)[0] if arguments is None else arguments, rest


def tool_message(value: Json) -> tuple[Json, str, JsonObject] | None:
    """The result, call id and other fields of a ToolMessage, which instrumentations spell in four ways."""
    outer = Fields(value if isinstance(dig(value, "output"), dict) else {})
    message = outer.take("output") or value
    if dig(message, "lc") is not None:
        message = message.get("kwargs")
    elif dig(message, "type") == "tool" and "data" in message:
        message = message["data"]
    if not isinstance(message, dict) or "content" not in message or not string(message.get("tool_call_id")):
        return None
    fields = Fields(message)
    result, id = tool_output(fields.take("content"))[0], fields.take("tool_call_id")
    return result, id, (outer.remainder() or {}) | (fields.remainder() or {})


DIALECT: Final[Dialect] = Dialect(
    "langchain",
    claim_output=_claim_output,
    unwrappers={"lc": _serialized, "data": _dict_form},
    roles={"human": "user", "ai": "assistant"},
    message_types=_TYPES,
    # Its `tool_call` block is read by the OTel dialect, whose field names include LangChain's.
    typed_blocks={
        "server_tool_call": _server_call,
        "server_tool_result": by_provider(_server_result),
        **dict.fromkeys(("image", "audio", "video", "file"), _media),
    },
)
