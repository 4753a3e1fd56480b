"""Traces in the terminal: the span tree, then what each span adds to the story."""

import sys
from collections.abc import Iterator, Sequence
from typing import Final

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spanform.doctor.reasons import why_not_normalized
from spanform.view.branches import Row
from spanform.view.changes import Change, attribute_changes, event_changes
from spanform.view.spans import SpanView
from spanform.view.terminal_chat import Story, print_labelled, safe
from spanform.view.terminal_totals import figures, local_time, new_table, print_totals
from spanform.view.text import count, duration, excerpt, is_billed
from spanform.view.traces import Trace

_KIND_STYLES: Final = {"generation": "blue", "embedding": "blue", "reranker": "blue", "agent": "cyan", "tool": "yellow"}
_FATE_STYLES: Final = {"removed": "red", "written": "green", "kept": "dim"}
_BAR_WIDTH: Final = 14
_MAX_INDENT: Final = 12


def standard_output() -> Console:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    return Console(markup=False, emoji=False, highlight=False)


def print_traces(console: Console, traces: Sequence[Trace], *, explain: bool = False) -> None:
    for trace in traces:
        _print_heading(console, trace)
        console.print(_tree(trace, with_bars=console.width >= 100))
        story = Story(trace)
        numbers = {row.span: number for number, row in enumerate(trace.rows, 1)}
        # In order of their ends, an agent's summary comes after the calls that it sums up.
        for span in sorted(trace.spans, key=lambda span: (span.end, -span.start)):
            news = story.news(span)
            if news or explain:
                console.print()
                console.print(Text.assemble((f"{numbers[span]} ", "dim"), _name(span, f"bold {_style(span)}")))
            for label, text in news:
                print_labelled(console, label, text)
            for label, text in _explanation(span) if explain else ():
                print_labelled(console, label, text, whole_words=True)
        console.print()
    print_totals(console, traces)


def _print_heading(console: Console, trace: Trace) -> None:
    session = trace.session and f"session {excerpt(trace.session)}"
    facts = [excerpt(trace.root.service), local_time(trace.start), count(len(trace.spans), "span"), session, trace.id]
    console.rule(_name(trace.root, "bold"), align="left", style="dim")
    console.print(safe(" · ".join(filter(None, facts)), "dim"))
    if trace.errors:
        console.print(safe(f"{count(trace.errors, 'error')}: {trace.error_summary}", "red"))
    console.print()


def _tree(trace: Trace, *, with_bars: bool) -> Table:
    table = new_table(["", "Span"], ["In", "Out", "Cost", "Time"])
    for number, (row, guide) in enumerate(zip(trace.rows, _guides(trace.rows), strict=True), 1):
        span = row.span
        name = Text.assemble((guide, "dim"), _name(span, _style(span)))
        name.append(safe(f" {excerpt(span.model_beside_name)}".rstrip(), "dim"))
        if error := trace.failures.get(span):
            name.append(" error", "bold red").append(
                safe(f" {excerpt(error.summary, 48)}" if error.message else "", "red")
            )
        used = (
            figures(span.spend) if span.spend and is_billed(span.spend) else [Text(span.repeats or "", "dim"), "", ""]
        )
        cells = [Text(str(number), "dim"), name, *used, duration(span.duration)]
        table.add_row(*cells, *([_bar(trace, span)] if with_bars else []))
    return table


def _guides(rows: Sequence[Row]) -> Iterator[str]:
    above: list[str] = []
    for row in rows:
        del above[row.depth :]
        yield "".join(above[1:_MAX_INDENT]) + (("└ " if row.is_last else "├ ") if row.depth else "")
        above.append("  " if row.is_last else "│ ")


def _bar(trace: Trace, span: SpanView) -> Text:
    whole = trace.duration or 1
    width = max(round(_BAR_WIDTH * span.duration / whole), 1)
    left = min(round(_BAR_WIDTH * (span.start - trace.start) / whole), _BAR_WIDTH - width)
    return Text(" " * left + "━" * width, _style(span), no_wrap=True)


def _explanation(span: SpanView) -> Iterator[tuple[Text, Text]]:
    if source := span.text("spanform.source"):
        joined = f", with {count(len(span.joined_logs), 'log record')}" if span.joined_logs else ""
        yield Text("read as", "bold"), safe(f"{source} {span.kind}{joined}")
        yield Text("input from", "bold"), safe(span.input_place or "none")
        yield Text("output from", "bold"), safe(span.output_place or "none")
    else:
        reason = why_not_normalized(span.before.attributes, span.failure, span.is_covered)
        yield Text("read as", "bold"), safe(f"not normalized: {reason}")
    if span.repeats:
        counted = f"on span {span.duplicate_of}" if span.duplicate_of else "on other spans"
        yield Text(span.repeats, "bold"), safe(f"its tokens are counted {counted}")
    changes = attribute_changes(span) + [change._replace(key=f"event {change.key}") for change in event_changes(span)]
    groups: dict[str, list[Change]] = {"removed": [], "rewritten": [], "written": [], "kept": []}
    for change in changes:
        if not (change.rewritten and change.fate == "removed"):
            groups["rewritten" if change.rewritten else change.fate].append(change)
    for fate, group in groups.items():
        if group:
            keys = ", ".join(change.key for change in group)
            yield Text(fate, _FATE_STYLES.get(fate, "blue")), safe(keys)
    for code, meaning in span.warnings.items():
        yield Text("warning", "yellow"), safe(f"{code}: {meaning}" if meaning else code)


def _name(span: SpanView, style: str) -> Text:
    return safe(excerpt(span.name) or "Unnamed span", style)


def _style(span: SpanView) -> str:
    return "red" if span.error is not None else _KIND_STYLES.get(span.kind, "none")
