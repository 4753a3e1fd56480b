"""A call costs what its provider bills: by tier, unit and seller, and again when the forwarded span is read back."""

import json

import pytest

import spanform
from spanform.ledger.ledger import Ledger
from spanform.ledger.prices.book import Price, PriceBook
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.support.spans import CHAT, Sent, enrich, forward, forward_all, request_of, usage

COST, SOURCE, BILLING = "gen_ai.usage.cost", "spanform.cost_source", "spanform.billing"
M = 1_000_000
SONNET = "claude-sonnet-4-5"
ON_BEDROCK = "anthropic.claude-sonnet-4-5-20250929-v1:0"
HELLO = [{"role": "user", "content": "Hello"}]


def call(model, provider="openai", counts=(M, 0), **parts):
    return CHAT | {"gen_ai.request.model": model, "gen_ai.provider.name": provider} | usage(*counts, **parts)


def exchange(model, response, **request):
    """As OpenInference records it: the provider's own request and response."""
    request = {"model": model, **request} if "voice" in request else {"model": model, "messages": HELLO, **request}
    span = {"openinference.span.kind": "LLM", "llm.model_name": model, "input.value": json.dumps(request)}
    return span | ({"output.value": json.dumps(response)} if response else {})


def completion(details=None, **fields):
    choices = [{"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"}]
    return {"choices": choices, "usage": {"prompt_tokens": M, "completion_tokens": 0, **(details or {})}, **fields}


def message(**counts):
    content, figures = [{"type": "text", "text": "Hi"}], {"input_tokens": 100_000, "output_tokens": 0, **counts}
    return {"type": "message", "role": "assistant", "content": content, "usage": figures}


def candidate(counts=None, **fields):
    candidates = [{"content": {"role": "model", "parts": [{"text": "Hi"}]}, **fields}]
    return {"candidates": candidates, "usageMetadata": {"promptTokenCount": 100_000, **(counts or {})}}


def searching(*actions):
    calls = [
        {"type": "web_search_call", "id": f"ws_{number}", "status": "completed", "action": {"type": action}}
        for number, action in enumerate(actions)
    ]
    return {"object": "response", "output": calls, "usage": {"input_tokens": M, "output_tokens": 0}}


