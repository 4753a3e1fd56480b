"""The normalized result: messages, their seven kinds of part, tool definitions and token usage."""

from dataclasses import dataclass, field, replace
from typing import Final, Literal, NamedTuple

from spanform.jsontext import Json, JsonObject

Role = Literal["system", "user", "assistant", "tool"]
Side = Literal["input", "output"]
FinishType = Literal["stop", "length", "tool-calls", "content-filter", "error", "other", "unknown"]
ReasoningKind = Literal["text", "redacted", "encrypted", "data"]
FileKind = Literal["url", "base64", "reference"]
# A provider or gateway billed it; the instrumentation worked it out; or spanform did, from your prices or the list.
CostSource = Literal["provider", "emitter", "configured", "list"]

# As the GenAI conventions spell them.
FINISH_WORDS: Final[dict[FinishType, str]] = {
    "stop": "stop",
    "length": "length",
    "tool-calls": "tool_call",
    "content-filter": "content_filter",
    "error": "error",
    "other": "other",
    "unknown": "unknown",
}
_REASONING_FIELD: Final = {"text": "text", "redacted": "data", "encrypted": "data", "data": "value"}
_FILE_FIELD: Final = {"url": "url", "base64": "data", "reference": "id"}


def with_optional(required: JsonObject, **optional: Json) -> JsonObject:
    """Add the optional fields that have a value."""
    for name, value in optional.items():
        if value is not None:
            required[name] = value
    return required


@dataclass(slots=True)
class Text:
    text: str
    refusal: bool = False
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        fields = {"type": "text", "text": self.text}
        return with_optional(fields, refusal=self.refusal or None, providerMetadata=self.metadata)


@dataclass(slots=True)
class Reasoning:
    kind: ReasoningKind
    value: Json  # the text, the opaque payload or the structured value
    signature: str | None = None
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        content = with_optional({"kind": self.kind, _REASONING_FIELD[self.kind]: self.value}, signature=self.signature)
        return with_optional({"type": "reasoning", "content": content}, providerMetadata=self.metadata)


@dataclass(slots=True)
class ToolCall:
    id: str | None
    name: str
    input: Json
    tool_type: str | None = None
    provider_executed: bool | None = None
    invalid: bool = False
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        return with_optional(
            {"type": "tool-call", "toolCallId": self.id, "toolName": self.name, "input": self.input},
            toolType=self.tool_type,
            providerExecuted=self.provider_executed,
            invalid=self.invalid or None,
            providerMetadata=self.metadata,
        )


@dataclass(slots=True)
class ToolResult:
    id: str | None
    output: Json
    name: str | None = None
    is_error: bool | None = None
    metadata: JsonObject | None = None
    provider_executed: bool = False  # then it is part of the model's answer. Not in the JSON form

    def to_dict(self) -> JsonObject:
        fields = {"type": "tool-result", "toolCallId": self.id, "output": self.output}
        return with_optional(fields, toolName=self.name, isError=self.is_error, providerMetadata=self.metadata)


@dataclass(slots=True)
class File:
    kind: FileKind
    content: str  # the URL, the base64 payload or the id
    media_type: str | None = None
    filename: str | None = None
    reasoning: bool = False
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        return with_optional(
            {"type": "file", "content": {"kind": self.kind, _FILE_FIELD[self.kind]: self.content}},
            mediaType=self.media_type,
            filename=self.filename,
            reasoning=self.reasoning or None,
            providerMetadata=self.metadata,
        )


@dataclass(slots=True)
class Data:
    """A structured value with no type of its own."""

    value: Json
    name: str | None = None
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        return with_optional({"type": "data", "value": self.value}, name=self.name, providerMetadata=self.metadata)


@dataclass(slots=True)
class Custom:
    """A typed block that has no mapping, kept whole."""

    kind: str
    value: Json
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        return with_optional({"type": "custom", "kind": self.kind, "value": self.value}, providerMetadata=self.metadata)


Part = Text | Reasoning | ToolCall | ToolResult | File | Data | Custom


