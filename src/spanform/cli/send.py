"""`spanform send`"""

import os
import re
from typing import Annotated

import typer

from spanform.cli._streams import TraceFiles, fail, file_errors, readable_files


def send(
    files: TraceFiles,
    to: Annotated[
        str,
        typer.Option("--to", metavar="ENDPOINT", help="grpc://HOST:PORT, grpcs://HOST:PORT or an http(s):// base URL."),
    ] = "grpc://localhost:4317",
    header: Annotated[
        list[str] | None, typer.Option("--header", metavar="NAME=VALUE", help="Send this header. Can be repeated.")
    ] = None,
) -> None:
    """Replay trace files, as they are, to any OTLP endpoint."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    import asyncio

    from spanform.config import ConfigError
    from spanform.config.flags import exporter_for
    from spanform.service.replay import replay

    if not all(re.match("[^:]+=", pair) for pair in header or ()):
        fail("--header: expected NAME=VALUE")
    try:
        name, exporter = exporter_for(to, dict(pair.split("=", 1) for pair in header or ()))
        with file_errors():
            complete = asyncio.run(replay(readable_files(files), name, exporter))
    except ConfigError as error:
        fail(str(error))
    if not complete:
        raise typer.Exit(1)
