"""The policy in each backend's convention, on every export."""

import base64
import json

import pytest

from spanform.otlp.values import attributes
from spanform.policy import Limits, Policy, Redaction, apply_policy
from spanform.policy.detectors import DETECTORS
from tests.policy.test_corpus import SCENARIO_TEXTS, export
from tests.support.content import CAPTURES, CHAT, MARKER, leaks, span_of, spans_in, traces_of
from tests.support.conventions import BACKENDS, through
from tests.support.messages import assert_valid_messages

RULES = {
    "full": {},
    "redacted": {"redaction": Redaction(tuple(DETECTORS), (("n", r"\d+"),), ("id", "role", "type", "total"))},
    "none": {"no_content": True},
    "small": {"redaction": Redaction(("email",)), "limits": Limits(128, 512, digest_media=True)},
}
# All backends at once, so that each export is read once. With no `genai` among them, the standard copies are gone.
POLICIES = {name: Policy(conventions=BACKENDS, **rules) for name, rules in RULES.items()}
FIGURES = (
    *("langfuse.observation.type", "langfuse.observation.usage_details", "langfuse.observation.cost_details"),
    *("langfuse.observation.model.name", "langfuse.observation.metadata.scope", "mlflow.spanType", "mlflow.llm.cost"),
    *("mlflow.chat.tokenUsage", "mlflow.llm.model", "openinference.span.kind", "llm.model_name", "llm.provider"),
    *("llm.token_count.prompt", "llm.token_count.completion", "llm.cost.total", "gen_ai.cost.estimated_total"),
    *("spanform.conventions", "spanform.kind", "spanform.input.from", "spanform.output.from"),
)
CHAT_KEYS = ("langfuse.observation.input", "langfuse.observation.output", "mlflow.spanInputs", "mlflow.spanOutputs")


def messages_in(text):
    value = json.loads(text)
    if isinstance(value, list):
        return value
    assert all(isinstance(tool["function"]["name"], str) for tool in value.get("tools", ()))
    return value["messages"] if "messages" in value else [choice["message"] for choice in value["choices"]]


def structure(text):
    """Fails unless a backend could show the conversation."""
    shown = []
    for message in messages_in(text):
        assert isinstance(message["content"], str | list)
        assert all(isinstance(thought["content"], str) for thought in message.get("thinking", ()))
        calls = [(call["id"], call["type"], call["function"]["name"]) for call in message.get("tool_calls", ())]
        assert all(isinstance(call["function"]["arguments"], str) for call in message.get("tool_calls", ()))
        shown.append((message["role"], message.get("tool_call_id"), calls))
    return shown


def chats(values):
    sources = {key: values.get(f"spanform.{'input' if 'nput' in key else 'output'}.from", "") for key in CHAT_KEYS}
    return {key: values[key] for key, source in sources.items() if key in values and source.endswith(".messages")}


def assert_reads_back(payloads):
    for payload in through(payloads):
        for values in (attributes(span.attributes) for span in spans_in(payload)):
            for side in ("input", "output"):
                assert_valid_messages(json.loads(values.get(f"gen_ai.{side}.messages", "[]")), output=side == "output")


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_capture(capture):
    exported = {
        name: [payload for signal, payload in requests if signal == "traces"]
        for name, requests in export(capture, policies=POLICIES | {"genai": Policy(no_content=True)}).items()
    }
    for name in ("redacted", "none", "small"):
        for payload in exported[name]:
            assert not leaks(payload), name
            assert b"content.withheld" not in payload
            assert apply_policy("traces", payload, 0, POLICIES[name])[0] is payload, name
    assert [text for text in SCENARIO_TEXTS if text in b"".join(exported["none"])] == []
    assert_reads_back(exported["small"])

    versions = (
        [attributes(s.attributes) for data in payloads for s in spans_in(data)] for payloads in exported.values()
    )
    for full, redacted, none, small, standard in zip(*versions, strict=True):
        for key in FIGURES if "spanform.source" in full else ():  # a root is filled only where content may go
            assert redacted.get(key) == none.get(key) == small.get(key) == full.get(key), key
        assert none.get("spanform.tool_calls") == standard.get("spanform.tool_calls")
        assert all(len(value.encode()) <= 512 for value in small.values() if isinstance(value, str))
        for key, text in chats(full).items():
            assert structure(redacted[key]) == structure(text)
            assert bool(structure(small[key])) == bool(structure(text))


def large_call():
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9).decode()
    blobs = [
        {"type": "blob", "modality": "image", "mime_type": kind, "content": image} for kind in ("image/png", "a/b")
    ]
    long = {"type": "text", "content": f"{MARKER} " * 200}
    call = {"type": "tool_call", "id": "c1", "name": "look", "arguments": {"rows": list(range(900))}}
    turn = [
        {"role": "user", "parts": [long, *blobs, long]},
        {"role": "assistant", "parts": [long | {"type": "reasoning", "signature": "c2ln" * 99}, *[call] * 9]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": call["arguments"]}]},
    ]
    tool = {"type": "function", "name": "look", "description": long["content"], "parameters": {"type": "object"}}
    values = {
        "gen_ai.input.messages": turn * 3,
        "gen_ai.output.messages": [turn[1] | {"finish_reason": "tool_call"}],
        "gen_ai.tool.definitions": [tool | {"name": f"look{number}"} for number in range(9)],
    }
    return traces_of(span_of(CHAT | {key: json.dumps(value) for key, value in values.items()})).SerializeToString()


@pytest.mark.parametrize("convention", BACKENDS)
@pytest.mark.parametrize("limits", [Limits(part=128), *(Limits(attribute=size) for size in (512, 900, 3000, 5000))])
def test_a_large_call_stays_a_conversation(convention, limits):
    [payload] = through([large_call()], convention, limits=limits)
    values = attributes(spans_in(payload)[0].attributes)
    assert "content.truncated" in values["spanform.warnings"]
    assert all(len(text.encode()) <= (limits.attribute or 10**6) for text in values.values() if isinstance(text, str))
    assert all(map(structure, chats(values).values()))
    assert_reads_back([payload])


def test_parameters_lose_only_what_may_be_content():
    values = CHAT | {"gen_ai.request.temperature": 0.5, "gen_ai.request.stop_sequences": ["secret"]}
    [payload] = through([traces_of(span_of(values)).SerializeToString()], *BACKENDS, no_content=True)
    left = attributes(spans_in(payload)[0].attributes)
    assert left["llm.invocation_parameters"] == left["langfuse.observation.model.parameters"] == '{"temperature":0.5}'
