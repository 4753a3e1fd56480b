"""The values of named keys in text that does not parse: `"ssn": "…`, `{'ssn': …}`, `User(ssn=…)`, `?ssn=…`."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from spanform.policy.detectors import Span, compile_pattern

_QUOTED: Final = rb""""(?P<double>(?:[^"\\]|\\.)*+)"?|'(?P<single>(?:[^'\\]|\\.)*+)'?"""  # the end may be cut off
_STRING: Final = re.compile(rb"[bu]?(?:" + _QUOTED + rb")", re.DOTALL)
_OPENING: Final = re.compile(rb"[\w.]*+[\[{(]")
_NESTING: Final = re.compile(_QUOTED + rb"|(?P<open>[\[{(])|(?P<close>[\]})])", re.DOTALL)
_AFTER_EQUALS: Final = re.compile(rb"""[^\s,;&"'\\\]})]*""")
_AFTER_COLON: Final = re.compile(rb"""[^\r\n,"\\\]}]*""")


def fold(key: str) -> str:
    """`api_key`, `apiKey` and `API-KEY` are one name."""
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


def key_pattern(names: Iterable[str]) -> str:
    spellings = ("[_ -]?".join(rf"\x{{{ord(letter):x}}}" for letter in fold(name)) for name in names)
    return rf"""(?i)(?:^|[^\w-])_*(?:{"|".join(spellings)})(?:["']\s*:\s*|["']?[ \t]*[:=][ \t]*)"""


class NamedValues:
    def __init__(self, names: Iterable[str]) -> None:
        self._key = compile_pattern(key_pattern(names))

    def find(self, text: bytes) -> Iterator[Span]:
        at = 0
        while at < len(text) and (key := self._key.search(text, at)):
            start, at = _value(text, key.end(), _AFTER_EQUALS if key[0].rstrip().endswith(b"=") else _AFTER_COLON)
            yield start, at


def _value(text: bytes, start: int, bare: re.Pattern[bytes]) -> Span:
    if string := _STRING.match(text, start):
        return string.span(string.lastgroup or 0)
    if not _OPENING.match(text, start):
        word = bare.match(text, start)
        return start, word.end() if word else start
    depth = 0
    for token in _NESTING.finditer(text, start):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 0:
            return start, token.end()
    return start, len(text)
