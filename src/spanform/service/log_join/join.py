"""Joins content that was sent as log records to its spans, whichever arrives first."""

import asyncio
import hashlib
import math
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from spanform.ledger.tally import Tally
from spanform.reading.awaited import LOGGING_SCOPES, AwaitedLogs
from spanform.reading.logs import ContentRecord, JoinedLogs, SpanOrigin
from spanform.service.log_join.repeats import numbered
from spanform.service.log_join.store import RecentRecords, Slot

_MAX_SENDERS: Final = 10_000
_MAX_SCOPES: Final = 64  # they go to a worker with each request
_MAX_SCOPE_LENGTH: Final = 256
_REST: Final = 60.0  # seconds without waiting, for a sender whose waits keep timing out
_GRACE: Final = 2.0  # seconds after the wait in which records that came meanwhile are still taken up
# A full batch comes from a busy SDK, whose queue overflows in 2 s at 1,000 spans a second. Of the default wait, this
# share still covers the second that the SDK holds its logs.
_FULL_BATCH: Final = 512
_BUSY_SHARE: Final = 0.6


@dataclass(slots=True)
class _Sender:
    """A service and scope that sends content as logs. Waiting stalls its exporter, so it must be worth it."""

    logs_seen: bool = True  # since the last time-out
    timed_out_at: float = -math.inf
    rests_until: float = -math.inf

    def time_out(self, now: float) -> None:
        if not self.logs_seen:  # requests that waited side by side are one time-out
            return
        # Logs that always come too late, or without content, would otherwise switch waiting on for every request.
        if now < max(self.timed_out_at, self.rests_until) + _REST:
            self.rests_until = now + _REST
        self.logs_seen, self.timed_out_at = False, now


@dataclass(slots=True, eq=False)
class _Waiter:
    missing: set[Slot]
    done: asyncio.Event = field(default_factory=asyncio.Event)


