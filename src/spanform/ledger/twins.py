"""Spans that repeat another span's tokens, within one resource of one request.

Two real calls must never be merged. So a span pairs with at most one span of each other scope, and in doubt both count.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import islice
from typing import Final

from spanform.ledger.entries import Entry

_SECOND: Final = 1_000_000_000
_NEAREST: Final = 32  # candidates tried for each span, which keeps a batch of identical calls linear

_Group = list[Entry]  # the spans of one call


def mark_repeats(calls: list[Entry]) -> None:
    _mark_agents_with_calls(calls)
    model_calls = [
        call for call in calls if call.call.kind in ("generation", "embedding") and call.verdict == "counted"
    ]
    _mark_stream_requests([call for call in model_calls if call.call.signs.stream_key is not None])
    model_calls = [call for call in model_calls if call.verdict == "counted"]
    if len({call.call.scope for call in model_calls}) < 2:
        return
    # An id that one scope has twice is not unique: caches and local servers repeat them.
    uses = Counter((call.call.facts.response_id, call.call.scope) for call in model_calls)
    repeated = {id for (id, _), count in uses.items() if count > 1}
    groups = [[call] for call in model_calls]
    groups = _pair(
        groups, lambda call: None if call.call.facts.response_id in repeated else call.call.facts.response_id, _by_id
    )
    groups = _pair(groups, lambda call: call.usage and (call.usage.input_tokens, call.usage.output_tokens), _by_counts)
    for group in groups:
        if len(group) > 1:
            _settle(group)


def _mark_agents_with_calls(calls: list[Entry]) -> None:
    """An agent span that says it is remote is still a roll-up when the calls inside it are traced."""
    if not any(call.call.kind == "agent" and call.verdict == "counted" and call.usage for call in calls):
        return
    by_key = {call.call.trace_id + call.call.span_id: call for call in calls}
    for call in calls:
        inner = call if call.call.kind == "generation" and call.usage else None
        while inner and (inner := by_key.pop(inner.call.trace_id + inner.call.parent_id, None)):
            if inner.call.kind == "agent":
                inner.verdict = "rollup"


def _mark_stream_requests(calls: list[Entry]) -> None:
    waiting: dict[str | None, deque[Entry]] = {}
    for call in sorted(calls, key=lambda call: call.call.start):
        if call.usage is None and not call.call.answer_parts:
            if not call.call.failed:
                waiting.setdefault(call.call.signs.stream_key, deque()).append(call)
        elif requests := waiting.get(call.call.signs.stream_key):
            request = requests.popleft()
            request.verdict, request.duplicate_of = "duplicate", call.call.span_id


def _pair(groups: list[_Group], key: Callable[[Entry], Hashable], same: Callable[[Entry, Entry], bool]) -> list[_Group]:
    """Merge groups of other scopes that have the same key, if each two of their spans may be one call."""
    merged: list[_Group] = []
    recent: dict[Hashable, dict[frozenset[str], deque[_Group]]] = {}
    for group in sorted(groups, key=lambda group: group[0].call.start):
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
    group: _Group, by_scopes: dict[frozenset[str], deque[_Group]], same: Callable[[Entry, Entry], bool]
) -> _Group | None:
    scopes, start = _scopes(group), group[0].call.start
    for their_scopes, others in islice(by_scopes.items(), _NEAREST):
        if not scopes.isdisjoint(their_scopes):
            continue
        while others and max(call.call.end for call in others[0]) + _SECOND < start:
            others.popleft()
        for position, other in enumerate(islice(others, _NEAREST)):
            pairs = [(ours, theirs) for ours in group for theirs in other]
            if any(same(*pair) for pair in pairs) and not any(_contradict(*pair) for pair in pairs):
                del others[position]
                return other
    return None


def _scopes(group: _Group) -> frozenset[str]:
    return frozenset(call.call.scope for call in group)


def _gap(a: Entry, b: Entry) -> int:
    return max(a.call.start, b.call.start) - min(a.call.end, b.call.end)


def _by_id(a: Entry, b: Entry) -> bool:
    """An id alone proves nothing. The counts need not be equal, but the spans must have something else in common."""
    if _gap(a, b) > _SECOND:
        return False
    if _gap(a, b) <= 0 and (a.call.signs.traces_the_client or b.call.signs.traces_the_client or _is_nested(a, b)):
        return True
    if a.usage is None or b.usage is None:
        return _gap(a, b) <= 0
    same_input, outputs_apart = (
        a.usage.input_tokens == b.usage.input_tokens,
        abs(a.usage.output_tokens - b.usage.output_tokens),
    )
    return (same_input or outputs_apart <= 1) if _gap(a, b) <= 0 else (same_input and outputs_apart <= 1)


def _is_nested(a: Entry, b: Entry) -> bool:
    return a.call.parent_id == b.call.span_id or b.call.parent_id == a.call.span_id


def _by_counts(a: Entry, b: Entry) -> bool:
    return _gap(a, b) < 0 and a.usage is not None and a.usage.input_tokens > 0


def _contradict(a: Entry, b: Entry) -> bool:
    if a.call.kind != b.call.kind or (
        a.call.facts.response_id and b.call.facts.response_id and a.call.facts.response_id != b.call.facts.response_id
    ):
        return True
    if (
        a.call.question
        and b.call.question
        and a.call.question not in b.call.question
        and b.call.question not in a.call.question
    ):
        return True
    models = [[model for model in (c.call.facts.request_model, c.call.facts.response_model) if model] for c in (a, b)]
    return all(models) and not any(ours in theirs or theirs in ours for ours in models[0] for theirs in models[1])


def _settle(group: _Group) -> None:
    """The span with the fuller content keeps the tokens, and learns any count that only another knew."""
    keeper = max(group, key=lambda call: (not call.call.signs.traces_the_client, call.call.fullness))
    for twin in group:
        if twin is keeper:
            continue
        twin.verdict, twin.duplicate_of = "duplicate", keeper.call.span_id
        keeper.cost = keeper.cost or twin.cost
        if twin.usage is None:
            continue
        if keeper.usage is None:
            keeper.usage = replace(twin.usage)
        elif keeper.usage.input_tokens == twin.usage.input_tokens:
            keeper.usage = replace(keeper.usage.with_billing_of(twin.usage))
            for name in ("cache_read_tokens", "cache_write_tokens", "reasoning_tokens"):
                if getattr(keeper.usage, name) is None:
                    setattr(keeper.usage, name, getattr(twin.usage, name))
