"""Matching attribute keys, event names and scopes against many patterns at once."""

from collections.abc import Callable, Collection, Iterable
from functools import reduce
from operator import or_
from typing import Final

# Names come from users' spans, so what is remembered is bounded in number and length.
_REMEMBERED: Final = 16_384
_REMEMBERED_LENGTH: Final = 200


class Patterns:
    """Numbered groups of names, each exact or a prefix ending in `*`. A match is a bit for each group that has it."""

    def __init__(self, groups: Iterable[Iterable[str]], last_group: Callable[[str], bool] | None = None) -> None:
        """`last_group` tells the names of one more group, which no patterns describe."""
        self._last_group, self._last_bit = last_group, 1
        self._exact: dict[str, int] = {}
        self._prefixes: dict[str, int] = {}
        self._remembered: dict[str, int] = {}
        for number, patterns in enumerate(groups):
            self._last_bit = 2 << number
            for pattern in patterns:
                table = self._prefixes if pattern.endswith("*") else self._exact
                name = pattern.removesuffix("*")
                table[name] = table.get(name, 0) | 1 << number

    def match(self, name: str) -> int:
        bits = self._remembered.get(name)
        if bits is None:
            bits = self._exact.get(name, 0)
            for prefix, groups in self._prefixes.items():
                if name.startswith(prefix):
                    bits |= groups
            if not bits and self._last_group and self._last_group(name):
                bits = self._last_bit
            if len(name) <= _REMEMBERED_LENGTH:
                if len(self._remembered) >= _REMEMBERED:
                    self._remembered.clear()
                self._remembered[name] = bits
        return bits

    def match_any(self, names: Collection[str]) -> int:
        try:
            return reduce(or_, map(self._remembered.__getitem__, names), 0)
        except KeyError:
            return reduce(or_, map(self.match, names), 0)
