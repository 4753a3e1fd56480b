"""Where the file and console exporters write. Every call blocks, and may raise OSError."""

import os
import stat
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Final

from spanform.config.base import MIB
from spanform.config.exporters import Rotation
from spanform.service.disk import is_at, open_private

_STAMP: Final = "%Y-%m-%dT%H-%M-%S.%f"  # as the Collector names its backups, once cut to milliseconds
_TICK: Final = timedelta(milliseconds=1)


class Lines:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._mid_line = False  # a write was cut short, and the next must not be glued to it

    def append(self, lines: bytes) -> None:
        if self._mid_line:
            self._write(b"\n")
        self._write(lines)
        if self._mid_line:
            self._write(b"\n")

    def sync(self) -> None:
        """Return once all that was appended would survive a power cut."""

    def close(self) -> None:
        os.close(self._descriptor)

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            written = os.write(self._descriptor, rest)
            self._mid_line, rest = rest[written - 1] != ord("\n"), rest[written:]


class LineFile(Lines):
    """Whichever file is at the path now, also after the last one was deleted or moved away."""

    def __init__(self, path: Path, rotation: Rotation | None) -> None:
        self._path = path
        self._rotation = rotation
        self._unsynced = False
        self._open()

    def append(self, lines: bytes) -> None:
        if not is_at(self._descriptor, self._path):
            self._reopen()
        if self._rotation and self._is_regular:
            size = os.fstat(self._descriptor).st_size
            if size and size + len(lines) >= self._rotation.max_megabytes * MIB:
                _rotate(self._path.resolve(), self._rotation)
                self._reopen()
        self._unsynced = self._is_regular
        super().append(lines)

    def sync(self) -> None:
        if self._unsynced:
            os.fsync(self._descriptor)
            self._unsynced = False

    def _open(self) -> None:
        self._descriptor = open_private(self._path, os.O_WRONLY | os.O_APPEND)
        self._is_regular = stat.S_ISREG(os.fstat(self._descriptor).st_mode)
        self._mid_line = self._is_regular and _ends_mid_line(self._path)

    def _reopen(self) -> None:
        self.sync()
        earlier = self._descriptor
        self._open()
        os.close(earlier)


def _ends_mid_line(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:  # it may be empty, or for writing only
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
    return False


def _rotate(path: Path, rotation: Rotation) -> None:
    """Give the file a backup's name, and delete the backups that are too many or too old."""
    now = datetime.now(None if rotation.localtime else UTC).replace(tzinfo=None)
    while (backup := _backup(path, now)).exists():
        now += _TICK
    path.rename(backup)
    for newer, time in enumerate(sorted(_backup_times(path), reverse=True)):
        if 0 < rotation.max_backups <= newer or 0 < rotation.max_days <= (now - time).days:
            _backup(path, time).unlink(missing_ok=True)


def _backup(path: Path, time: datetime) -> Path:
    return path.with_name(f"{path.stem}-{time.strftime(_STAMP)[:-3]}{path.suffix}")


def _backup_times(path: Path) -> list[datetime]:
    times = []
    for other in path.parent.iterdir():
        with suppress(ValueError):
            time = datetime.strptime(other.name.removeprefix(f"{path.stem}-").removesuffix(path.suffix), _STAMP)
            if _backup(path, time) == other:
                times.append(time)
    return times
