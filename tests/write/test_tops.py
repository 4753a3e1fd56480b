"""A trace reads well from the top, however its spans are batched."""

import json

import pytest

from spanform.policy import Redaction, Sampling
from tests.support.conventions import BACKENDS, spans, through
from tests.support.service import Backend, Service
from tests.support.spans import CHAT, Forwarded, Sent, answering, asking, request_of, spans_of

QUESTION, ANSWER = "Is ann@example.org in?", "She is."
SIDES = {
    "openinference": ("input.value", "output.value"),
    "langfuse": ("langfuse.observation.input", "langfuse.observation.output"),
    "mlflow": ("mlflow.spanInputs", "mlflow.spanOutputs"),
    "datadog": ("gen_ai.input.messages", "gen_ai.output.messages"),
}
ANCESTORS = {"genai_only": True, "with_ancestors": True}


def trace(root=None, question=QUESTION, session="s1"):
    """In the order in which the spans end."""
    first = CHAT | {"gen_ai.input.messages": asking(question), "gen_ai.output.messages": answering("Let me look.")}
    last = CHAT | {"gen_ai.input.messages": asking("Sum it up."), "gen_ai.output.messages": answering(ANSWER)}
    return [
        Sent(first | {"gen_ai.conversation.id": session}, name="first", id=1, parent=4, start=1, end=2),
        Sent({"db.system": "redis"}, name="lookup", id=2, parent=4, start=2, end=3),
        Sent(last | {"gen_ai.conversation.id": session}, name="last", id=3, parent=4, start=3, end=4),
        Sent({"app.step": 1}, name="loop", id=4, parent=5, end=5),
        Sent({"gen_ai.operation.name": "invoke_agent"}, name="agent", id=5, parent=6, end=6),
        Sent({"http.route": "/ask"} | (root or {}), name="root", id=6, end=7),
    ]


def singly(sent):
    return [request_of(span).SerializeToString() for span in sent]


def by_name(payloads):
    return {span.span.name: span for span in spans(payloads)}


@pytest.mark.parametrize("convention", BACKENDS)
@pytest.mark.parametrize("requests", [singly(trace()), [request_of(*trace()[::-1]).SerializeToString()]], ids="12")
def test_the_root_and_the_agent_get_the_question_and_the_answer(convention, requests):
    written = by_name(forwarded := through(requests, convention))

    asked, answered = SIDES[convention]
    for name in ("root", "agent"):
        assert QUESTION in written[name][asked] and ANSWER in written[name][answered]
    assert (written["root"]["session.id"], dict(written["loop"])) == ("s1", {"app.step": 1})
    assert through(forwarded, convention) == forwarded


@pytest.mark.parametrize("convention", BACKENDS)
def test_what_came_from_below_is_not_read_back_as_a_conversation(convention):
    other = "langfuse" if convention == "mlflow" else "mlflow"

    again = by_name(through(through(singly(trace()), convention), other, "genai"))

    assert "spanform.source" not in again["root"] and not again["agent"].messages("input")
    assert QUESTION in again["root"][SIDES[other][0]]


def test_the_standard_attributes_leave_an_ordinary_root_as_it_came():
    assert through(singly(trace()))[-1] == singly(trace())[-1]


def test_a_roots_own_value_comes_first():
    own = {"input.value": '{"order": 7}'}

    assert by_name(through(singly(trace(own)), "langfuse"))["root"]["langfuse.observation.input"] == own["input.value"]
    root = by_name(through(singly(trace(own)), "openinference"))["root"]
    assert (root["input.value"], root["output.value"]) == (own["input.value"], ANSWER)


def test_a_long_question_is_never_cut():
    root = by_name(through(singly(trace(question="word " * 8000)), "openinference"))["root"]

    assert root["input.value"] == "[40,000 characters, in a call below]"


@pytest.mark.parametrize("convention", BACKENDS)
@pytest.mark.parametrize(
    "policy",
    [
        {"redaction": Redaction(("email",))},
        {"redaction": Redaction(("email",)), **ANCESTORS},
        {"no_content": True},
        {"sampling": Sampling(0.0)},
        {"drop": ("gen_ai.input.messages",)},
    ],
    ids=lambda policy: "+".join(policy),
)
def test_the_text_passes_the_policy_like_any_other(convention, policy):
    forwarded = through(singly(trace()), convention, **policy)

    assert b"ann@" not in b"".join(forwarded) and by_name(forwarded)["root"]["http.route"] == "/ask"


def test_a_root_is_sampled_with_the_session_below_it():
    kept = set()
    for session in "abcdefgh":
        written = by_name(through(singly(trace(session=session)), "openinference", sampling=Sampling(0.5, "session")))
        kept.add(tuple("input.value" in written[name] for name in ("first", "agent", "root")))

    assert kept == {(True, True, True), (False, False, False)}


@pytest.mark.parametrize("convention", ["genai", "langfuse"])
def test_genai_traces_keeps_the_ancestors_and_no_other_span(convention):
    elsewhere = request_of(Sent({"http.route": "/health"}))
    spans_of(elsewhere)[0].trace_id = bytes([9] * 16)

    forwarded = through([*singly(trace()), elsewhere.SerializeToString()], convention, **ANCESTORS)

    assert list(by_name(forwarded)) == ["first", "last", "loop", "agent", "root"]
    assert through(forwarded, convention, **ANCESTORS) == forwarded
    assert list(by_name(through(singly(trace()), convention, genai_only=True))) == ["first", "last", "agent"]


def test_an_ancestor_loses_the_answer_that_its_exception_repeats():
    *below, root = trace()
    root.events = [("exception", {"exception.type": "ValueError", "exception.message": f"not JSON: {ANSWER}"})]

    assert ANSWER.encode() not in b"".join(through(singly([*below, root]), no_content=True, **ANCESTORS))


def test_the_service_remembers_across_requests_and_workers():
    with Backend() as backend:
        exporter = {"endpoint": f"{backend.http_url}/api/public/otel", "spans": "genai_traces"}
        with Service("--workers", "2", config={"exporters": {"otlp_http": exporter}}) as service:
            for span in trace():
                service.export(request_of(span))

        written = {span.name: Forwarded(span) for span in backend.spans()}

    assert list(written) == ["first", "last", "loop", "agent", "root"]
    assert json.loads(written["root"]["langfuse.observation.output"]) == [{"role": "assistant", "content": ANSWER}]


@pytest.mark.parametrize("convention", BACKENDS[:3])
@pytest.mark.parametrize("nothing", ["{}", '{"args": [], "kwargs": {}}'])
def test_a_root_without_arguments_gets_the_question(convention, nothing):
    root = {"traceloop.span.kind": "workflow", "traceloop.entity.input": nothing}

    assert QUESTION in by_name(through(singly(trace(root)), convention))["root"][SIDES[convention][0]]
