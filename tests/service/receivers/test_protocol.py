"""What senders are told, on both transports."""

import gzip
import json
import socket
import zlib

import cramjam
import grpc
import pytest
from google.rpc.status_pb2 import Status
from grpc_health.v1 import health_pb2, health_pb2_grpc

from spanform.otlp.json import to_json
from spanform.otlp.signals import REQUEST_TYPES
from tests.support.service import Backend, Service, request_of, wait_until

LIMIT = 1024 * 1024
JSON = {"Content-Type": "application/json; charset=utf-8"}
LOGS = REQUEST_TYPES["logs"](resource_logs=[{"scope_logs": [{"log_records": [{"severity_text": "INFO"}]}]}])
METRICS = REQUEST_TYPES["metrics"](
    resource_metrics=[{"scope_metrics": [{"metrics": [{"name": "up", "gauge": {"data_points": [{"as_int": 1}]}}]}]}]
)
COMPRESSORS = [
    ("zstd", cramjam.zstd.compress),
    ("snappy", cramjam.snappy.compress_raw),
    ("snappy", cramjam.snappy.compress),
    ("x-snappy-framed", cramjam.snappy.compress),
    ("lz4", cramjam.lz4.compress),
]


@pytest.fixture(scope="module")
def running():
    protocols = {"grpc": {"max_recv_msg_size_mib": 1}, "http": {"max_request_body_size": "1MiB"}}
    config = {"receivers": {"otlp": {"protocols": protocols}}}
    with Backend() as backend, Service("--to", backend.grpc_url, config=config) as service:
        yield service, backend


@pytest.fixture
def service(running):
    return running[0]


@pytest.fixture
def backend(running):
    running[1].attempts.clear()
    running[1].accepted.clear()
    return running[1]


def grpc_error(service, *args, **options):
    with pytest.raises(grpc.RpcError) as raised:
        service.export(*args, **options)
    return raised.value


@pytest.mark.parametrize(("signal", "request_"), [("traces", request_of(3)), ("logs", LOGS), ("metrics", METRICS)])
def test_every_signal_arrives_in_every_form(service, backend, signal, request_):
    path, proto = f"/v1/{signal}", request_.SerializeToString()
    for compression in grpc.Compression:
        assert not service.export(request_, compression=compression).HasField("partial_success")
    replies = [
        service.post(proto, path),
        service.post(gzip.compress(proto), path, {"Content-Encoding": "gzip"}),
        service.post(gzip.compress(proto[:9]) + gzip.compress(proto[9:]), path, {"Content-Encoding": "GZIP"}),
        service.post(zlib.compress(proto), path, {"Content-Encoding": "deflate"}),
        service.post(iter([proto[:9], proto[9:]]), path),  # chunked
        service.post(to_json(request_), path, JSON),
        service.post(gzip.compress(to_json(request_)), path, JSON | {"Content-Encoding": "gzip"}),
    ]
    answers = [(reply.status, reply.headers["Content-Type"], reply.body) for reply in replies]
    assert answers == [(200, "application/x-protobuf", b"")] * 5 + [(200, "application/json", b"{}")] * 2
    assert backend.requests(signal) == [request_] * 10


@pytest.mark.parametrize(("name", "compress"), COMPRESSORS)
def test_the_collectors_other_compressions_up_to_the_size_limit(service, backend, name, compress):
    def status(data, headers=None, end=None):
        return service.post(bytes(compress(data))[:end], headers={"Content-Encoding": name, **(headers or {})}).status

    overhead = request_of(1, padding=LIMIT).ByteSize() - LIMIT
    fits, too_large = (request_of(1, padding=LIMIT - overhead + more) for more in (0, 1))
    assert fits.ByteSize() == LIMIT
    assert [status(fits.SerializeToString()), status(to_json(request_of(2)), JSON)] == [200, 200]
    assert status(too_large.SerializeToString()) == 413
    assert status(fits.SerializeToString(), end=-6) == 400
    assert backend.requests() == [fits, request_of(2)]


def test_untouched_bytes_are_forwarded_with_their_unknown_fields(service, backend):
    payload = request_of(2).SerializeToString() + b"\xf8\x07\x2a"
    service.export(payload)
    assert [received.body for received in backend.accepted] == [payload]


