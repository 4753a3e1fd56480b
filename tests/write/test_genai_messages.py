from spanform.model import Custom, Data, Message
from spanform.write.genai_messages import to_genai_definitions, to_genai_messages
from tests.support.normalized import (
    cases,
    normalized,
)

URL = "https://example.com/a"
PARTS = {
    "text": (
        {"type": "text", "text": "Hi", "lang": "en"},
        {"type": "text", "content": "Hi", "provider_metadata": {"lang": "en"}},
    ),
    "refusal": ({"type": "refusal", "refusal": "No."}, {"type": "text", "content": "No.", "refusal": True}),
    "reasoning": (
        {"type": "thinking", "thinking": "Hm", "signature": "Eq=="},
        {"type": "reasoning", "content": "Hm", "signature": "Eq=="},
    ),
    "redacted reasoning": (
        {"type": "redacted_thinking", "data": "Em=="},
        {"type": "reasoning", "content": "", "kind": "redacted", "data": "Em=="},
    ),
    "structured reasoning": (
        {"type": "reasoning", "content": {"a": 1}},
        {"type": "reasoning", "content": "", "kind": "data", "value": {"a": 1}},
    ),
    "a standard call stays as it is": ({"type": "tool_call", "id": "c1", "name": "tide", "arguments": {"a": 1}},) * 2,
    "server call": (
        {"type": "server_tool_use", "id": "c1", "name": "search", "input": {}},
        {
            "type": "server_tool_call",
            "id": "c1",
            "name": "search",
            "server_tool_call": {"type": "search", "input": {}},
            "tool_type": "server_tool_use",
        },
    ),
    "server result": (
        {"type": "web_search_tool_result", "tool_use_id": "c1", "content": [{"url": "https://example.org"}]},
        {
            "type": "server_tool_call_response",
            "id": "c1",
            "server_tool_call_response": {"type": "tool_result", "content": [{"url": "https://example.org"}]},
        },
    ),
    "compaction": ({"type": "compaction", "content": "So far"}, {"type": "compaction", "content": "So far"}),
    "invalid call": (
        {"type": "function", "name": "tide", "arguments": "{"},
        {"type": "tool_call", "id": None, "name": "tide", "arguments": "{", "tool_type": "function", "invalid": True},
    ),
    "inline file": (
        {"type": "file", "data": "JVBE", "mediaType": "application/pdf", "filename": "a.pdf"},
        {
            "type": "blob",
            "modality": "document",
            "content": "JVBE",
            "mime_type": "application/pdf",
            "filename": "a.pdf",
        },
    ),
    "base64 data URI": (
        {"type": "image", "url": "data:image/png;base64,AAAA"},
        {"type": "blob", "modality": "image", "content": "AAAA", "mime_type": "image/png"},
    ),
    "other data URI": (
        {"type": "image", "url": "data:image/svg+xml,<svg/>"},
        {"type": "uri", "modality": "image", "uri": "data:image/svg+xml,<svg/>", "mime_type": "image/svg+xml"},
    ),
    "a wildcard is only a modality": ({"type": "video", "url": URL}, {"type": "uri", "modality": "video", "uri": URL}),
    "reference": ({"type": "input_file", "file_id": "f1"}, {"type": "file", "modality": "document", "file_id": "f1"}),
    "data": ({"a": 1}, {"type": "data", "value": {"a": 1}}),
    "custom": ({"type": "map"}, {"type": "custom", "kind": "map", "value": {"type": "map"}}),
}


@cases("block, written", PARTS)
def test_part(block, written):
    messages = normalized({"role": "assistant", "content": [block]}).messages
    assert to_genai_messages(messages) == [{"role": "assistant", "parts": [written]}]


def test_each_result_has_a_message_of_its_own():
    results = [
        {"type": "tool-result", "toolCallId": id, "toolName": "tide", "output": "high", "isError": False} for id in "ab"
    ]
    message = {"id": "m1", "name": "Ada", "content": ["One", *results, "Two"], "stop_reason": "end_turn", "seen": True}
    shared = {"name": "Ada", "finish_reason": "unknown"}
    response = {"type": "tool_call_response", "response": "high", "name": "tide", "is_error": False}
    assert to_genai_messages(normalized(output=message).messages) == [
        {"role": "assistant", "parts": [{"type": "text", "content": "One"}], "id": "m1", **shared},
        {"role": "tool", "parts": [response | {"id": "a"}], **shared},
        {"role": "tool", "parts": [response | {"id": "b"}], **shared},
        {
            "role": "assistant",
            "parts": [{"type": "text", "content": "Two"}],
            "name": "Ada",
            "finish_reason": "stop",
            "finish_reason_raw": "end_turn",
            "provider_metadata": {"seen": True},
        },
    ]


@cases(
    "raw, written",
    {
        "none": (None, {"finish_reason": "unknown"}),
        "our own word": ("content_filter", {"finish_reason": "content_filter"}),
        "another word": ("tool_calls", {"finish_reason": "tool_call", "finish_reason_raw": "tool_calls"}),
        "an unknown word": ("tired", {"finish_reason": "unknown", "finish_reason_raw": "tired"}),
    },
)
def test_every_output_message_has_a_finish_reason(raw, written):
    messages = normalized(output={"content": "Hi", "finish_reason": raw}).messages
    assert to_genai_messages(messages) == [
        {"role": "assistant", "parts": [{"type": "text", "content": "Hi"}], **written}
    ]


def test_data_and_custom_parts_read_back_with_their_metadata():
    messages = [Message("user", [Data(1, "count", {"id": "i1"}), Custom("map", {}, {"id": "i2"})], "input")]
    assert normalized(to_genai_messages(messages)).messages == messages


def test_definitions_are_flat():
    tools = [
        {"name": "tide", "description": "Tides", "input_schema": {"type": "object"}, "strict": True},
        {"type": "web_search"},
    ]
    assert to_genai_definitions(normalized({"tools": tools}).tool_definitions) == [
        {
            "type": "function",
            "name": "tide",
            "description": "Tides",
            "parameters": {"type": "object"},
            "provider_metadata": {"strict": True},
        },
        {"type": "web_search", "name": "web_search"},
    ]
