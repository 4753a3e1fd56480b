import json

import pytest

from tests.support.spans import CHAT, forward

LLM = {"openinference.span.kind": "LLM"}


def exchange(request, response):
    return forward(LLM | {"input.value": json.dumps(request), "output.value": json.dumps(response)})


@pytest.mark.parametrize(
    ("operation", "request_", "response", "said"),
    [
        (
            "text_completion",
            {"model": "davinci-002", "prompt": ["The tide"]},
            {"model": "davinci-002", "object": "text_completion", "choices": [{"text": " turns."}]},
            [("user", "The tide"), ("assistant", " turns.")],
        ),
        (
            "transcription",
            {"model": "whisper-1", "prompt": "Sailing terms"},
            {"text": "Cast off."},
            [("user", "Sailing terms"), ("assistant", "Cast off.")],
        ),
        ("speech", {"model": "in-house", "input": "Cast off.", "voice": "ash"}, None, [("user", "Cast off.")]),
        (
            "image_generation",
            {"model": "gpt-image-1", "prompt": "A ferry"},
            {"created": 1, "data": [{"b64_json": "iVBORw0KGgo="}]},
            [("user", "A ferry"), ("assistant", "blob")],
        ),
    ],
)
def test_a_call_that_is_no_chat(operation, request_, response, said):
    span = exchange(request_, response)
    assert (span["gen_ai.operation.name"], span.said("input") + span.said("output")) == (operation, said)


def test_a_legacy_completion_under_openllmetry():
    texts = {"gen_ai.prompt.0.user": "The tide", "gen_ai.completion.0.content": " turns."}
    scope = "opentelemetry.instrumentation.openai.v1"
    span = forward({"llm.request.type": "completion", **texts}, scope=scope, name="openai.completion")
    assert span["gen_ai.operation.name"] == "text_completion"
    assert span.said("input") + span.said("output") == [("user", "The tide"), ("assistant", " turns.")]


def test_a_reranking():
    given = {"reranker.input_documents.0.document.content": "Ferries"}
    ranked = {"reranker.output_documents.0.document.id": "d1", "reranker.output_documents.0.document.score": 0.5}
    span = forward({"openinference.span.kind": "RERANKER", "reranker.query": "boats", **given, **ranked})
    assert (span["gen_ai.operation.name"], span["gen_ai.retrieval.query.text"]) == ("rerank", "boats")
    assert span.json("gen_ai.retrieval.documents") == [{"id": "d1", "score": 0.5}]
    assert span.others() == ["openinference.span.kind", *given]


@pytest.mark.parametrize(("model", "operation"), [("rerank-v3.5", "rerank"), ("text-embedding-3-small", "embeddings")])
def test_the_model_tells_what_a_guessed_call_is(model, operation):
    assert forward({"gen_ai.request.model": model})["gen_ai.operation.name"] == operation


def choice(text, reason):
    return {"message": {"role": "assistant", "content": text}, "finish_reason": reason}


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ([choice("", "length")], [("assistant",)]),
        ([choice(None, "content_filter"), choice("Noon", "stop")], [("assistant",), ("assistant", "Noon")]),
    ],
)
def test_an_empty_answer_has_its_message_and_reason(choices, said):
    span = exchange({"messages": [{"role": "user", "content": "When?"}]}, {"choices": choices})
    reasons = [each["finish_reason"] for each in choices]
    assert (span.said("output"), span["gen_ai.response.finish_reasons"]) == (said, reasons)
    assert [message["finish_reason"] for message in span.messages("output")] == reasons


def test_no_empty_answer_is_made_up_where_content_is_not_recorded():
    span = forward(CHAT, events=[("gen_ai.user.message", {}), ("gen_ai.choice", {"finish_reason": "length"})])
    assert (span.said("output"), span["gen_ai.response.finish_reasons"]) == ([], ["length"])


def test_compaction_keeps_its_name():
    span = exchange(
        {}, {"role": "assistant", "content": [{"type": "compaction", "content": "So far"}], "stop_reason": "compaction"}
    )
    assert (span.said("output"), span["gen_ai.response.finish_reasons"]) == (
        [("assistant", "compaction")],
        ["compaction"],
    )


def test_calls_that_share_an_id_are_all_kept():
    calls = [{"type": "tool_call", "id": "call_0", "name": "tide", "arguments": {"n": n}} for n in (0, 1)]
    assert exchange({}, {"role": "assistant", "parts": calls}).parts("output") == calls


@pytest.mark.parametrize(
    "text", ['{"eth":1.000000000000000001}', '{"price":10.50}', "[0.10,123456789012345678901234567890]"]
)
def test_a_result_keeps_its_digits(text):
    tool = forward({"gen_ai.tool.name": "balance", "gen_ai.tool.call.result": text})
    chat = forward(CHAT | {"input.value": json.dumps([{"role": "tool", "tool_call_id": "c1", "content": text}])})
    assert tool["gen_ai.tool.call.result"] == text and text in chat["gen_ai.input.messages"]


@pytest.mark.parametrize(
    ("scope", "attributes", "seconds"),
    [
        ("strands.telemetry.tracer", {"gen_ai.server.time_to_first_token": 250}, 0.25),
        ("openlit.x", {"gen_ai.server.time_to_first_token": 0.25, "gen_ai.request.stream": True}, 0.25),
        ("openlit.x", {"gen_ai.server.time_to_first_token": 2.0, "gen_ai.request.stream": False}, None),
        ("app", {"langfuse.observation.completion_start_time": '"2026-09-21T14:13:20.250Z"'}, 0.25),
        ("app", {"langfuse.observation.completion_start_time": '"2020-01-01T00:00:00Z"'}, None),
    ],
)
def test_the_time_to_the_first_chunk(scope, attributes, seconds):
    assert forward(CHAT | attributes, scope=scope).get("gen_ai.response.time_to_first_chunk") == seconds


def test_names_that_a_library_copies_onto_other_libraries_spans():
    span = forward(CHAT | {"traceloop.workflow.name": "booking", "lmnr.association.properties.session_id": "s1"})
    assert (span["gen_ai.workflow.name"], span["gen_ai.conversation.id"]) == ("booking", "s1")


def test_a_failed_call_names_its_exception():
    span = forward(CHAT, events=[("exception", {"exception.type": "RateLimitError"})], failed=True)
    assert span["error.type"] == "RateLimitError"
