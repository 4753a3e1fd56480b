"""The latest traces of a running service, and the page's fragments made from them."""

from collections import Counter
from collections.abc import Sequence
from http import HTTPStatus
from itertools import islice
from typing import Final, NamedTuple

from spanform.ledger.ledger import Replay
from spanform.otlp.wire import TraceRequest, span_keys
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.settings import CoreSettings, registry_for
from spanform.view import page
from spanform.view.accounts import assign_dimensions
from spanform.view.held import HeldRequest, HeldRequests, HeldTrace, Received
from spanform.view.reading import span_views
from spanform.view.spans import SpanView
from spanform.view.traces import Trace

_TRACE_ID_BYTES: Final = 16


class PageRules(NamedTuple):
    edition: int  # goes up with each reload
    settings: CoreSettings
    policy: Policy


class PageQuestion(NamedTuple):
    name: str  # of a fragment
    query: str = ""
    skipped: int = 0  # requests that never got here
    found: tuple[int, int] = (0, 0)  # the doctor's findings, and the sum of their counts


class _Listed(NamedTuple):
    version: str  # changes whenever the trace does
    trace: Trace


class RecentTraces:
    def __init__(self, max_traces: int, max_size: int) -> None:
        self._max_traces = max_traces
        self._held = HeldRequests(max_size)
        self._listed: dict[str, _Listed] = {}  # oldest first
        self._edition: int | None = None
        self._is_stale = False

    def respond(self, rules: PageRules, news: Sequence[Received], question: PageQuestion | None) -> bytes | HTTPStatus:
        """Take in the requests that came since the last time. They are read only when a fragment is asked for."""
        if rules.edition != self._edition:
            self._edition, self._listed, self._is_stale = rules.edition, {}, True
            for request in self._held:
                request.read = None
        for received in news:
            self._hold(received, rules.settings)
        if question is None:
            return HTTPStatus.NO_CONTENT
        if self._is_stale:
            self._relist(rules)
        answer = self._fragment(question)
        return answer.encode() if isinstance(answer, str) else answer

    def _hold(self, received: Received, settings: CoreSettings) -> None:
        known = registry_for(settings.sources)
        signs = known.scopes.match_any, known.keys.match_any, known.events.match_any
        likely_genai = TraceRequest(received.payload).select(*signs, received.logs)
        spans_by_trace = Counter(map(_trace_id, span_keys(received.payload)))
        self._held.add(received, spans_by_trace, {_trace_id(span.key) for span in likely_genai})
        self._is_stale = True

    def _fragment(self, question: PageQuestion) -> str | HTTPStatus:
        match question.name.split("/"):
            case ["traces"]:
                live = {
                    "versions": {trace_id: listed.version for trace_id, listed in self._listed.items()},
                    "let_go": bool(self._held.gone) or self._max_traces == len(self._listed) < len(self._held.traces),
                    "skipped": question.skipped,
                    "findings": question.found[0],
                    "findings_version": question.found[1],
                }
                traces = [listed.trace for listed in self._listed.values()]
                return page.list_fragment(traces, query=question.query, live=live)
            case ["traces", trace_id] if trace_id in self._listed:
                return page.trace_fragment(self._listed[trace_id].trace)
            case ["traces", trace_id, address] if trace_id in self._listed:
                trace = self._listed[trace_id].trace
                rendered = (page.span_fragment(trace, row) for row in trace.rows if row.address == address)
                return next(rendered, HTTPStatus.NOT_FOUND)
            case ["traces", trace_id, *_] if trace_id in self._held.traces or trace_id in self._held.gone:
                return HTTPStatus.GONE
        return HTTPStatus.NOT_FOUND

    def _relist(self, rules: PageRules) -> None:
        """The traces that were last added to, those with GenAI spans before all others."""
        wanted = sorted(self._held.traces.items(), key=lambda entry: entry[1].is_genai)[::-1]
        built = (listed for trace_id, held in wanted if (listed := self._build(trace_id, held, rules)))
        chosen = sorted(islice(built, self._max_traces), key=lambda listed: listed.trace.start)
        self._listed = {listed.trace.id: listed for listed in chosen}
        assign_dimensions([span for listed in chosen for span in listed.trace.spans], rules.settings.dimensions)
        in_use = {number for listed in chosen for number in self._held.traces[listed.trace.root.trace_id].requests}
        for request in self._held:
            if request.read and request.number not in in_use:
                request.read = None
        self._is_stale = False

    def _build(self, trace_id: str, held: HeldTrace, rules: PageRules) -> _Listed | None:
        """None if the policy lets none of its spans through."""
        version = f"{rules.edition}-{next(reversed(held.requests))}-{held.let_go}"
        if (known := self._listed.get(trace_id)) and known.version == version:
            return known
        spans = [span for request in held.requests.values() for span in _read(request, rules).get(trace_id, ())]
        return _Listed(version, Trace(spans, held.let_go)) if spans else None


def _read(request: HeldRequest, rules: PageRules) -> dict[str, list[SpanView]]:
    if request.read is None:
        request.read = {}
        payload, logs, entries = request.received
        read = read_spans(payload, rules.settings, logs, reread=True)
        for span in span_views(NormalizedRequest(read, rules.settings, Replay(entries)), logs, rules.policy):
            request.read.setdefault(span.trace_id, []).append(span)
    return request.read


def _trace_id(span_key: bytes) -> str:
    return span_key[:_TRACE_ID_BYTES].hex()
