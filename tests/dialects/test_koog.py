import json

import pytest

from tests.support.normalized import (
    asked,
    call,
    normalized,
    result,
    sent,
)

CALL = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": '{"a": 1}'}}


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_calls_as_json_text_belong_to_the_assistant(role):
    message = {"role": role, "content": json.dumps([CALL])}
    assert asked([message]) == [sent("assistant", call("c1", "tide", {"a": 1}, "function"))]


def test_a_declaration_is_no_message_and_does_not_part_two_calls():
    declaration = {
        "role": "tool",
        "content": {"type": "function", "function": {"name": "tide", "description": "Tides"}},
    }
    io = normalized([CALL, declaration, CALL | {"id": "c2"}]).to_dict()
    assert io["messages"] == [sent("assistant", *(call(id, "tide", {"a": 1}, "function") for id in ("c1", "c2")))]
    assert io["toolDefinitions"] == [{"name": "tide", "description": "Tides", "type": "function"}]


def test_a_result_may_look_like_a_declaration():
    content = {"type": "function", "function": {"name": "tide"}}
    assert asked([{"role": "tool", "tool_call_id": "c1", "content": content}]) == [sent("tool", result("c1", content))]
