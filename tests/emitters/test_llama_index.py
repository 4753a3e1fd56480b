import json

import pytest

from tests.support.spans import dotted, forward

SCOPE = "openinference.instrumentation.llama_index"
LLM = {"openinference.span.kind": "LLM"}


def printed(block):
    return f"ChatMessage(role=<MessageRole.USER: 'user'>, additional_kwargs={{}}, blocks=[{block}])"


def asked(message):
    flat = dotted("llm.input_messages", [{"message": {"role": "user", "content": "It's late"}}])
    return forward(LLM | flat | {"input.value": json.dumps({"messages": [message]})}, scope=SCOPE)


def test_a_printed_copy_of_the_input_goes():
    span = asked(printed("""TextBlock(block_type='text', text="It's late")"""))

    assert span.said("input") == [("user", "It's late")]
    assert "input.value" not in span


@pytest.mark.parametrize(
    "block",
    [
        "TextBlock(block_type='text', text='Something else')",
        "ImageBlock(block_type='image', url=AnyUrl('https://example.com/a.png'))",
        "TextBlock(block_type='text', text='cut...",
        "[" * 5000,
    ],
    ids=["different", "unknown", "cut", "deep"],
)
def test_a_printed_input_that_is_no_proven_copy_stays(block):
    span = asked(printed(block))

    assert span.said("input") == [("user", "It's late")]
    assert "input.value" in span


def test_a_printed_copy_of_the_answer_goes():
    flat = dotted("llm.output_messages", [{"message": {"role": "assistant", "content": "Sleep."}}])
    span = forward(LLM | flat | {"output.value": "assistant: Sleep."}, scope=SCOPE)

    assert span.said("output") == [("assistant", "Sleep.")]
    assert "output.value" not in span


def test_preparing_a_request_is_no_model_call():
    state = {"llm.model_name": "gpt-5", "input.value": '{"user_msg": null}'}
    span = forward(LLM | state, scope=SCOPE, name="OpenAI._prepare_chat_with_tools")

    assert "gen_ai.operation.name" not in span
    assert span["input.value"] == state["input.value"]


def test_a_tools_values_lose_their_envelopes():
    output = {"blocks": [{"text": "7"}], "tool_name": "add", "raw_input": {}, "raw_output": 7, "is_error": False}
    values = {"input.value": '{"kwargs": {"a": 3, "b": 4}}', "output.value": json.dumps(output)}
    span = forward({"openinference.span.kind": "TOOL"} | values, scope=SCOPE)

    assert span.json("gen_ai.tool.call.arguments") == {"a": 3, "b": 4}
    assert span["gen_ai.tool.call.result"] == 7
