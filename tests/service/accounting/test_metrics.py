import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from spanform.policy import Policy, Redaction
from spanform.service.accounting.metrics import GenAiMetrics
from tests.support.ledger import Run
from tests.support.spans import CHAT, Sent, answering, usage

GPT = CHAT | {"gen_ai.request.model": "gpt-4o"}
ANSWERED = GPT | {"gen_ai.response.model": "gpt-4o-2024-08-06", "gen_ai.output.messages": answering("Hello")}
REDACTING = [Policy(), Policy(redaction=Redaction(("email",), (("account", r"ACC-\d+"),)))]


def entries_of(*spans):
    run = Run()
    run.send(*spans)
    return run.entries


def counted(*spans, metrics=None):
    metrics = metrics or GenAiMetrics(500, 128)
    for entry in entries_of(*spans):
        metrics.count(entry, {})
    return metrics


def sums(metrics, name, *by):
    registry = CollectorRegistry()
    registry.register(metrics)
    found = {}
    for family in text_string_to_metric_families(generate_latest(registry).decode()):
        for sample in family.samples:
            if sample.name == f"spanform_genai_{name}":
                key = tuple(sample.labels[label] for label in by)
                key = key[0] if len(by) == 1 else key
                found[key] = found.get(key, 0) + sample.value
    return found


def test_calls_add_up():
    counts = usage(1000, 90, read=800, write=150, reasoning=40) | {"gen_ai.usage.cost": 0.25}
    streamed = ANSWERED | counts | {"gen_ai.response.time_to_first_chunk": 0.3}
    metrics = counted(Sent(streamed, end=0.5), Sent(ANSWERED | counts, end=100), Sent(ANSWERED))
    assert sums(metrics, "tokens_total", "type") == {"input": 2000, "output": 180}
    assert sums(metrics, "token_details_total", "type") == {"cache_read": 1600, "cache_write": 300, "reasoning": 80}
    totals = ("calls_total", "cost_usd_total", "calls_without_usage_total", "unpriced_calls_total", "errors_total")
    assert [sums(metrics, name)[()] for name in totals] == [3, 0.5, 1, 0, 0]
    assert sums(metrics, "finish_reasons_total", "reason") == {"stop": 3}
    buckets = sums(metrics, "call_duration_seconds_bucket", "le")
    assert [buckets[bound] for bound in ("0.32", "0.64", "81.92", "+Inf")] == [0, 1, 2, 3]
    assert [sums(metrics, f"time_to_first_chunk_seconds_{part}")[()] for part in ("count", "sum")] == [1, 0.3]


def test_successes_and_failures_of_a_model_share_its_request_model():
    metrics = counted(*[Sent(ANSWERED)] * 3, Sent(GPT | {"error.type": "429"}, failed=True))
    assert sums(metrics, "calls_total", "request_model") == {"gpt-4o": 4}
    assert sums(metrics, "errors_total", "request_model") == {"gpt-4o": 1}
    assert sums(metrics, "error_types_total", "error_type") == {"429": 1}


def test_tools_are_counted_by_name():
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "tide"}
    metrics = counted(Sent(tool), Sent(tool, failed=True), Sent(tool | {"gen_ai.tool.name": "wind"}))
    assert sums(metrics, "tool_runs_total", "tool") == {"tide": 2, "wind": 1}
    assert sums(metrics, "tool_errors_total", "tool") == {"tide": 1, "wind": 0}
    assert sums(metrics, "tool_duration_seconds_sum", "tool") == {"tide": 4, "wind": 2}


def test_the_excess_folds_into_one_series_and_known_series_go_on():
    spans = [Sent(CHAT | {"gen_ai.request.model": model}) for model in [*map(str, range(100)), "1"]]
    assert sums(counted(*spans, metrics=GenAiMetrics(2, 128)), "calls_total", "model") == {"0": 1, "1": 2, "other": 98}


