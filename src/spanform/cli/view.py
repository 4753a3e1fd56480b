"""`spanform view`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from spanform.cli._streams import fail, file_errors, open_output


def view(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="OTLP/JSON files; - is standard input.")],
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a self-contained web page instead.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how each span was read, and what became of its attributes.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Apply this configuration's rules.")
    ] = None,
) -> None:
    """Show the traces in OTLP/JSON files: spans, conversations, tokens and cost."""
    from rich.console import Console

    from spanform.cli._batch import FileRun
    from spanform.cli._settings import load_settings
    from spanform.view.page import saved_page
    from spanform.view.reading import span_views
    from spanform.view.terminal import print_traces
    from spanform.view.traces import group_traces

    if html and html.suffix.lower() in (".json", ".jsonl", ".ndjson"):  # `--html *.jsonl` would destroy the first file
        fail(f"--html takes the name of the page to write, such as traces.html, and got {html}")
    settings, policy = load_settings(config)
    with file_errors(), open_output(html, *files, config) as output:
        batch = FileRun(files, settings)
        traces = group_traces(
            span for result in batch if result.spans for span in span_views(result.spans, result.logs, policy)
        )
        if not traces:
            print("spanform: no spans to show", file=sys.stderr)
        if html:
            title = files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
            output.writelines(piece.encode() for piece in saved_page(traces, title))
        else:
            sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
            print_traces(Console(markup=False, emoji=False, highlight=False), traces, explain=explain)
    if batch.bad_lines:
        raise typer.Exit(1)
