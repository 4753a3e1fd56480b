import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.normalized import (
    call,
    cases,
    custom,
    data,
    linked,
    opaque_thought,
    parts_of,
    result,
    text,
    thought,
)
from tests.support.payloads import any_json

NAMED = {"name": "tide", "arguments": {}}
NAMELESS = {"type": "tool_use", "id": "c1", "input": {}}

BLOCKS = {
    "string": ("Hi", text("Hi")),
    "scalar": (7, data(7)),
    "input text": ({"type": "input_text", "text": "Hi"}, text("Hi")),
    "text before content": ({"type": "text", "text": "Hi", "content": "Ho"}, text("Hi", meta={"content": "Ho"})),
    "thought": ({"type": "text", "text": "Hm", "thought": True}, thought("Hm")),
    "summary as text": ({"type": "reasoning", "summary": "Hm"}, thought("Hm")),
    "structured reasoning": ({"type": "reasoning", "content": {"a": 1}}, opaque_thought("data", {"a": 1})),
    "options, then metadata, win on a clash": (
        {
            "type": "text",
            "text": "Hi",
            "providerMetadata": {"c": 3},
            "providerOptions": {"b": 2, "c": 2, "d": None},
            "a": 1,
            "b": 1,
        },
        text("Hi", meta={"a": 1, "b": 2, "c": 3}),
    ),
    "a clash with a wrapper keeps both": (
        {"type": "image_url", "detail": "low", "image_url": {"url": "gs://b/a", "detail": "high"}},
        linked("gs://b/a", "image/*", meta={"detail": "low", "image_url": {"detail": "high"}}),
    ),
    "loose wrapped call": ({"function": NAMED}, call(None, "tide", {}, "function")),
    "loose call with call_id": ({"call_id": "c1", "id": "i1", **NAMED}, call("c1", "tide", {}, meta={"id": "i1"})),
    "loose call with toolName": ({"toolCallId": "c1", "toolName": "tide", "args": {}}, call("c1", "tide", {})),
    "loose call with an index": ({"index": 0, **NAMED}, call(None, "tide", {}, meta={"index": 0})),
    "loose call with a call type": ({"type": "agent_call", **NAMED}, call(None, "tide", {}, "agent_call")),
    "a name and arguments alone": (NAMED, data(NAMED)),
    "a call without a name": (NAMELESS, custom("tool_use", NAMELESS)),
    "unknown type": ({"type": "map", "zoom": None}, custom("map", {"type": "map", "zoom": None})),
    "a known type without its fields": ({"type": "image"}, custom("image", {"type": "image"})),
    "a type that is no string": ({"type": 7}, data({"type": 7})),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


@pytest.mark.parametrize(("id", "read"), [("c1", "c1"), ("", None), (None, None), (0, "0"), (17, "17")])
def test_call_id(id, read):
    assert parts_of({"type": "function", "id": id, **NAMED}) == [call(read, "tide", {}, "function")]


def test_what_cannot_be_an_id_is_kept():
    block = {"type": "function", "id": {"a": 1}, **NAMED}
    assert parts_of(block) == [call(None, "tide", {}, "function", meta={"id": {"a": 1}})]


ARGUMENTS = {
    "missing": (None, {}),
    "empty": ("", {}),
    "JSON text": ('{"a": "[1]"}', {"a": "[1]"}),
    "encoded twice": ('"{\\"a\\": 1}"', '{"a": 1}'),
    "a number as text": ("42", "42"),
    "a list": ([1], [1]),
    "tuples, numbers as keys and trailing commas": ("{1: (2,), 'None': (),}", {"1": [2], "None": []}),
    "a Python dict": ("{'a': True, 'b': None, 'c': [1.5, \"it's\"]}", {"a": True, "b": None, "c": [1.5, "it's"]}),
}


@cases("arguments, input", ARGUMENTS)
def test_arguments(arguments, input):
    block = {"type": "function", "name": "tide", "arguments": arguments}
    assert parts_of(block) == [call(None, "tide", input, "function")]


@pytest.mark.parametrize(
    "arguments",
    [
        "Oslo",
        '{"a": ',
        "{'a': len('x')}",
        "{1, 2}",
        "{'a': f'{a}'}",
        "{'a': 'cut}",
        "{'a': b'x'}",
        "{'a': " + "-" * 50_000 + "1}",
    ],
    ids=lambda text: text[:16],
)
def test_other_text_is_kept_and_is_invalid_only_for_a_function(arguments):
    blocks = [{"type": kind, "name": "tide", "arguments": arguments} for kind in ("function", "tool_call")]
    assert parts_of(*blocks) == [
        call(None, "tide", arguments, "function", invalid=True),
        call(None, "tide", arguments, "tool_call"),
    ]


@given(st.dictionaries(st.text(), any_json | st.text() | st.text("'\"\\(),: True")))
def test_the_repr_of_any_dict_gives_that_dict(arguments):
    block = {"type": "function", "name": "tide", "arguments": repr(arguments)}
    assert parts_of(block) == [call(None, "tide", arguments, "function")]


CITED = [{"type": "text", "text": "high", "citations": ["a"]}]
TWO = [{"type": "text", "text": "high"}, {"type": "text", "text": "low"}]
OUTPUTS = {
    "missing": (None, result("c1", None)),
    "decoded once": ('{"a": "[1]"}', result("c1", {"a": "[1]"})),
    "a number as text": ("42", result("c1", "42")),
    "text wrapper": ({"type": "text", "value": "[1]"}, result("c1", [1])),
    "json wrapper": ({"type": "json", "value": 0}, result("c1", 0)),
    "content wrapper": ({"type": "content", "value": TWO[:1]}, result("c1", "high")),
    "error-text wrapper": ({"type": "error-text", "value": "down"}, result("c1", "down", isError=True)),
    "error-json wrapper": ({"type": "error-json", "value": {"a": 1}}, result("c1", {"a": 1}, isError=True)),
    "denied": ({"type": "execution-denied", "value": "No."}, result("c1", "No.")),
    "another type is no wrapper": ({"type": "celsius", "value": 4}, result("c1", {"type": "celsius", "value": 4})),
    "one text block": ([{"type": "text", "text": '{"a": 1}'}], result("c1", {"a": 1})),
    "one text block that is not plain": (CITED, result("c1", CITED)),
    "two text blocks": (TWO, result("c1", TWO)),
}


@cases("output, part", OUTPUTS)
def test_output(output, part):
    assert parts_of({"type": "tool-result", "toolCallId": "c1", "output": output}) == [part]
