"""Amazon Bedrock Converse. A block has no type: its one key says what it is."""

from typing import Final

from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Custom, File, Part, Reasoning
from spanform.normalizer.convention import BlockReader, Claim, Convention
from spanform.normalizer.fields import Fields, dig, stated_finish
from spanform.normalizer.media import first_file
from spanform.normalizer.parts import failed_status, reasoning, text_parts, tool_call, tool_result

_OFFICE: Final = "application/vnd.openxmlformats-officedocument"
_DOCUMENT_TYPES: Final = {
    "pdf": "application/pdf",
    "csv": "text/csv",
    "doc": "application/msword",
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "xls": "application/vnd.ms-excel",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    "html": "text/html",
    "txt": "text/plain",
    "md": "text/markdown",
}


def _claim_output(root: JsonObject) -> Claim | None:
    output = decode(root.get("output"))
    if not isinstance(dig(output, "message"), dict):
        return None
    unread = {name: value for name, value in output.items() if name != "message"}
    return Claim("output", [output["message"]], finish_reason=stated_finish(root), unread=unread or None)


def _tool_use(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("toolUse")
    executed = fields.take("type") == "server_tool_use" or None
    return tool_call(fields.take("toolUseId"), fields.take("name"), fields.take("input"), fields, "toolUse", executed)


def _tool_result(block: JsonObject) -> list[Part] | None:
    if not isinstance(block["toolResult"], dict):
        return None
    fields = Fields(block).open("toolResult")
    return tool_result(fields.take("toolUseId"), fields.take("content"), fields, None, failed_status(fields))


def _reasoning(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("reasoningContent").open("reasoningText")
    if redacted := fields.take_string("redactedContent"):
        return [Reasoning("redacted", redacted, None, fields.remainder())]
    if not isinstance(fields.left.get("text"), str):
        return None
    return reasoning(fields.take("text"), fields, fields.take_string("signature"))


def _media(key: str) -> BlockReader:
    def read(block: JsonObject) -> list[Part] | None:
        if not isinstance(dig(block, key, "source"), dict):
            return None
        fields = Fields(block).open(key).open("source").open("s3Location")
        if key != "document":
            encoding = fields.take_string("format")
            return first_file(fields, {"bytes": "base64", "uri": "url"}, encoding and f"{key}/{encoding}", key)
        media_type = _DOCUMENT_TYPES.get(fields.take_string("format") or "")
        name = fields.take_string("name")
        parts = first_file(fields, {"bytes": "base64", "uri": "url"}, media_type) or [Custom(key, block)]
        if isinstance(parts[0], File):
            parts[0].filename = name
        return parts

    return read


def _cited(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("citationsContent")
    entries = fields.take("content")
    if not isinstance(entries, list) or not all(isinstance(dig(entry, "text"), str) for entry in entries):
        return None
    parts = [part for entry in entries for part in text_parts(entry["text"])]
    if not parts:
        return None
    parts[0].metadata = (fields.remainder() or {}) | (parts[0].metadata or {}) or None
    return parts


def _custom(key: str) -> BlockReader:
    return lambda block: [Custom(key, block)]


def _tool_spec(item: JsonObject) -> list[Json] | None:
    spec = item["toolSpec"]
    if not isinstance(spec, dict):
        return None
    schema = dig(spec, "inputSchema", "json")
    return [spec if schema is None else spec | {"inputSchema": schema}]


CONVENTION: Final = Convention(
    "bedrock",
    claim_output=_claim_output,
    finish_reasons={
        "content-filter": ("content_filtered", "guardrail_intervened"),
        "error": ("malformed_model_output", "malformed_tool_use"),
    },
    keyed_blocks={
        "toolUse": _tool_use,
        "toolResult": _tool_result,
        "reasoningContent": _reasoning,
        "citationsContent": _cited,
        **{key: _media(key) for key in ("image", "video", "audio", "document")},
        **{key: _custom(key) for key in ("guardContent", "cachePoint", "searchResult")},
    },
    tool_carriers=(("toolConfig", "tools"),),
    definition_unwrappers={"toolSpec": _tool_spec, "cachePoint": lambda _: []},
)
