from tests.support.conventions import convert
from tests.support.spans import CHAT, asking, usage


def test_a_call_keeps_the_standard_messages_and_gains_its_cost_and_details():
    sent = CHAT | {"gen_ai.request.model": "gpt-4o", "gen_ai.input.messages": asking("Way?")}

    span = convert("datadog", sent | usage(100, 50, read=30, reasoning=10))

    assert span.said("input") == [("user", "Way?")]
    assert span["gen_ai.cost.estimated_total"] == span["gen_ai.usage.cost"]
    assert {key: span[key] for key in span.others()} == {
        "llm.token_count.prompt_details.cache_read": 30,
        "llm.token_count.completion_details.reasoning": 10,
    }


def test_a_retrieval_is_openinferences_and_has_no_operation():
    sent = {"gen_ai.retrieval.query.text": "tides", "gen_ai.retrieval.documents": '[{"content":"Twice."}]'}

    span = convert("datadog", {"gen_ai.operation.name": "retrieval"} | sent)

    assert (span["openinference.span.kind"], span["input.value"]) == ("RETRIEVER", "tides")
    assert span["retrieval.documents.0.document.content"] == "Twice."
    assert not span.keys() & {"gen_ai.operation.name", *sent}


def test_an_embeddings_texts_are_messages():
    span = convert(
        "datadog", {"openinference.span.kind": "EMBEDDING", "embedding.embeddings.0.embedding.text": "tides"}
    )

    assert span.said("input") == [("user", "tides")]
