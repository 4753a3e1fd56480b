import json

from spanform.reading import is_content_key
from tests.support.spans import CHAT, answering, asking, dotted, forward, usage


def call(name, **arguments):
    return {"function_call": {"name": name, "arguments": json.dumps(arguments)}}


def test_text_and_calls_are_one_answer():
    calls = dotted("gen_ai.completion", [call("find", part="nut"), call("find", part="bolt")])
    span = forward(CHAT | calls | {"gen_ai.output.messages": answering("Looking.", "tool_calls")}, scope="litellm")

    assert span.said("output") == [("assistant", "Looking.", "tool_call", "tool_call")]
    assert [part["arguments"] for part in span.parts("output")[1:]] == [{"part": "nut"}, {"part": "bolt"}]
    assert span.keys().isdisjoint(calls)
    assert span.warnings == []


def test_break_outs_and_cost_are_litellms_own():
    details = {"prompt_tokens_details": {"cached_tokens": 30, "audio_tokens": None}, "cache_creation_input_tokens": 5}
    printed = repr({"prompt_tokens": 100, "completion_tokens": 20} | details)
    own = {"metadata.usage_object": printed, "gen_ai.cost.total_cost": 0.25, "gen_ai.input.messages": asking("Hi")}
    span = forward(CHAT | usage(100, 20) | own, scope="litellm")

    assert span.counts() == {"input": 100, "output": 20, "read": 30, "write": 5}
    assert span["gen_ai.usage.cost"] == 0.25


def test_the_raw_request_is_content():
    assert is_content_key("llm.anthropic.messages")
    assert not is_content_key("llm.anthropic.max_tokens")
