"""Semantic Kernel, which puts a message or a choice in one JSON string."""

from typing import Final

from spanform.jsontext import JsonObject, decode
from spanform.normalizer.convention import Convention


def _event_content(item: JsonObject) -> list[JsonObject] | None:
    inner = decode(item["gen_ai.event.content"])
    if not isinstance(inner, dict):
        return None
    default = {"role": item["role"]} if "role" in item else {}
    if isinstance(inner.get("message"), dict):
        return [inner | {"message": default | inner["message"]}]
    return [default | inner]


CONVENTION: Final = Convention("semantic-kernel", unwrappers={"gen_ai.event.content": _event_content})
