"""The emitters and kinds of span that the captures do not show."""

import json

import pytest

from tests.support.spans import CHAT, answering, asking, dotted, forward, text

ARGUMENTS, RESULT = '{"zone": "UTC"}', '{"hour": 12}'
TOOL_MESSAGE = {"content": RESULT, "tool_call_id": "c1"}
TOOL = {"gen_ai.tool.name": "clock"}
HI = {"role": "user", "content": "Hi"}

TOOL_SPANS = {
    "app": TOOL | dotted("gen_ai.tool.call", {"id": "c1", "arguments": ARGUMENTS, "result": RESULT}),
    "pydantic-ai": TOOL | {"gen_ai.tool.call.id": "c1", "tool_arguments": ARGUMENTS, "tool_response": RESULT},
    "ai": {"ai.operationId": "ai.toolCall"}
    | dotted("ai.toolCall", {"name": "clock", "id": "c1", "args": ARGUMENTS, "result": RESULT}),
    "@flue/opentelemetry": dotted(
        "flue.tool", {"name": "clock", "call_id": "c1", "arguments": ARGUMENTS, "result": RESULT}
    ),
    "livekit-agents": dotted(
        "lk.function_tool", {"name": "clock", "id": "c1", "arguments": ARGUMENTS, "output": RESULT}
    ),
    "openinference.instrumentation.smolagents": {"openinference.span.kind": "TOOL", "tool.name": "clock"}
    | {"tool_call.id": "c1", "input.value": ARGUMENTS, "output.value": RESULT},
    "openinference.instrumentation.google_adk": TOOL
    | dotted("gcp.vertex.agent", {"tool_call_args": ARGUMENTS, "tool_response": RESULT, "llm_request": "{}"})
    | {"input.value": ARGUMENTS, "output.value": json.dumps({"id": "c1", "name": "clock", "response": {"hour": 12}})},
    "opentelemetry.instrumentation.langchain": {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "clock",
        "traceloop.entity.input": json.dumps({"input_str": "{'zone': 'UTC'}", "inputs": {"zone": "UTC"}, "tags": []}),
        "traceloop.entity.output": json.dumps({"output": {"lc": 1, "kwargs": TOOL_MESSAGE}}),
    },
}


@pytest.mark.parametrize(("scope", "attributes"), TOOL_SPANS.items(), ids=TOOL_SPANS)
def test_a_tool_span_has_the_tools_own_values_once_and_no_messages(scope, attributes):
    span = forward(attributes, scope=scope, name="function_tool")
    assert {key: value for key, value in span.items() if key.startswith("gen_ai.")} == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "clock",
        "gen_ai.tool.call.id": "c1",
        "gen_ai.tool.call.arguments": '{"zone":"UTC"}',
        "gen_ai.tool.call.result": '{"hour":12}',
    }
    assert (str(span).count("UTC"), str(span).count("hour")) == (1, 1)


@pytest.mark.parametrize(
    "envelope", [TOOL_MESSAGE, {"type": "tool", "data": TOOL_MESSAGE}, {"lc": 1, "kwargs": TOOL_MESSAGE}]
)
def test_a_langchain_result_leaves_its_envelope(envelope):
    span = forward(TOOL | {"output.value": json.dumps(envelope)})
    assert (span.json("gen_ai.tool.call.result"), span["gen_ai.tool.call.id"]) == ({"hour": 12}, "c1")


def test_what_else_an_envelope_held_is_extra():
    span = forward(TOOL | {"output.value": json.dumps(TOOL_MESSAGE | {"artifact": "chart.png"})})
    assert span.json("spanform.output.extra") == {"artifact": "chart.png"}


@pytest.mark.parametrize(
    ("given", "written"), [(0, 0), (False, False), ("noon", "noon"), ('"noon"', "noon"), ([1], "[1]")]
)
def test_a_tools_result_may_be_any_value(given, written):
    result = forward(TOOL | {"tool_response": given})["gen_ai.tool.call.result"]
    assert result == written and type(result) is type(written)


def test_a_tool_without_a_name_has_its_spans():
    assert forward({"openinference.span.kind": "TOOL"}, name="clock")["gen_ai.tool.name"] == "clock"


def test_a_tools_other_result_stays():
    span = forward(TOOL | {"output.value": "noon", "tool_response": "midnight"})
    assert (span["gen_ai.tool.call.result"], span["tool_response"]) == ("noon", "midnight")


def test_adks_merged_tool_span_is_no_call():
    given = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "(merged tools)"}
    assert forward(given, scope="gcp.vertex.agent", name="execute_tool (merged)") == given


