"""Keeps a queue's file whole and in its place. Every call blocks, and may raise one of STORE_ERRORS."""

import errno
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, Literal, TypeVar

from spanform.config.base import ConfigError
from spanform.otlp.signals import REQUEST_TYPES, Signal
from spanform.service import log
from spanform.service.delivery.queue.pages import Pages
from spanform.service.delivery.queue.rows import QueueRow
from spanform.service.delivery.queue.store import STORE_ERRORS, Damaged, Store, is_damage, journal_of
from spanform.service.disk import is_at, open_private, sync_directory
from spanform.service.metrics import Metrics

_REPAIR_PAUSE: Final = 5.0  # after a repair that failed, as on a full disk

Cause = Literal["damaged", "deleted"]
T = TypeVar("T")


class QueueFile:
    def __init__(self, name: str, path: Path, metrics: Metrics) -> None:
        """Raises ConfigError."""
        self._name = name
        self._path = path
        self._metrics = metrics
        self._repairs = {cause: metrics.queue_repairs.labels(name, cause) for cause in ("damaged", "deleted")}
        self._next_repair = 0.0
        self._repaired_through = 0  # a row up to this id may be missing, and has then been counted
        try:
            self._start()
        except OSError as error:
            raise ConfigError(f"cannot open the queue {path}: {error.strerror}") from None
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            raise ConfigError(f"cannot open the queue {path}: {'another process uses it' if busy else error}") from None

    def add(self, rows: Sequence[QueueRow]) -> range:
        """Returns their ids."""
        self.keep_in_place()
        ids = range(self._last_id + 1, self._last_id + 1 + len(rows))
        self._repairing(lambda: self.store.add(zip(ids, rows, strict=True)))
        self._last_id += len(rows)
        return ids

    def read(self, id_: int) -> QueueRow | None:
        """None if the row was lost to damage."""

        def read() -> QueueRow | None:
            row = self.store.read(id_)
            if row is None and id_ > self._repaired_through:
                raise Damaged("a request is missing")
            return row

        return self._repairing(read)

    def remove(self, ids: Sequence[int]) -> None:
        self._repairing(lambda: self.store.remove(ids))

    def keep_in_place(self) -> None:
        """Write the file again if it was deleted or moved. It is still open, so nothing is lost."""
        if not is_at(self._descriptor, self._path):
            if self._path.exists() and self._path.stat().st_size:
                raise FileExistsError(errno.EEXIST, "another file has taken the queue's place; restart to use it")
            self._repair("deleted")

    def close(self) -> None:
        with suppress(*STORE_ERRORS):
            self.keep_in_place()
        self.store.close()
        os.close(self._descriptor)  # last, because closing any descriptor of a file gives up the lock on it

    def _start(self) -> None:
        if journal_of(self._path).exists() and not self._path.exists():
            self._repairs["deleted"].inc()
            log.warning("queue file is missing", exporter=self._name, file=str(self._path))
        self._descriptor = open_private(self._path, os.O_RDWR)
        try:
            self.store = Store(self._path)
        except sqlite3.Error as error:
            if not (is_damage(error) and Pages(self._descriptor).were_a_queue()):
                raise
            pages = Pages(self._descriptor)
            self._take_over(self._copy(pages))
            lost: Counter[Signal] = Counter()
            for row in pages.broken:  # those on a page that is gone altogether cannot be counted
                if row.signal in REQUEST_TYPES and isinstance(row.items, int):
                    lost[row.signal] += row.items
            self._report("damaged", lost)
        self._last_id = self.store.last_id

    def _repairing(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        self._repair("damaged")
        return action()

    def _repair(self, cause: Cause) -> None:
        if time.monotonic() < self._next_repair:
            raise OSError(errno.EIO, f"the file was {cause}, and could not yet be written again")
        self._next_repair = time.monotonic() + _REPAIR_PAUSE
        before = self.store
        copy = self._copy(Pages(self._descriptor))
        self._take_over(copy)
        before.close()
        self._next_repair, self._repaired_through = 0.0, self._last_id
        self._report(cause, before.items - self.store.items)

    def _copy(self, pages: Pages) -> Path:
        """Write a new file with all that is whole, and set the rest aside."""
        copy = self._path.with_name(f"{self._path.name}-repair")
        journal_of(copy).unlink(missing_ok=True)
        try:
            os.close(open_private(copy, os.O_RDWR | os.O_TRUNC))
            with closing(Store(copy)) as store:
                store.add(pages.whole_rows())
            self._set_aside(pages)
        except BaseException:
            copy.unlink(missing_ok=True)
            raise
        finally:
            journal_of(copy).unlink(missing_ok=True)
        return copy

    def _set_aside(self, pages: Pages) -> None:
        remains = filter(None, pages.remains())
        if first := next(remains, None):
            path = self._path.with_suffix(f".damaged-{datetime.now(UTC):%Y-%m-%dT%H-%M-%S}")
            with open(open_private(path, os.O_WRONLY | os.O_APPEND), "wb") as file:
                file.write(first)
                file.writelines(remains)
            log.warning("damaged requests set aside", exporter=self._name, file=str(path))

    def _take_over(self, copy: Path) -> None:
        journal_of(self._path).unlink(missing_ok=True)
        copy.replace(self._path)
        sync_directory(self._path.parent)
        earlier, self.store = self._descriptor, Store(self._path)
        self._descriptor = os.open(self._path, os.O_RDONLY)
        os.close(earlier)

    def _report(self, cause: Cause, lost: Counter[Signal]) -> None:
        self._repairs[cause].inc()
        log.warning("queue repaired", exporter=self._name, reason=cause, requests_saved=self.store.requests)
        for signal, items in lost.items():
            self._metrics.count_drop(signal, self._name, "damaged", items)
