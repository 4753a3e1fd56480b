"""Whether earlier calls are remembered must never show in a reading, or in what is forwarded."""

import copy
import json
import random

import pytest

from spanform.memo import remembering
from spanform.pipeline import read_spans
from spanform.reading import history
from spanform.settings import CoreSettings
from tests.support.conventions import BACKENDS, EXPORTS, received, through
from tests.support.spans import Sent, answering, dotted, request_of, usage

CALL = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-5", **usage(900, 20)}


def openinference(messages):
    items = [
        {"message": message | {"tool_calls": [{"tool_call": call} for call in message.get("tool_calls", ())]}}
        for message in messages
    ]
    return {"openinference.span.kind": "LLM", **dotted("llm.input_messages", items)}


def request(messages, **layout):
    return {"input.value": json.dumps({"model": "gpt-5", "messages": messages, "temperature": 0.5}, **layout)}


def anthropic(messages):
    def block(message):
        if message["role"] == "tool":
            return {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            arguments = json.loads(call["function"]["arguments"])
            return {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments}
        return {"type": "text", "text": message["content"]}

    turns = [{"role": m["role"] if m["role"] == "assistant" else "user", "content": [block(m)]} for m in messages[1:]]
    return {"input.value": json.dumps({"system": messages[0]["content"], "messages": turns})}


FORMS = {
    "JSON messages": lambda messages: {"gen_ai.input.messages": json.dumps(messages)},
    "an indented request": lambda messages: request(messages, indent=2),
    "numbered keys": lambda messages: dotted("gen_ai.prompt", messages),
    "two copies": lambda messages: openinference(messages) | request(messages),
    "a system prompt apart": lambda messages: openinference(messages) | anthropic(messages),
}
DISTURBANCES = [
    lambda messages: messages[len(messages) // 2].update(content="rewritten"),
    lambda messages: messages[len(messages) // 2].update(name="added"),
    lambda messages: messages[0].update(content="Be brief. " * 300),
    lambda messages: messages[-1].update(content="__REDACTED__"),
    lambda messages: messages[-1].update(tools=[{"name": "declared"}]),
    lambda messages: messages.append({"role": "assistant", "content": "Begin with"}),
    lambda messages: messages.pop(len(messages) // 2),
    lambda messages: messages.pop(),
]


def calls(form, seed, disturbed=0.0, turns=24):
    chance, messages = random.Random(seed), [{"role": "system", "content": "Be exact. " * 250}]
    payloads = []
    for turn in range(turns):
        if turn % 3:
            call = {"id": f"c{turn}", "function": {"name": "find", "arguments": json.dumps({"n": chance.random()})}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": f'{{"price": 1{turn}.50}}'})
        else:
            messages += [{"role": "assistant", "content": "Yes?"}, {"role": "user", "content": f"Frage {seed} ü"}]
        sent = copy.deepcopy(messages)
        if chance.random() < disturbed:
            chance.choice(DISTURBANCES)(chance.choice([sent, messages]))
        attributes = CALL | form(sent) | {"gen_ai.output.messages": answering(f"Answer {turn}")}
        if chance.random() < disturbed / 2:  # one copy lags behind, or a length limit cuts it
            attributes |= form(sent[:-2]) if turn % 2 else {k: v[:2600] for k, v in attributes.items() if "value" in k}
        payloads.append(request_of(Sent(attributes)).SerializeToString())
    return payloads


def readings(payloads, logs=None):
    return [each for payload in payloads for _, each in read_spans(payload, CoreSettings(), logs or {}).spans]


def shares_messages(earlier, later):
    return later.messages("input")[-3] is earlier.messages("input")[-1]


@pytest.mark.parametrize("form", FORMS)
def test_a_history_is_read_once_and_gives_the_same(form):
    payloads = calls(FORMS[form], seed=0)
    with remembering(form.encode()):
        remembered = readings(payloads)
    assert remembered == readings(payloads)
    assert all(map(shares_messages, remembered[12:], remembered[13:]))
    with remembering(form.encode() + b" again"):
        forwarded = through(payloads, "genai", *BACKENDS)
    assert forwarded == through(payloads, "genai", *BACKENDS)


@pytest.mark.parametrize("form", FORMS)
def test_a_history_that_is_edited_masked_or_cut_gives_the_same(form):
    for seed in range(1, 7):
        payloads = calls(FORMS[form], seed, disturbed=0.2)
        with remembering(form.encode()):
            remembered = readings(payloads), through(payloads)
        assert remembered == (readings(payloads), through(payloads))


@pytest.mark.interpreted
def test_calls_out_of_turn_leave_no_more_to_read_for_later_ones(monkeypatch):
    payloads = calls(FORMS["two copies"], seed=0)
    payloads[15:17] = payloads[16], payloads[15]
    with remembering(b"out of turn"):
        remembered = readings(payloads[:-1])
        lengths = []
        monkeypatch.setattr(history, "is_masked", lambda conversation: lengths.append(len(conversation.messages)))
        remembered += readings(payloads[-1:])
    assert remembered == readings(payloads)
    assert lengths == [7]


def test_a_tenant_gets_nothing_from_the_calls_of_another():
    *earlier, last = calls(FORMS["two copies"], seed=0)
    with remembering(b"one"):
        ours = readings(earlier)
    with remembering(b"other"):
        assert not shares_messages(ours[-1], *readings([last]))


@pytest.mark.interpreted
def test_every_capture_gives_the_same(monkeypatch):
    for name, least in {"_TELLING_ITEMS": 1, "_LEAST_TEXT": 0, "_LEAST_KEYS": 0}.items():
        monkeypatch.setattr(history, name, least)
    continued = 0
    for path in EXPORTS:
        traces, logs = received(path)
        with remembering(path.name.encode()):
            remembered = readings(traces, logs)
        assert remembered == readings(traces, logs), path.name
        firsts = [id(each.messages("input")[0]) for each in remembered if each.messages("input")]
        continued += len(firsts) - len(set(firsts))
    assert continued > 50
