"""What a search looks at."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Final

from spanform.jsontext import Json, decode
from spanform.view import exact
from spanform.view.failures import SpanError
from spanform.view.parts import Aside, CallPart, CallResult, Media, ShownPart, Structured, pieces
from spanform.view.spans import SpanView
from spanform.view.transcript import Transcript

_ESCAPES: Final = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')
_MAX_LAYERS: Final = 4  # of JSON in JSON


def searchable(names: Iterable[str], transcripts: Mapping[SpanView, Transcript], errors: Iterable[SpanError]) -> str:
    """Each distinct word once, in lower case. A search wants single words, so their order does not matter."""
    texts = dict.fromkeys([*names, *(text for error in errors for text in ("error", *error))])
    for span, transcript in transcripts.items():
        texts |= dict.fromkeys([span.id, span.name, *span.warnings])
        parts: list[ShownPart] = [piece for value in transcript.values.values() for piece in pieces(value)]
        parts += (part for turn in transcript.turns for part in turn.parts)
        texts |= dict.fromkeys(text for part in parts for text in _texts(part))
    return " ".join(dict.fromkeys(word for text in texts for layer in _layers(text) for word in layer.lower().split()))


def matches(query: str, search_text: str) -> bool:
    return all(word in search_text for word in query.lower().split())


def _texts(part: ShownPart) -> Iterator[str]:
    match part:
        case CallPart():
            yield from (part.id, part.name, exact.as_text(part.arguments))
            yield from _texts(part.result) if part.result else ()
        case CallResult():
            yield from (text for piece in part.pieces for text in _texts(piece))
        case Media():
            yield from (part.kind, part.label, part.transcript)
        case Aside():
            yield part.text or ""
        case Structured():
            yield exact.compact(part.value)
        case _:
            yield part


def _layers(text: str) -> Iterator[str]:
    """The text, then with one layer of JSON's escapes after another taken off. It need not be whole JSON."""
    for _ in range(_MAX_LAYERS):
        yield text
        text, found = _ESCAPES.subn(_unescaped, text)
        if not found:
            return


def _unescaped(escapes: re.Match[str]) -> Json:
    return decode(f'"{escapes[0]}"')
