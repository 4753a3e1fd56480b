"""What a forwarded span carries, and what it loses."""

import json

import pytest

from spanform.settings import CoreSettings
from tests.support.spans import CHAT, answering, asking, dotted, forward, text, usage

HI = {"role": "user", "content": "Hi"}
CLOCK = {"name": "clock", "description": "Tells the time", "parameters": {"type": "object"}}
REQUEST = {"model": "gpt-5", "messages": [HI], "tools": [{"type": "function", "function": CLOCK}], "temperature": 0.5}
RESPONSE = {
    "id": "r1",
    "model": "gpt-5-2025-08-07",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hello"}}],
    "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
}
OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "llm.system": "openai",
    "input.value": json.dumps(REQUEST),
    "input.mime_type": "application/json",
    "output.value": json.dumps(RESPONSE),
    **dotted("llm.input_messages", [{"message": HI}]),
    "llm.tools.0.tool.json_schema": json.dumps(REQUEST["tools"][0]),
    "llm.token_count.prompt": 10,
    "llm.token_count.completion": 2,
    "acme.tenant": 7,
}


def written_part(block):
    return forward(CHAT | {"input.value": json.dumps([{"role": "assistant", "content": [block]}])}).parts("input")[0]


def test_each_fact_leaves_once_under_its_standard_name():
    span = forward(OPENINFERENCE)
    assert {key: json.loads(value) if str(value).startswith("[{") else value for key, value in span.items()} == {
        "openinference.span.kind": "LLM",
        "acme.tenant": 7,
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-5",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.response.model": "gpt-5-2025-08-07",
        "gen_ai.response.id": "r1",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.input.messages": [text("user", "Hi")],
        "gen_ai.output.messages": [text("assistant", "Hello", finish_reason="stop")],
        "gen_ai.tool.definitions": [{"type": "function", **CLOCK}],
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 2,
        "gen_ai.usage.cost": pytest.approx((10 * 1.25 + 2 * 10) / 1e6),
        "spanform.cost_source": "list",
        "spanform.source": "openinference",
    }


def test_fields_without_a_standard_name_are_extra():
    request = REQUEST | {"tool_choice": "required", "user": None, "top_p": "high"}
    audio = RESPONSE["usage"] | {"prompt_tokens_details": {"audio_tokens": 7}}
    response = RESPONSE | {"system_fingerprint": "fp1", "usage": audio}
    span = forward(OPENINFERENCE | {"input.value": json.dumps(request), "output.value": json.dumps(response)})
    assert span.json("spanform.input.extra") == {"tool_choice": "required", "top_p": "high"}
    assert span.json("spanform.output.extra") == {"system_fingerprint": "fp1", "usage": audio}


@pytest.mark.parametrize(
    ("block", "part"),
    [
        ({"type": "refusal", "refusal": "No"}, {"type": "text", "content": "No", "refusal": True}),
        (
            {"type": "thinking", "thinking": "Hm", "signature": "s"},
            {"type": "reasoning", "content": "Hm", "signature": "s"},
        ),
        (
            {"type": "redacted_thinking", "data": "AA"},
            {"type": "reasoning", "content": "", "kind": "redacted", "data": "AA"},
        ),
        (
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
            {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
        ),
        (
            {"type": "image_url", "image_url": {"url": "https://example.com/a"}},
            {"type": "uri", "modality": "image", "uri": "https://example.com/a"},
        ),
        (
            {"type": "hologram", "depth": 3},
            {"type": "custom", "kind": "hologram", "value": {"type": "hologram", "depth": 3}},
        ),
        (
            {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}},
            {"type": "text", "content": "Hi", "provider_metadata": {"cache_control": {"type": "ephemeral"}}},
        ),
    ],
)
def test_parts_have_the_conventions_shapes(block, part):
    assert written_part(block) == part


def test_each_result_has_a_message_of_its_own():
    results = [{"type": "tool_result", "tool_use_id": id, "content": "noon", "is_error": True} for id in ("c1", "c2")]
    span = forward(
        CHAT | {"input.value": json.dumps([{"role": "user", "content": [*results, {"type": "text", "text": "So?"}]}])}
    )
    assert span.said("input") == [("tool", "tool_call_response"), ("tool", "tool_call_response"), ("user", "So?")]
    assert span.parts("input")[1] == {"type": "tool_call_response", "id": "c2", "response": "noon", "is_error": True}


def test_a_message_keeps_its_name_and_the_providers_fields():
    span = forward(CHAT | {"input.value": json.dumps([HI | {"name": "Ada", "weight": 1}])})
    assert span.messages("input") == [text("user", "Hi", name="Ada", provider_metadata={"weight": 1})]


@pytest.mark.parametrize(
    ("raw", "fields", "reasons"),
    [
        ("end_turn", {"finish_reason": "stop", "finish_reason_raw": "end_turn"}, ["stop"]),
        ("length", {"finish_reason": "length"}, ["length"]),
        ("out_of_coffee", {"finish_reason": "unknown", "finish_reason_raw": "out_of_coffee"}, None),
        (None, {"finish_reason": "unknown"}, None),
    ],
)
def test_every_answer_has_a_finish_reason(raw, fields, reasons):
    span = forward(CHAT | {"gen_ai.output.messages": answering("Hi", raw)})
    assert span.messages("output") == [text("assistant", "Hi", **fields)]
    assert span.get("gen_ai.response.finish_reasons") == reasons


