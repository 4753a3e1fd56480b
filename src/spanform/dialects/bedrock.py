"""Amazon Bedrock Converse. A block has no type: its one key says what it is."""

from typing import Final

from spanform.dialects.core.dialect import BlockReader, Claim, Dialect
from spanform.dialects.core.fields import Fields, dig, merged, stated_finish, string, without
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import failed_status, reasoning, text_parts, tool_call, tool_result, with_remainder
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Custom, Part, Reasoning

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
    unread = without(output, "message")
    return Claim("output", [output["message"]], finish_reason=stated_finish(root), unread=unread or None)


def _tool_use(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("toolUse")
    executed = fields.left.get("type") == "server_tool_use" or None
    if fields.left.get("type") in ("tool_use", "server_tool_use"):
        del fields.left["type"]
    return tool_call(
        fields.take_id("toolUseId"), fields.take("name"), fields.take("input"), fields, "toolUse", executed
    )


def _tool_result(block: JsonObject) -> list[Part] | None:
    if not isinstance(block["toolResult"], dict):
        return None
    fields = Fields(block).open("toolResult")
    return tool_result(fields.take_id("toolUseId"), fields.take("content"), fields, None, failed_status(fields))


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
        if media_type := _DOCUMENT_TYPES.get(string(fields.left.get("format")) or ""):
            del fields.left["format"]
        fields.left = merged({"filename": fields.take_string("name")}, fields.left)
        return first_file(fields, {"bytes": "base64", "uri": "url"}, media_type) or [Custom(key, block)]

    return read


def _cited(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("citationsContent")
    entries = fields.take("content")
    if not isinstance(entries, list) or not all(isinstance(dig(e, "text"), str) and len(e) == 1 for e in entries):
        return None
    return with_remainder([part for entry in entries for part in text_parts(entry["text"])], fields) or None


def _custom(key: str) -> BlockReader:
    return lambda block: [Custom(key, block)]


def _tool_spec(item: JsonObject) -> list[Json] | None:
    spec = item["toolSpec"]
    if not isinstance(spec, dict):
        return None
    if isinstance(schema := spec.get("inputSchema"), dict) and schema.keys() == {"json"}:
        spec = spec | {"inputSchema": schema["json"]}
    return [merged(spec, without(item, "toolSpec"))]


DIALECT: Final[Dialect] = Dialect(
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
    definition_unwrappers={"toolSpec": _tool_spec, "cachePoint": lambda item: [] if len(item) == 1 else None},
)
