"""Answers that the real SDK logs chunk by chunk, as Gemini's instrumentation does, through the real service."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.exporter.otlp.proto.grpc.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import set_span_in_context

from spanform.otlp.values import attributes
from tests.support.service import Backend, Service, wait_until

SCOPE = "opentelemetry.instrumentation.google_genai"
CHUNKS = ["Once ", "upon ", "a time."]
NEVER = 3_600_000  # the tests say when a batch leaves


class Application:
    def __init__(self, service):
        self.traces, self.logs = TracerProvider(), LoggerProvider()
        spans, records = (
            kind(service.grpc, insecure=True, timeout=240) for kind in (OTLPSpanExporter, OTLPLogExporter)
        )
        self.traces.add_span_processor(BatchSpanProcessor(spans, schedule_delay_millis=NEVER))
        self.logs.add_log_record_processor(BatchLogRecordProcessor(records, schedule_delay_millis=NEVER))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.traces.shutdown()
        self.logs.shutdown()

    def ask(self):
        values = {"gen_ai.operation.name": "generate_content", "gen_ai.usage.input_tokens": 10}
        span = self.traces.get_tracer(SCOPE).start_span("generate_content", attributes=values)
        self._log(span, "gen_ai.user.message", {"content": {"role": "user", "parts": [{"text": "A story?"}]}})
        return span

    def stream(self, span, index):
        end = {"finish_reason": "STOP"} if index == len(CHUNKS) - 1 else {}
        content = {"role": "model", "parts": [{"text": CHUNKS[index]}]}
        self._log(span, "gen_ai.choice", {"index": index, "content": content, **end})

    def _log(self, span, name, body):
        self.logs.get_logger(SCOPE).emit(event_name=name, body=body, context=set_span_in_context(span))


def answers(backend):
    found = [attributes(span.attributes) for span in backend.spans()]
    return [
        (json.loads(span["gen_ai.output.messages"])[0]["parts"][0]["content"], span.get("spanform.warnings"))
        for span in found
    ]


@pytest.fixture
def backend():
    with Backend() as backend:
        yield backend


def test_spans_wait_for_the_end_of_their_answers_and_count_once(backend):
    with (
        Service("--to", backend.grpc_url, config={"log_join": {"wait": "100s"}}) as service,
        Application(service) as application,
        ThreadPoolExecutor() as threads,
    ):
        whole, *cut = [application.ask() for _ in range(3)]
        for span, index in [(whole, 0), (whole, 1), (whole, 2), *((span, 0) for span in cut)]:
            application.stream(span, index)
        application.logs.force_flush()
        for span in (whole, *cut):
            span.end()
        exported = threads.submit(application.traces.force_flush, 240_000)

        for index in (1, 2):
            wait_until(lambda: service.metric("spanform_log_join_waiting_requests") or exported.done())
            assert not backend.spans()
            for span in cut:
                application.stream(span, index)
            application.logs.force_flush()
        exported.result()

        assert answers(backend) == [("Once upon a time.", None)] * 3
        assert service.metric("spanform_genai_tokens_total", type="input") == 30
        assert service.metric("spanform_log_join_spans_total", outcome="joined") == 3


def test_an_answer_that_stays_incomplete_is_marked(backend):
    with (
        Service("--to", backend.grpc_url, config={"log_join": {"wait": "10ms"}}) as service,
        Application(service) as application,
    ):
        for indexes in ([0, 1], [0, 2], [0, 1, 2]):
            span = application.ask()
            for index in indexes:
                application.stream(span, index)
            span.end()
        application.logs.force_flush()
        application.traces.force_flush()

        marked = ["output.incomplete"]
        assert answers(backend) == [("Once upon ", marked), ("Once a time.", marked), ("Once upon a time.", None)]
        assert service.metric("spanform_log_join_spans_total", outcome="missed") == 2
