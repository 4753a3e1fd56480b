import base64
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.spans import http_and_database
from benchmarks.workloads import Workload
from spanform.emitters.configured import UserSource
from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import attributes
from spanform.pipeline import process
from spanform.policy import WARNINGS, Limits, Policy, Redaction, apply_policy
from spanform.policy.detectors import DETECTORS
from spanform.policy.scrubber import Scrubber
from spanform.settings import CoreSettings
from tests.support.content import CHAT, MARKER, ODD_SPANS, conversation, leaks, span_of, spans_in, traces_of

REDACTED = Policy(redaction=Redaction(("email",)))
NONE = Policy(no_content=True)
USAGE = {"gen_ai.usage.input_tokens": 12, "gen_ai.usage.cost": 0.5}


def restricted(span, policy, **options):
    once, items = apply_policy("traces", traces_of(span).SerializeToString(), 1, policy, **options)
    assert apply_policy("traces", once, items, policy) == (once, items)
    return spans_in(once)[0]


@pytest.mark.parametrize(
    "policy", [REDACTED, NONE, Policy(keep=("*",), redaction=REDACTED.redaction), Policy(keep=("*",), no_content=True)]
)
@pytest.mark.parametrize("case", ODD_SPANS)
def test_nothing_bypasses_the_policy(case, policy):
    payload = traces_of(ODD_SPANS[case]).SerializeToString()
    assert leaks(payload)
    [(output, items)] = process("traces", payload, CoreSettings(), [policy], {}).outputs
    assert not leaks(output)
    assert items == len(spans_in(output)) == 1
    assert not leaks(restricted(ODD_SPANS[case], policy).SerializeToString())


