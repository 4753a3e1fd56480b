"""Reading and rewriting a serialized trace request, touching only the spans that matter.

Python objects are what costs time, so the request is parsed with thin schemas instead of OTLP's own. All read the
same bytes, and protobuf keeps whatever a schema leaves out.

- *Columns*, to read. Repeats of a singular message merge, so declaring `attributes` singular and its `key` repeated
  gives all of a span's keys as one list, with no object for each pair.
- *Vocabulary*, to pass over a request of ordinary spans. All its spans merge into one, whose attributes are a map.
- *Outline*, to write. Each attribute and event stays the bytes that it came as.

None checks UTF-8, which the Collector does not either. Invalid text is noticed only when its span is read.
"""

from collections.abc import Callable, Collection, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from spanform.jsontext import Json, JsonObject
from spanform.otlp.encoding import varint
from spanform.otlp.schemas import message_classes
from spanform.otlp.span import Scope, Span, SpanEvent
from spanform.otlp.values import attributes, plain

_SCHEMA: Final = {
    "Columns": {"resources": "1 *ColumnResource"},
    "ColumnResource": {"resource": "1 bytes", "scopes": "2 *ColumnScope"},
    "ColumnScope": {"scope": "1 ScopeHeader", "spans": "2 *ColumnSpan"},
    "ScopeHeader": {"name": "1 string", "version": "2 string", "attributes": "3 *bytes"},
    "ColumnSpan": {
        "trace_id": "1 bytes",
        "span_id": "2 bytes",
        "parent_id": "4 bytes",
        "name": "5 string",
        "kind": "6 int32",
        "start": "7 fixed64",
        "end": "8 fixed64",
        "attributes": "9 Pairs",
        "dropped_attributes": "10 uint32",
        "events": "11 Names",
        "status": "15 Status",
    },
    "Pairs": {"keys": "1 *string", "values": "2 *bytes"},
    "Names": {"names": "2 *string"},
    "Status": {"message": "2 string", "code": "3 int32"},
    "Vocabulary": {"resources": "1 AllResources"},
    "AllResources": {"scopes": "2 AllScopes"},
    "AllScopes": {"scope": "1 ScopeNames", "spans": "2 AllSpans"},
    "ScopeNames": {"names": "1 *string"},
    "AllSpans": {
        "attributes": "9 *PairEntry",
        "events": "11 Names",
        **{f"last_{number}": f"{number} bytes" for number in (1, 2, 3, 4, 5, 13, 15)},
        **{f"last_{number}": f"{number} uint32" for number in (6, 10, 12, 14)},
        **{f"last_{number}": f"{number} fixed{bits}" for number, bits in ((7, 64), (8, 64), (16, 32))},
    },
    "PairEntry": {"key": "1 string", "value": "2 bytes"},
    "Outline": {"resources": "1 *OutlineResource"},
    "OutlineResource": {"scopes": "2 *OutlineScope"},
    "OutlineScope": {"spans": "2 *OutlineSpan"},
    "OutlineSpan": {"attributes": "9 *bytes", "events": "11 *bytes"},
}
_LEVELS: Final = (("resources", b"\x0a"), ("scopes", b"\x12"), ("spans", b"\x12"), ("attributes", b"\x4a"))  # with tags
_LARGE_REQUEST: Final = 8 * 1024 * 1024
_MANY_SPANS: Final = 16
_ORDINARY_SPAN_BYTES: Final = 2048
_STATUS_ERROR: Final = 2
_STRING_TAG: Final = 0x0A
_INT_TAG: Final = 0x18
_SHORT_STRING_HEADERS: Final = {2 + length: bytes([_STRING_TAG, length]) for length in range(0x80)}  # by total size

_Columns, _Vocabulary, _Outline = message_classes(_SCHEMA, "Columns", "Vocabulary", "Outline")

Position = tuple[int, int, int]  # of a span: its resource, its scope and itself
Matcher = Callable[[list[str]], int]


class InvalidTextError(ValueError):
    """A name is not UTF-8."""


def span_keys(payload: bytes) -> list[bytes]:
    """Each span's trace id and span id. Raises DecodeError."""
    resources = _Columns.FromString(payload).resources
    return [span.trace_id + span.span_id for resource in resources for scope in resource.scopes for span in scope.spans]


@dataclass(slots=True)
class Selected:
    """A span that was picked out, and not yet read."""

    position: Position
    key: bytes
    resource: bytes
    columns: Any
    attribute_keys: list[str]  # one for each attribute


@dataclass(slots=True)
class SpanEdit:
    span: Selected
    removed: Container[str]
    added: list[bytes]  # from `encode_attribute`
    removed_events: Collection[int]


