"""Anthropic Messages."""

from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import Fields, dig, string
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import by_provider, reasoning, tool_call, tool_result
from spanform.jsontext import JsonObject
from spanform.model import FileKind, Part, Reasoning

_SOURCES: Final[dict[str, dict[str, FileKind]]] = {
    "base64": {"data": "base64"},
    "url": {"url": "url"},
    "file": {"file_id": "reference"},
}


def _tool_use(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    executed = block["type"] != "tool_use" or None
    return tool_call(fields.take_id("id"), fields.take("name"), fields.take("input"), fields, block["type"], executed)


def _tool_result(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    return tool_result(
        fields.take_id("tool_use_id", "id"), fields.take("content"), fields, None, fields.take_flag("is_error")
    )


def _thinking(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    value = fields.take("thinking", "content")
    return reasoning(value, fields, fields.take_string("signature") if isinstance(value, str | None) else None)


def _redacted_thinking(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    data = fields.take_string("data")
    return None if data is None else [Reasoning("redacted", data, None, fields.remainder())]


def _source(block: JsonObject) -> list[Part] | None:
    """A document whose source is text or content has nothing to resolve, and stays a custom part."""
    if (payloads := _SOURCES.get(string(dig(block, "source", "type")) or "")) is None:
        return None
    fields = Fields(block).open("source")
    del fields.left["type"]
    modality = "image" if block["type"] == "image" else None
    return first_file(fields, payloads, fields.take_string("media_type"), modality)


def _upload(block: JsonObject) -> list[Part] | None:
    return first_file(Fields(block), {"file_id": "reference"})


DIALECT: Final[Dialect] = Dialect(
    "anthropic",
    system_prompts=(("system",),),
    finish_reasons={
        "stop": ("end_turn", "stop_sequence"),
        "length": ("model_context_window_exceeded",),
        "tool-calls": ("tool_use",),
        "content-filter": ("refusal",),
        "other": ("pause_turn", "compaction"),
    },
    typed_blocks={
        "tool_use": _tool_use,
        "server_tool_use": _tool_use,
        "mcp_tool_use": _tool_use,
        "tool_result": _tool_result,
        "bash_code_execution_result": by_provider(_tool_result),
        "text_editor_code_execution_view_result": by_provider(_tool_result),
        "thinking": _thinking,
        "redacted_thinking": _redacted_thinking,
        "image": _source,
        "document": _source,
        "container_upload": _upload,
    },
    type_suffixes={"_tool_result": by_provider(_tool_result)},
)
