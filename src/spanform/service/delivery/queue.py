"""A bounded queue of batches that survives the process."""

import asyncio
import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Final, TypeVar
from urllib.parse import quote

from spanform.config.exporters import SendingQueue
from spanform.service import log
from spanform.service.delivery.store import Store
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure

_DISK_PAUSE: Final = 1.0

T = TypeVar("T")


def queue_path(directory: Path, exporter: str) -> Path:
    return directory / f"{quote(exporter).replace('/', '+')}.sqlite"


class DiskQueue:
    """One thread uses the file. What arrives during a commit shares the next one, since each waits for the disk."""

    def __init__(self, name: str, path: Path, config: SendingQueue) -> None:
        """Raises ConfigError."""
        self._name = name
        self._config = config
        self._store = Store(path)
        self.requests, self.size = self._store.found_requests, self._store.found_bytes  # reserved room included
        self._thread = ThreadPoolExecutor(1)
        self._arrivals: list[tuple[Batch, asyncio.Future[None]]] = []
        self._delivered: list[tuple[int, int]] = []  # id and size
        self._writer: asyncio.Task[None] | None = None
        self._failed_until = 0.0
        self._taking = asyncio.Lock()
        self._filled = asyncio.Event()
        self._last_taken = 0

    @contextmanager
    def reserve(self, batch: Batch) -> Iterator[None]:
        """Hold room for a batch that may be put within the block. Raises Failure."""
        size, config = len(batch.body), self._config
        if time.monotonic() < self._failed_until:
            raise self._disk_error()
        # An empty queue takes anything, or a batch larger than the queue would be refused for ever.
        if self.requests and (self.size + size > config.max_size or self.requests >= (config.queue_size or math.inf)):
            self._wake_writer()  # in case delivered batches could not be removed
            raise Failure("queue_full", f"the queue of {self._name} is full")
        self._count(1, size)
        try:
            yield
        finally:
            self._count(-1, -size)

    async def put(self, batch: Batch) -> None:
        """Returns once the batch is on disk. Raises Failure."""
        committed = asyncio.get_running_loop().create_future()
        self._arrivals.append((batch, committed))
        self._wake_writer()
        await committed

    async def take(self) -> tuple[int, Batch]:
        """The oldest batch that nobody has taken since the start. It stays on disk until `remove`."""
        async with self._taking:
            while True:
                self._filled.clear()
                try:
                    found = await self._in_thread(self._store.next_after, self._last_taken)
                except sqlite3.Error as error:
                    self._report(error)
                    await asyncio.sleep(_DISK_PAUSE)
                    continue
                if found:
                    self._last_taken = found[0]
                    return found
                await self._filled.wait()

    def remove(self, id_: int, batch: Batch) -> None:
        self._delivered.append((id_, len(batch.body)))
        self._wake_writer()

    async def close(self) -> None:
        if self._writer:
            await self._writer
        await self._in_thread(self._store.close)
        self._thread.shutdown()

    def _wake_writer(self) -> None:
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write())

    async def _write(self) -> None:
        while self._arrivals or self._delivered:
            removed = await self._remove_delivered()
            await self._add_arrivals()
            if not removed and not self._arrivals:
                return  # the next change tries again

    async def _remove_delivered(self) -> bool:
        if delivered := self._delivered[:]:
            try:
                await self._in_thread(self._store.remove, [id_ for id_, _ in delivered])
            except sqlite3.Error as error:
                self._report(error)
                return False
            del self._delivered[: len(delivered)]
            self._count(-len(delivered), -sum(size for _, size in delivered))
        return True

    async def _add_arrivals(self) -> None:
        arrivals, self._arrivals = self._arrivals, []
        if not arrivals:
            return
        failed = False
        try:
            await self._in_thread(self._store.add, [batch for batch, _ in arrivals])
        except sqlite3.Error as error:
            self._report(error)
            self._failed_until, failed = time.monotonic() + _DISK_PAUSE, True
        else:
            self._count(len(arrivals), sum(len(batch.body) for batch, _ in arrivals))
            self._filled.set()
        for _, committed in arrivals:
            if committed.cancelled():
                continue
            if failed:
                committed.set_exception(self._disk_error())
            else:
                committed.set_result(None)

    def _count(self, requests: int, size: int) -> None:
        self.requests += requests
        self.size += size

    def _disk_error(self) -> Failure:
        return Failure("disk_error", f"the queue of {self._name} cannot be written")

    def _report(self, error: sqlite3.Error) -> None:
        log.warning("queue failed", exporter=self._name, error=str(error))

    def _in_thread(self, function: Callable[..., T], *args: object) -> asyncio.Future[T]:
        return asyncio.wrap_future(self._thread.submit(function, *args))
