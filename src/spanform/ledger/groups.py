"""The spans of one call, and finding the group that a new span belongs to."""

from bisect import bisect_left, insort
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from typing import Final

from spanform.ledger.calls import CallSummary
from spanform.ledger.lineage import Lineage
from spanform.ledger.recent import Bounds, Recent
from spanform.ledger.twins import SECOND, are_twins, contradict, is_declared_pair, stands_in_for

# These keep the work for one span flat, however many calls are alike.
_NEAREST: Final = 8  # groups on either side of its end, in each row
_MAX_ROWS: Final = 8
_MAX_SPANS: Final = 8  # of one call
_ID_REUSE: Final = 10 * SECOND  # an id that two calls of one process have within this time is not unique

_END: Final = attrgetter("end")


@dataclass(slots=True, eq=False)
class CallGroup:
    end: int  # of its first span
    calls: list[CallSummary] = field(default_factory=list)  # a span of a refused request is taken out again
    keeper: CallSummary | None = None  # the span that has the tokens
    counted: int = 0  # what its acknowledged spans have added to the totals


# The groups that have something in common, such as a response id. A row has those with the same writers, by their ends.
_Writers = frozenset[tuple[int, str]]  # processes and scopes
_Rows = dict[_Writers, list[CallGroup]]


class GroupIndex:
    def __init__(self, bounds: Bounds, lineage: Lineage) -> None:
        self._lineage = lineage
        self._alike: Recent[_Rows] = Recent(bounds)
        self._related: Recent[list[CallGroup]] = Recent(bounds)  # by their spans' ids, parents' ids and stream keys

    def make_room(self, calls: int) -> None:
        self._alike.make_room(calls)
        self._related.make_room(calls)

    def join(self, tenant: bytes, call: CallSummary) -> CallGroup:
        """Add a model call to its twins' group, or to a new one."""
        own, parent = hash((tenant, call.trace_id, call.span_id)), hash((tenant, call.trace_id, call.parent_id))
        stream = [hash((tenant, call.process, call.signs.stream_key))] if call.signs.stream_key else []
        keys = _keys(tenant, call)
        writer = (call.process, call.scope)
        candidates = [group for key in (~own, parent, *stream) for row in self._related.both(key) for group in row]
        rows = [row for key in keys for row in self._rows(key, without=writer)]
        for row in rows:
            candidates += _nearest(row, call.end)
        group = self._best(tenant, call, candidates) if candidates else None
        if group is None:
            group = CallGroup(call.end, [call])
        else:
            for row in rows:
                _remove(row, group)
            group.calls.append(call)

        self._file(group, keys)
        for key in (own, ~parent, *stream) if call.parent_id else (own, *stream):
            row = self._related.newer.setdefault(key, [])
            row.append(group)
            del row[: -4 * _NEAREST]
        return group

    def leave(self, tenant: bytes, call: CallSummary, group: CallGroup) -> None:
        """The group is open to this span, or one like it, again."""
        group.calls = [other for other in group.calls if other is not call]
        group.keeper = None if group.keeper is call else group.keeper
        if group.calls:
            self._file(group, _keys(tenant, call))

    def add_agent(self, tenant: bytes, agent: CallSummary) -> CallGroup:
        group = CallGroup(agent.end, [agent])
        self._file(group, [hash((tenant, agent.trace_id))])
        return group

    def children(self, tenant: bytes, span: CallSummary) -> list[CallGroup]:
        """The latest model calls directly below a span."""
        return [group for row in self._related.both(~hash((tenant, span.trace_id, span.span_id))) for group in row]

    def ending_before(self, tenant: bytes, span: CallSummary, most: int) -> list[CallGroup]:
        """The last groups of a span's trace that end when it does, or earlier."""
        groups: list[CallGroup] = []
        for row in self._rows(hash((tenant, span.trace_id))):
            position = bisect_left(row, span.end + SECOND, key=_END)
            groups += row[max(position - most, 0) : position]
        return groups

    def _rows(self, key: int, without: tuple[int, str] | None = None) -> list[list[CallGroup]]:
        return [
            row
            for rows in self._alike.both(key)
            for writers, row in islice(reversed(rows.items()), _MAX_ROWS)
            if without not in writers
        ]

    def _file(self, group: CallGroup, keys: list[int]) -> None:
        writers = frozenset([(call.process, call.scope) for call in group.calls])
        for key in keys:
            insort(self._alike.newer.setdefault(key, {}).setdefault(writers, []), group, key=_END)

    def _best(self, tenant: bytes, call: CallSummary, candidates: list[CallGroup]) -> CallGroup | None:
        with_its_id = self._rows(hash((tenant, call.facts.response_id))) if call.facts.response_id else []
        near = {g for row in with_its_id for g in _nearest(row, call.end) if abs(g.end - call.end) <= _ID_REUSE}
        possible = [group for group in dict.fromkeys(candidates) if 0 < len(group.calls) < _MAX_SPANS]
        possible.sort(key=lambda group: _distance(call, group))
        return next((group for group in possible if self._fits(tenant, call, group, near)), None)

    def _fits(self, tenant: bytes, call: CallSummary, group: CallGroup, with_its_id: set[CallGroup]) -> bool:
        processes = {call.process, *(other.process for other in group.calls)}
        has_unique_id = not any(other.process in processes for rival in with_its_id - {group} for other in rival.calls)
        has_sign = False
        for other in group.calls:
            if is_declared_pair(call, other):
                has_sign = True
                continue
            inner = self._inner(tenant, call, other)
            if inner is call and len(group.calls) == 1 and stands_in_for(other, call):
                return True
            one_writer = (call.process, call.scope) == (other.process, other.scope)
            if (one_writer and inner is None) or contradict(call, other):
                return False
            has_sign = has_sign or are_twins(call, other, inner, has_unique_id)
        return has_sign

    def _inner(self, tenant: bytes, a: CallSummary, b: CallSummary) -> CallSummary | None:
        if a.trace_id == b.trace_id and a.parent_id != b.parent_id:
            for inner, outer in ((a, b), (b, a)):
                if outer.span_id and outer.span_id in self._lineage.ancestors(tenant, inner):
                    return inner
        return None


def _keys(tenant: bytes, call: CallSummary) -> list[int]:
    keys = [hash((tenant, call.trace_id)), hash((tenant, call.process, call.counts[0]))]
    if call.facts.response_id:
        keys.append(hash((tenant, call.facts.response_id)))
    if call.signs.traces_the_client and any(call.counts):  # its twin may have no counts
        keys.append(hash((tenant, call.process, 0)))
    return keys


def _nearest(row: list[CallGroup], end: int) -> list[CallGroup]:
    position = bisect_left(row, end, key=_END)
    return row[max(position - _NEAREST, 0) : position + _NEAREST]


def _remove(row: list[CallGroup], group: CallGroup) -> None:
    """It goes to another row, and no longer crowds out the groups that still lack a twin."""
    first = bisect_left(row, group.end, key=_END)
    if group in (same_end := row[first : first + 2 * _NEAREST]):
        del row[first + same_end.index(group)]


def _distance(call: CallSummary, group: CallGroup) -> tuple[bool, int]:
    """A parent or child is tried first, and then the span whose times are the most alike."""
    return min(
        (
            other.span_id != call.parent_id and other.parent_id != call.span_id,
            abs(other.start - call.start) + abs(other.end - call.end),
        )
        for other in group.calls
    )
