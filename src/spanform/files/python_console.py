"""What the Python SDK's console exporters print: an object for each span or log record. Spans come without a scope."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Final

from spanform.files import otlp_json
from spanform.files.otlp_json import any_value, pairs
from spanform.jsontext import Json, JsonObject
from spanform.otlp.signals import Request, Signal

_EPOCH: Final = datetime.fromtimestamp(0, UTC)
_TRACE_STATE_ENTRY: Final = re.compile(r"\{key=([^,]*), value=([^,]*)\}")


def recognizes(value: JsonObject) -> bool:
    return _is_span(value) or {"body", "severity_number", "trace_id"} <= value.keys()


def requests(value: JsonObject) -> Iterator[tuple[Signal, Request]]:
    printed = value.get("resource") or {}
    attributes = printed["attributes"] if "schema_url" in printed else printed  # before 1.12, only the attributes
    resource = {"resource": {"attributes": pairs(attributes)}, "schemaUrl": printed.get("schema_url")}
    if _is_span(value):
        return otlp_json.requests({"resourceSpans": [resource | {"scopeSpans": [{"spans": [_span(value)]}]}]})
    scope = value.get("instrumentation_scope") or {}
    records = {"scope": scope | {"attributes": pairs(scope.get("attributes"))}, "logRecords": [_log_record(value)]}
    return otlp_json.requests({"resourceLogs": [resource | {"scopeLogs": [records]}]})


def _is_span(value: JsonObject) -> bool:
    return isinstance(value.get("context"), dict) and "span_id" in value["context"] and "start_time" in value


def _span(span: JsonObject) -> JsonObject:
    status = span.get("status") or {}
    return _context(span["context"]) | {
        "parentSpanId": _id(span.get("parent_id")),
        "name": span["name"],
        "kind": (span.get("kind") or "SpanKind.").replace("SpanKind.", "SPAN_KIND_"),
        "startTimeUnixNano": _time(span["start_time"]),
        "endTimeUnixNano": _time(span.get("end_time")),
        "status": {"code": f"STATUS_CODE_{status.get('status_code')}", "message": status.get("description")},
        "attributes": pairs(span.get("attributes")),
        "events": [
            {"name": event["name"], "timeUnixNano": _time(event["timestamp"]), "attributes": pairs(event["attributes"])}
            for event in span.get("events") or []
        ],
        "links": [
            _context(link["context"]) | {"attributes": pairs(link["attributes"])} for link in span.get("links") or []
        ],
    }


def _log_record(record: JsonObject) -> JsonObject:
    severity = record["severity_number"]
    return {
        "traceId": _id(record["trace_id"]),
        "spanId": _id(record["span_id"]),
        "flags": record.get("trace_flags"),
        "timeUnixNano": _time(record.get("timestamp")),
        "observedTimeUnixNano": _time(record.get("observed_timestamp")),
        "severityNumber": severity if isinstance(severity, int) else None,  # older versions print the enum's repr
        "severityText": record.get("severity_text"),
        "eventName": record.get("event_name"),
        "body": None if record["body"] is None else any_value(record["body"]),
        "attributes": pairs(record.get("attributes")),
    }


def _context(context: JsonObject) -> JsonObject:
    state = ",".join(map("=".join, _TRACE_STATE_ENTRY.findall(context.get("trace_state") or "")))
    return {"traceId": _id(context["trace_id"]), "spanId": _id(context["span_id"]), "traceState": state}


def _id(printed: Json) -> str:
    digits: str = (printed or "").removeprefix("0x")
    return digits if digits.strip("0") else ""


def _time(printed: Json) -> int:
    return (datetime.fromisoformat(printed) - _EPOCH) // timedelta(microseconds=1) * 1000 if printed else 0
