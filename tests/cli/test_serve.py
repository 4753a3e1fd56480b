"""`spanform serve`, `validate` and `send` as users run them."""

import http.client
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from typer.testing import CliRunner

from spanform.cli import app
from spanform.files.requests import read_requests
from spanform.otlp.values import attributes, key_values
from tests.support.forked import run_command
from tests.support.service import Backend, Reply, Service, free_port, is_alive, request_of, wait_until

WITH_LOGS = Path(__file__).parents[2] / "examples" / "gemini-content-in-logs.jsonl"
OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "llm.model_name": "gpt-4o",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": "Is it raining?",
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": "Not in Lisbon.",
    "llm.token_count.prompt": 12,
    "llm.token_count.completion": 4,
}
TIMED_OUT = {"exception.type": "Timeout", "exception.message": "no answer"}


@pytest.fixture
def backend():
    with Backend() as backend:
        yield backend


def model_call(service="shop", **changes):
    request = request_of(1, service=service)
    request.resource_spans[0].scope_spans[0].spans[0].attributes.extend(key_values(OPENINFERENCE | changes))
    return request


@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_the_real_sdk_gets_normalized_spans_to_the_backend(backend, transport):
    backend.reply_with(Reply.unavailable())
    with Service("--to", backend.grpc_url, installed=True) as service:
        if transport == "grpc":
            exporter = GrpcExporter(service.grpc, insecure=True, compression=grpc.Compression.Gzip, timeout=60)
        else:
            exporter = HttpExporter(f"http://{service.http}/v1/traces", timeout=60)
        provider = TracerProvider(resource=Resource({"service.name": "shop"}))
        provider.add_span_processor(BatchSpanProcessor(exporter))
        tracer = provider.get_tracer("test")
        with tracer.start_as_current_span("GET /weather", attributes={"url.path": "/weather"}):
            tracer.start_span("ChatCompletion", attributes=OPENINFERENCE).end()
        provider.shutdown()

        call, plain = (attributes(span.attributes) for span in backend.spans())
        assert plain == {"url.path": "/weather"}
        question = {"role": "user", "parts": [{"type": "text", "content": "Is it raining?"}]}
        assert json.loads(call["gen_ai.input.messages"]) == [question]
        assert json.loads(call["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "Not in Lisbon."}]
        assert (call["gen_ai.usage.input_tokens"], call["gen_ai.usage.output_tokens"]) == (12, 4)
        assert not [
            key for key in call if key.startswith(("llm.input_messages", "llm.output_messages", "llm.token_count"))
        ]

        counts = [service.metric(f"spanform_spans_{name}_total") for name in ("received", "passed_through", "exported")]
        assert counts == [2, 1, 2]
        assert service.metric("spanform_spans_normalized_total", source="openinference") == 1
        assert service.metric("spanform_request_duration_seconds_count", transport=transport) == 1
        assert service.stop() == 0


def test_without_an_exporter_each_genai_span_is_one_harmless_line():
    hostile = {"llm.output_messages.0.message.content": "\x1b[2J\x9b1m\u202eone\r\ntwo " + "long " * 100}
    with Service() as service:
        for request in (request_of(3), model_call(), model_call("\x1b]0;x\x07", **hostile)):
            service.export(request)
        banner, lines = service.output.split(
            f"ENDPOINT=http://{service.http} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
        )
    assert service.grpc in banner
    assert "printed here and not kept" in banner
    ordinary, escaped = lines.splitlines()
    assert ordinary == "shop  chat  gpt-4o  12 in, 4 out  $0.000070  assistant: Not in Lisbon."
    assert escaped.isprintable()
    assert r"assistant: \x1b[2J\x9b1m\u202eone two long" in escaped
    assert escaped.endswith("…")


def test_the_line_of_a_failed_call_shows_its_error():
    failures = [
        ({"status": {"code": 2, "message": "RateLimitError: slow down"}}, {"error.type": "openai.RateLimitError"}),
        ({"status": {"code": 2, "message": "slow\x1b down"}}, {"error.type": "429"}),
        ({"status": {"code": 2}, "events": [{"name": "exception", "attributes": key_values(TIMED_OUT)}]}, {}),
        ({"status": {"code": 2}}, {}),
    ]
    with Service() as service:
        for fields, more in failures:
            request = model_call(**more)
            (span,) = request.resource_spans[0].scope_spans[0].spans
            span.MergeFrom(type(span)(**fields))
            service.export(request)
        assert [line.rpartition("  ")[2] for line in service.output.splitlines()[-4:]] == [
            "ERROR: RateLimitError: slow down",
            r"ERROR: 429: slow\x1b down",
            "ERROR: Timeout: no answer",
            "ERROR",
        ]


def test_to_does_not_discard_an_exporters_policy(tmp_path, backend):
    (tmp_path / "c.yaml").write_text(f"exporters: {{otlp_http/apm: {{endpoint: '{backend.http_url}', content: none}}}}")
    ports = ("--http", "127.0.0.1:0", "--admin", "127.0.0.1:0")
    done = run_command("serve", "-c", tmp_path / "c.yaml", "--to", backend.grpc_url, *ports)
    assert done.returncode == 2
    assert done.stderr.startswith("spanform: --to would replace exporters.otlp_http/apm and lose its policy (content)")


def test_observing_and_excluding_change_nothing(backend):
    with Service(
        "--to", backend.grpc_url, config={"mode": "observe", "exclude": {"services": ["legacy-*"]}}
    ) as service:
        sent = [model_call(), model_call("legacy-shop")]
        for request in sent:
            service.export(request)
        assert backend.requests() == sent
        assert service.metric("spanform_spans_normalized_total") == 1
        assert service.metric("spanform_genai_tokens_total", type="input") == 12


def test_readiness_fails_first_and_then_requests_in_flight_finish(backend):
    release = threading.Event()
    backend.respond = lambda _: None if release.wait(60) else Reply.unavailable()
    config = {"shutdown": {"delay": "3s", "timeout": "1m"}}

    def upload():
        yield request_of(1).SerializeToString()
        release.wait(60)
        yield request_of(1).SerializeToString()

    with Service("--to", backend.http_url, config=config, installed=True) as service, ThreadPoolExecutor() as threads:
        workers = service.workers()
        health = health_pb2_grpc.HealthStub(grpc.insecure_channel(service.grpc)).Watch(health_pb2.HealthCheckRequest())
        assert next(health).status == health_pb2.HealthCheckResponse.SERVING
        for process in (service.process, *workers):  # as systemd does it
            process.send_signal(signal.SIGTERM)
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        over_grpc, over_http = threads.submit(service.export, request_of(1)), threads.submit(service.post, upload())
        assert [service.get(path).status for path in ("/readyz", "/healthz")] == [503, 200]
        wait_until(lambda: backend.attempts)

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", int(service.http.rpartition(":")[2]))) != 0

        wait_until(is_closed)
        release.set()
        assert (over_grpc.result().ByteSize(), over_http.result().status) == (0, 200)
        assert service.process.wait(30) == 0  # the health watcher does not hold it for the whole timeout
        assert len(backend.spans()) == 3
        assert not any(map(is_alive, workers))
        assert all(json.loads(line)["level"] == "info" for line in service.log.splitlines())


def test_the_drain_ends_on_time_without_acknowledging(backend):
    release = threading.Event()
    backend.respond = lambda _: release.wait(60) and None
    exporters = {"otlp_http": {"endpoint": backend.http_url, "timeout": "5m"}}
    config = {"shutdown": {"timeout": "200ms"}, "exporters": exporters}
    with Service(config=config) as service, ThreadPoolExecutor() as threads:
        sent = threads.submit(service.export, request_of(1), timeout=300), threads.submit(service.post, request_of(1))
        wait_until(lambda: len(backend.attempts) == 2)
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(30) == 0
        release.set()
    assert sent[0].exception().code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
    assert isinstance(sent[1].exception(), ConnectionError)


def test_connections_have_a_maximum_age(backend):
    grpc_age = {"keepalive": {"server_parameters": {"max_connection_age": "200ms"}}}
    config = {"receivers": {"otlp": {"protocols": {"grpc": grpc_age, "http": {"max_connection_age": "200ms"}}}}}
    with Service("--to", backend.grpc_url, config=config) as service, grpc.insecure_channel(service.grpc) as channel:
        states = []
        channel.subscribe(states.append, try_to_connect=True)
        wait_until(lambda: states[-2:] == [grpc.ChannelConnectivity.READY, grpc.ChannelConnectivity.IDLE])

        connection = http.client.HTTPConnection(service.http)

        def is_told_to_close():
            connection.request("POST", "/v1/traces", b"", {"Content-Type": "application/x-protobuf"})
            with connection.getresponse() as response:
                return response.status == 200 and response.will_close

        assert not is_told_to_close()
        wait_until(is_told_to_close)


@pytest.mark.parametrize("flag", ["--grpc", "--http", "--admin"])
def test_a_busy_port_is_named(flag):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        address = f"localhost:{taken.getsockname()[1]}"
        flags = {"--grpc": "127.0.0.1:0", "--admin": "127.0.0.1:0", flag: address}
        done = run_command("serve", *(part for pair in flags.items() for part in pair))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith(f"spanform: cannot listen on {address}: address already in use; change {flag} or ")


def test_validate_and_serve_give_the_same_message(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.yaml").write_text("workers: 2")
    (tmp_path / "bad.yaml").write_text("worker: 2")
    assert CliRunner().invoke(app, ["validate", "good.yaml"]).stdout == "good.yaml is valid\n"
    for name, message in [
        ("bad.yaml", "bad.yaml:1: worker: unknown key; did you mean workers?"),
        ("absent.yaml", "cannot read absent.yaml: No such file or directory"),
    ]:
        checked, served = CliRunner().invoke(app, ["validate", name]), run_command("serve", "--config", name)
        assert (
            (checked.exit_code, checked.stderr) == (served.returncode, served.stderr) == (2, f"spanform: {message}\n")
        )


@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_send_replays_files_as_they_are(backend, transport):
    backend.reply_with(Reply.unavailable())
    url = getattr(backend, f"{transport}_url")
    done = run_command("send", WITH_LOGS, "--to", url, "--header", "X-Key=a=b")
    assert (done.returncode, done.stderr) == (0, "")
    assert [received.request for received in backend.accepted] == [found.request for found in read_requests(WITH_LOGS)]
    assert {received.headers["x-key"] for received in backend.accepted} == {"a=b"}
    assert f"{len(backend.spans())} spans" in done.stdout


def test_send_reports_what_did_not_arrive(backend, tmp_path):
    line = '{"resourceSpans":[{"scopeSpans":[{"spans":[{}]}]}]}\n'
    backend.reply_with(Reply(status=400))
    done = run_command("send", "-", "--to", backend.http_url, input=f"{line}oops\n{line}".encode())
    assert (done.returncode, done.stdout) == (1, f"Sent 1 span to {backend.http_url}\n")
    assert [problem[:11] for problem in done.stderr.splitlines()] == ["<stdin>:1: ", "<stdin>:2: "]

    backend.respond = lambda _: Reply.unavailable(retry_after=600)
    done = run_command("send", WITH_LOGS, "--to", backend.http_url)
    assert done.returncode == 1
    assert done.stderr == f"spanform: cannot send to {backend.http_url}: the backend answered HTTP 503\n"

    backend.attempts.clear()
    done = run_command("send", WITH_LOGS, tmp_path / "absent", "--to", backend.http_url)
    assert (done.returncode, backend.attempts) == (2, [])


def test_send_says_what_one_signals_url_leaves_out(backend):
    done = run_command("send", WITH_LOGS, "--to", f"{backend.http_url}/v1/traces")
    assert (done.returncode, {received.signal for received in backend.attempts}) == (0, {"traces"})
    assert done.stderr == "spanform: left out 8 log records; a base URL takes every signal\n"


def test_send_names_a_port_of_the_other_protocol(backend):
    done = run_command("send", WITH_LOGS, "--to", f"http://127.0.0.1:{backend.grpc_port}")
    assert done.returncode == 1
    assert "is this a gRPC port?" in done.stderr


def test_send_reaches_this_machine_whatever_proxy_is_set(backend):
    proxy = f"http://127.0.0.1:{free_port()}"
    environment = {"grpc_proxy": proxy, "no_grpc_proxy": "", "no_proxy": ""}
    assert run_command("send", WITH_LOGS, "--to", backend.grpc_url, env=environment).returncode == 0
