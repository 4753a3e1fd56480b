"""Redaction of text: find matches under every layer of escapes, and replace them where they stand."""

import hmac
import re
from collections.abc import Collection, Iterable, Iterator
from io import BytesIO
from typing import Final, NamedTuple

import re2

from spanform.policy import markers
from spanform.policy.detectors import DETECTORS, Detector, from_pattern
from spanform.policy.escapes import INSIDE_A_VALUE, has_escapes, places_in, unescape
from spanform.policy.named_values import NamedValues
from spanform.policy.numbers import Stretch
from spanform.policy.settings import Redaction
from spanform.policy.trees import Unreadable

KEY_LABEL: Final = "REDACTED"
# JSON that is redacted although no rule matches its text: log probabilities, and text blocks in a row.
_QUOTE: Final = r'\\*"'
_BLANK: Final = r"(?:\s|\\+[nrt])*"
_NEXT_ITEM: Final = rf"\}}{_BLANK},{_BLANK}\{{"
_FRAGMENTS: Final = (
    rf"logprobs{_QUOTE}{_BLANK}:{_BLANK}[\[{{]"
    rf"|{_NEXT_ITEM}(?:[^\[\]{{}}]|\[\]|\{{\}})*{_QUOTE}(?:text|reasoning){_QUOTE}"
    rf"|{_QUOTE}(?:text|reasoning){_QUOTE}{_BLANK}{_NEXT_ITEM}"
)
_SCREEN_MEMORY: Final = 32 * 1024 * 1024
_KEY_MARK: Final = f"[{KEY_LABEL}".encode()
_REACH: Final = 96  # of a number and the neighbours that decide about it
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
        named += [(name, from_pattern(pattern)) for name, pattern in rules.patterns]
        self._detectors = [(name.upper(), detector) for name, detector in named]
        self._named_values = NamedValues(rules.keys) if rules.keys else None
        self._hash_key = rules.hash_key

        # One pass tells which expressions are worth running, and most text needs none.
        options = re2.Options()
        options.max_mem, options.log_errors = _SCREEN_MEMORY, False
        self._screen = re2.Set.SearchSet(options)
        try:
            for _, detector in named:
                self._screen.Add(detector.screen.encode())
            self._key_index = self._screen.Add(self._named_values.screen.encode()) if self._named_values else None
            self._fragments_index = self._screen.Add(_FRAGMENTS.encode())
            # A user's expression may match any character, so any escape can hide a match.
            self._screen.Add((INSIDE_A_VALUE + r"|\\" * bool(rules.patterns)).encode())
            self._last_index = self._screen.Add(b"^")  # always matches: no answer means that RE2 ran out of memory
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

    def may_change(self, text: bytes) -> bool:
        """False if there is nothing to redact in the text, nor in any JSON that it encodes. It builds no objects."""
        for _ in range(_MAX_LAYERS):
            likely = self._likely(text)
            if len(likely) == 1:
                return False
            if self._key_index in likely or self._fragments_index in likely:
                return True
            for _, detector in self._among(likely):
                if not detector.numeric or any(detector.find(text, 0, len(text))):
                    return True
            text, escaped = unescape(text), text
            if text is escaped:
                return False
        return True

    def scrub(self, text: bytes) -> bytes:
        changed = self.changed(text)
        return text if changed is None else changed

    def changed(self, text: bytes) -> bytes | None:
        """None if nothing was found. Repeats until then, which makes scrubbing twice equal to scrubbing once."""
        near_marks = False
        for done in range(_MAX_ROUNDS):
            matches = self._find(text, _MAX_LAYERS, near_marks)
            if not matches:
                return text if done else None
            # Once numbers have been sought everywhere, a new one can only show beside what was replaced.
            near_marks = not (matches[0].label.startswith(_KEY_MARK) or has_escapes(text))
            text = _replace(text, matches)
        raise Unreadable

    def _likely(self, text: bytes) -> Collection[int]:
        return self._screen.Match(text) or range(self._last_index + 1)

    def _among(self, likely: Collection[int]) -> list[tuple[str, Detector]]:
        return [self._detectors[index] for index in sorted(likely) if index < len(self._detectors)]

    def _find(self, text: bytes, layers: int, near_marks: bool = False) -> list[_Match]:
        """In order, and apart."""
        if not layers:
            raise Unreadable
        likely = self._likely(text)
        if len(likely) == 1:
            return []
        # Keys are sought from the outside in, while quotes still tell where a value ends.
        if self._key_index in likely and (matches := list(self._find_keys(text))):
            return matches
        # All else from the inside out, or `\njane@example.com` would be taken for njane's address.
        plain = unescape(text)
        if plain is not text and (matches := self._find(plain, layers - 1)):
            places = places_in(text, (match[:2] for match in matches))
            return [_Match(*place, match.label) for place, match in zip(places, matches, strict=True)]
        detectors = self._among(likely)
        return _merged(
            _Match(start, end, self.label(name, detector.canonical(text[start:end])).encode())
            for stretch in (self._unprotected(text) if detectors else ())
            for name, detector in detectors
            for part in (_ends_of(*stretch) if near_marks and detector.numeric else (stretch,))
            for start, end in detector.find(text, *part)
        )

    def _find_keys(self, text: bytes) -> Iterator[_Match]:
        for start, end in self._named_values.find(text) if self._named_values else ():
            if not self.is_marks(text, start, end):
                yield _Match(start, end, self.label(KEY_LABEL, text[start:end]).encode())

    def _unprotected(self, text: bytes) -> Iterator[Stretch]:
        start = 0
        for protected in self._protected.finditer(text):
            yield start, protected.start()
            start = protected.end()
        yield start, len(text)


def _ends_of(start: int, end: int) -> tuple[Stretch, ...]:
    return ((start, end),) if end - start <= 2 * _REACH else ((start, start + _REACH), (end - _REACH, end))


def _merged(matches: Iterable[_Match]) -> list[_Match]:
    """Matches that overlap go together, under the label of the first and longest."""
    merged: list[_Match] = []
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        if not merged or match.start >= merged[-1].end:
            merged.append(match)
        elif match.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=match.end)
    return merged


def _replace(text: bytes, matches: list[_Match]) -> bytes:
    replaced, done, view = BytesIO(), 0, memoryview(text)
    for start, end, label in matches:
        replaced.writelines((view[done:start], label))
        done = end
    replaced.write(view[done:])
    return replaced.getvalue()
