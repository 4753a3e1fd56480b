"""A report for people."""

import math
from collections.abc import Iterator
from typing import Final, TextIO

from spanform.report.columns import aligned
from spanform.report.rows import PERCENTILES, Figures, Report
from spanform.view.text import count, dollars, duration, printable

_HEADINGS: Final = (
    *("calls", "errors", "input", "cache read", "cache write", "output", "reasoning", "cost", "unpriced", "no usage"),
    *(f"p{rank}" for rank in PERCENTILES),
    "share",
)
_BAR_CELLS: Final = 10
_EIGHTHS: Final = " ▏▎▍▌▋▊▉"
_LONGEST_VALUE: Final = 80


def write_table(report: Report, output: TextIO) -> None:
    for line in aligned(lambda: _rows(report), len(report.by)):
        print(line, file=output)
    total = report.total
    if total.is_lower_bound:
        print("\n≥ marks a lower bound.", file=output)
    if total.spend.unpriced:
        calls = count(total.spend.unpriced, "call")
        print(f"The cost leaves out {calls} whose model has no known price; add `prices` and use -c.", file=output)
    if total.spend.without_usage:
        calls = count(total.spend.without_usage, "successful call")
        print(f"Tokens and cost leave out {calls} whose usage no span recorded.", file=output)


def _rows(report: Report) -> Iterator[list[str]]:
    whole = report.total.spend.cost
    yield [*map(_value, report.by), *_HEADINGS]
    for group, figures in report.rows:
        share = _share(figures.cost / whole) if 0 < whole < math.inf and figures.cost is not None else ""
        yield [*map(_value, group), *_figures(figures), share]
    yield ["Total", *[""] * (len(report.by) - 1), *_figures(report.total), ""]


def _value(value: str | None) -> str:
    text = printable(value or "").replace("\n", "\\n").replace("\t", "\\t")
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _figures(figures: Figures) -> list[str]:
    spend = figures.spend
    at_least = "≥ " * bool(spend.without_usage)
    return [
        f"{spend.calls:,}",
        f"{spend.errors:,}",
        f"{at_least}{spend.input:,}",
        f"{spend.cache_read:,}",
        f"{spend.cache_write:,}",
        f"{at_least}{spend.output:,}",
        f"{spend.reasoning:,}",
        "" if figures.cost is None else "≥ " * figures.is_lower_bound + dollars(figures.cost),
        f"{spend.unpriced:,}",
        f"{spend.without_usage:,}",
        *("" if millis is None else duration(round(millis * 1e6)) for millis in figures.percentiles()),
    ]


def _share(share: float) -> str:
    cells, eighths = divmod(round(share * _BAR_CELLS * 8), 8)
    return ("█" * cells + _EIGHTHS[eighths])[:_BAR_CELLS].ljust(_BAR_CELLS) + f"{share:5.0%}"