@dataclass(slots=True)
class FinishReason:
    type: FinishType
    raw: Json

    @property
    def word(self) -> str:
        """As the GenAI conventions spell it."""
        return "compaction" if self.raw == "compaction" else FINISH_WORDS[self.type]

    def to_dict(self) -> JsonObject:
        return {"type": self.type, "raw": self.raw}


@dataclass(slots=True)
class Message:
    role: Role
    parts: list[Part]  # none only in a span's answer that was cut off, or filtered, before it began
    source: Side
    id: str | None = None
    sender_name: str | None = None
    finish_reason: FinishReason | None = None
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        return with_optional(
            {"role": self.role, "parts": [part.to_dict() for part in self.parts], "source": self.source},
            id=self.id,
            senderName=self.sender_name,
            finishReason=self.finish_reason.to_dict() if self.finish_reason else None,
            providerMetadata=self.metadata,
        )


@dataclass(slots=True)
class ToolDefinition:
    name: str
    description: str | None = None
    input_schema: Json = None
    type: str | None = None
    metadata: JsonObject | None = None

    def to_dict(self) -> JsonObject:
        return with_optional(
            {"name": self.name},
            description=self.description,
            inputSchema=self.input_schema,
            type=self.type,
            providerMetadata=self.metadata,
        )


@dataclass(slots=True)
class NormalizedIO:
    """One span's conversation: all input messages, then all output messages."""

    messages: list[Message]
    tool_definitions: list[ToolDefinition]
    span: JsonObject  # the raw `input`, `output` and `metadata`
    # The input's top-level fields beside the conversation, such as `temperature`. Not part of the JSON form.
    additional_input: JsonObject = field(default_factory=dict)

    def to_dict(self) -> JsonObject:
        return {
            "messages": [message.to_dict() for message in self.messages],
            "toolDefinitions": [definition.to_dict() for definition in self.tool_definitions],
            "span": self.span,
        }


SELF_HOSTED: Final = "self-hosted"


class Billing(NamedTuple):
    """What a call's price depends on besides its model and its five counts. It holds no content."""

    units: dict[str, float]  # under the names of `genai-prices`, such as `input_audio_tokens` or `web_searches`
    service_tier: str | None = None  # `flex`, `priority`, `batch`, …
    speed: str | None = None
    seller: str | None = None  # who answers at the call's address, if not its provider: `groq`, SELF_HOSTED
    requested_model: str | None = None  # if not the one that answered
    cost: float | None = None  # what the provider or a gateway says that it billed, in US dollars

    def filled_from(self, other: "Billing") -> "Billing":
        return Billing(
            other.units | self.units,
            self.service_tier or other.service_tier,
            self.speed or other.speed,
            self.seller or other.seller,
            self.requested_model or other.requested_model,
            other.cost if self.cost is None else self.cost,
        )


NO_BILLING: Final = Billing({})


@dataclass(slots=True)
class Usage:
    """Token counts. The two totals already include the three break-outs; None means not reported."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    provider: str | None = None
    model: str | None = None
    operation: str | None = None
    source: str = "span"
    billing: Billing | None = field(default=None, compare=False, repr=False)  # not part of the JSON form

    @property
    def has_tokens(self) -> bool:
        """False for a call that is sold by the second, the page or the character."""
        return bool(self.input_tokens or self.output_tokens) or self.billing is None or not self.billing.units

    @property
    def is_empty(self) -> bool:
        """Some emitters write zeros where the provider sent no counts."""
        return not (self.input_tokens or self.output_tokens) and self.has_tokens

    def with_billing_of(self, twin: "Usage") -> "Usage":
        """With whatever only another record of the same call knows about its price."""
        if twin.billing is None:
            return self
        return replace(self, billing=(self.billing or NO_BILLING).filled_from(twin.billing))

    def to_dict(self) -> JsonObject:
        return with_optional(
            {},
            provider=self.provider,
            model=self.model,
            inputTokens=self.input_tokens,
            outputTokens=self.output_tokens,
            cacheReadTokens=self.cache_read_tokens,
            cacheWriteTokens=self.cache_write_tokens,
            reasoningTokens=self.reasoning_tokens,
            operation=self.operation,
            source=self.source,
        )
