"""Kind, provider, model, ids and request parameters."""

import json

import pytest

from tests.support.spans import CHAT, asking, forward

MODEL = {"ai.model.id": "gpt-5"}


@pytest.mark.parametrize(
    ("attributes", "operation"),
    [
        ({"langfuse.observation.type": "generation", "openinference.span.kind": "TOOL"}, "chat"),
        ({"langfuse.observation.type": "unheard-of", "openinference.span.kind": "TOOL"}, "execute_tool"),
        ({"langfuse.observation.type": "guardrail"}, None),
        ({"openinference.span.kind": "LLM"}, "chat"),
        ({"openinference.span.kind": "EMBEDDING"}, "embeddings"),
        ({"openinference.span.kind": "AGENT"}, "invoke_agent"),
        ({"openinference.span.kind": "RETRIEVER"}, "retrieval"),
        ({"openinference.span.kind": "CHAIN", "llm.model_name": "gpt-5"}, None),
        ({"gen_ai.operation.name": "text_completion"}, "text_completion"),
        ({"gen_ai.operation.name": "agent_step"}, "agent_step"),
        ({"gen_ai.operation.name": "invoke_workflow"}, "invoke_workflow"),
        ({"gen_ai.operation.name": "vector_db_retrieve"}, "retrieval"),
        ({"gen_ai.operation.name": "rerank", "gen_ai.request.model": "rerank-3"}, "rerank"),
        ({"genkit:metadata:subtype": "background-model"}, "chat"),
        ({"genkit:metadata:subtype": "embedder"}, "embeddings"),
        ({"genkit:metadata:subtype": "tool.v2"}, "execute_tool"),
        ({"operation.name": "ai.streamObject.doStream my-function"} | MODEL, "chat"),
        ({"ai.operationId": "ai.embedMany.doEmbed"} | MODEL, "embeddings"),
        ({"ai.operationId": "ai.toolCall"}, "execute_tool"),
        ({"operation.name": "ai.toolCall my-function"}, "execute_tool"),
        ({"gen_ai.tool.call.id": "c1"}, "execute_tool"),
        ({"flue.tool.call_id": "c1", "flue.task.id": "t1"}, "execute_tool"),
        ({"flue.task.agent": "planner"}, "invoke_agent"),
        ({"traceloop.span.kind": "workflow"}, None),
        ({"traceloop.span.kind": "agent"}, "invoke_agent"),
        ({"llm.request.type": "completion"}, "chat"),
        ({"llm.request.type": "embedding"}, "embeddings"),
        ({"mlflow.spanType": '"CHAT_MODEL"'}, "chat"),
        ({"gen_ai.response.model": "gpt-5"}, "chat"),
        ({"model": "gpt-5", "input": "Hi"}, "chat"),
    ],
)
def test_the_operation_follows_the_kind(attributes, operation):
    span = forward(attributes, scope="ai" if "operation.name" in attributes else "app")
    assert "spanform.source" in span
    assert span.get("gen_ai.operation.name") == operation


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.request.model": "gpt-5", "db.system": "postgresql"},
        {"gen_ai.request.model": "gpt-5", "db.system.name": "postgresql"},
        {"model": "gpt-5", "messaging.system": "kafka"},
        {"ai.operationId": "ai.generateText.doGenerate"},
        {"langfuse.observation.type": "span", "langfuse.observation.input": '{"order": 7}'},
        {"input": "a file name", "output": "12 rows"},
        {"events": '[{"type": "click"}]'},
    ],
)
def test_a_span_of_no_kind_and_without_a_conversation_is_left_alone(attributes):
    assert forward(attributes) == attributes


@pytest.mark.parametrize(
    ("name", "operation"), [("agent_turn", "invoke_agent"), ("function_tool", "execute_tool"), ("tts_node", None)]
)
def test_livekit_is_known_by_its_span_names(name, operation):
    assert forward({}, scope="livekit-agents", name=name).get("gen_ai.operation.name") == operation
    assert forward({}, name=name) == {}


