"""JSON values in a file: one on each line, pretty-printed, or the items of an array. Damage costs only its value."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Final

from spanform import jsontext
from spanform.files.pieces import MAX_PIECE, TOO_LARGE, BadLine, Piece
from spanform.jsontext import Json

_BETWEEN_VALUES: Final = re.compile(r"[\s,]*")
_OTHER_ITEMS: Final = re.compile(r"[^{\]]*")
_ARRAY_START: Final = re.compile(r"\[\s*(?:[{\]]|$)")
_NEXT_BRACKET: Final = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])')
_REQUEST_START: Final = re.compile(r'\s*\{.*?"resource_?(?i:spans|logs|metrics)"\s*:')
_REQUEST_LINE: Final = re.compile(r'\{"resource(?:Spans|Logs|Metrics)": ?\[')


def split(lines: Iterable[str], file: str) -> Iterator[Piece | BadLine]:
    """Each value, as soon as its last line is read. A line that starts no object is a piece too, to be reported."""
    splitter = _Splitter(file)
    number = 0
    for number, line in enumerate(lines, 1):
        if splitter.size + len(line) > MAX_PIECE:
            yield BadLine(file, number, TOO_LARGE)
            return
        yield from splitter.feed(line, number)
    if splitter.size:
        yield splitter.take()
    elif splitter.in_array:
        yield BadLine(file, number, "not JSON: the array ends too early")


def parse(piece: Piece, text: str) -> Json:
    """Raises ValueError, with a message that names the place."""
    try:
        return jsontext.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {piece.line + error.lineno - 1}, " if "\n" in text else ""
        problem = f"{error.msg.removesuffix(' at')} at {where}column {error.colno}"
        reason = f"not JSON: {'it ends too early' if error.pos == len(text) else problem}"
    except jsontext.NestedTooDeeplyError:
        reason = "nested too deeply"
    except ValueError as error:
        reason = f"not JSON: {error}"
    lines = text.count("\n")
    raise ValueError(f"{reason}; skipped up to line {piece.line + lines}" if lines else reason)


class _Splitter:
    def __init__(self, file: str) -> None:
        self.in_array = False
        self.size = 0  # of the value that is open
        self._file = file
        self._parts: list[str] = []
        self._first_line = 0
        self._depth = 0
        self._expects_value = False

    def feed(self, line: str, number: int) -> Iterator[Piece]:
        if self._parts and self._starts_anew(line):
            yield self.take()
        if not self._parts and _is_one_request(line):
            yield Piece(self._file, number, line.rstrip())
            return
        place = 0
        while place < len(line):
            if not self._parts:
                place = _end(_BETWEEN_VALUES, line, place)
                if place == len(line):
                    return
                if line[place] == "]" if self.in_array else _ARRAY_START.match(line, place):
                    self.in_array = not self.in_array
                    place += 1
                    continue
                if line[place] != "{":
                    end = _end(_OTHER_ITEMS, line, place) if self.in_array else len(line)
                    yield Piece(self._file, number, line[place:end].rstrip(", \n"))
                    place = end
                    continue
                self._first_line, self._depth = number, 0
            end = self._follow_brackets(line, place)
            self._hold(line[place:end])
            place = end
            if not self._depth:
                yield self.take()

    def take(self) -> Piece:
        parts, self._parts, self.size = self._parts, [], 0
        return Piece(self._file, self._first_line, "".join(parts).rstrip())

    def _hold(self, part: str) -> None:
        self._parts.append(part)
        self.size += len(part)
        if last := part.rstrip()[-1:]:
            self._expects_value = last in "[,:"

    def _starts_anew(self, line: str) -> bool:
        """Whether the open value was cut off, because this line cannot be its next."""
        return bool(_REQUEST_START.match(line)) or (line.startswith("{") and not self._expects_value)

    def _follow_brackets(self, line: str, place: int) -> int:
        """Where the open value ends in this line, or else the line does."""
        while bracket := _NEXT_BRACKET.match(line, place):
            place = bracket.end()
            self._depth += 1 if bracket[1] in "[{" else -1
            if not self._depth:
                return place
        return len(line)


def _end(pattern: re.Pattern[str], line: str, place: int) -> int:
    found = pattern.match(line, place)
    return found.end() if found else place


def _is_one_request(line: str) -> bool:
    """The usual line, which needs no look at each bracket. Quotes inside strings are escaped, so keys are keys."""
    return bool(_REQUEST_LINE.match(line)) and line.endswith("]}\n") and not _REQUEST_LINE.search(line, 1)
