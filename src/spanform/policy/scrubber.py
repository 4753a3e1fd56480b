"""Redaction of text: find matches under every layer of escapes, and replace them where they stand."""

import hmac
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final, NamedTuple

import re2

from spanform.policy import markers
from spanform.policy.detectors import DETECTORS, Detector, Span, compile_pattern
from spanform.policy.escapes import offsets_in, unescape
from spanform.policy.named_values import NamedValues, key_pattern
from spanform.policy.settings import Redaction
from spanform.policy.trees import Unreadable

KEY_LABEL: Final = "REDACTED"
_SHORT: Final = 64
_MAX_LAYERS: Final = 16
_MAX_ROUNDS: Final = 2 * _MAX_LAYERS + 2  # a round replaces the keys or the matches of one layer


class _Match(NamedTuple):
    start: int
    end: int
    label: bytes


class Scrubber:
    def __init__(self, rules: Redaction) -> None:
        """Raises ValueError."""
        named = [(str(name), detector) for name in rules.detectors for detector in DETECTORS[name]]
        named += [(name, Detector(pattern)) for name, pattern in rules.patterns]
        self._detectors = [(name.upper(), detector, compile_pattern(detector.pattern)) for name, detector in named]
        self._named_values = NamedValues(rules.keys) if rules.keys else None
        self._hash_key = rules.hash_key
        self._scrub_short = lru_cache(maxsize=4096)(self._scrub)  # mostly keys, which every request repeats

        # One pass tells which expressions are worth running, and most text needs none.
        self._screen = re2.Set.SearchSet()
        for _, detector in named:
            self._screen.Add(detector.pattern.encode())
        self._key_index = self._screen.Add(key_pattern(rules.keys).encode()) if rules.keys else None
        self._screen.Add(b"")  # always matches, so that no answer at all means that RE2 ran out of memory
        try:
            self._screen.Compile()
        except re2.error:
            raise ValueError("the patterns and keys together are too large for RE2") from None

        marks = markers.pattern("|".join({KEY_LABEL, *map(str.upper, DETECTORS), *(n.upper() for n, _ in named)}))
        self._only_marks = re.compile(f"(?:{marks})*".encode())
        self._protected = re.compile(rf"{marks}|;base64,(?:[A-Za-z0-9+/]|\\+/)++".encode())

    def label(self, name: str, value: bytes) -> str:
        digest = hmac.digest(self._hash_key, value, "sha256")[:8].hex() if self._hash_key else None
        return markers.label(name, digest)

    def is_marks(self, text: bytes, start: int, end: int) -> bool:
        """Whether there is nothing but what the policy itself wrote."""
        return self._only_marks.fullmatch(text, start, end) is not None

    def scrub(self, text: bytes) -> bytes:
        return self._scrub_short(text) if len(text) <= _SHORT else self._scrub(text)

    def _scrub(self, text: bytes) -> bytes:
        """Repeats until nothing is found, which makes scrubbing twice equal to scrubbing once."""
        for _ in range(_MAX_ROUNDS):
            matches = self._find(text, _MAX_LAYERS)
            if not matches:
                return text
            text = _replace(text, matches)
        raise Unreadable

    def _find(self, text: bytes, layers: int) -> list[_Match]:
        if not layers:
            raise Unreadable
        likely = self._screen.Match(text) or range(len(self._detectors) + 1)
        # Keys are sought from the outside in, while quotes still tell where a value ends.
        if self._key_index in likely and (matches := list(self._find_keys(text))):
            return matches
        # All else from the inside out, or `\njane@example.com` would be taken for njane's address.
        plain = unescape(text)
        if plain != text and (matches := self._find(plain, layers - 1)):
            offset = offsets_in(text)
            return [_Match(offset(start), offset(end), label) for start, end, label in matches]
        detectors = [self._detectors[index] for index in sorted(likely) if index < len(self._detectors)]
        return [
            _Match(start, end, self.label(name, detector.canonical(text[start:end])).encode())
            for stretch in (self._unprotected(text) if detectors else ())
            for name, detector, compiled in detectors
            for start, end in detector.find(compiled, text, *stretch)
        ]

    def _find_keys(self, text: bytes) -> Iterator[_Match]:
        for start, end in self._named_values.find(text) if self._named_values else ():
            if not self.is_marks(text, start, end):
                yield _Match(start, end, self.label(KEY_LABEL, text[start:end]).encode())

    def _unprotected(self, text: bytes) -> Iterator[Span]:
        start = 0
        for protected in self._protected.finditer(text):
            yield start, protected.start()
            start = protected.end()
        yield start, len(text)


def _replace(text: bytes, matches: list[_Match]) -> bytes:
    """Matches that overlap go together, under the label of the first and longest."""
    pieces: list[bytes] = []
    done = 0
    for start, end, label in sorted(matches, key=lambda match: (match.start, -match.end)):
        if start >= done:
            pieces += text[done:start], label
        done = max(done, end)
    return b"".join((*pieces, text[done:]))
