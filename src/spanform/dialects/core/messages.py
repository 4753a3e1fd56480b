"""From a sequence of items to messages."""

from typing import Final

from spanform.dialects import DIALECTS
from spanform.dialects.core.blocks import BlockTable, is_block_type, known_block, read_blocks
from spanform.dialects.core.content import read_content, read_parts
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.fields import (
    FINISH_FIELDS,
    MESSAGE_FIELDS,
    RESPONSE_DETAILS,
    Fields,
    call_id,
    dig,
    merged,
    stated_finish,
    string,
    without_finish,
)
from spanform.dialects.core.finish import finish_reason
from spanform.dialects.core.parts import failed_status, text_parts, tool_result
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Data, FinishReason, Message, Part, Reasoning, Role, Side, Text, ToolCall, ToolResult

_ROLES: Final = {name: role for dialect in DIALECTS for name, role in dialect.roles.items()}
_TYPES: Final = {name: role for dialect in DIALECTS for name, role in dialect.message_types.items()}
_UNWRAPPERS: Final = [entry for dialect in DIALECTS for entry in dialect.unwrappers.items()]
_UNWRAPPER_KEYS: Final = frozenset(key for key, _ in _UNWRAPPERS)
_TEXT_PARSERS: Final = [dialect.parse_text for dialect in DIALECTS if dialect.parse_text]
_DECLARATIONS: Final = [dialect.declared_tools for dialect in DIALECTS if dialect.declared_tools]
_PLAIN_FIELDS: Final = frozenset({"role", "content", "parts", "name", "finish_reason"})
_FINISH_HOLDERS: Final = frozenset({*FINISH_FIELDS, *RESPONSE_DETAILS})
# What may go unread in an envelope, or in a message without parts, and not count as a loss.
_BOOKKEEPING: Final = frozenset({"status", "response_metadata", "usage_metadata", "event.name"})


def is_message_like(item: JsonObject) -> bool:
    return "role" in item or not (MESSAGE_FIELDS.isdisjoint(item) or is_block_type(item.get("type")))