HOUR = {"cache_creation_input_tokens": 50_000, "cache_creation": {"ephemeral_1h_input_tokens": 40_000}}
GROUNDED = {"groundingMetadata": {"webSearchQueries": ["tides", "locks"]}}
IMAGE = {"candidatesTokenCount": 1300, "candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 1290}]}
# Each figure is the quantities times the published rates. gpt-5-mini costs $0.25 for a million tokens of input.
BILLS = {
    "flex": (call("gpt-5-mini") | {"openai.response.service_tier": "flex"}, 0.125),
    "flex asked for": (exchange("gpt-5-mini", completion(), service_tier="flex"), 0.125),
    "flex refused": (exchange("gpt-5-mini", completion(service_tier="default"), service_tier="flex"), 0.25),
    "priority": (exchange("gpt-5-mini", completion(service_tier="priority"), service_tier="auto"), 0.45),
    "no tiers at a reseller": (call("gpt-5-mini", "azure.ai.openai") | {"openai.response.service_tier": "flex"}, 0.25),
    "batch": (exchange(SONNET, message(service_tier="batch")), 0.15),
    "audio": (exchange("gpt-audio", completion({"prompt_tokens_details": {"audio_tokens": 900_000}})), 0.25 + 0.9 * 32),
    "audio as Langfuse's buckets": (
        {"langfuse.observation.model.name": "gpt-audio", "langfuse.observation.type": "generation"}
        | {"langfuse.observation.usage_details": json.dumps({"input": 100_000, "input_audio_tokens": 900_000})},
        0.25 + 0.9 * 32,
    ),
    "cached audio": (
        call("gpt-realtime", read=600_000) | {"gen_ai.usage.audio.input_tokens": 900_000},
        0.4 * 32 + 0.5 * 0.4 + 0.1 * 0.4,
    ),
    "image": (exchange("gemini-2.5-flash-image", candidate(IMAGE)), 0.03 + (1290 * 30 + 10 * 2.5) / M),
    "one-hour cache": (exchange(SONNET, message(**HOUR)), 0.3 + 0.01 * 3.75 + 0.04 * 6),
    "counted searches": (exchange(SONNET, message(server_tool_use={"web_search_requests": 3})), 0.3 + 0.03),
    "searches in the answer": (exchange("gpt-5-mini", searching("search", "open_page", "search")), 0.25 + 0.02),
    "a grounded prompt": (exchange("gemini-2.5-flash", candidate(**GROUNDED)), 0.03 + 0.035),
    "grounding queries": (exchange("gemini-3-flash-preview", candidate(**GROUNDED)), 0.05 + 2 * 0.014),
    "another host": (call("llama-3.3-70b-versatile") | {"server.address": "api.groq.com"}, 0.59),
    "another URL": (call("llama-3.3-70b-versatile") | {"url.full": "https://API.groq.com:443/openai/v1?a=b"}, 0.59),
    "a proxy": (call("gpt-5-mini") | {"server.address": "llm.corp.example", "server.port": 4000}, 0.25),
    "open weights at an unknown host": (call("gpt-oss-20b") | {"server.address": "gpu.corp.example"}, None),
    "open weights at their maker": (call("mistral-nemo") | {"server.address": "api.mistral.ai"}, 0.15),
    "Ollama": (call("deepseek-r1") | {"gen_ai.openai.api_base": "http://localhost:11434/v1/"}, None),
    "LM Studio": (call("deepseek-r1") | {"server.address": "::1", "server.port": 1234}, None),
    "global profile": (
        call(f"global.{ON_BEDROCK}", "aws.bedrock", (10**5, 0)) | {"gen_ai.response.model": ON_BEDROCK},
        0.3,
    ),
    "regional profile": (call(f"eu.{ON_BEDROCK}", "anthropic", (10**5, 0)) | {"gen_ai.response.model": SONNET}, 0.33),
    "seconds": (exchange("whisper-1", {"text": "Hi", "usage": {"type": "duration", "seconds": 600}}), 0.06),
    "ten seconds at least": (
        exchange("whisper-large-v3", {"text": "Hi", "duration": 2.5}) | {"llm.provider": "groq"},
        10 * 0.111 / 3600,
    ),
    "pages": (exchange("mistral-ocr-2503", {"pages": [], "usage_info": {"pages_processed": 30}}), 0.03),
    "characters": (exchange("tts-1", None, input="a" * 2000, voice="alloy"), 0.03),
    "billed": (exchange("gpt-5-mini", completion({"cost": 0.31})) | {"llm.cost.total": 0.25}, 0.31),
    "billed as free": (exchange("gpt-5-mini", completion({"cost": 0})), 0),
    "billed twice": (
        exchange(
            "gpt-5-mini", completion({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}})
        ),
        0.21,
    ),
    "billed in ticks": (exchange("grok-4", completion({"cost_in_usd_ticks": 5 * 10**9})), 0.5),
    "billed on the span": (call("gpt-5-mini") | {"gen_ai.usage.total_cost": 0.31}, 0.31),
}


def entry_of(payload, *rules):
    settings = CoreSettings(prices=rules)
    [span] = NormalizedRequest(read_spans(payload, settings, {}, reread=True), settings, Ledger()).spans
    return span.entry


def stored(attributes):
    return enrich(request_of(Sent(attributes)).SerializeToString())[0]


@pytest.mark.parametrize(("attributes", "dollars"), BILLS.values(), ids=BILLS)
def test_a_call_costs_what_is_billed(attributes, dollars):
    assert forward(attributes).get(COST) == pytest.approx(dollars)


@pytest.mark.parametrize(("attributes", "dollars"), BILLS.values(), ids=BILLS)
def test_a_forwarded_span_can_be_priced_again_without_its_content(attributes, dollars):
    settings = CoreSettings()
    read = read_spans(request_of(Sent(attributes)).SerializeToString(), settings, {})
    entry = entry_of(NormalizedRequest(read, settings, Ledger()).forwarded(Policy(no_content=True)).payload)
    assert PriceBook().cost(entry.usage, entry.call.start) == pytest.approx(dollars)


def test_the_span_says_what_its_cost_rests_on():
    span = forward(exchange(SONNET, message(**HOUR, service_tier="batch")))
    assert (span[SOURCE], span[BILLING]) == ("list", ["service_tier=batch", "cache_write_1h_tokens=40000"])
    assert BILLING not in forward(exchange("gpt-5-mini", completion(service_tier="default")))


def test_a_call_sold_by_the_second_gets_no_token_counts():
    assert forward(BILLS["seconds"][0]).counts() == {}


