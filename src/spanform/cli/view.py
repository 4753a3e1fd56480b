"""`spanform view`"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Final, Literal

import typer

from spanform.cli._streams import TraceFiles, fail, file_errors, open_output, readable_files

if TYPE_CHECKING:
    from spanform.view.spans import SpanView
    from spanform.view.traces import Trace

_MAX_PRINTED_TRACES: Final = 25
# A page past these takes long to make and to open.
_MAX_PAGE_SPANS: Final = 10_000
_MAX_PAGE_CHARACTERS: Final = 50_000_000

_NARROW_DOWN: Final = (
    "Choose traces with --errors, --model, --service, --session or --search, or take the first few with --sort and "
    "--limit. --all shows everything, and `spanform report` adds up files of any size."
)


def view(
    files: TraceFiles,
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a self-contained web page instead.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how each span was read, and what became of its attributes.")
    ] = False,
    errors: Annotated[bool, typer.Option("--errors", help="Only traces in which a span failed.")] = False,
    model: Annotated[str, typer.Option(metavar="NAME", help="Only traces that use this model.")] = "",
    service: Annotated[str, typer.Option(metavar="NAME", help="Only traces that pass through this service.")] = "",
    session: Annotated[str, typer.Option(metavar="ID", help="Only this session's traces.")] = "",
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only traces that hold all these words or ids.")] = "",
    sort: Annotated[
        Literal["time", "cost", "duration", "session"],
        typer.Option(case_sensitive=False, help="Oldest, dearest or slowest first, or each session's together."),
    ] = "time",
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N traces.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show the traces however many they are.")] = False,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Apply this configuration's rules.")
    ] = None,
) -> None:
    """Show the traces in files: spans, conversations, tokens and cost."""
    from spanform.calls.processes import collect_garbage_rarely
    from spanform.cli._batch import FileRun
    from spanform.cli._settings import load_settings
    from spanform.view.accounts import assign_dimensions
    from spanform.view.reading import span_views
    from spanform.view.selection import TraceFilter, in_order
    from spanform.view.traces import group_traces

    if html and html.suffix.lower() in (".json", ".jsonl", ".ndjson"):  # `--html *.jsonl` would destroy the first file
        fail(f"--html takes the name of the page to write, such as traces.html, and got {html}")
    settings, policy = load_settings(config)
    wanted = TraceFilter(errors, model, service, session, search)
    collect_garbage_rarely()
    with file_errors():
        batch = FileRun(readable_files(files), settings)
        spans = (span for result in batch if result.spans for span in span_views(result.spans, result.logs, policy))
        keeps_all = wanted == TraceFilter() and not limit  # then a page that is too large is refused at once
        found = group_traces(_fitting_a_page(spans) if html and keeps_all and not everything else spans)
        assign_dimensions([span for trace in found for span in trace.spans], settings.dimensions)
        traces = in_order(filter(wanted.passes, found), sort)[:limit]
        if not traces:
            reason = f"no trace matches, of {len(found):,}" if found else "no spans to show"
            print(f"spanform: {reason}", file=sys.stderr)
        if html:
            if not everything:
                list(_fitting_a_page(span for trace in traces for span in trace.spans))
            _write_page(traces, html, files, config)
        elif len(traces) > _MAX_PRINTED_TRACES and not (limit or everything):
            _print_summary(traces, sort)
        else:
            _print_traces(traces, explain)
    if batch.bad_lines:
        raise typer.Exit(1)


def _fitting_a_page(spans: Iterable["SpanView"]) -> Iterator["SpanView"]:
    """Ends the command as soon as they are too many."""
    seen, characters = set(), 0
    for span in spans:
        if (identity := (span.trace_id, span.id, span.start)) not in seen:
            seen.add(identity)
            characters += sum(len(value) for value in span.after.attributes.values() if isinstance(value, str))
        if len(seen) > _MAX_PAGE_SPANS:
            fail(f"more than {_MAX_PAGE_SPANS:,} spans are too many for one page. {_NARROW_DOWN}")
        if characters > _MAX_PAGE_CHARACTERS:
            fail(f"more than {_MAX_PAGE_CHARACTERS:,} characters are too much for one page. {_NARROW_DOWN}")
        yield span


def _write_page(traces: list["Trace"], html: Path, files: list[Path], config: Path | None) -> None:
    from spanform.view.page import saved_page

    title = files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    with open_output(html, *files, config) as output:
        output.writelines(piece.encode() for piece in saved_page(traces, title))


def _print_summary(traces: list["Trace"], sort: str) -> None:
    from spanform.view.terminal import standard_output
    from spanform.view.terminal_totals import print_summary

    print_summary(standard_output(), traces, "duration" if sort == "duration" else "cost")
    print(f"\nspanform: {len(traces):,} traces are too many to read. {_NARROW_DOWN}", file=sys.stderr)


def _print_traces(traces: list["Trace"], explain: bool) -> None:
    from spanform.view.terminal import print_traces, standard_output

    print_traces(standard_output(), traces, explain=explain)