DOCUMENTS = [{"id": "d1", "score": 0.5, "content": "Boots"}]
RETRIEVAL = {"gen_ai.operation.name": "retrieval"}


@pytest.mark.parametrize(
    "attributes",
    [
        {"openinference.span.kind": "RETRIEVER", "input.value": "shoes"}
        | dotted("retrieval.documents", [{"document": document} for document in DOCUMENTS]),
        {
            "gen_ai.operation.name": "vector_db_retrieve",
            "traceloop.entity.input": '{"query": "shoes"}',
            "traceloop.entity.output": '{"documents": [{"id": "d1", "score": 0.5, "page_content": "Boots"}]}',
        },
        {"langfuse.observation.type": "retriever"}
        | dotted("langfuse.observation", {"input": "shoes", "output": json.dumps(DOCUMENTS)}),
        RETRIEVAL | {"gen_ai.retrieval.query.text": "shoes", "gen_ai.retrieval.documents": DOCUMENTS},
        RETRIEVAL
        | dotted("gen_ai.retrieval", {"query.text": "shoes", "documents": json.dumps(DOCUMENTS)})
        | {"input.value": "shoes", "output.value": json.dumps(DOCUMENTS)},
    ],
)
def test_a_retrieval_span_has_its_query_and_documents_once_and_no_messages(attributes):
    span = forward(attributes)
    assert (span["gen_ai.retrieval.query.text"], span.json("gen_ai.retrieval.documents")) == ("shoes", DOCUMENTS)
    assert (str(span).count("shoes"), str(span).count("Boots"), span.warnings) == (1, 1, [])
    assert not span.messages("input") + span.messages("output")


def test_an_embedding_span_keeps_its_values_where_they_are():
    given = {
        "openinference.span.kind": "EMBEDDING",
        "input.value": '["boots"]',
        "embedding.embeddings.0.embedding.vector": [0.5],
    }
    span = forward(given | {"embedding.model_name": "text-embedding-3-small", "llm.token_count.prompt": 1_000_000})
    assert given.items() <= span.items() and not span.messages("input")
    assert span["gen_ai.usage.cost"] == pytest.approx(0.02)


@pytest.mark.parametrize("kind", ["CHAIN", "AGENT", "GUARDRAIL"])
def test_application_state_stays_where_it_is(kind):
    given = {"openinference.span.kind": kind, "input.value": '{"order": 7}', "output.value": '{"content": "a", "n": 1}'}
    span = forward(given)
    assert given.items() <= span.items() and not span.messages("input") + span.messages("output")


def test_a_chain_whose_state_holds_a_conversation_gets_messages():
    span = forward({"openinference.span.kind": "CHAIN", "input.value": json.dumps({"messages": [HI], "order": 7})})
    assert (span.said("input"), span.json("spanform.input.extra")) == ([("user", "Hi")], {"order": 7})
    assert "input.value" not in span


@pytest.mark.parametrize(
    ("scope", "attributes"),
    [
        (
            "app",
            {"openinference.span.kind": "AGENT", "agent.name": "guide", "input.value": "Hi", "output.value": "Hello"},
        ),
        ("@flue/opentelemetry", dotted("flue.task", {"agent": "guide", "prompt": "Hi", "result": '"Hello"'})),
        ("livekit-agents", {"gen_ai.agent.name": "guide", "lk.user_input": "Hi", "lk.response.text": "Hello"}),
        ("pydantic-ai", {"agent_name": "guide", "pydantic_ai.all_messages": asking("Hi"), "final_result": "Hello"}),
    ],
)
def test_an_agents_question_and_answer_become_messages(scope, attributes):
    span = forward(attributes, scope=scope, name="agent_turn")
    assert (span.said("input"), span.said("output")) == ([("user", "Hi")], [("assistant", "Hello")])
    assert (span["gen_ai.agent.name"], str(span).count("Hello")) == ("guide", 1)


def test_a_flue_turn():
    given = {
        "flue.turn.input": json.dumps({"messages": [HI]}),
        "flue.turn.output": '{"role": "assistant", "content": "Hello"}',
    }
    span = forward(CHAT | given, scope="@flue/opentelemetry")
    assert (span.said("input"), span.said("output")) == ([("user", "Hi")], [("assistant", "Hello")])
    assert (span["spanform.source"], span.others()) == ("flue", [])


def test_livekits_chat_context():
    items = [
        {"id": "i1", "type": "message", "role": "user", "content": ["Time?"], "interrupted": False},
        {"id": "i2", "type": "function_call", "call_id": "c1", "name": "clock", "arguments": ARGUMENTS},
        {"id": "i3", "type": "function_call_output", "call_id": "c1", "name": "clock", "output": "noon"},
    ]
    span = forward({"lk.chat_ctx": json.dumps({"items": items})}, scope="livekit-agents", name="llm_node")
    assert span.said("input") == [("user", "Time?"), ("assistant", "tool_call"), ("tool", "tool_call_response")]
    assert span.others() == []


