"""Telling when a tool call has been seen before."""

from collections.abc import Iterable

from spanform.jsontext import dumps
from spanform.model import ToolCall


class SeenCalls:
    """A call repeats an earlier one with the same id or, if it has no id, with the same name and input."""

    __slots__ = ("_by_content", "_by_id", "_unserialized")

    def __init__(self, calls: Iterable[ToolCall] = ()) -> None:
        self._by_id: dict[str | None, ToolCall] = {}
        self._by_content: dict[bytes, ToolCall] = {}
        self._unserialized: list[ToolCall] = []  # most calls have an id, and their input is never needed
        for call in calls:
            self.add(call)

    def add(self, call: ToolCall) -> None:
        self._by_id.setdefault(call.id, call)
        self._unserialized.append(call)

    def find(self, call: ToolCall) -> ToolCall | None:
        # Some Gemini adapters use the tool's name as the id, which says nothing.
        if not self._by_id or call.id not in (None, call.name):
            return self._by_id.get(call.id)
        for known in self._unserialized:
            self._by_content.setdefault(dumps([known.name, known.input]), known)
        self._unserialized.clear()
        return self._by_content.get(dumps([call.name, call.input]))
