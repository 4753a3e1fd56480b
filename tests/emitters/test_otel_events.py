"""Content in span events and log records."""

import json

import pytest

from tests.support.spans import CHAT, DETAILS, answering, dotted, extract, forward, text

QUESTION = [{"role": "user", "content": "Hi"}]
ANSWER = [{"role": "assistant", "content": "Hello"}]


def test_details_beat_per_message_events():
    events = [("gen_ai.user.message", {"content": "Other"}), (DETAILS, {"gen_ai.input.messages": QUESTION})]
    assert extract({}, events=events)[0] == QUESTION


def test_details_are_joined_unless_one_repeats_another():
    first, second = ({"gen_ai.input.messages": [text("user", word)]} for word in ("One", "Two"))
    events = [(DETAILS, fields) for fields in (first, first, second, {"gen_ai.output.messages": answering("3")})]
    span = forward(CHAT, events=events)
    assert span.said("input") == [("user", "One"), ("user", "Two")]
    assert (span.said("output"), span.events) == ([("assistant", "3")], [])


def test_details_take_the_spans_instructions():
    events = [(DETAILS, {"gen_ai.input.messages": QUESTION})]
    found = extract({"gen_ai.system_instructions": "Be brief"}, events=events)
    assert found == ([{"role": "system", "content": "Be brief"}, *QUESTION], None, {})


def test_facts_that_only_the_details_have_move_to_the_span():
    span = forward(CHAT, events=[(DETAILS, {"gen_ai.response.id": "r1", "gen_ai.usage.input_tokens": 9})])
    assert (span["gen_ai.response.id"], span.counts(), span.events) == ("r1", {"input": 9, "output": 0}, [])


@pytest.mark.parametrize("fields", [{"gen_ai.response.id": "other"}, {"gen_ai.tool.definitions": "[{cut"}])
def test_details_that_say_something_unwritten_stay(fields):
    assert forward(CHAT | {"gen_ai.response.id": "r1"}, events=[(DETAILS, fields)]).events == [DETAILS]


def test_a_fact_of_the_wrong_type_moves_to_the_span_as_it_is():
    span = forward(CHAT, events=[(DETAILS, {"gen_ai.response.finish_reasons": 7})])
    assert span["gen_ai.response.finish_reasons"] == 7


def test_one_event_for_each_message():
    call = {"id": "c1", "function": {"name": "clock", "arguments": "{}"}}
    events = [
        ("gen_ai.system.message", {"content": "Be brief"}),
        ("gen_ai.assistant.message", dotted("tool_calls", [call])),
        ("gen_ai.tool.message", {"id": "c1", "content": "noon"}),
        ("retry", {"attempt": 2}),
        ("gen_ai.choice", {"index": 0, "finish_reason": "stop", **dotted("message", ANSWER[0])}),
    ]
    asked, answered, _ = extract({}, events=events)
    assert asked == [
        {"role": "system", "content": "Be brief"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "noon"},
    ]
    assert answered == {"index": 0, "finish_reason": "stop", "message": ANSWER[0]}
    assert forward(CHAT, events=events).events == ["retry"]


@pytest.mark.parametrize(
    "fields", [{"role": "assistant", "content": "Hi"}, {"content": {"role": "model", "parts": [{"text": "Hi"}]}}]
)
def test_a_stated_role_overrides_the_events_name(fields):
    assert forward(CHAT, events=[("gen_ai.user.message", fields)]).said("input") == [("assistant", "Hi")]


@pytest.mark.parametrize(
    ("content", "said"),
    [('[{"text": "Hi"}]', "Hi"), ("[1, 2]", "[1, 2]"), ('[{"sku": 1}]', '[{"sku": 1}]'), ("[]", "[]")],
)
def test_only_a_list_of_known_blocks_is_decoded(content, said):
    assert forward(CHAT, events=[("gen_ai.user.message", {"content": content})]).said("input") == [("user", said)]


def test_early_prompt_and_completion_events():
    events = [
        ("gen_ai.content.prompt", {"gen_ai.prompt": json.dumps(QUESTION)}),
        ("gen_ai.content.completion", {"gen_ai.completion": json.dumps(ANSWER)}),
    ]
    span = forward({"gen_ai.operation.name": "chat.completions", "gen_ai.request.model": "gpt-4o"}, events=events)
    assert (span.said("input"), span.said("output")) == ([("user", "Hi")], [("assistant", "Hello")])
    assert span.events == []
    assert extract({}, events=events[:1])[1] is None


def test_an_early_event_without_a_known_key_is_the_side_itself():
    assert extract({}, events=[("gen_ai.content.prompt", {"question": "Hi"})])[0] == {"question": "Hi"}


def test_log_records_are_in_the_order_that_semantic_kernel_numbers_them():
    logs = [("gen_ai.user.message", {"content": str(n), "CHAT_MESSAGE_INDEX": n}) for n in (1, 0)]
    assert forward(CHAT, logs=logs).messages("input") == [text("user", "0"), text("user", "1")]
