import json

import pytest

from tests.support.conventions import convert, convert_all
from tests.support.spans import CHAT, Sent, asking, usage

CALL = CHAT | {"gen_ai.request.model": "gpt-4o"}
USAGE = "mlflow.chat.tokenUsage"


def test_a_call_is_a_request_and_a_response_of_the_chat_api():
    parts = [{"type": "reasoning", "content": "Think."}, {"type": "text", "content": "North."}]
    answer = json.dumps([{"role": "assistant", "parts": parts, "finish_reason": "stop"}])
    tools = json.dumps([{"type": "function", "name": "compass"}])
    sent = {"gen_ai.input.messages": asking("Way?"), "gen_ai.output.messages": answer, "gen_ai.tool.definitions": tools}

    span = convert("mlflow", CALL | sent | {"mlflow.message.format": "anthropic"})

    message = {"role": "assistant", "content": "North.", "reasoning": "Think."}
    assert span.json("mlflow.spanInputs") == {"messages": [{"role": "user", "content": "Way?"}]}
    assert span.json("mlflow.spanOutputs") == {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    assert span.json("mlflow.chat.tools") == [{"type": "function", "function": {"name": "compass"}}]
    assert (span["mlflow.spanType"], span["mlflow.message.format"]) == ("CHAT_MODEL", "openai")


def test_a_call_has_its_tokens_and_its_cost_in_parts():
    span = convert("mlflow", CALL | usage(1000, 100, read=0))

    counts = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100, "cache_read_input_tokens": 0}
    assert span.json(USAGE) == counts
    assert span.json("mlflow.llm.cost") == pytest.approx(
        {"input_cost": 0.0025, "output_cost": 0.001, "total_cost": 0.0035}
    )


@pytest.mark.parametrize("conventions", ["mlflow", "genai openinference langfuse mlflow"])
def test_a_twin_has_nothing_that_would_hide_the_call_below_it(conventions):
    call = CALL | {"gen_ai.response.id": "r1", "gen_ai.usage.prompt_tokens": 9, "gen_ai.usage.completion_tokens": 4}
    inner = Sent(call | {"gen_ai.input.messages": asking("Way?")}, "one", parent=2)

    keeper, twin = convert_all(conventions, inner, Sent(call, "two"), keep=("*",))

    assert keeper.json(USAGE)["input_tokens"] == 9
    assert not [
        key
        for key in twin
        if key.endswith(("prompt", "_tokens", "Usage")) and key.startswith(("gen_ai.usage", "llm", "mlflow"))
    ]


def test_a_call_with_another_call_below_it_stands_for_both():
    inner, tool = Sent(CALL | usage(50, 5), parent=2, start=0.5, end=1), Sent({"gen_ai.tool.name": "ask"}, parent=3)

    below, _, outer = convert_all("mlflow", inner, tool, Sent(CALL | usage(900, 70)))

    assert (outer.json(USAGE)["total_tokens"], outer.counts()) == (1025, {"input": 900, "output": 70})
    both = below["gen_ai.usage.cost"] + outer["gen_ai.usage.cost"]
    assert outer.json("mlflow.llm.cost")["total_cost"] == pytest.approx(both)


def test_documents_are_as_its_scorers_read_them():
    documents = [{"id": "d1", "content": "Twice.", "metadata": {"source": "tides.md"}}, {"id": "d2", "score": 0.5}]

    span = convert(
        "mlflow", {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": json.dumps(documents)}
    )

    assert span["mlflow.spanType"] == "RETRIEVER"
    assert span.json("mlflow.spanOutputs") == [
        {"page_content": "Twice.", "id": "d1", "metadata": {"doc_uri": "tides.md", "source": "tides.md"}},
        {"page_content": "", "id": "d2", "score": 0.5, "metadata": {"doc_uri": "d2"}},
    ]
