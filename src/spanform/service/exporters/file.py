"""Exporters that append to a file. A thread does the writing, so a slow disk or a full pipe stalls only them."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from spanform.config.base import ConfigError
from spanform.config.exporters import FileExporterConfig
from spanform.service.encoding import Encoding
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure


class _Appender:
    def __init__(self, descriptor: int, *, mid_line: bool = False) -> None:
        self._descriptor = descriptor
        self._mid_line = mid_line  # a write was cut short, and the next must not be glued to it
        self._thread = ThreadPoolExecutor(1)

    async def export(self, batch: Batch, time_left: float) -> None:
        if not batch.body:
            return
        try:
            async with asyncio.timeout(time_left):
                await asyncio.wrap_future(self._thread.submit(self._append, batch.body))
        except OSError as error:
            raise Failure("disk_error", f"cannot write: {error.strerror or 'timed out'}") from None

    async def close(self) -> None:
        self._thread.submit(os.close, self._descriptor)
        self._thread.shutdown(wait=False)

    def _append(self, lines: bytes) -> None:
        data = b"".join((b"\n" if self._mid_line else b"", lines, b"" if lines.endswith(b"\n") else b"\n"))
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]
            self._mid_line = bool(rest)


class FileExporter(_Appender):
    encoding = Encoding("json")

    def __init__(self, config: FileExporterConfig) -> None:
        self.destination = str(config.path)
        try:
            config.path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(config.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        except OSError as error:
            raise ConfigError(f"cannot write to {config.path}: {error.strerror}") from None
        super().__init__(descriptor, mid_line=_ends_mid_line(config.path))


class ConsoleExporter(_Appender):
    encoding = Encoding("console")
    destination = "this terminal, one line for each GenAI span"

    def __init__(self) -> None:
        super().__init__(os.dup(sys.stdout.fileno()))


def _ends_mid_line(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:  # it may be empty, or a pipe
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
    return False
