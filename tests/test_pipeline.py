"""A request as a whole: limits, bad spans, and bytes that must come out as they went in."""

import json

import pytest
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from spanform.otlp.signals import REQUEST_TYPES
from tests.support.spans import (
    CHAT,
    DETAILS,
    Sent,
    answering,
    asking,
    dotted,
    enrich,
    forward,
    forward_counting,
    read,
    request_of,
    spans_of,
    text,
    usage,
)

GOOD = Sent(CHAT | {"input.value": "Hi"})
UNKNOWN_FIELD = b"\xfa\x3e\x05later"  # number 1007, of five bytes


def test_a_history_of_a_thousand_messages():
    history = [{"role": ("user", "assistant")[n % 2], "content": f"Turn {n}"} for n in range(1000)]
    flattened = dotted("llm.input_messages", [{"message": message} for message in history])
    span = forward(CHAT | {"input.value": json.dumps({"messages": history})} | flattened)
    assert span.said("input") == [(message["role"], message["content"]) for message in history]
    assert span.others() == []


def test_an_image_of_twenty_megabytes_in_two_copies():
    image = "A" * (20_000_000 * 4 // 3)
    message = {
        "role": "user",
        "content": [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}}],
    }
    span = forward(CHAT | {"input.value": json.dumps([message])} | dotted("gen_ai.prompt", [message]))
    assert [part["content"] == image for part in span.parts("input")] == [True]
    assert span.others() == []


@pytest.mark.parametrize(
    "attributes",
    [
        lambda: {"input.value": "A" * 64 * 2**20},
        lambda: dict.fromkeys(map(str, range(100_000)), 1),
        lambda: {"input.value": "[" * 250 + "]" * 250},
        lambda: {"gen_ai.input.messages": "[" * 100_000},
    ],
    ids=["size", "attributes", "nesting", "endless nesting"],
)
def test_a_span_past_a_limit_is_unchanged_and_counted(attributes):
    request = request_of(Sent(CHAT | attributes()), GOOD)
    forwarded, tally = enrich(request.SerializeToString())
    is_unchanged = spans_of(REQUEST_TYPES["traces"].FromString(forwarded))[0] == spans_of(request)[0]
    assert is_unchanged
    assert (tally.failed, tally.normalized.total()) == ({"limit": 1}, 1)


def test_nesting_just_below_the_limit_is_read():
    span = forward(CHAT | {"input.value": '{"a":' * 190 + "1" + "}" * 190})
    assert span.said("input") == [("user", "data")]


def test_a_streams_many_details_events_are_all_read():
    shared = {"gen_ai.system_instructions": "Be brief", "gen_ai.input.messages": asking("Hi")}
    span = forward(CHAT, events=[(DETAILS, shared | {f"gen_ai.fact.{n}": n}) for n in range(500)])
    assert (span.said("input"), span.events, span["gen_ai.fact.499"]) == (
        [("system", "Be brief"), ("user", "Hi")],
        [],
        499,
    )


def test_of_many_rival_copies_none_is_lost():
    span = forward(CHAT, events=[(DETAILS, {"gen_ai.system_instructions": f"Rule {n}"}) for n in range(500)])
    assert (span.said("input"), len(span.events)) == ([("system", "Rule 0")], 499)


@pytest.mark.parametrize(
    "bad",
    [
        Sent(CHAT | {"input.value": "caf@@@"}),
        Sent(CHAT | {"caf@@@": 1}),
        Sent(CHAT, events=[("gen_ai.user.message", {"content": "caf@@@"})]),
        Sent(CHAT, events=[("caf@@@", {})]),
        Sent({"gen_ai.tool.call.id": "c1"}, name="caf@@@"),
        Sent(CHAT, scope="caf@@@"),
    ],
    ids=["value", "key", "event value", "event name", "span name", "scope"],
)
def test_text_that_is_not_utf8_is_made_valid_and_costs_no_span_its_enrichment(bad):
    forwarded, tally = enrich(request_of(GOOD, bad, GOOD).SerializeToString().replace(b"caf@@@", b"cafe!\xc3"))
    assert "cafe!\ufffd".encode() in forwarded
    assert all("spanform.source" in span for span in read(forwarded)) and not tally.failed


