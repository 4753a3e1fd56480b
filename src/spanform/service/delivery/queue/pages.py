"""The rows of a queue's file, read page by page.

SQL reaches a row only through the pages above it, so one bad page can hide all rows. But each leaf page can be read
by itself. The layout is that of https://sqlite.org/fileformat2.html.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final

from spanform.service.delivery.queue.rows import QueueRow

APPLICATION_ID: Final = b"SPFQ"
PAGE_SIZE: Final = 4096  # SQLite's default, which the store insists on: the header that says so may be gone

_LEAF: Final = 0x0D
_INTERIOR: Final = 0x05
_MOST_IN_A_LEAF: Final = PAGE_SIZE - 35
_LEAST_IN_A_LEAF: Final = (PAGE_SIZE - 12) * 32 // 255 - 23
_INTEGER_SIZES: Final = (0, 1, 2, 3, 4, 6, 8)  # by a value's type


class Pages:
    """Every call blocks, and may raise OSError."""

    def __init__(self, descriptor: int) -> None:
        self.broken: list[QueueRow] = []  # the rows that `whole_rows` left out, as far as they could be read
        self._descriptor = descriptor
        self._count = -(-os.fstat(descriptor).st_size // PAGE_SIZE)
        self._free = self._free_pages()  # they may hold copies of rows that were delivered long ago
        self._explained: set[int] = set()

    def were_a_queue(self) -> bool:
        """False for a file of somebody else's, which must be left alone."""
        header = self._read(1)[:100]
        return header[68:72] == APPLICATION_ID or not any(header) or any(self.whole_rows())

    def whole_rows(self) -> Iterator[tuple[int, QueueRow]]:
        for number in self._in_use():
            page = self._read(number)
            if page[0] == _LEAF:
                cells = min(int.from_bytes(page[3:5]), PAGE_SIZE // 2 - 4)
                for start in struct.unpack_from(f">{cells}H", page, 8):
                    with suppress(IndexError, TypeError, ValueError):  # not one of our rows, or not any more
                        yield from self._whole_row(page, start)

    def remains(self) -> Iterator[bytes]:
        """After `whole_rows`: all pieces of payloads that belong to no whole row."""
        yield from (row.payload for row in self.broken if isinstance(row.payload, bytes))
        for number in self._in_use():
            if number not in self._explained and (page := self._read(number))[0] not in (_LEAF, _INTERIOR):
                yield page[4:].strip(b"\0")

    def _whole_row(self, page: bytes, start: int) -> Iterator[tuple[int, QueueRow]]:
        size, start = _varint(page, start)
        id_, start = _varint(page, start)
        here = size
        if size > _MOST_IN_A_LEAF:
            here = _LEAST_IN_A_LEAF + (size - _LEAST_IN_A_LEAF) % (PAGE_SIZE - 4)
            here = here if here <= _MOST_IN_A_LEAF else _LEAST_IN_A_LEAF
        record, following = bytearray(page[start : start + here]), page[start + here : start + here + 4]
        overflow: set[int] = set()
        while len(record) < size and 1 < (number := int.from_bytes(following)) <= self._count:
            if number in overflow:
                break
            overflow.add(number)
            page = self._read(number)
            record += page[4:]
            following = page[:4]
        row = QueueRow(*_values(memoryview(record))[1:])  # the first is the id's place
        self._explained |= overflow
        if len(record) >= size and row.is_whole:
            yield id_, row
        else:
            self.broken.append(row)

    def _in_use(self) -> Iterator[int]:
        return (number for number in range(2, self._count + 1) if number not in self._free)  # page 1 is the schema

    def _free_pages(self) -> set[int]:
        free: set[int] = set()
        trunk = int.from_bytes(self._read(1)[32:36])
        while 1 < trunk <= self._count and trunk not in free:
            following, count, *leaves = struct.unpack(f">{PAGE_SIZE // 4}I", self._read(trunk))
            free.update([trunk], leaves[:count])
            trunk = following
        return free

    def _read(self, number: int) -> bytes:
        return os.pread(self._descriptor, PAGE_SIZE, (number - 1) * PAGE_SIZE).ljust(PAGE_SIZE, b"\0")


def _values(record: memoryview) -> list[Any]:
    """A record is the size of its header, the type of each value, and then the values."""
    header_end, position = _varint(record, 0)
    values: list[Any] = []
    start = header_end
    while position < header_end:
        kind, position = _varint(record, position)
        if kind in (8, 9):  # the numbers 0 and 1, which take no room
            values.append(kind - 8)
            continue
        data = record[start : start + ((kind - 12) // 2 if kind >= 12 else _INTEGER_SIZES[kind])]
        start += len(data)
        if kind >= 12:
            values.append(str(data, errors="replace") if kind % 2 else bytes(data))
        else:
            values.append(int.from_bytes(data, signed=True) if kind else None)
    return values


def _varint(data: bytes | memoryview, position: int) -> tuple[int, int]:
    """A number below 2 ** 56, and where it ends."""
    number = 0
    for end in range(position, position + 8):
        number = number << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return number, end + 1
    raise ValueError
