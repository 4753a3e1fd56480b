import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.payloads import payloads
from tests.support.spans import Sent, enrich, forward, request_of

ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "High tide?"}]
ANSWER = {"role": "assistant", "content": "At noon."}
RESPONSE = {
    "id": "r1",
    "model": "gpt-5-mini",
    "choices": [{"message": ANSWER, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 40, "completion_tokens": 6, "prompt_tokens_details": {"cached_tokens": 32}},
}
DETAILS = {"model": "gpt-5-mini", "finish_reason": "stop", "usage": RESPONSE["usage"]}
FLAT = {
    "acme.model_name": "gpt-5-mini",
    "acme.finishReason": "stop",
    "acme.tokens.in": 40,
    "acme.tokens.out": 6,
    "acme.tokens.cached": 32,
}
CALLS = {
    "request and response": {"acme.request": {"model": "gpt-5-mini", "messages": ASKED}, "acme.response": RESPONSE},
    "short names": {"acme.req": {"model": "gpt-5-mini", "messages": ASKED}, "acme.resp": RESPONSE},
    "a result without a role": {"acme.llm.input": ASKED, "acme.llm.output": {"text": "At noon."} | DETAILS},
    "bare names": {"input": ASKED, "output": RESPONSE},
    "wrappers": {"acme.step.input": {"args": [ASKED]}, "acme.step.output": {"result": {"raw": RESPONSE}}},
    "a message's own details": {"acme.input": ASKED, "acme.output": {"replies": [ANSWER | {"meta": DETAILS}]}},
    "encoded twice": {"acme.input": json.dumps(json.dumps(ASKED)), "acme.output": {"body": json.dumps(RESPONSE)}},
    "reprs": {"acme.input": repr(ASKED), "acme.output": repr(RESPONSE)},
    "text": {"acme.system_prompt": "Be brief.", "acme.prompt": "High tide?", "acme.completion": "At noon.", **FLAT},
    "dotted": {
        **{f"acme.messages.{n}.{name}": value for n, turn in enumerate(ASKED) for name, value in turn.items()},
        **{f"acme.output_messages.0.{name}": value for name, value in ANSWER.items()},
        **FLAT,
    },
    "an object of counts": {
        "acme.input_json": ASKED,
        "acme.output_json": ANSWER | {"finish_reason": "stop"},
        "acme.metadata": {"model": "gpt-5-mini"},
        "acme.metrics": {"promptTokens": 40, "completionTokens": 6, "promptCachedTokens": 32},
    },
}


def send(attributes, **span):
    return forward({k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in attributes.items()}, **span)


@pytest.mark.parametrize("attributes", CALLS.values(), ids=CALLS)
def test_a_model_call(attributes):
    span = send(attributes)
    assert span.said("input") == [("system", "Be brief."), ("user", "High tide?")]
    assert span.said("output") == [("assistant", "At noon.")]
    assert (span["gen_ai.operation.name"], span["gen_ai.request.model"]) == ("chat", "gpt-5-mini")
    assert span["gen_ai.response.finish_reasons"] == ["stop"]
    assert span.counts() == {"input": 40, "output": 6, "read": 32}
    assert span["spanform.source"] == ("generic" if "input" in attributes else "shape")
    assert json.dumps(span).count("High tide?") == json.dumps(span).count("At noon.") == 1


BILLED = {"billed_units": {"input_tokens": 40, "output_tokens": 6}, "tokens": {"input_tokens": 240, "output_tokens": 8}}


@pytest.mark.parametrize(
    "response",
    [
        {"message": ANSWER, "done_reason": "stop", "prompt_eval_count": 40, "eval_count": 6},
        {"message": ANSWER, "finish_reason": "COMPLETE", "usage": BILLED},
        "Result(finish_reason='stop', content='At noon.', usage=Usage(prompt_tokens=40, completion_tokens=6))",
    ],
    ids=["Ollama", "Cohere", "printed"],
)
def test_other_responses(response):
    span = send({"acme.request": {"model": "in-house", "messages": ASKED}, "acme.response": response})
    assert span.said("output") == [("assistant", "At noon.")]
    assert (span["gen_ai.response.finish_reasons"], span.counts()) == (["stop"], {"input": 40, "output": 6})


@pytest.mark.parametrize(
    ("model", "provider"), [("openai/gpt-5-mini", "openai"), ("openai/gpt-oss-20b", None), ("openai/llama-3", None)]
)
def test_a_provider_before_its_own_model(model, provider):
    assert send(FLAT | {"acme.model_name": model}).get("gen_ai.provider.name") == provider


def test_a_conversation_beats_an_excerpt_under_a_known_key():
    span = send(FLAT | {"input.value": "Be brief.", "acme.messages": ASKED})
    assert span.said("input") == [("system", "Be brief."), ("user", "High tide?")]


def test_an_answer_that_is_spread_over_attributes():
    calls = [{"id": "c1", "name": "tide", "arguments": {}}]
    answer = {"acme.response.text": "One moment.", "acme.response.reasoning": "Hm", "acme.response.tool_calls": calls}
    assert send(FLAT | answer).said("output") == [("assistant", "reasoning", "One moment.", "tool_call")]


@pytest.mark.parametrize(
    ("attributes", "name"),
    [
        ({"acme.tool.name": "tide", "acme.tool.args": {"port": "Oslo"}, "acme.tool.result": "noon"}, "step"),
        ({"acme.tool.input": {"args": [], "kwargs": {"port": "Oslo"}}, "acme.tool.output": "noon"}, "tide.__call__"),
        ({"acme.span.type": "TOOL", "acme.input": {"kwargs": {"port": "Oslo"}}, "acme.output": '"noon"'}, "tide"),
        ({"tool_name": "execute_tool tide", "input": {"args": [{"port": "Oslo"}], "kwargs": {}}, "output": "noon"}, ""),
    ],
)
def test_a_tool(attributes, name):
    span = send(attributes, name=name)
    assert (span["gen_ai.operation.name"], span["gen_ai.tool.name"]) == ("execute_tool", "tide")
    assert (span.json("gen_ai.tool.call.arguments"), span["gen_ai.tool.call.result"]) == ({"port": "Oslo"}, "noon")


def test_a_tools_own_args_stay():
    span = send({"acme.tool.name": "shell", "acme.tool.input": {"args": ["ls"]}})
    assert span.json("gen_ai.tool.call.arguments") == {"args": ["ls"]}


@pytest.mark.parametrize("facts", [FLAT, {"gen_ai.operation.name": "chat"}])
@pytest.mark.parametrize(
    ("events", "left"),
    [
        ([("acme.request", {"body": json.dumps(ASKED[1:])}), ("acme.response", {"body": json.dumps(RESPONSE)})], []),
        ([("asked", {"acme.messages": json.dumps(ASKED[1:])}), ("acme.completion", {"text": "At noon."})], []),
        ([("log", {"prompt": "High tide?", "completion": "At noon.", "attempt": 1})], ["log"]),
    ],
)
def test_content_that_is_only_in_events(facts, events, left):
    others = [("cache", {"result": "miss"}), ("http.request", {"body": json.dumps(ASKED)})]
    span = send(facts, events=events + others)
    assert (span.said("input"), span.said("output")) == ([("user", "High tide?")], [("assistant", "At noon.")])
    assert span.events == [*left, "cache", "http.request"]


def test_an_agent_is_no_model_call():
    span = send({"acme.agent.input": ASKED, "acme.agent.output": [ANSWER | {"meta": DETAILS}]})
    assert (span["gen_ai.operation.name"], span.counts()) == ("invoke_agent", {})


ORDINARY = [
    {"model": "Corolla", "input": "red", "output": "3 cars"},
    {"car.model": "Corolla", "car.request": {"model": "Corolla", "input": "red"}},
    {"ml.model.name": "resnet", "ml.input": [0.5, 1.5], "ml.output": "cat"},
    {"queue.request": {"messages": [{"id": 1, "text": "A role model"}]}},
    {"quiz.response": {"choices": [{"text": "A role model"}]}},
    {"auth.response": {"role": "admin", "content": "Welcome"}},
    {"auth.request": {"role": "user", "name": "ada"}},
    {"feed.input": [{"type": "user", "text": "A role model"}], "feed.output": {"user": "a role model"}},
    {"job.run.type": "task", "job.input": "a", "job.output": "b"},
    {"disk.model": "X1", "disk.usage.in": 5, "disk.usage.out": 7, "disk.request": "stat"},
    {"ratelimit.model": "bucket", "ratelimit.input_tokens": 5},
    {"http.request.body": {"model": "gpt-5-mini", "messages": ASKED}},
]


@pytest.mark.parametrize("attributes", ORDINARY, ids=lambda attributes: next(iter(attributes)))
def test_an_ordinary_span_is_left_alone(attributes):
    assert send(attributes).keys() == attributes.keys()


def test_the_applications_own_attributes_stay_on_a_model_call():
    own = {"app.input": "order 17", "app.response": "ok", "car.model": "Corolla", "payment.provider": "stripe"}
    span = send({"gen_ai.operation.name": "chat", "gen_ai.request.model": "in-house", **own})
    assert span.keys() == {
        *own,
        "gen_ai.operation.name",
        "gen_ai.request.model",
        "spanform.source",
        "spanform.warnings",
    }


NAMES = ["input", "output", "messages.0.content", "tools", "usage", "response.tool_calls", "tool.name", "system_prompt"]
KINDS = [{}, {"acme.span.type": "llm"}, {"acme.span.type": "tool"}, {"acme.span.type": "retriever"}, FLAT]


@given(
    st.dictionaries(st.sampled_from(NAMES), payloads(), max_size=3),
    st.sampled_from(KINDS),
    st.sampled_from([json.dumps, repr]),
)
def test_no_value_makes_a_span_fail_or_change_again(values, signs, spell):
    attributes = {f"acme.{name}": spell(value).encode(errors="replace").decode() for name, value in values.items()}
    once, tally = enrich(request_of(Sent(attributes | signs)).SerializeToString())
    assert not tally.failed and enrich(once)[0] == once
