"""ChatML messages as the turns that both views draw, with each tool result beside its call."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from spanform.jsontext import Json, JsonObject, decode
from spanform.write.records.chatml_messages import is_json_only

_BASE64_URI: Final = re.compile(r"data:([\w.+-]+/[\w.+*-]+)(?:;[\w.=-]+)*;base64,")


class Inline(NamedTuple):
    media_type: str
    base64: str

    @property
    def size(self) -> int:
        return len(self.base64.rstrip("=")) * 3 // 4


class Media(NamedTuple):
    kind: Literal["image", "audio", "file"]
    url: str  # or a data URI, or an id
    label: str = ""

    @property
    def inline(self) -> Inline | None:
        found = _BASE64_URI.match(self.url)
        return Inline(found[1], self.url[found.end() :]) if found else None


class Structured(NamedTuple):
    value: Json


Piece = str | Media | Structured


@dataclass(slots=True)
class Call:
    id: str
    name: str
    arguments: Json
    number: int | None = None
    invalid: bool = False
    result: "Turn | None" = None
    result_span: str | None = None  # the id of the span that has the result, if it is another


@dataclass(slots=True)
class Turn:
    role: str
    title: str
    is_output: bool = False
    look: Literal["message", "placeholder", "json"] = "message"
    thinking: list[str] = field(default_factory=list)
    redacted_blocks: int = 0
    content: list[Piece] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    passthrough: Json = None
    is_error: bool = False

    @property
    def remarks(self) -> list[str]:
        """What a reader should not have to look up in the passthrough."""
        flags = self.passthrough if self.look == "message" and isinstance(self.passthrough, dict) else {}
        reason = flags.get("finish_reason")
        known = isinstance(reason, str) and reason != "unknown"
        return ["refusal"] * (flags.get("refusal") is True) + [str(reason)] * known

    @property
    def has_more(self) -> bool:
        """Whether the passthrough says anything that is not on show already."""
        fields = self.passthrough if isinstance(self.passthrough, dict) else {}
        return self.look == "message" and bool(fields.keys() - {"finish_reason", "refusal", "is_error"})


def read_turns(chat: JsonObject) -> list[Turn]:
    """A result whose call is not in the conversation stays a turn of its own."""
    turns = []
    unanswered = _Unanswered()
    for position, message in enumerate(chat["allMessages"]):
        numbers = iter(chat["messageToToolCallNumbers"].get(str(position), ()))
        turn = _turn(message, numbers, is_output=position >= chat["inputMessageCount"])
        if turn.role == "tool" and (call := unanswered.take(message.get("tool_call_id"), message.get("name"))):
            call.result = turn
        elif message.keys() - {"role", "tools"}:
            turns.append(turn)
            unanswered.add(turn.calls)
    return turns


def pieces(content: Json) -> list[Piece]:
    if isinstance(content, str):
        decoded = decode(content)
        return [Structured(decoded) if isinstance(decoded, dict | list) else content]
    items = [_content_item(item) for item in content] if isinstance(content, list) else []
    known = [item for item in items if item is not None]
    return known if known and len(known) == len(items) else [Structured(content)]


def _content_item(item: Json) -> Piece | None:
    """A tool's result can be any list, so only the exact shapes count."""
    match item if isinstance(item, dict) and len(item) == 2 else None:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            return Media("image", url)
        case {"type": "input_audio", "input_audio": {"data": str(url)}}:
            return Media("audio", url)
        case {"type": "file", "file": {"url": str(url), **described}}:
            return Media("file", url, str(described.get("filename", "")))
    return None


def _turn(message: JsonObject, numbers: Iterator[int], *, is_output: bool) -> Turn:
    role, passthrough = message["role"], message.get("json")
    turn = Turn(role, message.get("name") or role, is_output, passthrough=passthrough)
    turn.is_error = role == "tool" and isinstance(passthrough, dict) and passthrough.get("is_error") is True
    if message.get("type") == "placeholder":
        turn.look, turn.title, turn.content = "placeholder", "Placeholder", [message.get("name", "Unnamed placeholder")]
    elif is_json_only(message):
        turn.look, turn.content = "json", [Structured(passthrough)]
    elif "content" in message:
        turn.content = pieces(message["content"])
    if audio := message.get("audio"):
        turn.content.append(Media("audio", audio["data"]))
        turn.content += pieces(audio["transcript"]) if "transcript" in audio else []
    turn.thinking = [block["content"] for block in message.get("thinking", ())]
    turn.redacted_blocks = len(message.get("redacted_thinking", ()))
    for call in message.get("tool_calls", ()):
        invalid = call.get("invalid", False)
        number = None if invalid else next(numbers, None)
        turn.calls.append(Call(call["id"], call["name"], decode(call["arguments"]), number, invalid))
    return turn


class _Unanswered:
    """Calls that wait for a result. Some providers give no ids, and some servers repeat them in every turn."""

    def __init__(self) -> None:
        self._by_id: dict[str, deque[Call]] = {}
        self._by_name: dict[str, deque[Call]] = {}

    def add(self, calls: list[Call]) -> None:
        by_id, by_name = defaultdict[str, deque[Call]](deque), defaultdict[str, deque[Call]](deque)
        for call in calls:
            by_id[call.id].append(call)
            by_name[call.name].append(call)
        self._by_id |= by_id
        self._by_name |= by_name

    def take(self, call_id: str | None, name: str | None) -> Call | None:
        waiting = self._by_id.get(call_id) if call_id else None
        if waiting is None:
            waiting = self._by_name.get(name or "", deque())
        while waiting:
            if waiting[0].result is not None:
                waiting.popleft()
            elif call_id and waiting[0].id not in ("", call_id):
                break
            else:
                return waiting.popleft()
        return None
