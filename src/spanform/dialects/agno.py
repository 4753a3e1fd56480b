"""agno, which writes a message as its Python repr. The text is matched, never evaluated."""

import re
from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.python_text import unescape
from spanform.jsontext import JsonObject

_REPR: Final = re.compile(
    r"""role=(?P<q>['"])(?P<role>[^'"]+)(?P=q) content=(?P<quote>['"])"""
    r"""(?P<content>(?:[^\\'"]++|\\.|(?!(?P=quote)(?: \w+=|\Z))['"])*+)(?P=quote)""",
    re.DOTALL,
)


def _parse(text: str) -> JsonObject | None:
    found = _REPR.match(text)
    return None if found is None else {"role": found["role"], "content": unescape(found["content"])}


DIALECT: Final[Dialect] = Dialect("agno", parse_text=_parse)
