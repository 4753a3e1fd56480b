"""Which queued request is tried next, so that no tenant and no request holds up the others.

Each tenant has two lines: requests that are new, and those that have failed. Lines take turns, and each backs off by
itself. A line whose last attempt failed makes one attempt at a time.
"""

import asyncio
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from spanform.config.exporters import Retry
from spanform.service.delivery.backoff import pause_after
from spanform.service.failure import Failure, NoAnswer

_BRIEF: Final = 6  # failures in a row for which a line keeps its order: 6 s with the default pauses


@dataclass(slots=True)
class _Line:
    ids: deque[int] = field(default_factory=deque)
    attempts: int = 0  # under way
    failures: int = 0  # in a row
    paused_until: float = 0.0
    called: bool = False  # it is among the ready lines, or will be after its pause

    @property
    def is_blocked(self) -> bool:
        return not self.ids or bool(self.failures and self.attempts)


@dataclass(slots=True)
class _Tenant:
    key: Hashable
    new: _Line = field(default_factory=_Line)
    failed: _Line = field(default_factory=_Line)
    requests: int = 0


class QueueTurn(NamedTuple):
    id: int
    tenant: _Tenant
    line: _Line


class Schedule:
    def __init__(self, retry: Retry) -> None:
        self._retry = retry
        self._tenants: dict[Hashable, _Tenant] = {}
        self._ready: asyncio.Queue[tuple[_Tenant, _Line]] = asyncio.Queue()
        self._first_failures: dict[int, float] = {}  # by id, the earliest first

    def add(self, key: Hashable, id_: int) -> None:
        tenant = self._tenants.get(key) or self._tenants.setdefault(key, _Tenant(key))
        tenant.requests += 1
        tenant.new.ids.append(id_)
        self._call(tenant, tenant.new)

    async def next(self) -> QueueTurn:
        """Wait for a request that is due. The caller ends its turn with `finish` or `put_off`."""
        while True:
            tenant, line = entry = await self._ready.get()
            if (pause := line.paused_until - time.monotonic()) > 0:
                asyncio.get_running_loop().call_later(pause, self._ready.put_nowait, entry)
                continue
            line.called = False
            if line.is_blocked:
                continue
            # After a restart, all the oldest requests may be ones that always fail.
            newest_first = line is tenant.new and line.failures >= _BRIEF
            id_ = line.ids.pop() if newest_first else line.ids.popleft()
            line.attempts += 1
            self._call(tenant, line)
            return QueueTurn(id_, tenant, line)

    def finish(self, turn: QueueTurn) -> None:
        """The request has left the queue."""
        id_, tenant, line = turn
        self._first_failures.pop(id_, None)
        line.attempts -= 1
        line.failures = 0
        tenant.requests -= 1
        if not tenant.requests:
            del self._tenants[tenant.key]
        self._call(tenant, line)

    def put_off(self, turn: QueueTurn, failure: Failure) -> None:
        id_, tenant, line = turn
        now = time.monotonic()
        self._first_failures.setdefault(id_, now)
        line.attempts -= 1
        line.failures += 1
        is_outage = failure.reason == "unavailable" and not isinstance(failure, NoAnswer)
        if is_outage and line.failures < _BRIEF:
            line.ids.appendleft(id_)
        else:
            tenant.failed.ids.append(id_)
        # A request that joins the failed ones must not put off those that are there, or they might never be due.
        for each in (line,) if tenant.failed.called else (line, tenant.failed):
            each.paused_until = max(each.paused_until, now + pause_after(line.failures, self._retry))
        self._call(tenant, tenant.new)
        self._call(tenant, tenant.failed)

    def hold_tenant(self, turn: QueueTurn, seconds: float) -> None:
        """Make no attempt for this request's tenant for so long."""
        for line in (turn.tenant.new, turn.tenant.failed):
            line.paused_until = max(line.paused_until, time.monotonic() + seconds)

    def failing_for(self, turn: QueueTurn) -> float:
        """Seconds since this request first failed."""
        now = time.monotonic()
        return now - self._first_failures.get(turn.id, now)

    def longest_failing(self) -> float:
        now = time.monotonic()
        return now - next(iter(self._first_failures.values()), now)

    def _call(self, tenant: _Tenant, line: _Line) -> None:
        if not (line.called or line.is_blocked):
            line.called = True
            self._ready.put_nowait((tenant, line))
