"""Which span lies below which, across requests. Children end first, so an ancestor is often not known yet."""

from collections.abc import Iterator, Sequence
from typing import Final

from spanform.ledger.calls import CallSummary, OrdinarySpan
from spanform.ledger.dimensions import Values
from spanform.ledger.recent import Bounds, Recent

_MAX_DEPTH: Final = 200  # ids can form a cycle

AnySpan = CallSummary | OrdinarySpan


class Lineage:
    def __init__(self, bounds: Bounds) -> None:
        self._spans: Recent[tuple[bytes, Values | None]] = Recent(bounds)  # each one's parent and dimensions

    def add(self, tenant: bytes, spans: Sequence[AnySpan]) -> None:
        self._spans.make_room(len(spans))
        known = self._spans.newer
        for span in spans:
            known[hash((tenant, span.trace_id, span.span_id))] = (span.parent_id, span.dimensions or None)

    def ancestors(self, tenant: bytes, span: AnySpan) -> list[bytes]:
        """Their ids, nearest first. The last is one that has not come, or empty if the root has."""
        return [span.parent_id, *[parent_id for parent_id, _ in self._above(tenant, span)]]

    def dimensions(self, tenant: bytes, call: CallSummary) -> tuple[Values, bytes]:
        """The values of the span, else of its nearest ancestor; and the id of the next ancestor, if it has not come."""
        values, missing = call.dimensions, call.parent_id
        for missing, inherited in self._above(tenant, call):  # noqa: B007
            values = inherited | values if inherited else values
        return values, missing

    def _above(self, tenant: bytes, span: AnySpan) -> Iterator[tuple[bytes, Values | None]]:
        parent_id = span.parent_id
        for _ in range(_MAX_DEPTH):
            if not parent_id or (parent := self._spans.get(hash((tenant, span.trace_id, parent_id)))) is None:
                return
            yield parent
            parent_id = parent[0]
