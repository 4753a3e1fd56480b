"""What a span gains and loses."""

from dataclasses import dataclass, field

from spanform import names
from spanform.genai_span import GenAiSpan
from spanform.jsontext import Json, JsonObject, dumps
from spanform.otlp.encoding import encode_attribute
from spanform.otlp.wire import Selected, SpanEdit
from spanform.settings import matches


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


class EncodedRewrite:
    """A rewrite, ready for the wire. An attribute that is right as it stands keeps its bytes."""

    def __init__(self, selected: Selected, rewrite: Rewrite) -> None:
        self._selected = selected
        self._reading = rewrite.reading
        self._replaced = set(rewrite.removed)
        self._unchanged: list[str] = []
        self._added: list[bytes] = []
        original = rewrite.reading.span.attributes
        for key, value in rewrite.written.items():
            known = original.get(key)
            if type(known) is type(value) and known == value:
                self._unchanged.append(key)
            else:
                self._replaced.add(key)
                self._added.append(encode_attribute(key, value))

    def edit(self, keep: tuple[str, ...]) -> SpanEdit:
        """`keep` has globs of the attributes and events that stay although they were consumed."""
        keys, events = self._reading.consumed
        if keep:
            named = self._reading.span.events
            keys = {key: rule for key, rule in keys.items() if not matches(key, keep)}
            events = {position: rule for position, rule in events.items() if not matches(named[position].name, keep)}
        return SpanEdit(self._selected, self._replaced.union(keys).difference(self._unchanged), self._added, events)


def as_attribute(value: Json) -> Json:
    return dumps(value) if value is None or isinstance(value, (dict, list)) else value
