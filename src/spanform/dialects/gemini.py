"""Gemini, Vertex AI and Google ADK. Blocks have no type, and every name comes in two spellings."""

from typing import Final

from spanform.dialects.core.dialect import Claim, Dialect
from spanform.dialects.core.fields import Fields, dig, split_choices
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import cited_text, reasoning, text_parts, tool_call, tool_result
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Part, ToolResult


def _claim_input(root: JsonObject) -> Claim | None:
    for key in ("new_message", "contents"):
        if (value := root.get(key)) is not None:
            return Claim(key, value if isinstance(value, list) else [value])
    return None


def _claim_output(root: JsonObject) -> Claim | None:
    candidates = decode(root.get("candidates"))
    if not candidates and (blocked := _block_reason(root)):
        return Claim("candidates", [], finish_reason=blocked)
    if not isinstance(candidates, list) or not candidates or dig(candidates[0], "message") is not None:
        return None
    items, unread = split_choices(candidates, "content")
    return Claim("candidates", items, "choices", unread=unread)


def _block_reason(root: JsonObject) -> Json:
    return dig(root, "promptFeedback", "blockReason") or dig(root, "prompt_feedback", "block_reason")


def _text(block: JsonObject) -> list[Part] | None:
    text = block["text"]
    if not isinstance(text, str):
        return None
    if len(block) == 1:
        return text_parts(text)
    fields = Fields(block)
    del fields.left["text"]
    if fields.take_flag("thought"):
        return reasoning(text, fields, fields.take_string("thoughtSignature", "thought_signature"))
    return cited_text(text, fields)


def _function_call(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("functionCall").open("function_call")
    return tool_call(
        fields.take_id("id"), fields.take("name"), fields.take("args", "arguments"), fields, "functionCall"
    )


def _function_response(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("functionResponse").open("function_response")
    if "response" not in fields.left and "name" not in fields.left:
        return None
    return tool_result(fields.take_id("id"), fields.take("response"), fields, fields.take_string("name"))


def _media(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("inlineData").open("inline_data").open("fileData").open("file_data")
    media_type = fields.take_string("mimeType", "mime_type")
    return first_file(fields, {"data": "base64", "fileUri": "url", "file_uri": "url"}, media_type)


def _code(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    code = fields.take("executableCode", "executable_code")
    return tool_call(None, "code_execution", code, fields, "executable_code", executed=True)


def _code_result(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    result = fields.take("codeExecutionResult", "code_execution_result")
    failed = dig(result, "outcome") not in (None, "OUTCOME_OK")
    return [ToolResult(None, result, "code_execution", failed or None, fields.remainder(), provider_executed=True)]


def _declarations(item: JsonObject) -> list[Json] | None:
    key = "functionDeclarations" if item.get("functionDeclarations") is not None else "function_declarations"
    if not isinstance(declarations := item.get(key), list):
        return None
    return declarations + [{name: tool} for name, tool in item.items() if name != key and tool is not None]


DIALECT: Final[Dialect] = Dialect(
    "gemini",
    claim_input=_claim_input,
    claim_output=_claim_output,
    system_prompts=(
        ("systemInstruction",),
        ("system_instruction",),
        ("config", "system_instruction"),
        ("config", "systemInstruction"),
    ),
    roles={"model": "assistant"},
    finish_reasons={
        "content-filter": (
            *("safety", "recitation", "blocklist", "prohibited_content", "spii", "model_armor", "jailbreak"),
            *("image_safety", "image_prohibited_content", "image_recitation"),
        ),
        "error": ("malformed_function_call", "unexpected_tool_call", "malformed_response"),
        "other": ("language",),
    },
    keyed_blocks={
        "functionCall": _function_call,
        "function_call": _function_call,
        "functionResponse": _function_response,
        "function_response": _function_response,
        **dict.fromkeys(("inlineData", "inline_data", "fileData", "file_data"), _media),
        "executableCode": _code,
        "executable_code": _code,
        "codeExecutionResult": _code_result,
        "code_execution_result": _code_result,
        "text": _text,
    },
    tool_carriers=(("config", "tools"),),
    tool_containers=("candidates", "contents", "new_message"),
    definition_unwrappers={"functionDeclarations": _declarations, "function_declarations": _declarations},
)
