"""agno, which writes a message as its Python repr. The text is matched, never evaluated."""

import re
from typing import Final

from spanform.jsontext import JsonObject
from spanform.normalizer.convention import Convention

_REPR: Final = re.compile(
    r"""role=(?P<q>['"])(?P<role>[^'"]+)(?P=q) content=(?P<quote>['"])"""
    r"""(?P<content>(?:[^\\'"]++|\\.|(?!(?P=quote)(?: \w+=|\Z))['"])*+)(?P=quote)""",
    re.DOTALL,
)
_ESCAPE: Final = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5}|[nrt\\'\"])")
_LETTERS: Final = {"n": "\n", "r": "\r", "t": "\t"}


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _LETTERS.get(code, code)


def _parse(text: str) -> JsonObject | None:
    found = _REPR.match(text)
    return None if found is None else {"role": found["role"], "content": _ESCAPE.sub(_unescape, found["content"])}


CONVENTION: Final = Convention("agno", parse_text=_parse)
