"""The parts of a message as the views show them, from the standard form in which they are forwarded."""

import re
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from spanform.jsontext import Json, JsonObject
from spanform.view import exact

_BASE64_URI: Final = re.compile(r"data:([\w.+-]+/[\w.+*-]+)(?:;[\w.=-]+)*;base64,")


class Inline(NamedTuple):
    media_type: str
    base64: str

    @property
    def size(self) -> int:
        return len(self.base64.rstrip("=")) * 3 // 4


class Media(NamedTuple):
    kind: str  # image, audio, video or file
    url: str  # or a data URI, or an id
    label: str = ""
    transcript: str = ""

    @property
    def inline(self) -> Inline | None:
        found = _BASE64_URI.match(self.url)
        return Inline(found[1], self.url[found.end() :]) if found else None


class Structured(NamedTuple):
    value: Json
    label: str = ""


class Aside(NamedTuple):
    """Text that is not said to the user: reasoning, or the summary that replaces a long history."""

    title: str
    text: str | None  # None if the provider withheld it


Piece = str | Media | Structured


@dataclass(slots=True)
class CallResult:
    value: Json
    call_id: str = ""
    name: str = ""
    is_error: bool = False
    fields: JsonObject = field(default_factory=dict)  # all else that came with it

    @property
    def pieces(self) -> list[Piece]:
        return pieces(self.value)


class FailedRun(NamedTuple):
    span_id: str
    message: str


@dataclass(slots=True, eq=False)
class CallPart:
    id: str
    name: str
    arguments: Json
    by_provider: bool = False
    invalid: bool = False
    number: int | None = None
    round: int = 0  # the same for calls that were asked for together
    result: CallResult | None = None
    sent_in: str = ""  # the id of the later span whose request has the result
    run_in: str = ""  # the id of the tool span
    failed_runs: list[FailedRun] = field(default_factory=list)

    def whole(self) -> JsonObject:
        fields = {"id": self.id or None, "name": self.name, "arguments": self.arguments}
        return fields | ({"error" if self.result.is_error else "result": self.result.value} if self.result else {})


ShownPart = Piece | Aside | CallPart | CallResult


def read_part(part: Json) -> tuple[ShownPart, JsonObject]:
    """The part, and those of its fields that it does not show."""
    rest: JsonObject = dict(part) if isinstance(part, dict) else {}
    match kind := _word(rest, "type"):
        case "text" if isinstance(rest.get("content"), str):
            return rest.pop("content"), rest
        case "reasoning" | "compaction":
            said = rest.pop("content", None) or rest.pop("value", None)
            return Aside(kind.capitalize(), exact.as_text(said) if said else None), rest
        case "tool_call" | "server_tool_call":
            arguments = _unwrapped(rest.pop(kind), "input") if kind in rest else rest.pop("arguments", {})
            call = CallPart(_word(rest, "id"), _word(rest, "name"), arguments)
            call.by_provider = rest.pop("provider_executed", kind == "server_tool_call") is True
            call.invalid = rest.pop("invalid", None) is True
            return call, rest
        case "tool_call_response" | "server_tool_call_response":
            value = _unwrapped(rest.pop(kind), "content") if kind in rest else rest.pop("response", None)
            return CallResult(value, _word(rest, "id"), _word(rest, "name"), rest.pop("is_error", 0) is True, rest), {}
        case "blob" | "uri" | "file" if media := _media(rest):
            return media, rest
        case "data" | "custom" if "value" in rest:
            return Structured(rest.pop("value"), _word(rest, "kind") or _word(rest, "name")), rest
    return Structured(part), {}


def pieces(value: Json) -> list[Piece]:
    """A tool's result or a span's raw value. JSON text that has a layout of its own, such as a file, stays text."""
    if isinstance(value, str) and "\n" not in value:
        value = exact.parse(value)
    if isinstance(value, str):
        return [value]
    items = [_content_item(item) for item in value] if isinstance(value, list) else []
    known = [item for item in items if item is not None]
    return known if known and len(known) == len(items) else [Structured(value)]


def _content_item(item: Json) -> Piece | None:
    """A tool's result can be any list, so only the exact shapes count."""
    match item:
        case {"type": "text", "text": str(text)} | {"type": "text", "content": str(text)} if len(item) == 2:
            return text
        case {"type": "image_url", "image_url": {"url": str(url)}} if len(item) == 2:
            return Media("image", url)
        case {"type": "image", "source": {"media_type": str(media_type), "data": str(data)}} if len(item) == 2:
            return Media("image", f"data:{media_type};base64,{data}")
        case {"type": "image" | "audio" as kind, "mimeType": str(media_type), "data": str(data)} if len(item) == 3:
            return Media(kind, f"data:{media_type};base64,{data}")
        case {"type": "blob" | "uri" | "file", "modality": _, **rest} if len(rest) <= 2:
            return _media(dict(item))
    return None


def _unwrapped(details: Json, name: str) -> Json:
    """The conventions want an object with a `type` for a tool that the provider ran, which only repeats its name."""
    return details[name] if isinstance(details, dict) and details.keys() == {"type", name} else details


def _media(fields: JsonObject) -> Media | None:
    """Takes what it shows out of the fields."""
    modality, media_type = _word(fields, "modality"), _word(fields, "mime_type") or "application/octet-stream"
    data = _word(fields, "content")
    url = f"data:{media_type};base64,{data}" if data else _word(fields, "uri") or _word(fields, "file_id")
    metadata = fields.get("provider_metadata")
    transcript = _word(dict(metadata), "transcript") if isinstance(metadata, dict) else ""
    kind = modality if modality in ("image", "audio", "video") else "file"
    return Media(kind, url, _word(fields, "filename"), transcript) if url else None


def _word(fields: JsonObject, name: str) -> str:
    value = fields.pop(name, None)
    return "" if value is None else exact.as_text(value)
