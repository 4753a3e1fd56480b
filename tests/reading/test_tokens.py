"""Every emitter's counts come out inclusive. The call throughout: 1000 in, of which 30 read and 20 written; 90 out."""

import json

import pytest

from tests.support.spans import CHAT, DETAILS, dotted, forward, usage

PACKAGE = "opentelemetry.instrumentation."
CACHED = {"input": 1000, "output": 90, "read": 30, "write": 20}
THOUGHT = {"input": 1000, "output": 90, "reasoning": 10}
FULL = CACHED | THOUGHT
# The parts are smaller than the rest, so their size gives nothing away.
WITHOUT_CACHE = usage(950, 90, read=30, write=20)
WITHOUT_REASONING = usage(1000, 80, reasoning=10)
ANTHROPIC = {"input_tokens": 950, "output_tokens": 90, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 20}
GEMINI = {"promptTokenCount": 1000, "candidatesTokenCount": 80, "thoughtsTokenCount": 10, "totalTokenCount": 1090}
SPELLINGS = {
    "input": "prompt_tokens prompt",
    "output": "completion_tokens completion",
    "read": "cache_read_input_tokens cache_read_tokens details.cache_read_tokens details.cache_read_input_tokens "
    "prompt_details.cache_read input_cached_tokens",
    "write": "cache_creation_input_tokens cache_write_tokens details.cache_write_tokens prompt_details.cache_write "
    "details.cache_creation_input_tokens input_cache_creation cache_write.input_tokens cache_write_input_tokens",
    "reasoning": "completion_details.reasoning reasoning_tokens details.reasoning_tokens details.thoughts_tokens",
}


def metadata(value):
    return {"ai.response.providerMetadata": json.dumps(value)}


def genkit(**counts):
    return {"genkit:output": json.dumps({"message": {"role": "model", "content": [{"text": "Hi"}]}, "usage": counts})}


def langfuse(**details):
    return {"langfuse.observation.usage_details": json.dumps(details)}


@pytest.mark.parametrize("prefix", ["gen_ai.usage.", "llm.token_count."])
@pytest.mark.parametrize(("count", "spellings"), SPELLINGS.items())
def test_every_spelling_is_read_and_then_removed(prefix, count, spellings):
    others = {name: figure for name, figure in ({"input": 1000, "output": 90}).items() if name != count}
    standard = {f"gen_ai.usage.{name}_tokens": figure for name, figure in others.items()}
    for spelling in spellings.split():
        span = forward(CHAT | standard | {prefix + spelling: FULL[count]})
        assert span.counts() == others | {count: FULL[count]}
        assert prefix + spelling not in span


@pytest.mark.parametrize("figure", [12, 12.0, "12"])
def test_a_count_is_written_as_an_int_and_the_missing_total_as_zero(figure):
    counts = forward(CHAT | {"gen_ai.usage.input_tokens": figure}).counts()
    assert counts == {"input": 12, "output": 0} and type(counts["input"]) is int


@pytest.mark.parametrize("figure", [1.5, -1, True, "many", [12]])
def test_what_is_no_count_stays(figure):
    span = forward(CHAT | {"gen_ai.usage.prompt_tokens": figure})
    assert (span.counts(), span["gen_ai.usage.prompt_tokens"], span.warnings) == ({}, figure, ["usage.unreadable"])


def test_a_reported_zero_is_kept_and_other_counts_stay():
    span = forward(
        CHAT | usage(10, 5, read=0) | {"llm.token_count.prompt_details.audio": 5, "llm.token_count.total": 15}
    )
    assert span.counts() == {"input": 10, "output": 5, "read": 0}
    assert span.others() == ["llm.token_count.prompt_details.audio"]


