"""Deciding whose tokens count, with a bounded memory of the spans that came before. No span waits for it."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Final, Protocol

from spanform.genai_span import Verdict
from spanform.ledger.attribution import attribute
from spanform.ledger.bills import share_out
from spanform.ledger.calls import CallSummary, OrdinarySpan
from spanform.ledger.entries import FIGURES, Entry, Remainder, contributions
from spanform.ledger.groups import CallGroup, GroupIndex
from spanform.ledger.lineage import Lineage
from spanform.ledger.recent import Bounds, Recent
from spanform.ledger.rollups import RollUps

MAX_CALLS: Final = 40_000
_IDS_PER_CALL: Final = 10  # a span's id and verdict take a tenth of the room of a call, so more of them are kept
_COUNTED: Final[tuple[Verdict, bytes]] = ("counted", b"")


class Judge(Protocol):
    """All that the core asks of a ledger, which may be in another process."""

    def enter(self, calls: list[CallSummary], others: Sequence[OrdinarySpan]) -> list[Entry]:
        """An entry for each GenAI span of a request, in order. Its cost is the stated one, until it is priced."""


@dataclass(slots=True, eq=False)
class Mark:
    """A span in the ledger. It is provisional until a request that holds it is acknowledged."""

    entry: Entry
    group: CallGroup | None = None
    amended: Entry | None = None  # the entry before it was priced, if a twin changed its figures
    holders: int = 0  # requests that await their answer


class Ledger:
    """Keep one for all the requests of a run. `enter` is for requests that cannot be refused, and `open` for others."""

    def __init__(
        self, max_calls: int = MAX_CALLS, max_age: float = math.inf, clock: Callable[[], float] = time.monotonic
    ) -> None:
        calls, ids = Bounds(max_calls, max_age, clock), Bounds(max_calls * _IDS_PER_CALL, max_age, clock)
        self.lineage = Lineage(ids)
        self._groups = GroupIndex(calls, self.lineage)
        self._rollups = RollUps(calls, self.lineage, self._groups)
        self._open: dict[int, Mark] = {}
        self._verdicts: Recent[tuple[Verdict, bytes]] = Recent(ids)  # of acknowledged spans
        self._amended: Recent[Entry] = Recent(calls)  # those of them whose figures a twin changed

    def enter(self, calls: list[CallSummary], others: Sequence[OrdinarySpan] = ()) -> list[Entry]:
        entries = self.open(b"", calls, others)
        self.settle(b"", entries)
        return entries

    def open(self, tenant: bytes, calls: list[CallSummary], others: Sequence[OrdinarySpan]) -> list[Entry]:
        """Decide, provisionally. Either `settle` or `withdraw` must follow. One tenant's spans never meet another's."""
        self.lineage.add(tenant, [*others, *calls])
        self._verdicts.make_room(len(calls))
        self._amended.make_room(len(calls))
        keys = [_identity(tenant, call) for call in calls]
        fresh: list[Mark] = []
        for key, call in zip(keys, calls, strict=True):
            if key not in self._open and self._verdicts.get(key) is None:
                fresh.append(self._open.setdefault(key, Mark(_alone(call))))
        self._decide(tenant, fresh)
        return [self._entry(tenant, key, call) for key, call in zip(keys, calls, strict=True)]

    def settle(self, tenant: bytes, entries: list[Entry]) -> list[CallGroup | None]:
        """The request is acknowledged. Says in each entry what it adds to the totals, and returns its group."""
        groups: list[CallGroup | None] = [None] * len(entries)
        for position in sorted(range(len(entries)), key=lambda position: entries[position].verdict != "counted"):
            entry = entries[position]
            key = _identity(tenant, entry.call)
            if (mark := self._open.pop(key, None)) is None:
                continue
            is_plain = entry.verdict == "counted"
            self._verdicts.newer[key] = _COUNTED if is_plain else (entry.verdict, entry.duplicate_of)
            groups[position] = group = mark.group
            entry.adds = contributions(entry)
            if group is not None:
                entry.adds, group.counted = entry.adds & ~group.counted | FIGURES, group.counted | entry.adds
            if mark.amended is not None:
                self._amended.newer[key] = mark.amended
        return groups

    def withdraw(self, tenant: bytes, entries: list[Entry]) -> None:
        """The request is refused, and may never come again. No later twin will yield to its spans."""
        for entry in entries:
            key = _identity(tenant, entry.call)
            if (mark := self._open.get(key)) is None:
                continue
            mark.holders -= 1
            if mark.holders == 0:
                del self._open[key]
                if mark.group is not None:
                    self._groups.leave(tenant, mark.entry.call, mark.group)

    def _entry(self, tenant: bytes, key: int, call: CallSummary) -> Entry:
        """A span that has come before gets what it got then."""
        mark = self._open.get(key)
        if mark is not None and mark.entry.call is call and not mark.holders:
            entry = mark.entry
            if entry.bills or entry.usage is not call.usage or entry.cost != call.stated_cost:
                mark.amended = replace(entry)
        elif amended := mark.amended if mark else self._amended.get(key):
            entry = replace(amended, call=call)
        else:
            entry = _alone(call)
            earlier = (mark.entry.verdict, mark.entry.duplicate_of) if mark else self._verdicts.get(key) or _COUNTED
            entry.verdict, entry.duplicate_of = earlier
        if mark is not None:
            mark.holders += 1
        if call.resource_dimensions is not None:
            entry.dimensions = attribute(
                self.lineage, tenant, mark.group.calls if mark and mark.group else [call]
            ).values
        return entry

    def _decide(self, tenant: bytes, marks: list[Mark]) -> None:
        """In the order in which they ended, so that a span's children come before it."""
        marks = [mark for mark in marks if mark.entry.verdict == "counted" and mark.entry.is_call]
        marks.sort(key=lambda mark: (mark.entry.call.end, -mark.entry.call.start))
        self._groups.make_room(len(marks))
        joined: dict[CallGroup, list[Entry]] = {}
        for mark in marks:
            entry = mark.entry
            if entry.call.is_model_call and self._rollups.sums_its_children(tenant, entry.call):
                entry.verdict = "rollup"
            elif entry.call.is_model_call:
                group = self._groups.join(tenant, entry.call)
                is_lone_guess = entry.call.signs.is_guess and len(group.calls) == 1
                if is_lone_guess and self._rollups.surrounds_its_call(tenant, entry.call):
                    self._groups.leave(tenant, entry.call, group)
                    entry.verdict = "rollup"
                else:
                    mark.group = group
                    joined.setdefault(group, []).append(entry)
        for group, entries in joined.items():
            share_out(group, entries)
            if self._rollups.has_paid_agents:
                self._rollups.yield_to_agent(tenant, group, entries)
        for mark in marks:
            if not mark.entry.call.is_model_call:
                mark.group = self._rollups.enter_agent(tenant, mark.entry)
                if mark.group is not None:
                    self._rollups.yield_to_agent(tenant, mark.group, [mark.entry])


