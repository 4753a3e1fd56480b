"""What sensitive values look like. The expressions here run on RE2, over UTF-8 bytes."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Final, NamedTuple

import re2

from spanform.policy import numbers
from spanform.policy.escapes import WORD_START
from spanform.policy.numbers import Stretch
from spanform.policy.settings import DetectorName


def compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    # For text, the binding converts offsets in Python, and encodes the whole text again at each search.
    return re2.compile(pattern.encode(), options)


def check_pattern(pattern: str) -> None:
    """Raises ValueError if a user's expression cannot be used."""
    try:
        compiled = compile_pattern(pattern)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 expression ({reason}); RE2 has no look-around and no back-references") from None
    if compiled.search(b""):
        raise ValueError("the expression matches empty text, so it would match everywhere")


class Detector(NamedTuple):
    screen: str  # matches all text that holds a value, also inside JSON text, and may match more
    find: Callable[[bytes, int, int], Iterator[Stretch]]
    canonical: Callable[[bytes], bytes] = bytes  # what is hashed, so that spellings of one value agree
    numeric: bool = False  # an id can look like this by chance


class _Expression:
    """Finds its group named `value`, or else its whole match. `confirm` trims that, or rejects a look-alike."""

    def __init__(self, pattern: str, confirm: Callable[[bytes, int, int], Stretch | None] | None = None) -> None:
        self._pattern, self._confirm = pattern, confirm

    @cached_property
    def _compiled(self) -> Any:
        return compile_pattern(self._pattern)

    def __call__(self, text: bytes, start: int, end: int) -> Iterator[Stretch]:
        group = self._compiled.groupindex.get(b"value", 0) if self._compiled.groups else 0
        while start < end and (match := self._compiled.search(text, start, end)):
            first, last = match.span(group)
            value = None if first >= last else self._confirm(text, first, last) if self._confirm else (first, last)
            if value:
                yield value
            start = value[1] if value else max(match.end(), start + 1)


_TOKEN: Final = re.compile(r"\\Q.*?(?:\\E|\Z)|\\[pP]\{.*?\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|.", re.DOTALL)
_ASSERTIONS: Final = frozenset({"^", "$", r"\A", r"\z", r"\b", r"\B"})


def from_pattern(pattern: str) -> Detector:
    """A user's expression. Its screen lacks the assertions, since a string starts and ends anywhere in JSON text."""
    screen = "".join("(?:)" if token in _ASSERTIONS else token for token in _TOKEN.findall(pattern))
    return Detector(screen, _Expression(pattern))


_VERSION_OR_SCALE: Final = re.compile(rb"@(?:\d+\.\d+\.\d|\dx\.)")  # react@18.2.0-beta.rc, logo@2x.png
_RANDOM: Final = re.compile(rb"\d|[a-z][A-Z]|[A-Z]{4}")


def _underscores(text: bytes) -> int:
    return len(text) - len(text.lstrip(b"_"))


def _confirm_email(text: bytes, start: int, end: int) -> Stretch | None:
    if _VERSION_OR_SCALE.search(text, start, end) or text.startswith(b"git@", start):
        return None
    return start + min(_underscores(text[start : start + 3]), _underscores(text[end : end + 3])), end


def _confirm_token(text: bytes, start: int, end: int) -> Stretch | None:
    """Random tokens have a digit or mixed case, which `sk-learn-compatible-estimators` and `Bearer of…` lack."""
    if not _RANDOM.search(text, start, end):
        return None
    return start, end - min(
        _underscores(text[max(start - 3, 0) : start][::-1]), _underscores(text[end - 3 : end][::-1])
    )


def _token(value: str, before: str = "") -> Detector:
    pattern = f"{WORD_START}{before}(?P<value>{value})"
    return Detector(pattern, _Expression(pattern, _confirm_token))


def _number(form: numbers.NumberFormat) -> Detector:
    return Detector(form.screen, form.find, numbers.alphanumeric, numeric=True)


# Scripts that are written without spaces are left out, or a match would swallow the sentence around the address.
_LETTER: Final = r"\p{Latin}\p{Cyrillic}\p{Greek}\x{300}-\x{36f}"
_MAILBOX: Final = f"[{_LETTER}0-9._%+-]"
_EMAIL: Final = rf"(?:{_MAILBOX}*[DOdo]')?{_MAILBOX}+@(?:[{_LETTER}0-9-]+\.)+(?:xn--[a-z0-9-]+|[{_LETTER}]{{2,}})"
_EMAIL_SCREEN: Final = r"""[^\s"]@(?:[\w.-]|[^\x00-\x7f])+\.(?:[A-Za-z]|[^\x00-\x7f])"""

_API_KEYS: Final = (
    r"sk-[\w-]{20,}",  # OpenAI, Anthropic, Langfuse, OpenRouter, DeepSeek
    r"[sr]k_(?:live|test)_\w{16,}",  # Stripe
    r"(?:gsk_|hf_|r8_|npm_|xai-|pplx-|lsv2_(?:pt|sk)_)[A-Za-z0-9]{30,}\w*",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?:\b|_+)",  # AWS
    r"AIza[\w-]{35,}|ya29\.[\w.-]{20,}[\w-]",  # Google
    r"gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}",
    r"xox[abeprs]-[\w-]{20,}",  # Slack
    r"SG\.[\w-]{20,}\.[\w-]{20,}",  # SendGrid
)
_PRIVATE_KEY: Final = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w+/=\s]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"

DETECTORS: Final[dict[DetectorName, tuple[Detector, ...]]] = {
    "email": (
        Detector(_EMAIL_SCREEN, _Expression(_EMAIL, _confirm_email), lambda address: address.decode().lower().encode()),
    ),
    "phone": (_number(numbers.PHONE),),
    "payment_card": (_number(numbers.CARD),),
    "iban": (_number(numbers.IBAN),),
    "api_key": (_token("|".join(_API_KEYS)), Detector(_PRIVATE_KEY, _Expression(_PRIVATE_KEY))),
    "bearer_token": (
        _token(r"[\w.~+/-]{11,}[\w~+/-]=*", before="(?i:bearer) +[_*`]*"),
        _token(r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?"),  # a JSON Web Token, also one that was cut off
    ),
}
