import json
import re

from tests.support import batches
from tests.support.calls import SUPPORT, TRACED_TWICE, chat, data_set, saved

TOOLS = {
    "gen_ai.tool.definitions": json.dumps([{"type": "function", "name": "tide", "parameters": {"type": "object"}}])
}


def turn(*texts, attributes=None, **span):
    """A call whose messages are the user's and the assistant's by turns. The last is its answer."""
    messages = [
        {"role": ("user", "assistant")[place % 2], "parts": [{"type": "text", "content": text}]}
        for place, text in enumerate(texts)
    ]
    sides = {"gen_ai.input.messages": json.dumps(messages[:-1]), "gen_ai.output.messages": json.dumps(messages[-1:])}
    return chat(attributes=sides | (attributes or {}), **span)


def texts(lines):
    return ["".join(message["content"] for message in line["messages"]) for line in lines]


def test_each_conversation_comes_once_in_its_longest_form_with_all_its_tools(tmp_path):
    calls = turn(*"abcd"), turn("a", "b\n", attributes=TOOLS), turn(*"abcd"), turn(*"abce"), turn(*"ax")
    lines = data_set("openai-chat", saved(tmp_path / "f", *calls))
    assert texts(lines) == ["abcd", "abce", "ax"]
    assert [len(line.get("tools", ())) for line in lines] == [1, 1, 0]


def test_a_failed_call_gives_no_line_and_hides_none(tmp_path):
    path = saved(tmp_path / "f", turn(*"ab"), turn(*"abcd", failed=True), chat())
    assert texts(data_set("openai-chat", path)) == ["ab"]


def test_an_application_that_is_traced_twice_gives_the_same_lines():
    lines = data_set("openai-chat", SUPPORT)
    assert [len(line["messages"]) for line in lines] == [5, 15, 2, 2, 2, 2]  # two of its calls say the same
    random = re.compile(r"call_\w{8}|base64,[\w+/=]+")
    assert random.sub("", json.dumps(data_set("openai-chat", TRACED_TWICE))) == random.sub("", json.dumps(lines))


def test_the_lines_pass_the_policy(tmp_path):
    path, config = saved(tmp_path / "f", turn("I am ann@example.com. ", "Hi", attributes=TOOLS)), tmp_path / "c.yaml"
    config.write_text("redaction: {detectors: [email]}\nexporters: {otlp_http: {endpoint: 'http://a', content: none}}")
    assert texts(data_set("openai-chat", path, "-c", config)) == ["I am [EMAIL]. Hi"]
    assert data_set("openai-chat", path, "-c", config, "--exporter", "otlp_http") == []


def test_every_capture_gives_lines_in_which_each_result_answers_a_call():
    lines = data_set("openai-chat", *batches.CAPTURES)
    assert any("tools" in line for line in lines)
    for line in lines:
        waiting = []
        for message in line["messages"]:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
            waiting += [call["id"] for call in message.get("tool_calls", ())]
        assert line["messages"][-1]["role"] == "assistant"
