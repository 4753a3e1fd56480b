import json

import pytest

from spanform.otlp.json import to_json
from spanform.otlp.values import attributes
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.support.content import MARKER, conversation, leaks, span_of, spans_in, traces_of
from tests.support.forked import run_command


def flattened(side, text):
    return {f"llm.{side}_messages.0.message.role": "user", f"llm.{side}_messages.0.message.content": text}


def request(text, **fields):
    return json.dumps({"model": "gpt-5-mini", "messages": [{"role": "user", "content": text}], **fields})


def forwarded(values, events=(), keep=()):
    payload = traces_of(span_of({"openinference.span.kind": "LLM"} | values, events=events)).SerializeToString()
    return spans_in(process("traces", payload, CoreSettings(), [Policy(keep=keep)], {}).outputs[0].payload)[0]


@pytest.mark.parametrize("keep", [(), ("*",)])
@pytest.mark.parametrize(
    ("side", "copy", "events"),
    [
        ("input", {"input.value": request(MARKER)}, ()),
        ("input", {"input.value": request(f"{MARKER} and more")[:-9]}, ()),
        ("input", {"input.value": request(MARKER, prediction=MARKER, image="__REDACTED__")}, ()),
        ("input", {"input.value": MARKER}, ()),
        ("input", {"gen_ai.input.messages": conversation(MARKER)}, ()),
        ("input", {"gen_ai.input.messages": conversation(f"{MARKER} and more")[:-9]}, ()),
        ("input", {}, [("gen_ai.user.message", {"content": MARKER})]),
        ("output", {"output.value": json.dumps({"choices": [{"message": {"content": MARKER}}]})}, ()),
    ],
)
def test_no_unmasked_copy_leaves(side, copy, events, keep):
    span = forwarded(flattened(side, "__REDACTED__") | copy, events, keep)
    assert not leaks(span.SerializeToString())
    values = attributes(span.attributes)
    assert "__REDACTED__" in values[f"gen_ai.{side}.messages"]
    assert f"{side}.unmasked_copy_removed" in values["spanform.warnings"]


def test_the_settings_of_a_removed_copy_stay():
    tools = [{"type": "function", "function": {"name": "clock"}}]
    raw = {"input.value": request(MARKER, temperature=0.5, tools=tools)}
    values = attributes(forwarded(flattened("input", "__REDACTED__") | raw).attributes)
    assert (values["gen_ai.request.model"], values["gen_ai.request.temperature"]) == ("gpt-5-mini", 0.5)
    assert "clock" in values["gen_ai.tool.definitions"]


def test_a_user_who_quotes_the_mask_loses_nothing():
    raw = {"input.value": request("What does __REDACTED__ mean? And why?")}
    values = attributes(forwarded(flattened("input", "What does __REDACTED__ mean?") | raw).attributes)
    assert values["input.value"] == raw["input.value"]


@pytest.mark.parametrize("arguments", [*(("normalize", "--format", form) for form in ("io", "eval")), ("view",)])
def test_no_record_or_view_shows_the_unmasked_copy(arguments):
    values = {"openinference.span.kind": "LLM", "input.value": request(MARKER)} | flattened("input", "__REDACTED__")
    done = run_command(*arguments, "-", input=to_json(traces_of(span_of(values))))
    assert "REDACTED" in done.stdout
    assert not leaks(done.stdout)
