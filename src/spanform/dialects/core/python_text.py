"""Values that Python wrote with `repr`. They are translated, since Python's own parser is quadratic on some text."""

import json
import re
from typing import Final

from spanform.jsontext import Json, loads

_ESCAPE: Final = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[bfnrt\\'\"])")
_LETTERS: Final = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_UNLIKE_JSON: Final = re.compile(
    r"""'(?P<single>(?:[^\\']++|\\.?)*+)'?|"(?P<double>(?:[^\\"]++|\\.?)*+)"?"""  # an open string runs to the end
    r"|(?<=[{,])\s*+(?P<key>-?[0-9]++)(?=\s*+:)|,(?=\s*+[]})])|True|False|None|[()]",
    re.DOTALL,
)
_SPELLINGS: Final = {"True": "true", "False": "false", "None": "null", "(": "[", ")": "]", ",": ""}


def unescape(text: str) -> str:
    """What lies between the quotes of a string literal, as that string."""
    return _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _LETTERS.get(code, code)


def python_dict(text: str) -> Json:
    """A plain dict literal as the equivalent JSON value, or None."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        return loads(_UNLIKE_JSON.sub(_as_json, text))
    except ValueError:
        return None


def _as_json(token: re.Match[str]) -> str:
    return json.dumps(unescape(token[token.lastgroup])) if token.lastgroup else _SPELLINGS[token[0]]
