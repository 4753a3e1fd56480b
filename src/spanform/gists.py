"""The question and the answer below each span, across requests. Children end first, so no span waits for them.

Unlike the ledger, this holds content: as it was sent, for minutes, and only where an exporter needs it.
"""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, Protocol

from spanform.genai_span import GenAiSpan
from spanform.model import Message, Role, Text

MAX_SIZE: Final = 32 * 1024 * 1024
_MAX_TRACE_SIZE: Final = 4 * 1024 * 1024
_MAX_CHARACTERS: Final = 32_000
_MAX_SESSION: Final = 256
_SPAN_SIZE: Final = 800  # its ids, and its places in a trace's dicts
_MAX_DEPTH: Final = 200


class Paid(NamedTuple):
    """What spans add to the bill."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float = 0.0


class Gist(NamedTuple):
    """Of several spans: the question of the one that began first, and the answer of the one that ended last."""

    question: tuple[str, ...] = ()  # the text parts of one message
    asked_at: int = 0
    answer: tuple[str, ...] = ()
    answered_at: int = 0
    session: str | None = None
    paid: Paid | None = None  # only for a call, since some backends take its figures for all that is below it

    def joined(self, other: "Gist") -> "Gist":
        first = other if other.question and (not self.question or other.asked_at < self.asked_at) else self
        last = other if other.answer and other.answered_at > self.answered_at else self
        return Gist(first.question, first.asked_at, last.answer, last.answered_at, self.session or other.session)

    def size(self) -> int:
        return sum(text.__sizeof__() for text in (*self.question, *self.answer, self.session))


NO_TEXT: Final = Gist()


class Sighting(NamedTuple):
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    gist: Gist | None  # None for a span that is not a GenAI span
    is_top: bool  # a root or an agent, which is given the text below it
    paid: Paid | None = None


def gist_of(reading: GenAiSpan) -> Gist:
    question, answer = _said(reading.messages("input"), "user"), _said(reading.messages("output"), "assistant")
    session = reading.facts.conversation_id
    return Gist(
        question, reading.span.start, answer, reading.span.end, session if len(session or "") <= _MAX_SESSION else None
    )


def _said(messages: list[Message], role: Role) -> tuple[str, ...]:
    for message in reversed(messages):
        if message.role == role and (texts := [part.text for part in message.parts if isinstance(part, Text)]):
            length = sum(map(len, texts))
            # Never a piece of it: redaction would not know half an address for what it is.
            return tuple(texts) if length <= _MAX_CHARACTERS else (f"[{length:,} characters, in a call below]",)
    return ()


class GistSource(Protocol):
    """All that the core asks of the memory, which may be in another process."""

    def known(self, trace_ids: set[bytes]) -> set[bytes]:
        """Those in which a GenAI span has been seen."""

    def below(self, spans: Sequence[Sighting]) -> dict[bytes, Gist]:
        """Notes a request's spans. Returns, by trace id and span id, those that have a GenAI span below them."""


@dataclass(slots=True)
class _Trace:
    whole: Gist = NO_TEXT  # for the root, which needs no unbroken line of parents
    below: dict[bytes, Gist] = field(default_factory=dict)
    parents: dict[bytes, bytes] = field(default_factory=dict)
    paid: dict[bytes, Paid] = field(default_factory=dict)
    children: dict[bytes, set[bytes]] = field(default_factory=dict)
    size: int = 0
    last_seen: float = 0.0

    def hand_up(self, span: Sighting) -> None:
        gist = self.below.get(span.span_id)
        if span.gist is not None:
            gist = span.gist.joined(gist) if gist else span.gist
        parent_id = span.parent_id
        if gist is None or not parent_id:
            return
        self.whole = self.whole.joined(gist)
        for _ in range(_MAX_DEPTH):
            known = self.below.get(parent_id)
            joined = self.below[parent_id] = known.joined(gist) if known else gist
            if joined == known or not (parent_id := self.parents.get(parent_id, b"")):
                return

    def paid_below(self, span_id: bytes) -> Paid | None:
        seen, level = {span_id}, {span_id}
        for _ in range(_MAX_DEPTH):
            if not (level := {child for parent in level for child in self.children.get(parent, ())} - seen):
                break
            seen |= level
        figures = [self.paid[each] for each in sorted(seen - {span_id}) if each in self.paid]
        return Paid(*map(sum, zip(*figures, strict=True))) if figures else None

    def forget_arrived(self) -> None:
        """What is left is for the spans that have not come yet, unless even that is too much."""
        awaited = {span_id: gist for span_id, gist in self.below.items() if span_id not in self.parents}
        size = sum(gist.size() + _SPAN_SIZE for gist in awaited.values())
        self.below, self.size = (awaited, size) if size < _MAX_TRACE_SIZE // 2 else ({}, 0)
        self.parents, self.paid, self.children = {}, {}, {}
        self.size += self.whole.size() + _SPAN_SIZE


class GistMemory:
    """Of the traces that have a GenAI span. Those that were seen longest ago go first."""

    def __init__(
        self, max_size: int = MAX_SIZE, max_age: float = math.inf, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.size = 0
        self._traces: OrderedDict[tuple[bytes, bytes], _Trace] = OrderedDict()
        self._max_size, self._max_age, self._clock = max_size, max_age, clock

    def known(self, trace_ids: set[bytes], tenant: bytes = b"") -> set[bytes]:
        self.expire()
        return {trace_id for trace_id in trace_ids if (tenant, trace_id) in self._traces}

    def below(self, spans: Sequence[Sighting], tenant: bytes = b"") -> dict[bytes, Gist]:
        self.expire()
        by_trace: dict[bytes, list[Sighting]] = {span.trace_id: [] for span in spans if span.gist is not None}
        for span in spans:
            if span.trace_id in by_trace or (tenant, span.trace_id) in self._traces:
                by_trace.setdefault(span.trace_id, []).append(span)
        found: dict[bytes, Gist] = {}
        for trace_id, together in by_trace.items():
            trace = self._traces.pop((tenant, trace_id), None) or _Trace()
            self.size -= trace.size
            found |= self._note(trace, together)
            trace.last_seen, self._traces[tenant, trace_id] = self._clock(), trace
            self.size += trace.size
        self.expire()
        return found

    def expire(self) -> None:
        oldest = self._clock() - self._max_age
        while self._traces and (self.size > self._max_size or next(iter(self._traces.values())).last_seen < oldest):
            self.size -= self._traces.popitem(last=False)[1].size

    def _note(self, trace: _Trace, spans: list[Sighting]) -> dict[bytes, Gist]:
        for span in spans:
            trace.parents[span.span_id] = span.parent_id
            trace.children.setdefault(span.parent_id, set()).add(span.span_id)
            if span.paid:
                trace.paid[span.span_id] = span.paid
            trace.size += _SPAN_SIZE + (span.gist.size() if span.gist and span.parent_id else 0)
        for span in spans:
            trace.hand_up(span)
        found: dict[bytes, Gist] = {}
        for span in spans:
            gist = trace.below.get(span.span_id) if span.parent_id else trace.whole
            if gist is not None:
                gist = gist if span.is_top else NO_TEXT
                paid = trace.paid_below(span.span_id) if span.paid else None
                found[span.trace_id + span.span_id] = gist._replace(paid=paid) if paid else gist
        if trace.size > _MAX_TRACE_SIZE:
            trace.forget_arrived()
        return found
