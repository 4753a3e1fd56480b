from tests.support.normalized import (
    answered,
    asked,
    call,
    cases,
    linked,
    opaque_thought,
    reply,
    result,
    sent,
    thought,
)

CALL = {"tool_call": {"id": "c1", "function": {"name": "tide", "arguments": '{"a": 1}'}}}
TIDE = call("c1", "tide", {"a": 1}, "function")


def entry(kind, **fields):
    return {"message_content": {"type": kind, **fields}}


MESSAGES = {
    "calls": ({"tool_calls": [CALL]}, [TIDE]),
    "the deprecated call": (
        {"function_call_name": "tide", "function_call_arguments_json": '{"a": 1}'},
        [call(None, "tide", {"a": 1}, "function_call")],
    ),
    "one call in both places": (
        {"tool_calls": [CALL], "function_call_name": "tide", "function_call_arguments_json": '{"a": 1}'},
        [TIDE],
    ),
    "contents follow the content": ({"content": "One", "contents": [entry("text", text="Two")]}, ["One", "Two"]),
    "contents that repeat the content": ({"content": "One", "contents": [entry("text", text="One")]}, ["One"]),
    "a call among the contents": (
        {"contents": [entry("text", text="Wait."), CALL], "tool_calls": [CALL]},
        ["Wait.", TIDE],
    ),
    "image": (
        {"contents": [entry("image", image={"image": {"url": "https://example.com/a"}})]},
        [linked("https://example.com/a", "image/*")],
    ),
    "reasoning": ({"contents": [entry("reasoning", text="Hm", signature="Eq==")]}, [thought("Hm", "Eq==")]),
    "redacted reasoning": ({"contents": [entry("reasoning", data="Em==")]}, [opaque_thought("redacted", "Em==")]),
    "encrypted reasoning": (
        {"contents": [entry("reasoning", encrypted_content="gAAA", id="rs_1")]},
        [opaque_thought("encrypted", "gAAA", meta={"id": "rs_1"})],
    ),
}


@cases("fields, parts", MESSAGES)
def test_message(fields, parts):
    assert answered([{"message": {"role": "assistant", **fields}}]) == [reply(*parts)]


def test_a_result_as_contents():
    message = {"role": "tool", "tool_call_id": "c1", "contents": [entry("text", text="high")]}
    assert asked([{"message": message}]) == [sent("tool", result("c1", "high"))]
