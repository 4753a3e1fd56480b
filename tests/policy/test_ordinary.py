"""Spans that are not GenAI, under redaction and without content."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import attributes, key_values
from spanform.pipeline import process
from spanform.policy import Limits, Policy, Redaction, Sampling, apply_policy
from spanform.policy.detectors import DETECTORS
from spanform.policy.sieve import Sieve
from spanform.settings import CoreSettings
from tests.support.content import CHAT, MARKER, leaks, span_of, spans_in, traces_of

NONE = Policy(no_content=True)
EVERYTHING = Policy(redaction=Redaction(tuple(DETECTORS), (("n", r"\d{3}"),), ("name", "address", "id")))


def restricted(request, policy, signal="traces"):
    once, _ = apply_policy(signal, request.SerializeToString(), 0, policy)
    assert apply_policy(signal, once, 0, policy)[0] is once
    return REQUEST_TYPES[signal].FromString(once)


def first_span(*spans, policy=NONE):
    return spans_in(restricted(traces_of(*spans), policy).SerializeToString())[0]


STAYS = object()


@pytest.mark.parametrize(
    ("key", "value", "left"),
    [
        ("http.route", "/users/{id}", STAYS),
        ("user_agent.original", "Mozilla/5.0 (X11; Linux x86_64) Gecko", STAYS),
        ("http.request.body.size", 12, STAYS),
        ("http.response.header.content-type", ["application/json"], STAYS),
        ("app.feature", "refund", STAYS),
        ("job.title", "Nightly build", STAYS),
        ("runtime", "python@3.11", STAYS),
        ("url.path", "/orders/550e8400-e29b-41d4-a716-446655440000", STAYS),
        ("url.query", "page=2&expand=items,customer", STAYS),
        ("db.query.text", "SELECT * FROM \"Orders\" WHERE id = $1 AND state = 'open'", STAYS),
        ("db.statement", "GET ?", STAYS),
        ("url.full", "https://jane:hunter2@example.com:8443/wiki/Gout?q=a#b", "https://example.com:8443"),
        ("app.link", "https://example.com/wiki/Gout", "https://example.com"),
        ("url.path", "/ask/what%20is%20gout", None),
        ("url.path", "/ask/what-is-gout-exactly", None),
        ("url.query", "q=gout", None),
        ("url.query", "page=1&x=what+is+gout", None),
        ("http.target", "/search?q=gout", "/search"),
        ("db.query.text", "INSERT INTO notes VALUES ('it''s gout', \"or not\")", "INSERT INTO notes VALUES (?, ?)"),
        ("db.query.text", "Select the best cure from these", None),
        ("db.query.text", "gout", None),
        ("db.statement", "SET answer gout", None),
        ("db.query.parameter.0", "gout", None),
        ("db.chroma.query.query_texts", ["gout"], None),
        ("db.query.result.document", "gout", None),
        ("pinecone.query.filter", "gout", None),
        ("db.vector", [0.5] * 16, None),
        ("http.request.body", "gout", None),
        ("http.response.body.content", "gout", None),
        ("acme.span.input", "gout", None),
        ("acme:toolArgs.weight", 93, None),
        ("acme.response_json", "gout", None),
        ("acme.x", "Is it gout or not", None),
        ("acme.x", "痛風ですか", None),
        ("acme.x", '{"a":"gout"}', None),
        ("acme.x", {"a": "gout"}, None),
        ("user.id", "jane@example.com", None),
        ("enduser.id", "+14155552671", None),
        ("error.message", "gout", None),
        ("error.type", "<class 'ValueError'>", STAYS),
        ("error.type", "Cannot parse: it is gout", "_OTHER"),
        ("thread.name", "Thread-1 (process_request_thread)", STAYS),
        ("os.description", "Linux 6.1 #1 SMP Debian", STAYS),
        ("celery.hostname", "celery@worker.example.com", STAYS),
        ("document.id", "d-1", STAYS),
        ("thread.title", "Is it gout or not", None),
        ("client.request.body", "gout", None),
        ("cloud.ai.prompt", "gout", None),
        ("http.request.header.x-api-key", ["abc123"], None),
        ("user.full_name", "Jane Doe", None),
        ("acme.pieces", list("it is gout"), None),
        ("db.statement", "/* gout */ SELECT a - 1, b / 2 FROM c -- it's gout", "SELECT a - 1, b / 2 FROM c"),
    ],
)
def test_without_content(key, value, left):
    expected = value if left is STAYS else left
    assert attributes(first_span(span_of({key: value}, name="step")).attributes).get(key) == expected


def test_in_a_trace_with_a_model_call_even_single_words_go():
    values = {"url.path": "/wiki/Gout", "url.query": "t=gout", "db.statement": "SELECT a FROM b WHERE c = 'gout'"}
    near, far = span_of(values), span_of(values, number=2)
    assert attributes(first_span(near, span_of(CHAT)).attributes) == {"db.statement": "SELECT a FROM b WHERE c = ?"}
    assert first_span(far, span_of(CHAT)) == far


def test_errors_lose_their_text_unless_it_is_kept_by_name():
    error = {"exception.type": "ValueError", "exception.message": "bad", "exception.stacktrace": "bad"}
    span = span_of({}, status="bad", events=[("exception", error), ("The model said it is gout", {})])
    result = first_span(span)
    assert (result.status.code, result.status.message) == (span.status.code, "")
    assert [attributes(event.attributes) for event in result.events] == [{"exception.type": "ValueError"}]
    result = first_span(span, policy=Policy(no_content=True, spare=("exception.message",)))
    assert (result.status.message, len(result.events[0].attributes)) == ("bad", 2)


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("GET /orders/{id} http send", STAYS),
        ("request handler - /chat", STAYS),
        ("GET api/orders/{id}", STAYS),
        ("RunnableParallel<context,question>", STAYS),
        ("App\\Http\\Orders@index", STAYS),
        ("mail jane@example.com", "span"),
        ("fetch POST https://example.com/wiki/Gout", "POST"),
        ("streaming response from {request_data[model]!r} took {duration:.2f}s", STAYS),
        ("Explain {topic} to Jane who has gout", "span"),
        ("Explain {gout}", "span"),
        ('Parse {"illness": "gout"}', "span"),
        ("GET https://example.com/wiki/Gout", "GET"),
        ("SELECT a, b FROM c WHERE d = 'gout'", "SELECT"),
    ],
)
def test_names(name, left):
    assert first_span(span_of({}, name=name)).name == (name if left is STAYS else left)


IDENTITY = {
    "service.name": "shop-415-555-2671",
    "service.instance.id": "celery@worker.example.com",
    "host.name": "node-123",
    "k8s.pod.name": "shop-123",
    "cloud.account.id": "4111111111111111",
    "telemetry.sdk.version": "1.123.0",
}


def test_redaction_covers_all_text_but_not_what_identifies():
    said = {"note": f"to {MARKER}", "list": [[MARKER]], "card": 4111111111111111}
    ties = {"app.trace_id": "4111111111111111", "server.address": "db-123", "http.response.status_code": 200}
    span = span_of(said | ties, name=MARKER, status=MARKER, events=[(MARKER, said)])
    span.trace_state = f"user={MARKER}"
    span.links.add(trace_id=b"4111111111111111", attributes=key_values(said))
    request = traces_of(span)
    request.resource_spans[0].resource.attributes.extend(key_values(IDENTITY | said))
    request.resource_spans[0].scope_spans[0].scope.attributes.extend(key_values(said))

    result = restricted(request, EVERYTHING)

    assert not leaks(result.SerializeToString())
    redacted = {"note": "to [EMAIL]", "list": [["[EMAIL]"]], "card": "[PAYMENT_CARD]"}
    assert attributes(result.resource_spans[0].resource.attributes) == IDENTITY | redacted
    [span] = spans_in(result.SerializeToString())
    assert attributes(span.attributes) == redacted | ties
    assert span.links[0].trace_id == b"4111111111111111"


def test_a_resource_loses_its_command_line_without_content():
    request = traces_of(span_of({}))
    goes = {"process.command_args": ["agent", "gout"], "process.command_line": "gout", "user.email": MARKER}
    request.resource_spans[0].resource.attributes.extend(key_values(IDENTITY | goes | {"team": "care"}))
    assert attributes(restricted(request, NONE).resource_spans[0].resource.attributes) == IDENTITY | {"team": "care"}


def test_relayed_metrics_are_redacted():
    request, user = REQUEST_TYPES["metrics"](), key_values({"user.email": MARKER})
    scope = request.resource_metrics.add(resource={"attributes": user}).scope_metrics.add()
    scope.metrics.add().sum.data_points.add(as_int=7, attributes=user).exemplars.add(filtered_attributes=user)
    result = restricted(request, EVERYTHING, "metrics")
    assert not leaks(result.SerializeToString())
    assert result.resource_metrics[0].scope_metrics[0].metrics[0].sum.data_points[0].as_int == 7


TEXTS = st.sampled_from(["", "a", "a b c d", "/a", "a=b", MARKER, "2.4111111111111111", "1.5", "a%40b.cc", "x" * 600])
VALUES = st.recursive(
    TEXTS | st.sampled_from([7, 200, 4111111111111111, 4111111111111111.0, True]) | TEXTS.map(json.dumps),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "name"]), inner, max_size=1),
    max_leaves=3,
)
KEYS = st.sampled_from(["a", "user.name", "url.path", "url.full", "db.statement", "http.route", "a.input", "input", ""])
PAIRS = st.dictionaries(KEYS, VALUES, max_size=2)
SPANS = st.builds(
    span_of,
    PAIRS,
    st.just("step") | TEXTS,
    st.lists(st.tuples(st.sampled_from(["note", "chunk", MARKER]), PAIRS), max_size=1),
    st.none() | TEXTS,
)
POLICIES = [
    *(NONE, EVERYTHING, Policy(redaction=Redaction(tuple(DETECTORS))), Policy(limits=Limits(128, 512))),
    *(Policy(sampling=Sampling(0)), Policy(no_content=True, redaction=EVERYTHING.redaction)),
]


@given(st.lists(SPANS, max_size=3), st.sampled_from(POLICIES))
def test_the_sieve_misses_no_span_that_would_change(spans, policy):
    request = traces_of(*spans, *[span_of({"a": "b"}, name="step")] * 20)
    sifted = restricted(request, policy)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Sieve, "_passes", lambda *_: False)
        assert restricted(request, policy) == sifted


def test_size_limits_hold_for_content_in_a_request_without_genai_spans():
    body = {"http.request.body": "x" * 999}
    for span in (span_of(body), span_of({}, events=[("sent", body)])):
        policies = [Policy(limits=Limits(attribute=512))]
        [output] = process("traces", traces_of(span).SerializeToString(), CoreSettings(), policies, {}).outputs
        assert "x…[truncated]".encode() in output.payload
