"""Where on a span content may lie, and the copies of it that are found there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from spanform.emitters.core.context import SpanContext
from spanform.jsontext import Json
from spanform.model import Side

ContentKind = Literal[
    "messages",  # what a model was asked or answered, by definition
    "instructions",  # a system prompt, apart from the messages
    "tool",  # a tool's arguments or result
    "value",  # any value of the application
    "opaque",  # the same, but it gives way to a list of messages unless it is a conversation itself
]


@dataclass(slots=True, eq=False)
class Copy:
    """One copy of the input or output, and where it lay. Those keys and events go once all that it says is written."""

    value: Json  # as it stood on the span
    keys: list[str]
    content: Json = None  # what the dialects should read, if that is not just the decoded value
    events: list[int] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)  # keys that only describe it
    kind: ContentKind | None = None  # if not that of its place
    is_part: bool = False  # `value` is only a piece of its key
    is_echo: bool = False  # of a request or response, whose other fields are not news
    is_cut: bool = False  # a length limit cut its JSON, so it counts as absent and stays
    keeps_events: bool = False  # they hold something else too
    # The reader fills these in.
    place: str = ""
    emitter: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    name: str
    kind: ContentKind
    input: tuple[str, ...] = ()  # keys in order of preference, or `prefix.*` for those that `find` reads
    output: tuple[str, ...] = ()
    find: Callable[[SpanContext, Side], list[Copy]] | None = None  # if the keys cannot be taken as they are
    in_events: bool = False  # it reads only events and log records


def copies_at(context: SpanContext, keys: Sequence[str]) -> list[Copy]:
    return [Copy(value, [key]) for key in keys if (value := context.get(key)) is not None]


def messages_at(context: SpanContext, key: str) -> list[Copy]:
    """The value of a key that must hold JSON messages."""
    value = context.get(key)
    if value is None:
        return []
    content = context.json(key)
    return [Copy(value, [key], content, is_cut=is_cut_short(value, content))]


def is_cut_short(value: Json, decoded: Json) -> bool:
    return decoded is value and isinstance(value, str) and value.lstrip().startswith(("[", "{"))
