"""The GenAI metrics of the real service."""

import json
from pathlib import Path

import grpc
import psutil
import pytest

from spanform.files.requests import read_requests
from spanform.otlp.values import attributes, key_values
from tests.support.service import Backend, Reply, Service, request_of

CORPUS = Path(__file__).parents[1] / "corpus"
# Among them are counts that leave out the cache, an agent's roll-up, twins, and content in logs.
CAPTURES = [
    "openinference-openai.weather",
    "aisdk5-anthropic.weather",
    "openllmetry-anthropic.weather",
    "strands-bedrock.history",
    "langgraph-openinference-anthropic.weather",
    "adk1-gemini.weather",
]


def test_tokens_equal_the_scenarios_although_every_first_attempt_is_refused():
    scenarios = [CORPUS / "scenarios" / f"{name.split('.')[1]}.json" for name in CAPTURES]
    steps = [step for path in scenarios for step in json.loads(path.read_text())["steps"]]
    with Backend() as backend:
        exporter = {"endpoint": backend.http_url, "retry_on_failure": {"enabled": False}}
        with Service(config={"exporters": {"otlp_http": exporter}, "log_join": {"wait": "0s"}}) as service:
            for name in CAPTURES:
                for item in read_requests(CORPUS / "captures" / f"{name}.jsonl"):
                    backend.reply_with(Reply.unavailable())
                    with pytest.raises(grpc.RpcError):
                        service.export(item.request)
                    service.export(item.request)

            for kind in ("input", "output"):
                billed = sum(step["usage"][kind] for step in steps)
                assert service.metric("spanform_genai_tokens_total", type=kind) == billed
            costs = [attributes(span.attributes).get("gen_ai.usage.cost", 0) for span in backend.spans()]
            assert service.metric("spanform_genai_cost_usd_total") == pytest.approx(sum(costs))
            assert sum(map(bool, costs)) == len(steps)
            assert service.metric("spanform_genai_unpriced_calls_total") == 0


def calls_to_new_models(first, count):
    request = request_of(count, first)
    for number, span in enumerate(request.resource_spans[0].scope_spans[0].spans, first):
        call = {"operation.name": "chat", "request.model": f"{number}-{'x' * 200}", "usage.input_tokens": 1}
        call["provider.name"] = "ollama" if number % 20 else "openai"  # searching the price lists takes longer
        span.attributes.extend(key_values({f"gen_ai.{key}": value for key, value in call.items()}))
    return request


def test_100_000_model_names_leave_memory_and_the_metrics_page_bounded():
    def sizes_after(numbers):
        for first in numbers:
            service.export(calls_to_new_models(first, 1000), timeout=240)
        page = len(service.get("/metrics").body)
        return page, sum(one.memory_info().rss for one in [psutil.Process(service.process.pid), *service.workers()])

    with Backend() as backend, Service("--to", backend.grpc_url) as service:
        page, memory = sizes_after(range(1, 20_000, 1000))
        later_page, later_memory = sizes_after(range(20_001, 100_000, 1000))
        assert service.metric("spanform_genai_unpriced_calls_total") == 100_000
        assert service.metric("spanform_genai_calls_total", model="other") == 99_500
    assert later_page < page * 1.01
    assert later_memory - memory < 16 * 2**20  # the later names alone are 20 MiB
