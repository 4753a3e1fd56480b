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
        Literal["otlp", "io", "eval", "tool-columns", "chatml"],
        typer.Option(case_sensitive=False, help="otlp is a line for each request, the others for each GenAI span."),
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
    from spanform.cli._batch import FileRun
    from spanform.cli._formats import lines
    from spanform.cli._settings import load_settings

    settings, policy = load_settings(config, exporter)
    policy = replace(policy, conventions=chosen_conventions(conventions) or policy.conventions)
    with file_errors(), open_output(out, *files, config) as output:
        batch = FileRun(files, settings, progress=not output.isatty())
        for result in batch:
            output.writelines(line + b"\n" for line in lines(result, format, settings, policy))
            output.flush()
    if batch.bad_lines:
        raise typer.Exit(1)
