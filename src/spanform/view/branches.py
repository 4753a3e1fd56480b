"""The tree of one trace."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spanform.view.spans import SpanView


class Row(NamedTuple):
    span: SpanView
    address: str  # the span's id, with a suffix if the trace has it more than once
    depth: int
    has_children: bool
    is_last: bool  # among its siblings


class Branches:
    """A span whose parent is missing, or is its own descendant, is a root."""

    def __init__(self, spans: Sequence[SpanView]) -> None:
        ids = {span.id for span in spans if span.id}
        children = defaultdict(list)
        for span in spans:
            children[span.parent_id].append(span)
        children.pop("", None)
        self.rows: dict[SpanView, Row] = {}  # depth first
        self._parents: dict[SpanView, SpanView] = {}
        uses: dict[str, int] = defaultdict(int)
        for root in sorted(spans, key=lambda span: span.parent_id in ids):
            pending = [] if root in self.rows else [(root, 0, True)]
            while pending:
                span, depth, is_last = pending.pop()
                below = [child for child in children.pop(span.id, ()) if child is not root and child not in self.rows]
                uses[span.id] += 1
                address = span.id if span.id and uses[span.id] == 1 else f"{span.id}-{uses[span.id]}"
                self.rows[span] = Row(span, address, depth, bool(below), is_last)
                self._parents |= dict.fromkeys(below, span)
                pending += [(child, depth + 1, child is below[-1]) for child in reversed(below)]

    def ancestors(self, span: SpanView) -> Iterator[SpanView]:
        """Nearest first."""
        while parent := self._parents.get(span):
            yield (span := parent)

    def forks(self, span: SpanView) -> Iterator[str]:
        """Names of the branches that hold the span, from its own to the whole trace.

        Among them is a parent that has not arrived yet, as a running agent's has not.
        """
        yield self.rows[span].address
        top = span
        for top in self.ancestors(span):
            yield self.rows[top].address
        if top.parent_id:
            yield f"above {top.parent_id}"
        yield ""
