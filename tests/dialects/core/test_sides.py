import json

import pytest

from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.sides import read_side
from tests.support.normalized import (
    answered,
    asked,
    cases,
    data,
    inline,
    linked,
    normalized,
    reply,
    sent,
    text,
)

HELLO = {"role": "user", "content": "Hi"}
BIG = 2**70 + 1

SIDES = {
    "null": (None, []),
    "null as text": ("null", []),
    "empty text": ("", []),
    "empty list": ([], []),
    "text": ("Hi", ["Hi"]),
    "text encoded once": ('"Hi"', ["Hi"]),
    "text that is a number": ("42", ["42"]),
    "text that is a bool": ("true", ["true"]),
    "JSON that was cut off": ('[{"role": "us', ['[{"role": "us']),
    "encoded twice": (json.dumps(json.dumps([HELLO])), [json.dumps([HELLO])]),
    "too deep to decode": ("[" * 5000 + "]" * 5000, ["[" * 5000 + "]" * 5000]),
    "number": (0, [data(0)]),
    "bool": (False, [data(False)]),
    "object": ({"city": "Oslo"}, [data({"city": "Oslo"})]),
    "`system` in plain data": ({"system": "metric"}, [data({"system": "metric"})]),
    "Python's constants": ('{"a": [NaN, Infinity, -Infinity]}', [data({"a": ["NaN", "Infinity", "-Infinity"]})]),
    "a large integer": (f'{{"a": {BIG}}}', [data({"a": BIG})]),
    "half a surrogate pair": ('"cut \\ud83d"', ["cut \ud83d"]),
    "mixed items": (["Hi", None, "", 1, [2]], ["Hi", data(1), data([2])]),
    "a batch is flattened once": ([["Hi"], [["deep"]]], ["Hi", data(["deep"])]),
}


@cases("value, parts", SIDES)
def test_what_is_no_message_gets_the_default_role_of_its_side(value, parts):
    assert asked(value) == [sent("user", part) for part in parts]
    assert answered(value) == [reply(part) for part in parts]


def says(words):
    return {"role": "user", "content": words}


def native(words):
    return {"message_history": [{"kind": "request", "parts": [{"part_kind": "user-prompt", "content": words}]}]}


CONTAINERS = {
    "input": {
        "input": [says("input")],
        "new_message": says("new_message"),
        "contents": [says("contents")],
        "_state": native("_state"),
        "messages": [says("messages")],
    },
    "output": {
        "choices": [{"message": says("choices")}],
        "output": [says("output") | {"type": "message"}],
        "candidates": [{"content": says("candidates")}],
        "generations": [{"text": "generations"}],
        "_state": native("_state"),
        "messages": [says("messages")],
    },
}


@pytest.mark.parametrize(("side", "key"), [(side, key) for side, root in CONTAINERS.items() for key in root])
def test_the_first_container_is_the_only_one_read(side, key):
    entries = list(CONTAINERS[side].items())
    root = dict(reversed(entries[list(CONTAINERS[side]).index(key) :]))
    assert [message["parts"] for message in normalized(**{side: root}).to_dict()["messages"]] == [[text(key)]]


@pytest.mark.parametrize(
    ("side", "key"),
    [("input", "messages"), ("input", "input"), ("output", "choices"), ("output", "candidates"), ("output", "output")],
)
def test_a_container_may_be_json_text(side, key):
    root = json.dumps({key: json.dumps(CONTAINERS[side][key])})
    assert [message["parts"] for message in normalized(**{side: root}).to_dict()["messages"]] == [[text(key)]]


def test_a_container_counts_only_on_its_own_side():
    assert asked({"choices": [{"text": "Hi"}]}) == [sent("user", data({"choices": [{"text": "Hi"}]}))]
    assert answered({"contents": "Hi"}) == [reply(data({"contents": "Hi"}))]


SYSTEM_PROMPTS = {
    "instructions first": ({"input": [HELLO], "system": "No", "instructions": "Yes"}, "Yes"),
    "instructions only beside input": ({"messages": [HELLO], "system": "Yes", "instructions": "No"}, "Yes"),
    "the first that has parts": ({"messages": [HELLO], "system": "", "systemInstruction": "Yes"}, "Yes"),
    "a system message wins": ({"messages": [{"role": "developer", "content": "Yes"}, HELLO], "system": "No"}, "Yes"),
}


@cases("root, prompt", SYSTEM_PROMPTS)
def test_the_top_level_system_prompt(root, prompt):
    assert asked(root) == [sent("system", prompt), sent("user", "Hi")]


def test_a_system_message_at_the_top_level_keeps_its_other_fields():
    system = {"role": "system", "content": "Be brief.", "providerOptions": {"cache": True}}
    assert asked({"system": system, "prompt": "Hi"})[0] == sent("system", "Be brief.", meta={"cache": True})


def test_output_has_no_top_level_system_prompt():
    assert answered({"messages": [HELLO], "system": "No"}) == [reply("Hi", role="user")]


def test_the_dialect_that_claimed_the_side_is_asked_first():
    image = {"type": "image", "url": "https://example.com/a", "image": "AAAA"}
    message = {"role": "user", "content": [image]}
    assert asked({"prompt": [message]}) == [sent("user", inline("AAAA", "image/*", meta={"url": image["url"]}))]
    assert asked({"messages": [message]}) == [sent("user", linked(image["url"], "image/*", meta={"image": "AAAA"}))]


def test_values_too_deep_to_compare_are_kept_whole():
    deep = {}
    for _ in range(5000):
        deep = {"a": deep}
    output = [{"parts": [{"functionCall": {"name": name, "args": deep}}]} for name in ("tide", "depth")]
    assert answered(output)[0]["parts"][0]["value"] is output


RESTS = {
    "parameters": ("input", {"messages": [HELLO], "system": "Hm", "tools": [{"name": "a"}], "seed": 1}, {"seed": 1}),
    "tools that were not understood": ("input", {"messages": [HELLO], "tools": [7]}, {"tools": [7]}),
    "a response that is the message": (
        "output",
        HELLO | {"model": "m", "usage": {"a": 1}},
        {"model": "m", "usage": {"a": 1}},
    ),
    "a choice's other fields": (
        "output",
        {"choices": [{"index": 0, "message": HELLO, "logprobs": [0.1], "finish_reason": "stop"}]},
        {"choices": [{"logprobs": [0.1]}]},
    ),
    "a second finish reason": (
        "output",
        {"choices": [{"message": HELLO, "finish_reason": "stop", "stop_reason": "</s>"}]},
        {"choices": [{"finish_reason": "stop"}]},
    ),
}


@cases("side, root, rest", RESTS)
def test_what_lies_beside_the_conversation_is_its_rest(side, root, rest):
    conversation = read_side(root, side, Toolbox())
    assert (conversation.rest, conversation.lossy) == (rest, False)


LOSSES = {
    "a message with no parts but other text": [{"role": "assistant", "thinking": "Hm"}],
    "text beside a wrapped message": [{"message": HELLO, "note": "Hm"}],
    "a listing that failed": [{"type": "mcp_list_tools", "tools": [], "error": "Refused"}],
    "different calls with one id": [{"id": "0", "name": name, "arguments": {}} for name in ("tide", "depth")],
}


@pytest.mark.parametrize("items", LOSSES.values(), ids=LOSSES)
def test_content_that_reaches_no_message_is_flagged(items):
    assert read_side(items, "output", Toolbox()).lossy
