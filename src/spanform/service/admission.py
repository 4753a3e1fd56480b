"""A bound on the bytes that requests hold in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Final, Self, TypeVar

from spanform.service.compression import too_large
from spanform.service.failure import Failure

_READ_TIMEOUT: Final = 60.0
_OVERHEAD: Final = 32 * 1024  # what a request costs apart from its body; it also bounds their number
_BLIND_READS: Final = 4
_TURN: Final = 0.5

T = TypeVar("T")


def overloaded() -> Failure:
    return Failure("overloaded", "too much data is in flight; try again shortly")


async def take_turn(turns: asyncio.Semaphore, patience: float) -> None:
    """Acquire the semaphore, or raise Failure after that many seconds."""
    if not turns.locked():  # the usual case needs no timer
        await turns.acquire()
        return
    try:
        async with asyncio.timeout(patience):
            await turns.acquire()
    except TimeoutError:
        raise overloaded() from None


class Uploads:
    """Bodies that are still arriving. They have room of their own, so one that stalls keeps no request out.

    The largest is not counted, so that any size can arrive. When the others pass the limit, the oldest is cut off.
    """

    def __init__(self, limit: int) -> None:
        self.size = 0
        self._limit = limit
        self._sizes: dict[asyncio.Timeout, int] = {}  # by the timer that ends each, oldest first

    def __contains__(self, upload: asyncio.Timeout) -> bool:
        return upload in self._sizes

    def start(self, upload: asyncio.Timeout) -> None:
        self._sizes[upload] = 0

    def grow(self, upload: asyncio.Timeout, size: int) -> None:
        """Raises Failure if this one has been cut off."""
        if upload not in self._sizes:
            raise overloaded()
        self._sizes[upload] += size
        self.size += size
        if self.size > self._limit:
            self._make_room()

    def end(self, upload: asyncio.Timeout) -> None:
        self.size -= self._sizes.pop(upload, 0)

    def _make_room(self) -> None:
        largest = max(self._sizes, key=self._sizes.__getitem__)
        while self.size - self._sizes[largest] > self._limit:
            oldest = next(upload for upload, size in self._sizes.items() if size and upload is not largest)
            self.end(oldest)
            if not oldest.expired():
                oldest.reschedule(0)


class Budget:
    """A request gets in while the others leave any room, so one that is larger than the limit is not starved."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        self.uploads = Uploads(limit)
        self.turns = asyncio.Semaphore(_BLIND_READS)

    def held(self) -> int:
        return self.used + self.uploads.size

    def admit(self, size: int = 0) -> "Ticket":
        """Raises Failure."""
        ticket = Ticket(self)
        ticket.grow(_OVERHEAD + size)
        return ticket


class Ticket:
    """One request's share of a budget, given back at the end of its `with` block."""

    __slots__ = ("_budget", "_size")

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._budget.used -= self._size

    def grow(self, size: int, *, spent: bool = False) -> None:
        """Raises Failure. Refusing bytes that work was `spent` on wastes it, so they may fill the budget twice."""
        budget = self._budget
        if budget.used - self._size >= (2 * budget.limit if spent else budget.limit):
            raise overloaded()
        self._size += size
        budget.used += size

    async def read_upload(self, read_chunk: Callable[[], Awaitable[bytes]], max_size: int) -> bytes:
        """Read a body that comes in chunks, up to an empty one. Raises Failure."""
        uploads, upload = self._budget.uploads, asyncio.timeout(_READ_TIMEOUT)
        chunks, size = [], 0
        uploads.start(upload)
        try:
            async with upload:
                while chunk := await read_chunk():
                    size += len(chunk)
                    if size > max_size:
                        raise too_large(max_size)
                    self.grow(0)  # there is no use in reading on while the whole body would be refused
                    uploads.grow(upload, len(chunk))
                    chunks.append(chunk)
        except TimeoutError:
            raise (_too_slow() if upload in uploads else overloaded()) from None
        finally:
            uploads.end(upload)
        return b"".join(chunks)

    async def read_blind(self, read: Callable[[], Awaitable[T]]) -> T:
        """Read a body whose size shows only once it is in memory.

        A few such reads run at once, so a burst cannot go far past the limit. A slow sender loses its turn and
        reads on, so it keeps nobody out.
        """
        turns = self._budget.turns
        await take_turn(turns, 2 * _TURN)
        loop = asyncio.get_running_loop()
        timeout = asyncio.timeout(None)

        def lose_turn() -> None:
            turns.release()
            timeout.reschedule(loop.time() + _READ_TIMEOUT)

        turn = loop.call_later(_TURN, lose_turn)
        try:
            self.grow(0)
            async with timeout:
                return await read()
        except TimeoutError:
            raise _too_slow() from None
        finally:
            if timeout.when() is None:
                turn.cancel()
                turns.release()


def _too_slow() -> Failure:
    return Failure("unavailable", f"the request did not arrive within {_READ_TIMEOUT:.0f} s")
