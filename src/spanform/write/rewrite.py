"""What a span gains and loses."""

from dataclasses import dataclass, field

from spanform import names
from spanform.genai_span import GenAiSpan
from spanform.jsontext import Json, JsonObject, dumps


@dataclass(slots=True)
class Rewrite:
    """Besides, a span loses what its reading consumed, unless an exporter keeps originals."""

    reading: GenAiSpan
    written: JsonObject = field(default_factory=dict)  # JSON text is held as UTF-8
    removed: set[str] = field(default_factory=set)  # even for an exporter that keeps originals
    warnings: list[str] = field(default_factory=list)  # the writer's own

    def original(self, key: str) -> Json:
        reading = self.reading
        return reading.supplied[key] if key in reading.supplied else reading.span.attributes.get(key)

    def write(self, key: str, value: Json) -> None:
        """Write a key that may already hold something else, which must not be lost."""
        if key not in self.reading.consumed.keys and key not in self.removed:
            known = self.original(key)
            if known not in (None, "", value):
                self.written[names.ORIGINAL + key] = as_attribute(known)
                self.warn("attribute.moved")
        self.written[key] = value

    def remove(self, key: str) -> None:
        self.written.pop(key, None)
        self.removed.add(key)

    def warn(self, code: str) -> None:
        if code not in self.warnings:
            self.warnings.append(code)


def as_attribute(value: Json) -> Json:
    return dumps(value) if value is None or isinstance(value, (dict, list)) else value
