"""`spanform serve`"""

import os
import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from spanform.cli._conventions import ConventionsFlag, chosen_conventions
from spanform.cli._streams import fail, file_errors


def serve(
    config: Annotated[Path | None, typer.Option("--config", "-c", metavar="FILE", help="A YAML configuration.")] = None,
    grpc: Annotated[
        str | None, typer.Option("--grpc", metavar="HOST:PORT", help="Take OTLP/gRPC here.  [default: localhost:4317]")
    ] = None,
    http: Annotated[
        str | None, typer.Option("--http", metavar="HOST:PORT", help="Take OTLP/HTTP here.  [default: localhost:4318]")
    ] = None,
    admin: Annotated[
        str | None, typer.Option("--admin", metavar="HOST:PORT", help="Metrics and health.  [default: localhost:9464]")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            "--to", metavar="ENDPOINT", help="Forward to grpc://HOST:PORT, grpcs://HOST:PORT or an http(s):// base URL."
        ),
    ] = None,
    conventions: ConventionsFlag = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=256, help="Worker processes.  [default: usable CPUs]")
    ] = None,
    ui: Annotated[bool, typer.Option("--ui", help="Show recent traces, prompts included, on the admin port.")] = False,
) -> None:
    """Receive OTLP, normalize the GenAI spans, and forward everything.

    Flags override the file, but never loosen its policies.
    Naming only one of --grpc and --http leaves the other off, unless the file lists it.
    With no exporter, a line is printed for each GenAI span, and nothing is kept. The file is reloaded when it changes,
    and on SIGHUP.
    """
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the service is there to reload
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its C core would write to our log, unstructured and unlimited
    import uvloop

    from spanform.config import ConfigError
    from spanform.config.flags import with_flags
    from spanform.config.source import ConfigSource
    from spanform.service import app, log
    from spanform.service.failure import Failure

    log.configure()
    flags = partial(with_flags, grpc=grpc, http=http, admin=admin, to=to, workers=workers, ui=ui)
    source = ConfigSource(config, partial(flags, conventions=chosen_conventions(conventions)))
    try:
        with file_errors():
            uvloop.run(app.serve(source))
    except (ConfigError, Failure) as error:
        fail(str(error))
