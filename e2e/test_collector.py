"""The Collector recipes of deploy/, unchanged but for their addresses, around the real service."""

import copy
import json
import shlex
from hashlib import sha256
from importlib import import_module

import pytest
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from e2e import corpus
from e2e.collector import Collector
from e2e.programs import free_address, shipped
from spanform.otlp.signals import count_items
from spanform.otlp.values import key_values
from tests.support.service import SPANFORM, Backend, Service, request_of, wait_until


class Chain:
    """A Collector with a recipe, spanform, and the same Collector again."""

    def __init__(self, start, directory, backend, recipe, protocol="grpc", env=None):
        ports = {f"0.0.0.0:{port}": free_address() for port in (4317, 4318, 14317, 14318)}
        back = f"grpc://{ports['0.0.0.0:14317']}" if protocol == "grpc" else f"http://{ports['0.0.0.0:14318']}"
        self.service = start(Service("--to", back))
        peers = {
            "spanform:4317": self.service.grpc,
            "spanform:4318": self.service.http,
            "backend:4317": backend.address,
        }
        choice = {"[otlp_grpc/spanform]": f"[otlp_{protocol}/spanform]"}
        self.collector = start(Collector(shipped(f"collector/{recipe}", ports | peers | choice), directory, env))
        self.entry = ports["0.0.0.0:4317" if protocol == "grpc" else "0.0.0.0:4318"]


class Application:
    """The Python SDK, making model calls whose prompts it remembers by span id."""

    def __init__(self, address, protocol):
        exporters = f"opentelemetry.exporter.otlp.proto.{protocol}"
        paths = ("/v1/traces", "/v1/logs") if protocol == "http" else ("", "")
        spans = import_module(f"{exporters}.trace_exporter").OTLPSpanExporter(f"http://{address}{paths[0]}")
        logs = import_module(f"{exporters}.log_exporter").OTLPLogExporter(f"http://{address}{paths[1]}")
        self.traces, self.logs = TracerProvider(), LoggerProvider()
        self.traces.add_span_processor(BatchSpanProcessor(spans, schedule_delay_millis=20))
        self.logs.add_log_record_processor(BatchLogRecordProcessor(logs, schedule_delay_millis=20))
        self.prompts = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.traces.shutdown()
        self.logs.shutdown()

    def call(self, count):
        """Calls with their content in OpenInference's attributes."""
        for _ in range(count):
            with self.traces.get_tracer("openinference.instrumentation.openai").start_as_current_span("chat") as span:
                span.set_attribute("openinference.span.kind", "LLM")
                span.set_attribute("llm.input_messages.0.message.role", "user")
                span.set_attribute("llm.input_messages.0.message.content", self._prompt(span))
                self.logs.get_logger("application").emit(body="asked the model")

    def begin_logged_call(self):
        """A call with its content in two log records. The caller ends its span."""
        scope = "opentelemetry.instrumentation.openai_v2"
        tracer, logger = self.traces.get_tracer(scope), self.logs.get_logger(scope)
        with tracer.start_as_current_span(
            "chat", attributes={"gen_ai.operation.name": "chat"}, end_on_exit=False
        ) as span:
            logger.emit(event_name="gen_ai.user.message", body={"content": self._prompt(span)})
            logger.emit(event_name="gen_ai.choice", body={"finish_reason": "stop", "message": {"content": "Yes."}})
        return span

    def _prompt(self, span):
        return self.prompts.setdefault(span.get_span_context().span_id.to_bytes(8), f"Question {len(self.prompts)}?")


def first_text(span):
    return json.loads(span["gen_ai.input.messages"])[0]["parts"][0]["content"]


def spans_in(requests):
    return sum(map(count_items, requests))


def renamed(service, span_id):
    return sha256(service.encode() + span_id).digest()[:8]


def as_service(name, requests):
    """Copies of the requests from a service of that name, with ids of their own."""
    copies = copy.deepcopy(requests)
    for request in copies:
        for resource in request.ListFields()[0][1]:
            next(pair for pair in resource.resource.attributes if pair.key == "service.name").value.string_value = name
            for scope in getattr(resource, "scope_spans", None) or resource.scope_logs:
                for item in getattr(scope, "spans", None) or scope.log_records:
                    item.trace_id = sha256(name.encode() + item.trace_id).digest()[:16]
                    item.span_id = renamed(name, item.span_id)
                    if getattr(item, "parent_span_id", None):
                        item.parent_span_id = renamed(name, item.parent_span_id)
    return copies


def as_instance(name, requests):
    """Copies of the requests from one process of the service `shop`. Without a name, its SDK sets no instance id."""
    copies = as_service(f"shop-{name}", requests)
    for request in copies:
        for resource in request.ListFields()[0][1]:
            del resource.resource.attributes[:]
            identity = {"service.name": "shop"} | ({"service.instance.id": name} if name else {})
            resource.resource.attributes.extend(key_values(identity))
    return copies


def one_span_each(requests):
    for request in requests:
        for resource in request.resource_spans:
            for scope in resource.scope_spans:
                for span in scope.spans:
                    scopes = [{"scope": scope.scope, "spans": [span]}]
                    yield type(request)(resource_spans=[{"resource": resource.resource, "scope_spans": scopes}])


