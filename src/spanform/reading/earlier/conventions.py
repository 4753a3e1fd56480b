"""A span that we wrote for a backend, as it would be with the standard attributes alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

from spanform import names
from spanform.emitters.core.dotted import rebuild
from spanform.genai_span import SIDES
from spanform.jsontext import Json, JsonObject, decode, loads, to_text
from spanform.model import Side
from spanform.reading.earlier.chat import from_chat, from_chat_tools

OTHER_FIELDS: Final = "spanform"  # of an OpenInference message: JSON text of those that it has no key for
_ADDRESSES: Final = ("source", "url", "file_path")


@dataclass(slots=True)
class Restored:
    attributes: JsonObject  # all of them
    added: JsonObject = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)

    def take(self, key: str) -> Json:
        if key in self.attributes:
            self.hidden.append(key)
        return self.attributes.pop(key, None)

    def take_under(self, prefix: str) -> list[JsonObject]:
        items, keys = rebuild(self.attributes, [key for key in self.attributes if key.startswith(prefix)], prefix)
        for key in keys:
            self.take(key)
        return items if isinstance(items, list) else []

    def add(self, key: str, value: Json) -> None:
        if key not in ("", names.FROM_BELOW) and key not in self.attributes and value is not None:
            self.attributes[key] = self.added[key] = value


def conventions_of(attributes: JsonObject) -> tuple[names.Convention, ...]:
    listed = attributes.get(names.CONVENTIONS)
    return tuple(name for name in names.ALL_CONVENTIONS if name in listed) if isinstance(listed, list) else ()


def is_filled_root(attributes: JsonObject) -> bool:
    """Whether it is an ordinary span that we gave an input or an output, for a backend's list of traces."""
    is_filled = names.MOVED_FROM["input"] in attributes or names.MOVED_FROM["output"] in attributes
    return is_filled and names.SOURCE not in attributes


def document_uri(document: JsonObject) -> Json:
    """What MLflow's scorers know a document by."""
    metadata = document.get("metadata")
    addresses = (metadata.get(name) for name in _ADDRESSES) if isinstance(metadata, dict) else ()
    return next(filter(None, addresses), document.get("id"))


def restore(attributes: JsonObject) -> Restored:
    """Content goes back under the keys that it came from. A backend's other attributes say nothing new, and stay."""
    span = Restored(dict(attributes))
    sources = {side: span.take(names.MOVED_FROM[side]) for side in SIDES}
    found: list[tuple[str, Json]] = []
    for convention in conventions_of(attributes):
        for side, source in sources.items():
            if isinstance(source, str) and convention in _SIDES:
                found += _SIDES[convention](span, side, source)
        if convention in _OTHER_CONTENT:
            found += _OTHER_CONTENT[convention](span)
    span.take(names.CONVENTIONS)
    span.take(names.KIND)
    for key in [key for key in span.attributes if key.startswith(names.ORIGINAL)]:
        if (own := key.removeprefix(names.ORIGINAL)) not in span.attributes:
            span.add(own, span.take(key))
    for key, value in found:
        span.add(key, value)
    return span


_Found = list[tuple[str, Json]]


def _whole(value: Json, side: Side, source: str) -> _Found:
    """From one attribute that holds the side."""
    if source != names.MESSAGES[side] or value is None:
        return [(source, value)]
    chat = decode(value)
    if isinstance(chat, list):
        chat = {"messages": chat}
    if not isinstance(chat, dict):
        return [(source, value)]
    messages = chat.get("messages") or [_chosen(choice) for choice in chat.get("choices", ())]
    return [(source, from_chat(messages) or None), (names.TOOL_DEFINITIONS, _definitions(chat.get("tools")))]


def _chosen(choice: JsonObject) -> JsonObject:
    return dict(choice["message"], **{name: choice[name] for name in ("finish_reason",) if name in choice})


def _definitions(tools: Json) -> str | None:
    return to_text(from_chat_tools(tools)) if tools and isinstance(tools, list) else None


def _langfuse(span: Restored, side: Side, source: str) -> _Found:
    return _whole(span.take(names.LANGFUSE_SIDES[side]), side, source)


def _mlflow(span: Restored, side: Side, source: str) -> _Found:
    value = span.take(names.MLFLOW_SIDES[side])
    if source == names.RETRIEVAL_VALUES["output"] and isinstance(documents := decode(value), list):
        for document in documents:
            metadata = document.get("metadata")
            if isinstance(metadata, dict) and metadata.get("doc_uri") == document_uri(document):
                metadata.pop("doc_uri", None)
        value = documents
    return _whole(value, side, source)


def _openinference(span: Restored, side: Side, source: str) -> _Found:
    value, media_type = span.take(names.OPENINFERENCE_SIDES[side]), span.take(names.OPENINFERENCE_TYPES[side])
    if source == names.MESSAGES[side] and (listed := span.take_under(names.OPENINFERENCE_MESSAGES[side])):
        return [(source, from_chat([_unflattened(item["message"]) for item in listed]))]
    if source == names.RETRIEVAL_VALUES["output"]:
        listed = span.take_under(names.OPENINFERENCE_DOCUMENTS) or span.take_under(names.OPENINFERENCE_RERANKED)
        return [(source, listed or value)]
    if media_type == "application/json" and isinstance(value, str) and value[:1] in "-0123456789tf":
        value = loads(value)
    return _whole(value, side, source)


def _datadog(span: Restored, side: Side, source: str) -> _Found:
    if source == names.FROM_BELOW:
        span.take(names.MESSAGES[side])
    return _openinference(span, side, source) if source == names.RETRIEVAL_VALUES[side] else []


def _unflattened(message: JsonObject) -> JsonObject:
    others = decode(message.pop(OTHER_FIELDS, None))
    chat: JsonObject = message | (others if isinstance(others, dict) else {})
    for entry in chat.pop("contents", ()):
        item = entry["message_content"]
        if item["type"] != "reasoning":
            chat.setdefault("content", []).append({"image_url": item["image"]["image"]} if "image" in item else item)
        elif "data" in item:
            chat.setdefault("redacted_thinking", []).append(item)
        else:
            chat.setdefault("thinking", []).append({"content": item.get("text", "")})
    if "tool_calls" in chat:
        chat["tool_calls"] = [entry["tool_call"] for entry in chat["tool_calls"]]
    return chat


def _langfuse_extras(span: Restored) -> _Found:
    return [(names.EXTRA[side], span.take(names.LANGFUSE_EXTRA[side])) for side in SIDES]


def _mlflow_tools(span: Restored) -> _Found:
    return [(names.TOOL_DEFINITIONS, _definitions(decode(span.take(names.MLFLOW_TOOLS))))]


def _openinference_tools(span: Restored) -> _Found:
    tools = [decode(item["tool"]["json_schema"]) for item in span.take_under(names.OPENINFERENCE_TOOLS)]
    return [(names.TOOL_DEFINITIONS, _definitions(tools))]


_SIDES: Final[dict[names.Convention, Callable[[Restored, Side, str], _Found]]] = {
    "openinference": _openinference,
    "langfuse": _langfuse,
    "mlflow": _mlflow,
    "datadog": _datadog,
}
_OTHER_CONTENT: Final[dict[names.Convention, Callable[[Restored], _Found]]] = {
    "openinference": _openinference_tools,
    "langfuse": _langfuse_extras,
    "mlflow": _mlflow_tools,
}
