"""What is noted down while one span is read."""

from collections.abc import Iterable

from spanform.genai_span import UNMASKED, Consumed


class Notes:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._keys: dict[str, str] = {}
        self._events: dict[int, str] = {}
        self._kept_keys: list[str] = []
        self._kept_events: list[int] = []
        self._hidden: list[tuple[list[str], list[int]]] = []

    def warn(self, code: str) -> None:
        if code not in self.warnings:
            self.warnings.append(code)

    def consume(self, rule: str, keys: Iterable[str], events: Iterable[int] = ()) -> None:
        """All that these say about the rule's subject is in the reading."""
        self._keys |= dict.fromkeys(keys, rule)
        for position in events:
            self._events[position] = rule

    def keep(self, keys: Iterable[str], events: Iterable[int]) -> None:
        """These say something else too, so they stay whichever rule consumes them."""
        self._kept_keys += keys
        self._kept_events += events

    def hide(self, keys: list[str], events: list[int]) -> None:
        """These show what the emitter masked elsewhere, so they go whichever rule keeps them."""
        self._hidden.append((keys, events))

    def consumed(self) -> Consumed:
        for key in self._kept_keys:
            self._keys.pop(key, None)
        for position in self._kept_events:
            self._events.pop(position, None)
        for keys, events in self._hidden:
            self.consume(UNMASKED, keys, events)
        return Consumed(self._keys, self._events)
