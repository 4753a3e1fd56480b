"""Spans that repeat another span's tokens, within one resource of one request.

Two real calls must never be merged. So a span pairs with at most one span of each other scope, and in doubt both count.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import islice
from typing import Final

from spanform.ledger.calls import Call

_SECOND: Final = 1_000_000_000
_NEAREST: Final = 32  # candidates tried for each span, which keeps a batch of identical calls linear

_Group = list[Call]  # the spans of one call


def mark_repeats(calls: list[Call]) -> None:
    _mark_agents_with_calls(calls)
    model_calls = [call for call in calls if call.kind in ("generation", "embedding") and call.standing == "counted"]
    _mark_stream_requests([call for call in model_calls if call.stream_key is not None])
    model_calls = [call for call in model_calls if call.standing == "counted"]
    if len({call.span.scope.name for call in model_calls}) < 2:
        return
    # An id that one scope has twice is not unique: caches and local servers repeat them.
    uses = Counter((call.facts.response_id, call.span.scope.name) for call in model_calls)
    repeated = {id for (id, _), count in uses.items() if count > 1}
    groups = [[call] for call in model_calls]
    groups = _pair(groups, lambda call: None if call.facts.response_id in repeated else call.facts.response_id, _by_id)
    groups = _pair(groups, lambda call: call.usage and (call.usage.input_tokens, call.usage.output_tokens), _by_counts)
    for group in groups:
        if len(group) > 1:
            _settle(group)


def _mark_agents_with_calls(calls: list[Call]) -> None:
    """An agent span that says it is remote is still a roll-up when the calls inside it are traced."""
    if not any(call.kind == "agent" and call.standing == "counted" and call.usage for call in calls):
        return
    by_key = {call.span.trace_id + call.span.span_id: call for call in calls}
    for call in calls:
        inner = call if call.kind == "generation" and call.usage else None
        while inner and (inner := by_key.pop(inner.span.trace_id + inner.span.parent_id, None)):
            if inner.kind == "agent":
                inner.standing = "rollup"


def _mark_stream_requests(calls: list[Call]) -> None:
    waiting: dict[str | None, deque[Call]] = {}
    for call in sorted(calls, key=lambda call: call.span.start):
        if call.usage is None and not call.answer_parts:
            if not call.span.failed:
                waiting.setdefault(call.stream_key, deque()).append(call)
        elif requests := waiting.get(call.stream_key):
            request = requests.popleft()
            request.standing, request.duplicate_of = "duplicate", call.span.span_id


def _pair(groups: list[_Group], key: Callable[[Call], Hashable], same: Callable[[Call, Call], bool]) -> list[_Group]:
    """Merge groups of other scopes that have the same key, if each two of their spans may be one call."""
    merged: list[_Group] = []
    recent: dict[Hashable, dict[frozenset[str], deque[_Group]]] = {}
    for group in sorted(groups, key=lambda group: group[0].span.start):
        if (shared := key(group[0])) is None:
            merged.append(group)
            continue
        by_scopes = recent.setdefault(shared, {})
        partner = _take_partner(group, by_scopes, same)
        if partner is None:
            merged.append(group)
        else:
            partner += group
            group = partner
        by_scopes.setdefault(_scopes(group), deque()).append(group)
    return merged


def _take_partner(
    group: _Group, by_scopes: dict[frozenset[str], deque[_Group]], same: Callable[[Call, Call], bool]
) -> _Group | None:
    scopes, start = _scopes(group), group[0].span.start
    for their_scopes, others in islice(by_scopes.items(), _NEAREST):
        if not scopes.isdisjoint(their_scopes):
            continue
        while others and max(call.span.end for call in others[0]) + _SECOND < start:
            others.popleft()
        for position, other in enumerate(islice(others, _NEAREST)):
            pairs = [(ours, theirs) for ours in group for theirs in other]
            if any(same(*pair) for pair in pairs) and not any(_contradict(*pair) for pair in pairs):
                del others[position]
                return other
    return None


def _scopes(group: _Group) -> frozenset[str]:
    return frozenset(call.span.scope.name for call in group)


def _gap(a: Call, b: Call) -> int:
    return max(a.span.start, b.span.start) - min(a.span.end, b.span.end)


def _by_id(a: Call, b: Call) -> bool:
    """An id alone proves nothing. The counts need not be equal, but the spans must have something else in common."""
    if _gap(a, b) > _SECOND:
        return False
    if _gap(a, b) <= 0 and (a.traces_the_client or b.traces_the_client or _is_nested(a, b)):
        return True
    if a.usage is None or b.usage is None:
        return _gap(a, b) <= 0
    same_input, outputs_apart = (
        a.usage.input_tokens == b.usage.input_tokens,
        abs(a.usage.output_tokens - b.usage.output_tokens),
    )
    return (same_input or outputs_apart <= 1) if _gap(a, b) <= 0 else (same_input and outputs_apart <= 1)


def _is_nested(a: Call, b: Call) -> bool:
    return a.span.parent_id == b.span.span_id or b.span.parent_id == a.span.span_id


def _by_counts(a: Call, b: Call) -> bool:
    return _gap(a, b) < 0 and a.usage is not None and a.usage.input_tokens > 0


def _contradict(a: Call, b: Call) -> bool:
    if a.kind != b.kind or (a.facts.response_id and b.facts.response_id and a.facts.response_id != b.facts.response_id):
        return True
    if a.question and b.question and a.question not in b.question and b.question not in a.question:
        return True
    models = [[model for model in (c.facts.request_model, c.facts.response_model) if model] for c in (a, b)]
    return all(models) and not any(ours in theirs or theirs in ours for ours in models[0] for theirs in models[1])


def _settle(group: _Group) -> None:
    """The span with the fuller content keeps the tokens, and learns any count that only another knew."""
    keeper = max(group, key=lambda call: (not call.traces_the_client, call.fullness))
    for twin in group:
        if twin is keeper:
            continue
        twin.standing, twin.duplicate_of = "duplicate", keeper.span.span_id
        keeper.cost = keeper.cost or twin.cost
        if twin.usage is None:
            continue
        if keeper.usage is None:
            keeper.usage = replace(twin.usage)
        elif keeper.usage.input_tokens == twin.usage.input_tokens:
            for name in ("cache_read_tokens", "cache_write_tokens", "reasoning_tokens"):
                if getattr(keeper.usage, name) is None:
                    setattr(keeper.usage, name, getattr(twin.usage, name))