def test_a_twin_gives_what_only_it_knows():
    full = call(SONNET, "anthropic", (100_000, 0), write=50_000) | {"gen_ai.response.id": "msg_1"}
    sdk = full | {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 50_000}
    spans = forward_all(Sent(full), Sent(sdk, "com.anthropic.sdk.python"))
    assert sum(span[COST] for span in spans) == pytest.approx(0.05 * 3 + 0.05 * 6)


def test_a_raw_response_knows_its_billing():
    record = spanform.normalize_usage(completion(model="gpt-5-mini", service_tier="flex"))
    assert PriceBook().cost(record, 0) == pytest.approx(0.125)
    assert "billing" not in record.to_dict()


@pytest.mark.parametrize("odd", [None, True, -1, "x" * 500, [1, {"modality": []}], {"type": [], "audio_tokens": "9"}])
def test_odd_values_change_nothing(odd):
    names = (
        "cost",
        "seconds",
        "speed",
        "server_tool_use",
        "cacheDetails",
        "promptTokensDetails",
        "input_token_details",
    )
    span = forward(exchange("gpt-5-mini", completion(dict.fromkeys(names, odd), service_tier=odd)))
    assert (span[COST], span.get(BILLING)) == (0.25, None)


class TestRules:
    RULE = Price("gpt-5-mini", input=1, output=1)

    def cost(self, attributes, *rules):
        return forward(attributes, CoreSettings(prices=rules))[COST]

    def test_the_requested_model_matches(self):
        assert self.cost(call("gpt-5-mini") | {"gen_ai.response.model": "gpt-5-mini-2025-08-07"}, self.RULE) == 1

    def test_the_seller_matches(self):
        assert self.cost(BILLS["Ollama"][0], Price("*", 0.5, 0.5, provider="self-hosted")) == 0.5

    def test_searches_keep_their_list_price(self):
        assert self.cost(BILLS["searches in the answer"][0], self.RULE) == pytest.approx(1.02)

    @pytest.mark.parametrize(
        ("own", "dollars", "source"),
        [({}, 1, "configured"), ({COST: 0.4}, 0.4, "emitter"), ({"gen_ai.usage.total_cost": 0.3}, 0.3, "provider")],
    )
    def test_only_our_own_figure_is_replaced_in_a_stored_span(self, own, dollars, source):
        entry = entry_of(stored(call("gpt-5-mini") | own), self.RULE)
        assert (entry.cost, entry.cost_source) == (dollars, source)

    @pytest.mark.parametrize(("own", "dollars"), [({}, 1), ({"llm.cost.total": 0.4}, 0.4)])
    def test_a_span_from_before_cost_sources_is_judged_by_the_emitters_key(self, own, dollars):
        old = request_of(Sent(call("gpt-5-mini") | own | {"spanform.source": "otel_genai", COST: 0.4}))
        assert entry_of(old.SerializeToString()).cost == 0.4
        assert entry_of(old.SerializeToString(), self.RULE).cost == dollars


class TestCallsWithoutABill:
    @pytest.mark.parametrize(
        "sign",
        [
            {"gen_ai.operation.name": "count_tokens"},
            {"gen_ai.operation.name": "fetch_response"},
            {"url.full": "https://api.anthropic.com/v1/messages/count_tokens?beta=true"},
        ],
    )
    def test_what_runs_no_model_adds_nothing(self, sign):
        span = forward(call(SONNET, "anthropic") | sign)
        assert (span.counts(), span.get(COST)) == ({"input": 0, "output": 0}, None)
        assert (span.counts("gen_ai.aggregated_usage.")["input"], span.warnings) == (M, ["usage.unbilled"])
        assert entry_of(stored(call(SONNET, "anthropic") | sign)).verdict == "unbilled"

    @pytest.mark.parametrize("counts", [{}, usage(0, 0)])
    def test_a_success_without_counts_is_marked(self, counts):
        attributes = CHAT | {"gen_ai.request.model": "gpt-5-mini"} | counts
        span = forward(attributes)
        assert (span["spanform.warnings"], span.get(COST)) == (["usage.missing"], None)
        assert entry_of(stored(attributes)).lacks_usage

    def test_a_failure_is_not(self):
        assert "spanform.warnings" not in forward(CHAT | {"gen_ai.request.model": "gpt-5-mini"}, failed=True)
