from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from spanform.ledger.tally import CallKey, CallTotals, Tally
from spanform.service.genai_metrics import GenAiMetrics

KEY = CallKey("shop", "openai", "gpt-4o", "chat")


def scrape(metrics):
    registry = CollectorRegistry()
    registry.register(metrics)
    families = text_string_to_metric_families(generate_latest(registry).decode())
    return [sample for family in families for sample in family.samples]


def calls_by_model(metrics):
    return {s.labels["model"]: s.value for s in scrape(metrics) if s.name == "spanform_genai_calls_total"}


def call(model):
    return Tally(calls={KEY._replace(model=model): CallTotals([1.0], finish_reasons=[model])})


def test_requests_add_up():
    metrics = GenAiMetrics()
    totals = CallTotals([0.01, 0.5, 100.0], 1, 1000, 90, 800, 150, 40, 0.25, 2, 3, ["stop", "tool_call", "stop"])
    for _ in range(2):
        metrics.record(Tally(calls={KEY: totals}))
    found = {
        (s.name.removeprefix("spanform_genai_"), *(v for k, v in s.labels.items() if k not in KEY._fields)): s.value
        for s in scrape(metrics)
        if KEY._asdict().items() <= s.labels.items()
    }
    buckets = {key[1]: found.pop(key) for key in list(found) if key[0].endswith("_bucket")}
    assert [buckets[bound] for bound in ("0.01", "0.32", "0.64", "81.92", "+Inf")] == [2, 2, 4, 4, 6]
    assert found == {
        ("calls_total",): 6,
        ("errors_total",): 2,
        ("tokens_total", "input"): 2000,
        ("tokens_total", "output"): 180,
        ("token_details_total", "cache_read"): 1600,
        ("token_details_total", "cache_write"): 300,
        ("token_details_total", "reasoning"): 80,
        ("cost_usd_total",): 0.5,
        ("unpriced_calls_total",): 4,
        ("tool_calls_total",): 6,
        ("finish_reasons_total", "stop"): 4,
        ("finish_reasons_total", "tool_call"): 2,
        ("call_duration_seconds_count",): 6,
        ("call_duration_seconds_sum",): 201.02,
    }


def test_the_excess_folds_into_one_series_and_known_series_go_on():
    metrics = GenAiMetrics(max_label_sets=2)
    for model in [*map(str, range(100_000)), "1"]:
        metrics.record(call(model))
    assert calls_by_model(metrics) == {"0": 1, "1": 2, "other": 99_998}
    assert len(scrape(metrics)) < 100


def test_label_values_are_cut_and_stay_text():
    metrics = GenAiMetrics(max_label_length=8)
    for model in ('a"}\n\\ 1 one', 'a"}\n\\ 1 two'):
        metrics.record(call(model))
    assert calls_by_model(metrics) == {'a"}\n\\ 1 ': 2}


def test_a_cost_that_is_no_amount_cannot_spoil_the_counter():
    metrics = GenAiMetrics()
    for cost in (1.5, float("nan"), float("inf"), -1.0):
        metrics.record(Tally(calls={KEY: CallTotals([1.0], cost=cost)}))
    assert [s.value for s in scrape(metrics) if s.name == "spanform_genai_cost_usd_total"] == [1.5]
