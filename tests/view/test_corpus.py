"""Every capture, and odd spans, through both views."""

import io
import json
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from spanform.policy import Policy, Redaction
from spanform.policy.settings import Sampling
from spanform.reading.logs import content_records
from spanform.view.page import saved_page
from spanform.view.terminal import print_traces
from spanform.view.traces import group_traces
from tests.support.content import CAPTURES, CORPUS, ODD_SPANS, leaks, marked_requests, traces_of
from tests.support.view import span, traces, views_of

REDACTING = Policy(redaction=Redaction(("email",)))
WEATHER = json.loads((CORPUS / "scenarios" / "weather.json").read_text())


def read(capture, policy):
    logs, spans = defaultdict(list), []
    for signal, request in marked_requests(capture):
        if signal == "logs":
            for found in content_records(request):
                logs[found.origin.key].append(found.record)
        elif signal == "traces":
            spans += views_of(request.SerializeToString(), policy, logs)
    return group_traces(spans)


def both_views(shown):
    console = Console(file=io.StringIO(), width=200)
    print_traces(console, shown, explain=True)
    return "".join(saved_page(shown, "test")) + console.file.getvalue()


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_neither_view_shows_what_redaction_hides(capture):
    shown = read(capture, REDACTING)
    assert shown
    assert not leaks(both_views(shown))


@pytest.mark.parametrize("policy", [Policy(no_content=True), Policy(sampling=Sampling(0, "session"))])
@pytest.mark.parametrize("name", ["otel-openai", "langgraph-openinference-openai", "strands-bedrock"])
def test_nor_content_that_the_policy_removes(name, policy):
    assert not leaks(both_views(read(CORPUS / "captures" / f"{name}.weather.jsonl", policy)))


@pytest.mark.parametrize("name", ODD_SPANS)
def test_nor_does_it_on_odd_spans(name):
    assert not leaks(both_views(traces(ODD_SPANS[name], policy=REDACTING)))


def test_without_redaction_the_marker_is_on_show():
    assert leaks(both_views(read(CORPUS / "captures" / "otel-openai.weather.jsonl", Policy())))


@pytest.mark.parametrize(
    "name", ["pydanticai-anthropic", "strands-bedrock", "aisdk6-anthropic", "langgraph-openinference-openai"]
)
def test_totals_are_what_the_provider_billed(name):
    shown = read(CORPUS / "captures" / f"{name}.weather.jsonl", Policy())
    assert sum(trace.spend.input for trace in shown) == sum(step["usage"]["input"] for step in WEATHER["steps"])
    assert sum(trace.spend.calls for trace in shown) == len(WEATHER["steps"])


def one_of(words):
    return st.sampled_from(words.split())


_FIELDS = one_of(
    "type role parts content id name arguments response uri modality mime_type kind value data finish_reason "
    "provider_metadata transcript description parameters"
)
_WORDS = one_of("text reasoning tool_call tool_call_response uri blob custom placeholder user assistant tool \ud83d")
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_FIELDS, inner, max_size=6),
)
_PARTS = st.lists(st.builds(lambda kind, rest: rest | {"type": kind}, _WORDS, st.dictionaries(_FIELDS, _JSON)))
_MESSAGES = st.lists(st.fixed_dictionaries({"role": _WORDS, "parts": _PARTS}), max_size=3)
_KEYS = one_of(
    "gen_ai.input.messages gen_ai.output.messages gen_ai.tool.definitions gen_ai.tool.call.result gen_ai.tool.name "
    "gen_ai.usage.input_tokens gen_ai.usage.cost gen_ai.request.model spanform.source spanform.warnings "
    "spanform.input.extra spanform.duplicate_of input.value"
)


@given(st.dictionaries(_KEYS, (_MESSAGES | _JSON).map(json.dumps) | st.floats() | st.integers(-9, 9) | st.binary()))
def test_any_span_can_be_shown(attributes):
    assert b"span 1" in both_views(traces(span(1, attributes))).encode()


@pytest.mark.parametrize("depth", [150, 400, 900, 970, 5000])
@pytest.mark.parametrize("key", ["gen_ai.input.messages", "gen_ai.tool.call.arguments", "input.value", "acme.state"])
def test_deeply_nested_json_can_be_shown(key, depth):
    nested = "[NaN," + "[" * depth + '"core"' + "]" * (depth + 1)
    attributes = {"gen_ai.operation.name": "execute_tool" if "tool" in key else "chat", key: nested}
    assert "core" in both_views(traces(span(1, attributes)))


@pytest.mark.parametrize("policy", [Policy(), REDACTING])
def test_text_that_is_not_utf8_is_mended(policy):
    payload = traces_of(span(1, {"note": "cut é"})).SerializeToString().replace("é".encode(), b"\xc3!")
    (shown,) = views_of(payload, policy)
    assert shown.after.attributes == {"note": "cut \ufffd!"}


@pytest.mark.parametrize("policy", [REDACTING, Policy(no_content=True)])
def test_joined_log_records_are_shown_as_the_policy_leaves_them(policy):
    capture = CORPUS / "captures" / "otel-openai.weather.jsonl"
    open_records, allowed = (
        [record for trace in read(capture, each) for span in trace.spans for record in span.joined_logs]
        for each in (Policy(), policy)
    )
    assert leaks(repr(open_records))
    assert [record.name for record in allowed] == [record.name for record in open_records]
    assert not leaks(repr(allowed))
