import json

from tests.support.normalized import (
    answered,
    call,
    cases,
    inline,
    linked,
    parts_of,
    referenced,
    reply,
    result,
    text,
    thought,
)

SEARCH = {"type": "web_search", "query": "tides"}
ENVELOPE = json.dumps({"type": "function_result", "call_id": "call_1", "result": "high"})

BLOCKS = {
    "text": ({"type": "text", "content": "Hi"}, text("Hi")),
    "reasoning": ({"type": "reasoning", "content": "Hm"}, thought("Hm")),
    "call": (
        {"type": "tool_call", "id": "c1", "name": "tide", "arguments": {"a": 1}},
        call("c1", "tide", {"a": 1}, "tool_call"),
    ),
    "call by its other names": (
        {"type": "tool_call", "toolCallId": "c1", "id": "i1", "toolName": "tide", "input": "free text"},
        call("c1", "tide", "free text", "tool_call", meta={"id": "i1"}),
    ),
    "result": ({"type": "tool_call_response", "id": "c1", "response": '{"a": 1}'}, result("c1", {"a": 1})),
    "result by its other names": (
        {"type": "tool_call_response", "tool_use_id": "c1", "result": "down", "name": "tide", "isError": True},
        result("c1", "down", toolName="tide", isError=True),
    ),
    "server call": (
        {"type": "server_tool_call", "id": "s1", "name": "web_search", "server_tool_call": SEARCH},
        call("s1", "web_search", SEARCH, "server_tool_call", providerExecuted=True),
    ),
    "server result": (
        {"type": "server_tool_call_response", "id": "s1", "server_tool_call_response": SEARCH},
        result("s1", SEARCH),
    ),
    "blob": (
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
        inline("AAAA", "image/png"),
    ),
    "uri": ({"type": "uri", "modality": "video", "uri": "gs://b/a"}, linked("gs://b/a", "video/*")),
    "file": ({"type": "file", "modality": "audio", "file_id": "f1"}, referenced("f1", "audio/*")),
    "a document has no wildcard": ({"type": "file", "modality": "document", "file_id": "f1"}, referenced("f1")),
    "Agent Framework id": (
        {"type": "tool_call", "id": ["call_1", "run_1"], "name": "tide"},
        call("call_1", "tide", {}, "tool_call"),
    ),
    "Agent Framework id with no call_": ({"type": "tool_call_response", "id": ["run_1", "x1"]}, result("x1", None)),
    "Agent Framework result": (
        {"type": "tool_call_response", "id": ["run_1", "call_1"], "response": ENVELOPE},
        result("call_1", "high"),
    ),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


def test_a_message_has_a_name_and_a_finish_reason():
    message = {
        "role": "assistant",
        "name": "tides",
        "parts": [{"type": "text", "content": "Hi"}],
        "finish_reason": "stop",
    }
    assert answered([message]) == [reply("Hi", senderName="tides", finish=("stop", "stop"))]