def test_the_items_of_one_answer_are_one_message():
    items = [
        {"role": "assistant", "parts": [{"type": "reasoning", "content": "Hm"}]},
        text("assistant", "One moment"),
        {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": "c1", "name": "clock"}],
            "finish_reason": "tool_call",
        },
    ]
    span = forward(CHAT | {"gen_ai.output.messages": json.dumps(items)})
    assert span.said("output") == [("assistant", "reasoning", "One moment", "tool_call")]


@pytest.mark.parametrize("api", [{"gen_ai.response.id": "resp_1"}, {"openai.api.type": "responses"}])
def test_responses_items_are_one_message_even_if_each_has_a_finish_reason(api):
    call = {"type": "tool_call", "id": "c1", "name": "clock"}
    items = [
        text("assistant", "So", finish_reason="stop"),
        {"role": "assistant", "parts": [call], "finish_reason": "tool_call"},
    ]
    span = forward(
        CHAT
        | api
        | {"gen_ai.output.messages": json.dumps(items), "gen_ai.response.finish_reasons": ["stop", "tool_call"]}
    )
    assert (span.said("output"), span.warnings) == ([("assistant", "So", "tool_call")], [])
    assert span["gen_ai.response.finish_reasons"] == ["tool_call"]


def test_the_choices_of_one_response_stay_apart():
    call = {"id": "c1", "function": {"name": "clock", "arguments": "{}"}}
    choices = [
        {"message": {"role": "assistant", "content": "Hello"}},
        {"message": {"role": "assistant", "tool_calls": [call]}},
    ]
    span = forward(CHAT | {"output.value": json.dumps({"choices": choices})})
    assert span.said("output") == [("assistant", "Hello"), ("assistant", "tool_call")]


def test_definitions_are_the_union_of_their_copies():
    bare = json.dumps([{"name": "clock", "parameters": None}, {"name": "compass"}])
    span = forward(CHAT | {"gen_ai.tool.definitions": bare, "mlflow.chat.tools": json.dumps([CLOCK])})
    assert span.json("gen_ai.tool.definitions") == [
        {"type": "function", **CLOCK},
        {"type": "function", "name": "compass"},
    ]
    assert span.others() == []


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.request.temperature": "warm", "llm.invocation_parameters": '{"temperature": 1}'},
        {"gen_ai.usage.cost": "warm", "gen_ai.request.model": "gpt-5", **usage(1, 1)},
        {"gen_ai.usage.input_tokens": "warm", "gen_ai.usage.output_tokens": 1},
        {"gen_ai.tool.definitions": "warm", "mlflow.chat.tools": json.dumps([CLOCK])},
        {"gen_ai.response.finish_reasons": ["warm"], "gen_ai.output.messages": answering("Hi", "length")},
    ],
)
def test_what_a_standard_key_held_is_never_overwritten(attributes):
    key = next(iter(attributes))
    span = forward(CHAT | attributes)
    assert "warm" in str(span[f"spanform.original.{key}"]) and "warm" not in str(span[key])
    assert "attribute.moved" in span.warnings


def test_warnings_that_a_span_came_with_are_kept():
    span = forward(CHAT | usage(1, 1, read=5) | {"spanform.warnings": ["content.truncated"]})
    assert span.warnings == ["content.truncated", "usage.cache_added"]


class TestOriginals:
    EVENTS = (("gen_ai.user.message", {"content": "Hi"}),)

    def test_keeping_them_removes_nothing(self):
        span = forward(OPENINFERENCE, keep=("*",), events=self.EVENTS)
        assert span == OPENINFERENCE | forward(OPENINFERENCE, events=self.EVENTS)
        assert span.events == ["gen_ai.user.message"]

    def test_a_keep_list_keeps_some(self):
        span = forward(OPENINFERENCE, keep=("llm.token_count.*", "output.value"), events=self.EVENTS)
        assert span.keys() - forward(OPENINFERENCE).keys() == {
            "llm.token_count.prompt",
            "llm.token_count.completion",
            "output.value",
        }
        assert span.events == []

    def test_a_corrected_standard_key_is_replaced_all_the_same(self):
        span = forward(CHAT | usage(1, 1, read=5), keep=("*",))
        assert span.counts()["input"] == 6 and len(span) == len(span.span.attributes)


@pytest.mark.parametrize("keep", [(), ("*",)])
@pytest.mark.parametrize("sent", ["cache_creation", "cache_write"])
@pytest.mark.parametrize("wanted", ["cache_creation", "cache_write"])
def test_cache_writes_have_one_name_and_never_both(keep, sent, wanted):
    given = CHAT | usage(10, 1) | {f"gen_ai.usage.{sent}.input_tokens": 4}
    span = forward(given, CoreSettings(cache_write_name=wanted), keep)
    assert {key: value for key, value in span.items() if "cache" in key} == {f"gen_ai.usage.{wanted}.input_tokens": 4}


def test_the_normalized_result_is_written_on_request():
    given = CHAT | {"gen_ai.input.messages": asking("Hi")}
    assert "spanform.io" not in forward(given)
    assert forward(given, CoreSettings(write_io=True)).json("spanform.io") == {
        "messages": [{"role": "user", "parts": [{"type": "text", "text": "Hi"}], "source": "input"}],
        "toolDefinitions": [],
    }
