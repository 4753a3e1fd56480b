"""Memory that is bounded in size and age, at a flat cost for each item."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

V = TypeVar("V")


class Bounds(NamedTuple):
    items: int
    seconds: float
    clock: Callable[[], float]


class Recent(Generic[V]):
    """Two dicts. When the newer is half full or old enough, the older is dropped whole, and a new one is begun.

    So an item stays until `items / 2` later ones have come or `seconds` have passed, and at most twice as long.
    Keys are hashes, which take less room than what they stand for.
    """

    def __init__(self, bounds: Bounds) -> None:
        self.newer: dict[int, V] = {}
        self.older: dict[int, V] = {}
        self._bounds = bounds
        self._items = 0
        self._begun = bounds.clock()

    def make_room(self, items: int) -> None:
        """Call this before so many items are added to `newer`."""
        now = self._bounds.clock()
        age = now - self._begun
        if self._items + items > self._bounds.items // 2 or age > self._bounds.seconds:
            self.older, self.newer = self.newer if age <= 2 * self._bounds.seconds else {}, {}
            self._items, self._begun = 0, now
        self._items += items

    def get(self, key: int) -> V | None:
        value = self.newer.get(key)
        return self.older.get(key) if value is None else value

    def both(self, key: int) -> list[V]:
        newer, older = self.newer.get(key), self.older.get(key)
        return ([] if older is None else [older]) if newer is None else [newer] if older is None else [newer, older]

    def forget(self, key: int) -> None:
        self.newer.pop(key, None)
        self.older.pop(key, None)
