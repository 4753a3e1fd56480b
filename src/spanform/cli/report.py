"""`spanform report`"""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from spanform.cli._streams import TraceFiles, fail, file_errors, open_output

_BY_HELP = (
    "model (the default), request_model, provider, service, operation, user, session, trace, day, month, "
    "or any attribute. Can be repeated."
)


def report(
    files: TraceFiles,
    by: Annotated[list[str] | None, typer.Option("--by", metavar="NAME", help=_BY_HELP)] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Calls that started then or later: 2026-03, 2026-03-31T14:00.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Calls that started before then.")] = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="Of days, months and the two times: Europe/Oslo, +02:00.")
    ] = "UTC",
    format: Annotated[Literal["table", "csv", "json"], typer.Option(case_sensitive=False)] = "table",
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="OUT", help="Write to this file.")] = None,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Apply its mappings, prices and redaction.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes that read. Default: the usable CPUs.")
    ] = None,
) -> None:
    """Add up calls, tokens, cost and latency by model, customer, day or any attribute."""
    from spanform.cli._calls import CallRun
    from spanform.cli._settings import load_settings
    from spanform.policy import Policy
    from spanform.report.exports import COLUMNS, write_csv, write_json
    from spanform.report.period import parse_period
    from spanform.report.rows import add_up, attribute_names, parse_by
    from spanform.report.table import write_table

    names = parse_by(by or [])
    if taken := set(names) & set(COLUMNS):
        fail(f"--by {min(taken)}: that is the name of a column")
    try:
        period = parse_period(since, until, timezone)
    except ValueError as error:
        fail(str(error))
    settings, policy = load_settings(config)
    settings = replace(settings, dimensions=tuple(attribute_names(names)))
    with file_errors(), open_output(out, *files, config) as output:
        calls = CallRun(files, settings, Policy(redaction=policy.redaction), conversations=False, workers=workers)
        result = add_up(calls, names, period)
        text = io.TextIOWrapper(output, "utf-8", newline="")
        {"table": write_table, "csv": write_csv, "json": write_json}[format](result, text)
        text.detach()
    for name in result.names_without_values():
        print(f"spanform: no call has a value for {name!r}", file=sys.stderr)
    if calls.problems:
        raise typer.Exit(1)
