"""A span as plain values, free of any wire format."""

from dataclasses import dataclass, field
from typing import Final

from spanform.jsontext import JsonObject

KIND_SERVER: Final = 2
KIND_CLIENT: Final = 3


@dataclass(slots=True)
class Scope:
    """An instrumentation scope, with the resource that it reported under."""

    name: str = ""
    version: str = ""
    attributes: JsonObject = field(default_factory=dict)
    resource: JsonObject = field(default_factory=dict)

    @property
    def service(self) -> str:
        return str(self.resource.get("service.name", ""))


@dataclass(slots=True)
class SpanEvent:
    name: str
    attributes: JsonObject
    position: int | None = None  # among the span's events; None for one that came as a log record
    time: int = 0  # nanoseconds since the epoch


@dataclass(slots=True)
class Span:
    name: str
    attributes: JsonObject
    scope: Scope
    events: list[SpanEvent] = field(default_factory=list)
    logs: list[SpanEvent] = field(default_factory=list)
    expects_logs: bool = False  # it has some, or its sender puts content in them
    trace_id: bytes = b""
    span_id: bytes = b""
    parent_id: bytes = b""
    kind: int = 0
    start: int = 0  # nanoseconds since the epoch
    end: int = 0
    failed: bool = False
    status_message: str = ""  # of a span that failed
    dropped_attributes: int = 0  # by its SDK
