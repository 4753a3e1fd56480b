import pytest

from tests.support.normalized import (
    answered,
    asked,
    call,
    cases,
    data,
    inline,
    linked,
    normalized,
    opaque_thought,
    parts_of,
    referenced,
    reply,
    result,
    sent,
    text,
    thought,
)

CITATION = {"type": "url_citation", "url": "https://example.com/tides", "start_index": 0, "end_index": 9}
PDF = "data:application/pdf;base64,JVBERi0="
OSLO = {"city": "Oslo"}
FUNCTION = {"name": "tide", "arguments": '{"city": "Oslo"}'}

BLOCKS = {
    "chat function": ({"id": "c1", "type": "function", "function": FUNCTION}, call("c1", "tide", OSLO, "function")),
    "leftovers of the wrapper, and a streaming index": (
        {"index": 0, "id": "c1", "type": "function", "function": FUNCTION | {"parsed_arguments": OSLO}},
        call("c1", "tide", OSLO, "function", meta={"index": 0, "parsed_arguments": OSLO}),
    ),
    "responses function": (
        {"type": "function_call", "id": "fc_1", "call_id": "c1", "status": "completed", **FUNCTION},
        call("c1", "tide", OSLO, "function_call", meta={"id": "fc_1", "status": "completed"}),
    ),
    "arguments that were cut off": (
        {"type": "function_call", "call_id": "c1", "name": "tide", "arguments": '{"city": "Os'},
        call("c1", "tide", '{"city": "Os', "function_call", invalid=True),
    ),
    "chat custom tool": (
        {"type": "custom", "id": "c1", "custom": {"name": "sql", "input": "SELECT 1"}},
        call("c1", "sql", "SELECT 1", "custom"),
    ),
    "responses custom tool": (
        {"type": "custom_tool_call", "id": "ctc_1", "call_id": "c1", "name": "sql", "input": "SELECT 1"},
        call("c1", "sql", "SELECT 1", "custom", meta={"id": "ctc_1"}),
    ),
    "mcp call": (
        {"type": "mcp_call", "id": "mcp_1", "server_label": "sea", "output": "high", "error": None, **FUNCTION},
        call("mcp_1", "tide", OSLO, "mcp_call", providerExecuted=True, meta={"server_label": "sea", "output": "high"}),
    ),
    "refusal": ({"type": "refusal", "refusal": "I can't."}, text("I can't.", refusal=True)),
    "cited text": (
        {"type": "output_text", "text": "High tide", "annotations": [CITATION], "logprobs": []},
        text("High tide", meta={"citations": [CITATION]}),
    ),
    "chat image": (
        {"type": "image_url", "image_url": {"url": "https://example.com/a", "detail": "low"}},
        linked("https://example.com/a", "image/*", meta={"detail": "low"}),
    ),
    "responses image": (
        {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto"},
        linked("data:image/png;base64,AAAA", "image/png", meta={"detail": "auto"}),
    ),
    "uploaded image": ({"type": "input_image", "image_url": None, "file_id": "f1"}, referenced("f1", "image/*")),
    "audio": ({"type": "input_audio", "input_audio": {"data": "UklG", "format": "wav"}}, inline("UklG", "audio/wav")),
    "audio without a format": ({"type": "input_audio", "input_audio": {"data": "UklG"}}, inline("UklG", "audio/*")),
    "chat file": (
        {"type": "file", "file": {"file_data": PDF, "filename": "a.pdf"}},
        linked(PDF, "application/pdf", filename="a.pdf"),
    ),
    "uploaded chat file": ({"type": "file", "file": {"file_id": "f1"}}, referenced("f1")),
    "inline file before its id": (
        {"type": "input_file", "file_data": "JVBERi0=", "file_id": "f1"},
        inline("JVBERi0=", meta={"file_id": "f1"}),
    ),
    "linked file": ({"type": "input_file", "file_url": "https://example.com/a"}, linked("https://example.com/a")),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


@pytest.mark.parametrize(
    ("name", "where"),
    [
        *(
            (name, {"providerExecuted": True})
            for name in ("web_search", "file_search", "code_interpreter", "image_generation", "tool_search")
        ),
        *((name, {}) for name in ("computer", "local_shell", "shell", "apply_patch")),
    ],
)
def test_a_built_in_call_is_named_after_its_type(name, where):
    block = {"type": f"{name}_call", "id": "b1", "status": "completed", "action": {"query": "tides"}}
    expected = call("b1", name, {"action": {"query": "tides"}}, f"{name}_call", meta={"status": "completed"}, **where)
    assert parts_of(block) == [expected]


@pytest.mark.parametrize("name", ["function", "custom_tool", "computer", "local_shell", "shell", "apply_patch"])
def test_a_call_output_is_a_tool_message(name):
    item = {"type": f"{name}_call_output", "call_id": "c1", "output": '{"level": 2}'}
    assert asked({"input": [item]}) == [sent("tool", result("c1", {"level": 2}))]


def test_a_reasoning_item_gives_content_then_summary_then_the_encrypted_payload():
    item = {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [{"type": "summary_text", "text": "Short"}],
        "content": [{"type": "reasoning_text", "text": "Long"}],
        "encrypted_content": "gAAA",
    }
    parts = [thought("Long", meta={"id": "rs_1"}), thought("Short"), opaque_thought("encrypted", "gAAA")]
    assert asked({"input": [item]}) == [sent("assistant", *parts)]


def test_an_empty_reasoning_item_makes_no_message():
    assert answered({"output": [{"type": "reasoning", "id": "rs_1", "summary": []}]}) == []


def test_each_choice_is_a_message_with_its_own_finish_reason():
    audio = {"id": "au_1", "data": "UklG", "transcript": "Low tide"}
    choices = [
        {
            "index": 0,
            "message": {"role": "assistant", "content": "High", "annotations": [CITATION]},
            "finish_reason": "stop",
        },
        {
            "index": 1,
            "message": {"role": "assistant", "content": None, "refusal": "No."},
            "finish_reason": "content_filter",
        },
        {"index": 2, "message": {"role": "assistant", "audio": audio}},
        {"index": 3, "delta": {"content": "Hi"}, "finish_reason": None},
        {"index": 4, "text": "Once upon", "finish_reason": "length"},
    ]
    assert answered({"id": "chatcmpl-1", "model": "gpt-5", "choices": choices}) == [
        reply(text("High", meta={"citations": [CITATION]}), finish=("stop", "stop")),
        reply(text("No.", refusal=True), finish=("content-filter", "content_filter")),
        reply(inline("UklG", "audio/*", meta={"id": "au_1", "transcript": "Low tide"})),
        reply("Hi"),
        reply("Once upon", finish=("length", "length")),
    ]


def test_replayed_audio_is_a_reference():
    assert asked([{"role": "assistant", "audio": {"id": "au_1"}}]) == [sent("assistant", referenced("au_1", "audio/*"))]


def test_the_deprecated_function_messages():
    messages = [
        {"role": "assistant", "content": None, "function_call": FUNCTION},
        {"role": "function", "name": "tide", "content": "high"},
    ]
    assert asked(messages) == [
        sent("assistant", call(None, "tide", OSLO, "function_call")),
        sent("tool", result(None, "high", toolName="tide")),
    ]


def test_a_responses_request_has_its_instructions_in_front():
    request = {"model": "gpt-5", "instructions": "Be brief.", "input": "Tides?"}
    assert asked(request) == [sent("system", "Be brief."), sent("user", "Tides?")]


def test_an_input_string_without_a_model_is_just_data():
    assert asked({"input": "Tides?"}) == [sent("user", data({"input": "Tides?"}))]


@cases(
    "ending, finish",
    {
        "status": ({"status": "completed"}, ("stop", "completed")),
        "incomplete": (
            {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
            ("length", "max_output_tokens"),
        ),
    },
)
def test_a_response_joins_its_calls_and_finishes_on_the_last_message(ending, finish):
    output = [
        {"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": "Wait."}]},
        {"type": "function_call", "call_id": "c1", **FUNCTION},
        {"type": "mcp_list_tools", "id": "l1", "server_label": "sea", "tools": [{"name": "depth"}]},
        {"type": "function_call", "call_id": "c2", **FUNCTION},
    ]
    io = normalized(output={"output": output, **ending}).to_dict()
    assert io["messages"] == [
        reply("Wait.", id="msg_1"),
        reply(call("c1", "tide", OSLO, "function_call"), call("c2", "tide", OSLO, "function_call"), finish=finish),
    ]
    assert io["toolDefinitions"] == [{"name": "depth"}]


def test_the_status_outlives_a_last_item_that_repeats_a_call():
    item = {"type": "function_call", "call_id": "c1", **FUNCTION}
    output = [item, {"role": "assistant", "content": "Wait."}, item]
    assert answered({"output": output, "status": "completed"})[-1] == reply("Wait.", finish=("stop", "completed"))
