"""Semantic Kernel, which puts a message or a choice in one JSON string."""

from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import merged, without
from spanform.jsontext import JsonObject, decode


def _event_content(item: JsonObject) -> list[JsonObject] | None:
    inner = decode(item["gen_ai.event.content"])
    if not isinstance(inner, dict):
        return None
    default = {"role": item["role"]} if "role" in item else {}
    outer = without(item, "gen_ai.event.content", "role", "event.name")
    if isinstance(inner.get("message"), dict):
        return [inner | {"message": merged(default | inner["message"], outer)}]
    return [merged(default | inner, outer)]


DIALECT: Final[Dialect] = Dialect("semantic-kernel", unwrappers={"gen_ai.event.content": _event_content})
