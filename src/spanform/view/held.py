"""The requests that the live page keeps. When room runs out, those of ordinary traces go first."""

import heapq
from collections import Counter, OrderedDict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Final, NamedTuple

from spanform.ledger.entries import Entry
from spanform.reading.logs import JoinedLogs
from spanform.view.spans import SpanView

_MAX_REQUESTS: Final = 10_000
_MAX_REMEMBERED: Final = 20_000  # ids of traces that are gone
# Ordinary spans keep this share, since those of an agent's trace often come before its first model call.
_ORDINARY_SHARE: Final = 0.25


class Received(NamedTuple):
    payload: bytes
    logs: JoinedLogs
    entries: Sequence[Entry] = ()  # as the service's ledger gave them

    @property
    def size(self) -> int:
        return len(self.payload) + sum(len(record) for records in self.logs.values() for record in records)


class Inbox:
    """What has come since the page's worker was last asked. The newest always stays, whatever its size."""

    def __init__(self, max_size: int) -> None:
        self.skipped = 0  # requests that the worker did not get to in time
        self._max_size = max_size
        self._requests: deque[Received] = deque()
        self._size = 0

    def add(self, request: Received) -> None:
        self._requests.append(request)
        self._size += request.size
        while len(self._requests) > 1 and self.fullness > 1:
            self._size -= self._requests.popleft().size
            self.skipped += 1

    @property
    def fullness(self) -> float:
        return max(self._size / self._max_size, len(self._requests) / _MAX_REQUESTS)

    def take(self) -> list[Received]:
        """All of them, oldest first, which leaves none."""
        taken = list(self._requests)
        self._requests.clear()
        self._size = 0
        return taken


@dataclass(order=True, slots=True)
class HeldRequest:
    number: int  # in order of arrival
    received: Received = field(compare=False)
    spans_by_trace: Counter[str] = field(compare=False)
    read: dict[str, list[SpanView]] | None = field(default=None, compare=False)  # only while a trace of it is listed


@dataclass(slots=True)
class HeldTrace:
    requests: dict[int, HeldRequest] = field(default_factory=dict)  # by number, oldest first
    is_genai: bool = False
    let_go: int = 0  # spans


class HeldRequests:
    def __init__(self, max_size: int) -> None:
        self.traces: dict[str, HeldTrace] = {}  # the one that was last added to is last
        self.gone: OrderedDict[str, int] = OrderedDict()  # the latest traces that were let go whole, with their spans
        self._max_size = max_size
        self._numbers = count()
        self._ordinary: deque[HeldRequest] = deque()
        self._genai: list[HeldRequest] = []  # a heap
        self._size = self._ordinary_size = 0

    def add(self, received: Received, spans_by_trace: Counter[str], genai_traces: Collection[str]) -> None:
        """The newest request always stays, whatever its size."""
        request = HeldRequest(next(self._numbers), received, spans_by_trace)
        for trace_id in spans_by_trace:
            known = self.traces.pop(trace_id, None)
            trace = self.traces[trace_id] = known or HeldTrace(let_go=self.gone.pop(trace_id, 0))
            trace.requests[request.number] = request
            trace.is_genai |= trace_id in genai_traces
        self._size += received.size
        while (waiting := len(self._ordinary) + len(self._genai)) and self._fullness(self._size, waiting + 1) > 1:
            self._make_room()
        if self._serves_genai(request):
            heapq.heappush(self._genai, request)
        else:
            self._ordinary.append(request)
            self._ordinary_size += received.size

    def __iter__(self) -> Iterator[HeldRequest]:
        return iter([*self._ordinary, *self._genai])

    def _make_room(self) -> None:
        if self._genai and self._fullness(self._ordinary_size, len(self._ordinary)) <= _ORDINARY_SHARE:
            self._drop(heapq.heappop(self._genai))
            return
        oldest = self._ordinary.popleft()
        self._ordinary_size -= oldest.received.size
        if self._serves_genai(oldest):  # as has turned out since it came
            heapq.heappush(self._genai, oldest)
        else:
            self._drop(oldest)

    def _drop(self, request: HeldRequest) -> None:
        self._size -= request.received.size
        for trace_id, spans in request.spans_by_trace.items():
            trace = self.traces[trace_id]
            del trace.requests[request.number]
            trace.let_go += spans
            if not trace.requests:
                self.gone[trace_id] = self.traces.pop(trace_id).let_go
        while len(self.gone) > _MAX_REMEMBERED:
            self.gone.popitem(last=False)

    def _serves_genai(self, request: HeldRequest) -> bool:
        return any(self.traces[trace_id].is_genai for trace_id in request.spans_by_trace)

    def _fullness(self, size: int, requests: int) -> float:
        return max(size / self._max_size, requests / _MAX_REQUESTS)
