"""A folder of rotated files."""

import os
import re
from pathlib import Path
from typing import Final, NoReturn

STDIN: Final = "-"

_NUMBERED: Final = re.compile(r"(.*?)(?:\.([0-9]{1,9}))?(?:\.gz|\.zst)?", re.DOTALL)


def list_files(path: Path) -> list[Path]:
    """The path itself, or the files in and below a folder, oldest rotation first. Raises OSError.

    Hidden and empty files are left out: the current file of a rotation is often empty.
    """
    if str(path) == STDIN or not path.is_dir():
        return [path]
    files: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=_raise):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        files += [Path(folder, name) for name in names if not name.startswith(".")]
    files = [file for file in files if file.is_file() and file.stat().st_size]
    if not files:
        raise OSError(0, "the folder has no file with anything in it", str(path))
    return sorted(files, key=_age)


def file_size(path: Path) -> int | None:
    """The size of an input that can be read twice. None for standard input and pipes."""
    return path.stat().st_size if str(path) != STDIN and path.is_file() else None


def _age(file: Path) -> tuple[str, int]:
    """The Collector's `spans-2026-01-31T08-00-00.000.json` sorts before `spans.json`. In logrotate, 2 is before 1."""
    name, number = _NUMBERED.fullmatch(str(file)).groups()  # type: ignore[union-attr]
    return name, -int(number or -1)


def _raise(error: OSError) -> NoReturn:
    raise error