@pytest.mark.parametrize(
    ("scope", "attributes"),
    [
        (f"{PACKAGE}bedrock", WITHOUT_CACHE | {"llm.usage.total_tokens": 1040}),
        (f"{PACKAGE}botocore.bedrock-runtime", WITHOUT_CACHE),
        (f"{PACKAGE}genai.bedrock", WITHOUT_CACHE),
        ("openlit.instrumentation.anthropic", WITHOUT_CACHE),
        ("openinference.instrumentation.agno", WITHOUT_CACHE | {"llm.provider": "Anthropic"}),
        (
            "ai",
            usage(950, 90)
            | {"ai.model.provider": "anthropic.messages"}
            | metadata({"anthropic": {"cacheReadInputTokens": 30, "cacheCreationInputTokens": 20}}),
        ),
        (
            "ai",
            dotted("ai.usage", {"inputTokens": 950, "outputTokens": 90, "cachedInputTokens": 30, "totalTokens": 1040})
            | {"ai.model.provider": "amazon-bedrock"}
            | metadata({"bedrock": {"usage": {"cacheWriteInputTokens": 20}}}),
        ),
        ("genkit-tracer", genkit(inputTokens=950, outputTokens=90, custom=ANTHROPIC)),
        ("langfuse-sdk", langfuse(input=950, output=90, input_cache_read=30, input_cache_creation=20)),
        ("langfuse-sdk", langfuse(input=950, output=90, cache_read_input_tokens=30, cache_creation_input_tokens=20)),
        (
            "langfuse-sdk",
            langfuse(
                input=950, output=90, input_cached_tokens=30, input_cache_creation_5m=15, input_cache_creation_1h=5
            ),
        ),
        (
            "com.anthropic.claude_code.tracing",
            {"input_tokens": 950, "output_tokens": 90, "cache_read_tokens": 30, "cache_creation_tokens": 20},
        ),
        # Evidence on the span of an emitter that is not known
        ("app", usage(950, 90) | {"output.value": json.dumps({"type": "message", "content": [], "usage": ANTHROPIC})}),
        ("app", usage(950, 90) | metadata({"anthropic": {"usage": ANTHROPIC}})),
        ("app", WITHOUT_CACHE | {"gen_ai.usage.total_tokens": 1090}),
        # Two pieces of evidence still make one correction
        (f"{PACKAGE}genai.bedrock", WITHOUT_CACHE | {"gen_ai.usage.total_tokens": 1090}),
    ],
)
def test_the_cache_is_added_where_it_was_left_out(scope, attributes):
    span = forward(CHAT | attributes, scope=scope)
    assert (span.counts(), span.warnings) == (CACHED, ["usage.cache_added"])
    assert not [key for key in span if "token" in key.lower() and not key.endswith(("input_tokens", "output_tokens"))]


@pytest.mark.parametrize(
    ("scope", "attributes"),
    [
        ("gcp.vertex.agent", usage(1000, 80) | {"gen_ai.usage.experimental.reasoning_tokens": 10}),
        (
            "gcp.vertex.agent",
            usage(1000, 80) | {"gcp.vertex.agent.llm_response": json.dumps({"content": {}, "usage_metadata": GEMINI})},
        ),
        ("ai", usage(1000, 80) | metadata({"google": {"usageMetadata": GEMINI}})),
        ("genkit-tracer", genkit(inputTokens=1000, outputTokens=80, thoughtsTokens=10)),
        (f"{PACKAGE}google_generativeai", usage(1000, 80) | {"gen_ai.usage.total_tokens": 1090}),
        ("langfuse-sdk", langfuse(input=1000, output=80, output_reasoning=10)),
        ("app", WITHOUT_REASONING | {"llm.token_count.total": 1090}),
    ],
)
def test_reasoning_is_added_where_it_was_left_out(scope, attributes):
    span = forward(CHAT | attributes, scope=scope)
    assert (span.counts(), span.warnings) == (THOUGHT, ["usage.reasoning_added"])


