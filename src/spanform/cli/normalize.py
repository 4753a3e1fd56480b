"""`spanform normalize`"""

from pathlib import Path
from typing import Annotated

import typer

from spanform.cli._streams import file_errors, open_output


def normalize(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="OTLP/JSON files; - is standard input.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="OUT", help="Write to this file.")] = None,
) -> None:
    """Normalize the spans in OTLP/JSON files, and print one request per line."""
    from spanform.cli._batch import Batch
    from spanform.enrich.settings import EnrichSettings
    from spanform.otlp.json import to_json
    from spanform.otlp.signals import REQUEST_TYPES
    from spanform.policy import Policy

    with file_errors(), open_output(out, files) as output:
        batch = Batch(files, EnrichSettings(), Policy(), progress=not output.isatty())
        for result in batch:
            if result.after:
                output.write(to_json(REQUEST_TYPES[result.signal].FromString(result.after)) + b"\n")
                output.flush()
    if batch.bad_lines:
        raise typer.Exit(1)