def test_a_dimension_with_many_values_gives_way_before_the_others_and_the_models():
    metrics = GenAiMetrics(10, 128)
    metrics.configure(("team", "customer.id"), [])
    early, late = entries_of(Sent(GPT), Sent(CHAT | {"gen_ai.request.model": "late"}))
    for number in range(1000):
        metrics.count(early if number < 900 else late, {"team": "ab"[number % 2], "customer.id": str(number)})
    by_team = {("gpt-4o", "a"): 450, ("gpt-4o", "b"): 450, ("late", "a"): 50, ("late", "b"): 50}
    assert sums(metrics, "calls_total", "model", "team") == by_team
    assert sums(metrics, "calls_total", "customer_id") == {**{str(number): 1 for number in range(10)}, "other": 990}


def test_series_stay_bounded_when_every_dimension_has_many_values():
    metrics = GenAiMetrics(10, 128)
    metrics.configure(("a", "b"), [])
    [entry] = entries_of(Sent(GPT))
    for number in range(1000):
        metrics.count(entry, {"a": str(number), "b": str(number)})
    series = sums(metrics, "calls_total", "a", "b")
    assert (len(series), sum(series.values())) == (21, 1000)


@pytest.mark.parametrize(("model", "label"), [('a"}\n\\ 1 one', 'a"}\\n\\ 1'), ("\x1b[2J\x00", "\\x1b[2J\\")])
def test_label_values_are_cut_and_hold_no_control_characters(model, label):
    metrics = counted(Sent(CHAT | {"gen_ai.request.model": model}), metrics=GenAiMetrics(500, 8))
    assert sums(metrics, "calls_total", "model") == {label: 1}


def test_half_a_surrogate_pair_does_not_spoil_the_page():
    metrics = counted(Sent(CHAT | {"input.value": '{"model": "m\\ud83d", "messages": []}'}))
    assert sums(metrics, "calls_total", "model") == {"m\\ud83d": 1}


@pytest.mark.parametrize("from_the_start", [True, False])
def test_labels_are_redacted_also_when_the_policy_comes_later(from_the_start):
    metrics = GenAiMetrics(500, 128)
    metrics.configure(("user",), REDACTING if from_the_start else [])
    [entry] = entries_of(Sent(CHAT | {"gen_ai.request.model": "ft:ann@example.com"}))
    for user in ("ann@example.com", "bob@example.com", "ACC-1"):
        metrics.count(entry, {"user": user})
    metrics.configure(("team", "user"), REDACTING)
    expected = {("ft:[EMAIL]", "", "[EMAIL]"): 2, ("ft:[EMAIL]", "", "[ACCOUNT]"): 1}
    assert sums(metrics, "calls_total", "model", "team", "user") == expected


@pytest.mark.parametrize("from_the_start", [True, False])
def test_without_content_an_address_is_no_label_unless_it_names_a_service(from_the_start):
    metrics, policies = GenAiMetrics(500, 128), [Policy(), Policy(no_content=True)]
    metrics.configure(("user",), policies if from_the_start else [])
    worker = {"service.name": "celery@db.example.com"}
    for model, user in (("ft:ann@example.com", "ann@example.com"), ("claude-sonnet-4-5@20250929", "Ann Lee")):
        [entry] = entries_of(Sent(CHAT | {"gen_ai.request.model": model}, resource=worker))
        metrics.count(entry, {"user": user})
    metrics.configure(("user",), policies)
    assert sums(metrics, "calls_total", "model", "user") == {("", ""): 1, ("claude-sonnet-4-5@20250929", "Ann Lee"): 1}
    assert sums(metrics, "calls_total", "service") == {"celery@db.example.com": 2}


@pytest.mark.parametrize("cost", [float("nan"), float("inf"), -1.0])
def test_a_cost_that_is_no_amount_cannot_spoil_the_counter(cost):
    spans = [Sent(CHAT | usage(1, 1) | {"gen_ai.usage.cost": each}) for each in (1.5, cost)]
    assert sums(counted(*spans), "cost_usd_total") == {(): 1.5}
