"""Jaeger's download and query API, a request for each trace. Tags that stand for OTLP's fields become them again."""

from collections.abc import Iterator
from typing import Final

from spanform.files import otlp_json
from spanform.jsontext import Json, JsonObject
from spanform.otlp.signals import Request, Signal

_VALUE_KEYS: Final = {"bool": "boolValue", "int64": "intValue", "float64": "doubleValue", "binary": "bytesValue"}
_Tags = dict[str, JsonObject]


def recognizes(value: JsonObject) -> bool:
    data, result = value.get("data"), value.get("result")
    if isinstance(result, dict):  # version 3 of the API
        return otlp_json.recognizes(result)
    return _is_trace(data[0] if isinstance(data, list) and data else value)


def requests(value: JsonObject) -> Iterator[tuple[Signal, Request]]:
    if isinstance(value.get("result"), dict):
        yield from otlp_json.requests(value["result"])
        return
    for trace in value.get("data") or [value]:
        resources: dict[str, JsonObject] = {}
        for span in trace["spans"]:
            process = span.get("process") or trace["processes"][span["processID"]]
            resource = resources.setdefault(span.get("processID") or repr(process), {"process": process, "scopes": {}})
            tags = _tags(span.get("tags"))
            resource["scopes"].setdefault(_take_scope(tags), []).append(_span(span, tags))
        yield from otlp_json.requests({"resourceSpans": [_resource(**resource) for resource in resources.values()]})


def _is_trace(value: Json) -> bool:
    return isinstance(value, dict) and "spans" in value and ("traceID" in value or "processes" in value)


def _resource(process: JsonObject, scopes: dict[tuple[str, str], list[JsonObject]]) -> JsonObject:
    service = _tags([{"key": "service.name", "value": process["serviceName"]}])
    return {
        "resource": {"attributes": _attributes(service | _tags(process.get("tags")))},
        "scopeSpans": [
            {"scope": {"name": name, "version": version}, "spans": spans} for (name, version), spans in scopes.items()
        ],
    }


def _span(span: JsonObject, tags: _Tags) -> JsonObject:
    references = span.get("references") or []
    in_trace = [reference for reference in references if reference["traceID"] == span["traceID"]]
    parent = min(in_trace, key=lambda reference: reference["refType"] != "CHILD_OF", default=None)
    return _ids(span) | {
        "parentSpanId": _ids(parent)["spanId"] if parent else "",
        "name": span["operationName"],
        "kind": f"SPAN_KIND_{_take(tags, 'span.kind').upper()}",
        "traceState": _take(tags, "w3c.tracestate"),
        "startTimeUnixNano": _nanoseconds(span["startTime"]),
        "endTimeUnixNano": _nanoseconds(span["startTime"]) + _nanoseconds(span["duration"]),
        "status": _take_status(tags),
        "attributes": _attributes(tags),
        "events": [_event(log) for log in span.get("logs") or []],
        "links": [_ids(reference) for reference in references if reference is not parent],
    }


def _event(log: JsonObject) -> JsonObject:
    fields = _tags(log.get("fields"))
    name = _take(fields, "event")
    return {"timeUnixNano": _nanoseconds(log["timestamp"]), "name": name, "attributes": _attributes(fields)}


def _ids(holder: JsonObject) -> JsonObject:
    return {"traceId": holder["traceID"].zfill(32), "spanId": holder["spanID"].zfill(16)}


def _nanoseconds(microseconds: Json) -> int:
    return int(microseconds) * 1000


def _take_scope(tags: _Tags) -> tuple[str, str]:
    name, version = (
        _take(tags, f"otel.scope.{field}") or _take(tags, f"otel.library.{field}") for field in ("name", "version")
    )
    return name, version


def _take_status(tags: _Tags) -> JsonObject:
    code = _take(tags, "otel.status_code").upper()
    if tags.get("error", {}).get("value") in (True, "true"):
        del tags["error"]
        code = "ERROR"
    return {"code": f"STATUS_CODE_{code}", "message": _take(tags, "otel.status_description")}


def _take(tags: _Tags, key: str) -> str:
    return str(tags.pop(key)["value"]) if key in tags else ""


def _tags(tags: list[JsonObject] | None) -> _Tags:
    return {tag["key"]: tag for tag in tags or []}


def _attributes(tags: _Tags) -> list[JsonObject]:
    return [{"key": key, "value": _value(tag.get("type"), tag.get("value"))} for key, tag in tags.items()]


def _value(kind: Json, value: Json) -> JsonObject:
    return {_VALUE_KEYS[kind]: value} if kind in _VALUE_KEYS else otlp_json.any_value(value)
