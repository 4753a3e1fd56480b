"""`spanform normalize`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from spanform.cli._conventions import ConventionsFlag, chosen_conventions
from spanform.cli._streams import TraceFiles, file_errors, open_output


def normalize(
    files: TraceFiles,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="OUT", help="Write to this file.")] = None,
    format: Annotated[
        Literal["otlp", "io", "eval", "tool-columns", "chatml", "calls", "openai-chat"],
        typer.Option(case_sensitive=False, help="A line for each request, GenAI span, call or conversation."),
    ] = "otlp",
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", metavar="FILE", help="Apply its mappings, prices and top-level content policy."),
    ] = None,
    exporter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Apply this exporter's content policy, such as otlp_http/apm.")
    ] = None,
    conventions: ConventionsFlag = None,
) -> None:
    """Normalize the spans in trace files, as the service would."""
    from spanform.cli._formats import DATA_SETS, write_data_set, write_requests
    from spanform.cli._settings import load_settings

    settings, policy = load_settings(config, exporter)
    if chosen := chosen_conventions(conventions):
        policy = replace(policy, conventions=chosen, names_conventions=True)
    with file_errors(), open_output(out, *files, config) as output:
        problems = (write_data_set if format in DATA_SETS else write_requests)(files, format, settings, policy, output)
    if problems:
        raise typer.Exit(1)