class MessageReader:
    """Reads the items of one side, and notes how sure it is of them."""

    def __init__(self, side: Side, table: BlockTable, tools: Toolbox) -> None:
        self.side = side
        self.default_role: Role = "user" if side == "input" else "assistant"
        self.table = table
        self.tools = tools
        self.messages: list[Message] = []
        self.silent_reasons: dict[int, FinishReason] = {}
        self.saw_role = False
        self.knows_role = False
        self.guessed_role = False
        self.lossy = False  # something that may be content is in no message
        self._call_run: Message | None = None

    def read(self, items: list[Json]) -> None:
        for item in items:
            if isinstance(item, dict):
                if not self._read_plain(item):
                    self._read_object(item)
            elif isinstance(item, str):
                self._read_text(item)
            elif item is not None:
                self._add_unattributed([Data(item)])

    def _read_plain(self, item: JsonObject) -> bool:
        """A short cut for most messages: a role, its content and perhaps a finish reason, nothing else."""
        reason = None
        if len(item) != 2:
            if (
                not item.keys() <= _PLAIN_FIELDS
                or item.get("name") is not None
                or ("parts" in item) == ("content" in item)
            ):
                return False
            reason = finish_reason(item.get("finish_reason"))
        name = item.get("role")
        role = _ROLES.get(name) if isinstance(name, str) else None
        if role is None:
            return False
        content, blocks = item.get("content"), item.get("parts")
        if isinstance(content, (str, list)) and role != "tool":
            parts = read_content(content, self.table)
        elif isinstance(blocks, list) and name != "function":
            parts = read_blocks(blocks, self.table)
        else:
            return False
        self.saw_role = self.knows_role = True
        self._add(Message(role, parts, self.side, None, None, reason))
        return True

    def _read_text(self, text: str) -> None:
        for parse in _TEXT_PARSERS:
            if (item := parse(text)) is not None:
                self._read_object(item)
                return
        self._add_unattributed(text_parts(text))

    def _read_object(self, outermost: JsonObject) -> None:
        if "role" in outermost and _UNWRAPPER_KEYS.isdisjoint(outermost):
            if not self._read_declaration(outermost):
                self._read_message(outermost, None)
            return
        pending: list[tuple[JsonObject, Json]] = [(outermost, None)]
        while pending:
            item, outer_finish = pending.pop()
            if not _UNWRAPPER_KEYS.isdisjoint(item) and (plainer := _unwrap(item)) is not None:
                pending += [(inner, outer_finish) for inner in reversed(plainer)]
            elif "message" in item and not is_message_like(item) and (inner := _enclosed(item)) is not None:
                pending.append((inner, stated_finish(item) if outer_finish is None else outer_finish))
                if len(item) > 1:
                    self.tools.add(item.get("tools"))
                    self._note_unread(without_finish(item, "message"))
            elif not self._read_declaration(item):
                if outer_finish is None and self._read_plain(item):
                    continue
                if is_message_like(item) or (outer_finish is not None and not item):
                    self._read_message(item, outer_finish)
                else:
                    self._read_block(item, outer_finish)

    def _read_declaration(self, item: JsonObject) -> bool:
        for declared_tools in _DECLARATIONS:
            if (declared := declared_tools(item)) is not None:
                self.lossy |= not self.tools.add(declared[0])
                self._note_unread(declared[1])
                return True
        return False

    def _read_block(self, block: JsonObject, outer_finish: Json) -> None:
        if "tools" in block:
            self.tools.add(block["tools"])
        parts = read_blocks([block], self.table)
        if not parts:
            return
        if isinstance(parts[0], ToolCall) or (isinstance(parts[0], ToolResult) and parts[0].provider_executed):
            if self._call_run is None:
                self.messages.append(run := Message("assistant", [], self.side))
                self._call_run = run
            self._call_run.parts += parts
        elif isinstance(parts[0], (Reasoning, ToolResult)):
            self._add(Message("assistant" if isinstance(parts[0], Reasoning) else "tool", parts, self.side))
        else:
            self._add_unattributed(parts)
        if outer_finish is not None:
            self.messages[-1].finish_reason = finish_reason(outer_finish)

    def _read_message(self, item: JsonObject, outer_finish: Json) -> None:
        fields = Fields(item)
        declared = fields.take_string("role", "author") or string(dig(item, "content", "role"))
        kind = string(item.get("type"))
        role = _ROLES.get(declared.lower()) if declared else _TYPES.get(kind or "")
        if declared or role:
            self.saw_role = True
            self.knows_role |= role is not None and (declared is not None or kind != role)
        else:
            self.guessed_role = True
        if kind and kind != "message" and kind not in _TYPES:
            fields.left["type"] = kind

        message = Message(role or self.default_role, [], self.side, fields.take_string("id"))
        if outer_finish is not None or not _FINISH_HOLDERS.isdisjoint(item):
            message.finish_reason = _take_finish(fields, outer_finish)
        if role == "tool" and (item.get("tool_call_id") is not None or (declared or "").lower() == "function"):
            message.parts = self._answered_call(fields)
        else:
            message.parts = read_parts(fields, self.table)
            message.sender_name = fields.take_string("name")
        if declared and fields.left.get("role") == declared:  # lifted from a Gemini content object
            del fields.left["role"]
        if declared and role is None:
            if message.sender_name:
                fields.left = merged(fields.left, {"role": declared})
            message.sender_name = message.sender_name or declared
        if "tools" in fields.left and self.tools.add(fields.left["tools"]):
            del fields.left["tools"]
        fields.left.pop("tool_call_chunks", None)  # fragments of the calls that were just read
        message.metadata = fields.remainder()
        self._add(message)

    def _answered_call(self, fields: Fields) -> list[Part]:
        content = fields.take("content", "parts")
        if isinstance(content, list) and content:
            blocks = [known_block(block, self.table) if isinstance(block, dict) else None for block in content]
            results = [parts[0] for parts in blocks if parts and isinstance(parts[0], ToolResult)]
            if len(results) == len(blocks):
                if call_id(fields.left.get("tool_call_id")) in [result.id for result in results]:
                    fields.take_id("tool_call_id")
                return list(results)
        id = fields.take_id("tool_call_id")
        artifact = Fields({"artifact": fields.take("artifact")})
        return tool_result(id, content, artifact, fields.take_string("name"), failed_status(fields))

    def _add_unattributed(self, parts: list[Part]) -> None:
        self.guessed_role = True
        self._add(Message(self.default_role, parts, self.side))

    def _add(self, message: Message) -> None:
        self._call_run = None
        if message.parts:
            if message.role == "tool" or isinstance(message.parts[0], ToolResult):
                correct_role(message)
            elif message.role == "assistant" and len(message.parts) > 1:
                _mark_provider_results(message.parts)
            self.messages.append(message)
            return
        if message.finish_reason:
            self.note_silence(message.finish_reason)
        self._note_unread(message.metadata or {})

    def note_silence(self, reason: FinishReason) -> None:
        self.silent_reasons[len(self.messages) + len(self.silent_reasons)] = reason

    def _note_unread(self, fields: JsonObject) -> None:
        for name, value in fields.items():
            self.lossy |= name not in _BOOKKEEPING and isinstance(value, (str, list, dict))


