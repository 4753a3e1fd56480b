"""What a file that holds no spans looks like, and what to do about it."""

import re
from typing import Final

from spanform.jsontext import Json

_BINARY: Final = (
    (rb"PK\x03\x04", "a zip archive or a spreadsheet; unpack an archive first"),
    (rb"BZh[1-9]1AY", "bzip2; unpack it first"),
    (rb"\xfd7zXZ", "xz; unpack it first"),
    (rb"\x1f\x8b|\x28\xb5\x2f\xfd", "a file that was compressed twice; unpack it first"),
    (rb".{257}ustar", "a tar archive; unpack it and name the folder"),
    (rb"PAR1", "Parquet"),
    (rb"SQLite format 3", "an SQLite database"),
    (rb"%PDF", "a PDF"),
    (rb"\x89PNG|\xff\xd8\xff", "an image"),
)
_TEXT: Final = (
    (r"<", "HTML or XML"),
    (r".*\bResource(Spans|Log) #\d|.*\tinfo\t", "a Collector's log; its file exporter writes what can be read"),
    (r"\{\s+(resource|traceId): ", "the JavaScript SDK's console output, which leaves things out; export OTLP"),
    (r"\{'", "a printed Python dict; write it with json.dumps"),
    (r'"?[\w. ]+"?([,;\t]"?[\w. ]+"?)+$', "a CSV table"),
    (r"---$|[\w.]+:( |$)", "YAML"),
    (r"#+ ", "Markdown or a comment"),
    (r"[^{\[]", "plain text"),
)
_OBJECTS: Final = (
    ({"traceId", "id", "timestamp"}, "a Zipkin span; a Collector's zipkin receiver turns those into OTLP"),
    ({"traceId", "spanId"}, "a span outside its request"),
    ({"scopeSpans"}, "a resource outside its request; put it in a list under resourceSpans"),
    ({"traces"}, "search results, which only list traces; download each trace"),
    ({"data", "errors"}, "an answer from Jaeger without a trace"),
    ({"usage"}, "a provider's response; `spanform usage` reads those"),
    ({"usageMetadata"}, "a provider's response; `spanform usage` reads those"),
    ({"messages"}, "a conversation, not a span"),
)


def of_binary(head: bytes) -> str | None:
    """None if it could be text."""
    known = next((name for pattern, name in _BINARY if re.match(pattern, head, re.DOTALL)), None)
    return known or ("binary data of an unknown kind" if b"\0\0\0\0" in head.lstrip(b"\0")[:64] else None)


def of_text(text: str) -> str | None:
    return next((name for pattern, name in _TEXT if re.match(pattern, text[:500])), None)


def of_json(value: Json) -> str:
    if not isinstance(value, dict):
        return "a JSON array of something else" if isinstance(value, list) else "a single JSON value"
    if known := next((name for keys, name in _OBJECTS if keys <= value.keys()), None):
        return known
    for key, inner in value.items():
        first = inner[0] if isinstance(inner, list) and inner else None
        if isinstance(first, dict) and "resource" in first:
            return f"OTLP or a Tempo download, but with {_quoted(key)} where resourceSpans or batches belongs"
    keys = ", ".join(map(_quoted, list(value)[:6])) + (", …" if len(value) > 6 else "")
    return f"JSON of another kind, with the keys {keys}"


def _quoted(key: str) -> str:
    return repr(key[:40])
