"""What a file is taken apart into."""

from typing import Final, NamedTuple

from spanform.otlp.signals import Request, Signal

MAX_PIECE: Final = 2**30  # a piece is held whole, and a small compressed file can unpack to any size
TOO_LARGE: Final = "a request of more than 1 GiB; the rest of the file is skipped"


class Piece(NamedTuple):
    """One JSON value or protobuf message, not yet parsed. Cutting is cheap, so other processes can do the rest."""

    file: str
    line: int  # where it starts, from 1. In a binary file, the number of the message
    data: str | bytes


class FileRequest(NamedTuple):
    signal: Signal
    request: Request
    file: str
    line: int


class BadLine(NamedTuple):
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"
