import json

import pytest

from spanform.otlp import wire
from spanform.otlp.encoding import encode_attribute, varint
from spanform.reading.registry import BUILT_IN
from tests.support.conventions import EXPORTS, received, through
from tests.support.spans import Sent, forward, forward_all, request_of

TOOL = {"openinference.span.kind": "TOOL", "tool.name": "export"}


@pytest.mark.interpreted
def test_a_large_request_is_put_together_to_the_same_bytes(monkeypatch):
    exports = [received(path) for path in EXPORTS[::5]]
    usual = [through(traces, logs=logs) for traces, logs in exports]
    monkeypatch.setattr(wire, "_LARGE_REQUEST", 0)
    assert [through(traces, logs=logs) for traces, logs in exports] == usual


@pytest.mark.parametrize("row", [{"id": 1, "name": "Zürich"}, [0.5, 12]])
def test_a_result_of_bulk_data_stays_the_text_that_it_came_as(row):
    result = f"[{', '.join([json.dumps(row)] * 900_000)}]"
    forwarded = forward(TOOL | {"output.value": result})
    assert forwarded["gen_ai.tool.call.result"] == result
    assert "output.value" not in forwarded


def test_a_long_text_still_loses_its_envelope():
    said = 'a "quoted" line\n' * 600_000
    message = {"type": "tool", "content": said, "tool_call_id": "call_1"}
    assert forward(TOOL | {"output.value": json.dumps(message)})["gen_ai.tool.call.result"] == said


@pytest.mark.parametrize(
    "odd_one",
    [
        Sent({"gen_ai.operation.name": "chat"}),
        Sent({"ai.prompt": "Hi", "operation.name": "ai.generateText"}, scope="ai"),
        Sent({}, events=[("gen_ai.user.message", {"content": "Hi"})]),
    ],
)
def test_one_genai_span_is_found_among_many_ordinary_ones(odd_one):
    ordinary = [Sent({"http.route": "/"})] * 40
    normalized = ["spanform.source" in span for span in forward_all(*ordinary, odd_one, *ordinary)]
    assert normalized == [False] * 40 + [True] + [False] * 40


@pytest.mark.parametrize("spoil", [lambda pair: pair + b"\x18\x01", lambda pair: pair.replace(b"name", b"nam\xff")])
def test_an_odd_attribute_hides_no_span_among_many(spoil):
    request = request_of(*[Sent({"http.route": "/"})] * 40)
    pair = spoil(encode_attribute("gen_ai.tool.name", "find"))
    last = request.resource_spans.pop()
    span = last.scope_spans[0].spans[0].SerializeToString() + b"\x4a" + varint(len(pair)) + pair
    for tag in (b"\x12", b"\x12", b"\x0a"):
        span = tag + varint(len(span)) + span
    found = wire.TraceRequest(request.SerializeToString() + span)
    assert len(found.select(BUILT_IN.scopes.match_any, BUILT_IN.keys.match_any, BUILT_IN.events.match_any, ())) == 1
