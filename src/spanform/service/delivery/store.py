"""A queue's SQLite file. Every call blocks."""

import json
import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from spanform.config.base import ConfigError
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.base import Batch

FORMAT: Final = 1

_APPLICATION_ID: Final = int.from_bytes(b"SPFQ")
_SCHEMA: Final = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE requests (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        signal TEXT NOT NULL,
        items INTEGER NOT NULL,
        headers TEXT NOT NULL,  -- those passed on from the sender, as a JSON object
        payload BLOB NOT NULL  -- an OTLP export request as protobuf, after the exporter's policy
    );
    COMMIT;
"""
# The lock keeps a second process out. The journal keeps its blocks, so that a full disk still allows deleting.
_SETTINGS: Final = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = PERSIST;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = FAST;
    BEGIN EXCLUSIVE;
    COMMIT;
"""


class Store:
    def __init__(self, path: Path) -> None:
        """Raises ConfigError."""
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._db = sqlite3.connect(path, timeout=1, check_same_thread=False)
            self._db.executescript(_SETTINGS)
            self._check_format(path)
            totals = self._db.execute("SELECT count(*), total(length(payload)) FROM requests").fetchone()
        except OSError as error:
            raise ConfigError(f"cannot open the queue {path}: {error.strerror}") from None
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise ConfigError(f"cannot open the queue {path}: {'another process uses it' if busy else error}") from None
        self.found_requests, self.found_bytes = totals[0], int(totals[1])

    def _check_format(self, path: Path) -> None:
        (application,) = self._db.execute("PRAGMA application_id").fetchone()
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if not self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
            self._db.executescript(_SCHEMA)
        elif application != _APPLICATION_ID:
            raise ConfigError(f"{path} is not a spanform queue")
        elif version != FORMAT:
            raise ConfigError(f"the queue {path} has format {version}, and this version of spanform reads {FORMAT}")

    def add(self, batches: Sequence[Batch]) -> None:
        rows = [(batch.signal, batch.items, json.dumps(batch.headers), batch.body) for batch in batches]
        with self._db:
            self._db.executemany("INSERT INTO requests (signal, items, headers, payload) VALUES (?, ?, ?, ?)", rows)

    def remove(self, ids: Sequence[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM requests WHERE id = ?", [(id_,) for id_ in ids])

    def next_after(self, id_: int) -> tuple[int, Batch] | None:
        query = "SELECT id, signal, items, headers, payload FROM requests WHERE id > ? ORDER BY id LIMIT 1"
        for found, signal, items, headers, payload in self._db.execute(query, (id_,)).fetchall():
            return found, Batch(signal, payload, PROTOBUF, items, json.loads(headers))
        return None

    def close(self) -> None:
        self._db.close()
