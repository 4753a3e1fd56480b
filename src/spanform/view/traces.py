"""Spans grouped into traces: the tree, the conversations, the failures, and where to begin reading."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from spanform.ledger.dimensions import dimensions_for
from spanform.ledger.spend import Spend, total
from spanform.view import exact
from spanform.view.branches import Branches, Row
from spanform.view.failures import SpanError, read_error
from spanform.view.parts import Media, Piece, Structured, pieces
from spanform.view.results import attach_results
from spanform.view.spans import SpanView
from spanform.view.text import excerpt
from spanform.view.transcript import Transcript
from spanform.view.words import searchable


def _adds_to_totals(span: SpanView) -> bool:
    return bool(span.entry and span.entry.adds)


class Trace:
    def __init__(self, spans: Iterable[SpanView], let_go: int = 0) -> None:
        # A request that was retried, or a file that was named twice, brings the same spans again.
        distinct = {(span.id, span.start, span.name): span for span in sorted(spans, key=_adds_to_totals)}
        self.spans = sorted(distinct.values(), key=lambda span: (span.start, -span.end))
        self.id = self.spans[0].trace_id or "none"
        self.start = self.spans[0].start
        self.duration = max(0, *(span.end - self.start for span in self.spans))
        failed = [span for span in self.spans if span.error is not None]
        self.errors = sum(span.errors for span in failed) or len(failed[:1])  # its twin may be in another trace
        self.let_go = let_go  # spans that the live page no longer has

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self.spans)

    @cached_property
    def rows(self) -> list[Row]:
        return list(self._branches.rows.values())

    @property
    def root(self) -> SpanView:
        return self.rows[0].span

    @cached_property
    def transcripts(self) -> dict[SpanView, Transcript]:
        transcripts = {span: Transcript(span) for span in self.spans}
        attach_results(transcripts, self._branches)
        return transcripts

    @cached_property
    def failures(self) -> dict[SpanView, SpanError]:
        return {span: error for span in self.spans if (error := read_error(span))}

    @cached_property
    def failures_below(self) -> Counter[SpanView]:
        return Counter(above for span in self.failures for above in self._branches.ancestors(span))

    @cached_property
    def cause(self) -> SpanView | None:
        """Where the failure began that rose the highest. Those that were caught further down matter less."""

        def height(span: SpanView) -> int:
            return min(self._branches.rows[each].depth for each in self._risen(span))

        return min((span for span in self.failures if not self.failures_below[span]), key=height, default=None)

    @property
    def error_summary(self) -> str:
        """The cause's message, or that of a span above it if the cause has none."""
        errors = [self.failures[span] for span in self._risen(self.cause)] if self.cause else []
        return next((error for error in errors if error.message), errors[0]).summary if errors else ""

    @cached_property
    def opening(self) -> Row:
        """The span to show first: the failure, or else the model call that gave the final answer."""
        final = self._answer(self.root)

        def finality(span: SpanView) -> tuple[int, ...]:
            transcript, answer = self.transcripts[span], self._answer(span)
            is_chat = span.kind == "generation" and bool(transcript.turns)
            # A call that names the conversation, or checks the answer, may come after the one that the root repeats.
            gave_final = bool(answer) and answer == final
            return is_chat, gave_final, bool(transcript.turns), bool(transcript.values), not span.duplicate_of, span.end

        return self._branches.rows[self.cause or max(self.spans, key=finality)]

    @cached_property
    def spend(self) -> Spend:
        return total(span.spend for span in self.spans if span.spend)

    @cached_property
    def models(self) -> list[str]:
        """Those that were asked for, and those that answered."""
        keys = ("gen_ai.request.model", "gen_ai.response.model")
        return sorted({span.text(key) for span in self.spans for key in keys} - {""})

    @cached_property
    def services(self) -> list[str]:
        return sorted({span.service for span in self.spans} - {""})

    @cached_property
    def session(self) -> str:
        session = dimensions_for(("session",))
        holders = (*(row.span.after.attributes for row in self.rows), self.root.resource)
        return next(filter(None, map(session.values, holders)), {}).get("session", "")

    @cached_property
    def preview(self) -> str:
        """The root's input if that is plain text, or the user's last words to the first model call, or any input."""
        asked = self.root.values.get("input")
        if self.root.kind in ("agent", "chain") and isinstance(asked, str) and asked[:1].isalnum():
            return excerpt(asked)
        for span in sorted(self.spans, key=lambda span: span.kind != "generation"):
            transcript = Transcript(span)
            said = [turn for turn in transcript.turns if not turn.is_output and turn.content]
            if said := [turn for turn in said if turn.role == "user"] or said:
                return excerpt(" ".join(map(_piece_text, said[-1].content)))
            if "input" in transcript.values:
                return excerpt(" ".join(map(_piece_text, pieces(transcript.values["input"]))))
        return ""

    @cached_property
    def search_text(self) -> str:
        names = [self.id, self.session, *self.models, *self.services]
        names += (value for span in self.spans for value in span.dimensions.values())
        return searchable(names, self.transcripts, self.failures.values())

    def _risen(self, span: SpanView) -> list[SpanView]:
        """The span, and the spans above it that failed in turn."""
        return [span, *takewhile(self.failures.__contains__, self._branches.ancestors(span))]

    def _answer(self, span: SpanView) -> str:
        transcript = self.transcripts[span]
        said = [turn.content for turn in transcript.turns if turn.is_output] or [[transcript.values.get("output", "")]]
        return "".join(piece for piece in said[-1] if isinstance(piece, str))


def group_traces(spans: Iterable[SpanView]) -> list[Trace]:
    """Oldest first."""
    by_trace = defaultdict(list)
    for span in spans:
        by_trace[span.trace_id].append(span)
    return sorted(map(Trace, by_trace.values()), key=lambda trace: trace.start)


def _piece_text(piece: Piece) -> str:
    if isinstance(piece, Media):
        return piece.transcript or f"[{piece.label or piece.kind}]"
    return exact.compact(piece.value) if isinstance(piece, Structured) else piece
