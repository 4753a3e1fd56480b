"""Every capture, with a marker address in its content, through the whole core."""

import json
from collections import defaultdict

import pytest

from spanform.otlp.values import attributes
from spanform.pipeline import process
from spanform.policy import Limits, Policy, Redaction, apply_policy
from spanform.policy.detectors import DETECTORS
from spanform.settings import CoreSettings
from tests.support.content import ANCHORS, CAPTURES, CORPUS, MARKER, leaks, marked_requests, spans_in
from tests.support.messages import assert_valid_messages

EVERYTHING = Redaction(tuple(DETECTORS))
POLICIES = {
    "full": Policy(),
    "full, originals": Policy(keep=("*",)),
    "redacted": Policy(redaction=EVERYTHING),
    "redacted, originals": Policy(keep=("*",), redaction=Redaction(("email",), hash_key=b"k" * 16)),
    "none": Policy(no_content=True),
    "none, originals": Policy(keep=("*",), no_content=True, genai_only=True),
    "small": Policy(keep=("*",), redaction=EVERYTHING, limits=Limits(128, 512, digest_media=True)),
}
RESTRICTED = [name for name, policy in POLICIES.items() if policy.restricts_content]


def scenario_texts():
    """Pieces of all that was said, which read the same in any encoding."""
    texts = {*ANCHORS, "Z\\u00fcrich", "Zürich"}
    for path in (CORPUS / "scenarios").glob("*.json"):
        scenario = json.loads(path.read_text())
        said = [scenario["system"], scenario["user"], *(turn["text"] for turn in scenario["history"])]
        said += [tool["description"] for tool in scenario["tools"]]
        for step in scenario["steps"]:
            said += [step["text"], step["reasoning"], *(call["result"] for call in step["calls"])]
        texts |= {text.strip('{"')[:8] for text in said if text}
    return [text.encode() for text in texts]


SCENARIO_TEXTS = scenario_texts()


def export(capture, settings=None, policies=POLICIES):
    """For each policy's name, the signals and payloads that its exporter gets."""
    logs, exported = defaultdict(list), defaultdict(list)
    for signal, request in marked_requests(capture):
        processed = process(
            signal, request.SerializeToString(), settings or CoreSettings(), list(policies.values()), logs
        )
        for found in processed.content_records:
            logs[found.origin.key].append(found.record)
        for name, output in zip(policies, processed.outputs, strict=True):
            exported[name].append((signal, output.payload))
    return exported


def joined(requests):
    return b"".join(payload for _, payload in requests)


def span_attributes(requests):
    return [attributes(span.attributes) for signal, data in requests if signal == "traces" for span in spans_in(data)]


def assert_nothing_leaks(exported):
    for name in RESTRICTED:
        assert not leaks(joined(exported[name])), name
        for signal, payload in exported[name]:
            assert apply_policy(signal, payload, 0, POLICIES[name])[0] is payload, name
    for name in ("none", "none, originals"):
        assert [text for text in SCENARIO_TEXTS if text in joined(exported[name])] == []


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_capture(capture):
    exported = export(capture, CoreSettings())
    # Only a capture without any content has nowhere to put the marker.
    assert leaks(joined(exported["full, originals"])) == any(word in capture.read_text() for word in ANCHORS)
    assert_nothing_leaks(exported)

    for full, redacted, none in zip(*(span_attributes(exported[n]) for n in ("full", "redacted", "none")), strict=True):
        # The marker goes, and no detector finds anything else in a real capture.
        assert list(redacted) == list(full)
        for key, value in full.items():
            if not leaks(str(value)):
                assert redacted[key] == value
            elif key.startswith(("gen_ai.input.", "gen_ai.output.")):
                assert redacted[key].replace(" ", "") == value.replace(MARKER, "[EMAIL]").replace(" ", "")

        facts = ("gen_ai.usage.cost", "gen_ai.tool.name", "gen_ai.response.finish_reasons", "gen_ai.request.model")
        for key in (*facts, "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "server.address", "user.id"):
            assert none.get(key) == full.get(key), key
        parts = [part for message in json.loads(full.get("gen_ai.output.messages", "[]")) for part in message["parts"]]
        assert none.get("spanform.tool_calls", []) == [part["name"] for part in parts if part["type"] == "tool_call"]

    names = [
        [span.name for s, data in exported[n] if s == "traces" for span in spans_in(data)] for n in ("full", "none")
    ]
    assert all(after == before or leaks(before) for before, after in zip(*names, strict=True))

    for small in span_attributes(exported["small"]):
        assert all(len(value.encode()) <= 512 for value in small.values() if isinstance(value, str))
        for side in ("input", "output"):
            assert_valid_messages(json.loads(small.get(f"gen_ai.{side}.messages", "[]")), output=side == "output")


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_capture_that_is_only_observed(capture):
    assert_nothing_leaks(export(capture, CoreSettings(observe=True)))
