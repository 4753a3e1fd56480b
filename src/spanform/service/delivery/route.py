"""One configured exporter, with the three ways to it: at once, through its queue, or in the background."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Final

from spanform.config.base import MIB
from spanform.config.exporters import ExporterConfig, HttpExporterConfig, OtlpExporterConfig
from spanform.otlp.signals import Signal
from spanform.policy import Policy
from spanform.service.admission import Budget, Ticket, take_turn
from spanform.service.delivery.queue import DiskQueue, queue_path
from spanform.service.delivery.sender import Deadline, Sender
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters import open_exporter
from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics

_AT_ONCE: Final = 100  # with more, a slow backend spends its time on requests that have already timed out
_BACKGROUND_BYTES: Final = 32 * MIB
_BACKGROUND_PATIENCE: Final = 30.0


class Route:
    def __init__(
        self, name: str, config: ExporterConfig, policy: Policy, run: Callable[..., Awaitable[Any]], metrics: Metrics
    ) -> None:
        """Raises ConfigError."""
        self.name = name
        self.policy = policy
        self.required = config.on_failure == "refuse"
        self.signals = tuple(config.urls) if isinstance(config, HttpExporterConfig) else config.signals
        self.forward_headers = config.forward_headers if isinstance(config, OtlpExporterConfig) else ()
        self.queue = _open_queue(name, config, metrics)
        self.exporter = open_exporter(name, config)
        self.encoding = PROTOBUF if self.queue else self.exporter.encoding  # what is on disk outlives a setting
        self._config = config
        self._metrics = metrics
        self._sender = Sender(name, self.exporter, config.retry_on_failure, run, metrics)
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._backlog = Budget(_BACKGROUND_BYTES)
        self._tasks: set[asyncio.Task[None]] = set()
        self._sending: set[asyncio.Task[Any] | None] = set()  # those of them that hold a batch

    def start(self) -> None:
        if self.queue:
            for _ in range(self._config.sending_queue.num_consumers):
                self._spawn(self._consume(self.queue))

    def reserve(self, batch: Batch) -> AbstractContextManager[None]:
        """Raises Failure if the queue has no room."""
        return self.queue.reserve(batch) if self.queue else nullcontext()

    async def deliver(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        """Returns once the batch is with the backend or on disk. Raises only a Failure that may pass."""
        if self.queue:
            await self.queue.put(batch)
            return []
        if not self.required:
            return await self._sender.send(batch, deadline)
        await take_turn(self._turns, deadline.time_for_waiting)
        try:
            return await self._sender.send(batch, deadline)
        finally:
            self._turns.release()

    async def try_to_deliver(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        try:
            with self.reserve(batch):
                return await self.deliver(batch, deadline)
        except Failure as failure:
            return [Rejection(batch.items, failure.reason, failure.message)]

    async def hand_over(self, batch: Batch) -> None:
        """Take a batch that will be acknowledged whatever becomes of it here. Never waits for the backend."""
        if self.queue:
            self.count_drops(batch.signal, await self.try_to_deliver(batch, Deadline()))
            return
        try:
            ticket = self._backlog.admit(len(batch.body))
        except Failure as failure:
            self._metrics.count_drop(batch.signal, self.name, failure.reason, batch.items)
        else:
            self._sending.add(self._spawn(self._send_in_background(batch, ticket)))

    def count_drops(self, signal: Signal, rejections: list[Rejection]) -> None:
        for rejection in rejections:
            if rejection.items:
                self._metrics.count_drop(signal, self.name, rejection.reason, rejection.items)

    def stop_retrying(self) -> None:
        self._sender.stopping.set()

    async def finish(self, timeout: float) -> None:
        """Let the attempts that are under way finish. What is queued stays for the next start."""
        for task in self._tasks - self._sending:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=timeout)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.exporter.close()
        if self.queue:
            await self.queue.close()

    async def _send_in_background(self, batch: Batch, ticket: Ticket) -> None:
        patience = math.inf if self._config.retry_on_failure.max_elapsed_time else _BACKGROUND_PATIENCE
        with ticket:
            try:
                rejections = await self.try_to_deliver(batch, Deadline(retry_until=time.monotonic() + patience))
            except asyncio.CancelledError:
                self._metrics.count_drop(batch.signal, self.name, "shutdown", batch.items)
                raise
        self.count_drops(batch.signal, rejections)

    async def _consume(self, queue: DiskQueue) -> None:
        while not self._sender.stopping.is_set():
            await self._send_queued(queue, *await queue.take())

    async def _send_queued(self, queue: DiskQueue, id_: int, batch: Batch) -> None:
        self._sending.add(asyncio.current_task())
        try:
            if batch.signal in self.signals:
                rejections = await self._sender.send(batch, Deadline())
            else:
                rejections = [Rejection(batch.items, "unsupported", "the exporter no longer takes this signal")]
        except Failure as failure:
            if self._sender.stopping.is_set():
                return
            rejections = [Rejection(batch.items, failure.reason, failure.message)]
        finally:
            self._sending.discard(asyncio.current_task())
        self.count_drops(batch.signal, rejections)
        queue.remove(id_, batch)

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(self._sending.discard)
        return task


def _open_queue(name: str, config: ExporterConfig, metrics: Metrics) -> DiskQueue | None:
    settings = config.sending_queue
    if not (settings.enabled and settings.directory):
        return None
    queue = DiskQueue(name, queue_path(settings.directory, name), settings)
    metrics.queue_requests.labels(name).set_function(lambda: queue.requests)
    metrics.queue_size.labels(name).set_function(lambda: queue.size)
    metrics.queue_capacity.labels(name).set(settings.max_size)
    return queue
