import base64
import json
import math
from pathlib import Path

import pytest
from google.protobuf import json_format
from hypothesis import given
from hypothesis import strategies as st

from spanform.otlp.json import InvalidJson, parse_request, to_json
from spanform.otlp.signals import REQUEST_TYPES

CAPTURES = sorted((Path(__file__).parents[1] / "corpus" / "captures").glob("*.jsonl"))
TRACE_ID, SPAN_ID = "5b8efff798038103d269b633813fc60c", "eee19b7ec3c1b174"
IDS = {"traceId": TRACE_ID, "spanId": SPAN_ID}


def traces(**span):
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def read_span(**span):
    return parse_request("traces", json.dumps(traces(**span)).encode()).resource_spans[0].scope_spans[0].spans[0]


def read_value(value):
    return read_span(attributes=[{"key": "k", "value": value}]).attributes[0].value


def with_base64_ids(fields):
    ids = fields.keys() & {"traceId", "spanId", "parentSpanId"}
    return fields | {key: base64.b64encode(bytes.fromhex(fields[key])).decode() for key in ids}


def test_captures_agree_with_protobufs_own_json_apart_from_ids():
    lines = [line for path in CAPTURES for line in path.read_bytes().splitlines()]
    assert len(lines) > 200
    for line in lines:
        original = json.loads(line, object_hook=with_base64_ids)
        signal = "traces" if "resourceSpans" in original else "logs"
        theirs = json_format.ParseDict(original, REQUEST_TYPES[signal]())
        assert parse_request(signal, line) == theirs
        written = json.loads(to_json(theirs), object_hook=with_base64_ids)
        assert written == json_format.MessageToDict(theirs, use_integers_for_enums=True)


def test_ids_are_hex_in_either_case_on_spans_and_links():
    span = read_span(traceId=TRACE_ID.upper(), spanId=SPAN_ID, parentSpanId="", links=[IDS])
    assert (span.trace_id.hex(), span.span_id.hex(), span.parent_span_id) == (TRACE_ID, SPAN_ID, b"")
    assert json.loads(to_json(span)) == IDS | {"links": [IDS]}


def test_metrics_agree_with_protobufs_own_json_apart_from_ids():
    point = {"count": "18446744073709551615", "sum": 0.0, "bucketCounts": ["1", "0"], "explicitBounds": ["Infinity"]}
    metrics = [
        {"name": "h", "histogram": {"dataPoints": [point], "aggregationTemporality": 2}},
        {"name": "s", "sum": {"dataPoints": [{"asInt": "-3"}, {"asDouble": "NaN"}], "isMonotonic": True}},
        {"name": "e", "exponentialHistogram": {"dataPoints": [{"scale": -2, "positive": {"offset": -1}}]}},
        {"name": "g", "gauge": {}},
    ]
    original = {"resourceMetrics": [{"scopeMetrics": [{"metrics": metrics}]}]}
    theirs = json_format.ParseDict(original, REQUEST_TYPES["metrics"]())
    assert parse_request("metrics", original).SerializeToString() == theirs.SerializeToString()

    point["exemplars"] = [IDS | {"asInt": "0"}]
    assert json.loads(to_json(parse_request("metrics", original))) == original


@pytest.mark.parametrize("spelled", [1798218931638265937, "1798218931638265937"])
def test_64_bit_integers_are_exact_as_numbers_or_strings(spelled):
    span = read_span(startTimeUnixNano=spelled)
    assert to_json(span) == b'{"startTimeUnixNano":"1798218931638265937"}'


def test_snake_case_enum_names_nulls_and_unknown_fields():
    span = read_span(span_id=SPAN_ID, kind="SPAN_KIND_CLIENT", status={"code": "NEWER"}, name=None, future={"a": [1]})
    assert json.loads(to_json(span)) == {"spanId": SPAN_ID, "kind": 3, "status": {}}


def test_a_lone_surrogate_costs_one_character():
    assert read_value({"stringValue": "😀 cut \ud83d"}).string_value == "😀 cut \ufffd"


def test_a_string_cut_inside_a_utf8_sequence_costs_one_character():
    request = parse_request("traces", json.dumps(traces(name="ZX")).encode().replace(b"X", b"\xc3"))
    assert request == parse_request("traces", traces(name="Z\ufffd"))


def test_values_that_json_has_no_type_for():
    assert (
        read_value({"bytesValue": "+/8="}).bytes_value == read_value({"bytesValue": "-_8"}).bytes_value == b"\xfb\xff"
    )
    assert read_value({"doubleValue": "-Infinity"}).double_value == -math.inf
    assert math.isnan(read_value({"doubleValue": math.nan}).double_value)
    assert to_json(read_value({"arrayValue": {}})) == b'{"arrayValue":{}}'


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ({"traceId": "W47/95gDgQPSabYzgT/GDA=="}, "traceId must be 32 hex digits"),
        ({"spanId": "abcd"}, "spanId must be 16 hex digits"),
        ({"name": ["secret"]}, "name must be a string"),
        ({"startTimeUnixNano": -1}, "startTimeUnixNano must be a whole number from 0 to 18446744073709551615"),
        ({"attributes": {"secret": 1}}, "attributes must be a list"),
        ({"events": [{}, "secret"]}, "events[1] must be an object"),
        ({"attributes": [{"value": {"doubleValue": "secret"}}]}, "attributes[0].value.doubleValue must be a number"),
        ({"attributes": [{"value": {"bytesValue": "secret!"}}]}, "attributes[0].value.bytesValue must be base64"),
    ],
)
def test_a_bad_field_is_named_and_not_quoted(span, message):
    with pytest.raises(InvalidJson) as raised:
        read_span(**span)
    assert str(raised.value) == f"resourceSpans[0].scopeSpans[0].spans[0].{message}"


@pytest.mark.parametrize("data", [b"", b"{", b"[]", "{}".encode("utf-16"), b"[" * 100_000])
def test_what_is_no_json_object_is_refused(data):
    with pytest.raises(InvalidJson):
        parse_request("logs", data)


def test_nesting_is_accepted_only_as_deep_as_protobuf_decodes_it():
    value, refused = {"stringValue": "x"}, 0
    for _ in range(60):
        value = {"arrayValue": {"values": [value]}}
        try:
            request = parse_request("traces", traces(attributes=[{"key": "k", "value": value}]))
        except InvalidJson:
            refused += 1
        else:
            assert type(request).FromString(request.SerializeToString()) == request
    assert 0 < refused < 15


KEYS = st.sampled_from(["name", "kind", "flags", "traceId", "status", "code", "attributes", "value", "intValue"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_span_is_refused_cleanly_or_survives_a_round_trip(span):
    try:
        request = parse_request("traces", traces(**span))
    except InvalidJson:
        return
    assert parse_request("traces", to_json(request)) == request
