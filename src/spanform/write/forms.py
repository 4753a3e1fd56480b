"""A span's messages and tool definitions in the GenAI conventions' form. The backends' forms are made from these."""

from typing import Final, NamedTuple

from spanform.genai_span import SIDES, GenAiSpan
from spanform.jsontext import JsonObject, dumps
from spanform.memo import Memo, footprint
from spanform.model import Message
from spanform.write.genai_messages import to_genai_definitions, to_genai_messages

SHORTEST_HISTORY: Final = 8


class _Written(NamedTuple):
    messages: list[Message]
    values: list[JsonObject]
    text: bytes
    size: int = 0


_HISTORIES: Final[Memo[_Written]] = Memo(64 * 1024 * 1024)


class StandardForms:
    """Other spans may share these values, so they must not be changed."""

    def __init__(self, reading: GenAiSpan) -> None:
        written = {side: _write(reading.messages(side)) for side in SIDES}
        self.messages = {side: written[side].values for side in SIDES}
        self.texts = {side: written[side].text for side in SIDES}
        self.definitions = to_genai_definitions(reading.tool_definitions)


def _write(messages: list[Message]) -> _Written:
    """The calls of one conversation begin with the very same messages (see reading/history.py)."""
    is_history = len(messages) >= SHORTEST_HISTORY
    earlier = _HISTORIES.get(id(messages[0])) if is_history else None
    known = len(earlier.messages) if earlier else 0
    if earlier and known < len(messages) and messages[:known] == earlier.messages:
        text = dumps(values := to_genai_messages(messages[known:]))
        whole = b",".join((earlier.text[:-1], text[1:]))
        written = _Written(messages, earlier.values + values, whole, earlier.size + footprint(text.decode()))
    else:
        text = dumps(values := to_genai_messages(messages))
        written = _Written(messages, values, text, footprint(text.decode()) if is_history else 0)
    if is_history:
        _HISTORIES.put(id(messages[0]), written, written.size)
    return written
