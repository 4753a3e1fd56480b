"""Normalized messages as flat ChatML messages."""

from collections.abc import Iterator, Sequence
from typing import Final

from spanform.jsontext import Json, JsonObject
from spanform.model import Custom, Data, File, Message, Part, Reasoning, Text, ToolCall, ToolResult, with_optional
from spanform.write.records.compact import arguments_json, compact_json

_DISPLAYED_FIELDS: Final = ("content", "audio", "tool_calls", "thinking", "redacted_thinking", "type")


def is_json_only(message: JsonObject) -> bool:
    return "json" in message and not any(name in message for name in _DISPLAYED_FIELDS)


def flatten(message: Message) -> Iterator[JsonObject]:
    """One ChatML message for each tool result, and one for each run of other parts."""
    pieces = _split(message.parts)
    calls_before = 0
    for piece in pieces:
        yield _FlatMessage(message, calls_before).build(piece, _message_entries(message) if piece is pieces[-1] else {})
        calls_before += sum(isinstance(part, ToolCall) for part in piece)


def _split(parts: Sequence[Part]) -> list[list[Part]]:
    pieces: list[list[Part]] = []
    for part in parts:
        if not pieces or isinstance(part, ToolResult) or isinstance(pieces[-1][0], ToolResult):
            pieces.append([])
        pieces[-1].append(part)
    return pieces


def _message_entries(message: Message) -> JsonObject:
    entries = dict(message.metadata or {})
    if isinstance(entries.get("additional_kwargs"), dict):
        lifted = entries.pop("additional_kwargs")
        entries = _merged(entries, lifted, "additional_kwargs")
    if message.finish_reason:
        entries["finish_reason"] = message.finish_reason.raw
    return entries


def _merged(entries: JsonObject, others: JsonObject, clash_key: str) -> JsonObject:
    """Both on one level. Those of `others` that would be overwritten go under `clash_key`."""
    clashing = {key: value for key, value in others.items() if entries.get(key, value) != value}
    return others | entries | ({clash_key: clashing} if clashing else {})


class _FlatMessage:
    """Sorts a run of parts into the fields of one ChatML message."""

    def __init__(self, message: Message, first_call_index: int) -> None:
        self._fields = with_optional({"role": message.role}, name=message.sender_name)
        self._passthrough: JsonObject = {}
        self._first_call_index = first_call_index
        self._content: list[JsonObject] = []

    def build(self, parts: Sequence[Part], message_entries: JsonObject) -> JsonObject:
        for part in parts:
            unshown = dict(part.metadata or {})
            if isinstance(part, Custom) and part.kind == "placeholder" and len(parts) == 1:
                self._add_placeholder(part.value)
            else:
                self._add(part, unshown)
            if unshown:
                self._pass_through("partMetadata", unshown)
        if self._content:
            only_text = len(self._content) == 1 and self._content[0]["type"] == "text"
            self._fields["content"] = self._content[0]["text"] if only_text else self._content
        if len(parts) == 1 and list(self._passthrough) == ["parts"] and not message_entries:
            self._fields["json"] = self._passthrough["parts"][0]
        elif self._passthrough or message_entries:
            self._fields["json"] = _merged(self._passthrough, message_entries, "providerMetadata")
        return self._fields

    def _add(self, part: Part, unshown: JsonObject) -> None:
        """Metadata that gets a field of its own is taken out of `unshown`."""
        match part:
            case Text():
                self._content.append({"type": "text", "text": part.text})
                if part.refusal:
                    self._passthrough["refusal"] = True
            case File():
                self._add_file(part, unshown)
            case Reasoning(kind="redacted" | "encrypted"):
                self._append("redacted_thinking", {"type": "redacted_thinking", "data": part.value})
            case Reasoning():
                text = part.value if part.kind == "text" else compact_json(part.value)
                self._append("thinking", with_optional({"type": "thinking", "content": text}, signature=part.signature))
            case ToolCall():
                index = self._first_call_index + len(self._fields.get("tool_calls", ()))
                call = {"id": part.id or "", "name": part.name, "arguments": arguments_json(part)}
                with_optional(call, type=part.tool_type, index=index, invalid=part.invalid or None)
                self._append("tool_calls", call)
            case ToolResult():
                self._fields["role"] = "tool"
                with_optional(self._fields, name=part.name, content=part.output, tool_call_id=part.id)
                if part.is_error:
                    self._passthrough["is_error"] = True
            case Data() | Custom():
                self._pass_through("parts", part.value)

    def _add_placeholder(self, block: Json) -> None:
        self._fields["type"] = "placeholder"
        if isinstance(block, dict) and isinstance(block.get("name"), str):
            self._fields["name"] = block["name"]

    def _add_file(self, file: File, unshown: JsonObject) -> None:
        url = _file_url(file, unshown)
        family = (file.media_type or "").partition("/")[0].lower()
        if family == "image":
            image = with_optional({"url": url}, detail=unshown.pop("detail", None))
            self._content.append({"type": "image_url", "image_url": image})
        elif family != "audio":
            described = with_optional({"url": url}, mediaType=file.media_type, filename=file.filename)
            self._content.append({"type": "file", "file": described})
        elif self._fields["role"] == "assistant" and "audio" not in self._fields:
            self._fields["audio"] = with_optional({"data": url}, transcript=unshown.pop("transcript", None))
        else:
            self._content.append({"type": "input_audio", "input_audio": {"data": url}})

    def _append(self, name: str, entry: JsonObject) -> None:
        self._fields.setdefault(name, []).append(entry)

    def _pass_through(self, name: str, value: Json) -> None:
        self._passthrough.setdefault(name, []).append(value)


def _file_url(file: File, unshown: JsonObject) -> str:
    if file.kind == "base64":
        known = file.media_type and not file.media_type.endswith("*")
        return f"data:{file.media_type if known else 'application/octet-stream'};base64,{file.content}"
    if file.kind == "reference" and "source" in unshown:
        return f"@@@langfuseMedia:type={file.media_type}|id={file.content}|source={unshown.pop('source')}@@@"
    return file.content
