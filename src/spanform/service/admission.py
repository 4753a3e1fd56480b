"""A bound on the bytes that requests hold in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Final, Self, TypeVar

from spanform.service.failure import Failure

READ_TIMEOUT: Final = 60.0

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


class Budget:
    """A request gets in while the others leave any room, so one that is larger than the limit is not starved."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        self.turns = asyncio.Semaphore(_BLIND_READS)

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
            timeout.reschedule(loop.time() + READ_TIMEOUT)

        turn = loop.call_later(_TURN, lose_turn)
        try:
            self.grow(0)
            async with timeout:
                return await read()
        except TimeoutError:
            raise too_slow() from None
        finally:
            if timeout.when() is None:
                turn.cancel()
                turns.release()


def too_slow() -> Failure:
    return Failure("unavailable", f"the request did not arrive within {READ_TIMEOUT:.0f} s")