def test_claude_code():
    given = {"model": "claude-sonnet-4-5", "input_tokens": 9, "output_tokens": 1, "session.id": "s1"}
    span = forward(given, scope="com.anthropic.claude_code.tracing")
    assert (span["gen_ai.provider.name"], span["gen_ai.conversation.id"]) == ("anthropic", "s1")
    assert (span.counts(), span.others()) == ({"input": 9, "output": 1}, ["model", "session.id"])


def test_genkits_wrapper_has_the_whole_conversation_once():
    asked = [{"role": "user", "content": [{"text": "Time?"}]}]
    turns = [
        {"role": "model", "content": [{"toolRequest": {"ref": "c1", "name": "clock", "input": {}}}]},
        {"role": "tool", "content": [{"toolResponse": {"ref": "c1", "name": "clock", "output": 12}}]},
    ]
    answer = {"role": "model", "content": [{"text": "Noon"}]}
    output = {"message": answer, "usage": {"inputTokens": 9, "outputTokens": 1}, "request": {"messages": asked + turns}}
    given = {
        "genkit:type": "util",
        "genkit:input": json.dumps({"messages": asked}),
        "genkit:output": json.dumps(output),
    }
    span = forward(given, scope="genkit-tracer")
    assert span.said("input") == [("user", "Time?"), ("assistant", "tool_call"), ("tool", "tool_call_response")]
    assert (span.said("output"), span.others(), span.warnings) == (
        [("assistant", "Noon")],
        ["genkit:type"],
        ["usage.rollup"],
    )


def test_an_ai_sdk_wrappers_prompt():
    given = {"ai.operationId": "ai.generateText", "ai.prompt": '{"system": "Be brief", "prompt": "Hi"}'}
    assert forward(given, scope="ai").said("input") == [("system", "Be brief"), ("user", "Hi")]


def test_a_stream_object_is_no_answer():
    stream = '"<anthropic.Stream object at 0x7f3a>"'
    span = forward({"mlflow.spanType": '"CHAT_MODEL"', "mlflow.spanOutputs": stream})
    assert (span["mlflow.spanOutputs"], span.messages("output"), span.warnings) == (stream, [], ["output.unreadable"])


def test_mlflows_chunks_add_up_to_each_choice():
    pieces = [(0, "Hel", None), (1, "He", None), (0, "lo", "stop"), (1, "y", "length")]
    chunks = [{"choices": [{"index": i, "delta": {"content": c}, "finish_reason": reason}]} for i, c, reason in pieces]
    events = [(f"mlflow.chunk.item.{n}", {"mlflow.chunk.value": json.dumps(chunk)}) for n, chunk in enumerate(chunks)]
    span = forward(CHAT, events=events)
    assert (span.said("output"), span.events) == ([("assistant", "Hello"), ("assistant", "Hey")], [])


def test_mlflows_langchain_parameters_have_the_tools_schemas():
    clock = {"name": "clock", "input_schema": {"type": "object"}}
    given = {
        "invocation_params": json.dumps({"max_tokens": 9, "tools": [clock]}),
        "mlflow.chat.tools": '[{"name": "clock"}]',
    }
    span = forward(CHAT | given)
    assert span.json("gen_ai.tool.definitions") == [
        {"type": "function", "name": "clock", "parameters": {"type": "object"}}
    ]
    assert (span["gen_ai.request.max_tokens"], span.others()) == (9, ["invocation_params"])


def test_one_emitters_repair_does_not_touch_anothers_text():
    block = '{"type": "tool_use", "id": "c1", "name": "clock", "input": {}}'
    given = CHAT | {"gen_ai.output.messages": answering(block)}
    assert forward(given).said("output") == [("assistant", block)]
    assert forward(given, scope="opentelemetry.instrumentation.langchain").said("output") == [
        ("assistant", "tool_call")
    ]


@pytest.mark.parametrize(
    "scope", ["app", "@opentelemetry/instrumentation-openai", "opentelemetry.instrumentation.openai.v1"]
)
def test_separate_choices_stay_separate(scope):
    choices = [text("assistant", "Hello", finish_reason="stop"), text("assistant", "Hey", finish_reason="length")]
    span = forward(
        CHAT | {"gen_ai.output.messages": json.dumps(choices), "gen_ai.request.choice.count": 2}, scope=scope
    )
    assert (span.messages("output"), span["gen_ai.response.finish_reasons"]) == (choices, ["stop", "length"])
