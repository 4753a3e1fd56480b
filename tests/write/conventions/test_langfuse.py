"""Langfuse cannot run in a test, so each rule of its reading is checked on what it would be sent."""

import json

import pytest
from hypothesis import given, settings

from tests.corpus.score import content, holds
from tests.support import langfuse
from tests.support.conventions import EXPORTS, convert, convert_all, exported, spans
from tests.support.langfuse import PREFIX, chat, parsed, text_of
from tests.support.payloads import payloads
from tests.support.shown import CAPTURES, model_calls, scenario_of, sent_spans, shows_conversation, true_total
from tests.support.spans import CHAT, CLIENT, Sent, answering, asking, usage

MODEL = {"gen_ai.request.model": "gpt-4o"}
MODEL_KEYS = (PREFIX + "model.name", "gen_ai.response.model", "ai.model.id", "gen_ai.request.model", "llm.model_name")


def by_id(path):
    return {span.span.span_id.hex(): span for span in spans(exported(path, "langfuse"))}


def all_genai_spans():
    return [span for path in EXPORTS for span in by_id(path).values() if "spanform.source" in span]


def said(side, role, *parts):
    """The one message that these standard parts become, as the page has it."""
    span = convert("langfuse", CHAT | {f"gen_ai.{side}.messages": json.dumps([{"role": role, "parts": parts}])})
    [message], _ = chat(span, side)
    return message


def test_every_model_call_is_a_conversation_with_all_that_its_export_holds():
    for capture in CAPTURES:
        written, scenario = by_id(capture), scenario_of(capture)[1]
        for call in model_calls(capture):
            shown, raw = langfuse.shown(written[call.span]), content(sent_spans(capture)[call.span])
            described = [tool["name"] for tool in scenario["tools"] if holds(raw, tool["description"])]

            assert shown.kind == "generation" and shows_conversation(call, shown), call
            assert set(described) <= {tool["function"]["name"] for tool in shown.tools or ()}, call


def test_each_captures_tokens_add_up_to_the_true_ones():
    for capture in filter(true_total, CAPTURES):
        counts = [langfuse.tokens(span) or (0, 0) for span in by_id(capture).values()]
        assert tuple(map(sum, zip(*counts, strict=True))) == true_total(capture), capture.name


def test_every_span_is_steered_to_a_reader_that_shows_tool_calls():
    for span in all_genai_spans():
        langfuse.shown(span)
        assert isinstance(parsed(span[PREFIX + "metadata.scope"]), str)
        assert not span.keys() & {"operation.name", "ai.operationId"}
        is_agent_framework = span.get("gen_ai.provider.name") == "microsoft.agent_framework"
        assert (span.get(PREFIX + "metadata.framework") == "langgraph") == is_agent_framework


def test_no_span_leaves_it_tokens_to_estimate_or_to_take_from_the_emitter():
    for span in all_genai_spans():
        is_call = span[PREFIX + "type"] in ("generation", "embedding")
        names_model = span.keys() & MODEL_KEYS and span.get("gen_ai.operation.name") not in langfuse.UNBILLED_OPERATIONS
        if span.counts() or span.counts("gen_ai.aggregated_usage."):
            assert PREFIX + "usage_details" in span
        if names_model and not is_call and not span.counts():
            assert span.json(PREFIX + "usage_details") == {"input": 0, "output": 0, "total": 0}


def test_a_side_that_the_emitter_has_is_never_lost_to_the_other():
    for span in all_genai_spans():
        for side in ("input", "output"):
            own = (f"{side}.value", f"traceloop.entity.{side}", f"mlflow.span{side.title()}s", f"genkit:{side}")
            assert PREFIX + side in span or not any(map(span.get, own))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(payloads(odd_text=False), payloads(odd_text=False))
def test_any_conversation_is_valid_chat(asked, answered):
    langfuse.shown(convert("langfuse", CHAT | {"input.value": json.dumps(asked), "output.value": json.dumps(answered)}))


def test_reasoning_and_calls_have_fields_of_their_own():
    message = said(
        "output",
        "assistant",
        {"type": "reasoning", "content": "Look it up."},
        {"type": "reasoning", "content": "", "kind": "redacted", "data": "xq9"},
        {"type": "tool_call", "name": "clock", "arguments": {"zone": "UTC"}},
    )

    assert message["content"] == ""
    assert message["thinking"] == [{"type": "thinking", "content": "Look it up."}]
    assert message["redacted_thinking"] == [{"type": "redacted_thinking", "data": "xq9"}]
    assert message["tool_calls"] == [
        {"id": "", "type": "function", "function": {"name": "clock", "arguments": {"zone": "UTC"}}}
    ]


@pytest.mark.parametrize("result", [{"name": 5, "role": "x", "a": 1}, {"tools": ["saw"]}, True, "false"])
def test_a_result_that_would_be_merged_or_refused_is_in_a_list(result):
    message = said("input", "tool", {"type": "tool_call_response", "id": "c1", "response": result})

    assert (message["role"], message["tool_call_id"], message["content"]) == ("tool", "c1", [parsed(result)])


