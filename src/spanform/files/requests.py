"""The OTLP requests in a file of any form. A form is known by its content, never by the file's name."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, groupby, islice
from pathlib import Path
from typing import BinaryIO, Final, Protocol, TypeVar

from spanform.files import jaeger, json_values, lookalikes, otlp_json, protobuf, python_console, tempo
from spanform.files.compressed import UNPACK_ERRORS, unpacked
from spanform.files.folders import STDIN, list_files
from spanform.files.pieces import MAX_PIECE, Piece
from spanform.files.pieces import BadLine as BadLine
from spanform.files.pieces import FileRequest as FileRequest
from spanform.files.text import text_lines
from spanform.otlp.json import InvalidJson
from spanform.otlp.signals import Request, Signal, count_items

# Each form is a module with `recognizes(value)` and `requests(value)`.
_JSON_FORMS: Final = {
    "OTLP/JSON": otlp_json,
    "Tempo's download": tempo,
    "Jaeger's download": jaeger,
    "the Python SDK's console output": python_console,
}
_LOG_KEYS: Final = ('"resourceLogs"', '"resource_logs"', '"severity_number"')
NO_SPANS: Final = "no spans found: the input has only log records or metrics"
_EMPTY_FILE: Final = "it is empty"
_EMPTY_REQUEST: Final = "its requests are empty"
_MAX_BAD_IN_A_ROW: Final = 20


class _FromFile(Protocol):
    @property
    def file(self) -> str: ...


_Good = TypeVar("_Good", bound=_FromFile)


def read_requests(
    *paths: Path | str, on_read: Callable[[int], object] | None = None
) -> Iterator[FileRequest | BadLine]:
    """The requests in files, folders or `-`, one at a time. Raises OSError.

    `on_read` is told the size of each block that is read. `split`, `parse` and `reported` are the steps, for callers
    that parse in other processes.
    """
    pieces = (piece for path in paths for file in list_files(Path(path)) for piece in split(file, on_read))
    return reported(chain.from_iterable(map(parse, pieces)))


def log_requests(pieces: Iterable[Piece | BadLine]) -> Iterator[Request]:
    """Only the requests of log records, which spares parsing the spans."""
    for piece in pieces:
        if isinstance(piece, Piece) and (isinstance(piece.data, bytes) or any(key in piece.data for key in _LOG_KEYS)):
            requests = (found for found in parse(piece) if isinstance(found, FileRequest))
            yield from (found.request for found in requests if found.signal == "logs")


def split(path: Path, on_read: Callable[[int], object] | None = None) -> Iterator[Piece | BadLine]:
    """The pieces of one file; at least one. Raises OSError."""
    name = "<stdin>" if str(path) == STDIN else str(path)
    last = 0
    with nullcontext(sys.stdin.buffer) if str(path) == STDIN else path.open("rb") as file:
        try:
            for piece in _split_stream(file, name, on_read):
                last = piece.line
                yield piece
        except UNPACK_ERRORS as error:
            problem = "ends too early" if isinstance(error, EOFError) else "is damaged"
            yield BadLine(name, last + 1, f"the compressed data {problem}")
            return
        except UnicodeDecodeError as error:  # in UTF-8, such bytes cost only their own piece
            yield BadLine(name, last + 1, f"not {error.encoding.upper()} text from here on")
            return
    if not last:
        yield BadLine(name, 1, _EMPTY_FILE)


def parse(piece: Piece | BadLine) -> Iterator[FileRequest | BadLine]:
    if isinstance(piece, BadLine):
        yield piece
        return
    file, line, data = piece
    try:
        if isinstance(data, bytes):
            requests = protobuf.parse(data)
        else:
            text = _valid(data)
            requests = _from_json(piece, text)
            if text is not data:
                yield BadLine(file, line, "not UTF-8 text; U+FFFD stands for each byte that is not")
        is_empty = True
        for signal, request in requests:
            if count_items(request):
                is_empty = False
                yield FileRequest(signal, request, file, line)
        if is_empty:
            yield BadLine(file, line, _EMPTY_REQUEST)
    except ValueError as error:
        yield BadLine(file, line, str(error))


def reported(results: Iterable[_Good | BadLine]) -> Iterator[_Good | BadLine]:
    """What `parse` gave, as users should see it: one report for a file without spans, and no flood of bad lines.

    An empty file loses nothing, so it is a fault only if no other file has anything.
    """
    empty_files: list[BadLine] = []
    has_any = False
    for _, of_file in groupby(results, lambda found: found.file):
        bad_lines: list[BadLine] = []
        has_good = False
        for is_bad, run in groupby(of_file, lambda found: isinstance(found, BadLine)):
            if is_bad:
                bad_lines = _cut_short(run)
                continue
            yield from filter(_is_fault, bad_lines)
            bad_lines, has_good, has_any = [], True, True
            yield from run
        if has_good:
            yield from filter(_is_fault, bad_lines)
        elif _is_fault(bad_lines[0]):
            yield _without_spans(bad_lines[0])
        else:
            empty_files.append(bad_lines[0])
    if not has_any:
        yield from map(_without_spans, empty_files)


def _is_fault(bad: BadLine) -> bool:
    return bad.reason not in (_EMPTY_FILE, _EMPTY_REQUEST)


def _without_spans(first: BadLine) -> BadLine:
    return first._replace(reason=f"no spans found in this file: {first.reason}")


def _split_stream(file: BinaryIO, name: str, on_read: Callable[[int], object] | None) -> Iterable[Piece | BadLine]:
    stream, head = unpacked(file, on_read)
    if protobuf.is_prefixed(head):
        return protobuf.split_prefixed(stream, name)
    if protobuf.is_bare(head):
        return protobuf.split_bare(stream, name)
    if kind := lookalikes.of_binary(head):
        return [BadLine(name, 1, f"it looks like {kind}")]
    return json_values.split(text_lines(stream, head, "surrogateescape", MAX_PIECE + 1), name)


def _valid(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode(errors="surrogateescape").decode(errors="replace")
    return text


def _from_json(piece: Piece, text: str) -> Iterator[tuple[Signal, Request]]:
    try:
        value = json_values.parse(piece, text)
    except ValueError:
        if kind := lookalikes.of_text(text):
            raise ValueError(f"not JSON; it looks like {kind}") from None
        raise
    for name, form in _JSON_FORMS.items():
        if isinstance(value, dict) and form.recognizes(value):
            try:
                yield from form.requests(value)
            except InvalidJson:
                raise
            except KeyError as error:
                raise ValueError(f"it looks like {name}, but {str(error)[:40]} is missing") from None
            except (TypeError, AttributeError, ValueError, OverflowError):
                raise ValueError(f"it looks like {name}, but an id, a time or a list is not one") from None
            return
    if value != {}:
        raise ValueError(f"it looks like {lookalikes.of_json(value)}")


def _cut_short(run: Iterator[object]) -> list[BadLine]:
    bad_lines = (found for found in run if isinstance(found, BadLine))
    first = next(bad_lines)
    faults = filter(_is_fault, chain([first], bad_lines))
    shown = list(islice(faults, _MAX_BAD_IN_A_ROW + 1))
    if last := max((bad.line for bad in faults), default=0):
        shown[-1] = shown[-1]._replace(reason=f"all is bad from here up to line {last}")
    return shown or [first]
