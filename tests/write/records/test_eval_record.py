import spanform
from tests.support.normalized import call, normalized, reply, sent


def test_the_observation_is_copied_with_normalized_content_in_place_of_its_own():
    request = {
        "messages": [{"role": "assistant", "tool_calls": [{"id": "c0", "name": "old"}]}],
        "tools": [{"name": "tide"}],
    }
    calls = [
        {"id": "c1", "function": {"name": "tide", "arguments": "{"}},
        {"name": "tide", "args": '{"a": 1}'},
        {"id": "c3", "name": "depth", "args": "null"},
    ]
    replaced = ["input", "output", "toolCalls", "tool_definitions", "tool_calls", "tool_call_names", "tool_call_count"]
    observation = {"id": "s1", "unheard_of": None} | dict.fromkeys(replaced, "raw")

    assert spanform.to_eval_record(normalized(request, {"tool_calls": calls}), observation) == {
        "id": "s1",
        "unheard_of": None,
        "input": [sent("assistant", call("c0", "old", {}))],
        "output": [
            reply(
                call("c1", "tide", "{", "function", invalid=True),
                call(None, "tide", {"a": 1}),
                call("c3", "depth", None),
            )
        ],
        "toolCalls": [
            {"id": "c1", "name": "tide", "arguments": "{", "type": "function", "index": 0, "invalid": True},
            {"id": "", "name": "tide", "arguments": {"a": 1}, "type": "", "index": 1},
            {"id": "c3", "name": "depth", "arguments": {}, "type": "", "index": 2},
        ],
        "toolDefinitions": [{"name": "tide"}],
    }
    assert observation["input"] == observation["tool_calls"] == "raw"
