import copy

import pytest

from spanform.model import (
    Custom,
    Data,
    File,
    FinishReason,
    Message,
    NormalizedIO,
    Reasoning,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from spanform.write.records.chatml import compact_form, to_chatml


def io_of(*messages, tools=(), **span):
    return NormalizedIO(list(messages), list(tools), {"input": None, "output": None} | span)


def flat(*parts, role="assistant", **fields):
    return to_chatml(io_of(Message(role, list(parts), "output", **fields)))["allMessages"]


def calling(source, *names):
    return Message("assistant", [ToolCall(f"id-{name}", name, None) for name in names], source)


def test_one_text_is_a_string_and_several_are_a_list():
    assert flat(Text("Hi"), sender_name="bot") == [{"role": "assistant", "name": "bot", "content": "Hi"}]
    assert flat(Text("a"), Text("b"))[0]["content"] == [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]


def test_calls_are_flat():
    calls = flat(ToolCall("c1", "find", {"n": 1.0}, "function"), ToolCall(None, "find", "{bad", invalid=True))
    assert calls[0]["tool_calls"] == [
        {"id": "c1", "name": "find", "arguments": '{"n":1}', "type": "function", "index": 0},
        {"id": "", "name": "find", "arguments": '"{bad"', "index": 1, "invalid": True},
    ]


def test_each_result_is_a_message_and_the_last_piece_has_the_message_entries():
    parts = [
        ToolCall("c1", "search", None),
        ToolResult("c1", {"hits": 0}, "search"),
        ToolResult(None, "boom", is_error=True),
        Text("Again"),
        ToolCall("c2", "search", None),
    ]
    assert flat(*parts, finish_reason=FinishReason("tool-calls", "tool_use")) == [
        {"role": "assistant", "tool_calls": [{"id": "c1", "name": "search", "arguments": "{}", "index": 0}]},
        {"role": "tool", "name": "search", "content": {"hits": 0}, "tool_call_id": "c1"},
        {"role": "tool", "content": "boom", "json": {"is_error": True}},
        {
            "role": "assistant",
            "content": "Again",
            "tool_calls": [{"id": "c2", "name": "search", "arguments": "{}", "index": 1}],
            "json": {"finish_reason": "tool_use"},
        },
    ]


def test_reasoning():
    kinds = [Reasoning("text", "hm", "sig"), Reasoning("data", {"step": 1}), Reasoning("encrypted", "xx")]
    assert flat(*kinds, Reasoning("redacted", "yy")) == [
        {
            "role": "assistant",
            "thinking": [
                {"type": "thinking", "content": "hm", "signature": "sig"},
                {"type": "thinking", "content": '{"step":1}'},
            ],
            "redacted_thinking": [
                {"type": "redacted_thinking", "data": "xx"},
                {"type": "redacted_thinking", "data": "yy"},
            ],
        }
    ]


@pytest.mark.parametrize(
    ("file", "kind", "fields"),
    [
        (
            File("url", "https://x/a", "image/*", metadata={"detail": "low"}),
            "image_url",
            {"url": "https://x/a", "detail": "low"},
        ),
        (File("base64", "QQ==", "image/png"), "image_url", {"url": "data:image/png;base64,QQ=="}),
        (File("base64", "QQ==", "image/*"), "image_url", {"url": "data:application/octet-stream;base64,QQ=="}),
        (File("base64", "QQ==", "audio/wav"), "input_audio", {"data": "data:audio/wav;base64,QQ=="}),
        (
            File("reference", "f1", "text/csv", "a.csv"),
            "file",
            {"url": "f1", "mediaType": "text/csv", "filename": "a.csv"},
        ),
        (
            File("reference", "m1", "image/png", metadata={"source": "bytes"}),
            "image_url",
            {"url": "@@@langfuseMedia:type=image/png|id=m1|source=bytes@@@"},
        ),
    ],
)
def test_files(file, kind, fields):
    assert flat(file, role="user") == [{"role": "user", "content": [{"type": kind, kind: fields}]}]


def test_only_an_assistants_first_audio_is_spoken_output():
    spoken = File("reference", "a1", "audio/*", metadata={"transcript": "Hello", "expires_at": 5})
    assert flat(spoken, File("reference", "a2", "audio/*")) == [
        {
            "role": "assistant",
            "audio": {"data": "a1", "transcript": "Hello"},
            "content": [{"type": "input_audio", "input_audio": {"data": "a2"}}],
            "json": {"partMetadata": [{"expires_at": 5}]},
        }
    ]


def test_a_placeholder_counts_only_as_the_single_part():
    slot = Custom("placeholder", {"type": "placeholder", "name": "history"})
    assert flat(slot, role="user") == [{"role": "user", "type": "placeholder", "name": "history"}]
    assert flat(slot, Text("x"))[0]["json"] == {"parts": [slot.value]}


@pytest.mark.parametrize(
    ("parts", "metadata", "passthrough"),
    [
        ([Data([1, 2])], None, [1, 2]),
        ([Data(1), Custom("x", 2)], None, {"parts": [1, 2]}),
        ([Data(1)], {"run": 7}, {"run": 7, "parts": [1]}),
        ([Text("x")], {"a": 1, "additional_kwargs": {"b": 2}}, {"a": 1, "b": 2}),
        ([Text("x")], {"a": 1, "additional_kwargs": {"a": 2}}, {"a": 1, "additional_kwargs": {"a": 2}}),
        ([Data(1)], {"parts": "theirs"}, {"parts": [1], "providerMetadata": {"parts": "theirs"}}),
        ([Text("x", metadata={"citations": [1]})], None, {"partMetadata": [{"citations": [1]}]}),
        ([Text("No", refusal=True)], None, {"refusal": True}),
    ],
)
def test_the_passthrough_hides_nothing(parts, metadata, passthrough):
    assert flat(*parts, metadata=metadata)[0]["json"] == passthrough


def test_output_calls_are_numbered_and_the_most_called_tool_is_first():
    last = calling("output", "c", "undefined")
    last.parts.insert(0, ToolCall("bad", "a", "{", invalid=True))
    tools = [ToolDefinition("a", "First", {"type": "object"}), *map(ToolDefinition, "bca")]
    view = to_chatml(io_of(calling("input", "a"), calling("output", "c", "b"), last, tools=tools))

    first = {"name": "a", "description": "First", "parameters": {"type": "object"}}
    assert view["allTools"] == [{"name": "c"}, {"name": "b"}, first]
    assert [message.get("tools") for message in view["allMessages"]] == [
        [first, {"name": "b"}, {"name": "c"}],
        None,
        None,
    ]
    assert view["toolNameToDefinitionNumber"] == {"c": 1, "b": 2, "a": 3}
    assert view["toolCallCounts"] == {"c": 2, "b": 1, "undefined": 1}
    assert view["messageToToolCallNumbers"] == {"1": [1, 2], "2": [3, 4]}
    assert view["toolCallsByName"]["b"] == [{"id": "id-b", "name": "b", "arguments": "{}", "invocationNumber": 2}]


def test_input_messages_are_counted_after_splitting():
    results = Message("tool", [ToolResult("a", 1), ToolResult("b", 2)], "input")
    assert to_chatml(io_of(results, calling("output", "x")))["inputMessageCount"] == 2


def test_a_conversation_on_either_side_is_a_chat():
    state = Message("user", [Data({"step": 1})], "input")
    assert not to_chatml(io_of())["canDisplayAsChat"]
    assert not to_chatml(io_of(state))["canDisplayAsChat"]
    assert to_chatml(io_of(state, Message("assistant", [Text("Done")], "output")))["canDisplayAsChat"]


def test_additional_input_is_omitted_when_empty():
    io = io_of()
    assert "additionalInput" not in to_chatml(io)
    io.additional_input = {"temperature": 0}
    assert to_chatml(io)["additionalInput"] == {"temperature": 0}


def test_the_size_guard_counts_decoded_values_and_cuts_nothing():
    io = io_of(Message("user", [Text("hello")], "input"), input='{"ab": [1.0, true]}')
    size = (2 + 2 + 3 + (2 + 2 + 5)) + len("null") + (2 + 1 + (2 + (4 + 4 + 3) + (7 + 5 + 3)))
    assert to_chatml(io, markdown_limit=size)["shouldRenderMarkdown"]
    over = to_chatml(io, markdown_limit=size - 1)
    assert not over["shouldRenderMarkdown"]
    assert over["allMessages"] == [{"role": "user", "content": "hello"}]


@pytest.mark.parametrize(("length", "allowed"), [(149_994, True), (149_995, False)])
def test_the_default_size_limit(length, allowed):
    assert to_chatml(io_of(input="x" * length))["shouldRenderMarkdown"] is allowed


def test_the_normalized_result_is_left_alone():
    image = File("url", "https://x/a", "image/*", metadata={"detail": "low"})
    io = io_of(Message("user", [image], "input", metadata={"additional_kwargs": {"a": 1}}), tools=[ToolDefinition("t")])
    before = copy.deepcopy(io)
    to_chatml(io)
    assert io == before


def test_the_compact_form_is_the_last_content_or_the_raw_value():
    asked = [Message("user", [Text(text)], "input") for text in ("first", "last")]
    io = io_of(*asked, calling("output", "x"), output={"raw": 1})
    assert compact_form(io, "input") == '"last"'
    assert compact_form(io, "output") == {"raw": 1}
