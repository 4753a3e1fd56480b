import json

import pytest

from tests.support.normalized import (
    answered,
    asked,
    call,
    cases,
    data,
    inline,
    opaque_thought,
    reply,
    result,
    sent,
    text,
    thought,
)

RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "high"}
CALL = {"type": "tool_use", "id": "c1", "name": "tide", "input": {}}
TIDE = call("c1", "tide", {}, "tool_use")
STOP = {"type": "stop", "raw": "stop"}


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("system", ["system", "developer", "SYSTEM"]),
        ("user", ["user", "human", "Human"]),
        ("assistant", ["assistant", "model", "ai", "AI"]),
    ],
)
@pytest.mark.parametrize("field", ["role", "author"])
def test_role(field, role, names):
    messages = [{field: name, "content": "Hi"} for name in names]
    assert asked(messages) == [sent(role, "Hi")] * len(names)
    assert answered(messages) == [reply("Hi", role=role)] * len(names)


ITEMS = {
    "no role": ({"content": "Hi"}, sent("user", "Hi")),
    "an agent's name as the role": ({"role": "critic", "content": "Hi"}, sent("user", "Hi", senderName="critic")),
    "a name beside such a role": (
        {"role": "critic", "name": "Ada", "content": "Hi"},
        sent("user", "Hi", senderName="Ada", meta={"role": "critic"}),
    ),
    "the role before the type": ({"role": "system", "type": "human", "content": "Hi"}, sent("system", "Hi")),
    "id and remainder": (
        {"role": "user", "content": "Hi", "id": "m1", "seen": False, "a": None, "b": [], "c": {}},
        sent("user", "Hi", id="m1", meta={"seen": False}),
    ),
    "an id that is no string": ({"role": "user", "content": "Hi", "id": 7}, sent("user", "Hi", meta={"id": 7})),
    "a block with `content` is no message": (RESULT, sent("tool", result("c1", "high"))),
    "bare reasoning": ({"type": "thinking", "thinking": "Hm"}, sent("assistant", thought("Hm"))),
    "bare text": ({"type": "text", "text": "Hi"}, sent("user", "Hi")),
    "the envelope's finish reason wins": (
        {"index": 0, "finish_reason": "stop", "message": {"content": "Hi", "finish_reason": "length"}},
        sent("user", "Hi", finishReason=STOP, meta={"finish_reason": "length"}),
    ),
    "text beside a finish reason": ({"message": "Hi", "finish_reason": "stop"}, sent("user", "Hi", finishReason=STOP)),
    "blocks beside a finish reason": (
        {"message": [{"text": "Hi"}], "finish_reason": "stop"},
        sent("user", "Hi", finishReason=STOP),
    ),
    "a `message` field of plain data": ({"message": "Hi"}, sent("user", data({"message": "Hi"}))),
    "tool message": (
        {"role": "tool", "tool_call_id": "c1", "name": "tide", "content": '{"a": 1}'},
        sent("tool", result("c1", {"a": 1}, toolName="tide")),
    ),
    "tool message by type": ({"type": "tool", "tool_call_id": 7, "content": ""}, sent("tool", result("7", ""))),
    "tool message of results": (
        {"role": "tool", "tool_call_id": "c1", "content": [RESULT]},
        sent("tool", result("c1", "high")),
    ),
    "tool message of another call's results": (
        {"role": "tool", "tool_call_id": "c2", "content": [RESULT]},
        sent("tool", result("c1", "high"), meta={"tool_call_id": "c2"}),
    ),
    "results belong to the tool": ({"role": "user", "content": [RESULT]}, sent("tool", result("c1", "high"))),
    "calls belong to the assistant": ({"role": "tool", "content": [CALL]}, sent("assistant", TIDE)),
    "a tool's text is a result": ({"role": "tool", "content": "high"}, sent("tool", result(None, "high"))),
    "a tool's data is a result": ({"role": "tool", "content": {"a": 1}}, sent("tool", result(None, {"a": 1}))),
}


@cases("item, message", ITEMS)
def test_item(item, message):
    assert asked([item]) == [message]


