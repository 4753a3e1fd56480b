"""The attributes by which spend is split, such as `team` or `customer.id`."""

import re
from functools import lru_cache
from typing import Final

from spanform.emitters.core.emitter import Fact
from spanform.jsontext import JsonObject, decode, to_text
from spanform.reading.registry import INHERITED_FACTS

MAX_NAME: Final = 256  # characters of a name or an id that the ledger remembers

Values = dict[str, str]  # by the dimension's name. A dimension without a value is left out

_ATTRIBUTES: Final = {"user": "user.id", "session": "session.id"}
_FACTS: Final[dict[str, Fact]] = {
    "user.id": "user_id",
    "session.id": "conversation_id",
    "gen_ai.conversation.id": "conversation_id",
}


def attribute_of(dimension: str) -> str:
    """The key under which a span is given the dimension's value."""
    return _ATTRIBUTES.get(dimension, dimension)


def label_name(dimension: str) -> str:
    """As Prometheus allows it: `customer.id` is `customer_id`."""
    return re.sub(r"\A[\d_]+|\W", "_", dimension, flags=re.ASCII)


class Dimensions:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self._keys = [(name, _spellings(attribute_of(name))) for name in names]
        self.keys = frozenset(key for _, keys in self._keys for key in keys)

    def values(self, attributes: JsonObject) -> Values:
        values: Values = {}
        for name, keys in self._keys:
            for key in keys:
                if (value := attributes.get(key)) not in (None, ""):
                    text = to_text(value)
                    values[name] = to_text(decode(text) if text[:1] == '"' else text)[:MAX_NAME]
                    break
        return values


@lru_cache(8)
def dimensions_for(names: tuple[str, ...]) -> Dimensions:
    return Dimensions(names)


def _spellings(key: str) -> list[str]:
    """User and session are found under every emitter's spelling."""
    return [key, *INHERITED_FACTS[_FACTS[key]]] if key in _FACTS else [key]