def test_an_empty_request_succeeds_and_is_not_forwarded(service, backend):
    service.export(b"")
    service.export(request_of(0))
    assert [service.post(b"").status, service.post(b"{}", headers=JSON).status] == [200, 200]
    assert backend.attempts == []


def test_undecodable_data_is_invalid_and_never_quoted(service, backend):
    secret = b"my-private-prompt"
    assert grpc_error(service, b"\xff" + secret).code() == grpc.StatusCode.INVALID_ARGUMENT
    assert grpc_error(service, b"\x1f" + secret).code() == grpc.StatusCode.INVALID_ARGUMENT
    cut_off = gzip.compress(request_of(3).SerializeToString())[:-6]
    for body, headers in [
        (b"\xff" + secret, {}),
        (secret, {"Content-Encoding": "gzip"}),
        (cut_off, {"Content-Encoding": "gzip"}),
        (secret, {"Content-Encoding": "br"}),
    ]:
        reply = service.post(body, headers=headers)
        status = Status.FromString(reply.body)
        assert (reply.status, status.details[0].TypeName()) == (400, "google.rpc.BadRequest")
        assert secret not in reply.body
    for body in (secret, b'{"resourceSpans": "%s"}' % secret):
        reply = service.post(body, headers=JSON)
        assert reply.status == 400
        assert "not an OTLP/JSON traces request" in json.loads(reply.body)["message"]
        assert secret not in reply.body
    assert secret.decode() not in service.log
    assert backend.attempts == []


def test_the_size_limit_holds_before_and_after_decompression(service, backend):
    large = request_of(1, padding=LIMIT).SerializeToString()
    earlier = service.metric("spanform_requests_total", outcome="too_large")
    for compression in grpc.Compression:
        error = grpc_error(service, large, compression=compression)
        assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert not error.trailing_metadata()  # with a RetryInfo, the sender would try for ever
    assert service.post(large).status == 413
    assert service.post(iter([large])).status == 413
    assert service.post(gzip.compress(large), headers={"Content-Encoding": "gzip"}).status == 413
    wait_until(lambda: service.metric("spanform_requests_total", outcome="too_large") == earlier + 6)
    assert service.post(request_of(1, padding=LIMIT - 200)).status == 200
    assert len(backend.attempts) == 1
    assert service.metric("spanform_in_flight_bytes") == 0


def test_misdirected_http_requests(service):
    assert service.post(b"", headers={"Content-Type": "text/plain"}).status == 415
    assert service.post(b"", "/v1/spans").status == 404
    reply = service.post(None, method="GET")
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    assert "/v1/traces" in Status.FromString(reply.body).message


def test_no_page_may_send_by_default(service):
    asking = {"Origin": "https://app.example.com", "Access-Control-Request-Method": "POST"}
    reply = service.post(None, headers=asking, method="OPTIONS")
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (405, None)
    assert "`cors`" in service.events("browser refused")[0]["error"]


def test_malformed_http_stays_out_of_the_log(service):
    host, port = service.http.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"POST /v1/traces HTTP/1.1\r\nHost: x\r\nAuthorization : Bearer hunter2\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "hunter2" not in service.log


def test_stalled_senders_keep_nobody_out(service, backend):
    channel = grpc.insecure_channel(service.grpc)
    export = channel.stream_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
    released = []

    def never():
        wait_until(lambda: released)
        yield b""

    stalled = [export.future(never()) for _ in range(4)]
    wait_until(lambda: service.metric("spanform_in_flight_bytes") >= 4 * 32 * 1024)
    service.export(request_of(1))
    released.append(True)
    assert [call.result() for call in stalled] == [b""] * 4
    assert len(backend.spans()) == 1


def test_health(service):
    stub = health_pb2_grpc.HealthStub(grpc.insecure_channel(service.grpc))
    for name in ("", "opentelemetry.proto.collector.trace.v1.TraceService"):
        assert stub.Check(health_pb2.HealthCheckRequest(service=name)).status == health_pb2.HealthCheckResponse.SERVING
    assert [service.get(path).status for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 200]
