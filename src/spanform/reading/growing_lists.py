"""The lists of messages on a span's attributes, as they grow from one call of a conversation to the next.

Each knows its items at the first call that was seen and at the latest. `shorten` puts the first's in place of the
latest's, and returns the list as it is now. It returns None if the attributes do not continue the list.
"""

import json
import re
from itertools import filterfalse
from typing import Final, NamedTuple

from spanform.jsontext import Json, JsonObject

_OPENING: Final = re.compile(r'(?:\A|"(?:messages|contents|input)"\s*:)\s*(?:\[\s*)?(\[)\s*(?=\{)')
_COMMA: Final = re.compile(r"\s*,\s*")
_NUMBERED: Final = re.compile(r"(.+?\.)(0|[1-9][0-9]{0,5})(\..+)", re.DOTALL)
_SCAN: Final = json.JSONDecoder().raw_decode


def leading_items(text: str, count: int) -> str | None:
    """The text of a list's first items, if it has as many."""
    if (opening := _OPENING.search(text)) is None:
        return None
    end = _end_of_value(text, opening.end())
    for _ in range(count - 1):
        if end is None or (comma := _COMMA.match(text, end)) is None:
            return None
        end = _end_of_value(text, comma.end())
    return text[opening.end() : end] if end else None


class JsonList(NamedTuple):
    """Inside the JSON text of one attribute."""

    key: str
    first: str  # the text between the brackets
    latest: str

    @classmethod
    def of(cls, key: str, text: str) -> "JsonList | None":
        opening = _OPENING.search(text)
        if opening is None or (end := _end_of_value(text, opening.start(1))) is None:
            return None
        items = text[opening.end() : end - 1].rstrip()
        return cls(key, items, items) if items.endswith("}") else None

    def shorten(self, attributes: JsonObject) -> "JsonList | None":
        text = attributes.get(self.key)
        opening = _OPENING.search(text) if isinstance(text, str) else None
        if opening is None or not opening.string.startswith(self.latest, opening.end()):
            return None
        rest = opening.string[opening.end() + len(self.latest) :]
        end = 0
        while comma := _COMMA.match(rest, end):
            if (found := _end_of_value(rest, comma.end())) is None or rest[found - 1] != "}":
                return None
            end = found
        attributes[self.key] = opening.string[: opening.end()] + self.first + rest
        return JsonList(self.key, self.first, self.latest + rest[:end])


class _Items(NamedTuple):
    attributes: JsonObject
    length: int


class NumberedList(NamedTuple):
    """Spelled out by keys such as `prompt.7.role`."""

    prefix: str
    first: _Items
    latest: _Items
    renamed: dict[str, str]  # the latest call's new keys, by those that they were given on the shortened span

    @classmethod
    def of(cls, keys: list[str], attributes: JsonObject, items: list[Json]) -> "NumberedList | None":
        found = [match for key in keys if (match := _NUMBERED.fullmatch(key))]
        if len(found) < len(keys) or {(each[1], int(each[2]) < len(items)) for each in found} != {(found[0][1], True)}:
            return None
        own = _Items({key: attributes[key] for key in keys}, len(items))
        return cls(found[0][1], own, own, {})

    def shorten(self, attributes: JsonObject) -> "NumberedList | None":
        known, known_length = self.latest
        if not known.items() <= attributes.items():
            return None
        others, added, renamed, length = dict(self.first.attributes), {}, {}, known_length
        for key in filterfalse(known.__contains__, attributes):
            if key.startswith(self.prefix) and (found := _NUMBERED.fullmatch(key)) and found[1] == self.prefix:
                if (number := int(found[2])) < known_length:
                    return None
                length = max(length, number + 1)
                # Renumbered, so that the shortened spans have the same few sets of keys.
                renamed[short_key := f"{self.prefix}{number - known_length + self.first.length}{found[3]}"] = key
                others[short_key] = added[key] = attributes[key]
            else:
                others[key] = attributes[key]
        attributes.clear()
        attributes |= others
        return NumberedList(self.prefix, self.first, _Items(known | added, length), renamed)


def _end_of_value(text: str, start: int) -> int | None:
    try:
        return _SCAN(text, start)[1]
    except (ValueError, RecursionError):
        return None
