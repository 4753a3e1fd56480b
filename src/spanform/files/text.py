"""Bytes as text, for every file that users give us."""

import io
import json
from collections.abc import Iterator
from typing import IO


def text_lines(stream: IO[bytes], head: bytes, errors: str = "strict", longest: int = -1) -> Iterator[str]:
    """UTF-8, or the UTF-16 that PowerShell writes, which `head`, the stream's first bytes, tells apart.

    A byte-order mark is dropped from any line, since files that were joined with `cat` have one where each began.
    """
    text = io.TextIOWrapper(stream, json.detect_encoding(head), errors)
    while line := text.readline(longest):
        yield line.removeprefix("\ufeff")


def decode_text(data: bytes) -> str:
    """Raises UnicodeDecodeError."""
    return "".join(text_lines(io.BytesIO(data), data))
