"""What follows from a span's keys alone. An emitter writes the same keys again and again, so this is remembered."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


class Keys:
    """The attribute keys of a span. Many spans share one of these, so nothing that it returns may be changed."""

    def __init__(self, names: Iterable[str], unknown: Iterable[str] = ()) -> None:
        self.names = sorted(names)
        self.unknown = list(unknown)  # those that the span's emitters have no rule for
        self._under: dict[str, list[str]] = {}
        self._derived: dict[object, Any] = {}

    def under(self, prefix: str) -> list[str]:
        """Those that start with a prefix."""
        names = self._under.get(prefix)
        if names is None:
            end = prefix[:-1] + chr(ord(prefix[-1]) + 1)
            names = self._under[prefix] = self.names[bisect_left(self.names, prefix) : bisect_left(self.names, end)]
        return names

    def has(self, pattern: str) -> bool:
        """Whether there is such a key. `*` ends a prefix."""
        name = pattern.removesuffix("*")
        position = bisect_left(self.names, name)
        found = self.names[position] if position < len(self.names) else ""
        return found.startswith(name) if pattern.endswith("*") else found == name

    def derive(self, function: Callable[["Keys", str], T], argument: str = "") -> T:
        """The remembered result of a module-level function of these keys."""
        try:
            result: T = self._derived[function, argument]
        except KeyError:
            result = self._derived[function, argument] = function(self, argument)
        return result
