"""One layer of escapes taken off text that need not be valid anything: cut-off JSON, a Python repr, a URL."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import Final

from spanform.policy.trees import utf8

_ESCAPE: Final = re.compile(
    rb"""\\(?: u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}
             | u[0-9a-fA-F]{4} | U000[0-9a-fA-F]{5} | x[0-9a-fA-F]{2} | [\\/"'bfnrt] )
       | %[0-9a-fA-F]{2}""",
    re.VERBOSE,
)


@lru_cache(maxsize=8192)
def _meaning(escape: bytes) -> bytes:
    if escape.startswith(b"%"):
        return bytes.fromhex(escape[1:].decode())
    if escape == b"\\/":
        return b"/"
    units = escape.decode("unicode_escape").encode("utf-16-le", "surrogatepass")
    return utf8(units.decode("utf-16-le", "surrogatepass"))


def unescape(text: bytes) -> bytes:
    if b"\\" not in text and b"%" not in text:
        return text
    return _ESCAPE.sub(lambda found: _meaning(found[0]), text)


def offsets_in(text: bytes) -> Callable[[int], int]:
    """Translates an offset in `unescape(text)` to the same place in `text`."""
    ends, shifts = [0], [0]
    for found in _ESCAPE.finditer(text):
        shifts.append(shifts[-1] + len(found[0]) - len(_meaning(found[0])))
        ends.append(found.end() - shifts[-1])
    return lambda offset: offset + shifts[bisect_right(ends, offset) - 1]
