"""Finding the one conversation in an input or output value."""

from dataclasses import dataclass
from typing import Final

from spanform.dialects import DIALECTS, GENERIC
from spanform.dialects.core.blocks import BLOCK_TABLES, read_blocks
from spanform.dialects.core.content import read_parts
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.dialect import Claim, Layout, Path
from spanform.dialects.core.fields import Fields, answer, dig, stated_finish, without_finish
from spanform.dialects.core.finish import finish_reason
from spanform.dialects.core.messages import MessageReader, is_message_like
from spanform.dialects.core.repeats import SeenCalls
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Custom, Data, FinishReason, Message, Part, Side, ToolCall

_CLAIMS: Final = {
    "input": [(dialect.name, dialect.claim_input) for dialect in DIALECTS if dialect.claim_input],
    "output": [(dialect.name, dialect.claim_output) for dialect in DIALECTS if dialect.claim_output],
}
_SYSTEM_PROMPTS: Final = [path for dialect in DIALECTS for path in dialect.system_prompts]
_TOOL_CARRIERS: Final = [path for dialect in DIALECTS for path in dialect.tool_carriers]
_TOOL_CONTAINERS: Final = [key for dialect in DIALECTS for key in dialect.tool_containers]
# Where a response is itself the message, these describe the call and not what was said.
_RESPONSE_FIELDS: Final = ("model", "model_version", "usage", "usage_metadata")


@dataclass(slots=True)
class Conversation:
    """One side, read."""

    messages: list[Message]
    rest: JsonObject  # the top-level fields beside the messages, the system prompt and the tools
    layout: Layout
    silent_reasons: dict[int, FinishReason]  # of answers that have no parts and so no message, by their position
    is_chat: bool  # it was written as messages, and is not just some value that we could show as one
    lossy: bool  # something that may be content is in neither `messages` nor `rest`
    has_roles: bool = False  # some message has a role that we know
    is_unwrapped: bool = False  # it was found inside the value


def read_side(value: Json, side: Side, tools: Toolbox) -> Conversation:
    """Read a decoded value. Tool definitions go to `tools`."""
    try:
        return _read_side(value, side, tools)
    except RecursionError:  # from comparing or serializing values that are about a thousand levels deep
        whole = Message("user" if side == "input" else "assistant", [Data(value)], side)
        return Conversation([whole], {}, "unknown", {}, is_chat=False, lossy=False)


def is_claimed(value: JsonObject, side: Side) -> bool:
    """Whether some dialect takes it for its request or response."""
    return any(read_claim(value) is not None for _, read_claim in _CLAIMS[side])


def _read_side(value: Json, side: Side, tools: Toolbox) -> Conversation:
    if isinstance(value, dict):
        for name, read_claim in _CLAIMS[side]:
            if (claim := read_claim(value)) is not None:
                return _read_claim(value, claim, MessageReader(side, BLOCK_TABLES[name], tools))
    reader = MessageReader(side, BLOCK_TABLES[GENERIC.name], tools)
    rest: JsonObject = {}
    if not isinstance(value, dict):
        reader.read(_flatten(value) if isinstance(value, list) else [value])
    elif isinstance(messages := decode(value.get("messages")), list):
        return _read_claim(value, Claim("messages", _flatten(messages)), reader)
    elif is_message_like(value):
        rest = {name: value[name] for name in _RESPONSE_FIELDS if name in value}
        reader.read([{name: field for name, field in value.items() if name not in rest} if rest else value])
    elif isinstance(value.get("message"), dict):
        rest = without_finish(value, "message")
        _take_tools(rest, tools)
        reader.read([answer(value["message"], stated_finish(value))])
    else:
        _take_tools(dict(value), tools)
        reader.read([value])
    _drop_repeated_calls(reader)
    is_chat = reader.saw_role and not reader.guessed_role
    return Conversation(
        reader.messages, rest, "unknown", reader.silent_reasons, is_chat, reader.lossy, reader.knows_role
    )


