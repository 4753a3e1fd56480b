"""The query and documents of a retrieval or a reranking, and the texts of an embedding."""

from spanform.dialects import langchain
from spanform.dialects.core.fields import Fields, dig, first, is_empty
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import ToolValue
from spanform.emitters.core.places import Copy
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Side
from spanform.reading.chain import content_of
from spanform.reading.tool_spans import MergedValues


def read_retrieval_value(context: SpanContext, copies: list[Copy], side: Side) -> MergedValues | None:
    result: MergedValues | None = None
    for copy in copies:
        content = content_of(context, copy)
        read = None if copy.kind == "instructions" else _query(content) if side == "input" else _documents(content)
        if read is None:
            continue
        if result is None:
            result = MergedValues(copy, read, [copy])
        elif _is_within(read.value, result.tool.value):
            result.absorbed.append(copy)
            result.tool.extra = read.extra | result.tool.extra
    return result


def embedded_texts(context: SpanContext, copies: list[Copy]) -> list[str] | None:
    for copy in copies:
        value = content_of(context, copy)
        if isinstance(value, dict):
            value = first(value, "input", "inputs", "texts", "text", "contents")
        items = value if isinstance(value, list) else [value]
        if all(isinstance(dig(item, "parts"), list) for item in items):  # messages
            items = [part for item in items for part in item["parts"]]
        texts = [first(item, "content", "text") if isinstance(item, dict) else item for item in items]
        if texts and all(isinstance(text, str) for text in texts):
            return texts
    return None


def _query(value: Json) -> ToolValue | None:
    if not isinstance(value, dict):
        return ToolValue(value) if isinstance(value, str) else None
    rest = dict(value)
    return ToolValue(rest.pop("query"), None, rest) if isinstance(value.get("query"), str) else None


def _documents(value: Json) -> ToolValue | None:
    rest: JsonObject = {}
    if name := next((name for name in ("documents", "results") if isinstance(dig(value, name), list)), None):
        rest = dict(value)
        value = rest.pop(name)
    return ToolValue([_document(item) for item in value], None, rest) if isinstance(value, list) else None


def _document(item: Json) -> JsonObject:
    if not isinstance(item, dict):
        return {"content": item}
    item = langchain.unserialized(item)
    fields = Fields({}) if len(item) > 1 else Fields(item).open("document")
    document = {name: value for name, value in (fields.left or item).items() if not is_empty(value)}
    for spelling in ("page_content", "pageContent"):
        if spelling in document and "content" not in document:
            document["content"] = document.pop(spelling)
    if "metadata" in document:
        document["metadata"] = decode(document["metadata"])
    if document.get("type") == "Document":
        del document["type"]
    return document


def _is_within(other: Json, known: Json) -> bool:
    if not isinstance(other, list) or not isinstance(known, list):
        return bool(other == known)
    return len(other) == len(known) and all(a.items() <= b.items() for a, b in zip(other, known, strict=True))
