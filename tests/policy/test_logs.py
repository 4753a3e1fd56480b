import json

import pytest

from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import any_value, attributes, key_values, plain
from spanform.policy import Limits, Policy, Redaction, apply_policy
from tests.support.content import MARKER

REDACTED = Policy(redaction=Redaction(("email",)))
NONE = Policy(no_content=True)


def restricted(policy, body, event="", scope="app", **values):
    """The body and the attributes of the record that leaves."""
    request = REQUEST_TYPES["logs"]()
    records = request.resource_logs.add().scope_logs.add(scope={"name": scope}).log_records
    records.add(event_name=event, body=any_value(body), attributes=key_values(values))
    payload, items = apply_policy("logs", request.SerializeToString(), 1, policy)
    assert items == 1
    assert apply_policy("logs", payload, 1, policy)[0] is payload
    [record] = REQUEST_TYPES["logs"].FromString(payload).resource_logs[0].scope_logs[0].log_records
    return plain(record.body), attributes(record.attributes)


def test_every_log_line_is_redacted():
    assert restricted(REDACTED, f"Asking about {MARKER}", to=MARKER) == ("Asking about [EMAIL]", {"to": "[EMAIL]"})


@pytest.mark.parametrize("policy", [NONE, Policy(drop=("*",), limits=Limits(128, 512))])
def test_the_applications_own_lines_are_otherwise_left_alone(policy):
    line = "Order placed. " * 99
    assert restricted(policy, line, order="A-1") == (line, {"order": "A-1"})


def test_a_logged_exception_loses_its_text_without_content():
    error = {"exception.type": "ValueError", "exception.message": "It is gout", "user.id": MARKER}
    assert restricted(NONE, "Failed", **error) == ("Failed", {"exception.type": "ValueError"})


@pytest.mark.parametrize("printed", [str, json.dumps])
def test_a_conversation_in_the_applications_own_line_goes_without_content(printed):
    line = "Sending " + printed([{"role": "user", "content": "Hello"}])
    assert restricted(NONE, line, what=line, question="Hello", n=1) == (None, {"n": 1})


def test_an_llm_librarys_prose_goes_without_content():
    assert restricted(NONE, 'Calling f with args: {"a": 1}', scope="semantic_kernel.kernel") == (None, {})


@pytest.mark.parametrize("encode", [dict, json.dumps])
def test_a_choice_keeps_its_finish_reason_without_content(encode):
    choice = {"index": 0, "finish_reason": "stop"}
    body, _ = restricted(NONE, encode(choice | {"message": {"content": "Hello"}}), "gen_ai.choice")
    assert (body if encode is dict else json.loads(body)) == choice


def test_choices_that_are_stream_chunks_lose_their_text():
    def choice(**fields):
        return restricted(REDACTED, fields | {"content": {"parts": [{"text": "half"}]}}, "gen_ai.choice")[0]

    assert choice(index=0) == {"index": 0}
    assert choice(index=1, finish_reason="STOP") == {"index": 1, "finish_reason": "STOP"}
    assert choice(index=0, finish_reason="STOP")["content"] == {"parts": [{"text": "half"}]}


def test_genai_records_have_size_limits():
    body, values = restricted(Policy(limits=Limits(part=128)), {"content": "x" * 999}, "gen_ai.user.message")
    assert body == {"content": "x" * 112 + "…[truncated]"}
    assert values == {"spanform.warnings": ["content.truncated"]}


def test_a_record_too_deep_to_read_leaves_without_content():
    body = "[" * 5000 + f'"{MARKER}"' + "]" * 5000
    assert restricted(REDACTED, body, to=MARKER) == (None, {"spanform.warnings": ["content.withheld"]})
