"""A span, read. Every output is a function of this value, and nothing changes it or what it holds."""

from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from spanform.jsontext import Json, JsonObject
from spanform.model import CostSource, FinishReason, Message, Side, ToolDefinition, Usage
from spanform.otlp.span import Span

SIDES: Final[tuple[Side, Side]] = ("input", "output")
RETRIEVALS: Final = ("retriever", "reranker")  # they have a query and documents
MODEL_CALLS: Final = ("generation", "embedding", "reranker")  # the kinds of span that a provider bills
UNMASKED: Final = "unmasked copy"  # the rule in `Consumed` for what goes even if originals are kept

# Whose tokens a span's are: its own, those of the calls inside it, or those of another span for the same call.
# Those of an operation that runs no model are nobody's.
Verdict = Literal["counted", "rollup", "duplicate", "discounted", "unbilled"]


@dataclass(slots=True)
class Facts:
    operation: str | None = None
    provider: str | None = None
    request_model: str | None = None
    response_model: str | None = None
    response_id: str | None = None
    conversation_id: str | None = None
    user_id: str | None = None
    agent_name: str | None = None
    tool_name: str | None = None
    tool_call_id: str | None = None
    tool_description: str | None = None
    workflow_name: str | None = None
    error_type: str | None = None
    first_chunk_seconds: float | None = None  # after the span's start

    @property
    def model(self) -> str | None:
        return self.response_model or self.request_model


@dataclass(slots=True)
class Content:
    """The input or the output."""

    # A conversation; a tool's or a retrieval's value; or the application's own state, which stays where it is.
    form: Literal["messages", "value", "state"]
    place: str  # the name of the place that won
    raw: Json  # as it stood there
    raw_keys: list[str]  # the attributes that `raw` holds whole
    decoded: Json  # the same without its JSON encoding, unless it gave messages
    messages: list[Message] = field(default_factory=list)
    value: Json = None  # of an embedding's input, which stays where it is: the list of texts
    rest: JsonObject = field(default_factory=dict)  # the top-level fields beside the messages, such as `temperature`
    extra: JsonObject = field(default_factory=dict)  # those of all consumed copies that have no standard name
    instructions: tuple[list[Json], list[str]] | None = None  # a system prompt that lay apart, and its keys
    is_continued: bool = field(default=False, compare=False)  # it begins with the very messages of an earlier call


class Consumed(NamedTuple):
    """The attributes, and the positions of the events, that say nothing beyond the reading; each with its rule."""

    keys: dict[str, str]
    events: dict[int, str]


class CallSigns(NamedTuple):
    """What the span itself says about whose tokens it has."""

    is_wrapper: bool = False  # of the calls inside it
    duplicate_of: bytes = b""
    traces_the_client: bool = False  # a provider SDK's own span
    serves_the_call: bool = False  # a model server's or a gateway's span, which is a twin of its client's
    stream_key: str | None = None  # equal on the two spans of one streamed call
    earlier_verdict: Verdict | None = None  # on a span that spanform has written
    is_unbilled: bool = False  # it runs no model, as when tokens are only counted
    lacks_usage: bool = False  # a model call that succeeded and is billed, but whose counts were not recorded
    cost_source: CostSource = "emitter"  # of the cost that it states
    is_guess: bool = False  # a model call only by its shape, which an application's span around one may share


class GenAiSpan(NamedTuple):
    span: Span  # as it came
    is_genai: bool  # false if it only looked like one. Then only its content and tools have been read
    kind: str  # `generation`, `embedding`, `reranker`, `tool`, `retriever`, `agent`, `chain`, …, or just `span`
    source: str  # the emitter family
    facts: Facts
    parameters: JsonObject  # by attribute name
    input: Content | None
    output: Content | None
    tool_definitions: list[ToolDefinition]
    finish_reasons: list[FinishReason]
    usage: Usage | None
    stated_cost: float | None  # by the emitter, in US dollars
    signs: CallSigns
    supplied: JsonObject  # attributes that it had only in its events, or under names that the user mapped
    consumed: Consumed
    warnings: list[str]
    lacks_content: bool  # a model call that log records could still complete

    @property
    def is_model_call(self) -> bool:
        return self.kind in MODEL_CALLS

    @property
    def is_normalized(self) -> bool:
        return self.signs.earlier_verdict is not None

    def content(self, side: Side) -> Content | None:
        return self.input if side == "input" else self.output

    def messages(self, side: Side) -> list[Message]:
        content = self.input if side == "input" else self.output
        return content.messages if content else []