@pytest.mark.parametrize(
    ("attributes", "totals"),
    [
        (usage(50, 90, read=900, write=50), (1000, 90)),
        (usage(1000, 30, reasoning=60), (1000, 90)),
        (usage(950, 80, read=50, reasoning=10) | {"gen_ai.usage.total_tokens": 1090}, (1000, 90)),
        (usage(950, 80, read=50, reasoning=10) | {"gen_ai.usage.total_tokens": 1077}, (950, 80)),
        (usage(950, 80, read=10, reasoning=10) | {"gen_ai.usage.total_tokens": 1040}, (950, 80)),
        (usage(50, 90, read=50), (50, 90)),
    ],
)
def test_an_unknown_emitter_is_corrected_only_on_evidence(attributes, totals):
    counts = forward(CHAT | attributes).counts()
    assert (counts["input"], counts["output"]) == totals


def test_geminis_tool_use_tokens_are_input():
    response = {"candidates": [], "usageMetadata": {"promptTokenCount": 980, "toolUsePromptTokenCount": 20}}
    span = forward(CHAT | usage(980, 0) | {"output.value": json.dumps(response)})
    assert (span.counts(), span.warnings) == ({"input": 1000, "output": 0}, ["usage.input_corrected"])


@pytest.mark.parametrize(
    ("scope", "attributes"),
    [
        ("app", usage(**CACHED)),
        (f"{PACKAGE}anthropic", usage(**CACHED)),
        ("openlit.instrumentation.openai", usage(**CACHED)),
        ("openinference.instrumentation.agno", usage(**CACHED) | {"llm.provider": "OpenAI"}),
        (
            "ai",
            usage(1000, 90)
            | {"ai.model.provider": "anthropic.messages"}
            | dotted("ai.usage.inputTokenDetails", {"cacheReadTokens": 30, "cacheWriteTokens": 20}),
        ),
        ("mlflow.tracing.provider", {"mlflow.chat.tokenUsage": json.dumps(ANTHROPIC | {"input_tokens": 1000})}),
        ("logfire.anthropic", usage(1000, 90) | {"gen_ai.usage.raw": json.dumps(ANTHROPIC)}),
        (
            "langfuse-sdk",
            langfuse(
                prompt_tokens=1000,
                completion_tokens=90,
                prompt_tokens_details={"cached_tokens": 30, "cache_write_tokens": 20},
            ),
        ),
        (
            "langsmith",
            {
                "langsmith.metadata.usage_metadata": json.dumps(
                    {
                        "input_tokens": 1000,
                        "output_tokens": 90,
                        "input_token_details": {"cache_read": 30, "cache_creation": 20},
                    }
                )
            },
        ),
        ("app", {"output.value": json.dumps({"type": "message", "content": [], "usage": ANTHROPIC})}),
        # A listed emitter whose later version is inclusive, as the provider's own usage shows
        ("openlit.instrumentation.anthropic", usage(**CACHED) | {"gen_ai.usage.raw": json.dumps(ANTHROPIC)}),
    ],
)
def test_inclusive_counts_stand(scope, attributes):
    span = forward(CHAT | attributes, scope=scope)
    assert (span.counts(), span.warnings) == (CACHED, [])


def test_the_first_source_has_the_totals_and_a_later_one_the_parts():
    span = forward(
        CHAT
        | langfuse(input=1000, output=90)
        | {"llm.token_count.prompt": 7, "llm.token_count.prompt_details.cache_read": 30}
    )
    assert span.counts() == {"input": 1000, "output": 90, "read": 30}
    assert span.others() == ["llm.token_count.prompt"]


def test_counts_may_be_in_a_log_record_alone():
    assert forward(CHAT, logs=[(DETAILS, usage(**FULL))]).counts() == FULL


def test_bare_counts_leave_out_the_cache_only_for_claude_code():
    span = forward({"model": "claude-sonnet-4-5", "input_tokens": 5, "cache_read_tokens": 3})
    assert span.counts() == {"input": 5, "output": 0, "read": 3}


def test_the_ai_sdks_embedding_tokens_are_input():
    span = forward({"ai.operationId": "ai.embed.doEmbed", "ai.model.id": "e5", "ai.usage.tokens": 8}, scope="ai")
    assert span.counts() == {"input": 8, "output": 0}
