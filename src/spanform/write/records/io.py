"""A reading as the library's NormalizedIO, with the raw input, output and metadata."""

from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.fields import dig
from spanform.dialects.core.sides import read_side
from spanform.genai_span import SIDES, Content, GenAiSpan
from spanform.jsontext import Json, JsonObject, decode, to_text
from spanform.model import Message, NormalizedIO


def to_io(reading: GenAiSpan, more_metadata: JsonObject | None = None) -> NormalizedIO:
    """Whatever the span's kind, each side is given as messages: a tool's arguments become a data part."""
    messages: list[Message] = []
    tools = Toolbox()
    rest: JsonObject = {}
    raw: JsonObject = {}
    held: set[str] = set()
    for side in SIDES:
        content = reading.content(side)
        raw[side], keys = _raw(content) if content else (None, [])
        held.update(keys)
        if content is not None:
            read = content if content.form == "messages" else read_side(content.decoded, side, tools)
            messages += read.messages
            rest = read.rest if side == "input" else rest
    for definition in reading.tool_definitions:
        tools.merge(definition)
    scope = reading.span.scope
    raw["metadata"] = {
        "attributes": {key: value for key, value in reading.span.attributes.items() if key not in held},
        "resourceAttributes": scope.resource,
        "scope": {"name": scope.name, "version": scope.version, "attributes": scope.attributes},
        **(more_metadata or {}),
    }
    return NormalizedIO(messages, tools.definitions(), raw, rest)


def _raw(content: Content) -> tuple[Json, list[str]]:
    """The raw value and its keys, with separate system instructions put in front of a list that has none."""
    items = decode(content.raw) if content.instructions else None
    if not content.instructions or not isinstance(items, list) or any(dig(item, "role") == "system" for item in items):
        return content.raw, content.raw_keys
    system, keys = content.instructions
    return to_text(system + items) if isinstance(content.raw, str) else system + items, content.raw_keys + keys
