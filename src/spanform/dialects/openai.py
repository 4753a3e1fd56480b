"""OpenAI Chat Completions and Responses."""

from typing import Final

from spanform.dialects.core.dialect import BlockReader, Claim, Dialect
from spanform.dialects.core.fields import Fields, dig, merged, split_choices, string, without
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import reasoning, text_parts, tool_call, tool_result, with_remainder
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Part, Reasoning

_PROVIDER_RUN: Final = ("web_search", "file_search", "code_interpreter", "image_generation", "tool_search")
_CLIENT_RUN: Final = ("computer", "local_shell", "shell", "apply_patch")


def _claim_input(root: JsonObject) -> Claim | None:
    raw = root.get("input")
    items = decode(raw)
    if isinstance(items, list) and items and all(_is_item(item) for item in items):
        return Claim("input", items, system_prompt=("instructions",))
    if isinstance(raw, str) and isinstance(root.get("model"), str):
        return Claim("input", [raw], system_prompt=("instructions",))
    return None


def _is_item(item: Json) -> bool:
    return isinstance(item, dict) and (isinstance(item.get("role"), str) or isinstance(item.get("type"), str))


def _claim_output(root: JsonObject) -> Claim | None:
    if isinstance(choices := decode(root.get("choices")), list) and choices:
        items, unread = split_choices(choices, "message", "delta", "text")
        return Claim("choices", items, "choices", unread=unread)
    if isinstance(output := decode(root.get("output")), list) and any(_is_output_item(item) for item in output):
        return Claim(
            "output", output, "items", finish_reason=dig(root, "incomplete_details", "reason") or root.get("status")
        )
    if "created" in root and isinstance(images := root.get("data"), list) and images and all(map(_is_image, images)):
        return Claim("data", [{"content": [image | {"type": "image_url"} for image in images]}])
    return None


def _is_image(item: Json) -> bool:
    return bool(dig(item, "b64_json") or dig(item, "url"))


def _is_output_item(item: Json) -> bool:
    kind = string(dig(item, "type")) or ""
    return kind in ("message", "reasoning") or "call" in kind or kind.endswith("_output")


def _function_call(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("function")
    executed = True if block["type"] == "mcp_call" else None
    return tool_call(
        fields.take_id("call_id", "id"), fields.take("name"), fields.take("arguments"), fields, block["type"], executed
    )


def _custom_call(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("custom")
    return tool_call(fields.take_id("call_id", "id"), fields.take("name"), fields.take("input"), fields, "custom")


def _built_in_call(block: JsonObject) -> list[Part] | None:
    name = block["type"].removesuffix("_call")
    bookkeeping = ("id", "call_id", "type", "status")
    arguments = {key: value for key, value in block.items() if key not in bookkeeping}
    fields = Fields({key: block.get(key) for key in bookkeeping})
    return tool_call(
        fields.take_id("call_id", "id"), name, arguments, fields, block["type"], name in _PROVIDER_RUN or None
    )


def _call_output(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    return tool_result(fields.take_id("call_id", "id"), fields.take("output"), fields)


def _reasoning_item(block: JsonObject) -> list[Part] | None:
    if not isinstance(block.get("summary"), list) and not block.get("encrypted_content"):
        return None
    fields = Fields(block)
    parts: list[Part] = []
    for name in ("content", "summary"):
        entries = fields.take(name) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            if isinstance(entry, dict) and isinstance(entry.get("text"), str):
                details = Fields(entry)
                if text := details.take_string("text"):
                    parts.append(Reasoning("text", text, None, details.remainder()))
            elif entry not in (None, ""):
                parts.append(Reasoning("text" if isinstance(entry, str) else "data", entry))
    if encrypted := fields.take_string("encrypted_content"):
        parts.append(Reasoning("encrypted", encrypted))
    if not parts and without(fields.left, "id", "status"):
        return reasoning(None, fields)
    return with_remainder(parts, fields)


def _refusal(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    text = fields.take("refusal")
    return text_parts(text, True, fields.remainder()) if isinstance(text, str) else None


def _image(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("image_url")
    return first_file(
        fields, {"url": "url", "image_url": "url", "file_id": "reference", "b64_json": "base64"}, modality="image"
    )


def _audio(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("input_audio")
    encoding = fields.take_string("format")
    return first_file(fields, {"data": "base64"}, encoding and f"audio/{encoding}", "audio")


def _file(block: JsonObject) -> list[Part] | None:
    if block["type"] == "file" and not isinstance(block.get("file"), dict):
        return None
    return first_file(Fields(block).open("file"), {"file_data": "base64", "file_url": "url", "file_id": "reference"})


def _wrapped_definition(item: JsonObject) -> list[Json] | None:
    name = "function" if isinstance(item.get("function"), dict) else "custom"
    if not isinstance(item.get(name), dict):
        return None
    return [merged(item[name], without(item, name))]


def _listed_tools(item: JsonObject) -> tuple[Json, JsonObject] | None:
    if item.get("type") != "mcp_list_tools":
        return None
    return item.get("tools") or [], without(item, "type", "tools", "id", "server_label")


_BLOCKS: Final[dict[str, BlockReader]] = {
    "function": _function_call,
    "function_call": _function_call,
    "mcp_call": _function_call,
    "custom": _custom_call,
    "custom_tool_call": _custom_call,
    **{f"{name}_call": _built_in_call for name in (*_PROVIDER_RUN, *_CLIENT_RUN)},
    **{f"{name}_call_output": _call_output for name in ("function", "custom_tool", *_CLIENT_RUN)},
    "reasoning": _reasoning_item,
    "refusal": _refusal,
    "image_url": _image,
    "input_image": _image,
    "input_audio": _audio,
    "file": _file,
    "input_file": _file,
}

DIALECT: Final[Dialect] = Dialect(
    "openai",
    claim_input=_claim_input,
    claim_output=_claim_output,
    roles={"developer": "system", "function": "tool"},
    finish_reasons={
        "stop": ("completed",),
        "length": ("max_output_tokens",),
        "tool-calls": ("function_call",),
        "error": ("failed",),
        "other": ("cancelled",),
    },
    typed_blocks=_BLOCKS,
    tool_carriers=(("functions",),),
    tool_containers=("choices", "output"),
    definition_unwrappers={"function": _wrapped_definition, "custom": _wrapped_definition},
    declared_tools=_listed_tools,
)