def _read_claim(root: JsonObject, claim: Claim, reader: MessageReader) -> Conversation:
    rest = dict(root)
    if claim.unread is None:
        rest.pop(claim.key, None)
    else:
        rest[claim.key] = claim.unread
    _take_tools(rest, reader.tools)
    reader.read(claim.items)
    _drop_repeated_calls(reader, are_rivals=claim.layout == "choices")
    messages = reader.messages
    is_chat = all(isinstance(item, dict) for item in claim.items) and (
        bool(reader.silent_reasons) or any(not isinstance(message.parts[0], (Data, Custom)) for message in messages)
    )
    if reader.side == "input" and not any(message.role == "system" for message in messages):
        for path in [claim.system_prompt, *_SYSTEM_PROMPTS] if claim.system_prompt else _SYSTEM_PROMPTS:
            if path[0] in rest and (prompt := _system_message(dig(rest, *path), reader)).parts:
                messages.insert(0, prompt)
                _remove(rest, path)
                break
    if (reason := finish_reason(claim.finish_reason)) is not None:
        if messages:
            messages[-1].finish_reason = reason
        else:
            reader.note_silence(reason)
    return Conversation(messages, rest, claim.layout, reader.silent_reasons, is_chat, reader.lossy, reader.knows_role)


def _flatten(items: list[Json]) -> list[Json]:
    """LangChain sends a batch: a list of lists of messages."""
    if items and all(isinstance(item, list) for item in items):
        return [inner for item in items for inner in item]
    return items


def _system_message(prompt: Json, reader: MessageReader) -> Message:
    """From a string, a block, a content object, or a list of those."""
    message = Message("system", [], "input")
    details: list[JsonObject] = []
    for entry in prompt if isinstance(prompt, list) else [prompt]:
        if isinstance(entry, dict) and is_message_like(entry):
            fields = Fields(entry)
            fields.take_string("role")  # Gemini says `user` here
            message.parts += read_parts(fields, reader.table)
            details += filter(None, [fields.remainder()])
        elif entry and isinstance(prompt, (str, list, dict)):
            message.parts += read_blocks([entry], reader.table)
    message.metadata = {"entries": details} if len(details) > 1 else next(iter(details), None)
    return message


def _take_tools(rest: JsonObject, tools: Toolbox) -> None:
    for path in _TOOL_CARRIERS:
        if path[0] in rest and (carrier := dig(rest, *path)) is not None and tools.add(carrier):
            _remove(rest, path)
    for key in _TOOL_CONTAINERS:
        if key in rest:
            items = decode(rest[key])
            for item in items if isinstance(items, list) else [items]:
                for holder in (item, dig(item, "message"), dig(item, "content")):
                    tools.add(dig(holder, "tools"))


def _remove(fields: JsonObject, path: Path) -> None:
    """Remove a nested field, copying the objects on the way, which are the caller's."""
    name = path[0]
    if len(path) > 1:
        fields[name] = dict(fields[name])
        _remove(fields[name], path[1:])
    if len(path) == 1 or not fields[name]:
        del fields[name]


def _drop_repeated_calls(reader: MessageReader, are_rivals: bool = False) -> None:
    """Input is history, where a call may well come twice. So may one without an id in a single answer."""
    if reader.side == "input" or (len(reader.messages) == 1 and len(reader.messages[0].parts) == 1):
        return
    seen = SeenCalls()
    for message in reader.messages:
        seen = SeenCalls() if are_rivals else seen
        parts: list[Part] = []
        without_id: list[ToolCall] = []
        own: set[int] = set()  # some servers give every call of a message one id
        for part in message.parts:
            if isinstance(part, ToolCall):
                known = seen.find(part)
                if known is not None and (known.name, known.input) == (part.name, part.input):
                    continue
                if known is not None and not (reader.saw_role and id(known) in own):
                    reader.lossy = True
                    continue
                own.add(id(part))
                if part.id in (None, part.name):
                    without_id.append(part)
                else:
                    seen.add(part)
            parts.append(part)
        for call in without_id:
            seen.add(call)
        message.parts = parts
    reader.messages = [message for message in reader.messages if message.parts]
