import pytest

from tests.support.normalized import (
    answered,
    asked,
    call,
    cases,
    custom,
    inline,
    linked,
    parts_of,
    referenced,
    reply,
    result,
    sent,
    thought,
)

URL = "https://example.com/a"
CALL = {"id": "c1", "name": "tide", "args": {"a": 1}}
PLAIN, ODD = (
    {"type": "text-plain", "text": "Notes", "mime_type": "text/plain"},
    {"type": "non_standard", "value": {"a": 1}},
)

BLOCKS = {
    "call": ({"type": "tool_call", **CALL}, call("c1", "tide", {"a": 1}, "tool_call")),
    "server call": (
        {"type": "server_tool_call", **CALL},
        call("c1", "tide", {"a": 1}, "server_tool_call", providerExecuted=True),
    ),
    "server result": ({"type": "server_tool_result", "tool_call_id": "c1", "output": [1]}, result("c1", [1])),
    "failed server result": (
        {"type": "server_tool_result", "tool_call_id": "c1", "status": "error"},
        result("c1", None, isError=True),
    ),
    "reasoning": ({"type": "reasoning", "reasoning": "Hm"}, thought("Hm")),
    "image": ({"type": "image", "url": URL}, linked(URL, "image/*")),
    "audio": ({"type": "audio", "base64": "UklG", "mime_type": "audio/wav"}, inline("UklG", "audio/wav")),
    "video": ({"type": "video", "file_id": "f1"}, referenced("f1", "video/*")),
    "file": ({"type": "file", "base64": "JVBE"}, inline("JVBE")),
    "version 0.3 image": (
        {"type": "image", "source_type": "base64", "data": "AAAA", "mime_type": "image/png"},
        inline("AAAA", "image/png"),
    ),
    "plain text file": (PLAIN, custom("text-plain", PLAIN)),
    "non-standard": (ODD, custom("non_standard", ODD)),
}


def serialized(class_name, **kwargs):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", class_name], "kwargs": kwargs}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


@pytest.mark.parametrize(
    ("class_name", "kind", "role"),
    [
        ("SystemMessage", "system", "system"),
        ("HumanMessage", "human", "user"),
        ("AIMessage", "ai", "assistant"),
        ("AIMessageChunk", "AIMessageChunk", "assistant"),
    ],
)
def test_the_three_forms_of_a_message_agree(class_name, kind, role):
    fields = {"content": "Hi", "id": "m1", "name": None, "additional_kwargs": {}, "response_metadata": {}}
    forms = [serialized(class_name, **fields), {"type": kind, **fields}, {"type": kind, "data": fields}]
    assert asked(forms) == [sent(role, "Hi", id="m1")] * 3


MESSAGES = {
    "a role beats the class": (serialized("HumanMessage", role="system", content="Hi"), sent("system", "Hi")),
    "function message": (
        serialized("FunctionMessage", name="tide", content="high"),
        sent("tool", result(None, "high", toolName="tide")),
    ),
    "tool message": (
        serialized("ToolMessage", tool_call_id="c1", name="tide", content="down", status="error", artifact={"a": 1}),
        sent("tool", result("c1", "down", toolName="tide", isError=True, meta={"artifact": {"a": 1}})),
    ),
    "dict form with only calls": (
        {"type": "ai", "data": {"tool_calls": [CALL]}},
        sent("assistant", call("c1", "tide", {"a": 1})),
    ),
    "fields beside the wrapper": (
        {"type": "human", "data": {"content": "Hi"}, "session": "s1"},
        sent("user", "Hi", meta={"session": "s1"}),
    ),
    "chunks of calls are dropped": (
        {"type": "AIMessageChunk", "content": "", "tool_calls": [CALL], "tool_call_chunks": [{"args": '{"a"'}]},
        sent("assistant", call("c1", "tide", {"a": 1})),
    ),
    "chunks of text are joined": (
        serialized("AIMessageChunk", content=[{"type": "text", "text": word, "index": 0} for word in ("Hi", "gh")]),
        sent("assistant", "High"),
    ),
    "invalid call": (
        {"type": "ai", "content": "", "invalid_tool_calls": [CALL | {"args": '{"a', "error": "Bad JSON"}]},
        sent("assistant", call("c1", "tide", '{"a', invalid=True, meta={"error": "Bad JSON"})),
    ),
    "an invalid call that is also among the raw ones": (
        {
            "type": "ai",
            "additional_kwargs": {"tool_calls": [{"id": "c1", "function": {"name": "tide", "arguments": '{"a'}}]},
            "invalid_tool_calls": [CALL | {"args": '{"a', "error": "Bad JSON"}],
        },
        sent("assistant", call("c1", "tide", '{"a', "function", invalid=True, meta={"error": "Bad JSON"})),
    ),
    "additional_kwargs": (
        {"type": "ai", "content": "Hi", "additional_kwargs": {"reasoning_content": "Hm", "refusal": None, "x": 1}},
        sent("assistant", thought("Hm"), "Hi", meta={"additional_kwargs": {"x": 1}}),
    ),
}


@cases("item, message", MESSAGES)
def test_message(item, message):
    assert asked([item]) == [message]


def test_a_batch_is_flattened():
    batch = [[serialized("HumanMessage", content="One")], [serialized("HumanMessage", content="Two")]]
    assert asked(batch) == asked({"messages": batch}) == [sent("user", "One"), sent("user", "Two")]


def test_generations_flat_or_in_batches():
    generations = [
        {"text": "Hi", "message": serialized("AIMessage", content="Hi"), "generation_info": {"finish_reason": "stop"}},
        {"text": "Once upon", "type": "Generation", "generation_info": None},
    ]
    expected = [reply("Hi", finish=("stop", "stop")), reply("Once upon")]
    assert answered({"generations": generations}) == answered({"generations": [generations]}) == expected
