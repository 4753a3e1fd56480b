import json

from tests.corpus import score
from tests.corpus.coverage import forwarded
from tests.support.spans import dotted, forward

SCOPE = "openinference.instrumentation.smolagents"
LLM = {"openinference.span.kind": "LLM"}


def test_a_real_run():
    capture = score.PUBLIC / "unscored" / "smolagents-openinference-openai.weather.jsonl"
    spans = [span["attributes"] for span in forwarded(capture).spans.values()]

    def all_of(key):
        return [span[key] for span in spans if key in span]

    assert all_of("gen_ai.usage.input_tokens") == [1213, 1409]
    assert all_of("gen_ai.usage.cache_read.input_tokens") == [811, 919]
    assert all_of("gen_ai.response.finish_reasons") == [["tool_call"], ["stop"]]
    assert [*map(json.loads, all_of("gen_ai.tool.call.arguments"))] == [{"city": "Zürich"}, {"zone": "Europe/Zurich"}]


def test_earlier_calls_are_the_assistants_and_the_printed_copy_goes():
    printed = "ChatMessage(role=<MessageRole.TOOL_CALL: 'tool-call'>, content='Calling tools: []', raw=None)"
    flat = dotted("llm.input_messages", [{"message": {"role": "tool-call", "content": "Calling tools: []"}}])
    span = forward(LLM | flat | {"input.value": json.dumps({"messages": [printed]})}, scope=SCOPE)

    assert span.said("input") == [("assistant", "Calling tools: []")]
    assert "input.value" not in span


def test_the_printed_response_gives_the_finish_reason_and_break_outs():
    raw = (
        "ChatCompletion(id='r1', object='chat.completion', choices=[Choice(finish_reason='length', index=0, "
        "message=ChatCompletionMessage(content='Once upon', role='assistant'))], usage=CompletionUsage("
        "completion_tokens=2, prompt_tokens=90, total_tokens=92, prompt_tokens_details=Details(cached_tokens=40)))"
    )
    answer = json.dumps({"role": "assistant", "content": "Once upon", "raw": raw})
    counts = {"llm.token_count.prompt": 90, "llm.token_count.completion": 2}
    span = forward(LLM | counts | {"output.value": answer}, scope=SCOPE)

    assert span["gen_ai.response.finish_reasons"] == ["length"]
    assert span["gen_ai.response.id"] == "r1"
    assert span.counts() == {"input": 90, "output": 2, "read": 40}
    assert str(span).count("Once upon") == 1


def test_a_tools_arguments_lose_their_envelope():
    envelope = {"args": [], "sanitize_inputs_outputs": True, "kwargs": {"city": "Oslo"}}
    span = forward({"openinference.span.kind": "TOOL", "input.value": json.dumps(envelope)}, scope=SCOPE)

    assert span.json("gen_ai.tool.call.arguments") == {"city": "Oslo"}