@pytest.mark.interpreted
def test_a_failure_names_its_exception_and_place_but_no_content(monkeypatch):
    def fail(reading, *_):
        raise KeyError(reading.messages("input")[0].parts[0].text)

    monkeypatch.setattr("spanform.write.span.write_genai", fail)
    _, tally = forward_counting(GOOD)
    assert tally.causes == {f"KeyError at test_pipeline.py:{fail.__code__.co_firstlineno + 1}": 1}


def test_half_a_surrogate_pair_survives():
    request = '{"model": "m\\ud83d", "messages": [{"role": "user", "content": "Hi \\ud83d"}]}'
    assert forward(CHAT | {"input.value": request}).said("input") == [("user", "Hi \ud83d")]


def test_bytes_that_are_no_request_are_refused():
    with pytest.raises(DecodeError):
        enrich(request_of(GOOD).SerializeToString()[:-3])


def test_of_a_repeated_key_the_last_value_counts():
    request = request_of(Sent(CHAT | {"input.value": "First", "tag": "a"} | usage(1, 1)))
    for key, value in [("input.value", "Last"), ("tag", "b"), ("gen_ai.usage.input_tokens", "7")]:
        spans_of(request)[0].attributes.add(key=key, value=AnyValue(string_value=value))
    [span] = read(enrich(request.SerializeToString())[0])
    keys = [pair.key for pair in span.span.attributes]
    assert (span.said("input"), span.counts()["input"]) == ([("user", "Last")], 7)
    assert [keys.count(key) for key in ("input.value", "tag", "gen_ai.usage.input_tokens")] == [0, 2, 1]


def test_pairs_without_a_key_or_a_value_stay():
    odd = [KeyValue(key="unset"), KeyValue(value=AnyValue(int_value=1)), KeyValue()]
    request = request_of(Sent(CHAT))
    spans_of(request)[0].attributes.extend([*odd, KeyValue(key="input.value", value=AnyValue(string_value="Hi"))])
    [span] = read(enrich(request.SerializeToString())[0])
    assert (span.span.attributes[1:4], span.said("input")) == (odd, [("user", "Hi")])


@pytest.mark.parametrize("question", ["Hi", "Hi" * 100, "Hi" * 10_000])
def test_everything_but_attributes_and_content_events_stays_even_fields_we_do_not_know(question):
    sent = Sent({"raw": 1, "input.value": question} | CHAT, events=[("retry", {"n": 1})], parent=9, failed=True)
    request = request_of(sent)
    [resource], [span] = request.resource_spans, spans_of(request)
    span.links.add(trace_id=bytes(16))
    span.attributes[0].value.bytes_value = b"\xff"
    span.trace_state, span.flags, span.dropped_attributes_count, resource.schema_url = "a=b", 257, 3, "schema"
    holders = (request, resource, resource.resource, resource.scope_spans[0], span, span.events[0], span.attributes[0])
    for message in (*holders, span.attributes[1].value):
        message.MergeFromString(UNKNOWN_FIELD)

    payload = enrich(request.SerializeToString())[0]
    assert read(payload)[0].said("input") == [("user", question)]
    forwarded = REQUEST_TYPES["traces"].FromString(payload)
    del span.attributes[1:], spans_of(forwarded)[0].attributes[1:]
    assert forwarded.SerializeToString() == request.SerializeToString()


def test_structured_and_odd_values_are_read():
    part = {"type": "tool_call", "id": "c1", "name": "f", "arguments": {"n": 2**62, "x": float("nan"), "none": None}}
    span = forward(CHAT | {"gen_ai.output.messages": [{"role": "assistant", "parts": [part]}]})
    assert span.parts("output")[0]["arguments"] == {"n": 2**62, "x": "NaN", "none": None}


@pytest.mark.parametrize(
    ("sent", "lacks"),
    [
        (Sent(CHAT), True),
        (Sent(CHAT | {"gen_ai.input.messages": asking("Hi")}), True),
        (Sent(CHAT | {"gen_ai.system_instructions": "Be brief", "gen_ai.output.messages": answering("Hello")}), True),
        (Sent(CHAT | {"gen_ai.input.messages": asking("Hi")}, failed=True), False),
        (
            Sent(
                CHAT | {"gen_ai.input.messages": asking("Hi")},
                logs=[("gen_ai.choice", {"message": text("assistant", "Hello")})],
            ),
            False,
        ),
        (Sent({"gen_ai.operation.name": "embeddings"}), False),
    ],
)
def test_only_a_model_call_without_its_content_may_wait_for_logs(sent, lacks):
    assert bool(forward_counting(sent)[1].lacking) == lacks
