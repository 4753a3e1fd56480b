"""JSON that is shown as it was written: `10.50` does not become `10.5`, and no key is lost."""

import json
from typing import Final

from spanform.jsontext import Json, JsonObject, decode
from spanform.lossless import ExactNumber

_ONE_LINE: Final = 48  # characters
_scalar: Final = json.JSONEncoder(ensure_ascii=False).encode


def parse(value: Json) -> Json:
    """The object or list that a text stands for. Any other value stays as it is, as does JSON that repeats a key."""
    if not isinstance(value, str) or not isinstance(decode(value), dict | list):
        return value
    try:
        return json.loads(value, parse_float=_number, parse_constant=_number, object_pairs_hook=_without_repeats)
    except ValueError:
        return value


def compact(value: Json) -> str:
    return _write(value, "", "", ":", ",")


def readable(value: Json) -> str:
    """Indented, unless it is short."""
    if len(line := _write(value, "", "", ": ", ", ")) <= _ONE_LINE:
        return line
    return _write(value, "\n", "  ", ": ", ",")


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else compact(value)


def _number(digits: str) -> ExactNumber:
    number = ExactNumber(digits)
    number.digits = digits
    return number


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _write(value: Json, margin: str, step: str, colon: str, comma: str) -> str:
    if not value or not isinstance(value, dict | list):
        return value.digits if isinstance(value, ExactNumber) else _scalar(value)
    inner = margin + step
    if isinstance(value, list):
        opening, closing, items = "[", "]", [_write(item, inner, step, colon, comma) for item in value]
    else:
        opening, closing = "{", "}"
        items = [_scalar(key) + colon + _write(item, inner, step, colon, comma) for key, item in value.items()]
    return opening + inner + (comma + inner).join(items) + margin + closing
