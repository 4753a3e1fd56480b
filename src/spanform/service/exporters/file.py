"""Exporters that append lines. A thread does the writing, so a slow disk or a full pipe stalls only them."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from spanform.config.base import ConfigError
from spanform.config.exporters import FileExporterConfig
from spanform.service.encoding import Encoding
from spanform.service.exporters.base import Batch
from spanform.service.exporters.lines import LineFile, Lines
from spanform.service.failure import Failure


class _Appender:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._thread = ThreadPoolExecutor(1)

    async def export(self, batch: Batch, timeout: float) -> None:
        if not batch.body:
            return
        try:
            async with asyncio.timeout(timeout):
                await asyncio.wrap_future(self._thread.submit(self._lines.append, batch.body))
                # A job of its own, so that the requests which arrived meanwhile share one wait for the disk.
                await asyncio.wrap_future(self._thread.submit(self._lines.sync))
        except OSError as error:
            raise Failure("disk_error", f"cannot write: {error.strerror or 'timed out'}") from None

    async def close(self) -> None:
        self._thread.submit(self._lines.close)
        self._thread.shutdown(wait=False)


class FileExporter(_Appender):
    encoding = Encoding("json")

    def __init__(self, config: FileExporterConfig) -> None:
        self.destination = str(config.path)
        try:
            super().__init__(LineFile(config.path, config.rotation))
        except OSError as error:
            raise ConfigError(f"cannot write to {config.path}: {error.strerror}") from None


class ConsoleExporter(_Appender):
    encoding = Encoding("console")
    destination = "this terminal, one line for each GenAI span"

    def __init__(self) -> None:
        super().__init__(Lines(os.dup(sys.stdout.fileno())))
