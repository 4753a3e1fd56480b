"""How a span's JSON was written when it came.

Arguments and results are forwarded as values, without their layout, and at times without the last zero of `10.50`. The
views put those back, from what came in for the very same value.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Final

from spanform.jsontext import Json
from spanform.view import exact

# What may get lost: a number's last zero, or a line break (escaped, in JSON within JSON) between tokens.
_SPELLING: Final = re.compile(r"\.\d+0(?!\d)|[{\[](?:\r?\n|\\+[rn])")
_FRACTION: Final = re.compile(r"\d\.\d")
_MAX_LEVELS: Final = 12  # of objects, lists and JSON text within one another


class Spellings:
    def __init__(self, received: Iterable[Json]) -> None:
        self._received = received

    def as_sent(self, forwarded: Json) -> Json:
        """JSON with a layout of its own comes back as text, and other JSON as a value."""
        value = exact.parse(forwarded)
        if not isinstance(value, dict | list) or (text := self._texts.get(json.dumps(value))) is None:
            return forwarded
        return text if "\n" in text else exact.parse(text)

    def with_digits(self, forwarded: Json) -> Json:
        """The same where the layout does not matter, which mostly saves the search."""
        return exact.parse(self.as_sent(forwarded) if _FRACTION.search(json.dumps(forwarded)) else forwarded)

    @cached_property
    def _texts(self) -> dict[str, str]:
        found: dict[str, set[str]] = defaultdict(set)  # the ways in which each value was written

        def note(sent: Json, level: int) -> None:
            value = exact.parse(sent)
            if isinstance(value, dict | list) and level < _MAX_LEVELS:
                has_layout = isinstance(sent, str) and "\n" in sent.strip()
                found[json.dumps(value)].add(sent if has_layout else exact.compact(value))
                for item in value.values() if isinstance(value, dict) else value:
                    note(item, level + 1)

        for each in self._received:
            if _SPELLING.search(exact.as_text(each)):
                note(each, 0)
        written = ((value, ways.pop()) for value, ways in found.items() if len(ways) == 1)
        return {value: text for value, text in written if _SPELLING.search(text)}
