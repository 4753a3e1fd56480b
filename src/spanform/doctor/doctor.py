"""Turning the symptoms of many requests into findings, in bounded memory."""

import heapq
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Final, NamedTuple

from spanform.doctor.loops import LEAST_REPEATS
from spanform.doctor.prefixes import shared_growth
from spanform.doctor.symptoms import MAX_NAME, Code, Symptom, Topic
from spanform.ledger.calls import CallSummary
from spanform.ledger.entries import Entry
from spanform.ledger.groups import CallGroup
from spanform.ledger.recent import Bounds, Recent

_REMEMBERED: Final = 20_000  # of each kind: runs, prefixes, spans
_MAX_DOUBTS: Final = 10_000
_TOPICS_PER_CODE: Final = 50  # later ones are told apart only by their service, and as many after those not at all
# Seconds for which a gap waits for a twin that fills it. The longer is for libraries that are known to have twins.
_SHORT_WAIT: Final = 1.0
_LONG_WAIT: Final = 15.0
_CACHE_LIFETIME: Final = 300 * 10**9
_LEAST_MISSES: Final = 2  # in a row, since a cache misses now and then by itself

# What a span of the same call must have for each gap not to matter.
_FILLS: Final[dict[Code, Callable[[CallSummary], object]]] = {
    "content_off": lambda call: call.digests.question or call.digests.answer,
    "logs_missing": lambda call: call.digests.question and call.has_answer,
    "usage_missing": lambda call: any(call.counts) or call.stated_cost,
    "model_unpriced": lambda call: call.stated_cost,
}


@dataclass(slots=True)
class Case:
    """The spans of one topic."""

    example: Symptom  # the latest
    count: int = 0
    largest: int = 0  # of their sizes
    cost: float | None = None


class _Doubt(NamedTuple):
    due: float
    number: int
    symptom: Symptom
    group: CallGroup


class _Prefix(NamedTuple):
    last: Symptom
    first_end: int  # from then on it could have been in the cache
    misses: int


