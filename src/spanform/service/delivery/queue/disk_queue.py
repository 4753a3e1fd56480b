"""A bounded queue of batches that survives the process."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Final, TypeVar

from spanform.config.exporters import ExporterConfig
from spanform.service import log
from spanform.service.delivery.queue.file import QueueFile
from spanform.service.delivery.queue.rows import QueueRow
from spanform.service.delivery.queue.schedule import QueueTurn, Schedule
from spanform.service.delivery.queue.store import STORE_ERRORS
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics

_DISK_PAUSE: Final = 1.0

T = TypeVar("T")


class DiskQueue:
    """One thread uses the file. What arrives during a commit shares the next one, since each waits for the disk."""

    def __init__(self, name: str, path: Path, config: ExporterConfig, metrics: Metrics) -> None:
        """Raises ConfigError."""
        self.schedule = Schedule(config.retry_on_failure)
        self._name = name
        self._limits = config.sending_queue
        self._file = QueueFile(name, path, metrics)
        self._thread = ThreadPoolExecutor(1)
        self._reserved_requests = self._reserved_size = 0
        self._arrivals: list[tuple[Batch, str | None, asyncio.Future[None]]] = []
        self._delivered: list[int] = []
        self._writer: asyncio.Task[None] | None = None
        self._failed_until = 0.0
        for id_, signal, headers in self._file.store.contents():
            self.schedule.add((signal, headers), id_)
        metrics.queue_requests.labels(name).set_function(lambda: self.requests)
        metrics.queue_size.labels(name).set_function(lambda: self.size)
        metrics.queue_capacity.labels(name).set(self._limits.max_size)
        metrics.queue_stalled.labels(name).set_function(self.schedule.longest_failing)

    @property
    def requests(self) -> int:
        return self._file.store.requests + self._reserved_requests

    @property
    def size(self) -> int:
        return self._file.store.size + self._reserved_size

    @contextmanager
    def reserve(self, batch: Batch) -> Iterator[None]:
        """Hold room for a batch that may be put within the block. Raises Failure."""
        size, limits, requests = len(batch.body), self._limits, self.requests
        if time.monotonic() < self._failed_until:
            raise self._disk_error()
        # An empty queue takes anything, or a batch larger than the queue would be refused for ever.
        if requests and (self.size + size > limits.max_size or requests >= (limits.queue_size or math.inf)):
            raise Failure("queue_full", f"the queue of {self._name} is full")
        self._reserved_requests += 1
        self._reserved_size += size
        try:
            yield
        finally:
            self._reserved_requests -= 1
            self._reserved_size -= size

    def put(self, batch: Batch, policy_digest: str | None) -> asyncio.Future[None]:
        """Done once the batch is on disk, or with a Failure."""
        committed = asyncio.get_running_loop().create_future()
        self._arrivals.append((batch, policy_digest, committed))
        self._wake_writer()
        return committed

    async def take(self) -> tuple[QueueTurn, QueueRow]:
        """The next request that is due. It stays on disk until `remove`."""
        while True:
            turn = await self.schedule.next()
            try:
                if row := await self._in_thread(self._file.read, turn.id):
                    return turn, row
                self.schedule.finish(turn)
            except STORE_ERRORS as error:
                self._report(error)
                self.schedule.put_off(turn, self._disk_error())

    def remove(self, turn: QueueTurn) -> None:
        self.schedule.finish(turn)
        self._delivered.append(turn.id)
        self._wake_writer()

    async def watch(self) -> None:
        """Notice a deleted file while no request comes, and try again what the disk did not allow. Never returns."""
        while True:
            await asyncio.sleep(_DISK_PAUSE)
            try:
                await self._in_thread(self._file.keep_in_place)
            except STORE_ERRORS as error:
                self._report(error)
            self._wake_writer()

    async def close(self) -> None:
        if self._writer:
            await self._writer
        await self._in_thread(self._file.close)
        self._thread.shutdown()

    def _wake_writer(self) -> None:
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write())

    async def _write(self) -> None:
        while self._arrivals or self._delivered:
            removed = await self._remove_delivered()
            await self._add_arrivals()
            if not removed and not self._arrivals:
                return

    async def _remove_delivered(self) -> bool:
        if delivered := self._delivered[:]:
            try:
                await self._in_thread(self._file.remove, delivered)
            except STORE_ERRORS as error:
                self._report(error)
                return False
            del self._delivered[: len(delivered)]
        return True

    async def _add_arrivals(self) -> None:
        arrivals, self._arrivals = self._arrivals, []
        if not arrivals:
            return
        rows = [QueueRow.of(batch, policy_digest) for batch, policy_digest, _ in arrivals]
        failed = False
        try:
            for id_, row in zip(await self._in_thread(self._file.add, rows), rows, strict=True):
                self.schedule.add((row.signal, row.headers), id_)
        except STORE_ERRORS as error:
            self._report(error)
            self._failed_until, failed = time.monotonic() + _DISK_PAUSE, True
        for *_, committed in arrivals:
            if committed.cancelled():
                continue
            if failed:
                committed.set_exception(self._disk_error())
            else:
                committed.set_result(None)

    def _disk_error(self) -> Failure:
        return Failure("disk_error", f"the queue of {self._name} cannot be written")

    def _report(self, error: Exception) -> None:
        log.warning("queue failed", exporter=self._name, error=str(error))

    def _in_thread(self, function: Callable[..., T], *args: object) -> asyncio.Future[T]:
        return asyncio.wrap_future(self._thread.submit(function, *args))
