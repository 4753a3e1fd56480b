"""Totals in the terminal, and the summary that stands in for more traces than anyone would read."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Final

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spanform.ledger.spend import Spend, total
from spanform.view.selection import Order, in_order
from spanform.view.terminal_chat import safe
from spanform.view.text import cost_text, count, duration, excerpt, is_billed, left_out, moment, token_text
from spanform.view.totals import dimensions_of, spend_by, spend_over_time
from spanform.view.traces import Trace

_SUMMARY_ROWS: Final = 10
_BAR_WIDTH: Final = 30
_FIGURES: Final = ["Calls", "In", "Out", "Cost"]


def print_totals(console: Console, traces: Sequence[Trace], most_rows: int | None = None) -> None:
    """By model, after each other dimension that splits them at all."""
    for dimension in sorted(dimensions_of(traces), key=lambda name: name == "model"):
        totals = spend_by(traces, dimension)
        if dimension == "model":
            console.print(_totals(dimension, totals, most_rows))
        elif len(totals) > 1 or (dimension != "service" and any(totals)):
            console.print(_totals(dimension, totals, most_rows), "")
    if unknown := left_out(total(trace.spend for trace in traces)):
        console.print(Text(f"The cost leaves out {unknown}.", "dim"))


def print_summary(console: Console, traces: Sequence[Trace], order: Order) -> None:
    failed = [trace for trace in traces if trace.errors]
    spans = sum(len(trace.spans) for trace in traces)
    starts = [trace.start for trace in traces]
    heading = f"{count(len(traces), 'trace')}, {count(spans, 'span')}, {len(failed):,} with errors"
    console.print(
        Text.assemble((heading, "bold"), (f"\n{local_time(min(starts))} to {local_time(max(starts))}", "dim"))
    )
    console.print()
    console.print(_listing("Dearest" if order == "cost" else "Slowest", in_order(traces, order)[:_SUMMARY_ROWS]), "")
    if failed:
        errors = new_table(["Error"], ["Traces"])
        for message, times in Counter(trace.error_summary for trace in failed).most_common(_SUMMARY_ROWS):
            errors.add_row(safe(excerpt(message, 100), "red"), f"{times:,}")
        console.print(errors, "")
    if len(periods := spend_over_time(traces)) > 1:
        console.print(_chart(periods), "")
    print_totals(console, traces, _SUMMARY_ROWS)


def new_table(words: list[str], numbers: list[str]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in words:
        table.add_column(safe(title), overflow="fold", no_wrap=not title)
    for title in numbers:
        table.add_column(title, justify="right", no_wrap=True)
    return table


def figures(spend: Spend) -> list[Text | str]:
    return [token_text(spend, spend.input), token_text(spend, spend.output), cost_text(spend)]


def local_time(unix_nanos: int) -> str:
    return moment(unix_nanos).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def _totals(dimension: str, totals: dict[str, Spend], most_rows: int | None) -> Table:
    table = new_table([dimension.capitalize() if dimension in ("model", "service") else dimension], _FIGURES)
    rows = [(safe(excerpt(name) or "(none)"), spend) for name, spend in totals.items()]
    if most_rows and len(rows) > most_rows + 1:
        others = rows[most_rows:]
        rows[most_rows:] = [(Text(f"{len(others):,} others", "dim"), total(spend for _, spend in others))]
    for name, spend in rows:
        table.add_row(name, f"{spend.calls:,}", *figures(spend))
    if len(totals) > 1:
        spend = total(totals.values())
        table.add_row("Total", f"{spend.calls:,}", *figures(spend), style="bold")
    return table


def _listing(title: str, traces: Sequence[Trace]) -> Table:
    table = new_table([title, ""], ["Cost", "Time"])
    for trace in traces:
        name = safe(excerpt(trace.root.name, 60), "red" if trace.errors else "")
        cost = cost_text(trace.spend) if is_billed(trace.spend) else ""
        table.add_row(name, Text(trace.id, "dim"), cost, duration(trace.duration))
    return table


def _chart(periods: dict[datetime, Spend]) -> Table:
    """Of the cost, or of the tokens if nothing has a price."""
    by_cost = any(spend.cost for spend in periods.values())
    sizes = [spend.cost if by_cost else spend.tokens for spend in periods.values()]
    table = new_table(["From"], ["Calls", "Cost" if by_cost else "Tokens"])
    for (start, spend), size in zip(periods.items(), sizes, strict=True):
        figure = cost_text(spend) if by_cost else token_text(spend, spend.tokens)
        bar = Text("▇" * round(_BAR_WIDTH * size / (max(sizes) or 1)), "blue", no_wrap=True)
        table.add_row(f"{start:%Y-%m-%d %H:%M}", f"{spend.calls:,}", figure, bar)
    return table
