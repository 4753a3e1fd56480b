"""Spans grouped into traces: the tree, the conversations and the totals."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from spanform.jsontext import Json, decode, to_text
from spanform.ledger.spend import Spend, total
from spanform.view.results import attach_results
from spanform.view.spans import SpanView
from spanform.view.text import excerpt
from spanform.view.transcript import Media, Piece, Structured, Turn, pieces, read_turns
from spanform.write.records.chatml import compact_form


class Row(NamedTuple):
    span: SpanView
    address: str  # the span's id, with a suffix if the trace has it more than once
    depth: int
    has_children: bool
    is_last: bool  # among its siblings


class Trace:
    def __init__(self, spans: Iterable[SpanView]) -> None:
        # A request that was retried, or a file that was named twice, brings the same spans again.
        distinct = {(span.id, span.start, span.name): span for span in spans}
        self.spans = sorted(distinct.values(), key=lambda span: (span.start, -span.end))
        self.id = self.spans[0].trace_id or "none"
        self.start = self.spans[0].start
        self.duration = max(0, *(span.end - self.start for span in self.spans))
        self.errors = sum(span.error is not None for span in self.spans)

    @property
    def root(self) -> SpanView:
        return self.rows[0].span

    @cached_property
    def rows(self) -> list[Row]:
        """The tree, depth first. A span whose parent is missing, or is its own descendant, is a root."""
        ids = {span.id for span in self.spans if span.id}
        children = defaultdict(list)
        for span in self.spans:
            children[span.parent_id].append(span)
        children.pop("", None)
        rows: dict[SpanView, Row] = {}
        uses: dict[str, int] = defaultdict(int)
        for root in sorted(self.spans, key=lambda span: span.parent_id in ids):
            pending = [] if root in rows else [(root, 0, True)]
            while pending:
                span, depth, is_last = pending.pop()
                below = [child for child in children.pop(span.id, ()) if child is not root and child not in rows]
                uses[span.id] += 1
                address = span.id if span.id and uses[span.id] == 1 else f"{span.id}-{uses[span.id]}"
                rows[span] = Row(span, address, depth, bool(below), is_last)
                pending += [(child, depth + 1, child is below[-1]) for child in reversed(below)]
        return list(rows.values())

    @cached_property
    def turns(self) -> dict[SpanView, list[Turn]]:
        """Each span's conversation; empty where it is not a chat."""
        turns = {span: read_turns(span.chat) if span.chat["canDisplayAsChat"] else [] for span in self.spans}
        attach_results(turns)
        return turns

    @cached_property
    def fullest(self) -> Row:
        """The span to show first: if there is one, the model call with the longest conversation."""

        def fullness(row: Row) -> tuple[int, ...]:
            span, turns = row.span, len(self.turns[row.span])
            return turns and span.kind == "generation", turns, not span.repeats, bool(span.values)

        return max(self.rows, key=fullness)

    @cached_property
    def spend(self) -> Spend:
        return total(span.spend for span in self.spans if span.spend)

    @cached_property
    def preview(self) -> str:
        """The user's last words to the first model call, or else the input in short."""
        chats = sorted(filter(self.turns.get, self.spans), key=lambda span: span.kind != "generation")
        questions = [turn.content for span in chats[:1] for turn in self.turns[span] if turn.role == "user"]
        asked = decode(compact_form(chats[0].io, "input")) if chats else self.root.values.get("input")
        content = questions[-1] if questions else [] if asked is None else pieces(asked)
        return excerpt(" ".join(map(_piece_text, content)))

    @cached_property
    def search_text(self) -> str:
        """All that a search looks at, in lower case. A history that many spans repeat is in it once."""
        found: list[Json] = [self.id]
        for span, turns in self.turns.items():
            found += [span.id, span.name, span.service, span.model, span.text("gen_ai.conversation.id"), *span.warnings]
            found += [] if span.error is None else ["error", span.error]
            found += [] if turns else map(decode, span.values.values())
            for turn in turns:
                results = [piece for call in turn.calls if call.result for piece in call.result.content]
                found += [*turn.thinking, *map(_piece_text, turn.content + results)]
                found += [detail for call in turn.calls for detail in (call.id, call.name, call.arguments)]
        return "\n".join(dict.fromkeys(map(to_text, found))).lower()


def group_traces(spans: Iterable[SpanView]) -> list[Trace]:
    """Oldest first."""
    by_trace = defaultdict(list)
    for span in spans:
        by_trace[span.trace_id].append(span)
    return sorted(map(Trace, by_trace.values()), key=lambda trace: trace.start)


def spend_by_model(traces: Iterable[Trace]) -> dict[str, Spend]:
    """Dearest first. Twins and roll-ups add nothing."""
    spends = defaultdict(list)
    for trace in traces:
        for span in trace.spans:
            if span.spend:
                spends[span.model or "unknown model"].append(span.spend)
    totals = {model: total(each) for model, each in spends.items()}
    return dict(sorted(totals.items(), key=lambda entry: (-entry[1].cost, -entry[1].tokens)))


def _piece_text(piece: Piece) -> str:
    if isinstance(piece, Media):
        return f"[{piece.label or piece.kind}]"
    return to_text(piece.value) if isinstance(piece, Structured) else piece
