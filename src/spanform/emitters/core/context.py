"""What the emitters read a span through."""

from spanform.emitters.core.keys import Keys
from spanform.jsontext import Json, JsonObject, NestedTooDeeplyError, decode, loads, may_be_encoded, to_text
from spanform.otlp.span import Span


class SpanContext:
    """A span's attributes, each decoded at most once. The span itself is never changed."""

    def __init__(self, span: Span, attributes: JsonObject, keys: Keys) -> None:
        self.span = span
        self.scope = span.scope.name
        self.attributes = attributes  # the span's, and those that were supplied
        self.keys = keys
        self.kind = "span"  # known before any place is searched
        self.too_deep = False  # some JSON text has more levels than the parser follows
        self._decoded: JsonObject = {}

    def get(self, key: str) -> Json:
        """The value if it is present: 0 and false are, the empty string is not."""
        value = self.attributes.get(key)
        return None if value == "" else value

    def decode(self, value: Json) -> Json:
        if not may_be_encoded(value):
            return value
        try:
            return loads(value)
        except ValueError as error:
            self.too_deep |= isinstance(error, NestedTooDeeplyError)
            return value

    def json(self, key: str) -> Json:
        value = self.attributes.get(key)
        if not isinstance(value, str):
            return value
        if key not in self._decoded:
            self._decoded[key] = self.decode(value or None)
        return self._decoded[key]

    def object(self, key: str) -> JsonObject:
        value = self.json(key) if key in self.attributes else None
        return value if isinstance(value, dict) else {}

    def text(self, key: str) -> str | None:
        """A name or an id. MLflow and Langfuse encode even those as JSON."""
        value = self.attributes.get(key)
        if isinstance(value, str):
            return (decode(value) if value[:1] == '"' else value) or None
        return None if value is None else to_text(value)

    def seconds_until(self, time: int) -> float | None:
        """From the span's start, if the time lies within the span."""
        span = self.span
        return (time - span.start) / 1e9 if 0 < span.start <= time <= span.end else None

    def fields_under(self, prefix: str) -> JsonObject:
        return {key[len(prefix) :]: self.attributes[key] for key in self.keys.under(prefix)}
