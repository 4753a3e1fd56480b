"""A trace from Tempo: Grafana's download and the first API have `batches`, the second API has OTLP under `trace`."""

from collections.abc import Iterator

from spanform.files import otlp_json
from spanform.jsontext import JsonObject
from spanform.otlp.signals import Request, Signal


def recognizes(value: JsonObject) -> bool:
    trace = value.get("trace")
    return "batches" in value or (isinstance(trace, dict) and ("batches" in trace or otlp_json.recognizes(trace)))


def requests(value: JsonObject) -> Iterator[tuple[Signal, Request]]:
    trace = value if "batches" in value else value["trace"]
    request = {"resourceSpans": trace["batches"]} if "batches" in trace else trace
    return otlp_json.requests(otlp_json.standardized(request, pad_ids=True))
