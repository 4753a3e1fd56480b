"""What one instrumentation library tells the extraction. Wherever a rank is given, the lower one is asked first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.jsontext import Json, JsonObject
from spanform.model import Side

Holds = Literal[
    "messages",  # what a model was asked or answered, by definition
    "instructions",  # a system prompt, apart from the messages
    "tool",  # a tool's arguments or result
    "value",  # any value of the application
    "opaque",  # the same, but it gives way to flattened messages unless it is a conversation itself
]
Fact = Literal[
    "provider",
    "model",  # where the emitter does not say whether it was asked for or answered
    "request_model",
    "response_model",
    "response_id",
    "conversation_id",
    "user_id",
    "agent_name",
    "finish_reasons",
    "tool_name",
    "tool_call_id",
    "cost",
]


@dataclass(slots=True, eq=False)
class Found:
    """One copy of a side, and where it lay. Those keys and events go once all that it says is written."""

    value: Json  # as it stood on the span
    keys: list[str]
    content: Json = None  # what the normalizer should read, if that is not just the decoded value
    events: list[int] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)  # keys that only describe it
    holds: Holds | None = None  # if not what its link holds
    is_part: bool = False  # `value` is only a piece of its key
    has_extras: bool = True  # false for an echo of a request or response, whose other fields are not news
    link: str = ""
    rank: float = 0
    emitter: str = ""


@dataclass(frozen=True, slots=True)
class Link:
    """A place where content may lie."""

    rank: float
    name: str
    holds: Holds
    input: tuple[str, ...] = ()  # keys in order of preference, or `prefix.*` for those that `find` reads
    output: tuple[str, ...] = ()
    find: Callable[[SpanContext, Side], list[Found]] | None = None  # if the keys cannot be taken as they are
    in_events: bool = False  # it reads only events and log records


@dataclass(slots=True)
class ToolValue:
    """A tool's own arguments or result, and what the framework's envelope held beside it."""

    value: Json
    call_id: str | None = None
    extra: JsonObject = field(default_factory=dict)


FactSource = str | Callable[[SpanContext], Json]  # a key, or a function
KindRule = Callable[[SpanContext], str | None]


@dataclass(frozen=True, slots=True)
class Emitter:
    name: str  # the value of `spanform.source`
    # It is consulted on a span that has one of these, or a key of one of its links. `*` ends a prefix.
    scopes: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    # Content
    prepare: Callable[[SpanContext], None] | None = None
    links: tuple[Link, ...] = ()
    other_content: tuple[str, ...] = ()  # keys that no link reads, but that a content policy must cover
    repair: Callable[[SpanContext, Found, Conversation], None] | None = None
    unwrap_tool: Callable[[SpanContext, Side, Json], ToolValue | None] | None = None
    tool_carriers: tuple[FactSource, ...] = ()  # a key goes once it is read
    # Facts
    kinds: tuple[tuple[float, KindRule], ...] = ()
    facts: dict[Fact, Sequence[FactSource]] = field(default_factory=dict)
    parameters: Callable[[SpanContext], list[JsonObject]] | None = None
    # Tokens
    counts: tuple[tuple[float, Callable[[SpanContext], Counts | None]], ...] = ()
    responses: Callable[[SpanContext], list[Json]] | None = None  # provider responses that are in no link
    mark_exclusive: Callable[[SpanContext, Counts], None] | None = None
    is_wrapper: Callable[[SpanContext], bool] | None = None  # it repeats the tokens of the calls inside it
    repeats_parent: Callable[[SpanContext], bool] | None = None
    traces_the_client: bool = False  # a provider SDK's own span, which yields to any other for the same call
    stream_key: Callable[[SpanContext], str | None] | None = None  # equal on the two spans of one streamed call


def kind_by(key: str, kinds: dict[str, str]) -> KindRule:
    return lambda context: kinds.get(context.text(key) or "")


def found_at(context: SpanContext, keys: Sequence[str]) -> list[Found]:
    return [Found(value, [key]) for key in keys if (value := context.get(key)) is not None]


def messages_at(context: SpanContext, key: str, side: Side) -> list[Found]:
    """The value of a key that must hold JSON messages. One that a length limit cut counts as absent, and stays."""
    value = context.get(key)
    if value is None:
        return []
    content = context.json(key)
    if is_cut_short(value, content):
        context.warn(f"{side}.truncated_json")
        return []
    return [Found(value, [key], content)]


def is_cut_short(value: Json, decoded: Json) -> bool:
    return decoded is value and isinstance(value, str) and value.lstrip().startswith(("[", "{"))
