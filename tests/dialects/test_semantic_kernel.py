import json

from tests.support.normalized import (
    answered,
    asked,
    call,
    reply,
    sent,
)


def event(content, **outer):
    return {**outer, "gen_ai.event.content": json.dumps(content)}


def test_the_outer_role_is_the_default():
    events = [
        event({"content": "Be brief."}, role="system"),
        event({"role": "Assistant", "content": "Hi"}, role="user"),
    ]
    assert asked(events) == [sent("system", "Be brief."), sent("assistant", "Hi")]


def test_a_choice_keeps_its_finish_reason():
    calls = [{"id": "c1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}]
    choice = {"index": 0, "message": {"role": "Assistant", "tool_calls": calls}, "finish_reason": "ToolCalls"}
    assert answered(event(choice)) == [reply(call("c1", "tide", {}, "function"), finish=("tool-calls", "ToolCalls"))]