@pytest.mark.parametrize(
    ("version", "language", "operation"),
    [("3.3.9", "python", "chat"), ("3.10.0", "python", None), ("3.0", "nodejs", None)],
)
def test_early_langfuse_for_python_calls_a_generation_a_span(version, language, operation):
    given = {"langfuse.observation.type": "span", "langfuse.observation.model.name": "gpt-5"}
    span = forward(given, scope="langfuse-sdk", version=version, resource={"telemetry.sdk.language": language})
    assert span.get("gen_ai.operation.name") == operation


PROVIDERS = {
    "openai": ["OpenAI", "openai.responses"],
    "anthropic": ["anthropic.messages"],
    "aws.bedrock": ["AWS", "bedrock", "amazon-bedrock", "aws_bedrock"],
    "gcp.gemini": ["gemini", "google", "google.generative-ai", "google-gla", "google_genai"],
    "gcp.vertex_ai": ["vertex_ai", "vertexai", "google-vertex", "google.vertex", "google.vertex.chat"],
    "azure.ai.openai": ["az.ai.openai", "azure", "azure.chat", "azure.responses"],
    "azure.ai.inference": ["az.ai.inference"],
    "mistral_ai": ["mistralai", "mistral", "mistral.chat"],
    "x_ai": ["xai", "xai.chat"],
    "openai-compatible": ["OpenAI-Compatible"],
}


@pytest.mark.parametrize(("name", "spellings"), PROVIDERS.items())
def test_providers_get_their_standard_names(name, spellings):
    for spelling in spellings:
        span = forward(CHAT | {"gen_ai.system": spelling})
        assert (span["gen_ai.provider.name"], span.get("gen_ai.system"), span.warnings) == (name, None, [])


@pytest.mark.parametrize("stated", [{}, {"gen_ai.system": "strands-agents"}, {"gen_ai.provider.name": "langgraph"}])
@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("gpt-5", "openai"),
        ("claude-sonnet-4-5", "anthropic"),
        ("gemini-2.5-pro", "gcp.gemini"),
        ("us.anthropic.claude-sonnet-4-5-v1:0", "aws.bedrock"),
    ],
)
def test_a_provider_that_is_missing_or_a_framework_comes_from_the_model(stated, model, provider):
    span = forward(stated | {"gen_ai.request.model": model})
    assert (span["gen_ai.provider.name"], span.warnings) == (provider, ["provider.corrected"] if stated else [])


