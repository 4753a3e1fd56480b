"""A conversation in the form of OpenAI's chat fine-tuning and evaluation files."""

from collections.abc import Iterator, Sequence
from typing import Final

from spanform.jsontext import JsonObject, to_text
from spanform.model import Data, File, Message, Part, Text, ToolCall, ToolDefinition, ToolResult, with_optional

_AUDIO_FORMATS: Final = {"mpeg": "mp3", "x-wav": "wav", "wave": "wav"}


def to_openai_chats(messages: Sequence[Message]) -> Iterator[list[JsonObject]]:
    """The input with each choice of answer. Nothing, if a question, an answer or a result's call is missing."""
    asked = [message for message in messages if message.source == "input"]
    answered = [message for message in messages if message.source == "output"]
    are_choices = all(message.role == "assistant" for message in answered)
    for answer in [[choice] for choice in answered] if are_choices else [answered]:
        if answer[-1].finish_reason and answer[-1].finish_reason.type == "error":
            continue
        chat = _Chat()
        chat.add(asked)
        question = len(chat.messages)
        chat.add(answer)
        if 0 < question < len(chat.messages) and chat.messages[-1]["role"] == "assistant" and chat.is_whole:
            yield chat.messages


def to_openai_tools(definitions: Sequence[ToolDefinition]) -> list[JsonObject]:
    """The functions. A provider's built-in tools have no place in this form."""
    return [
        {
            "type": "function",
            "function": with_optional({"name": tool.name}, description=tool.description, parameters=tool.input_schema),
        }
        for tool in definitions
        if tool.type == "function" or tool.input_schema is not None or (tool.type is None and tool.description)
    ]


class _Chat:
    def __init__(self) -> None:
        self.messages: list[JsonObject] = []
        self.is_whole = True
        self._first_open = 0  # the input's last message is never joined to the answer
        self._calls = 0
        self._unanswered: dict[str, str] = {}  # the tool's name by call id

    def add(self, messages: Sequence[Message]) -> None:
        self._first_open = len(self.messages)
        for message in messages:
            run: list[Part] = []
            for part in message.parts:
                if not isinstance(part, ToolResult):
                    run.append(part)
                elif not part.provider_executed:
                    self._add_run(message, run)
                    self._add_result(part.id, part.name, to_text(part.output))
                    run = []
            self._add_run(message, run)

    def _add_run(self, message: Message, parts: list[Part]) -> None:
        blocks = [block for part in parts if (block := _block(part, message.role == "user"))]
        text = "\n".join(block.get("text", "") for block in blocks)
        calls = [self._call(part) for part in parts if isinstance(part, ToolCall) and not part.provider_executed]
        if blocks and message.role == "tool":
            self._add_result(None, message.sender_name, text)
        elif calls and len(self.messages) > self._first_open and self.messages[-1]["role"] == "assistant":
            turn = self.messages[-1]  # some APIs have an item for each call of one turn
            with_optional(turn, content="\n".join(filter(None, (turn.get("content"), text))) or None)
            turn.setdefault("tool_calls", []).extend(calls)
        elif blocks or calls:
            content = text if all(block["type"] == "text" for block in blocks) else blocks
            role = "assistant" if calls else message.role
            self.messages.append(with_optional({"role": role}, content=content or None, tool_calls=calls or None))

    def _call(self, call: ToolCall) -> JsonObject:
        """The form needs ids, which some providers do not give."""
        self._calls += 1
        id = call.id or f"call_{self._calls}"
        self._unanswered[id] = call.name
        arguments = "{}" if call.input is None else to_text(call.input)
        return {"id": id, "type": "function", "function": {"name": call.name, "arguments": arguments}}

    def _add_result(self, id: str | None, name: str | None, content: str) -> None:
        if id is None or id not in self._unanswered:
            id = next((known for known, tool in self._unanswered.items() if name in (None, tool)), "")
        self.is_whole &= self._unanswered.pop(id, None) is not None
        self.messages.append({"role": "tool", "tool_call_id": id, "content": content})


def _block(part: Part, takes_media: bool) -> JsonObject | None:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if isinstance(part, Data):
        return {"type": "text", "text": to_text(part.value)}
    return _media(part) if isinstance(part, File) and takes_media else None


def _media(file: File) -> JsonObject:
    family, _, subtype = (file.media_type or "").lower().partition("/")
    if file.kind == "reference":
        return {"type": "file", "file": {"file_id": file.content}}
    if file.kind == "base64" and family == "audio":
        audio = {"data": file.content, "format": _AUDIO_FORMATS.get(subtype, subtype)}
        return {"type": "input_audio", "input_audio": audio}
    url = f"data:{file.media_type or ''};base64,{file.content}" if file.kind == "base64" else file.content
    if family == "image":
        image = with_optional({"url": url}, detail=(file.metadata or {}).get("detail"))
        return {"type": "image_url", "image_url": image}
    return {"type": "file", "file": with_optional({"file_data": url}, filename=file.filename)}
