"""What holds for every convention: nothing twice, nothing lost, and our own output reads back."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings

from spanform.jsontext import decode
from spanform.memo import remembering
from spanform.pipeline import process, read_spans
from spanform.policy import Policy
from spanform.settings import CoreSettings
from spanform.write.genai_messages import to_genai_messages
from tests.support import langfuse
from tests.support.conventions import BACKENDS, CORPUS, EXPORTS, convert, exported, spans, through
from tests.support.payloads import payloads
from tests.support.shown import model_calls, shows_conversation
from tests.support.spans import CHAT, Sent, answering, asking, read, request_of, usage

CALL = CHAT | {"gen_ai.input.messages": asking("Which way?"), "gen_ai.output.messages": answering("North.")}
TOOLS = {"gen_ai.tool.definitions": json.dumps([{"type": "function", "name": "compass"}])}
OWN_CONTENT = BACKENDS[:3]


def standard(span):
    """The standard attributes, with those that had to make way for a backend."""
    keys = {key.removeprefix("spanform.original."): key for key in sorted(span, key=len, reverse=True)}
    return {name: decode(span[key]) for name, key in keys.items() if name.startswith("gen_ai.")}


def decoded(span):
    """The standard attributes have no word for a chain, so a second pass may not know one from any other span."""
    return {key: decode(value) for key, value in span.items() if key != "spanform.kind" and value != "{}"}


@pytest.mark.parametrize("convention", BACKENDS)
def test_real_exports_read_back_as_the_standard_attributes_have_them(convention):
    for path in EXPORTS:
        for plain, again in zip(spans(exported(path)), spans(through(exported(path, convention))), strict=True):
            assert standard(plain).items() <= standard(again).items(), path.name


@pytest.mark.parametrize("convention", BACKENDS)
def test_a_second_instance_changes_nothing_more(convention):
    for path in EXPORTS:
        assert through(exported(path, convention), convention) == exported(path, convention), path.name


@pytest.mark.parametrize("convention", BACKENDS)
def test_a_second_instance_writes_a_convention_as_the_first_would_have(convention):
    for path in EXPORTS:
        at_once, later = spans(exported(path, convention)), spans(through(exported(path), convention))
        assert list(map(decoded, later)) == list(map(decoded, at_once)), path.name


def conversation(payloads):
    [(_, reading)] = read_spans(payloads[0], CoreSettings(), {}, reread=True).spans
    return [to_genai_messages(reading.messages(side)) for side in ("input", "output")]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(payloads(odd_text=False), payloads(odd_text=False))
def test_any_conversation_reads_back_the_same_from_each_convention(asked, answered):
    sent = Sent(CHAT | {"input.value": json.dumps(asked), "output.value": json.dumps(answered)})
    request = [request_of(sent).SerializeToString()]

    for convention in OWN_CONTENT:
        assert conversation(through(request, convention)) == conversation(through(request))


@pytest.mark.parametrize("convention", OWN_CONTENT)
def test_a_backend_with_attributes_of_its_own_gets_no_standard_copy(convention):
    span = convert(convention, CALL | TOOLS | usage(7, 3))

    assert not span.keys() & {*TOOLS, "gen_ai.input.messages", "gen_ai.output.messages"}
    assert span.counts() == {"input": 7, "output": 3}
    assert convert(f"genai {convention}", CALL).said("input") == [("user", "Which way?")]


@pytest.mark.parametrize("convention", OWN_CONTENT)
@pytest.mark.parametrize("value", ['{"stage": 4}', '{"messages": [{"role": "user", "content": "Cut o'])
def test_what_is_no_conversation_is_moved_as_it_is(convention, value):
    sent = {"traceloop.span.kind": "workflow", "traceloop.entity.input": value}

    once = through([request_of(Sent(sent)).SerializeToString()], convention)

    [key] = [key for key, held in spans(once)[0].items() if held == value]
    assert key in ("input.value", "langfuse.observation.input", "mlflow.spanInputs")
    assert spans(through(once, "datadog"))[0]["traceloop.entity.input"] == value


def test_the_default_adds_the_standard_and_keeps_what_was_asked_for_upstream():
    [span] = spans(through(through([request_of(Sent(CALL)).SerializeToString()], "langfuse")))

    assert span.said("output") == [("assistant", "North.")]
    assert span.json("langfuse.observation.output")[0]["content"] == "North."


@pytest.mark.parametrize("convention", OWN_CONTENT)
def test_an_exporter_that_names_the_standard_gets_one_copy(convention):
    [span] = spans(through(through([request_of(Sent(CALL)).SerializeToString()], convention), "genai"))

    assert span.said("output") == [("assistant", "North.")] and str(span).count("North") == 1


def test_files_of_the_first_release_get_a_convention():
    """The file is what its `normalize` made of the capture."""
    earlier = Path(__file__).with_name("normalized-by-first-release.jsonl")

    shown = [langfuse.shown(span) for span in spans(exported(earlier, "langfuse"))]

    calls = model_calls(CORPUS / "captures" / "aisdk5-anthropic.weather.jsonl")
    assert all(any(shows_conversation(call, each) for each in shown) for call in calls)
    assert sum(each.tokens[1] for each in shown if each.tokens) == sum(call.usage["output"] for call in calls)


def test_an_attribute_that_has_to_make_way_is_kept():
    raw = json.dumps({"messages": [{"role": "user", "content": "Which way?"}]})

    span = convert("openinference", CHAT | {"input.value": raw}, {"keep": ("*",)})

    assert (span["input.value"], span["spanform.original.input.value"]) == ("Which way?", raw)


@pytest.mark.parametrize("convention", BACKENDS)
def test_what_an_exporter_drops_does_not_reach_it_under_another_name(convention):
    personal = {"enduser.id": "mallow", "gen_ai.conversation.id": "thread-9", "gen_ai.request.stop_sequences": ["halt"]}

    span = convert(convention, CALL | TOOLS | personal, {"drop": ("gen_ai.input.*", *TOOLS, *personal)})

    assert [word for word in ("Which", "compass", "mallow", "thread-9", "halt", "North") if word in str(span)] == [
        "North"
    ]


@pytest.mark.interpreted
def test_a_span_that_a_writer_fails_on_leaves_with_the_standard_attributes(monkeypatch):
    monkeypatch.setattr("spanform.write.conventions.mlflow.write_sides", lambda *_: 1 / 0)

    done = process("traces", request_of(Sent(CALL)).SerializeToString(), CoreSettings(), [Policy(("mlflow",))], {})

    assert read(done.outputs[0].payload)[0].said("input") == [("user", "Which way?")]
    assert [cause.split()[0] for cause in done.tally.causes] == ["ZeroDivisionError"]


@pytest.mark.parametrize("convention", OWN_CONTENT)
def test_a_growing_history_is_written_as_each_call_alone_would_be(convention):
    def turn(number, length):
        said = [{"role": ("user", "assistant")[at % 2], "content": f"Line {at} of it."} for at in range(length)]
        sent = Sent(CHAT | {"input.value": json.dumps({"messages": said})}, id=number + 1)
        return request_of(sent).SerializeToString()

    requests = [turn(number, length) for number, length in enumerate((41, 43, 47, 43, 45))]
    with remembering():
        together = spans(through(requests, convention))

    assert together == [spans(through([request], convention))[0] for request in requests]
    assert "Line 46" in str(together[2]) and "Line 46" not in str(together[3])


@pytest.mark.parametrize("convention", BACKENDS)
def test_a_twin_that_knows_more_has_the_remainder_where_the_backend_adds_it_up(convention):
    call = CHAT | {"gen_ai.request.model": "gpt-4o", "gen_ai.response.id": "r1"}
    twins = [Sent(call | usage(9, 1), "one", id=1), Sent(call | usage(9, 4), "two", id=2)]

    _, late = spans(through([request_of(twin).SerializeToString() for twin in twins], convention))

    answered = {
        "openinference": lambda: late["llm.token_count.completion"],
        "langfuse": lambda: langfuse.tokens(late)[1],
        "mlflow": lambda: late.json("mlflow.chat.tokenUsage")["output_tokens"],
        "datadog": lambda: late["gen_ai.usage.output_tokens"],
    }
    assert answered[convention]() == 3


def test_mlflow_gets_an_answer_in_one_block_which_reads_back_as_it_was():
    parts = [{"type": "text", "content": text} for text in ("Due ", "north.")]
    sent = Sent(CALL | {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}])})

    once = through([request_of(sent).SerializeToString()], "mlflow")

    assert spans(once)[0].json("mlflow.spanOutputs")["choices"][0]["message"]["content"] == "Due north."
    assert conversation(once)[1][0]["parts"] == parts
