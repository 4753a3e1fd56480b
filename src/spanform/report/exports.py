"""A report for programs and spreadsheets."""

import csv
import re
from collections.abc import Iterator
from operator import attrgetter
from typing import Final, TextIO

from spanform import jsontext
from spanform.jsontext import Json
from spanform.report.rows import PERCENTILES, Report
from spanform.view.text import printable

_FIGURES: Final = {
    "calls": "spend.calls",
    "errors": "spend.errors",
    "input_tokens": "spend.input",
    "cache_read_tokens": "spend.cache_read",
    "cache_write_tokens": "spend.cache_write",
    "output_tokens": "spend.output",
    "reasoning_tokens": "spend.reasoning",
    "cost_usd": "cost",
    "unpriced_calls": "spend.unpriced",
    "calls_without_usage": "spend.without_usage",
}
COLUMNS: Final = (*_FIGURES, *(f"latency_p{rank}_ms" for rank in PERCENTILES))

_DECIMALS: Final = 10  # well below the price of one token, and above the noise of adding floats
_FORMULA: Final = re.compile(r"[\t\n]|\s*[=+\-@＝＋－＠]")


def write_csv(report: Report, output: TextIO) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_cell, (*report.by, *COLUMNS)))
    writer.writerows(map(_cell, row) for row in _rows(report))


def write_json(report: Report, output: TextIO) -> None:
    names = (*report.by, *COLUMNS)
    output.write("[")
    for number, row in enumerate(_rows(report)):
        output.write(("," if number else "") + "\n  " + jsontext.to_text(dict(zip(names, row, strict=True))))
    output.write("\n]\n")


def _rows(report: Report) -> Iterator[list[Json]]:
    sums = attrgetter(*_FIGURES.values())
    for group, figures in report.rows:
        numbers = (*sums(figures), *figures.percentiles())
        yield [*group, *(number and round(number, _DECIMALS) for number in numbers)]


def _cell(value: Json) -> Json:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe is before it."""
    if isinstance(value, float):
        return f"{value:.{_DECIMALS}f}".rstrip("0").removesuffix(".")
    if isinstance(value, str):
        return "'" * bool(_FORMULA.match(value)) + printable(value)
    return value
