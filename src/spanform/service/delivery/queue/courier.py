"""Takes requests from a queue to the backend, and decides which of them are worth keeping."""

import asyncio
import hashlib
import math
import time
from importlib.metadata import version
from typing import Final

from spanform.config.exporters import Retry
from spanform.otlp.signals import Signal
from spanform.service.delivery.deadline import Deadline
from spanform.service.delivery.queue.disk_queue import DiskQueue
from spanform.service.delivery.queue.rows import QueueRow
from spanform.service.delivery.queue.schedule import QueueTurn
from spanform.service.delivery.sender import Sender
from spanform.service.encoding import PROTOBUF, encode
from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure, NoAnswer

_MOST_PATIENCE: Final = 16  # times the configured timeout
_PROBE_HOLDS: Final = 60.0
_REST: Final = 0.05  # after a failure, or a backend that is down would be tried for every tenant at full speed


class Courier:
    def __init__(self, queue: DiskQueue, sender: Sender, retry: Retry, signals: tuple[Signal, ...]) -> None:
        self._queue = queue
        self._sender = sender
        self._signals = signals
        self._give_up_after = (retry.max_elapsed_time or math.inf) if retry.enabled else 0.0
        # A backend that is slower than the timeout would get the same request for ever. So the timeout doubles for
        # a request that got no answer, and for all requests it is twice what the last answer took.
        self._least_timeout = self._timeout = Deadline().time_for_attempt(sender.timeout)
        self._longer_timeouts: dict[int, float] = {}  # by id
        self._lacking: dict[tuple[Signal, str], float] = {}  # until when a tenant is known to have no such endpoint
        self.note_policy()

    def note_policy(self) -> None:
        """Call this when the sender has a new policy. Another version may read the same policy more strictly."""
        rules = (version("spanform"), self._sender.policy, self._sender.settings.sources)
        self._policy_digest = hashlib.sha256(repr(rules).encode()).hexdigest()[:32]

    def store(self, batch: Batch) -> asyncio.Future[None]:
        """Done once the batch is on disk, or with a Failure."""
        return self._queue.put(batch, self._policy_digest if batch.policy == self._sender.policy else None)

    async def deliver(self, turn: QueueTurn, row: QueueRow) -> None:
        """Give a request its turn, after which it has left the queue or waits for another."""
        batch = row.batch(self._sender.policy if row.policy == self._policy_digest else None)
        pieces = [batch]
        try:
            while pieces:
                self._sender.count_drops(batch, await self._advance(turn, row, pieces))
        except Failure as failure:
            self._queue.schedule.hold_tenant(turn, failure.retry_after)
            gives_up = self._queue.schedule.failing_for(turn) >= self._give_up_after
            if gives_up and not self._sender.stopping.is_set():
                self._sender.count_drops(batch, [piece.lost_to(failure) for piece in pieces])
            elif not await self._keep_the_rest(batch, pieces):
                self._queue.schedule.put_off(turn, failure)
                await asyncio.sleep(_REST)
                return
        self._longer_timeouts.pop(turn.id, None)
        self._queue.remove(turn)

    async def _advance(self, turn: QueueTurn, row: QueueRow, pieces: list[Batch]) -> list[Rejection]:
        """Raises the Failure of a piece that is worth keeping."""
        if row.signal not in self._signals:
            return [pieces.pop().lost_to(Failure("unsupported", "the exporter no longer takes this signal"))]
        started, timeout = time.monotonic(), max(self._timeout, self._longer_timeouts.get(turn.id, 0))
        is_lacking = started < self._lacking.get((row.signal, row.headers), 0)
        try:
            rejections = await self._sender.advance(pieces, Deadline(), timeout)
        except NoAnswer:
            self._longer_timeouts[turn.id] = self._twice(timeout)
            raise
        except Failure as failure:
            if failure.blames_data or (failure.reason == "unsupported" and is_lacking):
                return [pieces.pop().lost_to(failure)]
            if failure.reason == "unsupported" and await self._takes_only_spans(row):
                return []  # the piece is tried once more, in case the whole backend has only now come back
            raise
        self._lacking.pop((row.signal, row.headers), None)
        self._timeout = self._twice(time.monotonic() - started)
        return rejections

    def _twice(self, seconds: float) -> float:
        return min(max(2 * seconds, self._least_timeout), _MOST_PATIENCE * self._least_timeout)

    async def _takes_only_spans(self, row: QueueRow) -> bool:
        """Many backends have no endpoint for logs or metrics, which would fill the queue until it refuses spans.

        An empty request of spans tells such a backend from a wrong path.
        """
        if row.signal == "traces" or "traces" not in self._signals:
            return False
        encoding = self._sender.exporter.encoding
        empty = Batch("traces", encode("traces", b"", encoding), encoding, 0, row.batch(None).headers)
        try:
            await self._sender.attempt(empty, self._timeout)
        except Failure as failure:
            if not failure.blames_data:
                return False
        now = time.monotonic()
        self._lacking = {tenant: until for tenant, until in self._lacking.items() if until > now}
        self._lacking[row.signal, row.headers] = now + _PROBE_HOLDS
        return True

    async def _keep_the_rest(self, batch: Batch, pieces: list[Batch]) -> bool:
        """Queue the pieces in the place of a split request, so that those which have arrived are not sent again."""
        if len(pieces) == 1 and pieces[0].items == batch.items:
            return False
        try:
            stored = [await self._sender.conformed(piece, PROTOBUF) for piece in reversed(pieces)]
            await asyncio.gather(*map(self.store, stored))
        except Failure:
            return False
        return True
