"""One model call, however many spans recorded it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from spanform.jsontext import JsonObject
from spanform.model import Message, ToolDefinition, Usage

if TYPE_CHECKING:
    from spanform.ledger.spend import Spend


@dataclass(slots=True)
class ModelCall:
    """None means that no span says."""

    trace_id: str
    span_id: str  # of the span that has the tokens
    parent_span_id: str | None
    response_id: str | None
    start_time: datetime  # in UTC
    latency_ms: float | None
    first_chunk_ms: float | None
    service: str | None
    provider: str | None
    model: str | None  # the one that answered, else the one that was asked for
    request_model: str | None
    operation: str | None
    status: Literal["ok", "error"]
    error_type: str | None
    finish_reason: str | None
    usage: Usage | None
    cost_usd: float | None
    price_rule: str | None  # the configured price that gave the cost
    user: str | None
    session: str | None
    dimensions: dict[str, str | None]
    spend: "Spend" = field(repr=False)  # what it adds to a total
    messages: list[Message] = field(default_factory=list, repr=False)
    tool_definitions: list[ToolDefinition] = field(default_factory=list, repr=False)

    def to_dict(self) -> JsonObject:
        """Flat, without the conversation, and with the same keys for every call."""
        usage = self.usage
        fields = {
            "trace_id": self.trace_id,
            "span_id": self.span_id,
            "parent_span_id": self.parent_span_id,
            "response_id": self.response_id,
            "start_time": self.start_time.isoformat(timespec="microseconds").replace("+00:00", "Z"),
            "service": self.service,
            "provider": self.provider,
            "model": self.model,
            "request_model": self.request_model,
            "operation": self.operation,
            "status": self.status,
            "error_type": self.error_type,
            "finish_reason": self.finish_reason,
            "input_tokens": usage and usage.input_tokens,
            "cache_read_tokens": usage and usage.cache_read_tokens,
            "cache_write_tokens": usage and usage.cache_write_tokens,
            "output_tokens": usage and usage.output_tokens,
            "reasoning_tokens": usage and usage.reasoning_tokens,
            "cost_usd": self.cost_usd,
            "latency_ms": self.latency_ms,
            "first_chunk_ms": self.first_chunk_ms,
            "user": self.user,
            "session": self.session,
        }
        return fields | {f"dimension.{name}" if name in fields else name: v for name, v in self.dimensions.items()}
