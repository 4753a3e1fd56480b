import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanform
from tests.support.normalized import reply, sent
from tests.support.payloads import any_json

QUESTION = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Tides?"}]}])


def read(kind, **fields):
    source = {"kind": kind, **fields}
    before = copy.deepcopy(source)
    io = spanform.normalize_io(source).to_dict()
    assert source == before
    return io


def test_io_is_kept_as_it_came():
    assert read("io", io={"input": QUESTION}) == {
        "messages": [sent("user", "Tides?")],
        "toolDefinitions": [],
        "span": {"input": QUESTION, "output": None, "metadata": None},
    }


def test_an_event_record_pairs_its_metadata_by_position():
    tools = '[{"name": "tide"}]'
    record = {"output": "High", "metadata_names": ["tools", "user"], "metadata_values": [tools]}
    assert read("event-record", record=record) == {
        "messages": [reply("High")],
        "toolDefinitions": [{"name": "tide"}],
        "span": {"input": None, "output": "High", "metadata": {"tools": tools, "user": None}},
    }


def test_an_event_record_without_names_has_no_metadata():
    assert read("event-record", record={"metadata_names": [], "metadata_values": ["a"]})["span"]["metadata"] is None


PLAIN = {"gen_ai.input.messages": QUESTION, "gen_ai.response.finish_reasons": ["length"], "n": 2**60, "o": {"b": False}}
PAIRS = [
    {"key": "gen_ai.input.messages", "value": {"stringValue": QUESTION}},
    {"key": "gen_ai.response.finish_reasons", "value": {"arrayValue": {"values": [{"stringValue": "length"}]}}},
    {"key": "n", "value": {"intValue": str(2**60)}},
    {"key": "o", "value": {"kvlistValue": {"values": [{"key": "b", "value": {"boolValue": False}}]}}},
]


@pytest.mark.parametrize("attributes", [PLAIN, PAIRS], ids=["plain values", "OTLP/JSON"])
def test_a_span_with_events_and_its_own_finish_reason(attributes):
    events = [{"name": "gen_ai.choice", "attributes": {"message": "High"}}]
    context = {"scope": {"name": "tides", "version": "1"}, "resourceAttributes": {"service.name": "port"}}
    io = read("otel", span={"name": "chat", "attributes": attributes, "events": events}, context=context)
    assert io["messages"] == [sent("user", "Tides?"), reply("High", finish=("length", "length"))]
    assert io["span"]["input"] == QUESTION
    assert io["span"]["metadata"] == {
        "attributes": {"gen_ai.response.finish_reasons": ["length"], "n": 2**60, "o": {"b": False}},
        "resourceAttributes": {"service.name": "port"},
        "scope": {"name": "tides", "version": "1", "attributes": {}},
    }


@pytest.mark.parametrize(
    ("source", "named"),
    [
        (None, "kind"),
        ({"kind": "trace"}, "kind"),
        ({"kind": "io"}, "io"),
        ({"kind": "otel", "span": []}, "span"),
        ({"kind": "otel", "span": {"events": 1}}, "events"),
        ({"kind": "event-record", "record": {"metadata_names": "tools"}}, "metadata_names"),
    ],
)
def test_a_source_of_another_form_is_refused(source, named):
    with pytest.raises(ValueError, match=f'"{named}"'):
        spanform.normalize_io(source)


@given(st.sampled_from(["stringValue", "intValue", "arrayValue", "kvlistValue"]), any_json)
def test_a_malformed_attribute_value_does_not_raise(field, value):
    pairs = [value, {"key": "a", "value": {field: value}}, {"key": "b", "value": {field: {"values": value}}}]
    assert read("otel", span={"attributes": pairs, "events": [value]}, context=value)["messages"] == []
