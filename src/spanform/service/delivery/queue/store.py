"""A queue's SQLite file. Every call blocks, and may raise one of STORE_ERRORS."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from spanform.config.base import ConfigError
from spanform.otlp.signals import REQUEST_TYPES, Signal
from spanform.service.delivery.queue.pages import APPLICATION_ID, PAGE_SIZE
from spanform.service.delivery.queue.rows import QueueRow

FORMAT: Final = 1
STORE_ERRORS: Final = (sqlite3.Error, OSError)

_SCHEMA: Final = f"""
    BEGIN;
    PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE requests (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        signal TEXT NOT NULL,
        items INTEGER NOT NULL,
        headers TEXT NOT NULL,
        payload BLOB NOT NULL
    );
    COMMIT;
"""
# They may be null, so a file that has them is still of format 1.
_OPTIONAL_COLUMNS: Final = {"policy": "TEXT", "checksum": "INTEGER"}
# A payload goes in and out as a blob. As a value, it would be copied once more, and kept until the next statement.
_INSERT: Final = (
    f"INSERT OR IGNORE INTO requests (id, {', '.join(QueueRow._fields)}) VALUES (?, ?, ?, ?, zeroblob(?), ?, ?)"
)
_SELECT: Final = "SELECT signal, items, headers, typeof(payload), policy, checksum FROM requests WHERE id = ?"

_JOURNAL_SIZE: Final = 256 * 1024
_BLANK: Final = bytes(4 * PAGE_SIZE)
_SMALL_FILE: Final = 16 * 1024 * 1024
# The lock keeps a second process out. The journal keeps some blocks, so that a full disk still allows deleting.
_SETTINGS: Final = f"""
    PRAGMA page_size = {PAGE_SIZE};
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = PERSIST;
    PRAGMA journal_size_limit = {_JOURNAL_SIZE};
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA cell_size_check = ON;
    BEGIN EXCLUSIVE;
    COMMIT;
"""

_Amount = tuple[Signal, int, int]  # a row's items and bytes


class Damaged(sqlite3.DatabaseError):
    """A fault in the file that SQLite itself does not notice."""


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Damaged) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def is_queue(database: sqlite3.Connection) -> bool:
    return database.execute("PRAGMA application_id").fetchall() == [(int.from_bytes(APPLICATION_ID),)]


class Store:
    def __init__(self, path: Path) -> None:
        """Raises ConfigError if it is not a queue that this version can read."""
        self.requests = self.size = self.last_id = 0
        self.items: Counter[Signal] = Counter()
        self._journal = journal_of(path)
        self._has_leftovers = True  # of deleted rows, in pages that are free
        self._db = sqlite3.connect(path, timeout=1, check_same_thread=False)
        self._db.text_factory = lambda text: text.decode(errors="replace")
        try:
            self._db.executescript(_SETTINGS)
            self._check_format(path)
            self._add_up()
            self._tidy(is_empty=not self.requests)
        except BaseException:
            self._db.close()
            raise

    def contents(self) -> Iterator[tuple[int, Signal, str]]:
        """Each row's id, signal and headers, the oldest first."""
        return self._db.execute("SELECT id, signal, headers FROM requests ORDER BY id")

    def add(self, rows: Iterable[tuple[int, QueueRow]]) -> None:
        added = []
        with self._db:
            for id_, (signal, items, headers, payload, *rest) in rows:
                if self._db.execute(_INSERT, (id_, signal, items, headers, len(payload), *rest)).rowcount:
                    with self._db.blobopen("requests", "payload", id_) as blob:
                        blob.write(payload)
                    added.append((signal, items, len(payload)))
        self._count(+1, added)

    def read(self, id_: int) -> QueueRow | None:
        for signal, items, headers, kind, *rest in self._db.execute(_SELECT, (id_,)).fetchall():
            if kind == "blob":
                with self._db.blobopen("requests", "payload", id_, readonly=True) as blob:
                    if (row := QueueRow(signal, items, headers, blob.read(), *rest)).is_whole:
                        return row
            raise Damaged("a request is not as it was written")
        return None

    def remove(self, ids: Sequence[int]) -> None:
        """Delete rows, and overwrite them with zeros. They count until no copy is left."""
        removed: list[_Amount] = []
        try:
            try:
                removed = self._delete(ids)
            except sqlite3.OperationalError:  # overwriting goes through the journal, for which there may be no room
                with self._without_overwriting():
                    for id_ in ids:
                        removed += self._delete([id_])
            self._tidy(is_empty=len(removed) == self.requests)
        finally:
            self._count(-1, removed)

    def close(self) -> None:
        self._db.close()

    def _delete(self, ids: Sequence[int]) -> list[_Amount]:
        query = "SELECT signal, items, length(payload) FROM requests WHERE id = ?"
        found = [amount for id_ in ids for amount in self._db.execute(query, (id_,))]
        with self._db:
            self._db.executemany("DELETE FROM requests WHERE id = ?", [(id_,) for id_ in ids])
        return found

    @contextmanager
    def _without_overwriting(self) -> Iterator[None]:
        self._has_leftovers = True
        self._db.execute("PRAGMA secure_delete = FAST")
        try:
            yield
        finally:
            self._db.execute("PRAGMA secure_delete = ON")

    def _tidy(self, *, is_empty: bool) -> None:
        """Leave no copy of a deleted row in the journal or, once the queue is empty, in the file."""
        if is_empty:
            (pages,) = self._db.execute("PRAGMA page_count").fetchone()
            if self._has_leftovers or pages * PAGE_SIZE > _SMALL_FILE:
                with suppress(sqlite3.OperationalError):  # no room; the next removal tries again
                    self._db.execute("VACUUM")
                    self._has_leftovers = False
        with suppress(FileNotFoundError), self._journal.open("r+b", buffering=0) as journal:
            while (block := journal.read(len(_BLANK))) and not _BLANK.startswith(block):
                os.pwrite(journal.fileno(), _BLANK[: len(block)], journal.tell() - len(block))

    def _count(self, sign: int, amounts: list[_Amount]) -> None:
        for signal, items, size in amounts:
            self.requests += sign
            self.items[signal] += sign * items
            self.size += sign * size

    def _add_up(self) -> None:
        query = "SELECT signal, count(*), total(items), total(length(payload)), max(id) FROM requests GROUP BY signal"
        for signal, requests, items, size, last_id in self._db.execute(query).fetchall():
            if signal not in REQUEST_TYPES:
                raise Damaged("a request is not as it was written")
            self.requests += requests
            self.items[signal] = int(items)
            self.size += int(size)
            self.last_id = max(self.last_id, last_id)

    def _check_format(self, path: Path) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if not self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
            self._db.executescript(_SCHEMA)
        elif not is_queue(self._db):
            raise ConfigError(f"{path} is not a spanform queue")
        elif version != FORMAT:
            raise ConfigError(f"the queue {path} has format {version}, and this version of spanform reads {FORMAT}")
        columns = {name for (name,) in self._db.execute("SELECT name FROM pragma_table_info('requests')")}
        for name, kind in _OPTIONAL_COLUMNS.items():
            if name not in columns:
                self._db.execute(f"ALTER TABLE requests ADD COLUMN {name} {kind}")
