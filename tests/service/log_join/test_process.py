"""The log join in the real service."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from spanform.files.requests import read_requests
from spanform.otlp.values import attributes
from tests.support.service import Backend, Reply, Service, wait_until

CAPTURE = Path(__file__).parents[2] / "corpus" / "captures" / "otel-openai.weather.jsonl"
REQUESTS = list(read_requests(CAPTURE))
LOGS = [item.request for item in REQUESTS if item.signal == "logs"]
[SPANS] = [item.request for item in REQUESTS if item.signal == "traces"]
PATIENT = {"log_join": {"wait": "100s"}}  # no test below may get to the end of it


def questions(backend):
    """How often the user's question stands in each model call that the backend got."""
    calls = [found for span in backend.spans() if "gen_ai.request.model" in (found := attributes(span.attributes))]
    return [call.get("gen_ai.input.messages", "").count("What is the weather") for call in calls]


def test_logs_first_are_joined_and_forwarded():
    with Backend() as backend, Service("--to", backend.grpc_url) as service:
        for request in [*LOGS, SPANS]:
            service.export(request)
        assert questions(backend) == [1, 1]
        assert backend.requests("logs") == LOGS
        assert service.metric("spanform_log_join_spans_total", outcome="joined") == 2
        assert service.metric("spanform_log_join_waits_total") == 0


def test_spans_first_wait_for_their_logs_and_do_not_keep_them_out():
    config = PATIENT | {"max_in_flight": 33_000}  # the one request of spans fills it
    with (
        Backend() as backend,
        Service("--to", backend.grpc_url, config=config) as service,
        ThreadPoolExecutor() as pool,
    ):
        spans = pool.submit(service.export, SPANS, timeout=240)
        wait_until(lambda: service.metric("spanform_log_join_waiting_requests") == 1)
        for request in LOGS:
            service.export(request)
        spans.result()
        assert questions(backend) == [1, 1]
        assert service.metric("spanform_log_join_waits_total", outcome="timeout") == 0


def test_one_tenants_logs_never_reach_anothers_spans():
    with Backend() as backend:
        exporter = {"endpoint": backend.http_url, "forward_headers": ["x-tenant"]}
        with Service(config={"exporters": {"otlp_http": exporter}, "log_join": {"wait": "10ms"}}) as service:
            for request in LOGS:
                service.export(request, metadata=[("x-tenant", "a")])
            for tenant in ([("x-tenant", "b")], [], [("x-tenant", "a")]):
                service.export(SPANS, metadata=tenant)
            assert questions(backend) == [0, 0, 0, 0, 1, 1]
            assert service.metric("spanform_log_join_spans_total", outcome="missed") == 4
            marks = [attributes(span.attributes).get("spanform.warnings") for span in backend.spans()]
            assert [mark for mark in marks if mark] == [["input.logs_missing", "output.logs_missing"]] * 4


def test_retried_requests_join_again_and_only_once():
    with Backend() as backend:
        exporter = {"endpoint": backend.http_url, "retry_on_failure": {"enabled": False}}
        with Service(config={"exporters": {"otlp_http": exporter}}) as service:
            for request in [*LOGS, SPANS]:
                backend.reply_with(Reply.unavailable())
                with pytest.raises(grpc.RpcError):
                    service.export(request)
                service.export(request)
            service.export(SPANS)  # as if the acknowledgement had been lost
            assert questions(backend) == [1, 1, 1, 1]


def test_the_sdk_at_1000_spans_a_second_loses_nothing_when_its_logs_never_come():
    total, call = 3000, {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-5-mini"}
    with Backend() as backend, Service("--to", backend.grpc_url) as service:
        service.export(LOGS[0])
        provider = TracerProvider(resource=Resource({"service.name": "demo-app"}))
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(service.grpc, insecure=True)))
        tracer = provider.get_tracer("opentelemetry.instrumentation.openai_v2")
        for _ in range(total // 20):
            due = time.monotonic() + 0.02  # never catching up in a burst, which alone could fill the SDK's queue
            for _ in range(20):
                tracer.start_span("chat gpt-5-mini", attributes=call).end()
            time.sleep(max(due - time.monotonic(), 0))
        provider.shutdown()
        assert len(backend.spans()) == total
        assert service.metric("spanform_log_join_waits_total") == 1
        assert service.metric("spanform_log_join_spans_total", outcome="missed") == total