class Doctor:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._cases: dict[Topic, Case] = {}
        self._topics: Counter[Code] = Counter()
        self._doubts: list[_Doubt] = []
        self._numbers = count()
        self._twinned: set[tuple[str, str]] = set()  # services and scopes
        bounds = Bounds(_REMEMBERED, math.inf, clock)
        self._times: Recent[int] = Recent(bounds)
        self._prefixes: Recent[_Prefix] = Recent(bounds)
        self._stored: Recent[CallGroup] = Recent(bounds)

    def take(
        self, tenant: bytes, symptoms: list[Symptom], entries: Sequence[Entry], groups: Sequence[CallGroup | None]
    ) -> None:
        """One acknowledged request, with what the ledger has settled. A span that has come before shows nothing."""
        fresh: dict[tuple[bytes, bytes], tuple[Entry, CallGroup | None]] = {}
        for entry, group in zip(entries, groups, strict=True):
            if entry.adds:
                call = entry.call
                if call.signs.earlier_verdict is not None and call.is_model_call:
                    group = self._stored_group(tenant, entry, group)
                if group is not None and len(group.calls) > 1:
                    self._note_twin(call, group)
                if call.is_model_call and call.parent_id:
                    # A span around a call that is traced properly only describes that call, whatever its keys.
                    self._times_seen(tenant, (call.trace_id, call.parent_id))
                fresh[call.trace_id, call.span_id] = entry, group
        for symptom in sorted(symptoms, key=lambda symptom: symptom.end):
            ids = symptom.trace_id, symptom.span_id
            if found := fresh.get(ids):
                self._judge(tenant, symptom, *found)
            elif symptom.topic.code == "span_unrecognized" and self._times_seen(tenant, ids) == 1:
                self._add(symptom)
        self._settle_doubts(self._clock())

    def cases(self, *, final: bool = False) -> dict[Topic, Case]:
        """If `final`, no more spans will come, so nothing waits for a twin."""
        self._settle_doubts(math.inf if final else self._clock())
        return self._cases

    def _judge(self, tenant: bytes, symptom: Symptom, entry: Entry, group: CallGroup | None) -> None:
        code, call = symptom.topic.code, entry.call
        if code in _FILLS and group is not None:
            expects_twin = call.signs.traces_the_client or (call.service, call.scope) in self._twinned
            due = self._clock() + (_LONG_WAIT if expects_twin else _SHORT_WAIT)
            heapq.heappush(self._doubts, _Doubt(due, next(self._numbers), symptom, group))
        elif code == "tool_loop":
            self._judge_loop(tenant, symptom)
        elif code == "cache_unused":
            self._judge_prefix(tenant, symptom)
        elif code == "answer_cut":
            first = group.calls[0] if group and group.calls else call  # of the call's spans, any may show it
            if self._times_seen(tenant, (code, first.trace_id, first.span_id)) == 1:
                self._add(symptom)
        else:
            self._add(symptom)

    def _settle_doubts(self, now: float) -> None:
        doubts = self._doubts
        while doubts and (doubts[0].due <= now or len(doubts) > _MAX_DOUBTS):
            _, _, symptom, group = heapq.heappop(doubts)
            fills = _FILLS[symptom.topic.code]
            if not any(fills(call) for call in group.calls if call.span_id != symptom.span_id):
                self._add(symptom)

    def _judge_loop(self, tenant: bytes, symptom: Symptom) -> None:
        """A loop counts once, however long it is and whichever spans show it."""
        if symptom.digests:
            symptom = symptom._replace(size=self._times_seen(tenant, (symptom.trace_id, symptom.digests)))
        if symptom.size >= LEAST_REPEATS:
            self._add(symptom, spans=self._times_seen(tenant, (symptom.trace_id, symptom.topic)) == 1)

    def _judge_prefix(self, tenant: bytes, symptom: Symptom) -> None:
        key = hash((tenant, symptom.topic, symptom.digests[0]))
        last, first_end, misses = self._prefixes.get(key) or (None, symptom.end, 0)
        pause = max(symptom.start - last.end, last.start - symptom.end) if last else math.inf
        if not symptom.size or pause > _CACHE_LIFETIME:
            first_end, misses = symptom.end, 0
        elif last and (pause >= 0 or symptom.start >= first_end):  # calls sent at once cannot read what one writes
            misses += 1
            if misses >= _LEAST_MISSES:
                growth = shared_growth(symptom.digests, last.digests)
                self._add(symptom._replace(size=int(symptom.size * growth), cost=(symptom.cost or 0.0) * growth))
        self._prefixes.make_room(1)
        self._prefixes.newer[key] = _Prefix(symptom, min(first_end, symptom.end), misses)

    def _note_twin(self, call: CallSummary, group: CallGroup) -> None:
        """A gateway's span is another program's, and two spans under one scope are that library's habit."""
        first = group.calls[0]
        own = next((each for each in group.calls if each.scope == call.scope), first)
        if own is first or own.span_id != call.span_id or call.service != first.service:
            return
        if call.signs.serves_the_call or first.signs.serves_the_call:
            return
        if len(self._twinned) < _REMEMBERED:
            self._twinned.update((call.service, each.scope) for each in (first, call))
        scope, other = sorted((first.scope[:MAX_NAME], call.scope[:MAX_NAME]))
        topic = Topic("traced_twice", call.service[:MAX_NAME], scope, subject=other)
        self._add(Symptom(topic, call.trace_id, call.span_id, call.start, call.end))

    def _stored_group(self, tenant: bytes, entry: Entry, group: CallGroup | None) -> CallGroup:
        """Twins that are already normalized name their keeper, and the ledger does not compare them again."""
        if group is not None and len(group.calls) > 1:
            return group
        key = hash((tenant, entry.duplicate_of or entry.call.span_id))
        self._stored.make_room(1)
        stored = self._stored.newer[key] = self._stored.get(key) or CallGroup(entry.call.end)
        stored.calls[7:] = []
        stored.calls.append(entry.call)
        return stored

    def _times_seen(self, tenant: bytes, what: object) -> int:
        key = hash((tenant, what))
        times = (self._times.get(key) or 0) + 1
        self._times.make_room(1)
        self._times.newer[key] = times
        return times

    def _add(self, symptom: Symptom, spans: int = 1) -> None:
        topic = symptom.topic
        if topic not in self._cases and self._topics[topic.code] >= _TOPICS_PER_CODE:
            topic = Topic(topic.code, topic.service, cause="others")
            if topic not in self._cases and self._topics[topic.code] >= 2 * _TOPICS_PER_CODE:
                topic = topic._replace(service="other")
        case = self._cases.get(topic)
        if case is None:
            if not spans:
                return
            case = self._cases[topic] = Case(symptom)
            self._topics[topic.code] += 1
        case.count += spans
        case.largest = max(case.largest, symptom.size)
        if symptom.cost is not None:
            case.cost = (case.cost or 0.0) + symptom.cost
        if symptom.end >= case.example.end:
            case.example = symptom
