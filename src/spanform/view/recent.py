"""The latest requests of a running service, and the page's fragments made from them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Final, Generic, NamedTuple, Protocol, TypeVar

from spanform.ledger.ledger import Ledger
from spanform.otlp.wire import span_keys
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.reading.logs import JoinedLogs
from spanform.settings import CoreSettings
from spanform.view import page
from spanform.view.reading import span_views
from spanform.view.spans import SpanView
from spanform.view.traces import Trace

_MAX_REQUESTS: Final = 10_000
_TRACE_ID_BYTES: Final = 16


class Received(NamedTuple):
    payload: bytes
    logs: JoinedLogs

    @property
    def size(self) -> int:
        return len(self.payload) + sum(len(record) for records in self.logs.values() for record in records)


class _Sized(Protocol):
    @property
    def size(self) -> int: ...


_Request = TypeVar("_Request", bound=_Sized)


class Latest(Generic[_Request]):
    """The latest requests that fit a number of bytes. The newest always stays, whatever its size."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._requests: deque[_Request] = deque()
        self._size = 0

    def add(self, request: _Request) -> None:
        self._requests.append(request)
        self._size += request.size
        while len(self._requests) > 1 and (self._size > self._max_size or len(self._requests) > _MAX_REQUESTS):
            self._size -= self._requests.popleft().size

    def take(self) -> list[_Request]:
        """All of them, oldest first, which leaves none."""
        taken = list(self._requests)
        self._requests.clear()
        self._size = 0
        return taken

    def __iter__(self) -> Iterator[_Request]:
        return iter(self._requests)


@dataclass(eq=False)
class _Held:
    received: Received
    size: int
    trace_ids: list[bytes]
    spans: dict[str, list[SpanView]] | None = None  # by trace, read only while one of its traces is listed


class RecentTraces:
    def __init__(self, settings: CoreSettings, policy: Policy, max_traces: int, max_size: int) -> None:
        self._settings = settings
        self._policy = policy
        self._max_traces = max_traces
        self._held = Latest[_Held](max_size)
        self._by_requests: dict[tuple[bytes, tuple[_Held, ...]], Trace] = {}
        self._traces: dict[str, Trace] = {}

    def respond(self, news: Sequence[Received], name: str, query: str) -> bytes | None:
        """Take in the requests that came since the last time, and render the fragment of that name, if there is one."""
        for received in news:
            trace_ids = dict.fromkeys(key[:_TRACE_ID_BYTES] for key in span_keys(received.payload))
            self._held.add(_Held(received, received.size, list(trace_ids)))
        if news:
            self._regroup()
        html = self._fragment(name, query)
        return None if html is None else html.encode()

    def _fragment(self, name: str, query: str) -> str | None:
        match name.split("/"):
            case ["traces"]:
                return page.list_fragment(list(self._traces.values()), query=query)
            case ["totals"]:
                return page.totals_fragment(list(self._traces.values()))
            case ["traces", trace_id] if trace_id in self._traces:
                return page.trace_fragment(self._traces[trace_id])
            case ["traces", trace_id, address] if trace := self._traces.get(trace_id):
                return next((page.span_fragment(trace, row) for row in trace.rows if row.address == address), None)
        return None

    def _regroup(self) -> None:
        """List the traces that were last added to. One whose requests are the same as before is not built again."""
        newest_first = list(self._held)[::-1]
        requests: dict[bytes, list[_Held]] = {}
        for held in newest_first:
            for trace_id in reversed(held.trace_ids):
                requests.setdefault(trace_id, []).append(held)
        shown = (
            (key, trace)
            for trace_id, sources in requests.items()
            if (trace := self._by_requests.get(key := (trace_id, tuple(sources))) or self._build(*key))
        )
        self._by_requests = dict(islice(shown, self._max_traces))
        self._traces = {trace.id: trace for trace in sorted(self._by_requests.values(), key=lambda trace: trace.start)}
        in_use = {held for _, sources in self._by_requests for held in sources}
        for held in newest_first:
            if held.spans and held not in in_use:
                held.spans = None

    def _build(self, trace_id: bytes, newest_first: tuple[_Held, ...]) -> Trace | None:
        """None if the policy lets none of its spans through."""
        spans = [span for held in reversed(newest_first) for span in self._read(held).get(trace_id.hex(), ())]
        return Trace(spans) if spans else None

    def _read(self, held: _Held) -> dict[str, list[SpanView]]:
        if held.spans is None:
            held.spans = {}
            payload, logs = held.received
            read = read_spans(payload, self._settings, logs, reread=True)
            for span in span_views(NormalizedRequest(read, self._settings, Ledger()), logs, self._policy):
                held.spans.setdefault(span.trace_id, []).append(span)
        return held.spans
