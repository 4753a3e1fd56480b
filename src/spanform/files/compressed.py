"""gzip and zstd, known by their first bytes whatever the file is called."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any, Final

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

UNPACK_ERRORS: Final = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)
ZSTD: Final = b"\x28\xb5\x2f\xfd"

_PZSTD: Final = b"\x50\x2a\x4d\x18"  # it starts with a frame to skip
_GZIP: Final = b"\x1f\x8b"
_BUFFER: Final = 2**18
_LEAST_HEAD: Final = 8


def unpacked(file: IO[bytes], on_read: Callable[[int], object] | None = None) -> tuple[IO[bytes], bytes]:
    """The file's content, and its first bytes. `on_read` is told the size of each block that is read from `file`."""
    stream, head = _peek(file, on_read)
    if head.startswith(_GZIP):
        return _peek(gzip.GzipFile(fileobj=stream, mode="rb"))
    if head.startswith((ZSTD, _PZSTD)):
        return _peek(zstd.ZstdFile(stream))
    return stream, head


def _peek(source: Any, on_read: Callable[[int], object] | None = None) -> tuple[IO[bytes], bytes]:
    head = b""
    while len(head) < _LEAST_HEAD and (block := source.read1(4096)):
        head += block
    return io.BufferedReader(_Rewound(head, source, on_read), _BUFFER), head


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek. It waits for no more than has arrived."""

    def __init__(self, head: bytes, rest: Any, on_read: Callable[[int], object] | None) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._head.readinto(buffer) or self._rest.readinto1(buffer)
        if self._on_read:
            self._on_read(size)
        return size
