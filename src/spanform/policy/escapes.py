"""One layer of disguise taken off text that need not be valid anything: cut-off JSON, a repr, a URL, a terminal's."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Final

from spanform.policy.trees import utf8

# A terminal's control sequence, also as shell scripts spell it.
_CONTROLS: Final = (r"\x1b\(B", *(start + r"\[[0-9;:?]{0,40}[A-Za-z]" for start in (r"\x1b", r"\\e", r"\\033")))
COLOUR: Final = f"(?:{'|'.join(_CONTROLS)})"
# For RE2, whose `\b` alone would miss a word in `_emphasis_`, or after a colour code or an escaped line end.
WORD_START: Final = rf"(?:\b|_|\\[bfnrt]|{COLOUR})"
_INVISIBLE: Final = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_ZEROS: Final = "\u0660\u06f0\u0966\u09e6\u0e50\uff10"  # Arabic, Persian, Devanagari, Bengali, Thai, full-width
_DIGITS: Final = "".join(chr(ord(zero) + value) for zero in _ZEROS for value in range(10))
_NUMBERED: Final = r"u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2}"
_PUNCTUATION: Final = r"[/_*.+@()-]"  # as Markdown and PHP escape it
_ENTITY: Final = r"&(?:#[0-9]{1,6}|#[xX][0-9a-fA-F]{1,5}|amp|lt|gt|quot|apos|nbsp|commat|period|plus);"
_PERCENT: Final = "%[0-9a-fA-F]{2}"

# For RE2: the disguises that can stand inside a detector's value. Escaped quotes and line ends only stand around one.
INSIDE_A_VALUE: Final = "|".join(
    (
        rf"\\(?:{_NUMBERED}|{_PUNCTUATION})|\d *(?:\\+[tnr] *)+\d",
        rf"[{_INVISIBLE}{_DIGITS}\x{{ff20}}-\x{{ff3a}}\x{{ff41}}-\x{{ff5a}}]|\d[\x{{3000}}\x{{ff08}}-\x{{ff0e}}]",
        *(_ENTITY, _PERCENT, COLOUR),
    )
)

_ESCAPE: Final = re.compile(
    b"|".join(
        (
            rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
            + rf"""|{_NUMBERED}|{_PUNCTUATION}|[\\"'bfnrt])""".encode(),
            *(source.encode() for source in (_PERCENT, _ENTITY, *_CONTROLS, *_INVISIBLE, "\u3000")),
            *(b"%s[%c-%c]" % (zero[:-1], zero[-1], zero[-1] + 9) for zero in map(str.encode, _ZEROS)),
            rb"\xef(?:\xbc[\x81-\xbf]|\xbd[\x80-\x9e])",  # full-width ASCII
        )
    )
)
_PIECE: Final = re.compile(rb".{1,262144}[^ ,]*+", re.DOTALL)  # no escape holds a space or a comma


@lru_cache(maxsize=8192)
def _meaning(escape: bytes) -> bytes:
    text = escape.decode()
    if text[0] == "%":
        return bytes.fromhex(text[1:])
    if text[0] == "&":
        return utf8(html.unescape(text))
    if text[0] == "\x1b" or "[" in text[2:] or text in _INVISIBLE:
        return b""
    if text[0] != "\\":
        return str(unicodedata.digit(text, unicodedata.normalize("NFKC", text))).encode()
    if not text[1].isalpha():
        return escape[1:]
    units = escape.decode("unicode_escape").encode("utf-16-le", "surrogatepass")
    return utf8(units.decode("utf-16-le", "surrogatepass"))


def has_escapes(text: bytes) -> bool:
    return _ESCAPE.search(text) is not None


def unescape(text: bytes) -> bytes:
    """In pieces, since a substitution holds an object for each escape until it ends."""
    if not has_escapes(text):
        return text
    return b"".join(_ESCAPE.sub(lambda found: _meaning(found[0]), piece[0]) for piece in _PIECE.finditer(text))


def places_in(text: bytes, places: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Where stretches of `unescape(text)`, which are in order and apart, stand in `text`."""
    escapes = _ESCAPE.finditer(text)
    escape, shift = next(escapes, None), 0

    def original(offset: int, is_start: bool) -> int:
        nonlocal escape, shift
        while escape:
            length = len(_meaning(escape[0]))
            # What means nothing, such as a colour code, stays outside the stretch at both ends.
            if escape.start() - shift >= offset + (is_start and not length):
                break
            shift += len(escape[0]) - length
            escape = next(escapes, None)
        return offset + shift

    return ((original(start, True), original(end, False)) for start, end in places)
