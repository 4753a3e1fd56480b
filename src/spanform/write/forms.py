"""A span's messages and tool definitions in the GenAI conventions' form. The backends' forms are made from these."""

from typing import Final, NamedTuple

from spanform.genai_span import GenAiSpan
from spanform.jsontext import JsonObject, dumps
from spanform.memo import Memo, footprint
from spanform.model import Message, Side
from spanform.write.genai_messages import to_genai_definitions, to_genai_messages


class _Written(NamedTuple):
    messages: list[Message]
    values: list[JsonObject]
    text: bytes
    size: int


_HISTORIES: Final[Memo[_Written]] = Memo(64 * 1024 * 1024)


class StandardForms:
    """Other spans may share these values, so they must not be changed."""

    def __init__(self, reading: GenAiSpan) -> None:
        asked, answered = reading.messages("input"), to_genai_messages(reading.messages("output"))
        history = _write_history(asked) if reading.input and reading.input.is_continued else None
        self.messages: dict[Side, list[JsonObject]] = {
            "input": history.values if history else to_genai_messages(asked),
            "output": answered,
        }
        self._history = history
        self.definitions = to_genai_definitions(reading.tool_definitions)

    def text(self, side: Side) -> bytes:
        return self._history.text if self._history and side == "input" else dumps(self.messages[side])


def _write_history(messages: list[Message]) -> _Written:
    earlier = _HISTORIES.get(id(messages[0]))
    known = len(earlier.messages) if earlier else 0
    if earlier and known < len(messages) and messages[:known] == earlier.messages:
        text = dumps(values := to_genai_messages(messages[known:]))
        whole = b",".join((earlier.text[:-1], text[1:]))
        written = _Written(messages, earlier.values + values, whole, earlier.size + footprint(text.decode()))
    else:
        text = dumps(values := to_genai_messages(messages))
        written = _Written(messages, values, text, footprint(text.decode()))
    _HISTORIES.put(id(messages[0]), written, written.size)
    return written