def test_a_provider_comes_from_the_responses_shape_or_is_left_out():
    response = {
        "type": "message",
        "role": "assistant",
        "content": "Hi",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    assert forward({"model": "house-7b", "output.value": json.dumps(response)})["gen_ai.provider.name"] == "anthropic"
    assert "gen_ai.provider.name" not in forward({"model": "house-7b"})


def test_a_second_provider_that_says_something_else_stays():
    span = forward(CHAT | {"llm.provider": "azure", "llm.system": "openai"})
    assert (span["gen_ai.provider.name"], span.others()) == ("azure.ai.openai", ["llm.system"])


@pytest.mark.parametrize(
    "attributes",
    [
        {"langfuse.observation.model.name": "m1"},
        {"gen_ai.response.model": "m1"},
        {"ai.model.id": "m1"},
        {"llm.response.model": "m1"},
        {"llm.model_name": "m1"},
        {"model": "m1"},
        {"mlflow.llm.model": '"m1"'},
        {"genkit:name": "ollama/m1", "genkit:metadata:subtype": "model"},
        {"embedding.model_name": "m1", "openinference.span.kind": "EMBEDDING"},
    ],
)
def test_the_request_model_is_whichever_model_is_known(attributes):
    assert forward(CHAT | attributes)["gen_ai.request.model"] == "m1"


def test_a_whole_request_and_response_tell_the_two_models_apart():
    request = {"model": "gpt-5", "messages": [{"role": "user", "content": "Hi"}]}
    response = {"id": "r1", "model": "gpt-5-2025", "choices": [{"message": {"role": "assistant", "content": "Hello"}}]}
    span = forward(
        {"llm.model_name": "gpt-5-2025", "input.value": json.dumps(request), "output.value": json.dumps(response)}
    )
    assert [span[f"gen_ai.{key}"] for key in ("request.model", "response.model", "response.id")] == [
        "gpt-5",
        "gpt-5-2025",
        "r1",
    ]


def test_a_wrapper_gets_no_model_since_backends_would_take_it_for_a_call():
    span = forward(MODEL | {"ai.operationId": "ai.generateText"}, scope="ai")
    assert "spanform.source" in span and "gen_ai.request.model" not in span


@pytest.mark.parametrize(
    "key",
    [
        "langfuse.session.id",
        "session.id",
        "langfuse.observation.metadata.langfuse_session_id",
        "langfuse.trace.metadata.langfuse_session_id",
        "ai.telemetry.metadata.sessionId",
    ],
)
def test_a_session_id_is_the_conversation_id_and_stays(key):
    span = forward(CHAT | {key: 42})
    assert (span["gen_ai.conversation.id"], span[key]) == ("42", 42)
    assert forward(CHAT | {key: 42, "gen_ai.conversation.id": "own"})["gen_ai.conversation.id"] == "own"


@pytest.mark.parametrize(
    ("attributes", "reasons"),
    [
        ({"gen_ai.response.finish_reasons": ["end_turn"]}, ["stop"]),
        ({"gen_ai.response.finish_reasons": '["tool_calls"]'}, ["tool_call"]),
        ({"gen_ai.response.finish_reasons": ["stop", "length"]}, ["stop", "length"]),
        ({"gen_ai.response.finish_reasons": ["out_of_coffee"]}, ["out_of_coffee"]),
        ({"gen_ai.response.finish_reason": "FinishReason.LENGTH"}, ["length"]),
        ({"llm.finish_reason": "max_tokens"}, ["length"]),
        ({"ai.response.finishReason": "content-filter"}, ["content_filter"]),
        ({"gen_ai.finishReason": "STOP"}, ["stop"]),
    ],
)
def test_finish_reasons_are_in_one_vocabulary_also_without_content(attributes, reasons):
    assert forward(CHAT | attributes)["gen_ai.response.finish_reasons"] == reasons


def parameters(span):
    return {
        key.removeprefix("gen_ai.request."): value for key, value in span.items() if key.startswith("gen_ai.request.")
    }


SETTINGS = {"temperature": 1, "maxTokens": 50, "stop": "END"}


@pytest.mark.parametrize(
    "attributes",
    [
        {"langfuse.observation.model.parameters": json.dumps(SETTINGS)},
        {"langfuse.observation.model.parameters": '{"temperature": "1", "max_tokens": "50", "stop": "[\\"END\\"]"}'},
        {"genkit:input": json.dumps({"config": SETTINGS})},
        {"genkit:output": json.dumps({"request": {"config": SETTINGS}})},
        {f"ai.settings.{name}": value for name, value in SETTINGS.items()},
        {"llm.invocation_parameters": json.dumps(SETTINGS)},
        {"model_config": json.dumps(SETTINGS)},
        {f"llm.invocation_parameters.{name}": value for name, value in SETTINGS.items()},
        {"input.value": json.dumps({"messages": [{"role": "user", "content": "Hi"}], **SETTINGS})},
        {"input.value": json.dumps({"messages": [{"role": "user", "content": "Hi"}], "inferenceConfig": SETTINGS})},
        {"gen_ai.request.temperature": "1", "gen_ai.request.max_tokens": 50.0, "gen_ai.request.stop_sequences": "END"},
    ],
)
def test_parameters_get_their_standard_names_and_types(attributes):
    written = parameters(forward(CHAT | attributes))
    assert written == {"temperature": 1.0, "max_tokens": 50, "stop_sequences": ["END"]}
    assert (type(written["temperature"]), type(written["max_tokens"])) == (float, int)


def test_parameters_merge_and_a_standard_one_wins():
    given = {
        "gen_ai.request.top_p": 0.5,
        "llm.invocation_parameters": '{"top_p": 0.9, "seed": -3, "n": 2, "stream": true}',
    }
    span = forward(CHAT | given)
    assert parameters(span) == {"top_p": 0.5, "seed": -3, "choice.count": 2, "stream": True}
    assert span.others() == ["llm.invocation_parameters"]


@pytest.mark.parametrize("carrier", ['{"n": 1, "stream": false, "temperature": null, "top_p": "high"}', "[1]", "{cut"])
def test_defaults_and_what_is_no_parameter_are_not_written(carrier):
    span = forward(CHAT | {"llm.invocation_parameters": carrier, "gen_ai.input.messages": asking("Hi")})
    assert parameters(span) == {}
