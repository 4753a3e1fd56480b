from tests.support.normalized import (
    answered,
    call,
    definitions,
    reply,
)


def test_a_flattened_completion():
    calls = [{"id": "c1", "name": "tide", "arguments": '{"a": 1}'}, {"name": "depth"}]
    completion = {"role": "assistant", "content": "", "finish_reason": "tool_calls", "tool_calls": calls}
    expected = reply(call("c1", "tide", {"a": 1}), call(None, "depth", {}), finish=("tool-calls", "tool_calls"))
    assert answered([completion]) == [expected]


def test_flattened_functions_come_in_the_order_of_their_numbers():
    attributes = {
        "llm.request.functions.10.name": "depth",
        "llm.request.functions.2.name": "tide",
        "llm.request.functions.2.parameters": '{"type": "object"}',
    }
    expected = [{"name": "tide", "inputSchema": {"type": "object"}}, {"name": "depth"}]
    assert definitions(metadata={"attributes": attributes}) == expected
