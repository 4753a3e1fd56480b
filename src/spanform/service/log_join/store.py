"""Log records that wait for their spans, bounded in bytes and in age."""

from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

# What Python spends on keeping a span and a record, so that a flood of tiny records stays within the bound too.
_SPAN_OVERHEAD: Final = 700
_RECORD_OVERHEAD: Final = 160

Slot = tuple[bytes, bytes]  # the tenant, and the span's key


@dataclass(slots=True)
class _Entry:
    expires: float
    size: int
    records: dict[tuple[bytes, int], None] = field(default_factory=dict)  # an ordered set of numbered records


class RecentRecords:
    """Records stay after their span has passed, for a retry, but are then the first to make room."""

    def __init__(self, max_bytes: int, max_age: float, clock: Callable[[], float]) -> None:
        self.size = 0
        self.evicted: Counter[str] = Counter(size=0, age=0)  # records that never met their span, by reason
        self._max_bytes = max_bytes
        self._max_age = max_age
        self._clock = clock
        self._pending: OrderedDict[Slot, _Entry] = OrderedDict()
        self._joined: OrderedDict[Slot, _Entry] = OrderedDict()

    def add(self, slot: Slot, record: bytes, repeat: int) -> None:
        entry = self._entry(slot)
        if entry and (record, repeat) in entry.records:
            return
        size = len(record) + _RECORD_OVERHEAD
        own_size = entry.size if entry else _SPAN_OVERHEAD + len(slot[0]) + len(slot[1])
        if own_size + size > self._max_bytes:  # emptying the store for it would not help
            self.evicted["size"] += 1
            return
        if entry is None:
            entry = self._pending[slot] = _Entry(self._clock() + self._max_age, own_size)
            self.size += own_size
        entry.records[record, repeat] = None
        entry.size += size
        self.size += size
        while self.size > self._max_bytes:
            self._drop_oldest(self._joined or self._pending, "size")

    def records(self, slot: Slot) -> list[bytes]:
        entry = self._entry(slot)
        return [record for record, _ in entry.records] if entry else []

    def count(self, slot: Slot) -> int:
        entry = self._entry(slot)
        return len(entry.records) if entry else 0

    def mark_joined(self, slot: Slot) -> None:
        if entry := self._pending.pop(slot, None):
            entry.expires = self._clock() + self._max_age
            self._joined[slot] = entry

    def expire(self) -> None:
        now = self._clock()
        for entries in (self._pending, self._joined):
            while entries and next(iter(entries.values())).expires <= now:
                self._drop_oldest(entries, "age")

    def _entry(self, slot: Slot) -> _Entry | None:
        return self._pending.get(slot) or self._joined.get(slot)

    def _drop_oldest(self, entries: OrderedDict[Slot, _Entry], reason: str) -> None:
        _, entry = entries.popitem(last=False)
        self.size -= entry.size
        if entries is self._pending:
            self.evicted[reason] += len(entry.records)
