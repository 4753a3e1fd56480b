"""The `--conventions` flag."""

from typing import Annotated

import typer

from spanform.cli._streams import fail
from spanform.names import ALL_CONVENTIONS, Convention, parse_conventions

ConventionsFlag = Annotated[
    list[str] | None,
    typer.Option("--conventions", metavar="NAME,…", help=f"Whose attributes to write: {', '.join(ALL_CONVENTIONS)}."),
]


def chosen_conventions(flag: list[str] | None) -> tuple[Convention, ...] | None:
    """An unknown name ends the command."""
    try:
        return parse_conventions(flag) if flag else None
    except ValueError as error:
        fail(f"--conventions: {error}")