@pytest.mark.parametrize("protocol", ["grpc", "http"])
def test_an_sdk_loses_nothing_while_spanform_is_restarted(protocol, start, tmp_path, file_collector):
    chain = Chain(start, tmp_path, file_collector, "before-sampling.yaml", protocol)
    application, records = start(Application(chain.entry, protocol)), 0

    for interrupt in (chain.service.stop, chain.service.kill):
        application.call(300)
        file_collector.wait_for_spans(len(application.prompts) - 299)
        application.call(300)
        interrupt()
        application.call(300)
        assert application.traces.force_flush()  # the Collector has them, and spanform is down
        chain.service.start()
        span = application.begin_logged_call()
        file_collector.wait_for_logs(records := records + 902)
        span.end()
        spans = file_collector.wait_for_spans(len(application.prompts))

    assert {span_id: first_text(span) for span_id, span in spans.items()} == application.prompts
    assert {record.span_id for record in file_collector.wait_for_logs(records)} == set(application.prompts)
    for signal in ("traces", "logs"):
        assert chain.service.metric("spanform_requests_total", signal=signal, transport=protocol, outcome="accepted")


def test_every_compression_of_the_collectors_http_exporter_arrives(start, tmp_path):
    backend = start(Backend())
    service = start(Service("--to", backend.grpc_url))
    exporters = {
        f"otlp_http/{name}": {"endpoint": f"http://{service.http}", "compression": name}
        for name in ("gzip", "zlib", "deflate", "zstd", "snappy", "x-snappy-framed", "lz4")
    }
    config = {
        "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": free_address()}}}},
        "exporters": exporters,
        "service": {"pipelines": {"traces": {"receivers": ["otlp"], "exporters": list(exporters)}}},
    }
    start(Collector(config, tmp_path)).send([sent := request_of(200, padding=1000)])

    wait_until(lambda: service.metric("spanform_requests_total") == len(exporters))
    expected = sent.resource_spans[0].scope_spans[0].spans
    assert [span.attributes for span in backend.spans()] == [span.attributes for span in expected] * len(exporters)


def test_the_corpus_scores_the_same_through_the_chain_as_from_files(start, tmp_path, file_collector):
    chain = Chain(start, tmp_path, file_collector, "before-sampling.yaml")
    logs, traces = corpus.whole_corpus()

    chain.collector.send(logs)
    wait_until(lambda: chain.service.metric("spanform_log_records_received_total") == spans_in(logs))
    chain.collector.send(traces)
    file_collector.wait_for_spans(spans_in(traces))

    assert corpus.score_file(file_collector.path) == corpus.score(shlex.join([SPANFORM, "normalize"]))


def test_tokens_are_counted_before_sampling(start, tmp_path, file_collector):
    chain = Chain(start, tmp_path, file_collector, "before-sampling.yaml", env={"SAMPLING_PERCENTAGE": "50"})
    [request] = corpus.captures("openinference-openai.history").traces
    traces = [as_service(f"app-{number}", [request])[0] for number in range(100)]
    billed = 100 * corpus.scenario("history")["steps"][0]["usage"]["input"]

    chain.collector.send(traces)

    wait_until(lambda: chain.service.metric("spanform_spans_received_total") == spans_in(traces))
    assert chain.service.metric("spanform_genai_tokens_total", type="input") == billed
    chain.collector.stop()
    file_collector.stop()
    assert 25 < len(file_collector.wait_for_spans(1)) < 75


def test_only_the_named_services_go_through_spanform(start, tmp_path, file_collector):
    chain = Chain(start, tmp_path, file_collector, "genai-services.yaml")
    logs, traces = corpus.captures("otel-openai.history")

    chain.collector.send(as_service("chatbot", logs) + as_service("checkout", logs))
    file_collector.wait_for_logs(2 * spans_in(logs))
    chain.collector.send(as_service("chatbot", traces) + as_service("checkout", traces))
    spans = file_collector.wait_for_spans(2)

    span_id = traces[0].resource_spans[0].scope_spans[0].spans[0].span_id
    assert first_text(spans[renamed("chatbot", span_id)]) == corpus.scenario("history")["system"]
    assert "spanform.source" not in spans[renamed("checkout", span_id)]
    wait_until(lambda: chain.service.metric("spanform_spans_received_total") == 1)
    assert chain.service.metric("spanform_log_records_received_total") == spans_in(logs)


def test_logs_and_twins_meet_their_spans_behind_the_load_balancer(start, tmp_path, file_collector):
    replicas = [start(Service("--to", f"grpc://{file_collector.address}")) for _ in range(2)]
    resolver = {"dns: {hostname: spanform}": f"static: {json.dumps({'hostnames': [each.grpc for each in replicas]})}"}
    ports = {f"0.0.0.0:{port}": free_address() for port in (4317, 4318)}
    collector = start(Collector(shipped("collector/replicas.yaml", ports | resolver), tmp_path))
    instances = [None, *(f"pod-{number}" for number in range(40))]
    # The first has its content in logs. The second has two spans for its one call.
    logs, traces = corpus.captures("otel-openai.history", "openinference-anthropic.history")

    collector.send([request for name in instances for request in as_instance(name, logs)])
    file_collector.wait_for_logs(len(instances) * spans_in(logs))
    collector.send(one_span_each(request for name in instances for request in as_instance(name, traces)))
    spans = file_collector.wait_for_spans(len(instances) * spans_in(traces)).values()

    counted = [span for span in spans if "spanform.duplicate_of" not in span]
    assert len(counted) == 2 * len(instances)
    asked = [first_text(span) for span in spans if "gen_ai.input.messages" in span]
    assert asked == [corpus.scenario("history")["system"]] * 2 * len(instances)
    wait_until(lambda: all(replica.metric("spanform_spans_received_total") for replica in replicas))

    replicas[0].stop()
    collector.send(late := [request for name in instances for request in as_instance(f"late-{name}", traces)])
    replicas[0].start()
    file_collector.wait_for_spans(len(spans) + spans_in(late))
