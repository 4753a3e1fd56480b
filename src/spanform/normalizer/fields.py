"""Reading fields of raw objects, and keeping the ones that nothing read."""

from typing import Final

from spanform.jsontext import Json, JsonObject

FINISH_FIELDS: Final = ("stop_reason", "finish_reason", "finishReason", "stopReason")
_METADATA_FIELDS: Final = ("providerOptions", "providerMetadata", "provider_metadata")
_ENVELOPE_FIELDS: Final = frozenset({"index", *FINISH_FIELDS})


def first(fields: JsonObject, *names: str) -> Json:
    """The first of these fields that is present and not null."""
    for name in names:
        value = fields.get(name)
        if value is not None:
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


def flag(value: Json) -> bool | None:
    return value if isinstance(value, bool) else None


def is_empty(value: Json) -> bool:
    return value is None or (isinstance(value, (list, dict)) and not value)


def stated_finish(fields: JsonObject) -> Json:
    for name in FINISH_FIELDS:
        value = fields.get(name)
        if value is not None and value != "":
            return value
    return None


class Fields:
    """A raw object that remembers what was taken from it, so that the rest can become provider metadata."""

    __slots__ = ("left",)

    def __init__(self, raw: JsonObject) -> None:
        self.left = dict(raw)
        if isinstance(raw.get("type"), str):
            del self.left["type"]

    def take(self, *names: str) -> Json:
        """Remove and return the first of these fields that is not null."""
        for name in names:
            value = self.left.pop(name, None)
            if value is not None:
                return value
        return None

    def take_string(self, *names: str) -> str | None:
        for name in names:
            value = self.left.get(name)
            if isinstance(value, str):
                del self.left[name]
                if value:
                    return value
        return None

    def take_flag(self, *names: str) -> bool | None:
        for name in names:
            value = self.left.get(name)
            if isinstance(value, bool):
                del self.left[name]
                return value
        return None

    def open(self, name: str) -> "Fields":
        """Lift the fields of a wrapper, such as `function`, to this level. On a clash the outer one wins."""
        inner = self.left.get(name)
        if isinstance(inner, dict):
            del self.left[name]
            for key, value in inner.items():
                held = self.left.get(key)
                if held is None:
                    self.left[key] = value
                elif held != value and value is not None:
                    self.left.setdefault(name, {})
                    if isinstance(self.left[name], dict):
                        self.left[name] = {**self.left[name], key: value}
        return self

    def remainder(self) -> JsonObject | None:
        if not self.left:
            return None
        rest = {name: value for name, value in self.left.items() if not is_empty(value)}
        for name in _METADATA_FIELDS:
            if isinstance(rest.get(name), dict):
                rest.update(rest.pop(name))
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
        unread.append({k: v for k, v in choice.items() if k != name and k not in _ENVELOPE_FIELDS and not is_empty(v)})
    return items, unread if any(unread) else None


def answer(message: Json, finish_reason: Json) -> JsonObject:
    """An item that carries its envelope's finish reason."""
    return {"message": message if isinstance(message, dict) else {"content": message}, "finish_reason": finish_reason}
