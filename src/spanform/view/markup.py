"""Untrusted text and JSON as HTML, character for character. Nothing that comes out of here runs, or loads anything."""

import re
from collections.abc import Iterator
from typing import Final

from markupsafe import Markup, escape

from spanform.jsontext import Json
from spanform.view import exact

_LINK: Final = re.compile(r"https?://|mailto:", re.IGNORECASE)
_JSON_TOKEN: Final = re.compile(
    r'(?P<key>"(?:[^"\\]++|\\.)*+"(?=:))|(?P<string>"(?:[^"\\]++|\\.)*+")|(?P<literal>[\w.+-]+)'
)

# A browser needs seconds to lay out megabytes of text, so long text goes in blocks, laid out as they come into view.
_BLOCK: Final = 16_000

_MAX_FIELDS: Final = 200
_MAX_TABLE_DEPTH: Final = 4


def is_link(url: str) -> bool:
    return _LINK.match(url) is not None


def plain_text(text: str, style: str = "") -> Markup:
    classes = f"plain {style}".rstrip()
    if len(text) <= _BLOCK:
        return Markup(f'<div class="{classes}">{escape(text)}</div>')
    blocks = "".join(f"<div>{escape(block)}</div>" for block in _blocks(text))
    return Markup(f'<div class="{classes} long" tabindex="0">{blocks}</div>')


def code_text(text: str) -> Markup:
    return plain_text(text, "code")


def json_text(value: Json) -> Markup:
    text = exact.readable(value)
    if len(text) > _BLOCK:
        return code_text(text)
    # What lies between the tokens is JSON's own punctuation, which needs no escaping.
    coloured = _JSON_TOKEN.sub(lambda token: f'<span class="{token.lastgroup}">{escape(token[0])}</span>', text)
    return Markup(f'<div class="plain code json">{coloured}</div>')


def any_value(value: Json) -> Markup:
    """Text as it is, and an object as a table of its fields."""
    if isinstance(value, str):
        return code_text(value)
    return _table(value, 1) if isinstance(value, dict) and 0 < len(value) <= _MAX_FIELDS else _field(value, 0)


def _table(value: dict[str, Json] | list[Json], depth: int) -> Markup:
    fields = value.items() if isinstance(value, dict) else enumerate(value)
    rows = "".join(f"<dt>{escape(key)}</dt><dd>{_field(item, depth)}</dd>" for key, item in fields)
    return Markup(f'<dl class="fields">{rows}</dl>')


def _field(value: Json, depth: int) -> Markup:
    """As JSON, unless that would put escapes into its text: code and paths are read without them."""
    if "\\" in exact.compact(value):
        if isinstance(value, str):
            return plain_text(value, "code unescaped")
        if depth < _MAX_TABLE_DEPTH and len(value) <= _MAX_FIELDS:
            return _table(value, depth + 1)
    return json_text(value)


def _blocks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _BLOCK
        if end < len(text):
            end = text.rfind("\n", start + _BLOCK // 2, end) + 1 or text.rfind(" ", start + _BLOCK // 2, end) + 1 or end
        end += text[end - 1 : end + 1] == "\r\n"
        yield text[start:end]
        start = end
