"""Which spans keep their content. The choice is a hash, so replicas and retries agree without asking each other."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Final

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spanform import names
from spanform.otlp.span import Span as ReadSpan
from spanform.policy.markers import SAMPLED_OUT
from spanform.policy.pairs import Attributes, get, put
from spanform.policy.settings import Sampling

SESSION_KEYS: Final = (names.CONVERSATION_ID, "session.id")


def draw(identity: bytes) -> float:
    """From 0 up to 1. The id is hashed, so that the choice is independent of a sampler that reads its bits."""
    return int.from_bytes(blake2b(identity, digest_size=6).digest()) / 2**48


def is_sampled_out(span: ReadSpan) -> bool:
    return SAMPLED_OUT in str(span.attributes.get(names.WARNINGS))


def _session_draw(attributes: Attributes) -> float | None:
    earlier = get(attributes, names.CONTENT_DRAW)
    if isinstance(earlier, float):
        return earlier
    session = next(filter(None, (get(attributes, key) for key in SESSION_KEYS)), None)
    return None if session is None else draw(str(session).encode())


class Sampler:
    """Serves one request. A span that names no session has that of its trace, if another of `spans` names it."""

    def __init__(self, sampling: Sampling, spans: Iterable[Span] = ()) -> None:
        self._sampling = sampling
        self._by_trace: dict[bytes, float] = {}
        for span in spans if sampling.by == "session" else ():
            if (drawn := _session_draw(span.attributes)) is not None:
                self._by_trace[span.trace_id] = drawn

    def keeps_span(self, span: Span) -> bool:
        drawn = self._drawn(span.trace_id, span.attributes)
        if self._sampling.by == "session":  # a later pass may find the session's id redacted, or its span gone
            put(span.attributes, names.CONTENT_DRAW, drawn)
        has_failed = span.status.code == Status.STATUS_CODE_ERROR or get(span.attributes, "error.type")
        return bool(has_failed) or drawn < self._sampling.share

    def keeps_record(self, trace_id: bytes, attributes: Attributes) -> bool:
        """A record that names no session may belong to one that was not chosen."""
        if self._sampling.by == "trace":
            return bool(trace_id) and draw(trace_id) < self._sampling.share
        drawn = _session_draw(attributes)
        if drawn is not None:
            put(attributes, names.CONTENT_DRAW, drawn)
        return drawn is not None and drawn < self._sampling.share

    def _drawn(self, trace_id: bytes, attributes: Attributes) -> float:
        own = _session_draw(attributes) if self._sampling.by == "session" else None
        return own if own is not None else self._by_trace.get(trace_id) or draw(trace_id)