class LogJoin(Collector):
    """Use it from the event loop only. For a request of spans:

    1. `lookup` the records of its spans, and have it read with `awaited`.
    2. While it lacks content, `wait` and try again; when that brings nothing, `give_up` and process it as it is.
    3. `settle` it once it is acknowledged.
    """

    def __init__(self, max_bytes: int, max_age: float, wait: float, clock: Callable[[], float] = time.monotonic):
        self.awaited = AwaitedLogs()
        self._store = RecentRecords(max_bytes, max_age, clock)
        self._wait = wait
        self._clock = clock
        self._senders: OrderedDict[bytes, _Sender] = OrderedDict()
        self._waiters: dict[Slot, set[_Waiter]] = {}
        self._waiting = 0
        self._spans = Counter(joined=0, missed=0)
        self._waits = Counter(arrived=0, timeout=0)

    def __bool__(self) -> bool:
        """Whether any records are held. If not, there is no need to look for a request's span keys."""
        self._store.expire()
        return self._store.size > 0

    def add(self, tenant: bytes, records: Sequence[ContentRecord]) -> None:
        """Take the content records of one request, and wake the requests that now have all they waited for."""
        self._store.expire()
        for found, repeat in numbered(records):
            slot = (tenant, found.origin.key)
            self._store.add(slot, found.record, repeat)
            for waiter in self._waiters.get(slot, ()):
                waiter.missing.discard(slot)
                if not waiter.missing:
                    waiter.done.set()
        self._learn(tenant, (found.origin for found in records))

    def lookup(self, tenant: bytes, keys: Iterable[bytes]) -> JoinedLogs:
        """The records held for these spans. They stay, so that a retried request joins again."""
        self._store.expire()
        return {key: records for key in keys if (records := self._store.records((tenant, key)))}

    async def wait(
        self,
        tenant: bytes,
        lacking: Sequence[SpanOrigin],
        had: JoinedLogs,
        started: float,
        deadline: float = math.inf,
        spans: int = 0,
    ) -> JoinedLogs:
        """The logs to process a request of so many `spans` again with, or nothing if it should go on as it is.

        All waits of one request end the configured time after `started`, or at `deadline`; both are `time.monotonic`.
        """
        now = self._clock()
        if not lacking or now > started + self._wait + _GRACE:
            return {}

        def has_news(key: bytes) -> bool:
            return self._store.count((tenant, key)) > len(had.get(key, ()))

        for service, scope in _by_sender(origin for origin in lacking if origin.key in had):
            self._remember(_sender_key(tenant, service, scope))
        share = _BUSY_SHARE if max(spans, len(lacking)) >= _FULL_BATCH else 1
        seconds = min(started + share * self._wait, deadline) - now
        awaited = [
            (sender, keys)
            for sender, keys in self._known_senders(tenant, lacking)
            if seconds > 0 and sender.logs_seen and sender.rests_until <= now
        ]
        waiter = _Waiter({(tenant, key) for _, keys in awaited for key in keys if not has_news(key)})
        if waiter.missing:
            await self._until_done(waiter, seconds)
            self._waits["timeout" if waiter.missing else "arrived"] += 1
            for sender, keys in awaited:
                if any((tenant, key) in waiter.missing for key in keys):
                    sender.time_out(self._clock())
        news = self.lookup(tenant, (origin.key for origin in lacking if has_news(origin.key)))
        return {**had, **news} if news else {}

    def give_up(self, tenant: bytes, lacking: Sequence[SpanOrigin], had: JoinedLogs) -> JoinedLogs:
        """The logs to go on with. They list the spans that should have had some, which are then marked."""
        return {key: () for _, keys in self._known_senders(tenant, lacking) for key in keys} | dict(had)

    def settle(self, tenant: bytes, tally: Tally) -> None:
        """Count an acknowledged request, and let its records go first when room is needed."""
        if not (tally.joined or tally.lacking):
            return
        for origin in tally.joined:
            self._store.mark_joined((tenant, origin.key))
        self._learn(tenant, tally.joined)  # a span's scope need not be that of its records
        missed = {key for _, keys in self._known_senders(tenant, tally.lacking) for key in keys}
        self._spans["missed"] += len(missed)
        self._spans["joined"] += sum(origin.key not in missed for origin in tally.joined)

    def collect(self) -> Iterator[Metric]:
        self._store.expire()
        for name, label, counts, meaning in (
            ("spans", "outcome", self._spans, "Spans that got their content from log records, or went on without it."),
            ("waits", "outcome", self._waits, "Times that a request of spans waited for log records."),
            ("evicted_records", "reason", self._store.evicted, "Log records let go before their span came."),
        ):
            family = CounterMetricFamily(f"spanform_log_join_{name}", meaning, labels=[label])
            for value, count in counts.items():
                family.add_metric([value], count)
            yield family
        yield GaugeMetricFamily("spanform_log_join_stored_bytes", "Memory held by log records.", self._store.size)
        yield GaugeMetricFamily("spanform_log_join_waiting_requests", "Requests now waiting for logs.", self._waiting)

    async def _until_done(self, waiter: _Waiter, seconds: float) -> None:
        slots = tuple(waiter.missing)
        for slot in slots:
            self._waiters.setdefault(slot, set()).add(waiter)
        self._waiting += 1
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.done.wait(), seconds)
        finally:
            self._waiting -= 1
            for slot in slots:
                self._waiters[slot].remove(waiter)
                if not self._waiters[slot]:
                    del self._waiters[slot]

    def _known_senders(self, tenant: bytes, origins: Sequence[SpanOrigin]) -> Iterator[tuple[_Sender, list[bytes]]]:
        """Those of the spans' senders that use logs for content, each with the keys of its spans."""
        for (service, scope), keys in _by_sender(origins).items():
            sender_key = _sender_key(tenant, service, scope)
            if sender_key in self._senders or scope.startswith(LOGGING_SCOPES):
                yield self._remember(sender_key), keys

    def _learn(self, tenant: bytes, origins: Iterable[SpanOrigin]) -> None:
        for service, scope in _by_sender(origins):
            self._remember(_sender_key(tenant, service, scope)).logs_seen = True
            if not self.awaited.covers(scope) and len(scope) <= _MAX_SCOPE_LENGTH:
                self.awaited = AwaitedLogs((scope, *self.awaited.more_scopes)[:_MAX_SCOPES])

    def _remember(self, sender_key: bytes) -> _Sender:
        sender = self._senders.setdefault(sender_key, _Sender())
        self._senders.move_to_end(sender_key)
        if len(self._senders) > _MAX_SENDERS:
            self._senders.popitem(last=False)
        return sender


def _by_sender(origins: Iterable[SpanOrigin]) -> dict[tuple[str, str], list[bytes]]:
    keys: dict[tuple[str, str], list[bytes]] = {}
    for origin in origins:
        keys.setdefault((origin.service, origin.scope), []).append(origin.key)
    return keys


def _sender_key(tenant: bytes, service: str, scope: str) -> bytes:
    """A digest, because the names may have any length."""
    return hashlib.sha256(repr((tenant, service, scope)).encode()).digest()
