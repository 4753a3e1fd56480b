"""Retrying and splitting, alike for every exporter."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Final, NamedTuple, Self, TypeVar

from spanform.config.exporters import Retry
from spanform.service import log
from spanform.service.encoding import encode, split
from spanform.service.exporters.base import Batch, Exporter, Rejection
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics

_PATIENCE: Final = 4.0  # HTTP carries no deadline, and SDKs give up after 10 s
_MAX_WAIT: Final = 5.0

T = TypeVar("T")


class Deadline(NamedTuple):
    """Times on the monotonic clock."""

    answer_by: float = math.inf  # an attempt is cut short here
    retry_until: float = math.inf  # none starts after this

    @classmethod
    def of_sender(cls, timeout: float | None) -> Self:
        """Early enough for our answer, with its retry delay, to arrive before the sender gives up."""
        now = time.monotonic()
        if timeout is None:
            return cls(retry_until=now + _PATIENCE)
        end = now + timeout - min(timeout / 10, 0.5)
        return cls(end, end)

    @property
    def time_for_waiting(self) -> float:
        """A request that spends longer in a line is likely to be worked on after its sender has left."""
        return min((self.answer_by - time.monotonic()) / 2, _MAX_WAIT)


class Sender:
    def __init__(
        self, name: str, exporter: Exporter, retry: Retry, run: Callable[..., Awaitable[Any]], metrics: Metrics
    ) -> None:
        """`run(function, *args)` does CPU work."""
        self.stopping = asyncio.Event()  # once set, nothing is tried again
        self._name = name
        self._exporter = exporter
        self._retry = retry
        self._run = run
        self._metrics = metrics
        self._exported = {signal: counter.labels(name) for signal, counter in metrics.exported.items()}

    async def send(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        """Deliver a batch, and return what the backend turned down for good. Raises only a Failure that may pass."""
        if limit := self._retry.max_elapsed_time:
            deadline = deadline._replace(retry_until=min(deadline.retry_until, time.monotonic() + limit))
        encoding = self._exporter.encoding
        try:
            if batch.encoding != encoding:
                body = await self._retrying(deadline, self._run, encode, batch.signal, batch.body, encoding)
                batch = batch._replace(body=body, encoding=encoding)
            return await self._retrying(deadline, self._attempt, batch, deadline)
        except Failure as failure:
            if not failure.permanent:
                raise
            if failure.reason != "too_large" or batch.items == 1:
                return [Rejection(batch.items, failure.reason, failure.message)]
        self._metrics.export_splits.labels(self._name).inc()
        rejections = []
        for body, items in await self._retrying(deadline, self._run, split, batch.signal, batch.body, encoding):
            rejections += await self.send(batch._replace(body=body, items=items), deadline)
        return rejections

    async def _attempt(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        try:
            rejection = await self._exporter.export(batch, deadline.answer_by - time.monotonic())
        except Failure as failure:
            self._note(batch, failure)
            raise
        except Exception as error:  # a fault of ours must not end a queue's consumer
            raise self._note(batch, Failure("internal", f"the exporter failed with {log.describe(error)}")) from None
        self._exported[batch.signal].inc(batch.items - (rejection.items if rejection else 0))
        return [rejection] if rejection else []

    def _note(self, batch: Batch, failure: Failure) -> Failure:
        self._metrics.export_failures.labels(self._name, failure.reason).inc()
        log.warning(
            "export failed", exporter=self._name, reason=failure.reason, signal=batch.signal, error=str(failure)
        )
        return failure

    async def _retrying(self, deadline: Deadline, action: Callable[..., Awaitable[T]], *args: object) -> T:
        retry = self._retry
        interval = retry.initial_interval
        while True:
            try:
                return await action(*args)
            except Failure as failure:
                jitter = random.uniform(-retry.randomization_factor, retry.randomization_factor)
                pause = max(interval * (1 + jitter), failure.retry_after)
                if failure.permanent or not retry.enabled or time.monotonic() + pause >= deadline.retry_until:
                    raise
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.stopping.wait(), pause)
                if self.stopping.is_set():
                    raise
            interval = min(interval * retry.multiplier, retry.max_interval)
