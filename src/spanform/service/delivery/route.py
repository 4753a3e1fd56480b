"""One configured exporter, with the three ways to it: at once, through its queue, or in the background."""

import asyncio
import math
import time
from collections.abc import Coroutine
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Final

from spanform.config.base import MIB
from spanform.config.exporters import ExporterConfig, HttpExporterConfig, OtlpExporterConfig
from spanform.policy import Policy
from spanform.service.admission import Budget, Ticket, take_turn
from spanform.service.delivery.deadline import Deadline
from spanform.service.delivery.queue.courier import Courier
from spanform.service.delivery.queue.directory import queue_path
from spanform.service.delivery.queue.disk_queue import DiskQueue
from spanform.service.delivery.refusals import Refusals
from spanform.service.delivery.sender import Run, Sender
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.base import Batch, Exporter, Rejection
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics
from spanform.settings import CoreSettings

_AT_ONCE: Final = 100  # with more, a slow backend spends its time on requests that have already timed out
_BACKGROUND_BYTES: Final = 32 * MIB
_BACKGROUND_PATIENCE: Final = 30.0


class Route:
    def __init__(
        self,
        name: str,
        config: ExporterConfig,
        policy: Policy,
        run: Run,
        metrics: Metrics,
        settings: CoreSettings | None = None,
    ) -> None:
        """Raises ConfigError."""
        self.name = name
        self.required = config.on_failure == "refuse"
        self.signals = tuple(config.urls) if isinstance(config, HttpExporterConfig) else config.signals
        self.forward_headers = config.forward_headers if isinstance(config, OtlpExporterConfig) else ()
        path = queue_path(name, config)
        self.queue = DiskQueue(name, path, config, metrics) if path else None
        self._sender = Sender(name, config, policy, settings or CoreSettings(), run, metrics)
        self._courier = Courier(self.queue, self._sender, config.retry_on_failure, self.signals) if self.queue else None
        self.encoding = PROTOBUF if self.queue else self.exporter.encoding  # what is on disk outlives a setting
        self.count_drops = self._sender.count_drops
        self.refusals = Refusals()
        self._config = config
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._backlog = Budget(_BACKGROUND_BYTES)
        self._tasks: set[asyncio.Task[None]] = set()
        self._sending: set[asyncio.Task[Any] | None] = set()  # those of them that hold a batch

    @property
    def policy(self) -> Policy:
        return self._sender.policy

    @property
    def exporter(self) -> Exporter:
        return self._sender.exporter

    def start(self) -> None:
        if self.queue and self._courier:
            self._spawn(self.queue.watch())
            for _ in range(self._config.sending_queue.num_consumers):
                self._spawn(self._consume(self.queue, self._courier))

    def reconfigure(self, config: ExporterConfig, policy: Policy, settings: CoreSettings) -> None:
        """Use this policy, and these headers and certificates, from the next attempt on, also for what is waiting.

        Raises ConfigError, and then changes nothing.
        """
        self._sender.reconfigure(config, policy, settings)
        if self._courier:
            self._courier.note_policy()

    def reserve(self, batch: Batch) -> AbstractContextManager[None]:
        """Raises Failure if the queue has no room."""
        return self.queue.reserve(batch) if self.queue else nullcontext()

    async def deliver(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        """Returns once the batch is with the backend or on disk. Raises only a Failure that may pass."""
        if self._courier:
            await self._courier.store(batch)
            return []
        if not self.required:
            return await self._sender.send(batch, deadline)
        await take_turn(self._turns, deadline.time_for_waiting)
        try:
            rejections = await self._sender.send(batch, deadline)
        finally:
            self._turns.release()
        if batch.signal == "traces":
            self.refusals.note_answer_to_spans(rejections)
        return rejections

    async def try_to_deliver(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        try:
            with self.reserve(batch):
                return await self.deliver(batch, deadline)
        except Failure as failure:
            return [batch.lost_to(failure)]

    async def hand_over(self, batch: Batch) -> None:
        """Take a batch that will be acknowledged whatever becomes of it here. Never waits for the backend."""
        if self.queue:
            self.count_drops(batch, await self.try_to_deliver(batch, Deadline()))
            return
        try:
            ticket = self._backlog.admit(len(batch.body))
        except Failure as failure:
            self.count_drops(batch, [batch.lost_to(failure)])
        else:
            self._sending.add(self._spawn(self._send_in_background(batch, ticket)))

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
        await self._sender.close()
        if self.queue:
            await self.queue.close()

    async def _send_in_background(self, batch: Batch, ticket: Ticket) -> None:
        patience = math.inf if self._config.retry_on_failure.max_elapsed_time else _BACKGROUND_PATIENCE
        with ticket:
            try:
                rejections = await self.try_to_deliver(batch, Deadline(retry_until=time.monotonic() + patience))
            except asyncio.CancelledError:
                self.count_drops(batch, [Rejection(batch.items, "shutdown", "the service has stopped")])
                raise
        self.count_drops(batch, rejections)

    async def _consume(self, queue: DiskQueue, courier: Courier) -> None:
        while not self._sender.stopping.is_set():
            await self._hold(courier.deliver(*await queue.take()))

    async def _hold(self, delivery: Coroutine[None, None, None]) -> None:
        self._sending.add(asyncio.current_task())
        try:
            await delivery
        finally:
            self._sending.discard(asyncio.current_task())

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(self._sending.discard)
        return task
