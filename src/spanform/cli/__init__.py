"""The `spanform` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from typing import Annotated

import typer

from spanform.cli import doctor, normalize, report, send, serve, usage, validate, view

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"spanform {version('spanform')}")
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")] = False,
) -> None:
    """Give every LLM span standard GenAI messages, correct usage and cost."""


app.command()(serve.serve)
app.command()(validate.validate)
app.command()(send.send)
app.command()(normalize.normalize)
app.command()(view.view)
app.command()(report.report)
app.command()(doctor.doctor)
app.command()(usage.usage)
