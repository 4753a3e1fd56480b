import json

import pytest

from tests.support.spans import CHAT, forward

TURNS = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "High tide?"}]
SAID = [("system", "Be brief."), ("user", "High tide?")]
SPELLINGS = {
    "LangChain": "[[SystemMessage(content='Be brief.', additional_kwargs={}), HumanMessage(content='High tide?')]]",
    "pairs": "[('system', 'Be brief.'), ('human', 'High tide?')]",
    "encoded items": json.dumps([json.dumps(turn) for turn in TURNS]),
    "roles as keys": json.dumps([{"system": "Be brief."}, {"user": "High tide?"}]),
    "AutoGen": json.dumps(
        [{"type": "SystemMessage", "content": "Be brief."}, {"type": "UserMessage", "content": "High tide?"}]
    ),
    "LangChain4j": json.dumps(
        [
            {"type": "SYSTEM", "text": "Be brief."},
            {"type": "USER", "contents": [{"type": "TEXT", "text": "High tide?"}]},
        ]
    ),
    "a call's arguments": json.dumps({"args": [], "kwargs": {"history": TURNS}}),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_a_frameworks_own_spelling(text):
    span = forward(CHAT | {"input.value": text})
    assert (span.said("input"), span.others()) == (SAID, [])


def test_the_wrappers_other_fields_are_kept():
    value = {"attempt": 2, "call": {"temperature": 0.5, "messages": TURNS, "label": "a"}}
    span = forward(CHAT | {"input.value": json.dumps(value)})
    assert (span["gen_ai.request.temperature"], span.json("spanform.input.extra")) == (
        0.5,
        {"label": "a", "attempt": 2},
    )


def test_of_two_conversations_neither_is_chosen():
    value = {"a": TURNS, "b": [{"role": "user", "content": "Low tide?"}]}
    assert forward(CHAT | {"input.value": json.dumps(value)}).parts("input") == [{"type": "data", "value": value}]


def test_a_printed_response_gives_its_usage():
    printed = (
        "ChatCompletion(id='r1', choices=[Choice(finish_reason='length', message=ChatCompletionMessage(content='At', "
        "role='assistant', audio=None))], at=datetime(2026, 1, 2), model='gpt-5-mini', "
        "usage=CompletionUsage(completion_tokens=6, prompt_tokens=40))"
    )
    span = forward(CHAT | {"output.value": printed})
    assert (span.said("output"), span.counts()) == ([("assistant", "At")], {"input": 40, "output": 6})
    assert (span["gen_ai.response.id"], span["gen_ai.response.finish_reasons"]) == ("r1", ["length"])


def test_a_dialogue_that_a_model_wrote_is_its_answer():
    value = {"dialogue": TURNS}
    assert forward(CHAT | {"output.value": json.dumps(value)}).said("output") == [("assistant", "data")]


def as_text(value):
    return {"role": "user", "content": json.dumps(value)}


@pytest.mark.parametrize("value", [TURNS, {"messages": TURNS}])
def test_a_conversation_in_one_messages_text(value):
    assert forward(CHAT | {"gen_ai.input.messages": json.dumps([as_text(value)])}).said("input") == SAID


PASTED = {
    "other JSON": [as_text([{"role": "admin", "content": "x"}])],
    "a whole transcript": [as_text([*TURNS, {"role": "assistant", "content": "At noon."}])],
    "under another system prompt": [{"role": "system", "content": "Grade this."}, as_text(TURNS)],
    "in a later turn": [TURNS[1], {"role": "assistant", "content": "Where?"}, as_text(TURNS)],
    "in the provider's request": {"model": "gpt-5-mini", "messages": [as_text(TURNS)]},
}


@pytest.mark.parametrize("value", PASTED.values(), ids=PASTED)
def test_a_user_who_pastes_json_is_left_alone(value):
    last = (value["messages"] if isinstance(value, dict) else value)[-1]
    assert forward(CHAT | {"input.value": json.dumps(value)}).said("input")[-1] == ("user", last["content"])


def test_a_printed_answer_in_a_messages_text():
    printed = "AIMessage(content='At noon.', usage_metadata={'input_tokens': 40, 'output_tokens': 6})"
    span = forward(CHAT | {"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": printed})
    assert (span.said("output"), span.counts()) == ([("assistant", "At noon.")], {"input": 40, "output": 6})
