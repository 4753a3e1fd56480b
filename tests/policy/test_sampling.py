import json

import pytest

from spanform.otlp.json import to_json
from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import any_value, attributes
from spanform.pipeline import process
from spanform.policy import Policy, Redaction, Sampling, apply_policy
from spanform.settings import CoreSettings
from tests.support.content import CHAT, MARKER, conversation, leaks, span_of, spans_in, traces_of
from tests.support.forked import run_command
from tests.support.service import Backend, Service

CALL = CHAT | {"gen_ai.input.messages": conversation(f"Ask {MARKER}"), "gen_ai.usage.input_tokens": 12}
BY_SESSION = Sampling(0.5, "session")


def forwarded(policy, *spans):
    [(payload, _)] = process("traces", traces_of(*spans).SerializeToString(), CoreSettings(), [policy], {}).outputs
    for span in spans_in(payload):  # a queue may pass it through the policy again, in any company
        alone = traces_of(span).SerializeToString()
        assert apply_policy("traces", alone, 1, policy)[0] is alone
    return spans_in(payload)


def has_content(span):
    return "gen_ai.input.messages" in attributes(span.attributes)


def chosen(spans):
    return {int.from_bytes(span.trace_id) for span in spans if has_content(span)}


def root_of(number, values):
    root = span_of(values, name="POST /chat", number=number)
    root.span_id = b"the root"
    return root


def test_replicas_and_exporters_agree_and_all_tokens_arrive():
    calls = [span_of(CALL, number=number) for number in range(1, 201)]
    with Backend() as tenth, Backend() as half, Backend() as whole:
        exporters = {
            "otlp_http/tenth": {"endpoint": tenth.http_url},
            "otlp_http/half": {"endpoint": half.http_url, "content_sampling": {"percentage": 50}},
            "otlp_http/whole": {"endpoint": whole.http_url, "content_sampling": {"percentage": 100}},
        }
        with Service(config={"content_sampling": {"percentage": 10}, "exporters": exporters}) as service:
            service.export(traces_of(*calls[:70]))
            service.export(traces_of(*calls[70:]))

    assert 10 <= len(chosen(tenth.spans())) <= 30
    assert 80 <= len(chosen(half.spans())) <= 120
    assert chosen(tenth.spans()) < chosen(half.spans()) < chosen(whole.spans())
    assert chosen(forwarded(Policy(sampling=Sampling(0.1)), *reversed(calls))) == chosen(tenth.spans())
    for sampled, full in zip(tenth.spans(), whole.spans(), strict=True):
        expected = attributes(full.attributes)
        if not has_content(sampled):
            del expected["gen_ai.input.messages"]
            expected["spanform.warnings"] = ["content.sampled_out"]
        assert attributes(sampled.attributes) == expected
        assert expected["gen_ai.usage.cost"] > 0


def test_a_failed_call_keeps_its_content_and_its_error():
    spans = [span_of(CALL, status="Too long"), span_of(CALL | {"error.type": "429"}, number=2), span_of(CALL, number=3)]
    result = forwarded(Policy(sampling=Sampling(0)), *spans)
    assert (chosen(result), result[0].status.message) == ({1, 2}, "Too long")


def test_the_other_spans_of_a_trace_share_its_fate():
    roots = [root_of(number, {"acme.question": MARKER}) for number in range(1, 41)]
    policy = Policy(sampling=Sampling(0.5))
    kept = {int.from_bytes(root.trace_id) for root in forwarded(policy, *roots) if leaks(str(root))}
    assert kept == chosen(forwarded(policy, *(span_of(CALL, number=number) for number in range(1, 41))))


@pytest.mark.parametrize("named_on", ["call", "root"])
def test_a_session_is_chosen_as_a_whole(named_on):
    spans = []
    for number in range(1, 81):
        session = {"session.id": f"user{number % 20}@example.com"}
        spans += [span_of(CALL | (session if named_on == "call" else {}), number=number), root_of(number, session)]
    kept = chosen(forwarded(Policy(sampling=BY_SESSION, redaction=Redaction(("email",)), genai_only=True), *spans))
    sessions = {number % 20 for number in kept}
    assert 4 <= len(sessions) <= 16
    assert kept == {number for number in range(1, 81) if number % 20 in sessions}


def test_log_records_follow_their_trace():
    request, policy = REQUEST_TYPES["logs"](), Policy(sampling=Sampling(0.5))
    records = request.resource_logs.add().scope_logs.add().log_records
    for number in range(1, 41):
        records.add(event_name="gen_ai.user.message", trace_id=number.to_bytes(16), body=any_value({"content": "Hi"}))
    result = REQUEST_TYPES["logs"].FromString(apply_policy("logs", request.SerializeToString(), 40, policy)[0])
    kept = {int.from_bytes(r.trace_id) for r in result.resource_logs[0].scope_logs[0].log_records if r.HasField("body")}
    assert kept == chosen(forwarded(policy, *(span_of(CALL, number=number) for number in range(1, 41))))


def test_a_logged_error_keeps_its_content():
    request = REQUEST_TYPES["logs"]()
    records = request.resource_logs.add().scope_logs.add().log_records
    records.add(severity_number="SEVERITY_NUMBER_ERROR").attributes.add(key="exception.message", value=any_value("Bad"))
    payload = request.SerializeToString()
    assert apply_policy("logs", payload, 1, Policy(sampling=Sampling(0)))[0] is payload


@pytest.mark.parametrize("form", ["otlp", "io", "chatml"])
def test_records_from_files_are_sampled_alike(tmp_path, form):
    (tmp_path / "config.yaml").write_text("content_sampling: {percentage: 50, by: session}")
    values = {"openinference.span.kind": "LLM", "input.value": json.dumps([{"role": "user", "content": MARKER}])}
    calls = [span_of(values | {"session.id": f"s{number}"}, number=number) for number in range(1, 21)]
    lines = b"\n".join(to_json(traces_of(call)) for call in calls)
    done = run_command("normalize", "-", "--config", tmp_path / "config.yaml", "--format", form, input=lines)
    assert done.returncode == 0
    written = done.stdout.splitlines()
    assert sum(map(leaks, written)) == len(chosen(forwarded(Policy(sampling=BY_SESSION), *calls))) < 20
