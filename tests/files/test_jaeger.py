import json

import pytest

from spanform.otlp.values import attributes
from tests.support.trace_files import outline, read_back, request, spans_of


def tags(**values):
    kinds = {str: "string", bool: "bool", int: "int64", float: "float64"}
    return [
        {"key": key.replace("__", "."), "type": kinds[type(value)], "value": value} for key, value in values.items()
    ]


def span(id, process="p1", **fields):
    times = {"startTime": 1_790_000_000_000_001, "duration": 20}
    return {"traceID": "abc", "spanID": id, "operationName": "chat", "processID": process, **times, **fields}


CALL = span(
    "2",
    references=[
        {"refType": "FOLLOWS_FROM", "traceID": "def", "spanID": "9"},
        {"refType": "CHILD_OF", "traceID": "abc", "spanID": "1"},
    ],
    tags=[
        *tags(otel__scope__name="client", otel__scope__version="1.2", span__kind="client", error=True),
        *tags(otel__status_code="ERROR", otel__status_description="429", tokens=5, streamed=False, note="5"),
        {"key": "temperature", "type": "float64", "value": 1},
        {"key": "seed", "type": "int64", "value": "9007199254740993"},
        {"key": "image", "type": "binary", "value": "AAE="},
    ],
    logs=[{"timestamp": 1_790_000_000_000_005, "fields": tags(event="exception", exception__type="RateLimit")}],
)
TRACE = {
    "traceID": "abc",
    "spans": [CALL, span("1", "p2", tags=tags(otel__library__name="web", otel__status_code="OK"), references=None)],
    "processes": {"p1": {"serviceName": "agent", "tags": tags(team="search")}, "p2": {"serviceName": "shop"}},
}


def test_tags_and_logs_become_what_they_were_in_otlp(tmp_path):
    [found] = read_back(tmp_path, {"data": [TRACE], "errors": None})
    assert [
        (attributes(resource.resource.attributes), scope.scope.name, scope.scope.version)
        for resource in found.request.resource_spans
        for scope in resource.scope_spans
    ] == [({"service.name": "agent", "team": "search"}, "client", "1.2"), ({"service.name": "shop"}, "web", "")]
    call, root = spans_of([found])
    assert (call.trace_id.hex(), call.parent_span_id, root.parent_span_id) == ("abc".zfill(32), root.span_id, b"")
    assert (call.start_time_unix_nano, call.end_time_unix_nano) == (1790 * 10**15 + 1000, 1790 * 10**15 + 21000)
    assert (call.kind, call.status.code, call.status.message, root.status.code) == (3, 2, "429", 1)
    assert json.dumps(attributes(call.attributes)) == json.dumps(
        {"tokens": 5, "streamed": False, "note": "5", "temperature": 1.0, "seed": 2**53 + 1, "image": "AAE="}
    )
    [event], [link] = call.events, call.links
    assert (event.name, attributes(event.attributes)) == ("exception", {"exception.type": "RateLimit"})
    assert (link.trace_id.hex(), link.span_id.hex()) == ("def".zfill(32), "9".zfill(16))


@pytest.mark.parametrize(
    ("content", "names"),
    [({"data": [TRACE, TRACE]}, ["chat"] * 2), (TRACE, ["chat"]), ({"result": json.loads(request("v3"))}, ["v3"])],
)
def test_each_trace_is_a_request(tmp_path, content, names):
    assert [name for _, name in outline(read_back(tmp_path, content))] == names
