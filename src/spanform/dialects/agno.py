"""agno, which writes a message as its Python repr."""

from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.python_text import printed_object
from spanform.jsontext import JsonObject

# The others are the framework's bookkeeping.
_FIELDS: Final = ("role", "content", "tool_calls", "tool_call_id", "reasoning_content")


def _parse(text: str) -> JsonObject | None:
    is_message = text.startswith("role=") and text.partition(" content=")[2].startswith(("'", '"', "[", "None"))
    fields = printed_object(text) if is_message else None
    if fields is None or not (fields.get("content") or fields.get("tool_calls")):
        return None
    return {name: fields[name] for name in _FIELDS if fields.get(name)}


DIALECT: Final[Dialect] = Dialect("agno", parse_text=_parse)
