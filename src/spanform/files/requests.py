"""Files of OTLP/JSON requests: one on each line, as the Collector writes them, or pretty-printed."""

import codecs
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby, islice
from pathlib import Path
from typing import BinaryIO, Final, NamedTuple

from spanform import jsontext
from spanform.jsontext import Json
from spanform.otlp.json import InvalidJson, parse_request
from spanform.otlp.signals import Request, Signal

STDIN: Final = "-"

_SIGNAL_KEYS: Final[dict[Signal, tuple[str, str]]] = {
    "traces": ("resourceSpans", "resource_spans"),
    "logs": ("resourceLogs", "resource_logs"),
    "metrics": ("resourceMetrics", "resource_metrics"),
}
_REQUEST_START: Final = re.compile(rb'\s*\{.*?"resource_?(?i:spans|logs|metrics)"\s*:')
_CUT_OFF: Final = "not JSON: it ends too early"
_MAX_BAD_IN_A_ROW: Final = 20
_STRING: Final = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')


class FileRequest(NamedTuple):
    signal: Signal
    request: Request
    file: str
    line: int  # where the request starts, from 1


class BadLine(NamedTuple):
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


def open_input(path: Path | str) -> AbstractContextManager[BinaryIO]:
    """The file, or standard input for `-`."""
    return nullcontext(sys.stdin.buffer) if str(path) == STDIN else open(path, "rb")


def read_requests(path: Path | str) -> Iterator[FileRequest | BadLine]:
    """The requests in a file, read one at a time. Raises OSError."""
    with open_input(path) as lines:
        yield from parse_lines(lines, path)


def parse_lines(lines: Iterable[bytes], path: Path | str) -> Iterator[FileRequest | BadLine]:
    """The requests in the lines of the file at `path`.

    A long run of bad lines ends in one report for the rest of it, or a file of another kind would flood the terminal.
    """
    name = "<stdin>" if str(path) == STDIN else str(path)
    for is_bad, run in groupby(_parse_all(lines, name), lambda found: isinstance(found, BadLine)):
        yield from _cut_short(run, name) if is_bad else run  # noqa: B031  (only one branch reads it)


def _cut_short(bad_lines: Iterator[FileRequest | BadLine], name: str) -> Iterator[FileRequest | BadLine]:
    yield from islice(bad_lines, _MAX_BAD_IN_A_ROW)
    if first := next(bad_lines, None):
        last = max((found.line for found in bad_lines), default=first.line)
        yield first if last == first.line else BadLine(name, first.line, f"all is bad from here up to line {last}")


def _parse_all(lines: Iterable[bytes], name: str) -> Iterator[FileRequest | BadLine]:
    for line, value in _values(lines, name):
        if isinstance(value, BadLine):
            yield value
        elif value != {}:  # a request with no data
            yield from _requests(value, name, line)


def _requests(value: Json, name: str, line: int) -> Iterator[FileRequest | BadLine]:
    keys = value.keys() if isinstance(value, dict) else set()
    signals = [signal for signal, spellings in _SIGNAL_KEYS.items() if not keys.isdisjoint(spellings)]
    if isinstance(value, list):
        yield BadLine(name, line, "a JSON array; put each request on a line of its own, as `jq -c '.[]'` does")
    elif not signals:
        yield BadLine(name, line, "not an OTLP request: an object with resourceSpans, resourceLogs or resourceMetrics")
    for signal in signals:
        try:
            yield FileRequest(signal, parse_request(signal, value), name, line)
        except InvalidJson as error:
            yield BadLine(name, line, str(error))


def _values(lines: Iterable[bytes], name: str) -> Iterator[tuple[int, Json | BadLine]]:
    """Each JSON value and its first line.

    A line that ends too early opens a pretty-printed value, which runs until its brackets close. It may also be a
    line that was cut off, so the start of another request ends it too.
    """
    opened: list[bytes] = []
    start = depth = 0
    for number, raw in enumerate(lines, 1):
        line = raw.removeprefix(codecs.BOM_UTF8).rstrip()
        if opened and _REQUEST_START.match(line):
            yield start, _parse(opened, name, start)
            opened = []
        if opened:
            opened.append(line)
            depth += _depth_change(line)
            if depth <= 0:
                yield start, _parse(opened, name, start)
                opened = []
        elif line:
            value = _parse([line], name, number)
            if value == BadLine(name, number, _CUT_OFF):
                opened, start, depth = [line], number, _depth_change(line)
            else:
                yield number, value
    if opened:
        yield start, _parse(opened, name, start)


def _parse(lines: list[bytes], name: str, start: int) -> Json | BadLine:
    data = b"\n".join(lines).rstrip()
    try:
        return jsontext.loads(data.decode())
    except UnicodeDecodeError as error:
        return BadLine(name, start + data.count(b"\n", 0, error.start), "not UTF-8 text; unpack or convert the file")
    except json.JSONDecodeError as error:
        if error.pos == len(error.doc):
            reason = _CUT_OFF
        else:
            where = f"line {start + error.lineno - 1}, " if len(lines) > 1 else ""
            reason = f"not JSON: {error.msg.removesuffix(' at')} at {where}column {error.colno}"
            if error.msg == "Extra data":
                reason += "; each request must start on a new line"
    except jsontext.NestedTooDeeplyError:
        reason = "nested too deeply"
    except ValueError as error:
        reason = f"not JSON: {error}"
    last = start + data.count(b"\n")
    return BadLine(name, start, reason if last == start else f"{reason}; skipped up to line {last}")


def _depth_change(line: bytes) -> int:
    brackets = _STRING.sub(b"", line)
    return brackets.count(b"{") + brackets.count(b"[") - brackets.count(b"}") - brackets.count(b"]")
