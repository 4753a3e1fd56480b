"""The GenAI metrics of the real service."""

import signal
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from random import Random

import psutil
import pytest

from spanform.ledger.spend import Spend, total
from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import attributes, key_values
from spanform.policy import Policy
from tests.corpus.coverage import forwarded
from tests.support import batches
from tests.support.service import Backend, Reply, Service, request_of, wait_until
from tests.support.spans import spans_of

FILES = batches.CAPTURES + batches.APP
SUPPORT = [batches.CORPUS / "app" / f"{name}.jsonl" for name in ("support", "support-traced-twice")]
WAYS = {
    "whole": lambda random: [batches.request_with(batches.placed_spans(path)) for path in FILES],
    "one span a request": lambda random: batches.one_by_one(batches.placed_spans(*FILES)),
    "random batches": lambda random: batches.random_batches(batches.placed_spans(*FILES), random, 30),
    "refused attempts": lambda random: batches.random_batches(batches.placed_spans(*FILES), random, 30),
    "twice": lambda random: [r for _ in "12" for r in batches.random_batches(batches.placed_spans(*FILES), random, 60)],
}


@cache
def truth():
    """What `normalize` makes of each file by itself."""
    requests = [result.spans for path in FILES for result in forwarded(path).results]
    payloads = [request.forwarded(Policy()).payload for request in requests]
    sent_on = [span for payload in payloads for span in spans_of(REQUEST_TYPES["traces"].FromString(payload))]
    entries = [span.entry for request in requests for span in request.spans if span.entry.call.facts.operation]
    return total(map(Spend.of, entries)), batches.downstream(sent_on)


@pytest.mark.parametrize("way", WAYS)
def test_the_corpus_gives_the_same_totals_however_it_is_sent(way):
    random = Random(way)
    with Backend() as backend:
        exporter = {"endpoint": backend.http_url, "retry_on_failure": {"enabled": False}}
        config = {"exporters": {"otlp_http": exporter}, "log_join": {"wait": "0s"}, "workers": 2}
        config |= {"min_worker_request": 1} if way in ("one span a request", "twice") else {}
        with Service(config=config) as service, ThreadPoolExecutor(1 if way == "one span a request" else 6) as senders:

            def send(request):
                wait_until(lambda: service.post(request).status == 200)

            list(senders.map(send, [logs for path in FILES for logs in batches.requests_in(path, "logs")]))
            if way == "refused attempts":
                backend.respond = lambda _: Reply.unavailable() if random.random() < 0.3 else None
            list(senders.map(send, WAYS[way](random)))

            spend, sent_on = truth()
            assert batches.downstream(backend.spans()) == pytest.approx(sent_on)
            counters = ("calls", "errors", "cost_usd", "unpriced_calls", "calls_without_usage")
            expected = [spend.calls, spend.errors, sent_on["cost"], spend.unpriced, spend.without_usage]
            assert [service.metric(f"spanform_genai_{name}_total") for name in counters] == pytest.approx(expected)
            for kind in ("input", "output"):
                assert service.metric("spanform_genai_tokens_total", type=kind) == sent_on[kind]


def test_spend_is_split_by_the_roots_attributes_however_it_is_sent():
    placed = batches.placed_spans(SUPPORT[0])
    roots = {span.trace_id: attributes(span.attributes) for _, _, span in placed if not span.parent_span_id}
    expected = {}
    for _, _, span in placed:
        if tokens := attributes(span.attributes).get("llm.token_count.prompt"):
            root = roots[span.trace_id]
            key = (root["customer.id"], root["session.id"])
            expected[key] = expected.get(key, 0) + tokens
    team = attributes(placed[0][0].attributes)["team"]

    with (
        Backend() as backend,
        Service("--to", backend.grpc_url, config={"dimensions": ["team", "customer.id", "session"]}) as service,
    ):
        service.export(batches.request_with(placed))
        calls = [
            values for span in backend.spans() if "gen_ai.request.model" in (values := attributes(span.attributes))
        ]
        assert len(calls) == 16 and all(values["team"] == team and "customer.id" in values for values in calls)
        for request in batches.one_by_one(batches.placed_spans(SUPPORT[1])):
            service.export(request)
        for (customer, session), tokens in expected.items():
            labels = {"team": team, "customer_id": customer, "session": session, "type": "input"}
            assert service.metric("spanform_genai_tokens_total", **labels) == 2 * tokens
        assert service.metric("spanform_genai_waiting_counts") == 0


def test_counts_that_wait_for_a_root_can_be_scraped_as_the_service_stops():
    children = [each for each in batches.placed_spans(SUPPORT[0]) if each[2].parent_span_id]
    with Backend() as backend, Service("--to", backend.grpc_url, config={"dimensions": ["customer.id"]}) as service:
        service.export(batches.request_with(children))
        assert service.metric("spanform_genai_calls_total", operation="chat") == 0
        service.process.send_signal(signal.SIGTERM)
        wait_until(lambda: service.events("draining"))
        assert service.metric("spanform_genai_calls_total", operation="chat") == 15
        assert service.process.wait(60) == 0


def calls_to_new_models(first, count):
    request = request_of(count, first)
    for number, span in enumerate(request.resource_spans[0].scope_spans[0].spans, first):
        call = {"operation.name": "chat", "request.model": f"{number}-{'x' * 200}", "usage.input_tokens": 1}
        call["provider.name"] = "ollama" if number % 20 else "openai"  # searching the price lists takes longer
        span.attributes.extend(key_values({f"gen_ai.{key}": value for key, value in call.items()}))
    return request


def test_thousands_of_model_names_leave_memory_and_the_metrics_page_bounded():
    def sizes_after(numbers):
        for first in numbers:
            service.export(calls_to_new_models(first, 1000), timeout=240)
        page = len(service.get("/metrics").body)
        return page, sum(one.memory_info().rss for one in [psutil.Process(service.process.pid), *service.workers()])

    with Backend() as backend, Service("--to", backend.grpc_url, config={"ledger": {"max_calls": 200}}) as service:
        page, memory = sizes_after(range(1, 4000, 1000))
        later_page, later_memory = sizes_after(range(4001, 16_000, 1000))
        assert service.metric("spanform_genai_unpriced_calls_total") == 16_000
        assert service.metric("spanform_genai_calls_total", model="other") == 15_500
    assert later_page < page * 1.01
    assert later_memory - memory < 12 * 2**20  # series for the later names would take 25 MiB
