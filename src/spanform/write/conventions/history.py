"""An agent sends its whole history with each call, so what a backend gets of a message is made once."""

import operator
from collections.abc import Callable
from typing import Final, TypeVar

from spanform.jsontext import Json, JsonObject, to_text
from spanform.memo import Memo, footprint

T = TypeVar("T")

_SHORTEST_HISTORY: Final = 8
_MADE: Final[Memo[tuple[list[JsonObject], list[Json], int]]] = Memo(64 * 1024 * 1024)


def converted(messages: list[JsonObject], convert: Callable[[list[JsonObject], int], list[T]]) -> list[T]:
    """`convert` gets the new messages, and the index of the first. Other spans may share what it returns."""
    if len(messages) < _SHORTEST_HISTORY:
        return convert(messages, 0)
    key = (id(messages[0]), convert)
    known, made, size = _MADE.get(key) or ([], [], 0)
    if len(known) > len(messages) or not all(map(operator.is_, known, messages)):
        known, made, size = [], [], 0
    new = messages[len(known) :]
    made = made + convert(new, len(known))
    _MADE.put(key, (messages, made, size := size + footprint(to_text(new))), size)
    return made