def test_the_default_policy_reads_nothing_and_loads_no_regex_engine():
    script = """
import sys, spanform.config, spanform.pipeline
from spanform.policy import Policy, apply_policy
assert apply_policy("traces", b"not even protobuf", 7, Policy(keep=("*",))) == (b"not even protobuf", 7)
assert "re2" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("policy", [REDACTED, NONE, Policy(drop=("*",), limits=Limits(128, 512))])
def test_ordinary_traffic_passes_as_the_bytes_that_came(policy):
    payload = Workload(http_and_database(), batch=200, pool=1).request(0)
    assert apply_policy("traces", payload, 200, policy)[0] is payload


def test_size_limits_hold_for_content_of_any_library_and_for_nothing_else():
    span = span_of({"acme.step.output": "x" * 999, "db.query.text": "x" * 999}, status="x" * 999)
    result = restricted(span, Policy(limits=Limits(attribute=512)))
    sizes = [len(pair.value.string_value.encode()) for pair in result.attributes[:2]]
    assert (sizes, len(result.status.message)) == ([510, 999], 999)


def test_a_generic_content_key_does_not_cost_an_ordinary_span_its_other_attributes():
    span = span_of({"output": "a b", "job.title": "Nightly build"}, name="build")
    assert attributes(restricted(span, NONE).attributes) == {"job.title": "Nightly build"}


def test_without_content_operational_facts_stay():
    stays = CHAT | USAGE | {
        "gen_ai.agent.name": "Travel agent",
        "gen_ai.response.finish_reasons": ["tool_call"],
        "gen_ai.request.temperature": 0.2,
        "server.address": "api.openai.com",
        "error.type": "RateLimitError",
        "tenant.id": "t-17",
        "acme.retries": 2,
        "acme.prompt.tokens": 2,
        "acme.cost_details": '{"total": 0.5, "input": {"cached": 0}}',
        "gen_ai.response.model": "claude-sonnet-4-5@20250929",
        "acme.plan": "Gold plan",
        "acme.flags.a": "on",
    }  # fmt: skip
    calls = [{"role": "assistant", "parts": [{"type": "tool_call", "name": "lookup", "arguments": {"q": "secret"}}]}]
    goes = {
        "gen_ai.output.messages": json.dumps(calls),
        "gen_ai.request.stop_sequences": ["secret"],
        "gen_ai.tool.description": "Looks up a secret",
        "acme.city": "secret",
        "acme.flags.b": "a whole secret",
        "order.id": "not an id but a secret",
        "embedding.vector": [0.1, 0.2],
        "input.value": "secret",
        "user.id": "secret@example.com",
        "gen_ai.request.user": "secret%40example.com",
        "acme.arguments.order_id": "secret",
        "acme.arguments.amount": 42,
        "acme.usage": '{"note": "secret"}',
    }
    span = span_of(
        stays | goes | {"url.full": "https://me:secret@api.example.com/secret?key=secret"},
        name="Find the secret for me",
        status="secret",
        events=[("exception", {"exception.type": "Timeout", "exception.message": "secret"}), ("gen_ai.choice", {})],
    )

    result = restricted(span, Policy(no_content=True, spare=("acme.plan", "acme.flags.*", "input.value")))

    added = {"url.full": "https://api.example.com", "spanform.tool_calls": ["lookup"]}
    assert attributes(result.attributes) == stays | added
    assert result.name == "chat gpt-5-mini"
    assert (result.status.code, result.status.message) == (span.status.code, "")
    assert [(event.name, attributes(event.attributes)) for event in result.events] == [
        ("exception", {"exception.type": "Timeout"})
    ]


def test_what_stays_without_content_is_still_redacted():
    result = restricted(span_of(CHAT | {"user.id": MARKER}), Policy(redaction=REDACTED.redaction, no_content=True))
    assert attributes(result.attributes)["user.id"] == "[EMAIL]"


def test_a_value_too_deep_to_read_costs_only_that_span_its_content():
    said = {"gen_ai.input.messages": conversation(f"Hello {MARKER}")}
    deep = span_of(CHAT | USAGE | said | {"state": "[" * 5000 + json.dumps(MARKER) + "]" * 5000})
    payload, _ = apply_policy("traces", traces_of(deep, span_of(CHAT | said)).SerializeToString(), 2, REDACTED)
    withheld, other = (attributes(span.attributes) for span in spans_in(payload))
    assert withheld == CHAT | USAGE | {"spanform.warnings": ["content.withheld"]}
    assert json.loads(other.pop("gen_ai.input.messages")) == json.loads(conversation("Hello [EMAIL]"))
    assert other == CHAT


def test_a_span_leaves_bare_if_redaction_itself_breaks(monkeypatch):
    monkeypatch.setattr(Scrubber, "changed", lambda *_: 1 / 0)
    span = span_of(CHAT | {"user.id": MARKER}, name=MARKER, status=MARKER, events=[("note", {"id": MARKER})])
    payload, _ = apply_policy("traces", traces_of(span).SerializeToString(), 1, REDACTED)
    assert not leaks(payload)
    [result] = spans_in(payload)
    assert (result.span_id, attributes(result.attributes)) == (
        span.span_id,
        {"spanform.warnings": ["content.withheld"]},
    )


def forwarded(span, policy, **settings):
    processed = process("traces", traces_of(span).SerializeToString(), CoreSettings(**settings), [policy], {})
    return attributes(spans_in(processed.outputs[0].payload)[0].attributes), processed.tally


@pytest.mark.interpreted
@pytest.mark.parametrize("reason", ["error", "limit"])
def test_a_span_that_normalization_gave_up_on_leaves_without_content(monkeypatch, reason):
    if reason == "error":
        monkeypatch.setattr("spanform.write.span.write_genai", lambda *_: 1 / 0)
    else:
        monkeypatch.setattr("spanform.reading.request.MAX_SPAN_BYTES", 100)
    span = span_of(CHAT | USAGE | {"gen_ai.input.messages": conversation(f"Hello {MARKER}")})
    values, tally = forwarded(span, REDACTED)
    assert tally.failed == {reason: 1}
    assert values == CHAT | USAGE | {"spanform.warnings": ["content.withheld"]}
    assert forwarded(span, Policy())[0] == attributes(span.attributes)


@pytest.mark.parametrize("settings", [{"observe": True}, {"exclude": ("*",)}])
def test_in_house_content_keys_count_also_where_nothing_is_normalized(settings):
    span, sources = span_of({"question": f"Ask {MARKER}"}), (UserSource("acme", input="question"),)
    assert forwarded(span, REDACTED, sources=sources, **settings)[0] == {"question": "Ask [EMAIL]"}
    assert forwarded(span, NONE, sources=sources, **settings)[0] == {}


def test_a_string_cut_in_the_middle_of_a_character_is_redacted_all_the_same():
    payload = traces_of(span_of(CHAT | {"input.value": f"{MARKER} é"})).SerializeToString().replace(b"\xa9", b"\xe2")
    [span] = spans_in(apply_policy("traces", payload, 1, REDACTED)[0])
    assert attributes(span.attributes)["input.value"] == "[EMAIL] \ufffd\ufffd"


def test_drop_and_keep_lists():
    span = span_of(CHAT | {"a.x": 1, "a.y": 2, "b": 3}, events=[("note", {"a.x": 1, "c": 4})])
    result = restricted(span, Policy(keep=("*",), drop=("a.*",), spare=("*.y",)))
    assert attributes(result.attributes) == CHAT | {"a.y": 2, "b": 3}
    assert attributes(result.events[0].attributes) == {"c": 4}


def test_only_genai_spans_leaves_no_empty_envelopes():
    request = traces_of(span_of({}, name="GET /"))
    scopes = request.resource_spans.add().scope_spans
    scopes.add().spans.append(span_of({}, name="SELECT"))
    scopes.add().spans.extend([span_of({}, name="POST"), span_of(CHAT)])
    payload, items = apply_policy("traces", request.SerializeToString(), 4, Policy(genai_only=True))
    assert (REQUEST_TYPES["traces"].FromString(payload), items) == (traces_of(span_of(CHAT)), 1)
    assert apply_policy("traces", traces_of(span_of({})).SerializeToString(), 1, Policy(genai_only=True)) == (b"", 0)


def test_redaction_comes_before_cutting():
    for padding in range(100, 120):
        span = span_of(CHAT | {"gen_ai.input.messages": conversation(f"{'x' * padding} {MARKER} {'y' * 99}")})
        result = restricted(span, Policy(redaction=REDACTED.redaction, limits=Limits(part=128)))
        assert b"quo" not in result.SerializeToString()


def test_warnings_join_those_of_normalization():
    span = span_of(CHAT | {"spanform.warnings": ["usage.cache_added"], "input.value": "x" * 999})
    codes = attributes(restricted(span, Policy(limits=Limits(attribute=512))).attributes)["spanform.warnings"]
    assert codes == ["usage.cache_added", "content.truncated"]
    assert codes[1] in WARNINGS


@pytest.mark.parametrize("limits", [Limits(digest_media=True), Limits(part=1000), Limits(attribute=1000)])
def test_media_is_replaced_in_every_copy(limits):
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9).decode()
    content = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}}]
    span = span_of(
        {
            "openinference.span.kind": "LLM",
            "input.value": json.dumps({"messages": [{"role": "user", "content": content}]}),
            "llm.input_messages.0.message.contents.0.message_content.image.image.url": content[0]["image_url"]["url"],
        }
    )
    policy = Policy(keep=("*",), limits=limits)
    [(payload, _)] = process("traces", traces_of(span).SerializeToString(), CoreSettings(), [policy], {}).outputs

    values = attributes(spans_in(payload)[0].attributes)
    [part] = json.loads(values["gen_ai.input.messages"])[0]["parts"]
    assert (part["type"], part["mime_type"], part["size"]) == ("file", "image/png", 2312)
    assert payload.count(part["file_id"].encode()) == 3
    assert image[:20].encode() not in payload
    assert values["spanform.warnings"][-1] == "content.media_replaced"


PIECES = [MARKER, "4111111111111111", "9", "ssn: ", "x" * 90, "語" * 30, "data:image/png;base64,AAAA", *'\\"[]{} ']
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers(-(2**62), 2**62) | st.floats() | TEXTS.map(conversation),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=10,
)
KEYS = st.sampled_from(["gen_ai.input.messages", "gen_ai.tool.definitions", "gen_ai.tool.call.result", "input", "x"])
POLICIES = st.builds(
    Policy,
    redaction=st.just(Redaction(tuple(DETECTORS), (("n", r"\b9\b"),), ("ssn",), b"k" * 16)),
    no_content=st.booleans(),
    limits=st.builds(Limits, st.sampled_from([None, 128]), st.sampled_from([None, 512]), st.booleans()),
)


@given(st.dictionaries(KEYS, VALUES), TEXTS, POLICIES)
def test_any_span_is_restricted_without_being_withheld_and_is_then_stable(values, text, policy):
    result = restricted(span_of(CHAT | values, name=text, status=text, events=[(text, values)]), policy)
    assert MARKER.encode() not in result.SerializeToString()
    assert b"content.withheld" not in result.SerializeToString()
