"""Vercel AI SDK."""

from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.dialect import Claim, Dialect
from spanform.dialects.core.fields import Fields, dig
from spanform.dialects.core.media import file_part
from spanform.dialects.core.parts import tool_call, tool_result
from spanform.jsontext import Json, JsonObject
from spanform.model import File, Part, Reasoning


def _claim_input(root: JsonObject) -> Claim | None:
    prompt = root.get("prompt")
    if root.get("messages") is not None:
        return None
    if isinstance(prompt, str):
        return Claim("prompt", [prompt])
    if isinstance(prompt, list) and prompt and all(isinstance(item, str) or dig(item, "role") for item in prompt):
        return Claim("prompt", prompt)
    return None


def _call(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    id, name, arguments = fields.take_id("toolCallId"), fields.take("toolName"), fields.take("input", "args")
    return tool_call(id, name, arguments, fields, "tool-call", fields.take_flag("providerExecuted"))


def _result(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    failed = block["type"] == "tool-error"
    output = fields.take("error") if failed else fields.take("output", "result")
    return tool_result(
        fields.take_id("toolCallId", "tool_call_id"),
        output,
        fields,
        fields.take_string("toolName", "tool_name"),
        failed or fields.take_flag("isError"),
    )


def _redacted_reasoning(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    data = fields.take_string("data")
    return None if data is None else [Reasoning("redacted", data, None, fields.remainder())]


def _media(block: JsonObject) -> list[Part] | None:
    kind = block["type"]
    fields = Fields(block).open("file") if kind == "reasoning-file" else Fields(block)
    for name in ("image", "data"):
        if isinstance(dig(block, name, "url") or dig(block, name, "data"), str):
            fields.open(name)
            if fields.left.get("type") in ("url", "data"):  # it says which of the two this is
                del fields.left["type"]
    is_url = fields.left.get("image") is None and fields.left.get("data") is None
    payload = fields.take("image", "data", "url")
    is_url = is_url or (isinstance(payload, str) and payload.startswith(("http:", "https:")))
    media_type = fields.take_string("mediaType", "mimeType")
    parts = file_part("url" if is_url else "base64", payload, fields, media_type, "image" if "image" in kind else None)
    if parts and isinstance(parts[0], File):
        parts[0].reasoning = kind == "reasoning-file"
    return parts


def _attribute_tools(attributes: JsonObject) -> Iterator[tuple[Json, list[str]]]:
    if "ai.prompt.tools" in attributes:
        yield attributes["ai.prompt.tools"], ["ai.prompt.tools"]


DIALECT: Final[Dialect] = Dialect(
    "ai-sdk",
    claim_input=_claim_input,
    typed_blocks={
        "tool-call": _call,
        "tool-result": _result,
        "tool-error": _result,
        "redacted-reasoning": _redacted_reasoning,
        **dict.fromkeys(
            ("image", "file", "image-data", "file-data", "image-url", "file-url", "reasoning-file"), _media
        ),
    },
    attribute_tools=_attribute_tools,
    tool_attributes=("ai.prompt.tools",),
)
