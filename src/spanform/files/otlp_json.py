"""OTLP/JSON, also with the base64 ids of protobuf's own JSON, and with the names that scopes had before 2022."""

import base64
import re
from collections.abc import Iterator
from typing import Final

from spanform.jsontext import Json, JsonObject
from spanform.otlp.json import InvalidJson, parse_request
from spanform.otlp.signals import Request, Signal, count_items

_SIGNAL_KEYS: Final[dict[Signal, tuple[str, str]]] = {
    "traces": ("resourceSpans", "resource_spans"),
    "logs": ("resourceLogs", "resource_logs"),
    "metrics": ("resourceMetrics", "resource_metrics"),
}
_OLD_NAMES: Final = {
    "instrumentationLibrarySpans": "scopeSpans",
    "instrumentation_library_spans": "scopeSpans",
    "instrumentationLibraryLogs": "scopeLogs",
    "instrumentation_library_logs": "scopeLogs",
    "instrumentationLibraryMetrics": "scopeMetrics",
    "instrumentation_library_metrics": "scopeMetrics",
    "instrumentationLibrary": "scope",
    "instrumentation_library": "scope",
}
_ID_DIGITS: Final = {
    "traceId": 32,
    "trace_id": 32,
    "spanId": 16,
    "span_id": 16,
    "parentSpanId": 16,
    "parent_span_id": 16,
}
# Neither has the length of an id in hex, so nothing is guessed.
_BASE64_ID: Final = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)
_HEX: Final = re.compile(r"[0-9a-fA-F]+")


def recognizes(value: JsonObject) -> bool:
    return any(key in value for spellings in _SIGNAL_KEYS.values() for key in spellings)


def requests(value: JsonObject) -> Iterator[tuple[Signal, Request]]:
    for signal, spellings in _SIGNAL_KEYS.items():
        if resources := next((value[key] for key in spellings if value.get(key)), None):
            request = _parse(signal, value, resources)
            if signal == "traces" and not count_items(request):
                _refuse_unknown_lists(resources)
            yield signal, request


def standardized(value: Json, *, pad_ids: bool = False) -> Json:
    """A copy with today's names and hex ids. `pad_ids` is for stores that leave out an id's leading zeros."""
    if isinstance(value, list):
        return [standardized(item, pad_ids=pad_ids) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {}
    for key, item in value.items():
        if key in _ID_DIGITS and isinstance(item, str):
            copy[key] = _hex_id(item, _ID_DIGITS[key] if pad_ids else 0)
        elif key == "attributes":
            copy[key] = item
        elif not copy.get(name := _OLD_NAMES.get(key, key)):
            copy[name] = standardized(item, pad_ids=pad_ids)
    return copy


def pairs(attributes: JsonObject | None) -> list[JsonObject]:
    """Plain values as OTLP/JSON attributes."""
    return [{"key": key, "value": any_value(value)} for key, value in (attributes or {}).items()]


def any_value(value: Json) -> JsonObject:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return {"intValue": value}
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    return {} if value is None else {"stringValue": str(value)}


def _parse(signal: Signal, value: JsonObject, resources: Json) -> Request:
    if not (isinstance(resources, list) and any(map(_has_old_names, resources))):
        try:
            return parse_request(signal, value)
        except InvalidJson:
            pass  # the usual file is spared the copy
    return parse_request(signal, standardized(value))


def _refuse_unknown_lists(entries: list[JsonObject]) -> None:
    """Unknown fields are ignored, so spans under a misspelt key would vanish without a word."""
    for entry in entries:
        for key, item in entry.items():
            if key != "attributes" and isinstance(item, list) and item:
                if _OLD_NAMES.get(key, key) not in ("scopeSpans", "scope_spans"):
                    raise InvalidJson(f"it looks like OTLP, but with {key[:40]!r} where scopeSpans or spans belongs")
                _refuse_unknown_lists(item)


def _has_old_names(resource: Json) -> bool:
    return isinstance(resource, dict) and not resource.keys().isdisjoint(_OLD_NAMES)


def _hex_id(text: str, digits: int) -> str:
    if _BASE64_ID.fullmatch(text):
        return base64.b64decode(text, altchars=b"-_").hex()
    return text.zfill(digits) if _HEX.fullmatch(text) else text
