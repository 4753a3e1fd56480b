from spanform.model import Data, File, FinishReason, Message, Reasoning, Text, ToolCall, ToolDefinition, ToolResult
from spanform.write.records.openai_chat import to_openai_chats, to_openai_tools

QUESTION = Message("user", [Text("Hi")], "input")


def answer(*parts, **fields):
    return Message("assistant", list(parts), "output", **fields)


def test_calls_without_ids_get_some_and_their_results_follow_by_name():
    calls = Message("assistant", [ToolCall(None, "tide", {"city": "Oslo"}), ToolCall(None, "time", None)], "input")
    results = Message("user", [ToolResult(None, "9", "time"), ToolResult(None, {"m": 1}), Text("So?")], "input")
    [chat] = to_openai_chats([QUESTION, calls, results, answer(Text("Now"))])
    assert chat[1:] == [
        {
            "role": "assistant",
            "tool_calls": [
                {"id": "call_1", "type": "function", "function": {"name": "tide", "arguments": '{"city":"Oslo"}'}},
                {"id": "call_2", "type": "function", "function": {"name": "time", "arguments": "{}"}},
            ],
        },
        {"role": "tool", "tool_call_id": "call_2", "content": "9"},
        {"role": "tool", "tool_call_id": "call_1", "content": '{"m":1}'},
        {"role": "user", "content": "So?"},
        {"role": "assistant", "content": "Now"},
    ]


def test_the_calls_of_one_turn_are_one_message_and_a_result_needs_its_call():
    turn = [Message("assistant", [part], "input") for part in (Text("Wait"), *(ToolCall(id, "t", {}) for id in "ab"))]
    results = Message("tool", [ToolResult("a", 1), ToolResult("b", 2)], "input")
    [chat] = to_openai_chats([QUESTION, *turn, results, answer(Text("3"))])
    assert (len(chat), chat[1]["content"], [call["id"] for call in chat[1]["tool_calls"]]) == (5, "Wait", ["a", "b"])
    assert list(to_openai_chats([QUESTION, results, answer(Text("3"))])) == []


def test_a_users_media_become_blocks():
    media = File("base64", "AA", "image/png"), File("base64", "BB", "audio/mpeg"), File("reference", "file-1")
    [chat] = to_openai_chats([Message("user", [Text("See"), *media], "input"), answer(Data({"a": 1}))])
    assert [message["content"] for message in chat] == [
        [
            {"type": "text", "text": "See"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}},
            {"type": "input_audio", "input_audio": {"data": "BB", "format": "mp3"}},
            {"type": "file", "file": {"file_id": "file-1"}},
        ],
        '{"a":1}',
    ]


def test_reasoning_and_the_providers_own_tools_are_left_out():
    search = ToolCall("s", "search", {}, provider_executed=True), ToolResult("s", "…", provider_executed=True)
    [chat] = to_openai_chats([QUESTION, answer(Reasoning("text", "Hm"), *search, Text("Yes"))])
    assert chat[1:] == [{"role": "assistant", "content": "Yes"}]
    tools = [ToolDefinition("web_search", type="web_search"), ToolDefinition("tide", "When", {"type": "object"})]
    assert to_openai_tools(tools) == [
        {"type": "function", "function": {"name": "tide", "description": "When", "parameters": {"type": "object"}}}
    ]


def test_each_usable_choice_is_a_conversation():
    failed = answer(Text("c"), finish_reason=FinishReason("error", "error"))
    chats = to_openai_chats([QUESTION, answer(Text("a")), answer(Text("b")), failed, answer()])
    assert [chat[-1]["content"] for chat in chats] == ["a", "b"]
    assert list(to_openai_chats([QUESTION])) == list(to_openai_chats([answer(Text("a"))])) == []
