"""Remembering the results of work on text that comes again, as an agent's history does with each turn.

A memo never changes a result. Tenants share its room but no entries, or one could time the service to learn what
another has sent.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final, Generic, TypeVar

V = TypeVar("V")

_TENANT: Final[ContextVar[bytes | None]] = ContextVar("tenant", default=None)
_ENTRY_BYTES: Final = 250  # of the table itself


@contextmanager
def remembering(tenant: bytes = b"") -> Iterator[None]:
    """Outside this, no memo holds on to anything."""
    token = _TENANT.set(tenant)
    try:
        yield
    finally:
        _TENANT.reset(token)


def is_remembering() -> bool:
    return _TENANT.get() is not None


def footprint(text: str) -> int:
    """About the bytes that JSON text and the objects that are made from it take together."""
    return (4 if text.isascii() else 12) * len(text) + 250 * text.count("{") + 60 * (text.count(",") + text.count("["))


class Memo(Generic[V]):
    """Two generations. When the recent one is half the limit, the older goes, but for what was used meanwhile."""

    def __init__(self, max_bytes: int) -> None:
        self.max_entry = max_bytes // 8  # a larger one would push out too many others
        self._max_generation = max_bytes // 2
        self._recent: dict[tuple[bytes | None, Hashable], tuple[V, int]] = {}
        self._older: dict[tuple[bytes | None, Hashable], tuple[V, int]] = {}
        self._size = 0  # of the recent generation

    def get(self, key: Hashable) -> V | None:
        entry = self._recent.get((_TENANT.get(), key))
        if entry is None:
            if (entry := self._older.pop((_TENANT.get(), key), None)) is None:
                return None
            self.put(key, *entry)
        return entry[0]

    def put(self, key: Hashable, value: V, size: int) -> None:
        """`size` is the memory that the key and the value take, in bytes."""
        if size <= self.max_entry and is_remembering():
            if (replaced := self._recent.pop((_TENANT.get(), key), None)) is not None:
                self._size -= replaced[1] + _ENTRY_BYTES
            if self._size + size + _ENTRY_BYTES > self._max_generation:
                self._older, self._recent, self._size = self._recent, {}, 0
            self._recent[_TENANT.get(), key] = value, size
            self._size += size + _ENTRY_BYTES
