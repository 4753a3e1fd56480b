"""`spanform doctor`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from spanform.cli._streams import TraceFiles, fail, file_errors, readable_files


def doctor(
    files: TraceFiles,
    format: Annotated[
        Literal["text", "json"], typer.Option(case_sensitive=False, help="json is a list of the findings.")
    ] = "text",
    explain: Annotated[bool, typer.Option("--explain", help="Also say why spans were not normalized.")] = False,
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", metavar="FILE", help="Apply its sources, prices and content policy."),
    ] = None,
) -> None:
    """Find what is missing from traces, or wasted in them, and how to fix it. Exits with 1 if there is any."""
    from spanform.cli._checkup import Checkup
    from spanform.cli._settings import load_settings
    from spanform.view.terminal import standard_output
    from spanform.view.terminal_findings import print_findings, print_passed_over

    settings, policy = load_settings(config)
    with file_errors():
        checkup = Checkup(readable_files(files), settings, policy, explain)
        if not checkup.spans:
            fail(
                "there are no spans to examine. If the service wrote the file, none have reached it: check the "
                "application's endpoint and protocol, and that it flushes its spans before it exits"
            )
        console = standard_output()
        if format == "json":
            checkup.write_json(sys.stdout)
            console.file = sys.stderr
        else:
            print_findings(console, checkup.findings, checkup.spans, checkup.calls)
        print_passed_over(console, checkup.passed_over)
    raise typer.Exit(1 if checkup.findings else 2 if checkup.bad_lines else 0)
