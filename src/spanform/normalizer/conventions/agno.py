"""agno, which writes a message as its Python repr. The text is matched, never evaluated."""

import re
from typing import Final

from spanform.jsontext import JsonObject
from spanform.normalizer.convention import Convention
from spanform.normalizer.python_text import unescape

_REPR: Final = re.compile(
    r"""role=(?P<q>['"])(?P<role>[^'"]+)(?P=q) content=(?P<quote>['"])"""
    r"""(?P<content>(?:[^\\'"]++|\\.|(?!(?P=quote)(?: \w+=|\Z))['"])*+)(?P=quote)""",
    re.DOTALL,
)


def _parse(text: str) -> JsonObject | None:
    found = _REPR.match(text)
    return None if found is None else {"role": found["role"], "content": unescape(found["content"])}


CONVENTION: Final[Convention] = Convention("agno", parse_text=_parse)
