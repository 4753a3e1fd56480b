import json

from tests.support.spans import CHAT, forward

SCOPE = "logfire.openai_agents"


def test_the_answer_is_not_taken_for_input():
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello.")]
    events = [{"event.name": f"gen_ai.{role}.message", "role": role, "content": text} for role, text in turns]
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hello."}]}
    response = {"object": "response", "model": "gpt-5", "instructions": "Be brief.", "output": [item]}
    values = {"events": events, "raw_input": [{"role": "user", "content": "Hi"}], "response": response}
    span = forward(CHAT | {key: json.dumps(value) for key, value in values.items()}, scope=SCOPE)

    assert span.said("input") == turns[:2]
    assert span.said("output") == turns[2:]
    assert span.others() == []


def test_a_function_span_is_a_tool_call():
    fields = {"logfire.msg_template": "Function: {name}", "name": "add", "input": '{"a": 1}', "output": "two"}
    span = forward(fields, scope=SCOPE, name="Function: {name}")

    assert span["gen_ai.tool.name"] == "add"
    assert span.json("gen_ai.tool.call.arguments") == {"a": 1}
    assert span["gen_ai.tool.call.result"] == "two"
