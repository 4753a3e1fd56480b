"""Attempts, retries and the answer to a size limit, alike for every exporter."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Final

from spanform.config.exporters import ExporterConfig, OtlpExporterConfig
from spanform.policy import Policy
from spanform.service import log
from spanform.service.delivery import rework
from spanform.service.delivery.backoff import pause_after
from spanform.service.delivery.deadline import Deadline
from spanform.service.encoding import Encoding
from spanform.service.exporters import open_exporter
from spanform.service.exporters.base import Batch, Exporter, Rejection
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics
from spanform.settings import CoreSettings

Run = Callable[..., Awaitable[Any]]  # `run(function, *args)` does CPU work

_ABANDONED: Final = Failure("unavailable", "the backend had not answered when the attempt was called off")


class Sender:
    def __init__(
        self, name: str, config: ExporterConfig, policy: Policy, settings: CoreSettings, run: Run, metrics: Metrics
    ) -> None:
        """Raises ConfigError."""
        self.name = name
        self.exporter = open_exporter(name, config)
        self.policy, self.settings = policy, settings
        self.timeout = config.timeout if isinstance(config, OtlpExporterConfig) else None
        self.stopping = asyncio.Event()  # once set, nothing is tried again
        self._retry = config.retry_on_failure
        self._run = run
        self._metrics = metrics
        self._exported = {signal: counter.labels(name) for signal, counter in metrics.exported.items()}
        self._shortenings = metrics.export_shortenings.labels(name)
        self._attempts: Counter[Exporter] = Counter()  # those under way
        self._retiring: set[asyncio.Task[None]] = set()

    def reconfigure(self, config: ExporterConfig, policy: Policy, settings: CoreSettings) -> None:
        """Raises ConfigError, and then changes nothing."""
        if isinstance(config, OtlpExporterConfig):  # even if it is equal, its certificates' files may have changed
            earlier, self.exporter = self.exporter, open_exporter(self.name, config)
            task = asyncio.create_task(self._close_when_idle(earlier))
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)
        self.policy, self.settings = policy, settings

    async def close(self) -> None:
        await self.exporter.close()
        self._attempts.clear()
        await asyncio.gather(*self._retiring)

    async def send(self, batch: Batch, deadline: Deadline) -> list[Rejection]:
        """Deliver a batch, and return what the backend turned down for good. Raises only a Failure that may pass."""
        give_up_at = deadline.retry_until
        if limit := self._retry.max_elapsed_time:
            give_up_at = min(give_up_at, time.monotonic() + limit)
        pieces, rejections, failures = [batch], [], 0
        while pieces:
            try:
                rejections += await self.advance(pieces, deadline)
            except Failure as failure:
                if failure.permanent:
                    rejections.append(pieces.pop().lost_to(failure))
                elif not await self._pause(failure, failures := failures + 1, give_up_at):
                    raise
        return rejections

    async def advance(self, pieces: list[Batch], deadline: Deadline, timeout: float | None = None) -> list[Rejection]:
        """One attempt at the last of the pieces, which is then gone from the list or replaced by smaller ones.

        Raises Failure, and then the piece is still there.
        """
        while self._is_outdated(piece := pieces[-1]):
            pieces[-1] = await self.conformed(piece, self.exporter.encoding)
        try:
            timeout = timeout or deadline.time_for_attempt(self.timeout)
            rejection = await self.attempt(piece, timeout) if piece.items else None
        except Failure as failure:
            if failure.reason != "too_large" or not (smaller := await self._smaller(piece)):
                raise
            pieces[-1:] = reversed(smaller)
            return []
        pieces.pop()
        return [rejection] if rejection else []

    async def attempt(self, batch: Batch, timeout: float) -> Rejection | None:
        """Raises Failure."""
        exporter = self.exporter
        self._attempts[exporter] += 1
        try:
            rejection = await exporter.export(batch, timeout)
        except Failure as failure:
            self._note(batch, failure)
            raise
        except asyncio.CancelledError:
            self._note(batch, _ABANDONED)
            raise
        except Exception as error:  # a fault of ours must not end a queue's consumer
            raise self._note(batch, Failure("internal", f"the exporter failed with {log.describe(error)}")) from None
        finally:
            self._attempts[exporter] -= 1
        self._exported[batch.signal].inc(batch.items - (rejection.items if rejection else 0))
        return rejection

    async def conformed(self, batch: Batch, encoding: Encoding) -> Batch:
        """The batch under the present policy. Raises Failure."""
        result: Batch = await self._run(rework.conform, batch, self.policy, encoding, self.settings)
        if left_out := batch.items - result.items:
            self._metrics.count_drop(batch.signal, self.name, "filtered", left_out)
        return result

    def count_drops(self, batch: Batch, rejections: list[Rejection]) -> None:
        for rejection in rejections:
            if rejection.items:
                self._metrics.count_drop(batch.signal, self.name, rejection.reason, rejection.items)

    def _is_outdated(self, batch: Batch) -> bool:
        """Whether it was made for the disk, or under a policy that has since been replaced."""
        policy = self.policy
        passed = batch.policy is policy or not policy.restricts_content or batch.policy == policy
        return not passed or batch.encoding != self.exporter.encoding

    async def _smaller(self, batch: Batch) -> list[Batch]:
        smaller: list[Batch]
        if batch.items > 1:
            smaller = await self._run(rework.halve, batch)
            self._metrics.export_splits.labels(self.name).inc()
        elif smaller := await self._run(rework.shorten, batch, self.settings):
            self._shortenings.inc()
        return smaller

    async def _pause(self, failure: Failure, failures: int, give_up_at: float) -> bool:
        """Wait until the next attempt is due. False if there is to be none."""
        pause = max(pause_after(failures, self._retry), failure.retry_after)
        if not self._retry.enabled or time.monotonic() + pause >= give_up_at:
            return False
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), pause)
        return not self.stopping.is_set()

    def _note(self, batch: Batch, failure: Failure) -> Failure:
        self._metrics.export_failures.labels(self.name, failure.reason).inc()
        log.warning("export failed", exporter=self.name, reason=failure.reason, signal=batch.signal, error=str(failure))
        return failure

    async def _close_when_idle(self, exporter: Exporter) -> None:
        while self._attempts[exporter] > 0:
            await asyncio.sleep(0.1)
        del self._attempts[exporter]
        await exporter.close()
