"""Counts that wait for their dimensions. Children end first, so a call's root is often in a later request."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Final

from spanform.ledger.attribution import attribute
from spanform.ledger.dimensions import Values
from spanform.ledger.entries import Entry
from spanform.ledger.groups import CallGroup
from spanform.ledger.lineage import AnySpan, Lineage

_MAX_WAITING: Final = 50_000
_MAX_ROUNDS: Final = 20  # of waiting, while a trace keeps getting spans


@dataclass(slots=True, eq=False)
class _Count:
    tenant: bytes
    entry: Entry
    group: CallGroup | None
    dimensions: int  # how many there are
    awaited: list[Hashable]
    rounds: int = 0
    is_done: bool = False


class WaitingCounts:
    """A count goes to `release` when nothing can change its values, or its trace has been quiet for `wait` seconds."""

    def __init__(
        self,
        lineage: Lineage,
        wait: float,
        release: Callable[[Entry, Values], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.size = 0
        self._lineage = lineage
        self._wait = wait
        self._release = release
        self._clock = clock
        self._due: deque[tuple[float, _Count]] = deque()
        self._awaiting: dict[Hashable, set[_Count]] = {}  # by the ancestor, or by the group that may get a twin
        self._traces: dict[
            tuple[bytes, bytes], tuple[float, int]
        ] = {}  # when each had a span, and its counts in `_due`

    def add(self, tenant: bytes, entry: Entry, group: CallGroup | None, dimensions: int) -> None:
        count = _Count(tenant, entry, group, dimensions, [])
        self.size += 1
        if not self._try(count, must=not self._wait):
            now, trace = self._clock(), (tenant, entry.call.trace_id)
            self._traces[trace] = (now, self._traces.get(trace, (now, 0))[1] + 1)
            self._due.append((now + self._wait, count))

    def arrived(self, tenant: bytes, spans: Iterable[AnySpan], groups: Iterable[CallGroup | None]) -> None:
        now = self._clock()
        keys: list[Hashable] = [*groups]
        for span in spans:
            if (trace := self._traces.get((tenant, span.trace_id))) is not None:
                self._traces[tenant, span.trace_id] = (now, trace[1])
            keys.append((tenant, span.trace_id, span.span_id))
        for key in keys:
            for count in self._awaiting.pop(key, ()):
                self._try(count)

    def expire(self) -> None:
        now = self._clock()
        while self._due and (self._due[0][0] <= now or self._due[0][1].is_done or len(self._due) > _MAX_WAITING):
            _, count = self._due.popleft()
            trace = (count.tenant, count.entry.call.trace_id)
            active, counts = self._traces[trace]
            count.rounds += 1
            may_stay = not count.is_done and count.rounds < _MAX_ROUNDS and self.size <= _MAX_WAITING // 2
            if may_stay and now < active + self._wait:
                self._due.append((active + self._wait, count))
                continue
            self._try(count, must=True)
            if counts > 1:
                self._traces[trace] = (active, counts - 1)
            else:
                del self._traces[trace]

    def close(self) -> None:
        """Release all counts with what is known, and hold none from now on."""
        self._wait = 0
        for _, count in self._due:
            self._try(count, must=True)

    def _try(self, count: _Count, must: bool = False) -> bool:
        if count.is_done:
            return True
        for key in count.awaited:
            if (others := self._awaiting.get(key)) is not None:
                others.discard(count)
                if not others:
                    del self._awaiting[key]
        spans = count.group.calls if count.group else [count.entry.call]
        known = attribute(self._lineage, count.tenant, spans)
        count.awaited = [(count.tenant, *ancestor) for ancestor in known.awaited]
        # A provider's SDK or a gateway may begin a trace of its own. Then only its twin knows whose the call is.
        is_stray = all(not s.parent_id and (s.signs.traces_the_client or s.signs.serves_the_call) for s in spans)
        if must or known.from_spans == count.dimensions or not (count.awaited or is_stray):
            count.is_done, self.size = True, self.size - 1
            self._release(count.entry, known.values)
            return True
        for key in (awaited := [*count.awaited, *filter(None, [count.group])]):
            self._awaiting.setdefault(key, set()).add(count)
        count.awaited = awaited
        return False