class Replay:
    """The entries that a request was given before, for reading it again. Other spans are judged by themselves."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries: dict[int, list[Entry]] = {}
        for entry in reversed(entries):
            self._entries.setdefault(_identity(b"", entry.call), []).append(entry)

    def enter(self, calls: list[CallSummary], others: Sequence[OrdinarySpan]) -> list[Entry]:
        known = [same.pop() if (same := self._entries.get(_identity(b"", call))) else None for call in calls]
        fresh = iter(Ledger().enter([call for call, entry in zip(calls, known, strict=True) if entry is None], others))
        return [replace(entry, call=call) if entry else next(fresh) for call, entry in zip(calls, known, strict=True)]


def _identity(tenant: bytes, call: CallSummary) -> int:
    """Spans that share an id but not their times are different spans, and so are those without an id."""
    return hash((tenant, call.trace_id, call.span_id or id(call), call.start, call.end))


def _alone(call: CallSummary) -> Entry:
    """As far as the span itself tells. Those that are left `counted` are compared with other spans."""
    signs = call.signs
    is_empty_agent = call.usage is None and call.kind in ("agent", "chain")
    is_surrounding = is_empty_agent or (signs.is_wrapper and signs.earlier_verdict is None)
    entry = Entry(call, "counted", call.usage, call.stated_cost, signs.duplicate_of)
    if signs.earlier_verdict is not None and signs.earlier_verdict != "counted":
        entry.verdict, entry.remainder = signs.earlier_verdict, Remainder(*call.earlier_remainder or ())
    elif signs.is_unbilled:
        entry.verdict = "unbilled"
    elif call.is_discounted:
        entry.verdict = "discounted"
    elif is_surrounding:
        entry.verdict = "rollup"
    return entry
