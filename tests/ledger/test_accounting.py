"""Summing `gen_ai.usage.*` over the forwarded spans gives what the provider billed."""

import json
from dataclasses import replace

import pytest

from spanform.ledger.prices.book import Price
from spanform.ledger.spend import Spend
from spanform.settings import CoreSettings
from tests.support.ledger import AGENT, MODEL, SDK, TOKENS, Run, call
from tests.support.spans import CHAT, CLIENT, Sent, answering, asking, forward, forward_all, usage

AGGREGATED = "gen_ai.aggregated_usage."
COST = "gen_ai.usage.cost"
LIST_PRICE = (1000 * 3 + 100 * 15) / 1e6
CONTENT = {"gen_ai.input.messages": asking("Hi"), "gen_ai.output.messages": answering("Hello")}


def inputs(*spans, **options):
    return [span.counts().get("input") for span in forward_all(*spans, **options)]


class TestCost:
    def test_it_is_the_list_price(self):
        assert forward(CHAT | MODEL | TOKENS)[COST] == pytest.approx(LIST_PRICE)

    @pytest.mark.parametrize(
        "own",
        [
            {COST: 0.5},
            {COST: "0.5"},
            {"llm.cost.total": 0.5},
            {"operation.cost": 0.5},
            {"langfuse.observation.cost_details": '{"total": 0.5}'},
        ],
    )
    def test_the_emitters_own_wins(self, own):
        span = forward(CHAT | MODEL | TOKENS | own)
        assert (span[COST], span.warnings) == (0.5, [])

    def test_an_own_cost_of_zero_is_none(self):
        assert forward(CHAT | MODEL | TOKENS | {COST: 0.0})[COST] == pytest.approx(LIST_PRICE)

    def test_an_unknown_model_has_none_and_is_counted(self):
        run = Run()
        [span] = run.send(Sent(CHAT | TOKENS | {"gen_ai.request.model": "house-7b", COST: 0}))
        assert (COST in span, run.spend.unpriced) == (False, 1)

    def test_a_configured_price_applies_to_the_corrected_counts(self):
        settings = CoreSettings(prices=(Price("claude-*", input=1, output=2, cache_read=0.1),))
        span = forward(CHAT | MODEL | usage(100, 10, read=900), settings)
        assert span[COST] == pytest.approx((100 * 1 + 900 * 0.1 + 10 * 2) / 1e6)


class TestRollUps:
    @pytest.mark.parametrize(
        "attributes",
        [
            AGENT | TOKENS,
            {"gen_ai.operation.name": "agent_step"} | TOKENS,
            {"gen_ai.operation.name": "invoke_workflow"} | TOKENS,
            {"openinference.span.kind": "AGENT", "llm.token_count.prompt": 1000, "llm.token_count.completion": 100},
            {"ai.operationId": "ai.streamText", "ai.usage.promptTokens": 1000, "ai.usage.completionTokens": 100},
            {
                "genkit:type": "util",
                "genkit:output": json.dumps({"message": {}, "usage": {"inputTokens": 1000, "outputTokens": 100}}),
            },
        ],
    )
    @pytest.mark.parametrize("keep", [(), ("*",)])
    def test_their_tokens_are_kept_apart_and_cost_nothing(self, attributes, keep):
        span, _ = forward_all(Sent(MODEL | attributes), call("a", parent=1), keep=keep)
        assert (span.counts(AGGREGATED), span.warnings) == ({"input": 1000, "output": 100}, ["usage.rollup"])
        assert not [key for key in span if key.startswith("gen_ai.usage.")]

    def test_their_own_cost_is_kept_apart_too(self):
        span, _ = forward_all(Sent(AGENT | TOKENS | {COST: 0.5}), call("a", parent=1))
        assert (span.get(COST), span[f"{AGGREGATED}cost"]) == (None, 0.5)

    def test_a_remote_agent_is_the_only_record_of_its_tokens(self):
        span = forward(AGENT | MODEL | TOKENS, kind=CLIENT)
        assert (span.counts()["input"], span[COST]) == (1000, pytest.approx(LIST_PRICE))

    def test_an_agent_is_not_remote_if_its_calls_are_traced(self):
        step = Sent({"openinference.span.kind": "CHAIN"}, parent=1)
        assert inputs(Sent(AGENT | TOKENS, kind=CLIENT), step, call("a", parent=2)) == [None, None, 1000]

    def test_metrics_count_the_agent_but_not_its_tokens(self):
        run = Run()
        run.send(Sent(AGENT | MODEL | TOKENS), call("a", attributes=CONTENT, parent=1, failed=True))
        agent, chat = map(Spend.of, run.entries)
        assert agent == Spend(calls=1)
        assert (chat.input, chat.output, chat.errors) == (1000, 100, 1)


