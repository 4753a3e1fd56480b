"""Values that Python wrote with `repr`, read as JSON values. Nothing is evaluated, and the time is linear.

| Written | Read as |
|---|---|
| dicts, lists, strings, numbers, `True`, `None` | themselves; tuples and sets are lists |
| `Name(field=…)`, and Pydantic's bare `field=… field=…` | a `PrintedObject` of the fields |
| `<Role.USER: 'user'>` | its value |
| `<Client object at 0x7f>`, `datetime(2026, 1, 2)`, `Role.USER`, `b'…'` | that text |
"""

import re
from typing import Final

from spanform.jsontext import Json, JsonObject
from spanform.lossless import number, printed

_MAX_DEPTH: Final = 100
_ESCAPE: Final = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[bfnrt\\'\"])")
_LETTERS: Final = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_TOKEN: Final = re.compile(
    r"""\s*+(?:'(?P<single>(?:[^\\']++|\\.)*+)'|"(?P<double>(?:[^\\"]++|\\.)*+)"|(?P<mark>[][{}(),:]|\Z)"""
    r"|(?P<number>-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)"
    r"|<[\w.]++: (?P<member>'[^'<>]*+'|-?[0-9]++)>"
    r"""|(?P<opaque><(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>|b'(?:[^\\']++|\\.)*+'|b"(?:[^\\"]++|\\.)*+"|\.\.\.)"""
    r"|(?P<field>\w++)=|(?P<call>[\w.]++(?:\[[\w., \[\]]{1,200}\])?)\(|(?P<name>-?[\w.]++))",
    re.DOTALL,
)
_CONSTANTS: Final = {"True": True, "False": False, "None": None, "true": True, "false": False, "null": None}
_CLOSERS: Final = {"[": "]", "(": ")", "{": "}"}
_START: Final = re.compile(
    r"""\s*+(?:[\[(]\s*+)*+(?:\{\s*+'|[\w.]++(?:\[[\w.]++\])?\(\s*+\w++=|'\w++', |\w++=['"\[<N])"""
)


def _unescape(text: str) -> str:
    """What lies between the quotes of a string literal, as that string."""
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _LETTERS.get(code, code)


def may_be_printed(text: str) -> bool:
    """Whether it starts as the repr of a dict, of an object, or of a list of those."""
    return _START.match(text) is not None


def python_value(text: Json, plain: bool = False) -> Json:
    """The value, or None unless all the text is one. If `plain`, it may only have what JSON has too."""
    if not isinstance(text, str):
        return None
    try:
        return _Parser(text, plain).whole()
    except ValueError:
        return None


def printed_object(text: Json) -> JsonObject | None:
    value = python_value(text)
    return value if isinstance(value, dict) else None


def python_dict(text: str) -> Json:
    """A plain dict literal as the equivalent JSON value, or None."""
    value = python_value(text, plain=True) if text.lstrip().startswith("{") else None
    return value if isinstance(value, dict) else None


class _Parser:
    """Raises ValueError. It never goes back, and has one token in hand."""

    def __init__(self, text: str, plain: bool) -> None:
        self._text, self._plain = text, plain
        self._kind, self._token, self._start, self._end = "", "", 0, 0
        self._advance()

    def whole(self) -> Json:
        if self._kind == "name":  # a lone word is just text
            raise ValueError
        value = self._arguments("", 1) if self._kind == "field" and not self._plain else self._value(0)
        if not self._is_at(""):
            raise ValueError
        return value

    def _advance(self) -> None:
        found = _TOKEN.match(self._text, self._end)
        if found is None or found.lastgroup is None:
            raise ValueError
        self._kind, self._start, self._end = found.lastgroup, self._end, found.end()
        self._token = found[self._kind]

    def _is_at(self, mark: str) -> bool:
        return self._kind == "mark" and self._token == mark

    def _skip(self, mark: str) -> bool:
        if is_there := self._is_at(mark):
            self._advance()
        return is_there

    def _value(self, depth: int) -> Json:
        kind, token, start = self._kind, self._token, self._start
        self._advance()
        if kind in ("single", "double"):
            return _unescape(token)
        if kind == "number":
            return int(token) if token.lstrip("-").isdigit() else number(token)
        if kind == "name" and token in _CONSTANTS:
            return _CONSTANTS[token]
        if kind == "mark" and token in _CLOSERS and depth < _MAX_DEPTH:
            return self._container(_CLOSERS[token], depth + 1)
        if self._plain or kind in ("mark", "field") or depth >= _MAX_DEPTH:
            raise ValueError
        if kind == "call":
            fields = self._arguments(")", depth + 1)
            return self._text[start : self._start].lstrip() if fields is None else printed(token, fields)
        return python_value(token) if kind == "member" else token

    def _container(self, closer: str, depth: int) -> Json:
        items: list[Json] = []
        fields: dict[str, Json] = {}
        while not self._skip(closer):
            item = self._value(depth)
            if closer == "}" and not isinstance(item, (dict, list)) and self._skip(":"):
                fields[str(item)] = self._value(depth)
            else:
                items.append(item)
            if not (self._skip(",") or self._is_at(closer)):
                raise ValueError
        if items and closer == "}" and (fields or self._plain):
            raise ValueError
        return fields if closer == "}" and not items else items

    def _arguments(self, closer: str, depth: int) -> dict[str, Json] | None:
        """The fields, or None if some argument has no name."""
        fields: dict[str, Json] = {}
        has_unnamed = False
        while not self._skip(closer):
            name = self._token if self._kind == "field" else None
            if name is None:
                has_unnamed = True
                self._value(depth)
            else:
                self._advance()
                fields[name] = self._value(depth)
            self._skip(",")
        return None if has_unnamed else fields
