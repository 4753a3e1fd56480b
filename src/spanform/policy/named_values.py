"""The values of named keys in text that is not JSON: `{'ssn': …`, `User(ssn=…)`, `?ssn=…`, `**SSN:** …`, `<ssn>…`."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from spanform.policy.detectors import compile_pattern
from spanform.policy.escapes import COLOUR
from spanform.policy.numbers import Stretch

_QUOTED: Final = rb""""(?P<double>(?:[^"\\]|\\.)*+)"?|'(?P<single>(?:[^'\\]|\\.)*+)'?"""  # the end may be cut off
_STRING: Final = re.compile(rb"[bu]?(?:" + _QUOTED + rb")", re.DOTALL)
_OPENING: Final = re.compile(rb"[\w.]*+[\[{(]")
_NESTING: Final = re.compile(_QUOTED + rb"|(?P<open>[\[{(])|(?P<close>[\]})])", re.DOTALL)
_AFTER_EQUALS: Final = re.compile(rb"""[^\s,;&"'\\\]})]*""")
_AFTER_COLON: Final = re.compile(rb"""[^\r\n,"\\\]}]*""")
_UNCLOSED: Final = re.compile(rb"""[^\s"'`,.)\\][^\r\n"\\]*""")
_BLOCK: Final = re.compile(rb"[|>][+-]?(?:\r?\n+[ \t]+[^\r\n]*)+")  # YAML's
_CLOSING: Final = re.compile(rb"</([^\s<>]+)\s*>")
_TAG: Final = re.compile(rb"<([^\s<>]+)[^<>]*>")


def fold(key: str) -> str:
    """`api_key`, `apiKey` and `API-KEY` are one name."""
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


class NamedValues:
    def __init__(self, names: Iterable[str]) -> None:
        name = "|".join("[_ -]*".join(rf"\x{{{ord(letter):x}}}" for letter in fold(name)) for name in names)
        emphasis = rf"(?:[_*`]|{COLOUR})*"
        # In Markdown the emphasis closes before the colon, or just after it.
        separator = rf"""["']\s*:\s*|["']?{emphasis}[ \t]*(?:=>|[:=\x{{ff1a}}])(?:(?:\*+|_+|{COLOUR})[ \t])?[ \t]*"""
        forms = (
            rf"(?:^|[^\w-]|{COLOUR}|(?:^|\s)--)_*(?:{name})(?:{separator})",
            rf"(?:^|\s)--(?:{name}) +",
            rf"<(?:[\w.-]+:)?(?:{name})(?:\s(?:[^<>]*[^<>/])?)?>",
            rf"""<[\w.:-]+ (?:name|key)=["'](?:{name})["']>""",  # as models write a tool's arguments
        )
        self._key = compile_pattern(f"(?i){'|'.join(forms)}")
        self.screen = rf"(?i)(?:{name})[_*` -]*(?:\\*[\x22']|(?:\s|\\+t)*[:=>\x{{ff1a}}])|(?:--|<|<[\w.-]+:)(?:{name})"

    def find(self, text: bytes) -> Iterator[Stretch]:
        at, last_closings = 0, {found[1].lower(): found.start() for found in _CLOSING.finditer(text)}
        while at < len(text) and (key := self._key.search(text, at)):
            if tag := _TAG.fullmatch(key[0]):
                start, at = _element(text, key.end(), tag[1], last_closings.get(tag[1].lower(), 0))
            else:
                is_word = key[0].rstrip().endswith(b"=") or key[0].lstrip().startswith(b"--")
                start, at = _value(text, key.end(), _AFTER_EQUALS if is_word else _AFTER_COLON)
            yield start, at


def _element(text: bytes, start: int, name: bytes, last_closing: int) -> Stretch:
    """A tag that is never closed was cut off, unless it is a placeholder, as in `login <password> --force`."""
    if start < last_closing:
        closing = re.compile(b"</" + re.escape(name), re.IGNORECASE).search(text, start)
        return start, closing.start() if closing else len(text)
    rest = _UNCLOSED.match(text, start)
    return start, rest.end() if rest else start


def _value(text: bytes, start: int, bare: re.Pattern[bytes]) -> Stretch:
    if string := _STRING.match(text, start):
        return string.span(string.lastgroup or 0)
    if not _OPENING.match(text, start):
        word = _BLOCK.match(text, start) or bare.match(text, start)
        return start, word.end() if word else start
    depth = 0
    for token in _NESTING.finditer(text, start):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 0:
            return start, token.end()
    return start, len(text)
