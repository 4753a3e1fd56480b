"""Our chat messages back as standard ones. A size limit may have taken some of their content since."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Final

from spanform.jsontext import Json, JsonObject, decode, to_text

OUTLINE: Final = "outline"
BLOCK_LENGTHS: Final = "block_lengths"  # of the blocks of text that were joined into a message's content
THOUGHT_BREAK: Final = "\n\n---\n\n"  # between the pieces of reasoning, where a backend takes only one
FENCE: Final = ("```json\n", "\n```")  # around reasoning that a backend would take for JSON


def implied_outline(chat: JsonObject) -> list[JsonObject]:
    """The parts of a message that has no outline of its own."""
    if "tool_call_id" in chat:
        return [{"type": "tool_call_response"}]
    content = chat.get("content")
    return (
        [{"type": "reasoning"}] * (len(chat.get("thinking", ())) + ("reasoning" in chat))
        + [{"type": "text"}] * (len(content) if isinstance(content, list) else bool(content))
        + [{"type": "tool_call", "tool_type": "function"}] * len(chat.get("tool_calls", ()))
    )


def from_chat(messages: list[JsonObject]) -> list[JsonObject]:
    return [_message(message) for message in messages]


def from_chat_tools(tools: list[JsonObject]) -> list[JsonObject]:
    definitions = []
    for tool in tools:
        rest = dict(tool)
        definition = {"type": rest.pop("tool_type", rest.pop("type", None)), **rest.pop("function", {})}
        if "description" in definition:
            definition["description"] = _unfenced(definition["description"])
        definitions.append(definition | rest)
    return definitions


def _message(chat: JsonObject) -> JsonObject:
    message = dict(chat)
    if (lengths := message.pop(BLOCK_LENGTHS, None)) and isinstance(text := message.get("content"), str):
        message["content"] = [text[start:end] for start, end in pairwise([0, *accumulate(lengths[:-1]), len(text)])]
    outline = message.pop(OUTLINE, None) or implied_outline(message)
    shown = _Shown(message, sum(part["type"] == "reasoning" and "content" not in part for part in outline))
    message["parts"] = [part for outlined in outline if (part := shown.fill(dict(outlined)))]
    return message


class _Shown:
    """What a message shows, taken out of it and handed to the parts of its outline in turn."""

    def __init__(self, message: JsonObject, thoughts: int) -> None:
        content = message.pop("content", "")
        texts = [_unfenced(thought["content"]) for thought in message.pop("thinking", ())]
        if "reasoning" in message:
            texts = message.pop("reasoning").split(THOUGHT_BREAK, thoughts - 1)
        self._items: Iterator[Json] = iter(content if isinstance(content, list) else [content])
        self._thoughts: Iterator[str] = iter(texts)
        self._opaque: Iterator[JsonObject] = iter(message.pop("redacted_thinking", ()))
        self._calls: Iterator[JsonObject] = iter(message.pop("tool_calls", ()))
        self._call_id: str | None = message.pop("tool_call_id", None) or None

    def fill(self, part: JsonObject) -> JsonObject | None:
        kind = part["type"]
        if kind in ("tool_call", "server_tool_call"):
            if (call := next(self._calls, None)) is None:
                return None
            part["id"], part["name"] = call.get("id") or None, call["function"]["name"]
            part.setdefault("arguments" if kind == "tool_call" else kind, call["function"].get("arguments"))
        elif kind == "reasoning":
            if "content" not in part:
                part["content"] = next(self._thoughts, "")
            elif part.get("kind") not in (None, "data"):
                part["data"] = next(self._opaque, {}).get("data")
        elif kind == "tool_call_response":
            return {"id": self._call_id, "response": next(self._items, ""), **part}
        else:
            return _fill_item(part, next(self._items, ""))
        return part


def _fill_item(part: JsonObject, item: Json) -> JsonObject:
    kind = part["type"]
    shown = item.get("text", item.get("image_url", item)) if isinstance(item, dict) else item
    if kind == "text":
        part["content"] = to_text(shown)
    elif kind == "data":
        part.setdefault("value", decode(shown))
    elif isinstance(shown, dict):
        part["content" if kind == "blob" else "uri"] = shown.get("url")
    if kind == "blob" and to_text(part.get("content")).startswith("data:"):
        part["content"] = part["content"].rpartition(",")[2]
    if kind == "blob" and (left := to_text(part.get("content", shown))).startswith("["):  # a file's digest
        return {"type": "text", "content": left}
    return part


def _unfenced(text: str) -> str:
    before, after = FENCE
    return text[len(before) : -len(after)] if text.startswith(before) and text.endswith(after) else text