@pytest.mark.parametrize("content", [None, "", [], [{"type": "text", "text": ""}]])
def test_a_message_without_parts_is_dropped(content):
    assert answered([{"role": "assistant", "content": content, "finish_reason": "stop"}]) == []


def test_only_neighbouring_bare_calls_are_joined():
    assert asked([CALL, CALL, RESULT, CALL]) == [
        sent("assistant", TIDE, TIDE),
        sent("tool", result("c1", "high")),
        sent("assistant", TIDE),
    ]


def function(id, arguments="{}"):
    return {"id": id, "type": "function", "function": {"name": "tide", "arguments": arguments}}


MIXED = json.dumps([CALL, {"type": "text", "text": "Hi"}])
PARTS = {
    "an object is one block": ({"content": {"type": "text", "text": "Hi"}}, ["Hi"]),
    "a number is data": ({"content": 0}, [data(0)]),
    "JSON text stays text": ({"content": '{"a": 1}'}, ['{"a": 1}']),
    "an empty list as text": ({"content": "[]"}, ["[]"]),
    "JSON text of more than calls": ({"content": MIXED}, [MIXED]),
    "JSON text of calls and results": ({"content": "\n" + json.dumps([CALL, RESULT])}, [TIDE, result("c1", "high")]),
    "calls as JSON text": ({"toolCalls": json.dumps([CALL])}, [TIDE]),
    "thinking blocks": (
        {"thinking_blocks": [{"type": "thinking", "thinking": "Hm"}], "reasoning_content": "Hm"},
        [thought("Hm")],
    ),
    "reasoning text": ({"content": "Hi", "reasoning": "Hm"}, [thought("Hm"), "Hi"]),
    "reasoning text that the content has": (
        {"content": [{"type": "reasoning", "text": "Hm"}], "reasoning_content": "Hm"},
        [thought("Hm")],
    ),
    "a call in two carriers": ({"content": [CALL], "tool_calls": [function("c1")]}, [TIDE]),
    "a call again without its id": ({"content": [CALL], "tool_calls": [function(None)]}, [TIDE]),
    "a streamed block gets its arguments": (
        {"content": [CALL], "tool_calls": [function("c1", '{"a": 1}')]},
        [call("c1", "tide", {"a": 1}, "tool_use")],
    ),
    "equal calls in one carrier": ({"tool_calls": [function(None)] * 2}, [call(None, "tide", {}, "function")] * 2),
    "a call without a name": ({"tool_calls": [{"id": "c1"}]}, [data({"id": "c1"})]),
    "citations": (
        {"content": [CALL, "One", "Two"], "citations": ["https://example.com"]},
        [TIDE, text("One", meta={"citations": ["https://example.com"]}), "Two"],
    ),
    "empty siblings": ({"content": "Hi", "tool_calls": [], "function_call": {}, "audio": {}, "refusal": ""}, ["Hi"]),
    "the order of all siblings": (
        {
            "invalid_tool_calls": [{"id": "c4", "name": "tide", "args": "{"}],
            "additional_kwargs": {"tool_calls": [function("c3")]},
            "audio": {"data": "UklG"},
            "refusal": "No.",
            "function_call": {"name": "depth"},
            "toolCalls": [function("c2")],
            "tool_calls": [function("c1")],
            "content": "Hi",
            "redacted_thinking": [{"type": "redacted_thinking", "data": "Em=="}],
            "thinking": [{"type": "thinking", "content": "Hm"}],
        },
        [
            thought("Hm"),
            opaque_thought("redacted", "Em=="),
            "Hi",
            call("c1", "tide", {}, "function"),
            call("c2", "tide", {}, "function"),
            call(None, "depth", {}, "function_call"),
            text("No.", refusal=True),
            inline("UklG", "audio/*"),
            call("c3", "tide", {}, "function"),
            call("c4", "tide", "{", invalid=True),
        ],
    ),
}


@cases("fields, parts", PARTS)
def test_parts(fields, parts):
    assert asked([{"role": "assistant", **fields}]) == [sent("assistant", *parts)]


def test_parts_come_before_content():
    assert asked([{"parts": ["One"], "content": ["Two"]}]) == [sent("user", "One", meta={"content": ["Two"]})]
