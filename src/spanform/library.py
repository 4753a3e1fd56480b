"""`normalize_io`, the normalizer's door for programs."""

from collections.abc import Mapping, Sequence

from spanform.dialects.core.fields import dig
from spanform.dialects.core.normalize import normalize
from spanform.jsontext import Json, JsonObject, to_text
from spanform.model import NormalizedIO
from spanform.otlp.span import Scope, Span, SpanEvent
from spanform.reading.registry import BUILT_IN
from spanform.reading.span import read_span
from spanform.write.records.io import to_io


def normalize_io(source: Mapping[str, Json]) -> NormalizedIO:
    """One span's conversation and tool definitions, whichever dialect they are in.

    `source` is one of:

    - `{"kind": "io", "io": {"input", "output", "metadata"}}`
    - `{"kind": "event-record", "record": {"input", "output", "metadata_names", "metadata_values"}}`
    - `{"kind": "otel", "span": {"name", "attributes", "events"}, "context": {"scope", "resourceAttributes"}}`,
      with attributes as a dict of plain values or as OTLP/JSON's list of pairs

    Content never raises, and `source` is not changed. A source of another form raises ValueError.
    """
    kind = source.get("kind") if isinstance(source, Mapping) else None
    if kind == "io":
        io = _member(source, "io")
        return normalize(io.get("input"), io.get("output"), io.get("metadata"))
    if kind == "event-record":
        record = _member(source, "record")
        names, values = _list(record, "metadata_names"), _list(record, "metadata_values")
        metadata = {to_text(name): values[place] if place < len(values) else None for place, name in enumerate(names)}
        return normalize(record.get("input"), record.get("output"), metadata or None)
    if kind == "otel":
        return to_io(read_span(_span(_member(source, "span"), source.get("context")), BUILT_IN, strict=False))
    raise ValueError('the source must be a dict whose "kind" is "io", "event-record" or "otel"')


def _member(source: Mapping[str, Json], name: str) -> Mapping[str, Json]:
    member = source.get(name)
    if not isinstance(member, Mapping):
        raise ValueError(f'a source of kind "{source["kind"]}" must have a dict under "{name}"')
    return member


def _list(holder: Mapping[str, Json], name: str) -> Sequence[Json]:
    items = holder.get(name)
    if items is not None and not isinstance(items, (list, tuple)):
        raise ValueError(f'"{name}" must be a list')
    return items or []


def _span(span: Mapping[str, Json], context: Json) -> Span:
    name, version = (str(dig(context, "scope", field) or "") for field in ("name", "version"))
    scope = Scope(
        name, version, _attributes(dig(context, "scope", "attributes")), _attributes(dig(context, "resourceAttributes"))
    )
    events = [
        SpanEvent(str(dig(event, "name") or ""), _attributes(dig(event, "attributes")), position)
        for position, event in enumerate(_list(span, "events"))
    ]
    return Span(str(span.get("name") or ""), _attributes(span.get("attributes")), scope, events)


def _attributes(given: Json) -> JsonObject:
    if isinstance(given, list):
        return {pair["key"]: _plain(pair.get("value")) for pair in given if isinstance(dig(pair, "key"), str)}
    return dict(given) if isinstance(given, Mapping) else {}


def _plain(value: Json) -> Json:
    from spanform.otlp.json import InvalidJson, parse_value  # only this form of source needs protobuf
    from spanform.otlp.values import plain

    try:
        return plain(parse_value(value))
    except InvalidJson:  # content never raises
        return value
