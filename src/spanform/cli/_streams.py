"""Inputs, output and errors, alike for every command."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO, NoReturn

import typer

from spanform.files.folders import STDIN, file_size, list_files

TraceFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="Trace files in any form, or folders; - is standard input.")
]


def fail(message: str) -> NoReturn:
    """End the command with exit code 2."""
    print(f"spanform: {message}", file=sys.stderr)
    raise typer.Exit(2)


@contextmanager
def file_errors() -> Iterator[None]:
    """Turn a file that cannot be read or written into one message, and a closed pipe into silence."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        raise typer.Exit(141) from None  # what a shell reports for SIGPIPE
    except OSError as error:
        reason = error.strerror or str(error)
        fail(f"{error.filename}: {reason}" if error.filename else reason)


def readable_files(inputs: Sequence[Path]) -> list[Path]:
    """The inputs, with folders listed. A mistyped name stops the command before it does anything. Raises OSError."""
    files = [file for source in inputs for file in list_files(source)]
    for file in files:
        if str(file) != STDIN and not file.is_fifo():  # opening a named pipe would use up its writer
            file.open("rb").close()
    return files


@contextmanager
def open_output(path: Path | None, *given: Path | None) -> Iterator[BinaryIO]:
    """The file, or standard output. A file is emptied only if the inputs can be read and it is none of them."""
    inputs = readable_files([source for source in given if source])
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.is_file() and any(os.path.samestat(path.stat(), _status(source)) for source in inputs):
        fail(f"{path} is also an input; write to another file")
    with path.open("wb") as output:
        yield output


@contextmanager
def progress_bar(activity: str, files: Sequence[Path], wanted: bool = True) -> Iterator[Callable[[int], object]]:
    """Gives the function to tell how many more bytes were read. Only a terminal shows the bar."""
    from rich.console import Console
    from rich.progress import Progress

    sizes = [file_size(file) for file in files]
    is_shown = wanted and sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not is_shown) as bar:
        task = bar.add_task(activity, total=None if None in sizes else sum(filter(None, sizes)))
        yield lambda size: bar.advance(task, size)


def _status(path: Path) -> os.stat_result:
    return os.fstat(sys.stdin.fileno()) if str(path) == STDIN else path.stat()
