"""What became of each span of a request, as far as a policy lets that be seen: for the records and the views."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from spanform.genai_span import GenAiSpan
from spanform.ledger.entries import Entry
from spanform.otlp.span import Span
from spanform.otlp.utf8 import parse_replacing
from spanform.otlp.wire import Selected, TraceRequest
from spanform.pipeline import NormalizedRequest
from spanform.policy import Policy
from spanform.policy.readings import ReadingRules
from spanform.policy.sampling import is_sampled_out
from spanform.reading.masks import without_unmasked_copies
from spanform.write.span import Style


class Outcome(NamedTuple):
    """All that is in here has passed the policy."""

    received: Span
    forwarded: Span  # for those who only observe, as it would be made
    reading: GenAiSpan | None  # of a GenAI span
    entry: Entry | None
    failure: str | None  # the type and place of the exception that kept it from being normalized


def outcomes(request: NormalizedRequest, policy: Policy) -> Iterator[Outcome]:
    """One for each span that the policy lets through, in order."""
    entered = {span.selected.position: span for span in request.spans}
    failures = {selected.position: failure.cause for selected, failure in request.failures}
    normalized = request.written(Style(keep=policy.keep))
    written = _Spans(normalized)
    all_received = _Spans(request.restricted(request.received, policy).payload)
    all_forwarded = _Spans(request.restricted(normalized, policy).payload)
    rules = ReadingRules(policy, request.registry) if policy.restricts_content else None
    for selected in written.in_order:
        forwarded, received = all_forwarded.take(selected), all_received.take(selected)
        if forwarded is None:
            continue
        # Before it was normalized, a span may not have shown the session by which it was sampled out.
        if received is None or (is_sampled_out(forwarded) and not is_sampled_out(received)):
            received = Span(forwarded.name, {}, forwarded.scope)
        if found := entered.get(selected.position):
            received = without_unmasked_copies(received, found.reading.consumed)
        if found is None:
            yield Outcome(received, forwarded, None, None, failures.get(selected.position))
        elif rules is None:
            yield Outcome(received, forwarded, _shown(found.reading), found.entry, None)
        else:
            allowed = rules.restrict(found.reading, found.entry, received, written.wire.read(selected), forwarded)
            yield Outcome(received, forwarded, *allowed, None)


def allowed_readings(request: NormalizedRequest, policy: Policy) -> list[tuple[GenAiSpan, Entry]]:
    """The same for the GenAI spans alone."""
    if not policy.restricts_content:
        return [(_shown(span.reading), span.entry) for span in request.spans]
    return [(each.reading, each.entry) for each in outcomes(request, policy) if each.reading and each.entry]


def _shown(reading: GenAiSpan) -> GenAiSpan:
    return reading._replace(span=without_unmasked_copies(reading.span, reading.consumed))


class _Spans:
    """The spans of one form of a request. A policy may have left some out, and two may have one id."""

    def __init__(self, payload: bytes) -> None:
        self.wire = TraceRequest(parse_replacing("traces", payload).SerializeToString())
        self.in_order = self.wire.select_all()
        self._by_identity: dict[tuple[bytes, int], deque[Selected]] = {}
        for selected in self.in_order:
            self._by_identity.setdefault((selected.key, selected.columns.start), deque()).append(selected)

    def take(self, like: Selected) -> Span | None:
        same = self._by_identity.get((like.key, like.columns.start))
        return self.wire.read(same.popleft()) if same else None