def _unwrap(item: JsonObject) -> list[JsonObject] | None:
    for key, unwrap in _UNWRAPPERS:
        if key in item and (plainer := unwrap(item)) is not None:
            return plainer
    return None


def _enclosed(envelope: JsonObject) -> JsonObject | None:
    """The message of a choice, or of a wrapper around one."""
    message = envelope["message"]
    if isinstance(message, dict):
        return message
    return {"content": message} if isinstance(message, (str, list)) and "finish_reason" in envelope else None


def _take_finish(fields: Fields, outer: Json) -> FinishReason | None:
    left = fields.left
    raw = outer if outer is not None else stated_finish(left)
    for name in RESPONSE_DETAILS:
        if raw is None and name in left and isinstance(details := left[name], dict):
            raw = dig(details, "incomplete_details", "reason") or stated_finish(details)
    for name in FINISH_FIELDS:
        if name in left and left[name] in (raw, ""):
            del left[name]
    reason = finish_reason(raw)
    if reason is not None and left.get("finish_reason_raw") not in (None, ""):  # our own output
        reason.raw = left.pop("finish_reason_raw")
    return reason


def _mark_provider_results(parts: list[Part]) -> None:
    """Some dialects mark only the call as the provider's."""
    if ToolResult not in map(type, parts):
        return
    ids: set[str | None] = set()
    for part in parts:
        if isinstance(part, ToolCall) and part.provider_executed:
            ids.add(part.id)
        elif isinstance(part, ToolResult) and part.id in ids:
            part.provider_executed = True


def correct_role(message: Message, tool_name: str | None = None) -> None:
    """Once the parts are known: results belong to the tool, calls to the assistant, and a tool only gives results."""
    parts = message.parts
    if message.role == "user" and all(isinstance(part, ToolResult) for part in parts):
        message.role = "tool"
    elif message.role != "tool":
        return
    elif all(isinstance(part, ToolCall) for part in parts):
        message.role = "assistant"
    elif len(parts) == 1 and isinstance(parts[0], Data):
        message.parts = [ToolResult(None, parts[0].value, tool_name or parts[0].name, metadata=parts[0].metadata)]
    elif len(texts := [part for part in parts if isinstance(part, Text)]) == len(parts):
        if len(texts) == 1:
            message.parts = [ToolResult(None, decode(texts[0].text), tool_name, metadata=texts[0].metadata)]
        else:
            message.parts = [ToolResult(None, [text.to_dict() for text in texts], tool_name)]