class TestTwins:
    @pytest.mark.parametrize("order", [1, -1])
    def test_the_fuller_span_keeps_the_tokens_and_the_other_names_it(self, order):
        spans = [call("a", "r1", id=1), call("b", "r1", CONTENT, id=2)][::order]
        run = Run()
        twin, keeper = run.send(*spans)[::order]
        assert (keeper.counts(), keeper[COST]) == ({"input": 1000, "output": 100}, pytest.approx(LIST_PRICE))
        assert (twin.counts(), twin[COST], twin.counts(AGGREGATED)) == ({"input": 0, "output": 0}, 0, keeper.counts())
        assert (twin["spanform.duplicate_of"], twin.warnings) == ("0000000000000002", ["usage.duplicate"])
        assert (run.spend.calls, run.spend.input) == (1, 1000)

    @pytest.mark.parametrize(
        "other",
        [
            call("a"),
            call("a", "r1", start=2.5, end=2.5),
            call("a", "r1", usage(40, 101)),
            call("openlit.instrumentation.anthropic", attributes=usage(900, 100, read=100)),
        ],
        ids=["no id", "just after", "other counts", "equal once corrected"],
    )
    def test_the_providers_sdk_yields_to_any_other_span(self, other):
        sdk, kept = inputs(call(SDK, "r1", CONTENT), other)
        assert sdk == 0 and kept > 0

    def test_alone_the_providers_sdk_is_the_call(self):
        assert inputs(call(SDK, "r1")) == [1000]

    def test_three_spans_of_one_call_count_once(self):
        assert inputs(call(SDK, "r1"), call("a", "r1"), call("b", attributes=CONTENT)) == [0, 0, 1000]

    def test_the_keeper_learns_what_only_its_twin_counted(self):
        no_counts = Sent(CHAT | CONTENT | {"gen_ai.response.id": "r1"}, "a")
        for keeper in (call("a", "r1", CONTENT), no_counts):
            forwarded = forward_all(keeper, call(SDK, "r1", usage(1000, 100, read=30)))
            assert [span.counts() for span in forwarded] == [
                {"input": 1000, "output": 100, "read": 30},
                {"input": 0, "output": 0},
            ]

    @pytest.mark.parametrize("response_id", [None, "chatcmpl-1"])
    def test_parallel_identical_requests_all_count(self, response_id):
        assert inputs(*[call("a", response_id, CONTENT)] * 3) == [1000] * 3

    @pytest.mark.parametrize("response_id", [None, "chatcmpl-1"])
    @pytest.mark.parametrize("calls", [3, 100])
    def test_parallel_identical_requests_that_each_have_a_twin_count_once_each(self, response_id, calls):
        spans = [call("a", response_id, CONTENT)] * calls + [call(SDK, response_id)] * calls
        assert inputs(*spans) == [1000] * calls + [0] * calls

    @pytest.mark.parametrize(
        "other",
        [
            call("b", "r2"),
            call("b", "r1", start=3.1, end=4),
            call("b", "r1", usage(77, 5)),
            call("b", "r1", usage(77, 5), start=2.1, end=3),
            call("b", start=2.1, end=3),
            call("b", attributes=usage(1000, 101)),
            call("b", attributes={"gen_ai.request.model": "gpt-5"}),
            call("b", "r1", {"gen_ai.request.model": "claude-sonnet-4"}),
            call("b", "r1", {"gen_ai.input.messages": asking("Hi there")}),
            call("b", "r1", {"gen_ai.output.messages": answering("Hello there")}),
            call("b"),
            call("b", "r1", resource={"service.name": "shop", "service.instance.id": "2"}),
        ],
        ids=[
            "another id",
            "a repeated id, later",
            "a repeated id, other counts",
            "a repeated id, other counts, just after",
            "equal counts, just after",
            "other counts",
            "another model",
            "a model whose name is within the other's",
            "another question",
            "another answer",
            "equal counts and times alone",
            "another process",
        ],
    )
    def test_two_real_calls_are_never_merged(self, other):
        assert all(inputs(call("a", "r1", CONTENT), other))

    def test_a_server_that_repeats_its_ids_is_billed_for_each_call(self):
        spans = [
            call(scope, "chatcmpl-1", usage(figure, 5), start=start, end=start + 0.2)
            for start, figure in [(0, 10), (0.3, 20), (0.6, 20)]
            for scope in ("a", SDK)
        ]
        assert inputs(*spans) == [10, 0, 20, 0, 20, 0]

    def test_adk_1_counts_the_outer_span(self):
        outer = call("gcp.vertex.agent", version="1.27.0", name="call_llm")
        inner = call("gcp.vertex.agent", None, {"gen_ai.operation.name": "generate_content"}, version="1.27.0")
        inner = replace(inner, name="generate_content gemini", parent=1)
        assert inputs(outer, inner) == [1000, 0]
        assert inputs(replace(inner, version="2.0.0", id=2)) == [1000]

    def test_logfires_request_span_gives_way_to_its_streamed_answer(self):
        request = CHAT | MODEL | {"request_data": '{"stream": true}', "gen_ai.input.messages": asking("Hi")}
        spans = Sent(request, "logfire.openai"), Sent(request | CONTENT | TOKENS, "logfire.openai", start=9, end=9)
        assert inputs(*spans) == [0, 1000]


def test_a_discounted_scope_never_counts():
    settings = CoreSettings(discounted_scopes=("com.anthropic.sdk.*",))
    run = Run(settings=settings)
    sdk, other = run.send(call(SDK, "r1", CONTENT), call("a", "r2"))
    assert (sdk.counts(), sdk[COST], sdk.counts(AGGREGATED)["input"]) == ({"input": 0, "output": 0}, 0, 1000)
    assert (sdk.warnings, other.counts()["input"]) == (["usage.discounted"], 1000)
    assert (run.spend.calls, run.spend.input) == (1, 1000)
