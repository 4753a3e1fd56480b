"""Messages and tool definitions in the shape of OpenAI's chat API, which is what the backends' pages understand.

That shape has no place for the order of parts or for a part's other fields, such as a signature. Where a message has
such things, its `outline` lists the standard parts without what the message shows. reading/earlier/chat.py undoes this.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Final

from spanform.jsontext import JsonObject, to_text
from spanform.reading.earlier.chat import OUTLINE, implied_outline
from spanform.write.conventions.history import converted

_SHOWN_IMAGES: Final = ("image/png", "image/jpeg", "image/gif", "image/webp")


def to_chat(messages: list[JsonObject]) -> list[JsonObject]:
    """From messages as the GenAI conventions write them."""
    return converted(messages, _messages)


def to_chat_tools(definitions: list[JsonObject]) -> list[JsonObject]:
    """Langfuse and MLflow know only functions, so any other type of tool is noted beside one."""
    tools = []
    for definition in definitions:
        function = dict(definition)
        tool: JsonObject = {"type": "function", "function": function}
        if (kind := function.pop("type")) != "function":
            tool["tool_type"] = kind
        if "provider_metadata" in function:
            tool["provider_metadata"] = function.pop("provider_metadata")
        tools.append(tool)
    return tools


def plain_message(role: str, texts: Sequence[str]) -> JsonObject:
    return {"role": role, "content": texts[0] if len(texts) == 1 else [_text(text) for text in texts]}


def text_of(message: JsonObject) -> str | list[JsonObject]:
    """Its text in one piece. Blocks that meet inside a word stay blocks, so that redaction can try them both ways."""
    content = message["content"]
    if isinstance(content, str):
        return content
    blocks = [item for item in content if item.get("text")]
    if message["role"] == "assistant":  # it wrote one text, which chunks or citations have cut up
        return "".join(block["text"] for block in blocks)
    pieces = [block["text"] for block in blocks[:1]]
    for before, after in pairwise(block["text"] for block in blocks):
        if before[-1].isspace() or after[0].isspace():
            pieces.append(after)
        elif after[0] == "[" or (before[-1] in ".?!:]" and after[0].isupper()):
            pieces += ("\n", after)
        else:
            return blocks
    return "".join(pieces)


def _messages(messages: list[JsonObject], _: int) -> list[JsonObject]:
    return [_message(message) for message in messages]


def _message(message: JsonObject) -> JsonObject:
    chat: JsonObject = {"role": message["role"], "content": "", **message}
    parts = chat.pop("parts")
    if chat.get("finish_reason") == "unknown" and "finish_reason_raw" not in chat:
        del chat["finish_reason"]
    if len(parts) == 1 and len(parts[0]) == 2 and parts[0]["type"] == "text":
        chat["content"] = parts[0]["content"]
        return chat
    items: list[JsonObject] = []
    outline = [_show(dict(part), chat, items) for part in parts]
    if items:
        chat["content"] = items[0]["text"] if len(items) == 1 and "text" in items[0] else items
    if outline != implied_outline(chat):
        chat[OUTLINE] = outline
    return chat


def _show(part: JsonObject, chat: JsonObject, items: list[JsonObject]) -> JsonObject:
    """Moves what can be shown of a part to the message, or to the items of its content. Returns the rest."""
    kind = part["type"]
    if kind == "text":
        items.append(_text(part.pop("content")))
    elif kind in ("tool_call", "server_tool_call"):
        function = {"name": part.pop("name"), "arguments": _take(part, "arguments" if kind == "tool_call" else kind)}
        call = {"id": part.pop("id", None) or "", "type": "function", "function": function}
        chat.setdefault("tool_calls", []).append(call)
    elif kind == "tool_call_response":
        chat["tool_call_id"] = part.pop("id", None) or ""
        items.append(_text(_take(part, "response")))
    elif kind == "reasoning":
        if part["content"]:
            chat.setdefault("thinking", []).append({"type": "thinking", "content": part.pop("content")})
        elif "data" in part:
            chat.setdefault("redacted_thinking", []).append({"type": "redacted_thinking", "data": part.pop("data")})
    elif kind == "data":
        items.append(_text(_take(part, "value")))
    elif url := _take_image(part):
        items.append({"type": "image_url", "image_url": {"url": url}})
    else:  # one item of any other type would cost the message, or the whole conversation, its chat view
        if kind == "blob":  # Langfuse makes an attachment of a data URI
            part["content"] = f"data:{part.get('mime_type', 'application/octet-stream')};base64,{part['content']}"
        items.append(_text(_label(part)))
    return part


def _take(part: JsonObject, field: str) -> str:
    """A value as text. A number stays in the part too, or 42 could not be told from "42"."""
    return to_text(part.pop(field) if isinstance(part[field], (str, dict, list)) else part[field])


def _text(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _take_image(part: JsonObject) -> str | None:
    if part.get("modality") != "image":
        return None
    media_type = part.get("mime_type", _SHOWN_IMAGES[0])  # a browser goes by the bytes
    if part["type"] == "blob" and media_type in _SHOWN_IMAGES:
        return f"data:{media_type};base64,{part.pop('content')}"
    return part.pop("uri") if part.get("uri", "").startswith(("http://", "https://")) else None


def _label(part: JsonObject) -> str:
    what = part.get("modality") or part.get("kind") or part["type"]
    address = part.get("uri", "")
    which = part.get("filename") or part.get("file_id") or ("" if address.startswith("data:") else address)
    return f"[{what}: {which or part['mime_type']}]" if which or "mime_type" in part else f"[{what}]"
