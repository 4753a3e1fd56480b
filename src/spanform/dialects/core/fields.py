"""Reading fields of raw objects, and keeping the ones that nothing read."""

import math
from typing import Final

from spanform.jsontext import Json, JsonObject

FINISH_FIELDS: Final = ("stop_reason", "finish_reason", "finishReason", "stopReason", "done_reason")
MESSAGE_FIELDS: Final = frozenset({"role", "content", "parts", "tool_calls", "toolCalls", "additional_kwargs"})
RESPONSE_DETAILS: Final = ("response_metadata", "meta", "metadata")  # where a message tells of the call that made it
_METADATA_FIELDS: Final = ("providerOptions", "providerMetadata", "provider_metadata")


def first(fields: JsonObject, *names: str) -> Json:
    """The first of these fields that is present and not null."""
    for name in names:
        if name in fields and (value := fields[name]) is not None:
            return value
    return None


def dig(value: Json, *path: str) -> Json:
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def string(value: Json) -> str | None:
    """The value if it is a non-empty string."""
    return value if isinstance(value, str) and value else None


def double(value: Json) -> float | None:
    if isinstance(value, bool) or not isinstance(value, (int, float, str)):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def flag(value: Json) -> bool | None:
    return value if isinstance(value, bool) else None


def is_empty(value: Json) -> bool:
    return value is None or (isinstance(value, (list, dict)) and not value)


def stated_finish(fields: JsonObject) -> Json:
    for name in FINISH_FIELDS:
        if name in fields and (value := fields[name]) is not None and value != "":
            return value
    return None


def without(fields: JsonObject, *names: str) -> JsonObject:
    """The other fields that have a value."""
    return {name: value for name, value in fields.items() if name not in names and (value or not is_empty(value))}


def without_finish(fields: JsonObject, *names: str) -> JsonObject:
    """The same, also leaving out the finish reason. A second, different one stays."""
    rest, reason = without(fields, *names), stated_finish(fields)
    for name in FINISH_FIELDS:
        if name in rest and rest[name] in (reason, ""):
            del rest[name]
    return rest


def merged(winner: JsonObject, other: JsonObject, name: str = "wrapper") -> JsonObject:
    """The fields of both. Where they differ, the other's are kept under `name`."""
    fields = dict(winner)
    clashes: JsonObject = {}
    for key, value in other.items():
        if fields.get(key) is None:
            fields[key] = value
        elif value is not None and fields[key] != value:
            clashes[key] = value
    if clashes:
        while name in fields:
            name += "_"
        fields[name] = clashes
    return fields


def call_id(value: Json) -> str | None:
    if isinstance(value, str):
        return value or None
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        # Microsoft Agent Framework sends [run id, call id].
        return string(next((item for item in value if item.startswith("call_")), value[-1]))
    return str(value) if isinstance(value, (int, float)) and not isinstance(value, bool) else None


class Fields:
    """A raw object that remembers what was taken from it, so that the rest can become provider metadata."""

    __slots__ = ("left",)

    def __init__(self, raw: JsonObject) -> None:
        self.left = raw.copy()
        if isinstance(raw.get("type"), str):
            del self.left["type"]

    def take(self, *names: str) -> Json:
        """Remove and return the first of these fields that is not null."""
        for name in names:
            if name in self.left and (value := self.left.pop(name)) is not None:
                return value
        return None

    def take_string(self, *names: str) -> str | None:
        for name in names:
            if name in self.left and isinstance(value := self.left[name], str):
                del self.left[name]
                if value:
                    return value
        return None

    def take_id(self, *names: str) -> str | None:
        """A call's id, from the first of these fields that is not null. What cannot be an id stays."""
        for name in names:
            if name in self.left and (value := self.left[name]) is not None:
                if (id := call_id(value)) is not None or value == "":
                    del self.left[name]
                return id
        return None

    def take_flag(self, *names: str) -> bool | None:
        for name in names:
            if name in self.left and isinstance(value := self.left[name], bool):
                del self.left[name]
                return value
        return None

    def open(self, name: str) -> "Fields":
        """Lift the fields of a wrapper, such as `function`, to this level. On a clash the outer one wins."""
        inner = self.left.get(name)
        if isinstance(inner, dict):
            del self.left[name]
            if self.left.keys().isdisjoint(inner):
                self.left.update(inner)
            else:
                self.left = merged(self.left, inner, name)
        return self

    def remainder(self) -> JsonObject | None:
        if not self.left:
            return None
        rest = {name: value for name, value in self.left.items() if value or not is_empty(value)}
        for name in _METADATA_FIELDS:
            if name in rest and isinstance(rest[name], dict):
                rest.update(without(rest.pop(name)))
        return rest or None


def split_choices(choices: list[Json], *names: str) -> tuple[list[Json], list[JsonObject] | None]:
    """Each choice's answer, found under one of `names`, beside its finish reason; and what else the choices held."""
    items: list[Json] = []
    unread: list[JsonObject] = []
    for choice in choices:
        if not isinstance(choice, dict):
            items.append(choice)
            continue
        name = next((name for name in names if choice.get(name) is not None), "")
        items.append(answer(choice.get(name), stated_finish(choice)))
        unread.append(without_finish(choice, name, "index"))
    return items, unread if any(unread) else None


def answer(message: Json, finish_reason: Json) -> JsonObject:
    """An item that carries its envelope's finish reason."""
    return {"message": message if isinstance(message, dict) else {"content": message}, "finish_reason": finish_reason}
