"""Whether two spans record one model call. Two real calls must never be merged, so in doubt both count."""

import re
from functools import lru_cache
from typing import Final

from spanform.ledger.calls import CallSummary

SECOND: Final = 1_000_000_000
_CLOCK_STEP: Final = 5_000_000  # JavaScript's times are whole milliseconds, from more than one clock
# What tells a model's release or its reseller, but not the model: `us.anthropic.` and `-20250929-v1:0`.
_SELLER: Final = re.compile(r"\A(.*/|([a-z-]+\.)+(?=[a-z]))")
_RELEASE: Final = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{8}|\d\d-\d{2,4}|\d{3,4}|latest|v\d+(:\d+)?)|:latest)+\Z")


def contradict(a: CallSummary, b: CallSummary) -> bool:
    """Whether something shows them to be two calls."""
    ours, theirs = a.facts.response_id, b.facts.response_id
    if a.kind != b.kind or (ours and theirs and ours != theirs) or a.digests.differ(b.digests):
        return True
    models, others = _models(a), _models(b)
    return bool(models and others) and models.isdisjoint(others)


def is_declared_pair(a: CallSummary, b: CallSummary) -> bool:
    """Some emitters write two spans for each call: an outer and an inner, or a request and its streamed answer."""
    if a.trace_id == b.trace_id and (
        a.signs.duplicate_of == b.span_id != b"" or b.signs.duplicate_of == a.span_id != b""
    ):
        return True
    request, answer = (a, b) if is_stream_request(a) else (b, a)
    return (
        is_stream_request(request)
        and not is_stream_request(answer)
        and request.signs.stream_key == answer.signs.stream_key
        and request.process == answer.process
        and request.start <= answer.start
        and not answer.failed
    )


def stands_in_for(outer: CallSummary, inner: CallSummary) -> bool:
    """A span that only looks like a model call came before the real one inside it, and was counted in its place."""
    return outer.signs.is_guess and outer.kind == inner.kind and outer.counts in ((0, 0), inner.counts)


def is_stream_request(call: CallSummary) -> bool:
    return call.signs.stream_key is not None and call.usage is None and not call.has_answer and not call.failed


def are_twins(a: CallSummary, b: CallSummary, inner: CallSummary | None, has_unique_id: bool) -> bool:
    """`inner` is the one that is known to lie below the other. `contradict` has the last word."""
    gap = max(a.start, b.start) - min(a.end, b.end)
    if gap > SECOND:
        return False
    one_process = a.process == b.process
    # A provider's SDK, a gateway or a model server has a span for every call that its caller makes.
    sdk_and_caller = one_process and a.signs.traces_the_client != b.signs.traces_the_client
    server_and_caller = a.trace_id == b.trace_id and a.signs.serves_the_call != b.signs.serves_the_call
    related = inner is not None or sdk_and_caller or server_and_caller
    if a.facts.response_id and a.facts.response_id == b.facts.response_id:
        if has_unique_id:
            return (related and gap <= 0) or _id_is_confirmed(a, b, overlap=gap <= 0)
        if related and gap <= 0 and _id_is_confirmed(a, b, overlap=False):
            return True
    if gap > 0:
        return False
    if any(a.counts) and any(b.counts):
        return a.counts == b.counts and (related or _say_the_same(a, b))
    return _match_without_counts(a, b, inner, related)


def _id_is_confirmed(a: CallSummary, b: CallSummary, overlap: bool) -> bool:
    """Caches and local servers repeat ids, so the spans must have something else in common."""
    if a.process != b.process:
        apart = a.trace_id == b.trace_id or a.scope != b.scope
        return a.service != b.service and apart and a.counts == b.counts
    if not any(a.counts) or not any(b.counts):
        return overlap
    # Some libraries count a stream's first token twice.
    same_input, same_output = a.counts[0] == b.counts[0], abs(a.counts[1] - b.counts[1]) <= 1
    return (same_input and same_output) or (overlap and (same_input or (same_output and a.counts[1] > 0)))


def _match_without_counts(a: CallSummary, b: CallSummary, inner: CallSummary | None, related: bool) -> bool:
    """A call that failed, or a stream whose usage at least one of the two missed."""
    known_nested = inner is not None
    inner = inner or min(a, b, key=lambda call: call.end - call.start)
    outer = b if inner is a else a
    if inner.failed and not outer.failed:  # an attempt that was made again
        return False
    if known_nested:
        return True
    if inner.start < outer.start - _CLOCK_STEP or inner.end > outer.end + _CLOCK_STEP or a.failed != b.failed:
        return False
    return related or _say_the_same(a, b)


def _say_the_same(a: CallSummary, b: CallSummary) -> bool:
    """Spans that name no service may come from anywhere, unless they share a trace."""
    return a.process == b.process and bool(a.service or a.trace_id == b.trace_id) and a.digests.agree(b.digests)


def _models(call: CallSummary) -> set[str]:
    return {_family(model) for model in (call.facts.request_model, call.facts.response_model) if model}


@lru_cache(1024)
def _family(model: str) -> str:
    return _RELEASE.sub("", _SELLER.sub("", model.lower())).replace(".", "-")
