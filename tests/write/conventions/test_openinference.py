import json

from tests.support.conventions import CORPUS, convert, convert_all, exported, spans
from tests.support.spans import CHAT, CLIENT, Sent, answering, asking, dotted, text, usage

KIND = "openinference.span.kind"
MODEL = {"gen_ai.request.model": "gpt-4o"}


def test_a_call_has_its_messages_dotted_and_its_last_words_as_values():
    call = {"type": "tool_call", "id": "c1", "name": "clock", "arguments": {"zone": "UTC"}, "tool_type": "function"}
    image = {"type": "uri", "modality": "image", "uri": "https://shots.example/a.png"}
    asked = [text("system", "Be brief."), {"role": "user", "parts": [{"type": "text", "content": "When?"}, image]}]
    answered = [{"role": "assistant", "parts": [{"type": "reasoning", "content": "Look."}, call]}]
    sides = {"gen_ai.input.messages": json.dumps(asked), "gen_ai.output.messages": json.dumps(answered)}

    span = convert("openinference", CHAT | sides)

    blocks = [{"type": "text", "text": "When?"}, {"type": "image", "image": {"image": {"url": image["uri"]}}}]
    question = {"role": "user", "contents": [{"message_content": block} for block in blocks]}
    answer = {
        "contents": [{"message_content": {"type": "reasoning", "text": "Look."}}],
        "tool_calls": [{"tool_call": {"id": "c1", "function": {"name": "clock", "arguments": '{"zone":"UTC"}'}}}],
    }
    expected = dotted("llm.input_messages.1.message", question) | dotted("llm.output_messages.0.message", answer)
    assert expected.items() <= span.items()
    assert (span[KIND], span["input.value"], span["input.mime_type"]) == ("LLM", "When?", "text/plain")
    assert span.json("output.value")["tool_calls"][0]["name"] == "clock"


def test_a_call_has_the_counts_that_phoenix_does_not_derive():
    span = convert("openinference", CHAT | MODEL | usage(100, 50, read=30, write=20, reasoning=10))

    counts = {"prompt": 100, "completion": 50, "total": 150, "completion_details": {"reasoning": 10}}
    counts["prompt_details"] = {"cache_read": 30, "cache_write": 20}
    assert dotted("llm.token_count", counts).items() <= span.items()
    assert (span["llm.model_name"], span["llm.cost.total"]) == ("gpt-4o", span["gen_ai.usage.cost"])


def test_messages_that_disagree_make_way_whole():
    other = dotted("llm.input_messages", [{"message": {"role": "user", "content": word}} for word in ("One", "Two")])

    span = convert("openinference", CHAT | other | {"langfuse.observation.input": asking("Three")})

    assert [value for key, value in span.items() if key.startswith("llm.input_messages.")] == ["user", "Three"]
    assert span["spanform.original.llm.input_messages.1.message.content"] == "Two"


def test_blocks_that_meet_inside_a_word_are_not_run_together_or_apart():
    def value(*texts):
        message = {"role": "user", "parts": [{"type": "text", "content": each} for each in texts]}
        return convert("openinference", CHAT | {"gen_ai.input.messages": json.dumps([message])})["input.value"]

    assert value("Read this.", "Be brief, ", "please.") == "Read this.\nBe brief, please."
    assert [block["text"] for block in json.loads(value("ann@exam", "ple.org"))] == ["ann@exam", "ple.org"]


def test_only_the_span_that_has_the_tokens_counts():
    call = CHAT | MODEL | {"gen_ai.response.id": "r1", "llm.token_count.prompt": 9, "llm.token_count.completion": 4}
    agent = Sent({KIND: "AGENT", "llm.token_count.prompt": 9, "llm.token_count.completion": 4}, id=9)

    written = convert_all("openinference", Sent(call, "one", parent=9), Sent(call, "two", parent=9), agent, keep=("*",))

    assert sorted(span.get("llm.token_count.prompt", -1) for span in written) == [-1, 0, 9]


def test_an_agent_that_is_the_only_record_of_its_tokens_is_an_llm_span():
    span = convert("openinference", {"gen_ai.operation.name": "invoke_agent"} | usage(9, 4), kind=CLIENT)

    assert (span[KIND], span["llm.token_count.prompt"]) == ("LLM", 9)


def test_a_step_between_root_and_calls_shows_all_its_messages_as_its_value():
    history = json.dumps([text("user", "One?"), text("assistant", "Two."), text("user", "Three?")])
    sides = {"gen_ai.input.messages": history, "gen_ai.output.messages": answering("Four.")}

    span = convert("openinference", {KIND: "CHAIN"} | sides, parent=5)

    assert [message["content"] for message in span.json("input.value")["messages"]] == ["One?", "Two.", "Three?"]
    assert span["output.value"] == "Four." and "llm.input_messages.0.message.role" not in span


def test_tools_rerankers_and_embeddings_have_their_own_attributes():
    tool = {"gen_ai.tool.name": "clock", "gen_ai.tool.call.arguments": '{"zone":"UTC"}', "gen_ai.tool.call.result": "9"}
    ranked = {
        "gen_ai.retrieval.query.text": "tides",
        "gen_ai.retrieval.documents": '[{"content":"Twice.","score":0.5}]',
    }
    embedded = {"gen_ai.operation.name": "embeddings", "gen_ai.input.messages": asking("tides")}

    assert {
        KIND: "TOOL",
        "tool.name": "clock",
        "input.value": '{"zone":"UTC"}',
        "output.value": "9",
    }.items() <= convert("openinference", tool).items()
    reranker = convert("openinference", {"gen_ai.operation.name": "rerank"} | ranked)
    assert (reranker[KIND], reranker["reranker.query"]) == ("RERANKER", "tides")
    assert reranker["reranker.output_documents.0.document.score"] == 0.5
    assert convert("openinference", embedded)["embedding.embeddings.0.embedding.text"] == "tides"


def test_a_real_retrieval_keeps_its_documents():
    written = spans(exported(CORPUS / "retrieval" / "openinference-langchain.jsonl", "openinference"))

    [retriever] = [span for span in written if span[KIND] == "RETRIEVER"]
    assert retriever["input.value"] and retriever["retrieval.documents.0.document.content"]
