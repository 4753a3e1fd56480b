import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanform
from spanform import normalize_usage, normalize_usage_many
from spanform.usage.responses import find_usage, read_usage

PAIR = {"input_tokens": 50, "output_tokens": 90}
CHAT = {"prompt_tokens": 1000, "completion_tokens": 90}
ANTHROPIC = PAIR | {"cache_read_input_tokens": 800, "cache_creation_input_tokens": 150}
BEDROCK = {"inputTokens": 50, "outputTokens": 90, "cacheReadInputTokens": 800, "cacheWriteInputTokens": 150}
GEMINI = {
    "promptTokenCount": 980,
    "cachedContentTokenCount": 800,
    "toolUsePromptTokenCount": 20,
    "candidatesTokenCount": 50,
    "thoughtsTokenCount": 40,
    "totalTokenCount": 1090,
}
GEMINI_PYTHON = {"prompt_token_count": 1000, "candidates_token_count": 50, "thoughts_token_count": 40}
CACHED, REASONED = {"cached_tokens": 800}, {"reasoning_tokens": 40}


def counts(response, **options):
    usage = normalize_usage(response, model="m", **options)
    parts = (usage.cache_read_tokens, usage.cache_write_tokens, usage.reasoning_tokens)
    return usage.provider, usage.input_tokens, usage.output_tokens, *parts


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (
            {"usage": CHAT | {"prompt_tokens_details": CACHED, "completion_tokens_details": REASONED}},
            ("openai", 1000, 90, 800, None, 40),
        ),
        (
            {"usage": PAIR | {"input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 7}}},
            ("openai", 50, 90, 0, 7, None),
        ),
        ({"usage": PAIR | {"output_tokens_details": REASONED}}, ("openai", 50, 90, None, None, 40)),
        ({"object": "response", "usage": ANTHROPIC}, ("openai", 50, 90, None, None, None)),
        ({"usage": CHAT | {"prompt_tokens_details": None}}, ("openai", 1000, 90, None, None, None)),
        ({"usage": ANTHROPIC}, ("anthropic", 1000, 90, 800, 150, None)),
        ({"type": "message", "usage": PAIR}, ("anthropic", 50, 90, None, None, None)),
        ({"type": "message_start", "message": {"usage": ANTHROPIC}}, ("anthropic", 1000, 90, 800, 150, None)),
        ({"usage": PAIR | {"output_tokens_details": {"thinking_tokens": 9}}}, ("anthropic", 50, 90, None, None, 9)),
        ({"usage": BEDROCK}, ("aws.bedrock", 1000, 90, 800, 150, None)),
        ({"usageMetadata": GEMINI}, ("gcp.gemini", 1000, 90, 800, None, 40)),
        ({"usageMetadata": GEMINI | {"totalTokenCount": 1050}}, ("gcp.gemini", 1000, 50, 800, None, 40)),
        ({"usage_metadata": GEMINI_PYTHON}, ("gcp.gemini", 1000, 90, None, None, 40)),
        ({"usageMetadata": {"promptTokenCount": 12.0}}, ("gcp.gemini", 12, 0, None, None, None)),
    ],
)
def test_totals_include_cache_and_reasoning(response, expected):
    assert counts(response) == expected


def test_the_record_leaves_out_what_was_not_reported():
    assert normalize_usage({"model": "e", "object": "list", "usage": {"prompt_tokens": 8}}).to_dict() == {
        "provider": "openai",
        "model": "e",
        "inputTokens": 8,
        "outputTokens": 0,
        "operation": "embeddings",
        "source": "openai",
    }


@pytest.mark.parametrize(
    "response",
    [
        {"model": "own", "usage": CHAT},
        {"modelId": "own", "model": "other", "usage": BEDROCK},
        {"modelVersion": "own", "usageMetadata": GEMINI},
        {"model_version": "own", "usage_metadata": GEMINI_PYTHON},
        {"type": "message_start", "message": {"model": "own", "usage": PAIR}},
    ],
)
def test_the_responses_model_wins_and_the_callers_operation(response):
    usage = normalize_usage(response, model="fallback", operation="text_completion")
    assert (usage.model, usage.operation) == ("own", "text_completion")


def test_the_bare_pair_is_settled_only_by_the_provider_option():
    response = {"usage": PAIR | {"cache_read_input_tokens": None}}
    with pytest.raises(spanform.AmbiguousUsageError, match=r"Anthropic or OpenAI Responses.*provider option"):
        counts(response)
    assert counts(response, provider="openai")[:3] == ("openai", 50, 90)
    assert counts(response, provider="anthropic")[:3] == ("anthropic", 50, 90)
    assert read_usage(response) is None


@pytest.mark.parametrize(
    ("response", "provider", "error"),
    [
        ([], None, spanform.NotAnObjectError),
        ({"usage": None}, None, spanform.UnrecognizedUsageError),
        ({"usage": {"prompt_tokens": 1}}, None, spanform.InvalidCountError),
        ({"usageMetadata": {}}, None, spanform.InvalidCountError),
        ({"usage": CHAT}, "bedrock", spanform.InvalidCountError),
        ({"usage": BEDROCK}, None, spanform.MissingModelError),
        *(({"usage": CHAT | {"prompt_tokens": bad}}, None, spanform.InvalidCountError) for bad in (True, 1.5, -1, "1")),
    ],
)
def test_errors_can_be_told_apart(response, provider, error):
    with pytest.raises(error):
        normalize_usage(response, provider=provider)


def test_a_misspelled_provider_is_the_callers_error_and_no_bad_record():
    with pytest.raises(ValueError, match="provider must be one of openai, anthropic, bedrock, gemini"):
        normalize_usage_many([{"usage": CHAT}], provider="claude")


def test_one_bad_response_does_not_stop_the_rest():
    batch = normalize_usage_many([{"usage": CHAT}, "text", {"usage": BEDROCK}], model="m").to_dict()
    assert [record["source"] for record in batch["usage"]] == ["openai", "bedrock"]
    assert batch["errors"] == [{"index": 1, "message": "the response must be an object, not str"}]


def test_base_counts_are_the_providers_own_figures():
    responses = [{"usage": CHAT}, {"usage": ANTHROPIC}, {"usage": BEDROCK}, {"usageMetadata": GEMINI}, "text"]
    assert [found and found.base for found in map(find_usage, responses)] == [
        (1000, 90),
        (50, 90),
        (50, 90),
        (980, 50),
        None,
    ]


KEYS = st.sampled_from([*CHAT, *ANTHROPIC, *BEDROCK, *GEMINI, "prompt_tokens_details", "output_tokens_details"])
VALUES = st.none() | st.integers() | st.floats() | st.text(max_size=2) | st.lists(st.none()) | st.just({})
HOLDERS = st.sampled_from(["usage", "usageMetadata", "message", "type", "object", "model"])


@given(st.dictionaries(HOLDERS, VALUES | st.just("message_start") | st.dictionaries(KEYS, VALUES)))
def test_reading_a_spans_output_never_raises(response):
    usage = read_usage(response)
    assert usage is None or (usage.input_tokens >= 0 and usage.output_tokens >= 0)