class TraceRequest:
    def __init__(self, payload: bytes) -> None:
        """Raises DecodeError."""
        self.payload = payload
        self._resources = _Columns.FromString(payload).resources
        self.ordinary_keys: set[str] | None = None  # the keys of all spans, once `select` has picked none
        self._outline: Any = None
        self._scopes: dict[tuple[int, int], Scope] = {}
        self._resource_attributes: dict[bytes, JsonObject] = {}

    def span_count(self) -> int:
        return sum(len(scope.spans) for resource in self._resources for scope in resource.scopes)

    def select(self, scopes: Matcher, keys: Matcher, events: Matcher, joined: Collection[bytes]) -> list[Selected]:
        """The spans whose scope, or one of whose keys or events, matches; and those that log records belong to."""
        selected: list[Selected] = []
        if not joined and self._is_worth_a_glance():
            self.ordinary_keys = _keys_if_none_matches(self.payload, scopes, keys, events)
            if self.ordinary_keys is not None:
                return selected
        unmatched: set[str] = set()  # ordinary spans have the same few keys over and over
        for resource_number, resource in enumerate(self._resources):
            for scope_number, scope in enumerate(resource.scopes):
                whole_scope = _matches(scopes, [scope.scope.name])
                for span_number, span in enumerate(scope.spans):
                    names = span.attributes.keys[:]
                    is_new = not unmatched.issuperset(names)
                    if (
                        whole_scope
                        or (is_new and _matches(keys, names))
                        or (span.HasField("events") and _matches(events, span.events.names[:]))
                        or (joined and span.trace_id + span.span_id in joined)
                    ):
                        position = (resource_number, scope_number, span_number)
                        selected.append(
                            Selected(position, span.trace_id + span.span_id, resource.resource, span, names)
                        )
                    elif is_new:
                        unmatched.update(names)
        self.ordinary_keys = None if selected else unmatched
        return selected

    def select_all(self) -> list[Selected]:
        return self.select(len, len, len, ())

    def trace_ids(self) -> set[bytes]:
        return {span.trace_id for resource in self._resources for scope in resource.scopes for span in scope.spans}

    def family(
        self, traces: Container[bytes] | None, keys: frozenset[str]
    ) -> list[tuple[bytes, bytes, bytes, JsonObject]]:
        """The trace id, id and parent of each span in these traces, or in all; and its attributes under these keys."""
        spans = []
        for resource in self._resources:
            for scope in resource.scopes:
                for span in scope.spans:
                    if traces is None or span.trace_id in traces:
                        found: JsonObject = {}
                        if keys and not keys.isdisjoint(names := span.attributes.keys[:]):
                            found = _values_under(names, span.attributes.values, keys)
                        spans.append((span.trace_id, span.span_id, span.parent_id, found))
        return spans

    def size(self, selected: Selected) -> int:
        return int(_outline_span(self._read_outline(), selected.position).ByteSize())

    def read(self, selected: Selected) -> Span:
        """Raises InvalidTextError, UnicodeDecodeError or DecodeError if a string is not UTF-8."""
        columns, outline = selected.columns, _outline_span(self._read_outline(), selected.position)
        _require_text([columns.name, *selected.attribute_keys])
        values = columns.attributes.values[:]
        if len(values) == len(selected.attribute_keys) == len(outline.attributes):
            read = dict(zip(selected.attribute_keys, _values(values), strict=True))
        else:  # a pair has no key or no value, so the columns are out of step
            pairs = [KeyValue.FromString(pair) for pair in outline.attributes]
            selected.attribute_keys = [pair.key for pair in pairs]
            read = attributes(pairs)
        span = Span(columns.name, read, self.scope(selected))
        for number, raw in enumerate(outline.events):
            event = trace_pb2.Span.Event.FromString(raw)
            span.events.append(SpanEvent(event.name, attributes(event.attributes), number, event.time_unix_nano))
        span.trace_id, span.span_id, span.parent_id = columns.trace_id, columns.span_id, columns.parent_id
        span.kind, span.start, span.end = columns.kind, columns.start, columns.end
        span.dropped_attributes = columns.dropped_attributes
        if columns.status.code == _STATUS_ERROR:
            span.failed, span.status_message = True, columns.status.message
            _require_text([span.status_message])
        return span

    def scope(self, selected: Selected) -> Scope:
        resource_number, scope_number, _ = selected.position
        scope = self._scopes.get((resource_number, scope_number))
        if scope is None:
            resource = self._resource_attributes.get(selected.resource)
            if resource is None:
                resource = attributes(Resource.FromString(selected.resource).attributes)
                self._resource_attributes[selected.resource] = resource
            header = self._resources[resource_number].scopes[scope_number].scope
            _require_text([header.name, header.version])
            own = attributes(KeyValue.FromString(pair) for pair in header.attributes)
            scope = self._scopes[resource_number, scope_number] = Scope(header.name, header.version, own, resource)
        return scope

    def edited(self, edits: list[SpanEdit]) -> bytes:
        """The request with these spans changed. Without any, it is the very bytes that came."""
        if not edits:
            return self.payload
        outline, self._outline = self._read_outline(), None
        is_large = len(self.payload) > _LARGE_REQUEST
        for edit in edits:
            span = _outline_span(outline, edit.span.position)
            own = span.attributes
            kept = [own[place] for place, key in enumerate(edit.span.attribute_keys) if key not in edit.removed]
            own[:] = kept if is_large else kept + edit.added
            if edit.removed_events:
                span.events[:] = [
                    event for position, event in enumerate(span.events) if position not in edit.removed_events
                ]
        if not is_large:
            return bytes(outline.SerializeToString())
        pieces = _pieces(outline, (), {edit.span.position: edit.added for edit in edits})
        del outline, span, own
        return b"".join(pieces)

    def shrink(self) -> None:
        """Let go of a copy of a large request, which is parsed again if it is needed."""
        if len(self.payload) > _LARGE_REQUEST:
            self._outline = None

    def _is_worth_a_glance(self) -> bool:
        """Whether it has many spans, as small as ordinary ones. A glance takes a few times the request's memory."""
        spans = self.span_count()
        return spans >= _MANY_SPANS and len(self.payload) < min(spans * _ORDINARY_SPAN_BYTES, _LARGE_REQUEST // 2)

    def _read_outline(self) -> Any:
        if self._outline is None:
            self._outline = _Outline.FromString(self.payload)
        return self._outline


def _keys_if_none_matches(payload: bytes, scopes: Matcher, keys: Matcher, events: Matcher) -> set[str] | None:
    found = _Vocabulary.FromString(payload).resources.scopes
    if _matches(scopes, ["", *found.scope.names]) or _matches(events, found.spans.events.names[:]):
        return None
    if len(UnknownFieldSet(found.spans)):  # such as a pair with a third field, which a map does not take
        return None
    distinct = set(found.spans.attributes)
    return None if _matches(keys, list(distinct)) else distinct


def _outline_span(outline: Any, position: Position) -> Any:
    return outline.resources[position[0]].scopes[position[1]].spans[position[2]]


def _pieces(message: Any, path: tuple[int, ...], added: dict[Any, list[bytes]]) -> list[bytes]:
    """A part of the outline, serialized. Protobuf would hold four more copies of the attributes that are added."""
    name, tag = _LEVELS[len(path)]
    if name == "attributes":
        children = [[pair] for pair in (*message.attributes, *added.get(path, ()))]
    else:
        children = [_pieces(child, (*path, number), added) for number, child in enumerate(getattr(message, name))]
    message.ClearField(name)
    framed = [piece for child in children for piece in (tag, varint(sum(map(len, child))), *child)]
    return [*framed, message.SerializeToString()]


def _values_under(names: list[str], values: Sequence[bytes], keys: frozenset[str]) -> JsonObject:
    found: JsonObject = {}
    if len(names) == len(values):  # else a pair has no key or no value, and the columns are out of step
        for position, name in enumerate(names):
            if name in keys:
                with suppress(UnicodeDecodeError, DecodeError):
                    found[name] = _value(values[position])
    return found


def _require_text(names: list[Any]) -> None:
    """A name that is not UTF-8 comes as bytes."""
    try:
        "".join(names)
    except TypeError:
        raise InvalidTextError from None


def _matches(matcher: Matcher, names: list[str]) -> bool:
    try:
        return matcher(names) != 0
    except TypeError:  # a name is not UTF-8
        return True


def _values(serialized: list[bytes]) -> list[Json]:
    headers = _SHORT_STRING_HEADERS
    return [raw[2:].decode() if raw[:2] == headers.get(len(raw)) else _value(raw) for raw in serialized]


def _value(raw: bytes) -> Json:
    """A serialized AnyValue. Nearly all are a tag and a varint: a count, or the length of the string that follows."""
    size = len(raw)
    if size < 2 or raw[0] not in (_STRING_TAG, _INT_TAG):
        return plain(AnyValue.FromString(raw))
    number, end = raw[1], 2
    if number > 0x7F:
        number &= 0x7F
        while raw[end - 1] > 0x7F:
            number |= (raw[end] & 0x7F) << 7 * (end - 1)
            end += 1
    if raw[0] == _STRING_TAG and end + number == size:
        return raw[end:].decode() if size < _LARGE_REQUEST else str(memoryview(raw)[end:], "utf-8")
    return number if raw[0] == _INT_TAG and end == size < 10 else plain(AnyValue.FromString(raw))
