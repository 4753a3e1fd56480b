"""What one instrumentation library tells the reader. Its functions return what they find, and leave the span alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spanform.dialects.core.fields import double
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.places import Copy, Place
from spanform.jsontext import Json, JsonObject
from spanform.model import Side

Fact = Literal[
    "operation",
    "provider",
    "model",  # where the emitter does not say whether it was asked for or answered
    "request_model",
    "response_model",
    "response_id",
    "api",  # which of a provider's APIs was called, such as `responses`
    "conversation_id",
    "user_id",
    "agent_name",
    "finish_reasons",
    "tool_name",
    "tool_call_id",
    "tool_description",
    "workflow_name",
    "first_chunk",  # seconds after the span's start
    "cost",  # as the emitter worked it out
    "billed_cost",  # as the provider or a gateway charged it
    "service_tier",  # that served the call
    "requested_tier",
    "endpoint",  # the URL or host that was called
    "port",
]
FactSource = str | Callable[[SpanContext], Json]  # a key, or a function
KindRule = Callable[[SpanContext], str | None]


class Supplied(NamedTuple):
    """Attributes that a span has only through its events, or under other names."""

    attributes: JsonObject
    from_keys: Sequence[str] = ()
    from_events: Sequence[int] = ()
    kept_events: Sequence[int] = ()  # they contradict the span, so they stay


@dataclass(slots=True)
class ToolValue:
    """A tool's own arguments or result, and what the framework's envelope held beside it."""

    value: Json
    call_id: str | None = None
    extra: JsonObject = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Emitter:
    name: str  # the value of `spanform.source`
    # It is consulted on a span that has one of these, or a key of one of its places. `*` ends a prefix.
    scopes: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    supply: Callable[[SpanContext], Supplied | None] | None = None
    # Content
    places: tuple[Place, ...] = ()
    repair: Callable[[SpanContext, Copy, Conversation], None] | None = None  # while the copy is being read
    unwrap_tool: Callable[[SpanContext, Side, Json], ToolValue | None] | None = None
    tool_carriers: tuple[FactSource, ...] = ()  # a key goes once it is read, and so do those of a `Copy`
    # Facts
    kinds: tuple[KindRule, ...] = ()
    facts: dict[Fact, Sequence[FactSource]] = field(default_factory=dict)
    provider_keys: tuple[str, ...] = ()  # they go once the provider is written
    framework_names: tuple[str, ...] = ()  # what it calls itself where a provider's name belongs
    parameters: Callable[[SpanContext], list[JsonObject]] | None = None
    # Tokens
    counts: Callable[[SpanContext], Counts | None] | None = None
    usage_keys: tuple[str, ...] = ()  # further copies of the counts. Each goes if it holds no other figure
    unit_keys: dict[str, str] = field(default_factory=dict)  # what else is billed: each key's unit in `genai-prices`
    billed_details: Callable[[SpanContext], list[Json]] | None = None  # as in a response, but not for its counts
    responses: Callable[[SpanContext], list[Json]] | None = None  # provider responses that are in no place
    mark_exclusive: Callable[[SpanContext, Counts], None] | None = None  # while the counts are being read
    is_wrapper: Callable[[SpanContext], bool] | None = None  # it repeats the tokens of the calls inside it
    agent_scopes: tuple[str, ...] = ()  # in which the model calls of an in-process agent always have spans of their own
    repeats_parent: Callable[[SpanContext], bool] | None = None
    traces_the_client: bool = False  # a provider SDK's own span, which yields to any other for the same call
    serves_the_call: Callable[[SpanContext], bool] | None = None  # a model server's or a gateway's span
    stream_key: Callable[[SpanContext], str | None] | None = None  # equal on the two spans of one streamed call
    # For the content policy and the log join, on any span. Keys are globs.
    other_content: tuple[str, ...] = ()  # keys that no place reads, but that may hold content
    kind_keys: tuple[str, ...] = ()  # they show that a span is this library's
    identifier_keys: tuple[str, ...] = ()  # ids, models and counts, which are never redacted
    name_keys: tuple[str, ...] = ()  # names that the application's author chose
    setting_keys: tuple[str, ...] = ()
    loggers: tuple[str, ...] = ()  # how its loggers' names begin. Their ordinary lines quote prompts
    logging_scopes: tuple[str, ...] = ()  # how the scopes begin that can put a span's content in log records


def kind_by(key: str, kinds: dict[str, str]) -> KindRule:
    return lambda context: kinds.get(context.text(key) or "")


def milliseconds_at(key: str) -> FactSource:
    return lambda context: None if (number := double(context.get(key))) is None else number / 1000


def time_of_event(*names: str) -> FactSource:
    """Seconds from the span's start to the first event with one of these names."""

    def seconds(context: SpanContext) -> float | None:
        for event in context.span.events:
            if event.name in names:
                return context.seconds_until(event.time)
        return None

    return seconds