@pytest.mark.parametrize("text", ["true", " false\n", '{"verdict": "yes"}', '"true"', json.dumps('{"a": 1}')])
def test_text_that_is_json_leaves_its_side_valid(text):
    message = said("output", "assistant", {"type": "reasoning", "content": text}, {"type": "text", "content": text})

    assert message["content"] == [parsed(text)]
    assert text in message["thinking"][0]["content"]


def test_an_image_is_shown_and_no_other_file_turns_the_text_into_json():
    message = said(
        "input",
        "user",
        {"type": "text", "content": "Compare."},
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
        {"type": "uri", "modality": "image", "uri": "gs://shots/a.png"},
        {"type": "blob", "modality": "document", "mime_type": "application/pdf", "content": "JVBE"},
    )

    assert text_of(message) == "Compare.[image: gs://shots/a.png][document: application/pdf]"
    assert message["content"][1] == {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    assert message["outline"][3]["content"] == "data:application/pdf;base64,JVBE"


def test_a_providers_own_tool_is_defined_as_a_function():
    tools = {"gen_ai.tool.definitions": json.dumps([{"type": "web_search"}])}

    _, [tool] = chat(convert("langfuse", CHAT | tools | {"gen_ai.input.messages": asking("News?")}), "input")

    assert tool["function"] == {"name": "web_search"}


def test_an_answer_alone_gets_an_empty_input():
    assert chat(convert("langfuse", CHAT | {"gen_ai.output.messages": answering("Yes.")}), "input") == ([], [])


def test_a_call_has_its_model_parameters_buckets_cost_and_first_chunk():
    facts = {"gen_ai.request.temperature": 0.5, "gen_ai.response.time_to_first_chunk": 0.25, "enduser.id": "u1"}

    span = convert("langfuse", CHAT | MODEL | facts | usage(100, 50, read=30, write=20, reasoning=10))

    assert (span[PREFIX + "model.name"], span.json(PREFIX + "model.parameters")) == ("gpt-4o", {"temperature": 0.5})
    assert span.json(PREFIX + "usage_details") == {
        "input": 50,
        "input_cached_tokens": 30,
        "input_cache_creation": 20,
        "output": 40,
        "output_reasoning_tokens": 10,
        "total": 150,
    }
    cost = span.json(PREFIX + "cost_details")
    assert cost["total"] == span["gen_ai.usage.cost"] == pytest.approx(cost["input"] + cost["output"])
    assert cost["output"] == pytest.approx(50 * 10 / 1e6)
    assert (span[PREFIX + "completion_start_time"], span["user.id"]) == ("2026-09-21T14:13:20.250Z", "u1")


def test_a_remote_agent_keeps_its_tokens():
    span = convert("langfuse", {"gen_ai.operation.name": "invoke_agent"} | MODEL | usage(9, 4), kind=CLIENT)

    assert (span[PREFIX + "type"], langfuse.tokens(span)) == ("agent", (9, 4))


def test_a_twin_has_zeros_and_a_rollup_nothing():
    call = CHAT | MODEL | usage(9, 4) | {"gen_ai.response.id": "r1"}
    agent = Sent({"gen_ai.operation.name": "invoke_agent"} | usage(9, 4), id=9)

    *calls, rollup = convert_all("langfuse", Sent(call, "one", parent=9), Sent(call, "two", parent=9), agent)

    assert sorted(map(langfuse.tokens, calls)) == [(0, 0), (9, 4)]
    assert min(span.json(PREFIX + "cost_details")["total"] for span in calls) == 0
    assert rollup[PREFIX + "usage_details"] == "{}"


def test_a_call_without_counts_is_left_to_estimate_unless_the_real_call_is_below_it():
    inner = Sent(CHAT | {"gen_ai.request.model": "o3"} | usage(9, 4), parent=2, start=0.5, end=1)

    _, wrapper, alone = convert_all("langfuse", inner, Sent(CHAT | MODEL), Sent(CHAT | MODEL, start=8, end=9))

    assert (langfuse.tokens(wrapper), langfuse.tokens(alone)) == ((0, 0), None)


def test_under_its_own_sdk_the_rest_of_a_request_is_metadata():
    request = {"messages": [{"role": "user", "content": "Hi"}], "cart": "c7"}

    span = convert("langfuse", {PREFIX + "type": "chain", PREFIX + "input": json.dumps(request)}, scope="langfuse-sdk")

    assert span.json(PREFIX + "metadata.input_extra") == {"cart": "c7"}


def test_a_retrieval_has_its_query_and_documents():
    sent = {"gen_ai.retrieval.query.text": "tides", "gen_ai.retrieval.documents": '[{"id":"d1","content":"Twice."}]'}

    span = convert("langfuse", {"gen_ai.operation.name": "retrieval"} | sent)

    assert [span[PREFIX + name] for name in ("type", "input", "output")] == ["retriever", *sent.values()]
